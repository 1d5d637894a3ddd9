"""What stands between the tokens of an expression or a statement.

Each kind of gap is spelled by itself. A word such as "NOT nothing (" says what stands between two kinds of token where
a printer would put something else. "no-spaces" and "odd-spaces" only sum such words up.
"""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

FILLINGS = {"nothing": "", "space": " ", "spaces": "  ", "tab": "\t", "newline": "\n", "indent": "\n  "}
FUNCTIONS = (
    "size", "contains", "begins_with", "attribute_exists", "attribute_not_exists", "attribute_type", "if_not_exists",
    "list_append",
)  # fmt: skip

_OPENING = {"start", "(", "[", "{", "<<"}
_CLOSING = {"end", ")", "]", "}", ">>", ",", ":", ";"}
_BRACKETS_AND_COMMAS = set("()[]{},:")
_STRING = r"'[^']*(?:''[^']*)*'"


class Gap(NamedTuple):
    """Between two kinds of token. A keyword or a mark is a kind by itself."""

    before: str
    after: str

    @property
    def usual(self) -> str:
        is_call = self.before in ("function", "EXISTS")
        return "nothing" if is_call or self.before in _OPENING or self.after in _CLOSING else "space"

    def word(self, filling: str) -> str:
        return f"{self.before} {filling} {self.after}"


@dataclass(frozen=True)
class Language:
    keywords: tuple[str, ...]
    tokens: str  # a pattern for all others, with a group for each kind
    settled: Callable[[Gap], Collection[str]]  # the fillings that the records allow

    def choices(self, text: str) -> list[str]:
        """Every word that would space the text in another settled way."""
        gaps = dict.fromkeys(gap for gap, _, _ in self._gaps(text))
        return [gap.word(filling) for gap in gaps for filling in self.settled(gap) if filling != gap.usual]

    def spaced(self, text: str, spelling: Collection[str]) -> str:
        if not any(" " in word for word in spelling):
            return text
        pieces: list[str] = []
        for gap, between, token in self._gaps(text):
            chosen = (FILLINGS[filling] for filling in self.settled(gap) if gap.word(filling) in spelling)
            pieces += [next(chosen, between), token]
        return "".join(pieces)

    def spelling_of(self, text: str) -> set[str]:
        words: set[str] = set()
        for gap, between, token in set(self._gaps(text)):
            if (filling := _filling(between)) != gap.usual and "comment" not in gap:
                words |= {gap.word(filling), "odd-spaces" if between else "no-spaces"}
            if gap.after == "name" and self._keyword_in_name.search(token):
                words.add("keyword-in-name")
        return words

    def _gaps(self, text: str) -> Iterator[tuple[Gap, str, str]]:
        """Each with its text, and the token after it."""
        before = "start"
        for found in self._token.finditer(text):
            between, token, kind = found[1], found[found.lastgroup or 0], found.lastgroup or ""
            if kind in ("keyword", "mark"):
                kind = token.upper()
            elif before in ("FROM", "INTO", "UPDATE"):
                kind = "table"
            yield Gap(before, kind), between, token
            if (before := kind) == "end":
                return

    @cached_property
    def _token(self) -> re.Pattern[str]:
        keyword, function = rf"(?P<keyword>(?:{'|'.join(self.keywords)})\b)", r"(?P<function>\w++(?=\s*+\())"
        marks = r"(?P<comparator>[<>!]=|<>|<(?!<)|>(?!>))|(?P<sign>[+-])|(?P<mark><<|>>|\S)|(?P<end>\Z)"
        return re.compile(rf"(\s*)(?:{keyword}|{function}|{self.tokens}|{marks})", re.IGNORECASE | re.ASCII)

    @cached_property
    def _keyword_in_name(self) -> re.Pattern[str]:
        words = "|".join([*self.keywords, *FUNCTIONS])
        return re.compile(rf"(^|[._])({words})|^[^#\"]\w*({words})\b", re.IGNORECASE)


def _filling(text: str) -> str:
    if "\t" in text:
        return "tab"
    if "\n" in text:
        return "indent" if text[1:] else "newline"
    return "spaces" if text[1:] else "space" if text else "nothing"


def _in_expressions(gap: Gap) -> Collection[str]:
    """Any space may stand between tokens. Only words need one, and a placeholder that touches a word is open."""
    if gap.before == "start" or gap.after == "end":
        return ()
    are_words = all(kind.isalpha() and kind not in ("comparator", "sign") for kind in gap)
    return [filling for filling in FILLINGS if not (are_words and filling == "nothing")]


def _in_statements(gap: Gap) -> Collection[str]:
    """Tabs are not on record. Nor is an operator that touches its operands, but for the = of AWS's own examples."""
    if "comment" in gap:
        return ()
    may_touch = _BRACKETS_AND_COMMAS.intersection(gap) and not {"sign", "comparator", "=", "table"}.intersection(gap)
    may_touch = may_touch or gap in (("name", "="), ("=", "name"), ("=", "value"), ("=", "function"))
    return [filling for filling in FILLINGS if filling != "tab" and (may_touch or filling != "nothing")]


EXPRESSIONS = Language(
    ("SET", "AND", "OR", "REMOVE", "NOT", "IN", "ADD", "BETWEEN", "DELETE"),
    r"(?P<name>#?\w+(?:\.#?\w+|\[\d+\])*)|(?P<value>:\w+)",
    _in_expressions,
)
STATEMENTS = Language(
    (
        "SELECT", "INSERT", "UPDATE", "DELETE", "EXISTS", "FROM", "INTO", "VALUE", "WHERE", "SET", "REMOVE",
        "RETURNING", "ALL", "MODIFIED", "OLD", "NEW", "AND", "OR", "NOT", "BETWEEN", "IN", "IS", "MISSING",
    ),
    r"(?P<comment>--[^\n]*|/\*[\s\S]*?\*/)"
    r"|(?P<negative>-\.?\d[\d.]*(?:e[+-]?\d+)?)"
    rf"|(?P<value>{_STRING}|\?|\.?\d[\d.]*(?:e[+-]?\d+)?|(?:true|false|null)\b)"
    rf"""|(?P<name>(?:"[^"]*"|@?\w+)(?:\.(?:"[^"]*"|\w+)|\[(?:\d+|{_STRING})\])*)""",
    _in_statements,
)  # fmt: skip
