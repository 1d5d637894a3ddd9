"""AppSync's values: typed in a document, with JSON numbers and a null for NULL, and plain JSON in a result."""

import re
from collections.abc import Callable
from decimal import Decimal

from ..documents import Json, is_array, is_object
from .values import SETS, Item, Value, unwrap

_OUTSIDE_BASE64 = re.compile(r"[^A-Za-z0-9+/=]")


def map_leaves(attributes: Json, convert: Callable[[str, Json], Json]) -> Json:
    """Convert every scalar in an item, given its type, and leave whatever is malformed as it is."""

    def of_content(kind: str, content: Json) -> Json:
        if kind == "M":
            return map_leaves(content, convert)
        if kind == "L" and is_array(content):
            return [of_value(element) for element in content]
        if kind in SETS and is_array(content):
            return [convert(SETS[kind], element) for element in content]
        return convert(kind, content)

    def of_value(value: Json) -> Json:
        return {kind: of_content(kind, content) for kind, content in value.items()} if is_object(value) else value

    return {name: of_value(value) for name, value in attributes.items()} if is_object(attributes) else attributes


def from_modern(kind: str, content: Json) -> Json:
    if kind == "N":
        if not re.fullmatch(r"-?(0|[1-9][0-9]{0,8})(\.[0-9]{0,3}[1-9])?", content) or content == "-0":
            raise ValueError("how AppSync treats long or respelled numbers is not documented")
        return _json_number(content)
    if kind == "NULL" and not content:
        raise ValueError("AppSync has no NULL that is false")
    return None if kind == "NULL" else content


def to_modern(kind: str, content: Json) -> Json:
    if kind == "N" and type(content) in (int, float):
        return str(content)
    if kind == "B" and isinstance(content, str):
        return _OUTSIDE_BASE64.sub("", content)
    return True if kind == "NULL" and content is None else content


def plain(value: Value) -> Json:
    kind, content = unwrap(value)
    if kind == "M":
        return {name: plain(child) for name, child in content.items()}
    if kind == "L":
        return [plain(child) for child in content]
    if kind in SETS:
        return [plain({SETS[kind]: element}) for element in content]
    return _json_number(content) if kind == "N" else None if kind == "NULL" else content


def resembles(value: Value, found: Json) -> bool:
    """Whether `found` is a lawful plain form of the value: sets come in any order, and 1 may be 1.0."""
    kind, content = unwrap(value)
    if kind == "M":
        return (
            is_object(found) and found.keys() == content.keys() and all(resembles(content[n], found[n]) for n in found)
        )
    if kind == "L":
        return is_array(found) and len(found) == len(content) and all(map(resembles, content, found))
    if kind in SETS:
        members = [{SETS[kind]: element} for element in content]
        return (
            is_array(found) and len(found) == len(members) and all(any(resembles(m, f) for f in found) for m in members)
        )
    if kind == "N":
        return type(found) in (int, float) and Decimal(str(found)) == Decimal(str(_json_number(content)))
    return found is None if kind == "NULL" else type(found) is type(content) and found == content


def plain_item(item: Item | None) -> Json:
    return None if item is None else plain({"M": item})


def is_plain_form(item: Item | None, found: Json) -> bool:
    return found is None if item is None else resembles({"M": item}, found)


def _json_number(text: str) -> int | float:
    return float(text) if "." in text else int(text)
