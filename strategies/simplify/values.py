"""Simpler items, values and attribute names. They may be invalid, since that is what some findings are about."""

import re
from collections.abc import Iterator

from ...reference.documents import Json, children, is_array, is_object
from ...reference.items.values import SETS, TYPE_NAMES, Item, Value, unwrap
from .containers import smaller, with_one_changed

_PLAIN = {"S": ["a", "b"], "N": ["1", "2"], "B": ["YQ==", "Yg=="]}
_PLAIN_WORD = re.compile(r"[a-z]{1,3}[0-9]{0,3}")


def smaller_items(item: Item) -> Iterator[Item]:
    """Without an attribute, or without a part of one."""
    yield from smaller(item)
    yield from with_one_changed(item, _smaller_values)


def _smaller_values(value: Json) -> Iterator[Value]:
    kind, content = _parts(value)
    if is_object(content) or is_array(content):
        yield from ({kind: less} for less in smaller(content))
        yield from ({kind: less} for less in with_one_changed(content, _smaller_values))


def plainer_items(item: Item) -> Iterator[Item]:
    return with_one_changed(item, _plainer_at_any_depth)


def _plainer_at_any_depth(value: Json) -> Iterator[Value]:
    yield from plainer_values(value)
    kind, content = _parts(value)
    if kind in ("L", "M") and children(content):
        yield from ({kind: plainer} for plainer in with_one_changed(content, _plainer_at_any_depth))


def plainer_values(value: Json) -> Iterator[Value]:
    kind, content = _parts(value)
    if kind and kind != "S":
        yield {"S": "a"}
    if kind in ("L", "M"):
        yield from filter(is_object, children(content))
    elif kind in _PLAIN:
        if content not in _PLAIN[kind] and not (kind == "S" and _PLAIN_WORD.fullmatch(str(content))):
            yield from ({kind: plain} for plain in _PLAIN[kind])
    elif kind in SETS and children(content):
        yield from ({SETS[kind]: element} for element in content[:2])
        yield {kind: _PLAIN[SETS[kind]][: len(content)]}


def odd_names(item: Item) -> Iterator[str]:
    """The names of attributes and map members that are not short, plain words."""
    yield from (name for name in item if not _PLAIN_WORD.fullmatch(name))
    for kind, content in map(_parts, item.values()):
        if kind in ("L", "M"):
            yield from odd_names(content if is_object(content) else {f"e{n}": v for n, v in enumerate(content[:8])})


def renamed(item: Item, old: str, new: str) -> Item:
    """At every depth."""
    return {new if name == old else name: _renamed_within(value, old, new) for name, value in item.items()}


def _renamed_within(value: Json, old: str, new: str) -> Json:
    kind, content = _parts(value)
    if kind == "M":
        return {kind: renamed(content, old, new)}
    return {kind: [_renamed_within(element, old, new) for element in content]} if kind == "L" else value


def _parts(value: Json) -> tuple[str, Json]:
    """No type if it has none, or several."""
    return unwrap(value) if is_object(value) and len(value) == 1 and value.keys() <= TYPE_NAMES.keys() else ("", None)
