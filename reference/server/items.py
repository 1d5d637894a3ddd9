"""PutItem, GetItem, DeleteItem and Scan. The model checks each as a batch of one."""

from collections.abc import Iterable

from ..apis import MB
from ..capacity import READ_UNIT, read_cost, write_cost
from ..documents import Json, Object
from ..model.batch import Batch, Part
from ..model.constraints import message_for
from ..model.reads import examine_read
from ..model.shapes import SELECTION
from ..model.writes import examine_write
from ..projection import project
from ..sizes import item_size
from ..tables import Attribute, Key
from ..values import Item, canonical_item
from .answers import consumed
from .batches import Executor, throttling
from .catalogue import require
from .conduct import Result
from .store import Refusal, StoredTable


def write_item(executor: Executor, body: Object, batch: Batch) -> Object:
    request = (
        {"PutRequest": {"Item": body["Item"]}} if "Item" in body else {"DeleteRequest": {"Key": body.get("Key", {})}}
    )
    part = _examine(executor, body, [request], batch)
    returned = body.get("ReturnValues", "NONE")
    require(returned in ("NONE", "ALL_OLD"), "ReturnValues can only be ALL_OLD or NONE")
    table, entry = executor.store.tables[part.name], part.entries[0]
    old = table.items.get(entry.key)
    _afford(executor, table, write_cost(old, entry.item).charged, write=True)
    table.write(entry.key, entry.item)
    answer = {"Attributes": old} if old and returned == "ALL_OLD" else {}
    return answer | _capacity(executor, batch, Result(part, entry, True, old))


def get_item(executor: Executor, body: Object, batch: Batch) -> Object:
    part = _examine(executor, body, _read([body.get("Key", {})], body), batch)
    table, entry = executor.store.tables[part.name], part.entries[0]
    item = executor.store.version(table, entry.key, part.consistent)
    _afford(executor, table, read_cost(item, part.consistent).charged, write=False)
    answer = {"Item": project(item, part.paths)} if item else {}
    return answer | _capacity(executor, batch, Result(part, entry, True, item))


def scan(executor: Executor, body: Object, batch: Batch) -> Object:
    table = executor.store.find(body.get("TableName", ""))
    definition, limit = table.definition, body.get("Limit", MB)
    any_key = {name: {kind: "1111"} for name, kind in definition.key}  # the model wants one to check the options
    part = _examine(executor, body, _read([any_key], body), batch)
    index = next((index for index in definition.indexes if index.name == body.get("IndexName")), None)
    require(index or "IndexName" not in body, "The table does not have the specified index")
    require(not (index and not index.local and part.consistent), "Consistent reads are not supported on global indexes")
    require(limit >= 1, "Limit must be at least 1")
    require(body.get("Select", "COUNT") == "COUNT", "this server implements no Select but COUNT")
    order = (*(index.key if index else ()), *definition.key)
    keys = table.items.keys() | (table.past or {}).keys()
    stale = not part.consistent and executor.store.happens(executor.store.chaos.stale)
    items = [item for key in sorted(keys) if (item := executor.store.version(table, key, not stale))]
    if index:
        items = executor.conduct.index(table, index, items)
    start = _position(body["ExclusiveStartKey"], order) if "ExclusiveStartKey" in body else ()
    rest = sorted((item for item in items if _position(item, order) > start), key=lambda item: _position(item, order))
    page, size = _page(rest[:limit])
    units = max(1, -(-size // READ_UNIT)) / (1 if part.consistent else 2)
    _afford(executor, table, units, write=False)
    answer: Object = {"Count": len(page), "ScannedCount": len(page)}
    if "Select" not in body:
        answer["Items"] = [project(item, part.paths) for item in page]
    if len(page) < len(rest):
        answer["LastEvaluatedKey"] = {name: page[-1][name] for name, _ in order}
    if batch.capacity != "NONE":
        answer["ConsumedCapacity"] = {"TableName": part.label, "CapacityUnits": units}
    return answer


def _read(keys: list[Json], body: Object) -> Object:
    return {"Keys": keys} | {name: body[name] for name in SELECTION if name in body}


def _examine(executor: Executor, body: Object, content: Json, batch: Batch) -> Part:
    request = {
        "RequestItems": {body.get("TableName", ""): content},
        "ReturnConsumedCapacity": body.get("ReturnConsumedCapacity"),
    }
    (examine_read if batch.reads else examine_write)(request, executor.store.state, batch)
    if objections := [objection for objection in batch.objections if objection.certainty != "unlikely"]:
        raise Refusal(message_for(objections), objections[0].code)
    return batch.parts[0]


def _afford(executor: Executor, table: StoredTable, units: float, write: bool) -> None:
    if executor.store.happens(executor.store.chaos.throttle) or not table.affords(units, write):
        raise throttling(executor.store)


def _capacity(executor: Executor, batch: Batch, result: Result) -> Object:
    return (
        {} if batch.capacity == "NONE" else {"ConsumedCapacity": consumed(batch, result.part, [result], executor.store)}
    )


def _position(item: Json, order: Iterable[Attribute]) -> Key:
    try:
        return tuple(canonical_item({name: item[name]})[name][kind] for name, kind in order)
    except (KeyError, ValueError):
        raise Refusal("The provided starting key is invalid") from None


def _page(items: list[Item]) -> tuple[list[Item], int]:
    size = 0
    for count, item in enumerate(items, 1):
        size += item_size(item).bytes
        if size >= MB:
            return items[:count], size
    return items, size
