"""Parsers that are made of splits and regular expressions, and so refuse some spelling of a valid text."""

import json
import re
from collections.abc import Callable
from contextlib import suppress

from dynacheck.reference.documents import walk
from dynacheck.reference.http import Refusal, Reply, Request
from dynacheck.reference.server.dynamodb import error_reply
from dynacheck.reference.server.faults import Fault

_MEMBERS = {"condition": "ConditionExpression", "update": "UpdateExpression", "statement": "Statement"}


class Misparses(Fault):
    only = ("2012-08-10",)

    def __init__(self, name: str, rule: str, language: str, stumbles_over: str, description: str) -> None:
        self.name, self.rule, self.description = name, rule, description
        self._member, self._pattern = _MEMBERS[language], re.compile(stumbles_over)
        self.related = ("transact.expression",)

    def exchange(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        with suppress(ValueError, RecursionError):
            nodes = walk(json.loads(request.body)) if self._member.encode() in request.body else ()
            if any(self._pattern.search(str(text)) for path, text in nodes if path[-1:] == (self._member,)):
                return error_reply(Refusal(f"Invalid {self._member}: Syntax error"), request)
        return proceed(request)


VARIANTS = [
    Misparses("calls-not", "condition.syntax", "condition", r"(?i)\bNOT\(",
              "Any word that touches a parenthesis is taken for a function, NOT too."),
    Misparses("splits-at-spaced-and", "condition.syntax", "condition", r"(?i)\)AND\(",
              "A condition is split where AND has a space on one side at least."),
    Misparses("finds-functions-by-prefix", "update.syntax", "update", r"list_append\s+\(",
              "A value is a call only if it starts with `list_append(`."),
    Misparses("needs-space-after-set", "update.syntax", "update", r"(?i)\bSET\n",
              "A clause is found by its verb and a blank, so a newline will not do."),
    Misparses("finds-remove-in-names", "update.syntax", "update", r"\wREMOVE\b",
              "The search for the next clause minds only the end of its verb, and so finds it in a name."),
    Misparses("needs-letter-in-placeholders", "item.name-literal", "update", r"[#:][0-9]",
              "A placeholder must go on with a letter."),
    Misparses("finds-clauses-in-placeholders", "item.name-literal", "update", r"[#:]REMOVE\b",
              "Clauses are found by word boundaries, which a placeholder has too."),
    Misparses("splits-at-spaced-where", "statement.space", "statement", r"(?i)\nWHERE|WHERE\n",
              "A statement is split at a WHERE between two blanks."),
    Misparses("finds-returning-in-strings", "statement.string-opaque", "statement",
              r"^([^']*'[^']*')*[^']*'[^']* RETURNING ",
              "A statement is cut at the first RETURNING, even inside a string."),
]  # fmt: skip
