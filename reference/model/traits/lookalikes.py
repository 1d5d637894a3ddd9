"""Distinct keys that a shortcut would take for one: joined parts, collations, floats, truncation, lossy decoding."""

import re
import unicodedata
from base64 import b64decode
from collections.abc import Callable, Iterator, Sequence
from itertools import filterfalse

from ...actions import Action, by_table
from ...tables import Key, State, Table
from . import SAME_KEY_IN_TWO_TABLES, SAME_KEY_PART, SAME_WHEN_JOINED, Kind, Trait


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return "".join(filterfalse(unicodedata.combining, unicodedata.normalize("NFKD", text.casefold())))


_NUMERIC = re.compile(r"[0-9]+(\.[0-9]+)?")
# Each blur is applied to the key parts of one type.
_BLURS: dict[str, tuple[str, Callable[[str], object]]] = {
    "same-but-case-or-accent": ("S", _fold),
    "same-but-spaces-or-nul": ("S", lambda text: text.partition("\0")[0].strip()),
    "same-prefix": ("S", lambda text: text[:128]),
    "same-if-numeric": ("S", lambda text: float(text) if _NUMERIC.fullmatch(text) else text),
    "same-as-floats": ("N", float),
    "same-as-text": ("B", lambda text: b64decode(text).decode(errors="replace").rstrip("\0")),
}
_SEPARATORS = re.compile(r"[\W_]")


def likenesses(actions: Sequence[Action], state: State) -> Iterator[Trait]:
    groups = by_table(actions)
    requested = [{action.key for action in group} for _, group in groups]
    if sum(map(len, requested)) > len(set[Key]().union(*requested)):
        yield SAME_KEY_IN_TWO_TABLES
    for (table, _), keys in zip(groups, requested, strict=True):
        yield from _within(table.definition, keys | state[table.name].items.keys())


def _within(table: Table, keys: set[Key]) -> Iterator[Trait]:
    if len(keys) < 2:
        return
    columns = [set(column) for column in zip(*keys, strict=True)]
    for column, attribute in zip(columns, table.key, strict=True):
        for tag, (kind, blur) in _BLURS.items():
            if kind == attribute.type and len(set(map(blur, column))) < len(column):
                yield Trait(tag, kind=Kind.TRAP)
    if len(columns) == 2:
        if len({_SEPARATORS.sub("", "".join(key)) for key in keys}) < len(keys):
            yield SAME_WHEN_JOINED
        for trait, column in zip(SAME_KEY_PART, columns, strict=True):
            if len(column) < len(keys):
                yield trait
