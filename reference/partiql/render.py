"""From an action to its statement and parameters, spelled as the action says."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from ..actions import Action, Check, Delete, Get, Put, Update
from ..documents import Path
from ..expressions.render import TreePrinter
from ..expressions.spacing import STATEMENTS
from ..expressions.trees import Constant, Node, Tree, at, grouped, node
from ..items.values import SETS, Item, Value, unwrap
from .guard import is_harmless
from .parse import RETURN_VALUES
from .tokens import is_bare_name

SPELLINGS = (
    "lower-case", "comments", "semicolon", "quoted-table", "all-quoted", "bracketed-name", "repeated-clause",
    "is-test", "infix-not", "bang-equal", "round-list", "all-parameters", "some-parameters",
)  # fmt: skip

_NUMBER = re.compile(r"-?((0|[1-9][0-9]*)(\.[0-9]+)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
_NEGATIVE_ZERO = re.compile(r"-(?!0$)[0.]+([eE].*)?")
_LONGEST_LITERAL = 1000
_NULL = Constant({"S": "NULL"})


def is_printable_name(name: str) -> bool:
    return bool(name) and '"' not in name and _is_printable(name, '"')


def _is_printable(text: str, quote: str = "'") -> bool:
    return text.isprintable() and is_harmless(text, quote)


@dataclass
class StatementPrinter(TreePrinter):
    """Its methods raise ValueError for a name that no statement can hold."""

    parameters: list[Value] = field(default_factory=list[Value])
    _values: int = 0

    def statement(self, action: Action) -> str:
        parts = self._parts(action)
        if action.returns not in (None, "NONE"):
            words = next(words for words, returns in RETURN_VALUES.items() if returns == action.returns)
            parts += [self._word(f"RETURNING {words}"), "*"]
        if "comments" in self.spelling:
            parts[-1] = f"/* it's ? */ {parts[-1]}"
        text = " ".join(parts)
        text = f"{self._word('EXISTS')}({text})" if isinstance(action, Check) else text
        text += ";" if "semicolon" in self.spelling else ""
        text = f"-- is it ?\n{text} -- ;" if "comments" in self.spelling else text
        return STATEMENTS.spaced(text, self.spelling)

    def _parts(self, action: Action) -> list[str]:
        label = action.table.label
        is_bare = re.fullmatch(r"@[a-z]|[A-Za-z]\w*", label) and "quoted-table" not in self.spelling
        table = label if is_bare else f'"{label}"'
        source = f"{self._word('FROM')} {table}"
        match action:
            case Put():
                item = self._tuple(action.attributes, self._value)
                return [self._word("INSERT INTO"), table, self._word("VALUE"), item]
            case Update():
                return [f"{self._word('UPDATE')} {table}", *self._clauses(action.changes), *self._where(action)]
            case Delete():
                return [self._word("DELETE"), source, *self._where(action)]
            case Get() | Check():
                paths = action.options.paths if isinstance(action, Get) else None
                selection = ", ".join(map(self.path, paths or ())) or "*"
                return [self._word("SELECT"), selection, source, *self._where(action)]

    def _clauses(self, changes: Sequence[Node]) -> list[str]:
        clauses, previous = list[str](), "REMOVE"
        for change in changes:
            verb, (target, *values) = change.operator, map(self._text, change.operands)
            if verb in ("ADD", "DELETE"):
                values = [f"set_{verb.lower()}({target}, {values[0]})"]
            if verb == "REMOVE":
                clauses.append(f"{self._word('REMOVE')} {target}")
            elif previous == "REMOVE" or "repeated-clause" in self.spelling:
                clauses.append(f"{self._word('SET')} {target} = {values[0]}")
            else:
                clauses[-1] += f", {target} = {values[0]}"
            previous = verb
        return clauses

    def _where(self, action: Action) -> list[str]:
        factors: list[Tree] = [node("=", at(name), Constant(value)) for name, value in action.attributes.items()]
        if condition := action.condition:
            factors += condition.operands if condition.operator == "AND" else [condition]
        return [self._word("WHERE"), self._text(grouped("AND", *factors))] if factors else []

    def _text(self, tree: Tree) -> str:
        by_is = "is-test" in self.spelling
        match tree:
            case Node("attribute_not_exists", (subject, *_)) if by_is:
                return f"{self._text(subject)} {self._word('IS MISSING')}"
            case Node("attribute_exists", (subject, *_)) if by_is:
                return f"{self._text(subject)} {self._word('IS NOT MISSING')}"
            case Node("attribute_type", (subject, name, *_)) if by_is and name == _NULL:
                return f"{self._text(subject)} {self._word('IS NULL')}"
            case Node("NOT", (Node("attribute_type", (subject, name, *_)),)) if by_is and name == _NULL:
                return f"{self._text(subject)} {self._word('IS NOT NULL')}"
            case Node("NOT", (Node("IN" | "BETWEEN") as test,)) if "infix-not" in self.spelling:
                first, *rest = map(self._text, test.operands)
                return self._operation(test.operator, f"{first} {self._word('NOT')}", *rest)
            case _:
                return super()._text(tree)

    def _operation(self, operator: str, first: str, *rest: str) -> str:
        if operator == "<>" and "bang-equal" in self.spelling:
            return " != ".join([first, *rest])
        if operator == "IN" and "round-list" not in self.spelling:
            return f"{first} {self._word('IN')} [{', '.join(rest)}]"
        return super()._operation(operator.upper() if "lower-case" in self.spelling else operator, first, *rest)

    def path(self, path: Path) -> str:
        text = ""
        for step in path:
            if isinstance(step, int):
                text += f"[{step}]"
            elif text and "bracketed-name" in self.spelling:
                text += f"[{self._string(step)}]"
            elif not is_printable_name(step):
                raise ValueError("a statement cannot hold this name")
            else:
                name = step if is_bare_name(step) and "all-quoted" not in self.spelling else f'"{step}"'
                text += f".{name}" if text else name
        return text

    def _value(self, value: Value) -> str:
        self._values += 1
        has_its_turn = "some-parameters" in self.spelling and self._values % 2 == 0
        if not (has_its_turn or "all-parameters" in self.spelling):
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
                return self._tuple(members, self._literal)
            case ("SS" | "NS") as kind, members:
                return f"<<{', '.join(self._literal({SETS[kind]: member}) for member in members)}>>"
            case _:
                raise ValueError("only a parameter can hold this value")

    def _tuple(self, members: Item, write: Callable[[Value], str]) -> str:
        return "{" + ", ".join(f"{self._string(name)}: {write(members[name])}" for name in members) + "}"

    def _string(self, text: str) -> str:
        if not _is_printable(text):
            raise ValueError("a statement cannot hold this text")
        return "'" + text.replace("'", "''") + "'"
