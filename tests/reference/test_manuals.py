"""The worked examples of AWS's manuals for API 2011-12-05 and for AppSync."""

import pytest

from dynacheck.reference.tables import Attribute, Table
from dynacheck.strategies.build import filled
from dynacheck.strategies.operations.batches import delete, put
from dynacheck.strategies.recipes import expand
from dynacheck.strategies.tables import HASH, key
from support import Client


def table(*key):
    return Table(tuple(Attribute(*attribute.split(":")) for attribute in key))


def strings(**attributes):
    return {name: {"S": text} for name, text in attributes.items()}


def test_a_throttled_delete_comes_back_unchanged_and_costs_nothing():
    client = Client(api="2011-12-05")
    client.create("Reply", table("Id:S", "ReplyDateTime:S"))
    client.create("Thread", table("ForumName:S", "Subject:S"))
    doomed = strings(HashKeyElement="DynamoDB#DynamoDB Thread 4", RangeKeyElement="oops - accidental row")
    reply = put(strings(Id="DynamoDB#DynamoDB Thread 5", ReplyDateTime="2012-04-03T11:04:47.034Z"))
    requests = {
        "Reply": [reply, delete(doomed)],
        "Thread": [put(strings(ForumName="DynamoDB", Subject="DynamoDB Thread 5"))],
    }
    with client.service.leaving_unprocessed("Reply", dict(zip(("Id", "ReplyDateTime"), doomed.values(), strict=True))):
        answer = client("BatchWriteItem", RequestItems=requests)
    assert answer == {
        "Responses": {"Reply": {"ConsumedCapacityUnits": 1.0}, "Thread": {"ConsumedCapacityUnits": 1.0}},
        "UnprocessedItems": {"Reply": [delete(doomed)]},
    }
    assert client("BatchWriteItem", RequestItems=answer["UnprocessedItems"])["UnprocessedItems"] == {}


def test_reading_two_tables():
    client = Client(api="2011-12-05")
    people = [("Casey", "1319509152", "online"), ("Dave", "1319509155", "running"), ("Riley", "1319509158", "working")]
    friends = [
        strings(user=user) | {"friends": {"SS": names}}
        for user, names in [("Julie", ["Dave", "Peter"]), ("Mingus", ["Elisabeth", "Peter"])]
    ]
    client.create(
        "comp1", table("user:S", "time:N"), *(strings(user=u, status=s) | {"time": {"N": t}} for u, t, s in people)
    )
    client.create("comp2", table("user:S"), *friends)
    first = [{"HashKeyElement": {"S": user}, "RangeKeyElement": {"N": time}} for user, time, _ in people]
    second = [{"HashKeyElement": item["user"]} for item in friends]
    wanted = {
        "comp1": {"Keys": first, "AttributesToGet": ["user", "status"]},
        "comp2": {"Keys": second, "AttributesToGet": ["user", "friends"]},
    }
    assert client("BatchGetItem", RequestItems=wanted) == {
        "Responses": {
            "comp1": {
                "Items": [strings(user=user, status=status) for user, _, status in people],
                "ConsumedCapacityUnits": 1.5,
            },
            "comp2": {"Items": friends, "ConsumedCapacityUnits": 1},
        },
        "UnprocessedKeys": {},
    }


def test_of_100_items_of_50_kb_20_are_returned():
    client, keys = Client(api="2011-12-05"), [key(HASH, serial) for serial in range(100)]
    client.create("big", HASH, *(expand(filled(one, 50 * 1024)) for one in keys))
    answer = client("BatchGetItem", RequestItems={"big": {"Keys": [{"HashKeyElement": one["pk"]} for one in keys]}})
    assert (len(answer["Responses"]["big"]["Items"]), len(answer["UnprocessedKeys"]["big"]["Keys"])) == (20, 80)


def test_of_100_items_of_300_kb_52_are_returned_today():
    client, keys = Client(), [key(HASH, serial) for serial in range(100)]
    client.create("big", HASH, *(expand(filled(one, 300 * 1024)) for one in keys))
    assert len(client("BatchGetItem", RequestItems={"big": {"Keys": keys}})["Responses"]["big"]) == 52


@pytest.mark.parametrize("operation", ["BatchDeleteItem", "BatchPutItem", "BatchGetItem"])
def test_a_resolver_that_fails_on_one_of_two_tables(operation):
    client = Client(api="appsync")
    author, post = strings(authorId="a1"), strings(authorId="a1", postId="p2")
    client.create("authors", table("authorId:S"), author | strings(name="Ann"))
    client.create("posts", table("authorId:S", "postId:S"), post | strings(title="Hi"))
    tables = {
        "BatchDeleteItem": {"authors": [author], "posts": [post]},
        "BatchPutItem": {"authors": [author | strings(name="Ann")], "posts": [post | strings(title="Hi")]},
        "BatchGetItem": {"authors": {"keys": [author]}, "posts": {"keys": [post]}},
    }
    with client.service.leaving_unprocessed("authors", author):
        answer = client.resolve(operation, tables[operation])
    returned = {"authorId": "a1", "postId": "p2"} | ({} if operation == "BatchDeleteItem" else {"title": "Hi"})
    block, left = ("unprocessedItems", {"name": "Ann"}) if operation == "BatchPutItem" else ("unprocessedKeys", {})
    assert answer["result"] == {
        "data": {"authors": [None], "posts": [returned]},
        block: {"authors": [{"authorId": "a1"} | left], "posts": []},
    }
    assert answer["error"]["type"] == "DynamoDB:ProvisionedThroughputExceededException"


def test_an_absent_item_is_null_at_its_position():
    client, keys = Client(api="appsync"), [strings(pk=id) for id in "123"]
    client.create("posts", HASH, *keys[:2])
    assert client.resolve("BatchGetItem", {"posts": {"keys": keys}})["result"]["data"] == {
        "posts": [{"pk": "1"}, {"pk": "2"}, None]
    }
