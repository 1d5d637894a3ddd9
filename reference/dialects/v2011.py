"""API 2011-12-05: keys are positions instead of names, and capacity stands inside Responses, unasked."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import ClassVar

from ..apis import Api
from ..documents import Json, Object, is_array, is_object, member
from ..http import Reply
from ..model import shapes
from ..model.batch import Batch
from ..tables import State, Table
from ..values import Item
from .dialect import Answer
from .v2012 import V2012

ELEMENTS: tuple[str, str] = ("HashKeyElement", "RangeKeyElement")
UNITS = "ConsumedCapacityUnits"
KEY: shapes.Structure = dict.fromkeys(ELEMENTS, shapes.VALUE)

_WRITE: shapes.Structure = {**shapes.WRITE_REQUEST, "DeleteRequest": {"Key": KEY, **shapes.CONDITIONS}}
_READ: shapes.Structure = {
    "Keys": shapes.ListOf(KEY),
    "AttributesToGet": shapes.ListOf("String"),
    "ConsistentRead": "Boolean",
}


class V2011(V2012):
    api: ClassVar[Api] = "2011-12-05"
    service: ClassVar[str] = "DynamoDB_20111205"
    batches: ClassVar[dict[str, shapes.Structure]] = {
        "BatchWriteItem": {"RequestItems": shapes.MapOf(shapes.ListOf(_WRITE))},
        "BatchGetItem": {"RequestItems": shapes.MapOf(_READ)},
    }

    def spell(self, operation: str, body: Object, tables: Mapping[str, Table]) -> tuple[str, Object]:
        if "RequestItems" not in body:
            return operation, {}
        spelled = map_keys(body["RequestItems"], lambda label, key: self.spell_key(key, tables.get(label)))
        if is_object(spelled) and any(is_object(entry) and entry.keys() - _READ.keys() for entry in spelled.values()):
            raise ValueError("API 2011-12-05 has no expressions")
        return operation, {"RequestItems": spelled}

    def spell_key(self, key: Item, table: Table | None) -> Object:
        names = [name for name, _ in table.key] if table else []
        names += [name for name in key if name not in names]  # a surplus attribute becomes a surplus range key
        if len(names) > len(ELEMENTS):
            raise ValueError("a key has at most two elements")
        return {element: key[name] for element, name in zip(ELEMENTS, names, strict=False) if name in key}

    def name_key(self, key: Json, table: Table | None) -> Json:
        names = dict(zip(ELEMENTS, (name for name, _ in table.key), strict=False)) if table else {}
        return {names.get(element, f"<{element}>"): value for element, value in key.items()} if is_object(key) else key

    def _modernise(self, body: Object, state: State, batch: Batch) -> Object:
        tables = {name: contents.table for name, contents in state.items()}
        named = map_keys(body.get("RequestItems"), lambda label, key: self.name_key(key, tables.get(label)))
        return {"RequestItems": named, "ReturnConsumedCapacity": "TOTAL"}

    def hear(self, reply: Reply, batch: Batch) -> Answer:
        answer = super().hear(reply, batch)
        if answer.outcome != "success" or not is_object(answer.document):
            return answer
        modern, tables = dict(answer.document), {part.name: part.table for part in batch.parts}
        left = batch.unprocessed_member
        if left in modern:
            modern[left] = map_keys(modern[left], lambda label, key: self.name_key(key, tables.get(label)))
        elif not batch.reads:
            modern[left] = {}
        responses = modern.pop("Responses", None)
        if is_object(responses):
            known = {label: entry for label, entry in responses.items() if label in tables or not batch.reads}
            modern["ConsumedCapacity"] = [{"TableName": t, "CapacityUnits": member(known[t], UNITS)} for t in known]
            if batch.reads:
                modern["Responses"] = {label: member(entry, "Items") for label, entry in responses.items()}
            elif any(member(entry, "Items") or member(entry, "Attributes") for entry in responses.values()):
                modern["Items"] = responses
        return replace(answer, document=modern)


def map_keys(tables: Json, convert: Callable[[str, Object], Json]) -> Json:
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
