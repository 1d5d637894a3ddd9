"""How many bytes DynamoDB counts. The records leave some sizes open by a few bytes, so a size has a margin."""

from collections.abc import Iterable
from typing import NamedTuple

from .numbers import parse
from .values import SETS, Item, Value, unwrap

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


def scalar_bytes(kind: str, text: str) -> int:
    if kind == "N":
        return _number_size(text).bytes
    return utf8_length(text) if kind == "S" else len(text.rstrip("=")) * 3 // 4


def item_size(item: Item) -> Size:
    return _members_size(item, {})


def _members_size(item: Item, known: dict[int, Size]) -> Size:
    size = margin = 0
    for name, value in item.items():
        if "S" in value:  # by far the commonest, so spared the general way
            size += utf8_length(name + value["S"])
        else:
            own = _shared_size(value, known)
            size, margin = size + utf8_length(name) + own.bytes, margin + own.margin
    return Size(size, margin)


def _shared_size(value: Value, known: dict[int, Size]) -> Size:
    """The copies that an update makes are one object, which is weighed once."""
    if id(value) not in known:
        known[id(value)] = _value_size(value, known)
    return known[id(value)]


def _value_size(value: Value, known: dict[int, Size]) -> Size:
    kind, content = unwrap(value)
    if kind in ("BOOL", "NULL"):
        return Size(1)
    if kind in ("L", "M"):
        elements = [_members_size(content, known)] if kind == "M" else [_shared_size(one, known) for one in content]
        return total([Size(3 + len(content), _CONTAINER_MARGIN), *elements])
    if kind in SETS:
        margin = {"SS": _CONTAINER_MARGIN + len(content), "NS": _CONTAINER_MARGIN, "BS": 0}[kind]
        return total([Size(0, margin), *(_value_size({SETS[kind]: element}, known) for element in content)])
    return _number_size(content) if kind == "N" else Size(scalar_bytes(kind, content))


def _number_size(text: str) -> Size:
    negative, digits, magnitude = parse(text)
    if not digits:
        return Size(1)
    whole = min(max(magnitude, 0), len(digits))
    pairs = (whole + 1) // 2 + (len(digits) - whole + 1) // 2
    # A second formula pairs digits outwards from the point. Both fit every record.
    aligned = (magnitude % 2 + len(digits) + 1) // 2
    return Size(1 + negative + pairs, int(aligned != pairs or (negative and pairs >= 20)))
