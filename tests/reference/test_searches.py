"""The judge of Query and Scan lets every lawful walk pass, and the bundled server reads a page by itself."""

from dataclasses import replace
from random import Random

import pytest

from dynacheck.reference.actions import TableRef
from dynacheck.reference.dialects import dialect_of
from dynacheck.reference.expressions.trees import Constant, at, node
from dynacheck.reference.judge import judge
from dynacheck.reference.operations.searches import QUERY, SCAN, Search
from dynacheck.reference.server import Chaos, Service
from dynacheck.reference.tables import Attribute, Contents, Index, State, Table
from support import Client, json_reply

DIALECT = dialect_of("2012-08-10")
PK, SK, GPK, LSK = Attribute("pk", "S"), Attribute("sk", "N"), Attribute("gpk", "S"), Attribute("lsk", "B")
PLAIN = Table((PK, SK))
TABLES = [
    Table((PK,)),
    PLAIN,
    Table((PK, Attribute("sk", "S"))),
    Table((PK, SK), (Index("lsi", (PK, LSK), True, ()), Index("gsi", (GPK,), False, ("v",)), Index("all", (GPK, SK)))),
]
TEXTS = {"S": ["a", "ab", "b", "\ufffd"], "N": ["-1", "2", "9", "10", "10.5"], "B": ["AA==", "AAA=", "fw==", "/w=="]}


class World:
    """A server with one table, and the model's state of it."""

    def __init__(self, table, items=(), service=None):
        self.client, self.table = Client(service), table
        with self.client.service.without_chaos():
            self.client.create("some", table)
        self.state = State({"some": Contents(table)})
        for item in items:
            self.send("PutItem", {"TableName": "some", "Item": item})

    def send(self, operation, body, reply=None):
        request = DIALECT.request(operation, body)
        verdict = judge(self.state, request, json_reply(200, reply) if reply else self.client.service.handle(request))
        self.state = verdict.after
        return verdict

    def walk(self, search, between=lambda: None):
        while search:
            yield (verdict := self.send(search.operation.name, search.operation.encode(search)))
            search = verdict.next_page
            between()


def value(random, kind):
    return {kind: random.choice(TEXTS[kind])}


def any_item(random, table, large):
    optional = [*{one for index in table.indexes for one in index.key}, Attribute("v", "N"), Attribute("w", "S")]
    item = {
        name: value(random, kind)
        for name, kind in [*table.key, *(one for one in sorted(optional) if random.random() < 0.7)]
    }
    return item | ({"fill": {"S": "x" * 300_000}} if large else {})


def any_search(random, table):
    def maybe(*choices):
        return random.choice(choices) if random.random() < 0.4 else None

    index = random.choice([None, *table.indexes])
    (name, kind), *sort = (index or table).key
    search = Search(
        SCAN,
        options={"ReturnConsumedCapacity": random.choice(["NONE", "TOTAL", "INDEXES"])},
        searched=(TableRef("some", "some", table),),
        index=index and index.name,
        filter=maybe(*(node("attribute_exists", at(*path)) for path in [["v"], ["w"], ["pk"], ["gpk", "a"]])),
        projection=maybe((("v",),), (("w",), ("pk",))),
        select=maybe(None, "COUNT", "ALL_ATTRIBUTES"),
        limit=maybe(1, 2, 3),
        consistent=(not index or index.local) and random.random() < 0.8,
    )
    start = {name: value(random, kind) for name, kind in search.full_key.items()} if random.random() < 0.2 else None
    if random.random() < 0.4:
        segments = maybe(1, 2, 3)
        return replace(search, start=start, segments=segments, segment=segments and 0)
    test = node("=", at(name), Constant((start or {}).get(name) or value(random, kind)))
    if sort and (operator := maybe("=", "<", "<=", ">", ">=", "BETWEEN", "begins_with")):
        operands = [
            at(sort[0].name),
            *(Constant(value(random, sort[0].type)) for _ in range(1 + (operator == "BETWEEN"))),
        ]
        test = node("AND", test, node(operator, *operands[:: -1 if operator == ">" else 1]))
    return replace(search, operation=QUERY, key_condition=test, start=start, forward=maybe(False))


