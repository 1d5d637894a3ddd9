"""Attribute values stay in their wire form. In canonical form, equal values are equal documents."""

from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from ..caching import cached_if_short
from ..documents import Json, Object, fingerprint, is_array, is_object
from .numbers import normalise

Value = Object
Item = dict[str, Value]

_SHORT = 256  # characters, which fit any key even at four bytes each
SETS = {"SS": "S", "NS": "N", "BS": "B"}
TYPE_NAMES = {
    "S": "string", "N": "number", "B": "binary", "BOOL": "boolean", "NULL": "null", "L": "list", "M": "map",
    "SS": "string-set", "NS": "number-set", "BS": "binary-set",
}  # fmt: skip

_SCALARS: dict[str, Callable[[str], str]] = {
    "S": str,
    "N": normalise,
    "B": cached_if_short(lambda text: b64encode(b64decode(text, validate=True)).decode()),
}


def unwrap(value: Value) -> tuple[str, Json]:
    """The type and content of a well-formed value."""
    return next(iter(value.items()))


def distinct(values: Iterable[Value]) -> list[Value]:
    """Each object once. An expression can use one large value hundreds of times."""
    return list({id(value): value for value in values}.values())


def is_plain(item: Json) -> bool:
    """Whether it is an item of only short names and strings, none empty. Many are, and need no check or conversion."""
    try:
        for name, value in item.items():
            text = value["S"]
            if not (type(text) is str and 0 < len(text) < _SHORT and len(value) == 1 and 0 < len(name) < _SHORT):
                return False
    except (AttributeError, KeyError, TypeError):
        return False
    return True


def canonical(value: Json) -> Value:
    """Normalise numbers and sort sets. Raises ValueError for what is no attribute value."""
    if is_object(value) and len(value) == 1:
        ((kind, content),) = value.items()
        if kind in _SCALARS and isinstance(content, str):
            return value if kind == "S" else {kind: _SCALARS[kind](content)}
        if kind in SETS and is_array(content) and set(map(type, content)) <= {str}:
            return {kind: sorted(map(_SCALARS[SETS[kind]], content))}
        if kind == "L" and is_array(content):
            return {kind: [canonical(element) for element in content]}
        if kind == "M":
            return {kind: canonical_item(content)}
        if kind in ("BOOL", "NULL") and isinstance(content, bool):
            return value
    raise ValueError("not an attribute value")


def canonical_item(item: Json) -> Item:
    if not is_object(item):
        raise ValueError("not an item")
    return item if is_plain(item) else {name: canonical(value) for name, value in item.items()}


def descend(item: Item) -> Iterator[tuple[str | None, str, Json, int]]:
    """The name (None in a list), type, content and level of every value in a well-formed item."""
    pending: list[tuple[str | None, Value, int]] = [(name, value, 1) for name, value in item.items()]
    while pending:
        name, value, level = pending.pop()
        ((kind, content),) = value.items()
        yield name, kind, content, level
        if kind == "M":
            pending += [(name, child, level + 1) for name, child in content.items()]
        elif kind == "L":
            pending += [(None, child, level + 1) for child in content]


def received_item(found: Json) -> Item | None:
    """In canonical form. What is malformed becomes an item that nobody wrote."""
    with suppress(ValueError):
        return None if found is None else canonical_item(found)
    return {"unreadable": {"S": fingerprint(found)}}


def numbers_in(item: Item) -> Iterator[str]:
    for _, kind, content, _ in descend(item):
        if kind == "NS":
            yield from content
        elif kind == "N":
            yield content
