"""Work that is handed back is compared by what it means to a server that is sent it again."""

import json

import pytest

from dynacheck.reference.dialects import dialect_of
from dynacheck.reference.judge import judge
from dynacheck.reference.tables import Contents
from dynacheck.strategies.operations.carriers import placeholders
from dynacheck.strategies.tables import HASH
from support import json_reply

A, B = {"pk": {"S": "a"}}, {"pk": {"S": "b"}}
MODERN, OLDER = "2012-08-10", "2011-12-05"


def broken(api, operation, body, reply):
    verdict = judge({"tbl": Contents(HASH, {})}, dialect_of(api).request(operation, body), json_reply(200, reply), api)
    return [f"{one.rule}/{one.symptom}" for one in verdict.deviations if "unprocessed" in one.rule]


def read(sent, echoed, api=MODERN, key=B):
    def keys(*own):
        return {"Keys": [one if api == MODERN else {"HashKeyElement": one["pk"]} for one in own]}

    reply = {"Responses": {"tbl": [] if api == MODERN else {"Items": []}}}
    reply["UnprocessedKeys"] = {"tbl": keys(key) | echoed}
    return broken(api, "BatchGetItem", {"RequestItems": {"tbl": keys(A, key) | sent}}, reply)


def write(sent, echoed, api=MODERN):
    def put(item):
        return {"PutRequest": {"Item": item}}

    body = {"RequestItems": {"tbl": [put(A), put(B | {"v": sent})]}}
    return broken(api, "BatchWriteItem", body, {"UnprocessedItems": {"tbl": [put(B | {"v": echoed})]}})


def projection(text, **names):
    return {"ProjectionExpression": text} | placeholders(**names)


@pytest.mark.parametrize("api", [MODERN, OLDER])
@pytest.mark.parametrize("value", [{"S": "a", "Unknown": 1}, {"S": "a", "N": None}])
def test_a_value_may_come_back_with_what_a_server_skips(api, value):
    assert write(value, value, api) == write(value, {"S": "a"}, api) == []
    assert write(value, value | {"S": "b"}, api) == ["write.unprocessed/altered"]
    assert read({}, {}, api, {"pk": value | {"S": "b"}}) == []


def test_a_value_that_no_server_could_read_is_foreign():
    assert write({"N": "1"}, {"N": 1}) == ["write.unprocessed/foreign"]


@pytest.mark.parametrize(
    ("api", "sent", "echoed"),
    [
        *((api, {"AttributesToGet": ["v", "w"]}, {"AttributesToGet": ["w", "v"]}) for api in (MODERN, OLDER)),
        (MODERN, projection("v, w.x"), projection("w.x,v")),
        (MODERN, projection("#a", a="v"), projection("#b", b="v")),
        (MODERN, {"ConsistentRead": "true"}, {"ConsistentRead": "true"}),
        (OLDER, projection("v"), projection("v")),  # a member that this API skips
    ],
)
def test_options_may_be_spelled_otherwise(api, sent, echoed):
    assert read(sent, echoed, api) == []


@pytest.mark.parametrize(
    ("sent", "echoed"),
    [
        ({"AttributesToGet": ["v", "w"]}, {"AttributesToGet": ["v"]}),
        ({"AttributesToGet": ["v"]}, {"AttributesToGet": ["v", "v"]}),
        ({"AttributesToGet": ["v"]}, {"AttributesToGet": [["v"]]}),
        ({"AttributesToGet": ["v"]}, projection("v")),
        (projection("#a", a="v"), projection("#a")),
        (projection("#a", a="v"), projection("v", a="v")),
        (projection("v"), {"ProjectionExpression": 1}),
        (projection("v"), {}),
        ({"ConsistentRead": True}, {}),
    ],
)
def test_but_must_read_the_same_and_be_valid(sent, echoed):
    assert read(sent, echoed) == ["get.unprocessed-shape/not-repeated"]


def test_a_resolver_may_hand_back_a_binary_as_it_was_sent():
    items = [A, B | {"v": {"B": "YW\nJj"}}]
    result = {"data": {"tbl": [{"pk": "a"}, None]}, "unprocessedItems": {"tbl": [{"pk": "b", "v": "YW\nJj"}]}}
    outcome = {"result": result, "error": {"type": "DynamoDB:ProvisionedThroughputExceededException", "message": "m"}}
    body = {"operation": "BatchPutItem", "tables": {"tbl": items}}
    assert broken("appsync", "BatchPutItem", body, {"data": {"run": json.dumps(outcome)}}) == []