def random_verdicts(seed, service, searches=40):
    random = Random(seed)
    table, large = TABLES[seed % len(TABLES)], seed % 5 == 4
    world = World(table, [any_item(random, table, large) for _ in range(random.choice([2, 14, 14]))], service)

    def write():
        item, kind = any_item(random, table, False), random.random()
        if kind < 0.1:
            world.send("PutItem", {"TableName": "some", "Item": item})
        elif kind < 0.15:
            world.send("DeleteItem", {"TableName": "some", "Key": {name: item[name] for name, _ in table.key}})

    for _ in range(searches // (4 if large else 1)):
        yield from world.walk(any_search(random, table), write)


@pytest.mark.parametrize("seed", range(8))
def test_no_walk_of_a_correct_server_is_even_stale(seed):
    verdicts = list(random_verdicts(seed, Service(Chaos(seed, shuffle=True, open_answers=True))))
    assert [one.deviations or one.if_never_current for one in verdicts if one.deviations or one.stale] == []
    assert any(one.next_page for one in verdicts)


@pytest.mark.parametrize("seed", range(8))
def test_a_stale_server_is_never_accused_at_once(seed):
    verdicts = list(random_verdicts(seed, Service(Chaos(seed, stale=0.8, open_answers=True))))
    assert [found for one in verdicts for found in one.deviations] == []
    assert not any(one.stale and (one.exam.call.consistent or one.next_page) for one in verdicts)


def item(pk, sk, **more):
    return {"pk": {"S": pk}, "sk": {"N": str(sk)}, **{name: {"S": text} for name, text in more.items()}}


def page(*items, last=None):
    return {"Items": items, "Count": len(items), "ScannedCount": len(items)} | (
        {"LastEvaluatedKey": last} if last else {}
    )


A0, A1, A2, A3 = (item("a", rank) for rank in range(4))
B1 = item("b", 1)


@pytest.mark.parametrize(
    ("pages", "rules"),
    [
        ([page(B1, A1, A2)], []),
        ([page(last=item("z", 0)), page(A1, last=A1), page(A2, B1, last=B1), page()], []),
        ([page(A1, B1, A2)], ["scan.partition-order"]),
        ([page(A2, last=A2), page(A1, B1)], ["scan.partition-order"]),
        ([page(A1, last=A1), page(A2)], ["scan.complete"]),
        ([page(B1, last=B1), page(A1, A2, last=A2), page(B1)], ["scan.complete"]),
        ([page(A1, last=A1), page(last=A1)], ["query.resume"]),
    ],
)
def test_a_scan_may_take_any_order_and_any_cuts_but_meets_each_item_once(pages, rules):
    world, body, found = World(PLAIN, [A1, A2, B1]), {"TableName": "some", "ConsistentRead": True}, []
    for one in pages:
        verdict = world.send("Scan", body, one)
        found += [deviation.rule for deviation in verdict.deviations if not deviation.rule.startswith("wire.")]
        body = verdict.next_page and SCAN.encode(verdict.next_page)
    assert found == rules and not body


@pytest.mark.parametrize(
    ("pages", "broken"),
    [
        ([page(A2, last=A2), page(A3, B1)], []),
        ([page(A3, last=A3), page(A2)], [("scan.partition-order", "reordered")]),
        ([page(A3, last=A3), page(B1)], [("scan.complete", "not-returned")]),
        ([page(A3)], [("scan.complete", "not-returned")]),
        ([page(A2, A3, last=A3), page(A0)], [("scan.complete", "misread")]),
    ],
)
def test_a_scan_from_a_start_key_tells_a_wrong_order_from_a_wrong_start(pages, broken):
    world, found = World(PLAIN, [A0, A1, A2, A3, B1]), []
    body = {"TableName": "some", "ConsistentRead": True, "ExclusiveStartKey": A1}
    for one in pages:
        verdict = world.send("Scan", body, one)
        found += [(own.rule, own.symptom) for own in verdict.deviations if not own.rule.startswith("wire.")]
        body = verdict.next_page and SCAN.encode(verdict.next_page)
    assert found == broken and not body


def broken_by(verdict):
    return [(found.rule, found.symptom) for found in verdict.deviations if not found.rule.startswith("wire.")]


def only_v(*texts):
    return page(*({"v": {"S": text}} for text in texts))


def test_a_stale_projection_is_not_taken_for_another_item():
    world = World(PLAIN, [item("a", 1, v="1"), item("b", 1, v="2"), item("a", 1, v="2"), item("b", 1, v="1")])
    body = {"TableName": "some", "ProjectionExpression": "v"}
    assert broken_by(world.send("Scan", body, only_v("1", "2"))) == []
    body["ConsistentRead"] = True
    assert broken_by(world.send("Scan", body, only_v("2", "1"))) == []
    assert broken_by(world.send("Scan", body, only_v("1", "2"))) == [("scan.partition-order", "reordered")]


BY_W = Table((PK, SK), (Index("lsi", (PK, Attribute("w", "S")), True),))


def test_nor_for_its_own_item_at_another_place_in_an_index():
    world = World(BY_W, [item("a", 1, v="1", w="a"), item("a", 2, v="2", w="b"), item("a", 1, v="1", w="b")])
    body = QUERY.encode(QUERY.plainest(TableRef("some", "some", BY_W), A1))
    body |= {"IndexName": "lsi", "ProjectionExpression": "v"}
    assert broken_by(world.send("Query", body | {"ConsistentRead": False}, only_v("1", "2"))) == []
    assert broken_by(world.send("Query", body, only_v("2", "1"))) == []


A, B, C, D = (item(name, 1, w=name) for name in "abcd")
NEW = {"v": {"S": "new"}}
TWICE, MISSED = [("scan.complete", "surplus")], [("scan.complete", "not-returned")]


def put(one):
    return "PutItem", {"TableName": "some", "Item": one}


def delete(one):
    return "DeleteItem", {"TableName": "some", "Key": {name: one[name] for name in ("pk", "sk")}}


@pytest.mark.parametrize("select", [{}, {"ProjectionExpression": "v, w"}, {"Select": "COUNT"}])
@pytest.mark.parametrize(
    ("index", "writes", "rest", "broken"),
    [
        (None, [put(A | NEW)], [C], []),
        (None, [put(C | NEW)], [C | NEW], []),
        (None, [put(A | NEW)], [C, A | NEW], TWICE),
        (None, [put(C | NEW)], [], MISSED),
        (None, [delete(A), put(A | NEW)], [C, A | NEW], TWICE),
        (None, [delete(C), put(C)], [], []),
        (None, [put(D)], [C], []),
        (None, [put(D)], [C, D], []),
        ("lsi", [put(A | NEW)], [C, A | NEW], TWICE),
        ("lsi", [put(C | NEW)], [], MISSED),
        ("lsi", [put(item("a", 1, w="z"))], [C, item("a", 1, w="z")], []),
        ("lsi", [put(item("c", 1, w="a"))], [], []),
        ("lsi", [put(item("c", 2, w="c"))], [], []),  # a tie
    ],
)
def test_a_rewritten_entry_is_met_once_unless_it_has_moved(select, index, writes, rest, broken):
    def selected(items, last=None):
        names = ("v", "w") if "ProjectionExpression" in select else ("pk", "sk", "v", "w")
        reply = page(*({name: one[name] for name in names if name in one} for one in items), last=last)
        return reply | {"Items": None} if "Select" in select else reply

    world = World(BY_W, [A, B, C])
    body = {"TableName": "some", "IndexName": index, "ConsistentRead": True, **select}
    first = world.send("Scan", body, selected([A, B], last=B if index else B1))
    for write in writes:
        world.send(*write)
    assert broken_by(world.send("Scan", SCAN.encode(first.next_page), selected(rest))) == broken


@pytest.mark.parametrize(("written", "kept"), [(C | NEW, []), (A | NEW, [C]), (C, [C])])
def test_a_rewritten_item_counts_as_the_filter_found_it(written, kept):
    world = World(PLAIN, [A, B, C])
    body = {"TableName": "some", "ConsistentRead": True, "FilterExpression": "attribute_not_exists(v)"}
    first = world.send("Scan", body, page(A, B, last=B1))
    world.send(*put(written))
    assert broken_by(world.send("Scan", SCAN.encode(first.next_page), page(*kept) | {"ScannedCount": 1})) == []


@pytest.mark.parametrize(
    ("table", "limit", "is_open"), [(TABLES[0], 1, True), (TABLES[0], 2, False), (PLAIN, 1, False)]
)
def test_a_last_key_at_the_limit_is_open_only_for_one_item_without_a_sort_key(table, limit, is_open):
    items, body = [A, B][:limit], {"TableName": "some", "ConsistentRead": True, "Limit": limit}
    verdict = World(table, items).send("Scan", body, page(*items))
    assert broken_by(verdict) == ([] if is_open else [("query.last-key-at-limit", "absent")])


def test_the_partitions_of_an_index_need_not_be_adjacent():
    world = World(Table((PK, SK), (Index("gsi", (PK, SK)),)), [A1, A2, B1])
    verdict = world.send("Scan", {"TableName": "some", "IndexName": "gsi"}, page(A1, B1, A2))
    assert not verdict.stale and all(found.rule.startswith("wire.") for found in verdict.deviations)


def test_a_key_that_was_handed_out_may_be_taken_back():
    key = {"pk": {"S": "a"}}
    body = QUERY.encode(QUERY.plainest(TableRef("some", "some"), key)) | {"Limit": 1}
    world, resumed = World(TABLES[0], [key]), body | {"ExclusiveStartKey": key}
    assert world.send("Query", resumed, page()).exam.invalid
    world.send("Query", body, page(key, last=key))
    assert not world.send("Query", resumed, page()).exam.invalid


def test_only_one_segment_may_take_a_start_key():
    world, body = World(PLAIN, [A1]), {"TableName": "some", "TotalSegments": 2, "ExclusiveStartKey": A1}
    flaws = [world.send("Scan", body | {"Segment": segment}, page()).exam.flaw for segment in (0, 1)]
    assert [flaw and flaw.rule for flaw in flaws] == [None, "scan.segment-start"]


@pytest.mark.parametrize(("legacy", "is_invalid"), [({}, False), ({"v": {"ComparisonOperator": "NULL"}}, True)])
def test_an_empty_legacy_member_is_open(legacy, is_invalid):
    body = {"TableName": "some", "FilterExpression": "attribute_exists(v)", "ScanFilter": legacy}
    assert World(PLAIN).send("Scan", body, page()).exam.invalid == is_invalid


@pytest.mark.parametrize(("text", "kept"), [("attribute_exists(v)", [A1]), ("NOT attribute_exists(v)", [])])
def test_a_wrong_filter_has_one_symptom_whichever_way_it_errs(text, kept):
    body = {"TableName": "some", "ConsistentRead": True, "FilterExpression": text}
    verdict = World(PLAIN, [A1]).send("Scan", body, page(*kept) | {"ScannedCount": 1})
    assert [found.symptom for found in verdict.deviations if found.rule == "scan.complete"] == ["misjudged"]


class Counting(dict):
    looked = 0

    def __getitem__(self, key):
        self.looked += 1
        return super().__getitem__(key)

    def __iter__(self):
        raise AssertionError("the whole table is read")

    items = values = __iter__


@pytest.mark.parametrize(
    ("operation", "body"),
    [
        ("Scan", {"Segment": 7, "TotalSegments": 8}),
        ("Scan", {"ExclusiveStartKey": item("p1", 1)}),
        ("Query", {"KeyConditionExpression": "pk = :p AND sk < :s", "ScanIndexForward": False}),
    ],
)
def test_a_page_looks_at_few_items_of_a_large_table(operation, body):
    client = Client()
    client.create("some", PLAIN)
    table = client.service.store.tables["some"]
    for one in (item(f"p{serial % 40}", serial) for serial in range(4000)):
        table.write(PLAIN.key_of(one), one)
    values = {"ExpressionAttributeValues": {":p": {"S": "p1"}, ":s": {"N": "999"}}} if operation == "Query" else {}
    client("Scan", TableName="some", Limit=1)
    table.items = Counting(table.items)
    assert client(operation, TableName="some", Limit=3, **body, **values)["Count"] == 3
    assert table.items.looked < 40


def test_settings_without_effect_are_described():
    client, stream = Client(), {"StreamEnabled": True, "StreamViewType": "KEYS_ONLY"}
    client.create("some")
    client("UpdateTable", TableName="some", StreamSpecification=stream)
    client("UpdateTimeToLive", TableName="some", TimeToLiveSpecification={"Enabled": True, "AttributeName": "ends"})
    described = client("DescribeTable", TableName="some")["Table"]
    assert described["StreamSpecification"] == stream and described["LatestStreamArn"].startswith(described["TableArn"])
    assert client("DescribeTimeToLive", TableName="some") == {
        "TimeToLiveDescription": {"TimeToLiveStatus": "ENABLED", "AttributeName": "ends"}
    }


@pytest.mark.parametrize(("table", "collection"), [(PLAIN, None), (TABLES[-1], {"pk": {"S": "a"}})])
def test_a_single_write_reports_its_item_collection(table, collection):
    answer = World(table).client("PutItem", TableName="some", Item=A1, ReturnItemCollectionMetrics="SIZE")
    assert answer.get("ItemCollectionMetrics", {}).get("ItemCollectionKey") == collection
