"""The judge raises for no reply, and the server fails on no request."""

import json
from dataclasses import replace
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mutation import mutated

from dynacheck.conformance.runner.client import definition_of
from dynacheck.reference.apis import APIS, MB
from dynacheck.reference.dialects import dialect_of
from dynacheck.reference.documents import dump
from dynacheck.reference.http import CANCELLED, NOT_FOUND, VALIDATION, Reply, Request
from dynacheck.reference.judge import audit, judge
from dynacheck.reference.rules import RULES
from dynacheck.reference.server import Chaos, Service
from dynacheck.reference.server.store import StoredTable
from dynacheck.strategies import Names, families, sample, scenarios
from dynacheck.strategies.explore.chance import seeded
from dynacheck.strategies.tables import HASH, PLAIN, PROJECTED, index_keys, key
from support import FAMILIES, Client, drawn, error

EXAMPLES = settings(max_examples=250)


def arranged(scenario):
    names, service = Names.of(scenario.tables), Service(Chaos(unprocessed=0.2))
    for name, contents in scenario.state(names).items():
        service.store.tables[name] = StoredTable(name, contents.table, {}, 0, items=dict(contents.items))
    return names, service, "/graphql" if scenario.api == "appsync" else "/"


@pytest.fixture(scope="module", params=[*APIS, *FAMILIES[1:]])
def some(request):
    return sample(scenarios(request.param), 25, seed=1) if request.param in APIS else drawn(request.param)


@EXAMPLES
@given(data=st.data())
def test_the_judge_survives_any_reply(some, data):
    scenario = data.draw(st.sampled_from(some))
    names, service, path = arranged(scenario)
    request = data.draw(st.sampled_from(scenario.steps)).request(scenario.dialect, names)
    reply = service.handle(request, path)
    document = reply.document
    if scenario.api == "appsync" and document["data"]["run"]:
        document = {"data": {"run": json.loads(document["data"]["run"])}}
    spoiled = Reply(data.draw(st.sampled_from([reply.status] * 4 + [200, 400, 500])), dump(mutated(data, document)))

    verdict = judge(scenario.state(names), request, spoiled, scenario.api)
    scans = {name: mutated(data, list(table.items.values())) for name, table in service.store.tables.items()}
    audit(verdict, {name: found if isinstance(found, list) else [found] for name, found in scans.items()})

    assert all(deviation.summary for deviation in verdict.deviations)
    assert verdict.remainder is None or all(action in verdict.exam.actions for action in verdict.remainder.actions)


def assert_no_failure(reply):
    assert reply.status < 500 and b"InternalFailure" not in reply.body, reply


@EXAMPLES
@given(data=st.data())
def test_the_server_and_the_judge_survive_any_request(some, data):
    scenario = data.draw(st.sampled_from(some))
    names, service, path = arranged(scenario)
    step = data.draw(st.sampled_from(scenario.steps))
    body = scenario.dialect.operation(step.operation).rename(step.body, names.__getitem__)
    request = scenario.dialect.request(step.operation, mutated(data, body))
    assert_no_failure(reply := service.handle(request, path))
    assert all(found.summary for found in judge(scenario.state(names), request, reply, scenario.api).deviations)


@pytest.mark.parametrize("family", families.FAMILIES.values(), ids=families.FAMILIES)
def test_the_judge_survives_any_error_to_one_flaw_or_two(family):
    api = "2012-08-10"
    planters = family.planters(api)
    for start in range(0, 20, 4):
        drawn = family.flawed(seeded(start), api, "documented", PLAIN, planters[start::20])
        for scenario, code in product(drawn, [VALIDATION, NOT_FOUND, CANCELLED]):
            names = Names.of(scenario.tables)
            request = scenario.steps[-1].request(scenario.dialect, names)
            verdict = judge(scenario.state(names), request, error(code, "other words"), api)
            assert all(found.rule in RULES for found in verdict.deviations)


