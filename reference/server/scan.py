"""Scan, of a table or of an index."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from heapq import merge
from itertools import islice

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
from ..tables import Attribute, Index, Key
from .catalogue import require, unimplemented
from .executor import Executor, throttling
from .hooks import Hooks
from .store import StoredTable, refuse_for


def scan(executor: Executor, body: Object, objections: Objections) -> Object:
    store, label, options = executor.store, body.get("TableName", ""), ReadOptions.decode(body)
    table, limit = store.find(label), min(body.get("Limit", MB), MB)  # no page has more items than bytes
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
    _check_select(body.get("Select"), options)
    if index and index.local and _needs_the_table(table, index, options):
        index = replace(index, projected=None)
    order = _order(table, index)
    stale = not options.consistent and store.happens(store.chaos.stale)
    start = _position(body["ExclusiveStartKey"], order) if "ExclusiveStartKey" in body else ()
    rest = _entries(executor, table, index, start, stale)
    page, size = _page(islice(rest, limit))
    units = max(1, -(-size // READ_UNIT)) / (1 if options.consistent else 2)
    if store.injects("throttle") or not table.affords(units, write=False):
        raise throttling(store)
    answer: Object = {"Count": len(page), "ScannedCount": len(page)}
    if body.get("Select") != "COUNT":
        answer["Items"] = [project(item, options.paths) for item in page]
    if next(rest, None):
        answer["LastEvaluatedKey"] = {name: page[-1][name] for name, _ in order}
    if body.get("ReturnConsumedCapacity", "NONE") != "NONE":
        answer["ConsumedCapacity"] = {"TableName": label, "CapacityUnits": units}
    return answer


def _check_select(select: str | None, options: ReadOptions) -> None:
    if select is None:
        return
    is_specific = select == "SPECIFIC_ATTRIBUTES"
    require(is_specific == (options.paths is not None), "a projection goes with the Select SPECIFIC_ATTRIBUTES")
    if not is_specific and select != "COUNT":
        raise unimplemented(f"the Select {select} in Scan")


def _needs_the_table(table: StoredTable, index: Index, options: ReadOptions) -> bool:
    """Whether an attribute is asked for that the index does not project."""
    if index.projected is None:
        return False
    held = {name for name, _ in _order(table, index)}.union(index.projected)
    return any(path[0] not in held for path in options.paths or ())


def _entries(executor: Executor, table: StoredTable, index: Index | None, start: Key, stale: bool) -> Iterator[Item]:
    """Those after a position, in order. Only the items that the table's own order may misplace are sorted here."""
    hooks, order = executor.hooks, _order(table, index)
    is_right = type(hooks) is Hooks  # a planted fault may change any item behind the table's back
    unsure = set[Key](table.past or () if stale else ()).union(() if is_right else table.items)

    def position(entry: Item) -> Key:
        return _position(entry, order)

    def listed(items: list[Item]) -> list[Item]:
        return hooks.index(table, index, items) if index else items

    versions = [item for key in sorted(unsure) if (item := executor.store.version(table, key, not stale))]
    moved = sorted((entry for entry in listed(versions) if position(entry) > start), key=position)
    keys = table.keys_after(index, start) if is_right else ()
    others = (entry for key in keys if key not in unsure for entry in listed([table.items[key]]))
    return iter(merge(moved, others, key=position)) if moved else others


def _order(table: StoredTable, index: Index | None) -> tuple[Attribute, ...]:
    return (*(index.key if index else ()), *table.definition.key)


def _position(item: Json, order: Iterable[Attribute]) -> Key:
    try:
        return tuple(canonical_item({name: item[name]})[name][kind] for name, kind in order)
    except (KeyError, ValueError):
        raise Refusal("The provided starting key is invalid") from None


def _page(items: Iterable[Item]) -> tuple[list[Item], int]:
    page, size = list[Item](), 0
    for item in items:
        page.append(item)
        size += item_size(item).bytes
        if size >= MB:
            break
    return page, size
