"""JSON documents, as both sides of the wire read and write them."""

import json
from collections.abc import Iterator
from typing import Any, TypeGuard

Json = Any
Object = dict[str, Json]
Path = tuple[str | int, ...]

# Over four times what a lawful request needs, and shallow enough for recursive code.
MAX_NESTING = 300
_QUICKLY_COUNTED = 20_000  # a longer text is mostly long strings, and quicker to walk


_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode
_sorted = json.JSONEncoder(sort_keys=True, check_circular=False).encode


class TooDeep(ValueError):
    def __init__(self) -> None:
        super().__init__(f"JSON nested more than {MAX_NESTING} levels deep")


def is_object(value: Json) -> TypeGuard[Object]:
    return isinstance(value, dict)


def is_array(value: Json) -> TypeGuard[list[Json]]:
    return isinstance(value, list)


def member(document: Json, *names: str) -> Json:
    """Follow `names` into a document of unknown shape; None where they lead nowhere."""
    for name in names:
        document = document.get(name) if is_object(document) else None
    return document


def walk(document: Json, path: Path = ()) -> Iterator[tuple[Path, Json]]:
    """Every node with its path, parents first."""
    yield path, document
    if is_object(document):
        for name, child in document.items():
            yield from walk(child, (*path, name))
    elif is_array(document):
        for position, child in enumerate(document):
            yield from walk(child, (*path, position))


def dump(document: Json) -> bytes:
    # For a lone surrogate, backslashreplace writes exactly JSON's escape.
    return _compact(document).encode(errors="backslashreplace")


def fingerprint(document: Json) -> str:
    """Equal for equal documents, whatever the order of their members."""
    return _sorted(document)


def load(text: bytes | str, **hooks: Any) -> Json:
    """Parse untrusted JSON, or raise ValueError."""
    try:
        document = json.loads(text, parse_constant=_refuse_constant, **hooks)
    except RecursionError:
        raise TooDeep from None
    if len(text) <= _QUICKLY_COUNTED and _brackets(text) <= MAX_NESTING:
        return document
    level: list[Json] = [[document]]
    for _ in range(MAX_NESTING + 1):
        level = [
            child
            for node in level
            for child in (node.values() if is_object(node) else node)
            if isinstance(child, dict | list)
        ]
        if not level:
            return document
    raise TooDeep


def _brackets(text: bytes | str) -> int:
    return text.count("[") + text.count("{") if isinstance(text, str) else text.count(b"[") + text.count(b"{")


def _refuse_constant(name: str) -> Json:
    raise ValueError(f"{name} is not JSON")


def children(node: Json) -> list[Json]:
    return list(node.values()) if is_object(node) else node if is_array(node) else []
