"""Valid Queries and Scans. Each step is a whole walk, since the runner follows its pages."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from ...reference.apis import KB
from ...reference.documents import Object
from ...reference.expressions.trees import ORDERINGS
from ...reference.items.values import Item
from ..build import filled, without
from ..distortions import BETWEEN_PAGES
from ..operations.searches import Source
from ..scenario import Step
from ..tables import BINARIES, GLOBAL, HASH, INDEXED, NUMBERS, PROJECTED, RANGE, scalar
from .common import RuleScenarios, SweepScope, as_examined

TABLE, UNSORTED, OF_NUMBERS, OF_BINARIES = map(Source, (RANGE, HASH, NUMBERS, BINARIES))
LSI, GSI = (Source(INDEXED, index) for index in INDEXED.indexes)
NARROW_LSI, NARROW_GSI = (Source(PROJECTED, index) for index in PROJECTED.indexes)
UNSORTED_GSI = Source(GLOBAL, GLOBAL.indexes[0])
_INDEXES = (LSI, GSI, NARROW_LSI, NARROW_GSI, UNSORTED_GSI)
_SOURCES = (TABLE, UNSORTED, OF_NUMBERS, OF_BINARIES, *_INDEXES)
_CAPACITY = "ReturnConsumedCapacity"

# Each list ascends. It would not as text, in UTF-16, in base64, as floats, with signed bytes or in a locale's order.
_SORT_KEYS = {
    "S": [["a", "ab", "b", "c"], ["B", "a%", "a_", "ab", "é"], ["z", "\ufffd", "🐍", "🐢"], ["10", "9", "9\0", "9 a"]],
    "N": [["1", "2", "3", "10"], ["-10", "-2", "0", "0.01", "0.5"], ["1" * 37 + digit for digit in "1234"]],
    "B": [["YQ==", "YWI=", "Yg==", "Yw=="], ["AA==", "fw==", "gA==", "0A==", "/w=="], ["/g==", "/w==", "/wA=", "//8="]],
}


def few_items(source: Source) -> list[Item]:
    """Four in the partition that is queried, out of order, and one in another. One more lacks an index key."""
    if source is UNSORTED:
        return [source.item(serial, partition=serial) for serial in range(4)]
    items = [*map(source.item, (2, 0, 3, 1)), source.item(4, partition=1)]
    lacking = [index.key[-1].name for index in source.table.indexes]
    return [*items, without(source.item(5), *lacking)] if source.index else items


def _each(rule: str, source: Source, *steps: Step, items: list[Item] | None = None) -> RuleScenarios:
    """A scenario for each step. Those that follow one another on the same items need no arranging."""
    return ((rule, source.holding(few_items(source) if items is None else items, step)) for step in steps)


def _sort_tests(kind: str, keys: list[str]) -> Iterator[tuple[str, list[Item | Object]]]:
    low, high = ({kind: text} for text in keys[1:3])
    yield from ((f"{{sk}} {comparator} :v", [low]) for comparator in ("=", *ORDERINGS))
    yield from [("{sk} BETWEEN :v AND :w", [low, high]), ("{sk} BETWEEN :v AND :v", [high])]
    if kind != "N":
        yield from (("begins_with({sk}, :v)", [{kind: text}]) for text in keys[:2])


def key_conditions(scope: SweepScope) -> RuleScenarios:
    for source in scope.few([TABLE, OF_NUMBERS, OF_BINARIES, LSI, GSI], 3):
        kind = source.key[1].type
        for keys in _SORT_KEYS[kind][:1] if source.index else scope.few(_SORT_KEYS[kind], 3):
            items = [source.item(serial, text) for serial, text in enumerate(keys[1::2] + keys[::2])]
            items.append(source.item(9, keys[1], partition=1))
            yield from _each("query.order", source, source.query(), source.query(Limit=1), items=items)
            yield from _each("query.reverse", source, source.query(ScanIndexForward=False), items=items)
            yield from _each("scan.partition-order", source, source.scan(), source.scan(Limit=1), items=items)
            paged: list[Object] = [{}, {"Limit": 1}, {"Limit": 1, "ScanIndexForward": False}]
            for (test, values), members in product(_sort_tests(kind, keys), scope.few(paged, 2)):
                step = source.query(f"{{pk}} = :p AND {test}", *values, **members)
                rule = "query.key-prefix" if "begins" in test else "query.key-match"
                # The order of two bounds is open if it is another in UTF-16.
                yield from as_examined(source.holding(items, step), "query.last-key-far-end" if members else rule)


def spellings(scope: SweepScope) -> RuleScenarios:
    one, other, query = scalar("S", 1), scalar("S", 2), TABLE.query
    texts = [
        "sk > :v AND pk = :p", ":p = pk AND sk > :v", *(f"pk = :p AND :v {test} sk" for test in ("=", *ORDERINGS)),
        "(pk = :p) AND (sk > :v)", "(pk = :p AND sk > :v)", "pk = :p and sk > :v", "pk=:p AND sk>:v",
        "pk = :p\nAND sk > :v", "pk = :p AND\tsk > :v", " pk  = :p AND sk > :v ", "begins_with(sk, :v) AND pk = :p",
        "pk = :p AND begins_with ( sk,:v )",
    ]  # fmt: skip
    steps = [query(":p = pk"), query("(pk = :p)"), *(query(text, one) for text in texts)]
    for text in ["sk BETWEEN :v AND :w AND pk = :p", "pk = :p And sk between :v and :w"]:
        steps.append(query(text, one, other))
    steps.append(query("#p = :p AND #s > :v", one, ExpressionAttributeNames={"#p": "pk", "#s": "sk"}))
    yield from _each("query.key-spelling", TABLE, *steps)
    yield from _each("query.table", TABLE, *TABLE.both(TableName="arn:@a"))
    for source, zeros in product(scope.few([OF_NUMBERS, GSI]), scope.few([".0", "e0", "0E-1"])):
        start = source.key_of(source.item(1, f"2{zeros}"))
        tests = (source.query(f"{{pk}} = :p AND {{sk}} {test} :v", {"N": f"2{zeros}"}) for test in ("=", "<=", ">"))
        yield from _each("query.key-match", source, *tests)
        yield from _each("query.start", source, *source.both(ExclusiveStartKey=start))
    yield from _each("query.key-match", OF_NUMBERS, OF_NUMBERS.query("pk = :v", {"N": "1.0"}))


def pages(scope: SweepScope) -> RuleScenarios:
    for source in _SOURCES:
        yield from _each("query.index-sparse" if source.index else "query.key-match", source, source.query())
        yield from _each("query.index-projection" if source.index else "scan.complete", source, source.scan())
        yield from _each("query.eventual", source, *source.both(ConsistentRead=False))
        for limit in scope.few([2, 3, 5, 2**31 - 1]):
            yield from _each("query.limit", source, *source.both(Limit=limit))
        yield from _each("query.resume", source, source.query(Limit=3, ScanIndexForward=False))
        for total, limit in scope.few([(2, None), (3, 1), (1, None), (7, 2)], 2):
            yield from _each("scan.segments", source, source.scan(Segment=0, TotalSegments=total, Limit=limit))
        if source is not UNSORTED:
            for rule, serial in [("query.start", 1), ("query.start", 3), ("query.start-absent", 7)]:
                start = source.key_of(source.item(serial))
                backwards = source.query(ExclusiveStartKey=start, ScanIndexForward=False)
                yield from _each(rule, source, *source.both(ExclusiveStartKey=start), backwards)
    yield from _each("scan.segment-range", TABLE, TABLE.scan(Segment=999_999, TotalSegments=1_000_000))
    yield from _each("query.count", TABLE, *TABLE.both(), items=[])
    for rule, limit in [("query.last-key-at-limit", 2), ("query.last-key-end", 3), ("query.last-key", 1)]:
        yield from _each(rule, TABLE, *TABLE.both(Limit=limit), items=[TABLE.item(0), TABLE.item(1)])
    crowd = [TABLE.item(serial, partition=serial % 7) for serial in range(21)]
    yield from _each("scan.segment-partition", TABLE, TABLE.scan(Segment=0, TotalSegments=4), items=crowd)


def ties(scope: SweepScope) -> RuleScenarios:
    for source in scope.few([LSI, UNSORTED_GSI, GSI], 2):
        sort = source.key[-1].name
        items = [source.item(serial) | {sort: source.item(serial // 4)[sort]} for serial in (3, 0, 4, 2, 1)]
        for whole, paged in zip(source.both(), source.both(Limit=1), strict=True):
            yield "query.tie-stable", source.holding(items, whole, paged)
        for limit in (None, 2):
            backwards = source.query(ScanIndexForward=False, Limit=limit)
            yield "query.tie-reverse", source.holding(items, source.query(), backwards)


def writes_between_pages(scope: SweepScope) -> RuleScenarios:
    """After a first page of two entries: at the last key, behind it, and ahead of it."""
    for source in scope.few([TABLE, LSI]):
        items = list(map(source.item, (1, 3, 5, 7)))
        puts = [source.item(0), source.item(4), *map(_rewritten, (items[2], items[1], items[0]))]
        writes = [Step("DeleteItem", {"Key": Source(source.table).key_of(item)}) for item in items[:3]]
        writes += [Step("PutItem", {"Item": item}) for item in puts]
        for write, walk in product(writes, source.both(Limit=2)):
            yield "query.between-pages", source.holding(items, _held(write), walk)
    items = few_items(UNSORTED)
    for item in items:  # the order of partitions is the server's own, so each has its turn
        write = Step("PutItem", {"Item": _rewritten(item)})
        yield "query.between-pages", UNSORTED.holding(items, _held(write), UNSORTED.scan(Limit=2))


def _rewritten(item: Item) -> Item:
    return item | {"w": {"S": "new"}}


def _held(write: Step) -> Step:
    return replace(write, body={"TableName": "@a"} | write.body, distortion=BETWEEN_PAGES)


def selections(scope: SweepScope) -> RuleScenarios:
    two, projection = {"N": "2"}, "ProjectionExpression"
    for source in scope.few([TABLE, NARROW_GSI, LSI], 2):
        for more in [{}, {"Limit": 1}, {projection: source.key[1].name}, {"Select": "COUNT", "Limit": 3}]:
            yield from _each("query.filter", source, *source.both(two, FilterExpression="v >= :v", **more))
        yield from _each("query.select-count", source, *source.both(Select="COUNT"))
        default = "ALL_PROJECTED_ATTRIBUTES" if source.index else "ALL_ATTRIBUTES"
        for more in [{projection: "v"}, {projection: "v", "Limit": 1}, {projection: "v.a"}, {"Select": default}]:
            yield from _each("query.select", source, *source.both(**more))
        yield from _each("query.select", source, *source.both(ProjectionExpression="v", Select="SPECIFIC_ATTRIBUTES"))
        yield from _each("scan.filter-key", source, source.scan(scalar("S", 1), FilterExpression="sk = :v"))
    yield from _each("query.filter-key", LSI, LSI.query("pk = :p", scalar("S", 1), FilterExpression="sk = :v"))
    indexed = Source(INDEXED)
    yield from _each("query.filter-key", LSI, indexed.query(FilterExpression="attribute_exists(lsk)"))
    yield from _each("query.path-into-key", LSI, *indexed.both(FilterExpression="attribute_not_exists(gpk.a)"))
    for source in (NARROW_GSI, NARROW_LSI):
        yield from _each("scan.filter-unprojected", source, source.scan(FilterExpression="attribute_exists(w)"))
    for more in [{"Select": "ALL_ATTRIBUTES"}, {projection: "w"}, {projection: "sk, w", "Limit": 1}]:
        yield from _each("query.lsi-fetch", NARROW_LSI, *NARROW_LSI.both(**more))


def capacity(scope: SweepScope) -> RuleScenarios:
    total: Object = {_CAPACITY: "TOTAL"}
    for source, mode in product([TABLE, LSI, GSI], ["TOTAL", "INDEXES", "NONE"]):
        yield from _each("query.capacity-shape", source, *source.both(**{_CAPACITY: mode}))
    yield from _each("query.capacity-empty", TABLE, TABLE.query("pk = :v", scalar("S", 9), **total))
    savings: list[Object] = [
        {}, {"ConsistentRead": False}, {"FilterExpression": "attribute_exists(x)"}, {"ProjectionExpression": "v"},
        {"Select": "COUNT"}, {"Limit": 2},
    ]  # fmt: skip
    for source in scope.few([TABLE, NARROW_LSI, LSI], 2):
        items = [filled(source.item(serial), size) for serial, size in enumerate([900, 6000, 900, 4 * KB + 1])]
        fetch: list[Object] = [{"Select": "ALL_ATTRIBUTES", _CAPACITY: "INDEXES"}]
        for more in savings if source is TABLE else [{}, *fetch]:
            query, scan = source.both(**total | more)
            yield from _each("query.capacity-fetch" if more in fetch else "query.capacity", source, query, items=items)
            yield from _each("scan.capacity", source, scan, items=items)
    for size in scope.few([4 * KB, 4 * KB + 1]):
        items = [filled(TABLE.item(0), KB), filled(TABLE.item(1), size - KB)]
        yield from _each("query.capacity", TABLE, TABLE.query(**total), items=items)


def megabytes(scope: SweepScope) -> RuleScenarios:
    """The fourth item crosses the line. The walks share a scenario, since such items are slow to arrange."""
    items = [filled(TABLE.item(serial), 300_000) for serial in range(5)]
    cheap = {"ProjectionExpression": "sk", "Select": "COUNT", "FilterExpression": "attribute_exists(x)"}
    queries, scans = zip(TABLE.both(), *(TABLE.both(**{name: one}) for name, one in cheap.items()), strict=True)
    yield "query.page-full", TABLE.holding(items, *queries)
    yield "query.page-size", TABLE.holding(items, *scans)


GENERATORS = (pages, key_conditions, spellings, ties, writes_between_pages, selections, capacity, megabytes)
