"""From trees to the members of a request. How they are spelled is a set of words, which `spelling_of` recovers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ..caching import cached_if_short
from ..documents import Object, Path, dump
from ..items.values import Value
from .spacing import EXPRESSIONS, FUNCTIONS
from .syntax import is_plain_name, path_text
from .trees import COMPARATORS, PARENTHESES, At, Constant, Node, Tree

# What follows the # or : of the first placeholders. Of several styles, the first counts.
PLACEHOLDER_STYLES = {
    "numbered-placeholders": [str(serial) for serial in range(30)],
    "keyword-placeholders": [*EXPRESSIONS.keywords, *FUNCTIONS],
    "odd-placeholders": ["_", "V", "v", "0v", "_0", "v_"],
    "prefix-placeholders": ["v" + "1" * serial for serial in range(8)],
}
SPELLINGS = ("lower-case", "placeholders", *PLACEHOLDER_STYLES)  # beside those of spacing.py

_KEYWORD = re.compile(rf"(?<![\w#:])(?:{'|'.join(EXPRESSIONS.keywords)})\b", re.IGNORECASE)
_LETTERS = "vwxyzabcdefghijklmnopqrst"
_spacing_of = cached_if_short(EXPRESSIONS.spelling_of)


def spelling_of(texts: Sequence[str], names: Mapping[str, str | None], values: Collection[str]) -> frozenset[str]:
    marks = sorted([*names, *values])
    found = {
        "lower-case": not all(keyword.isupper() for keyword in _KEYWORD.findall(" ".join(texts))),
        "placeholders": any(is_plain_name(name or "") for name in names.values()),
        **{style: any(mark[1:] == own[0] for mark in marks) for style, own in PLACEHOLDER_STYLES.items()},
        "prefix-placeholders": any(second.startswith(first) for first, second in pairwise(marks)),
    }
    return frozenset(word for word in found if found[word]).union(*map(_spacing_of, texts))


@dataclass
class TreePrinter(ABC):
    """What the two languages write alike."""

    spelling: Collection[str] = ()

    @abstractmethod
    def path(self, path: Path) -> str: ...

    @abstractmethod
    def _value(self, value: Value) -> str: ...

    def _text(self, tree: Tree) -> str:
        if isinstance(tree, Node):
            return self._operation(tree.operator, *map(self._text, tree.operands))
        assert isinstance(tree, At | Constant)
        return self.path(tree.path) if isinstance(tree, At) else self._value(tree.value)

    def _operation(self, operator: str, first: str, *rest: str) -> str:
        if operator in (*COMPARATORS, "+", "-", "AND", "OR"):
            return f" {self._word(operator)} ".join([first, *rest])
        if operator == "NOT":
            return f"{self._word('NOT')} {first}"
        if operator == "BETWEEN":
            return f"{first} {self._word('BETWEEN')} {rest[0]} {self._word('AND')} {rest[1]}"
        if operator == "IN":
            return f"{first} {self._word('IN')} ({', '.join(rest)})"
        return f"{'' if operator == PARENTHESES else operator}({', '.join([first, *rest])})"

    def _word(self, keywords: str) -> str:
        if "lower-case" not in self.spelling:
            return keywords
        return " ".join(word.lower() if len(word) % 2 else word.title() for word in keywords.split())


@dataclass
class Printer(TreePrinter):
    """Prints the expressions of one action, and collects their placeholders."""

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
            joint = " = " if verb == "SET" else " "
            own = (joint.join(map(self._text, change.operands)) for change in changes if change.operator == verb)
            clauses += [self._word(verb), ", ".join(own)]
        return EXPRESSIONS.spaced(" ".join(clauses), self.spelling)

    def text(self, tree: Tree) -> str:
        return EXPRESSIONS.spaced(self._text(tree), self.spelling)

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
        own = next((own for style, own in PLACEHOLDER_STYLES.items() if style in self.spelling), ())
        if serial < len(own):
            return own[serial]
        return _LETTERS[serial] if serial < len(_LETTERS) else f"u{serial:03}"
