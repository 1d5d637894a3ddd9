"""Distinct keys that a shortcut would take for one: joined parts, collations, floats, truncation, lossy decoding."""

import re
import unicodedata
from base64 import b64decode
from collections.abc import Callable, Iterator

from ..tables import Key, State, Table
from .batch import Batch


def _fold(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


# Each blur is applied to the key parts of one type.
BLURS: dict[str, tuple[str, Callable[[str], object]]] = {
    "same-but-case-or-accent": ("S", _fold),
    "same-but-spaces-or-nul": ("S", lambda text: text.partition("\0")[0].strip()),
    "same-prefix": ("S", lambda text: text[:128]),
    "same-if-numeric": ("S", lambda text: float(text) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", text) else text),
    "same-as-floats": ("N", float),
    "same-as-text": ("B", lambda text: b64decode(text).decode(errors="replace").rstrip("\0")),
}
_SEPARATORS = re.compile(r"[\W_]")


def likenesses(batch: Batch, state: State) -> Iterator[str]:
    requested = [{entry.key for entry in part.entries} for part in batch.parts]
    if sum(map(len, requested)) > len(set[Key]().union(*requested)):
        yield "same-key-in-two-tables"
    for part, keys in zip(batch.parts, requested, strict=True):
        yield from _within(part.table, keys | state[part.name].items.keys())


def _within(table: Table, keys: set[Key]) -> Iterator[str]:
    if len(keys) < 2:
        return
    columns = [set(column) for column in zip(*keys, strict=True)]
    for tag, (kind, blur) in BLURS.items():
        texts = (column for column, attribute in zip(columns, table.key, strict=True) if attribute.type == kind)
        if any(len(set(map(blur, column))) < len(column) for column in texts):
            yield tag
    if len(columns) == 2:
        if len({_SEPARATORS.sub("", "".join(key)) for key in keys}) < len(keys):
            yield "same-when-joined"
        for tag, column in zip(("same-hash-key", "same-range-key"), columns, strict=True):
            if len(column) < len(keys):
                yield tag
