"""A whole reply, or a table's items, with the lines marked in which it differs from what was expected."""

import json
from collections.abc import Iterator
from difflib import SequenceMatcher

from ...reference.documents import Json, fingerprint, is_array, is_object
from ..text import pretty, visible

LEGEND = "- expected, + actual"
_MAX_CONTEXT = 3  # equal elements in a row
_MAX_INDENT = 24


def marked(expected: Json, actual: Json, width: int) -> str:
    """Each line starts with "-" for the expected, "+" for the actual, or a space for both."""
    return "\n".join(_lines(expected, actual, "", "", width))


def _lines(expected: Json, actual: Json, label: str, indent: str, width: int) -> Iterator[str]:
    if expected == actual:
        yield from _whole(" ", actual, label, indent, width)
    elif _is_worth_opening(expected, actual, width - len(indent + label)) and len(indent) < _MAX_INDENT:
        opening, closing, inner = ("{", "}", _members) if is_object(actual) else ("[", "]", _elements)
        yield f"  {indent}{label}{opening}"
        yield from inner(expected, actual, indent + "  ", width)
        yield f"  {indent}{closing}"
    else:
        brief = pretty(expected) != pretty(actual)  # abbreviating must not hide the difference
        yield from _whole("-", expected, label, indent, width, brief)
        yield from _whole("+", actual, label, indent, width, brief)


def _is_worth_opening(expected: Json, actual: Json, room: int) -> bool:
    """Two short documents, or two that have nothing in common, read better one above the other."""
    if max(len(fingerprint(expected)), len(fingerprint(actual))) <= room:
        return False
    if is_object(expected) and is_object(actual):
        shared = [(value, actual[name]) for name, value in expected.items() if name in actual]
        return any(one == other or is_object(one) or is_array(one) for one, other in shared)
    return is_array(expected) and is_array(actual)


def _members(expected: Json, actual: Json, indent: str, width: int) -> Iterator[str]:
    for name in actual | expected:
        label = visible(json.dumps(name, ensure_ascii=False)) + ": "
        if name not in actual:
            yield from _whole("-", expected[name], label, indent, width)
        elif name not in expected:
            yield from _whole("+", actual[name], label, indent, width)
        else:
            yield from _lines(expected[name], actual[name], label, indent, width)


def _elements(expected: Json, actual: Json, indent: str, width: int) -> Iterator[str]:
    matcher = SequenceMatcher(None, list(map(fingerprint, expected)), list(map(fingerprint, actual)), autojunk=False)
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        right, found = expected[start:end], actual[new_start:new_end]
        if kind == "equal":
            yield from _several(" ", found, indent, width)
        elif len(right) == len(found) <= _MAX_CONTEXT:
            for one, other in zip(right, found, strict=True):
                yield from _lines(one, other, "", indent, width)
        else:
            yield from _several("-", right, indent, width)
            yield from _several("+", found, indent, width)


def _several(mark: str, elements: list[Json], indent: str, width: int) -> Iterator[str]:
    for element in elements[:_MAX_CONTEXT]:
        yield from _whole(mark, element, "", indent, width)
    if len(elements) > _MAX_CONTEXT:
        yield f"{mark} {indent}… {len(elements) - _MAX_CONTEXT} more"


def _whole(mark: str, document: Json, label: str, indent: str, width: int, brief: bool = True) -> Iterator[str]:
    for text in (label + pretty(document, width - len(indent + label), brief)).split("\n"):
        yield f"{mark} {indent}{text}"
