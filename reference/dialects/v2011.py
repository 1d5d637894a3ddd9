"""API 2011-12-05: keys are positions instead of names, and capacity stands inside Responses, unasked."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import ClassVar

from ..apis import Api
from ..documents import Json, Object, is_array, is_object, member
from ..http import Answer, Reply
from ..items.values import Item
from ..model import shapes
from ..model.objections import Objections
from ..operations import Call, Examination, Operation
from ..operations.batch_write import CONDITIONS, WRITE_REQUEST
from ..operations.operation import Chooser
from ..tables import State, Table
from .v2012 import V2012

ELEMENTS: tuple[str, str] = ("HashKeyElement", "RangeKeyElement")
UNITS = "ConsumedCapacityUnits"
KEY: shapes.Structure = dict.fromkeys(ELEMENTS, shapes.VALUE)

_SELECTION: shapes.Structure = {"AttributesToGet": shapes.ListOf("String"), "ConsistentRead": "Boolean"}
_READ: shapes.Structure = {"Keys": shapes.ListOf(KEY), **_SELECTION}
_WRITE: shapes.Structure = {**WRITE_REQUEST, "DeleteRequest": {"Key": KEY, **CONDITIONS}}
_SHAPES: dict[str, shapes.Structure] = {
    "BatchWriteItem": {"RequestItems": shapes.MapOf(shapes.ListOf(_WRITE))},
    "BatchGetItem": {"RequestItems": shapes.MapOf(_READ)},
    "PutItem": {"TableName": "String", "Item": shapes.ITEM, "ReturnValues": "String"},
    "DeleteItem": {"TableName": "String", "Key": KEY, "ReturnValues": "String"},
    "GetItem": {"TableName": "String", "Key": KEY, **_SELECTION},
    "Scan": {
        "TableName": "String",
        "AttributesToGet": _SELECTION["AttributesToGet"],
        "Limit": "Integer",
        "ExclusiveStartKey": KEY,
        "Count": "Boolean",
    },
}
_UNPROCESSED = ("UnprocessedItems", "UnprocessedKeys")


class V2011(V2012):
    api: ClassVar[Api] = "2011-12-05"
    service: ClassVar[str] = "DynamoDB_20111205"
    served: ClassVar[Mapping[str, Operation]] = {name: V2012.served[name] for name in _SHAPES}  # more than is judged

    def encode(self, call: Call) -> Object:
        tables = {action.table.label: action.table.definition for action in call.actions}
        return self.translate(call.operation.name, call.operation.encode(call), tables)[1]

    def translate(self, operation: str, body: Object, tables: Mapping[str, Table]) -> tuple[str, Object]:
        if operation not in self.operations:
            raise ValueError(f"{operation} is not judged in API 2011-12-05")
        if "RequestItems" not in body:
            return operation, {}
        older = _map_keys(body["RequestItems"], lambda label, key: self.encode_key(key, tables.get(label)))
        if is_object(older) and any(is_object(entry) and entry.keys() - _READ.keys() for entry in older.values()):
            raise ValueError("API 2011-12-05 has no expressions")
        return operation, {"RequestItems": older}

    def encode_key(self, key: Item, table: Table | None) -> Object:
        names = [name for name, _ in table.key] if table else []
        names += [name for name in key if name not in names]  # a surplus attribute becomes a surplus range key
        if len(names) > len(ELEMENTS):
            raise ValueError("a key has at most two elements")
        return {element: key[name] for element, name in zip(ELEMENTS, names, strict=False) if name in key}

    def decode_key(self, key: Json, table: Table | None) -> Json:
        names = dict(zip(ELEMENTS, (name for name, _ in table.key), strict=False)) if table else {}
        return {names.get(element, f"<{element}>"): value for element, value in key.items()} if is_object(key) else key

    def _read(self, body: Object, operation: Operation, state: State, objections: Objections) -> Object:
        def named(label: str, key: Json) -> Json:
            return self.decode_key(key, state[label].table if label in state else None)

        modern = super()._read(body, operation, state, objections)
        if "RequestItems" in modern:
            modern["RequestItems"] = _map_keys(modern["RequestItems"], named)
        for name in modern.keys() & {"Key", "ExclusiveStartKey"}:
            modern[name] = named(modern.get("TableName", ""), modern[name])
        if modern.pop("Count", False):
            modern["Select"] = "COUNT"
        return modern | {"ReturnConsumedCapacity": "TOTAL"}

    def _shape(self, operation: Operation) -> shapes.Structure:
        return _SHAPES[operation.name]

    def decode_reply(self, reply: Reply, exam: Examination) -> Answer:
        answer, reads = super().decode_reply(reply, exam), exam.operation.read_only
        if answer.outcome != "success" or not is_object(answer.document) or not exam.operation.unprocessed:
            return answer
        modern, tables = dict(answer.document), {table.name: table.definition for table in exam.tables}
        for name in modern.keys() & _UNPROCESSED:
            modern[name] = _map_keys(modern[name], lambda label, key: self.decode_key(key, tables.get(label)))
        if not reads:
            modern.setdefault("UnprocessedItems", {})
        responses = modern.pop("Responses", None)
        if is_object(responses):
            known = {label: entry for label, entry in responses.items() if label in tables or not reads}
            modern["ConsumedCapacity"] = [{"TableName": t, "CapacityUnits": member(known[t], UNITS)} for t in known]
            if reads:
                modern["Responses"] = {label: member(entry, "Items") for label, entry in responses.items()}
            elif any(member(entry, "Items") or member(entry, "Attributes") for entry in responses.values()):
                modern["Items"] = responses
        return replace(answer, document=modern)

    def encode_reply(self, body: Object, exam: Examination, choose: Chooser) -> Object:
        older = {name: value for name, value in body.items() if name not in ("ConsumedCapacity", "Responses")}
        if "LastEvaluatedKey" in older:
            older["LastEvaluatedKey"] = self.encode_key(older["LastEvaluatedKey"], exam.tables[0].definition)
        if not exam.operation.unprocessed:
            return older | {UNITS: member(body, "ConsumedCapacity", "CapacityUnits")}
        responses: Object = {label: {"Items": items} for label, items in body.get("Responses", {}).items()}
        if choose():
            for entry in responses.values():
                entry["Items"] = [item for item in entry["Items"] if item]
        for entry in body.get("ConsumedCapacity", ()):
            responses.setdefault(entry["TableName"], {})[UNITS] = entry["CapacityUnits"]
        tables = {table.label: table.definition for table in exam.tables}
        for name in older.keys() & _UNPROCESSED:
            older[name] = _map_keys(older[name], lambda label, key: self.encode_key(key, tables.get(label)))
        if older.get("UnprocessedItems") == {} and choose():
            del older["UnprocessedItems"]
        return {"Responses": responses} | older


def _map_keys(tables: Json, convert: Callable[[str, Object], Json]) -> Json:
    """Convert every key in something shaped like RequestItems, and leave whatever is malformed as it is."""

    def of_write(label: str, request: Json) -> Json:
        key = member(request, "DeleteRequest", "Key")
        if not is_object(key):
            return request
        return {**request, "DeleteRequest": {**request["DeleteRequest"], "Key": convert(label, key)}}

    def of_table(label: str, content: Json) -> Json:
        if is_array(content):
            return [of_write(label, request) for request in content]
        if is_array(keys := member(content, "Keys")):
            return {**content, "Keys": [convert(label, key) if is_object(key) else key for key in keys]}
        return content

    return {label: of_table(label, content) for label, content in tables.items()} if is_object(tables) else tables
