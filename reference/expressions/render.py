"""From trees to the members of a request. How they are spelled is a set of words, which `spelling_of` recovers."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ..documents import Object, Path, dump
from ..items.values import Value
from .syntax import is_plain_name, path_text
from .trees import COMPARATORS, PARENTHESES, At, Constant, Node, Tree

SPELLINGS = ("lower-case", "no-spaces", "odd-spaces", "placeholders", "prefix-placeholders")

_KEYWORD = re.compile(r"(?<![\w#:])(?:and|or|not|between|in|set|remove|add|delete)\b", re.IGNORECASE)
_LETTERS = "vwxyzabcdefghijklmnopqrst"


def spelling_of(texts: Sequence[str], names: Mapping[str, str | None], values: Collection[str]) -> frozenset[str]:
    text, marks = " ".join(texts), sorted([*names, *values])
    found = {
        "lower-case": not all(keyword.isupper() for keyword in _KEYWORD.findall(text)),
        "no-spaces": re.search(r",\S|[\w\])][=<>+-]", text),
        "odd-spaces": re.search(r"[\t\n]|  |\( ", text),
        "placeholders": any(is_plain_name(name or "") for name in names.values()),
        "prefix-placeholders": any(second.startswith(first) for first, second in pairwise(marks)),
    }
    return frozenset(word for word in SPELLINGS if found[word])


@dataclass
class Printer:
    """Prints the expressions of one action, and collects their placeholders."""

    spelling: Collection[str] = ()
    names: dict[str, str] = field(default_factory=dict[str, str])
    values: dict[str, Value] = field(default_factory=dict[str, Value])
    _marks: dict[str | bytes, str] = field(default_factory=dict[str | bytes, str])

    @property
    def placeholders(self) -> Object:
        maps = {"ExpressionAttributeNames": self.names, "ExpressionAttributeValues": self.values}
        return {member: found for member, found in maps.items() if found}

    def update(self, changes: Sequence[Node]) -> str:
        clauses: list[str] = []
        for verb in dict.fromkeys(change.operator for change in changes):
            joint = self._infix("=") if verb == "SET" else self._space
            own = (joint.join(map(self.text, change.operands)) for change in changes if change.operator == verb)
            clauses += [self._word(verb), self._comma.join(own)]
        return self._space.join(clauses)

    def text(self, tree: Tree) -> str:
        if not isinstance(tree, Node):
            assert isinstance(tree, At | Constant)
            return self.path(tree.path) if isinstance(tree, At) else self._value(tree.value)
        operator, (first, *rest) = tree.operator, map(self.text, tree.operands)
        if operator in (*COMPARATORS, "+", "-"):
            return self._infix(operator).join([first, *rest])
        if operator in ("AND", "OR"):
            return self._space.join(["", self._word(operator), ""]).join([first, *rest])
        if operator == "NOT":
            return self._space.join([self._word("NOT"), first])
        if operator == "BETWEEN":
            return self._space.join([first, self._word("BETWEEN"), rest[0], self._word("AND"), rest[1]])
        if operator == "IN":
            return self._space.join([first, self._word("IN"), self._list(rest)])
        return ("" if operator == PARENTHESES else operator) + self._list([first, *rest])

    def path(self, path: Path) -> str:
        return path_text(tuple(step if isinstance(step, int) else self._name(step) for step in path))

    def _name(self, name: str) -> str:
        if is_plain_name(name) and "placeholders" not in self.spelling:
            return name
        self.names[mark := self._marks.setdefault(name, f"#{self._suffix(len(self.names))}")] = name
        return mark

    def _value(self, value: Value) -> str:
        self.values[mark := self._marks.setdefault(dump(value), f":{self._suffix(len(self.values))}")] = value
        return mark

    def _suffix(self, serial: int) -> str:
        if "prefix-placeholders" in self.spelling and serial < 8:
            return "v" + "1" * serial
        return _LETTERS[serial] if serial < len(_LETTERS) else f"u{serial:03}"

    def _word(self, keyword: str) -> str:
        if "lower-case" not in self.spelling:
            return keyword
        return keyword.lower() if len(keyword) % 2 else keyword.title()

    def _infix(self, operator: str) -> str:
        return operator if "no-spaces" in self.spelling else f"{self._space}{operator} "

    def _list(self, parts: Sequence[str]) -> str:
        return ("( {} )" if "odd-spaces" in self.spelling else "({})").format(self._comma.join(parts))

    @property
    def _space(self) -> str:
        return " \t\n" if "odd-spaces" in self.spelling else " "

    @property
    def _comma(self) -> str:
        return "," if "no-spaces" in self.spelling else ", "
