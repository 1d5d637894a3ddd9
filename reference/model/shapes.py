"""Reading JSON as AWS's deserialiser does: types are exact, unknown members are skipped, null members are absent."""

import re
from base64 import b64decode, b64encode
from dataclasses import dataclass
from typing import Literal

from ..documents import Json, Object, is_array, is_object
from ..http import SERIALIZATION
from ..items.values import is_plain
from ..rules import UNJUDGED
from .objections import ENOUGH, Objection, Objections, Stage
from .traits import NULL_MEMBER, STRING_FOR_BOOLEAN, UNKNOWN_MEMBER, tags


@dataclass(frozen=True)
class ListOf:
    element: "Shape"


@dataclass(frozen=True)
class MapOf:
    element: "Shape"


Structure = dict[str, "Shape"]
Shape = Literal["String", "Boolean", "Integer", "Binary", "Any"] | ListOf | MapOf | Structure

VALUE: Structure = {"S": "String", "N": "String", "B": "Binary", "BOOL": "Boolean", "NULL": "Boolean"}
ITEM = MapOf(VALUE)
VALUE.update(SS=ListOf("String"), NS=ListOf("String"), BS=ListOf("Binary"), L=ListOf(VALUE), M=ITEM)

SELECTION: Structure = {
    "ConsistentRead": "Boolean",
    "AttributesToGet": ListOf("String"),
    "ProjectionExpression": "String",
    "ExpressionAttributeNames": MapOf("String"),
}

CONDITIONAL: Structure = {
    "ConditionExpression": "String",
    "ExpressionAttributeNames": MapOf("String"),
    "ExpressionAttributeValues": ITEM,
    "ReturnValuesOnConditionCheckFailure": "String",
}

_BOOLEANS = dict.fromkeys(["true", "t", "yes", "y", "1"], True) | dict.fromkeys(["false", "f", "no", "n", "0"], False)
_SCALAR_TYPES: dict[str, Json] = {"String": str, "Boolean": bool, "Integer": int, "Binary": str}
_BASE64 = re.compile(r"[A-Za-z0-9+/]*=*")


def read(document: Json, shape: Shape, objections: Objections, in_value: bool = False) -> Json:
    """The document without what AWS skips. What has the wrong type is objected to, and read as null."""
    if shape is ITEM and is_plain(document):
        return document
    if document is None or (len(objections) > ENOUGH and objections[0].certain):
        return None
    if shape is VALUE and _is_text(document):
        return document
    if isinstance(shape, dict):
        if is_object(document):
            return _read_members(document, shape, objections, in_value or shape is VALUE)
    elif isinstance(shape, MapOf):
        if is_object(document):
            return {name: read(element, shape.element, objections, in_value) for name, element in document.items()}
    elif isinstance(shape, ListOf):
        if is_array(document):
            return [read(element, shape.element, objections, in_value) for element in document]
    elif shape == "Any":
        return document
    elif type(document) is _SCALAR_TYPES[shape]:
        return _read_base64(document, objections) if shape == "Binary" and isinstance(document, str) else document
    elif shape == "Boolean" and isinstance(document, str) and document.lower() in _BOOLEANS:
        objections.spelling.add(STRING_FOR_BOOLEAN)
        return _BOOLEANS[document.lower()]
    kind = "in-value" if in_value or shape is VALUE else "in-request"
    objections.add(_unreadable("wire.wrong-type", _mismatch(document, shape), kind))
    return None


def _is_text(value: Json) -> bool:
    """Whether it is a string or a number in the right form, as most values are."""
    return is_object(value) and len(value) == 1 and type(value.get("S") or value.get("N")) is str


def _read_members(document: Object, shape: Structure, objections: Objections, in_value: bool) -> Object:
    members: Object = {}
    for name, found in document.items():
        if name not in shape:
            objections.spelling.add(UNKNOWN_MEMBER.under(objections.subjects.unknown_member))
        elif found is None:
            objections.spelling.add(NULL_MEMBER)
        elif (value := read(found, shape[name], objections, in_value)) is not None:
            members[name] = value
    return members


def _mismatch(found: Json, shape: Shape) -> str:
    if is_object(found):
        return "Start of structure or map found where not expected"
    if is_array(found):
        return ""
    if not isinstance(shape, str):
        return "Unexpected value type in payload" if shape is VALUE else "Unexpected field type"
    if shape == "Binary":
        return "only base-64-encoded strings are convertible to bytes"
    if isinstance(found, str):
        return "Unexpected token received from parser"
    token = str(found).upper() if isinstance(found, bool) else "NUMBER" if isinstance(found, int) else "DECIMAL"
    return f"{token}_VALUE cannot be converted to {shape}"


def _read_base64(text: str, objections: Objections) -> str | None:
    bare = text.rstrip("=")
    padded = bare + "=" * (-len(bare) % 4)
    bad_length = f"Base64 encoded length is expected a multiple of 4 bytes but found: {len(text)}"
    if len(text) == 1:
        problem = "Buffer is too short for base64 encoding"
    elif not _BASE64.fullmatch(text) or len(bare) % 4 == 1:
        problem = bad_length if len(text) % 4 else ""
    elif len(text) > len(padded) or b64encode(b64decode(padded)).decode() != padded:
        objections.add(_unreadable("wire.base64", "Invalid last non-pad Base64 character dectected", "bad-ending"))
        return None
    else:
        rule = objections.subjects.unpadded_base64
        if text != padded and rule not in UNJUDGED:
            objections.add(_unreadable(rule, bad_length))
        elif text != padded and not objections:
            objections.add(Objection(rule, bad_length, Stage.TYPES, SERIALIZATION, certainty="unlikely"))
        return padded
    objections.add(_unreadable("wire.base64", problem))
    return None


def _unreadable(rule: str, message: str, kind: str = "") -> Objection:
    # A server may omit the text of a SerializationException, or word it an older way.
    return Objection(rule, message, Stage.TYPES, SERIALIZATION, tags(kind), wordings=("",))
