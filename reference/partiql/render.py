"""From an action to its statement and parameters, spelled as the action says."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import assert_never

from ..actions import Action, Check, Delete, Get, Put, Update
from ..documents import Path
from ..expressions.spacing import STATEMENTS
from ..expressions.trees import COMPARATORS, PARENTHESES, At, Constant, Node, Tree, at, grouped, node
from ..items.values import SETS, Value, unwrap
from .guard import is_harmless
from .tokens import is_bare_name
from .translate import RETURN_VALUES

SPELLINGS = (
    "lower-case", "comments", "semicolon", "quoted-table", "all-quoted", "bracketed-name", "repeated-clause",
    "is-test", "infix-not", "bang-equal", "round-list", "all-parameters", "some-parameters",
)  # fmt: skip

_NUMBER = re.compile(r"-?((0|[1-9][0-9]*)(\.[0-9]+)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
_NEGATIVE_ZERO = re.compile(r"-(?!0$)[0.]+([eE].*)?")
_LONGEST_LITERAL = 1000


def is_printable_name(name: str) -> bool:
    return bool(name) and '"' not in name and _is_printable(name)


def _is_printable(text: str) -> bool:
    return text.isprintable() and is_harmless(text)


@dataclass
class StatementPrinter:
    """Its methods raise ValueError for a name that no statement can hold."""

    spelling: Collection[str] = ()
    parameters: list[Value] = field(default_factory=list[Value])
    _values: int = 0

    def statement(self, action: Action) -> str:
        label = action.table.label
        is_bare = re.fullmatch(r"@[a-z]|[A-Za-z]\w*", label) and "quoted-table" not in self.spelling
        table = label if is_bare else f'"{label}"'
        source = f"{self._word('FROM')} {table}"
        match action:
            case Put():
                members = (f"{self._string(name)}: {self._value(one)}" for name, one in action.attributes.items())
                parts = [
                    self._word("INSERT"),
                    f"{self._word('INTO')} {table}",
                    self._word("VALUE"),
                    f"{{{', '.join(members)}}}",
                ]
            case Update():
                parts = [f"{self._word('UPDATE')} {table}", *self._clauses(action.changes), *self._where(action)]
            case Delete():
                parts = [self._word("DELETE"), source, *self._where(action)]
            case Get() | Check():
                paths = action.options.paths if isinstance(action, Get) else None
                parts = [
                    self._word("SELECT"),
                    ", ".join(map(self._path, paths or ())) or "*",
                    source,
                    *self._where(action),
                ]
            case _:
                assert_never(action)
        if action.returns not in (None, "NONE"):
            words = next(words for words, returns in RETURN_VALUES.items() if returns == action.returns)
            parts += [*map(self._word, ["RETURNING", *words.split()]), "*"]
        if "comments" in self.spelling:
            parts[-1] = f"/* it's ? */ {parts[-1]}"
        text = " ".join(parts)
        text = f"{self._word('EXISTS')}({text})" if isinstance(action, Check) else text
        text += ";" if "semicolon" in self.spelling else ""
        text = f"-- is it ?\n{text} -- ;" if "comments" in self.spelling else text
        return STATEMENTS.spaced(text, self.spelling)

    def _clauses(self, changes: Sequence[Node]) -> list[str]:
        clauses, previous = list[str](), "REMOVE"
        for change in changes:
            target, *values = map(self._text, change.operands)
            if change.operator == "REMOVE":
                clauses.append(f"{self._word('REMOVE')} {target}")
            else:
                value = (
                    values[0] if change.operator == "SET" else f"set_{change.operator.lower()}({target}, {values[0]})"
                )
                if previous == "REMOVE" or "repeated-clause" in self.spelling:
                    clauses.append(f"{self._word('SET')} {target} = {value}")
                else:
                    clauses[-1] += f", {target} = {value}"
            previous = change.operator
        return clauses

    def _where(self, action: Action) -> list[str]:
        factors: list[Tree] = [node("=", at(name), Constant(value)) for name, value in action.attributes.items()]
        if condition := action.condition:
            factors += condition.operands if condition.operator == "AND" else [condition]
        return [self._word("WHERE"), self._text(grouped("AND", *factors))] if factors else []

    def _text(self, tree: Tree, negated: bool = False) -> str:
        if not isinstance(tree, Node):
            assert isinstance(tree, At | Constant)
            return self._path(tree.path) if isinstance(tree, At) else self._value(tree.value)
        operator, subject, negation = tree.operator, tree.operands[0], [self._word("NOT")] if negated else []
        if word := self._is_test(tree):
            is_negative = negated or operator == "attribute_exists"
            return " ".join(
                [self._text(subject), *map(self._word, ["IS", "NOT", word] if is_negative else ["IS", word])]
            )
        if operator == "NOT":
            infix = isinstance(subject, Node) and subject.operator in ("IN", "BETWEEN") and "infix-not" in self.spelling
            if infix or self._is_test(subject) == "NULL":
                return self._text(subject, negated=True)
            return f"{self._word('NOT')} {self._text(subject)}"
        first, *rest = map(self._text, tree.operands)
        if operator in (*COMPARATORS, "+", "-", "AND", "OR"):
            return f" {'!=' if operator == '<>' and 'bang-equal' in self.spelling else self._word(operator)} ".join(
                [first, *rest]
            )
        if operator == "BETWEEN":
            return " ".join([first, *negation, self._word("BETWEEN"), rest[0], self._word("AND"), rest[1]])
        if operator == "IN":
            brackets = "({})" if "round-list" in self.spelling else "[{}]"
            return " ".join([first, *negation, self._word("IN"), brackets.format(", ".join(rest))])
        name = "" if operator == PARENTHESES else operator.upper() if "lower-case" in self.spelling else operator
        return f"{name}({', '.join([first, *rest])})"

    def _is_test(self, tree: Tree) -> str:
        """The word that would follow IS."""
        if not isinstance(tree, Node) or "is-test" not in self.spelling:
            return ""
        if tree.operator == "attribute_type" and tree.operands[1] == Constant({"S": "NULL"}):
            return "NULL"
        return "MISSING" if tree.operator in ("attribute_exists", "attribute_not_exists") else ""

    def _path(self, path: Path) -> str:
        text = ""
        for step in path:
            if isinstance(step, int):
                text += f"[{step}]"
            elif text and "bracketed-name" in self.spelling:
                text += f"[{self._string(step)}]"
            elif not is_printable_name(step):
                raise ValueError("a statement cannot hold this name")
            else:
                text += ("." if text else "") + (
                    step if is_bare_name(step) and "all-quoted" not in self.spelling else f'"{step}"'
                )
        return text

    def _value(self, value: Value) -> str:
        self._values += 1
        is_parameter = "all-parameters" in self.spelling or (
            "some-parameters" in self.spelling and self._values % 2 == 0
        )
        if not is_parameter:
            with suppress(ValueError):
                if len(text := self._literal(value)) <= _LONGEST_LITERAL:
                    return text
        self.parameters.append(value)
        return "?"

    def _literal(self, value: Value) -> str:
        match unwrap(value) if value and len(value) == 1 else None:
            case "S", str(text) if len(text) <= _LONGEST_LITERAL:
                return self._string(text)
            case "N", str(text) if _NUMBER.fullmatch(text) and not _NEGATIVE_ZERO.fullmatch(text):
                return text
            case "BOOL", truth:
                return self._word("TRUE" if truth else "FALSE")
            case "NULL", True:
                return self._word("NULL")
            case "L", elements:
                return f"[{', '.join(map(self._literal, elements))}]"
            case "M", members:
                pairs = (f"{self._string(name)}: {self._literal(members[name])}" for name in members)
                return f"{{{', '.join(pairs)}}}"
            case ("SS" | "NS") as kind, members:
                return f"<<{', '.join(self._literal({SETS[kind]: member}) for member in members)}>>"
            case _:
                raise ValueError("only a parameter can hold this value")

    def _string(self, text: str) -> str:
        if not _is_printable(text):
            raise ValueError("a statement cannot hold this text")
        return "'" + text.replace("'", "''") + "'"

    def _word(self, keyword: str) -> str:
        if "lower-case" not in self.spelling:
            return keyword
        return keyword.lower() if len(keyword) % 2 else keyword.title()
