"""The body of a batch's success, in both versions of DynamoDB."""

from collections.abc import Callable

from ..apis import KB
from ..capacity import READ_UNIT, index_cost, read_cost, write_cost
from ..dialects.v2011 import UNITS, V2011, map_keys
from ..documents import Json, Object, is_array, is_object
from ..judge.verdict import write_request
from ..model.batch import Batch, Part
from .conduct import Result
from .store import Storage


def answer(batch: Batch, results: list[Result], store: Storage) -> Object:
    left: Object = {}
    responses: Object = {}
    capacity: list[Object] = []
    metrics: Object = {}
    for part in batch.parts:
        done = [result for result in results if result.part is part and result.processed]
        if rest := [result.entry for result in results if result.part is part and not result.processed]:
            keys = {"Keys": [entry.sent for entry in rest], **part.options}
            left[part.label] = keys if batch.reads else [write_request(entry) for entry in rest]
        if not done and store.picks_other_answer():
            continue
        responses[part.label] = [result.returned for result in done if result.returned is not None]
        if batch.capacity != "NONE":
            capacity.append(consumed(batch, part, done, store))
        if part.table.has_local_index and done:
            metrics[part.label] = _collections(part, done)
    body: Object = {"Responses": responses, "UnprocessedKeys": left} if batch.reads else {"UnprocessedItems": left}
    if batch.capacity != "NONE":
        body["ConsumedCapacity"] = capacity
    if batch.options.get("ReturnItemCollectionMetrics") == "SIZE" and (metrics or store.picks_other_answer()):
        body["ItemCollectionMetrics"] = metrics
    return body


def consumed(batch: Batch, part: Part, done: list[Result], store: Storage) -> Object:
    shares: Object = {}
    if batch.reads:
        unit = KB if batch.api == "2011-12-05" and store.picks_other_answer() else READ_UNIT
        costs = [read_cost(result.stored, part.consistent, unit) for result in done]
    else:
        costs = [write_cost(result.stored, result.entry.item) for result in done]
        for index in part.table.indexes:
            if units := sum(index_cost(part.table, index, result.stored, result.entry.item).charged for result in done):
                shares.setdefault(index.kind, {})[index.name] = {"CapacityUnits": units}
    own = float(sum(cost.most if store.picks_other_answer() else cost.charged for cost in costs))
    total = own + sum(share["CapacityUnits"] for arm in shares.values() for share in arm.values())
    entry = {"TableName": part.name if store.picks_other_answer() else part.label, "CapacityUnits": total}
    return entry | {"Table": {"CapacityUnits": own}} | shares if batch.capacity == "INDEXES" else entry


def _collections(part: Part, done: list[Result]) -> list[Object]:
    name, kind = part.table.key[0]
    hash_keys = dict.fromkeys(result.entry.key[0] for result in done)
    return [{"ItemCollectionKey": {name: {kind: text}}, "SizeEstimateRangeGB": [0.0, 1.0]} for text in hash_keys]


def in_2011(body: Object, batch: Batch, dialect: V2011, store: Storage) -> Object:
    tables = {part.label: part.table for part in batch.parts}
    older = {name: value for name, value in body.items() if name != "ConsumedCapacity"}
    responses: Object = {label: {"Items": items} for label, items in body.get("Responses", {}).items()}
    for entry in body.get("ConsumedCapacity", ()):
        responses.setdefault(entry["TableName"], {})[UNITS] = entry["CapacityUnits"]
    for name in older.keys() & {"UnprocessedItems", "UnprocessedKeys"}:
        older[name] = map_keys(older[name], lambda label, key: dialect.spell_key(key, tables.get(label)))
    if older.get("UnprocessedItems") == {} and store.picks_other_answer():
        del older["UnprocessedItems"]
    if store.picks_other_answer():
        for entry in responses.values() if batch.reads else ():
            entry["Items"] = [item for item in entry["Items"] if item]
    return {"Responses": responses} | {name: value for name, value in older.items() if name != "Responses"}


def shuffled(document: Json, mix: Callable[[list[Json]], object], ordered: bool = False) -> Json:
    """Reorder every object's members and every list whose order means nothing."""
    if is_object(document):
        keep = ("L", "SizeEstimateRangeGB", "AttributesToGet")
        members = [(name, shuffled(value, mix, name in keep)) for name, value in document.items()]
        mix(members)
        return dict(members)
    if is_array(document):
        elements = [shuffled(element, mix) for element in document]
        if not ordered:
            mix(elements)
        return elements
    return document
