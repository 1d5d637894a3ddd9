"""How many bytes DynamoDB counts. The records leave some sizes open by a few bytes, so a size has a margin."""

from collections.abc import Iterable
from typing import NamedTuple

from .numbers import parse
from .values import SETS, Item, descend

# The Developer Guide calls the three bytes of a list or map an estimate; no record weighs SS or NS to the byte.
_CONTAINER_MARGIN = 4


class Size(NamedTuple):
    bytes: int
    margin: int = 0

    @property
    def least(self) -> int:
        return self.bytes - self.margin

    @property
    def most(self) -> int:
        return self.bytes + self.margin


def total(sizes: Iterable[Size]) -> Size:
    return Size(*map(sum, zip(Size(0), *sizes, strict=True)))


def utf8_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="surrogatepass"))


def scalar_size(kind: str, text: str) -> Size:
    if kind == "N":
        return _number_size(text)
    return Size(utf8_length(text) if kind == "S" else len(text.rstrip("=")) * 3 // 4)


def item_size(item: Item) -> Size:
    size = margin = 0
    for name, kind, content, level in descend(item):
        size += utf8_length(name or "") + (level > 1)
        if kind == "S":  # by far the commonest, so spared the general way
            size += utf8_length(content)
            continue
        if kind in ("BOOL", "NULL"):
            own = Size(1)
        elif kind in ("L", "M"):
            own = Size(3, _CONTAINER_MARGIN)
        elif kind in SETS:
            own = total(scalar_size(SETS[kind], element) for element in content)
            margin += {"SS": _CONTAINER_MARGIN + len(content), "NS": _CONTAINER_MARGIN, "BS": 0}[kind]
        else:
            own = scalar_size(kind, content)
        size, margin = size + own.bytes, margin + own.margin
    return Size(size, margin)


def _number_size(text: str) -> Size:
    negative, digits, magnitude = parse(text)
    if not digits:
        return Size(1)
    whole = min(max(magnitude, 0), len(digits))
    pairs = (whole + 1) // 2 + (len(digits) - whole + 1) // 2
    # A second formula pairs digits outwards from the point. Both fit every record.
    aligned = (magnitude % 2 + len(digits) + 1) // 2
    return Size(1 + negative + pairs, int(aligned != pairs or (negative and pairs >= 20)))
