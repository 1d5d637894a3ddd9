"""Every way to spoil a Query or a Scan. The model says which rule each request breaks."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...reference.documents import Object
from .. import expression_flaws
from ..operations.searches import Source
from ..recipes import text_of
from ..scenario import Step
from ..tables import scalar
from .common import RuleScenarios, SweepScope, as_examined, first_of_each
from .searches import GSI, LSI, NARROW_GSI, NARROW_LSI, OF_NUMBERS, TABLE, UNSORTED, few_items

_ONE, _TWO, _NUMBER, _EMPTY = scalar("S", 1), scalar("S", 2), {"N": "1"}, {"S": ""}
_FILTER, _PROJECTION, _START = "FilterExpression", "ProjectionExpression", "ExclusiveStartKey"
_KEY = TABLE.key_of(TABLE.item(1))
_TRUE: Object = {_FILTER: "attribute_exists(v)"}
_LEGACY: Object = {"v": {"ComparisonOperator": "NOT_NULL"}}

# fmt: off
_OF_BOTH: list[Object] = [
    {"TableName": None}, {"TableName": "@missing"}, {"TableName": "@spaced"}, {"TableName": "@too-short"},
    {"IndexName": "absent"}, {"IndexName": "a"}, {"Select": "count"}, {"ReturnConsumedCapacity": "ALL"},
    {"Limit": 0}, {"Limit": -1},
    {"Select": "SPECIFIC_ATTRIBUTES"}, {"Select": "ALL_PROJECTED_ATTRIBUTES"},
    *({"Select": select, _PROJECTION: "v"} for select in ("ALL_ATTRIBUTES", "COUNT")),
    {_PROJECTION: "v", "AttributesToGet": ["v"]},
    *({_START: start} for start in (
        {}, {"pk": _KEY["pk"]}, _KEY | {"sk": _NUMBER}, _KEY | {"v": _ONE}, _KEY | {"sk": _EMPTY},
        _KEY | {"sk": {"S": "a", "N": "1"}},
    )),
]
_KEY_CONDITIONS: list[tuple[str, list[Object]]] = [
    *((text, []) for text in [
        "", "pk = :p AND", "pk == :p", "((pk = :p))", "pk = :x", "#k = :p", "pk = :p AND attribute_exists(sk)",
        "pk = :p AND sk = pk", "pk = :p AND :p = :p", "pk = :p AND pk = :p", "sk = :p", "pk > :p",
        "begins_with(pk, :p)",
    ]),
    *((f"pk = :p {rest}", [_ONE]) for rest in [
        "OR sk = :v", "AND NOT sk = :v", "AND sk <> :v", "AND sk IN (:v)", "AND contains(sk, :v)", "AND sk.a = :v",
        "AND begins_with(:v, sk)", "AND v = :v", "AND sk = :v AND v = :v", "AND BEGINS_WITH(sk, :v)", "",
    ]),
    ("pk = :p AND size(sk) = :v", [_NUMBER]),
    ("pk = :p AND sk > :v AND sk < :w", [_ONE, _TWO]),
    *(("pk = :p AND sk BETWEEN :v AND :w", bounds) for bounds in [[_TWO, _ONE], [_ONE, {"S": text_of(1025)}]]),
    *(("pk = :v", [value]) for value in [_NUMBER, _EMPTY, {"S": text_of(2049)}, {"S": text_of(2048)}]),
    *(("pk = :p AND sk > :v", [value]) for value in [_NUMBER, {"S": text_of(1025)}, {"S": text_of(1024)}]),
    ("pk = :p AND begins_with(sk, :v)", [_EMPTY]),
]
# fmt: on


def _of_the_table() -> Iterator[Step]:
    query, scan = TABLE.query, TABLE.scan
    yield from (step for members in _OF_BOTH for step in TABLE.both(**members))
    yield from (query(text, *values) for text, values in _KEY_CONDITIONS)
    yield replace(scan(), operation="Query")
    yield query(KeyConditions={"pk": {"ComparisonOperator": "EQ", "AttributeValueList": [_ONE]}})
    yield from [query(QueryFilter=_LEGACY), scan(ScanFilter=_LEGACY, **_TRUE)]
    yield from (query(FilterExpression=f"attribute_exists({name})") for name in ("pk", "sk"))
    yield query(ExclusiveStartKey=_KEY | {"pk": _ONE})
    for test, forward in [(">", None), ("<", None), ("<", False), ("=", None), ("<=", None), (">=", False)]:
        yield query(f"pk = :p AND sk {test} :v", _ONE, ExclusiveStartKey=_KEY, ScanIndexForward=forward)
    for segment, total in [(0, None), (1, None), (None, 2), (2, 2), (-1, 2), (0, 0), (0, 1_000_001)]:
        yield scan(Segment=segment, TotalSegments=total)


def _of_expressions() -> Iterator[Step]:
    for _, members in first_of_each(expression_flaws.CONDITIONS, 1, lambda own: "ConditionExpression" in own):
        if "ReturnValuesOnConditionCheckFailure" not in members:
            yield from TABLE.both(**{name.replace("Condition", "Filter"): one for name, one in members.items()})
    yield from TABLE.both(_NUMBER, FilterExpression="begins_with(w, :v)")
    for text in ("", "v,", "name", "#v", "v, v.a", "v.a, v[0]"):
        yield from TABLE.both(ProjectionExpression=text)


def _by_source() -> Iterator[tuple[Source, Iterable[Step]]]:
    yield TABLE, _of_the_table()
    yield UNSORTED, [UNSORTED.query(ExclusiveStartKey=UNSORTED.key_of(UNSORTED.item(0)))]
    tests = [("begins_with(sk, :v)", _NUMBER), ("sk = :v", {"N": "ten"})]
    yield OF_NUMBERS, (OF_NUMBERS.query(f"pk = :p AND {test}", value) for test, value in tests)
    yield LSI, [LSI.query("pk = :p AND sk = :v", _ONE), LSI.query(FilterExpression="attribute_exists(lsk)")]
    yield GSI, [*GSI.both(ConsistentRead=True), *GSI.both(ExclusiveStartKey=_KEY), GSI.query("pk = :p")]
    yield NARROW_LSI, [NARROW_LSI.query(**_TRUE)]
    yield NARROW_GSI, [*NARROW_GSI.both(Select="ALL_ATTRIBUTES"), *NARROW_GSI.both(ProjectionExpression="w")]
    yield NARROW_GSI, [NARROW_GSI.query(FilterExpression="attribute_exists(w)")]


def flaws(scope: SweepScope) -> RuleScenarios:
    """Filters and projections meet an empty table, which shows a server that checks them only on an item."""
    scenarios = [source.holding(few_items(source), step) for source, steps in _by_source() for step in steps]
    for one in scenarios + [TABLE.holding([], step) for step in _of_expressions()]:
        yield from as_examined(one, "query.key-size")  # the valid ones are at that limit


def foreign_start(scope: SweepScope) -> RuleScenarios:
    """Only the server knows a key's segment, but no key is in both."""
    steps = (TABLE.scan(Segment=segment, TotalSegments=2, ExclusiveStartKey=_KEY) for segment in (0, 1))
    yield "scan.segment-start", TABLE.holding(few_items(TABLE), first := next(steps), second := next(steps))
    yield "scan.segment-start", TABLE.holding(few_items(TABLE), second, first)


def order(scope: SweepScope) -> RuleScenarios:
    """The flaw is sent alone first. A target that misses it there is not blamed for the order as well."""
    steps = [
        *(TABLE.query(text) for text in ("pk = :x", "pk == :p", "sk = :p", "pk = :p AND sk = :p AND v = :p")),
        *(step for own in ({"Limit": 0}, {"IndexName": "absent"}, {_FILTER: "v ="}) for step in TABLE.both(**own)),
    ]
    for step in steps:
        yield "query.error-order", TABLE.holding([], step, replace(step, body=step.body | {"TableName": "@missing"}))


GENERATORS = (flaws, foreign_start, order)
