"""Simpler items and values. They may be invalid, since that is what some findings are about."""

import re
from collections.abc import Callable, Iterable, Iterator

from ...reference.documents import Json, children, is_array, is_object
from ...reference.items.values import SETS, TYPE_NAMES, Item, Value, unwrap
from .containers import smaller, with_one_changed

_PLAIN = {"S": ["a", "b"], "N": ["1", "2"], "B": ["YQ==", "Yg=="]}
_LONGEST_CUT = 256  # a longer text is long on purpose, and its recipe is bisected
PLAIN_WORD = re.compile(r"[a-z]{1,3}[0-9]{0,3}")


def smaller_items(item: Item) -> Iterator[Item]:
    """Without an attribute, or without a part of one."""
    yield from smaller(item)
    yield from with_one_changed(item, _smaller_values)


def _smaller_values(value: Json) -> Iterator[Value]:
    kind, content = _parts_of(value)
    if is_object(content) or is_array(content):
        yield from ({kind: less} for less in smaller(content))
        yield from ({kind: less} for less in with_one_changed(content, _smaller_values))


def plainer_items(item: Item) -> Iterator[Item]:
    return with_one_changed(item, plainer_at_any_depth)


def plainer_at_any_depth(value: Json) -> Iterator[Value]:
    yield from plainer_values(value)
    kind, content = _parts_of(value)
    if kind in ("L", "M") and children(content):
        yield from ({kind: plainer} for plainer in with_one_changed(content, plainer_at_any_depth))


def plainer_values(value: Json) -> Iterator[Value]:
    kind, content = _parts_of(value)
    if kind and kind != "S":
        yield {"S": "a"}
    if kind in ("L", "M"):
        yield from filter(is_object, children(content))
    elif kind in _PLAIN:
        if content not in _PLAIN[kind] and not (kind == "S" and PLAIN_WORD.fullmatch(str(content))):
            yield from ({kind: plain} for plain in _PLAIN[kind])
        if kind == "S":
            yield from ({kind: text} for text in shorter_texts(content))
    elif kind in SETS and children(content):
        yield from ({SETS[kind]: element} for element in content[:2])
        yield {kind: _PLAIN[SETS[kind]][: len(content)]}
        if kind == "SS":
            yield from ({kind: texts} for texts in with_one_changed(content, shorter_texts))


def shorter_texts(text: Json) -> Iterator[str]:
    """Without some of its characters."""
    if isinstance(text, str) and 1 < len(text) <= _LONGEST_CUT and not PLAIN_WORD.fullmatch(text):
        yield from smaller(text)


def parts_in(values: Iterable[Json]) -> Iterator[tuple[str, Json]]:
    """The type and the content of each value, and of those within it."""
    for kind, content in map(_parts_of, values):
        yield kind, content
        if kind in ("L", "M"):
            yield from parts_in(children(content))


def rewritten(change: Callable[[str, Json], Json], value: Json) -> Json:
    """With what `change` makes of its type and content, and likewise for the values within it."""
    kind, content = _parts_of(value)
    if kind == "M":
        content = {name: rewritten(change, child) for name, child in content.items()}
    elif kind == "L":
        content = [rewritten(change, child) for child in content]
    return {kind: change(kind, content)} if kind else value


def _parts_of(value: Json) -> tuple[str, Json]:
    """No type if it has none, or several, or is a list or a map in name only."""
    if not (is_object(value) and len(value) == 1 and value.keys() <= TYPE_NAMES.keys()):
        return "", None
    kind, content = unwrap(value)
    is_false = (kind == "L" and not is_array(content)) or (kind == "M" and not is_object(content))
    return ("", None) if is_false else (kind, content)