ITEM = key(PROJECTED) | index_keys(PROJECTED)
OLD_KEY = {"HashKeyElement": {"S": "k0"}, "RangeKeyElement": {"S": "k0"}}
OTHER_REQUESTS = [
    ("2012-08-10", "CreateTable", {"TableName": "new", **definition_of(PROJECTED, False, False)}),
    ("2011-12-05", "CreateTable", {"TableName": "new", **definition_of(HASH, True, False)}),
    (
        "2012-08-10",
        "PutItem",
        {"TableName": "old", "Item": ITEM, "ReturnValues": "ALL_OLD", "ReturnConsumedCapacity": "INDEXES"},
    ),
    (
        "2012-08-10",
        "GetItem",
        {
            "TableName": "old",
            "Key": key(PROJECTED),
            "ProjectionExpression": "#a",
            "ExpressionAttributeNames": {"#a": "v"},
        },
    ),
    ("2012-08-10", "Scan", {"TableName": "old", "IndexName": "gsi", "Limit": 1, "ExclusiveStartKey": ITEM}),
    (
        "2012-08-10",
        "Query",
        {
            "TableName": "old",
            "KeyConditionExpression": "pk = :v AND #s BETWEEN :v AND :w",
            "FilterExpression": "v <> :w",
            "ProjectionExpression": "#s",
            "ExpressionAttributeNames": {"#s": "sk"},
            "ExpressionAttributeValues": {":v": ITEM["pk"], ":w": {"S": "z"}},
            "ExclusiveStartKey": key(PROJECTED),
            "ScanIndexForward": True,
            "ReturnConsumedCapacity": "INDEXES",
        },
    ),
    ("2012-08-10", "Scan", {"TableName": "old", "Segment": 0, "TotalSegments": 2, "ExclusiveStartKey": key(PROJECTED)}),
    ("2012-08-10", "UpdateTimeToLive", {"TableName": "old", "TimeToLiveSpecification": {"Enabled": True}}),
    ("2011-12-05", "Scan", {"TableName": "old", "Count": True, "ExclusiveStartKey": OLD_KEY, "AttributesToGet": ["v"]}),
    ("2011-12-05", "DeleteItem", {"TableName": "old", "Key": OLD_KEY}),
    ("2011-12-05", "DescribeTable", {"TableName": "old"}),
    ("2012-08-10", "ListTables", {"Limit": 1, "ExclusiveStartTableName": "abc"}),
]


@settings(max_examples=1000)
@given(st.sampled_from(OTHER_REQUESTS), st.data())
def test_the_server_survives_any_other_request(valid, data):
    api, operation, body = valid
    client = Client(api=api)
    client.create("old", PROJECTED, ITEM)
    assert_no_failure(client.send(operation, mutated(data, body)))


@EXAMPLES
@given(
    st.binary(max_size=40) | st.text('{}[]":,\\ 01-.eu', max_size=40).map(str.encode),
    st.sampled_from(["/", "/graphql"]),
    st.sampled_from(
        [{}, {"content-encoding": "gzip"}, {"x-amz-target": "."}, {"x-amz-target": "DynamoDB_20111205.Scan"}]
    ),
)
def test_the_server_survives_any_bytes(body, path, headers):
    request = dialect_of("2012-08-10").request("BatchGetItem", {})
    assert_no_failure(Service().handle(Request(body, {**request.headers, **headers}), path))


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"[" * MB, 400),
        (b'{"a":' * 400 + b"1" + b"}" * 400, 400),
        (b" " * (16 * MB + 1), 413),
        (b'{"a":"' + b'\\"' * MB, 400),
        (b'{"a":' + b"1" * MB + b"}", 400),
    ],
    ids=["open-lists", "deep", "large", "endless-string", "long-number"],
)
@pytest.mark.parametrize("path", ["/", "/graphql"])
def test_size_and_nesting_past_the_limits_are_refused(body, status, path):
    request = replace(dialect_of("2012-08-10").request("BatchWriteItem", {}), body=body)
    assert Service().handle(request, path).status == status


def test_a_deeply_nested_graphql_query_is_refused():
    assert Service().handle(Request(dump({"query": "{a" * 5000 + "}" * 5000})), "/graphql").status == 400
