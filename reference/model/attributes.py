"""What can be wrong with the names and values of an item or a key."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice

from ..apis import MAX_DEPTH, MAX_NAME_BYTES, Api
from ..documents import Json, Object
from ..items.numbers import MAX_DIGITS, OVERFLOW, UNDERFLOW, UNREADABLE, BadNumber, normalise, parse
from ..items.sizes import utf8_length
from ..items.values import SETS, TYPE_NAMES, is_plain
from .objections import ENOUGH, Objection
from .traits import tags

INVALID = "One or more parameter values were invalid: "
SEVERAL_TYPES = (
    "Supplied AttributeValue has more than one datatypes set, must contain exactly one of the supported datatypes"
)
EMPTY_NAME = "Empty attribute name"
LONG_NAME = "Attribute name is too large, must be less than 65536 bytes"
TOO_DEEP = (
    "Nesting Levels have exceeded supported limits: Attributes in the item have nested levels beyond supported limit"
)
_NO_TYPE = "Supplied AttributeValue is empty, must contain exactly one of the supported datatypes"
_EMPTY_SET = {
    "SS": "An string set  may not be empty",
    "NS": "An number set  may not be empty",
    "BS": "Binary sets should not be empty",
}


def multibyte(text: str) -> str:
    return "" if text.isascii() else "multibyte"


def check_attributes(attributes: Object, api: Api) -> list[Objection]:
    """Within one request, depth is reported before all else."""
    if is_plain(attributes):
        return []
    return sorted(islice(_members(attributes, 1, api), ENOUGH), key=lambda objection: objection.rule != "value.depth")


def _members(attributes: Object, level: int, api: Api) -> Iterator[Objection]:
    for name, value in attributes.items():
        if not name:
            yield Objection("value.name-empty" if level == 1 else "value.map-key-empty", EMPTY_NAME)
        elif utf8_length(name) > MAX_NAME_BYTES:
            yield Objection("value.name-long", LONG_NAME, traits=tags(multibyte(name), "nested" if level > 1 else ""))
        yield from _value(name, value, level, api)


def _value(name: str, value: Object | None, level: int, api: Api) -> Iterator[Objection]:
    if value is None:
        yield Objection("wire.null-value", f"The supplied Item contains a null AttributeValue: {name} is null")
        return
    if level > MAX_DEPTH:
        yield Objection("value.depth", TOO_DEEP)
        return
    nested = "nested" if level > 1 else ""
    for kind, content in value.items():
        if api == "2011-12-05" and kind in ("L", "M", "BOOL", "NULL"):
            yield Objection("value.new-types", _NO_TYPE)
        if kind not in ("L", "M"):
            yield from (objection.tagged(nested) for objection in _leaf(kind, content, api))
        elif level == MAX_DEPTH and not content:
            yield Objection("value.deep-empty", TOO_DEEP, certainty="unlikely")
        elif kind == "M":
            yield from _members(content, level + 1, api)
        else:
            for element in content:
                yield from _value(name, element, level + 1, api)
    if len(value) != 1:
        rule, message = ("value.several-types", SEVERAL_TYPES) if value else ("value.no-type", _NO_TYPE)
        yield Objection(rule, message, traits=tags(nested))


def _leaf(kind: str, content: Json, api: Api) -> Iterator[Objection]:
    if kind == "N":
        yield from _number(content, api)
    elif kind in SETS:
        yield from _set(kind, content, api)
    elif kind == "NULL" and not content:
        yield Objection("value.null-false", f"{INVALID}Null attribute value types must have the value of true")
    elif content == "" and api == "2011-12-05":
        message = f"{INVALID}An AttributeValue may not contain an empty {TYPE_NAMES[kind]}"
        yield Objection("value.empty-refused", message, traits=tags(TYPE_NAMES[kind]))


def _number(text: str, api: Api) -> Iterator[Objection]:
    try:
        normal = normalise(text)
    except BadNumber as bad:
        if api == "2011-12-05" and bad.kind == "overflow" and Decimal(text).copy_abs() == Decimal("1E126"):
            yield Objection("number.range-2011", OVERFLOW)
            return
        wordings = (OVERFLOW, UNDERFLOW, UNREADABLE) if bad.rule == "number.huge-exponent" else ()
        yield Objection(bad.rule, str(bad), traits=tags(bad.kind), wordings=wordings)
    else:
        if api == "2011-12-05" and _is_open_in_2011(text, normal):
            yield Objection("number.range-2011", UNDERFLOW, certainty="unlikely")


def _is_open_in_2011(text: str, normal: str) -> bool:
    unusual = text != normal and not re.fullmatch(r"-?[1-9]E-?[0-9]+", text)
    return parse(text).magnitude < -127 or unusual or len(text.strip("-")) > MAX_DIGITS + 1


def _set(kind: str, members: list[str | None], api: Api) -> Iterator[Objection]:
    which = tags(TYPE_NAMES[kind])
    present = [member for member in members if member is not None]
    if not members:
        yield Objection("value.empty-set", INVALID + _EMPTY_SET[kind], traits=which)
    elif len(present) < len(members):
        message = f"{INVALID}An string set may not have a null string as a member"
        yield Objection("value.set-null-member", message, wordings=() if kind == "SS" else ("",))
    elif flaws := [objection for member in present for objection in _leaf(SETS[kind], member, api)]:
        yield from (objection.tagged("in-set") for objection in flaws)
    elif kind == "NS" and len(set(map(normalise, present))) < len(present):
        respelled = tags("respelled" if len(set(present)) == len(present) else "")
        yield Objection("value.set-duplicate", "Input collection contains duplicates", traits=which | respelled)
    elif len(set(present)) < len(present):
        collection = f"Input collection [{', '.join(present)}]{'of type BS' if kind == 'BS' else ''}"
        yield Objection("value.set-duplicate", f"{INVALID}{collection} contains duplicates.", traits=which)
