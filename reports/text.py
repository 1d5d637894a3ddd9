"""What a target sends stays text: nothing in it may steer a terminal, break XML, or run on for megabytes."""

import json
import re
from collections.abc import Iterable

from ..reference.documents import Json, is_array, is_object

WIDTH = 100
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]")
_LONGEST_STRING = 240
_LONGEST_LIST = 8
_LONGEST_WORD = 40
_flat = json.JSONEncoder(ensure_ascii=False).encode


def visible(text: object) -> str:
    """With control characters and the like written as escapes."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", str(text))


def one_line(text: object, limit: int = 400) -> str:
    return shortened(" ".join(visible(text).split()), limit)


def shortened(text: str, limit: int) -> str:
    """Cut after a word, unless that would lose much more."""
    if len(text) <= limit:
        return text
    end = text.rfind(" ", max(limit - _LONGEST_WORD, 1), limit)
    return f"{text[:end]} …" if end > 0 else f"{text[:limit]}…"


def pretty(document: Json, width: int = WIDTH, brief: bool = True) -> str:
    """JSON with as much on a line as fits. If `brief`, long strings and lists are abbreviated."""
    return visible(_layout(_abbreviate(document) if brief else document, "", 0, width))


def _layout(node: Json, indent: str, used: int, width: int) -> str:
    flat = _flat(node)
    if len(indent) + used + len(flat) <= width or not (node and (is_array(node) or is_object(node))):
        return flat
    if len(indent) > 16:  # past a few levels, one long line reads better than a staircase
        return flat
    inner = indent + "  "
    labelled = (
        [(_flat(name) + ": ", child) for name, child in node.items()]
        if is_object(node)
        else [("", child) for child in node]
    )
    lines = ",\n".join(inner + label + _layout(child, inner, len(label), width) for label, child in labelled)
    return f"{flat[0]}\n{lines}\n{indent}{flat[-1]}"


def _abbreviate(node: Json) -> Json:
    if isinstance(node, str):
        return shortened(node, _LONGEST_STRING)
    if not (is_array(node) or is_object(node)):
        return node
    entries: list[Json] = (
        [(_abbreviate(name), _abbreviate(child)) for name, child in node.items()]
        if is_object(node)
        else list(map(_abbreviate, node))
    )
    if len(entries) > _LONGEST_LIST:
        gap = f"{len(entries) - 3} more, {len(entries)} in all"
        entries[2:-1] = [("…", gap) if is_object(node) else f"… {gap}"]
    return dict(entries) if is_object(node) else entries


def count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def bracketed(marks: Iterable[str]) -> str:
    return "".join(f" [{mark}]" for mark in marks)
