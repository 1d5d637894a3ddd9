"""How many bytes DynamoDB counts. The records leave some sizes open by a few bytes, so a size has a margin."""

from collections.abc import Iterable
from typing import NamedTuple

from ..caching import cached_if_short
from .numbers import parse
from .values import Item, Value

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
    return utf8_length(text) if kind == "S" else _binary_bytes(text)


def item_size(item: Item) -> Size:
    return Size(*_weigh(item.values(), {}, utf8_length("".join(item))))


def _weigh(values: Iterable[Value], known: dict[int, tuple[int, int]], size: int) -> tuple[int, int]:
    """`size` with their bytes added, and their margin. The copies that an update makes are one object, weighed once."""
    margin = 0
    for value in values:
        if "S" in value:  # by far the commonest, so spared the general way
            size += utf8_length(value["S"])
        else:
            own = known.get(id(value)) or known.setdefault(id(value), _value_size(value, known))
            size, margin = size + own[0], margin + own[1]
    return size, margin


def _value_size(value: Value, known: dict[int, tuple[int, int]]) -> tuple[int, int]:
    ((kind, content),) = value.items()
    if kind == "N":
        return _number_size(content)
    if kind in ("L", "M"):
        elements, names = (content, "") if kind == "L" else (content.values(), "".join(content))
        size, margin = _weigh(elements, known, 3 + len(content) + utf8_length(names))
        return size, margin + _CONTAINER_MARGIN
    if kind == "SS":
        return utf8_length("".join(content)), _CONTAINER_MARGIN + len(content)
    if kind == "NS":
        return total([Size(0, _CONTAINER_MARGIN), *map(_number_size, content)])
    if kind == "BS":
        return sum(map(_binary_bytes, content)), 0
    return _binary_bytes(content) if kind == "B" else 1, 0


def _binary_bytes(text: str) -> int:
    return len(text.rstrip("=")) * 3 // 4


@cached_if_short
def _number_size(text: str) -> Size:
    negative, digits, magnitude = parse(text)
    if not digits:
        return Size(1)
    whole = min(max(magnitude, 0), len(digits))
    pairs = (whole + 1) // 2 + (len(digits) - whole + 1) // 2
    # A second formula pairs digits outwards from the point. Both fit every record.
    aligned = (magnitude % 2 + len(digits) + 1) // 2
    return Size(1 + negative + pairs, int(aligned != pairs or (negative and pairs >= 20)))
