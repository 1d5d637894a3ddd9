"""What a page costs. It is rounded once, but an item that is fetched for a local index is rounded by itself."""

from collections.abc import Sequence
from dataclasses import replace

from ...assertions import Between
from ...deviations import Deviation, Symptom
from ...documents import Json, Object, is_object, member
from ...items.capacity import INDEX_OVERHEAD, Units
from ...items.sizes import item_size
from ...items.values import Item
from ...model.traits import EVENTUAL
from ...tables import INDEX_KINDS
from .pages import Span, wrong
from .search import Search

CAPACITY, _UNITS = "ConsumedCapacity", "CapacityUnits"


def consumed(search: Search, seen: Sequence[Item], name: str) -> Object:
    """As the bundled server reports it, for these entries or fetched items."""
    entries = (search.entry(one) or one for one in seen) if search.fetches else seen
    read = search.units(sum(item_size(entry).bytes for entry in entries))
    fetched = sum(search.units(item_size(item).bytes) for item in seen) if search.fetches else 0.0
    return {"TableName": name} | _entry(search, read + fetched, read, fetched)


def _entry(search: Search, total: Json, read: Json, fetched: Json) -> Object:
    index, entry = search.source, {_UNITS: total}
    if search.capacity != "INDEXES":
        return entry
    if index is None:
        return entry | {"Table": {_UNITS: read}}
    return entry | {"Table": {_UNITS: fetched}, index.kind: {index.name: {_UNITS: read}}}


def _figures(search: Search, entry: Json) -> list[Json]:
    """The total, and under INDEXES the source's share and that of the fetches."""
    total, own, index = member(entry, _UNITS), member(entry, "Table", _UNITS), search.source
    if search.capacity != "INDEXES":
        return [total]
    return [total, member(entry, index.kind, index.name, _UNITS), own] if index else [total, own, 0]


def judge_form(search: Search, reply: Json) -> Deviation | None:
    entry, rule = member(reply, CAPACITY), "query.capacity-shape"
    if search.capacity == "NONE":
        summary, expected = f"{CAPACITY} is returned unasked.", {CAPACITY: None}
        return None if entry is None else wrong(rule, Symptom.UNASKED, summary, expected, reply, expected)
    total, *shares = figures = _figures(search, entry)
    right = _entry(search, "a number", "its share", "the rest" if search.fetches else 0)
    if (
        is_object(entry)
        and entry.get("TableName") in (search.table.name, search.table.label)
        and all(type(figure) in (int, float) for figure in figures)
        and all(name in right or not entry.get(name) for name in ("Table", *INDEX_KINDS))
        and (not shares or (shares[0] + shares[1] == total and (search.fetches or not shares[1])))
    ):
        return None
    symptom, summary = Symptom.WRONG, "Capacity is malformed, or is charged to the wrong table or index."
    if entry is None:
        symptom, summary = Symptom.ABSENT, "Capacity is not reported."
    return wrong(rule, symptom, summary, {CAPACITY: {"TableName": search.table.label} | right}, reply)


def judge_units(span: Span, reply: Json) -> Deviation | None:
    """Of a page that is right, and whose capacity has the right form."""
    search, page = span.search, span.page
    if search.capacity == "NONE" or not (search.key_condition or page.scanned):
        return None
    overhead = INDEX_OVERHEAD * page.scanned if search.source else 0
    least = search.units(sum(row.size.least for row in span.lightest))
    read, fetched = Between(least, search.units(sum(row.size.most for row in span.heaviest) + overhead)), Between(0, 0)
    if not search.key_condition:
        read, fetched = Between(least, 2**31), Between(0, 2**31 if search.fetches else 0)
    elif search.fetches:  # it is open whether an item that the filter drops is fetched
        least = sum(search.units(item_size(row.item).least) for row in span.must if row.print)
        fetched = Between(least, sum(search.units(item_size(row.item).most) for row in span.may))
    ranges = [Between(read.least + fetched.least, read.most + fetched.most), read, fetched]
    if all(own.least <= one <= own.most for one, own in zip(_figures(search, reply[CAPACITY]), ranges, strict=False)):
        return None
    rule = "query.capacity-fetch" if search.fetches else "query.capacity"
    rule = "scan.capacity" if not search.key_condition else rule if page.scanned else "query.capacity-empty"
    shown = (f"at least {one.least:g}" if one.most >= 2**31 else str(Units(0, one.least, one.most)) for one in ranges)
    expected, pattern = {CAPACITY: _entry(search, *shown)}, {CAPACITY: _entry(search, *ranges)}
    found = wrong(rule, Symptom.MISCOUNTED, "A page's capacity does not fit what it read.", expected, reply, pattern)
    return found if search.consistent else replace(found, suspects=frozenset([EVENTUAL]))
