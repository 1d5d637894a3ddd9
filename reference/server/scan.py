"""Scan, of a table or of an index."""

from collections.abc import Iterable

from ..actions import ReadOptions, TableRef
from ..apis import MB
from ..documents import Json, Object
from ..expressions.projection import project
from ..http import NOT_FOUND, Refusal
from ..items.capacity import READ_UNIT
from ..items.sizes import item_size
from ..items.values import Item, canonical_item
from ..model.constraints import check_enums
from ..model.objections import Objections
from ..model.selection import check_selection, check_styles
from ..tables import Attribute, Key
from .catalogue import require
from .executor import Executor, throttling
from .store import refuse_for


def scan(executor: Executor, body: Object, objections: Objections) -> Object:
    store, label, options = executor.store, body.get("TableName", ""), ReadOptions.decode(body)
    table, limit = store.find(label), body.get("Limit", MB)
    check_enums(body, objections)
    selection = check_selection(options, TableRef(label, table.name, table.definition), "attributesToGet")
    objections.add(*check_styles([options]), *selection)
    refuse_for([objection for objection in objections if objection.certainty != "unlikely"])
    if not table.active:
        raise Refusal("Requested resource not found", NOT_FOUND)
    index = next((index for index in table.definition.indexes if index.name == body.get("IndexName")), None)
    require(index or "IndexName" not in body, "The table does not have the specified index")
    require(
        not (index and not index.local and options.consistent), "Consistent reads are not supported on global indexes"
    )
    require(limit >= 1, "Limit must be at least 1")
    require(body.get("Select", "COUNT") == "COUNT", "this server implements no Select but COUNT")
    order = (*(index.key if index else ()), *table.definition.key)
    keys = table.items.keys() | (table.past or {}).keys()
    stale = not options.consistent and store.happens(store.chaos.stale)
    items = [item for key in sorted(keys) if (item := store.version(table, key, not stale))]
    if index:
        items = executor.hooks.index(table, index, items)
    start = _position(body["ExclusiveStartKey"], order) if "ExclusiveStartKey" in body else ()
    rest = sorted((item for item in items if _position(item, order) > start), key=lambda item: _position(item, order))
    page, size = _page(rest[:limit])
    units = max(1, -(-size // READ_UNIT)) / (1 if options.consistent else 2)
    if store.happens(store.chaos.throttle) or not table.affords(units, write=False):
        raise throttling(store)
    answer: Object = {"Count": len(page), "ScannedCount": len(page)}
    if "Select" not in body:
        answer["Items"] = [project(item, options.paths) for item in page]
    if len(page) < len(rest):
        answer["LastEvaluatedKey"] = {name: page[-1][name] for name, _ in order}
    if body.get("ReturnConsumedCapacity", "NONE") != "NONE":
        answer["ConsumedCapacity"] = {"TableName": label, "CapacityUnits": units}
    return answer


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
