from concurrent.futures import ThreadPoolExecutor

import boto3
import pytest
import requests
from botocore.exceptions import ClientError

from dynacheck.reference.dialects import dialect_of
from dynacheck.reference.server import Chaos, Service
from dynacheck.strategies.build import filled
from dynacheck.strategies.operations.batches import keys, put
from dynacheck.strategies.recipes import expand
from dynacheck.strategies.tables import HASH, PROJECTED, SLOW_WRITES, index_keys, key
from support import Client

ITEMS = [key(HASH, serial) for serial in range(25)]


def test_both_versions_share_one_store():
    old = Client(api="2011-12-05")
    old.create("shared", HASH, ITEMS[0])
    assert old("GetItem", TableName="shared", Key={"HashKeyElement": {"S": "k0"}}) == {
        "Item": ITEMS[0],
        "ConsumedCapacityUnits": 0.5,
    }
    assert old("DescribeTable", TableName="shared")["Table"]["KeySchema"] == {
        "HashKeyElement": {"AttributeName": "pk", "AttributeType": "S"}
    }


def test_an_index_is_scanned_in_pages_of_its_projection():
    client, items = Client(), [key(PROJECTED, n) | index_keys(PROJECTED) | {"v": {"S": "a"}} for n in range(3)]
    client.create("indexed", PROJECTED, key(PROJECTED, 9), *(item | {"w": {"S": "b"}} for item in items))
    first = client("Scan", TableName="indexed", IndexName="gsi", Limit=2)
    rest = client("Scan", TableName="indexed", IndexName="gsi", ExclusiveStartKey=first["LastEvaluatedKey"])
    assert first["Items"] + rest["Items"] == [
        {name: value for name, value in item.items() if name != "lsk"} for item in items
    ]
    assert "LastEvaluatedKey" not in rest


@pytest.mark.parametrize(
    ("operation", "body", "named"),
    [
        ("PutItem", {"Item": ITEMS[0], "ConditionExpression": "attribute_exists(pk)"}, "ConditionExpression"),
        ("Scan", {"FilterExpression": "a = b"}, "FilterExpression"),
        ("Query", {}, "Query"),
    ],
)
def test_what_is_not_implemented_is_refused_by_name(operation, body, named):
    client = Client()
    client.create("any")
    reply = client.send(operation, {"TableName": "any", **body})
    assert reply.status == 400 and f"does not implement {named}" in reply.message
    assert client("Scan", TableName="any")["Items"] == []


def replies_under(chaos, operation, body, table=HASH):
    client = Client()
    client.create("any", table, *ITEMS)
    client.service.store.chaos = chaos
    return [client.send(operation, {"RequestItems": {"any": body}}) for _ in range(20)]


@pytest.mark.parametrize(
    ("setting", "shows"),
    [
        ({"unprocessed": 0.5}, lambda reply: reply.document["UnprocessedKeys"]),
        ({"throttle": 0.5}, lambda reply: reply.code == "ProvisionedThroughputExceededException"),
        ({"errors": 0.5}, lambda reply: reply.status >= 500),
        ({"shuffle": True}, lambda reply: reply.document["Responses"]["any"] != ITEMS),
    ],
)
def test_each_oddity_can_be_set_by_itself_and_is_seeded(setting, shows):
    replies = replies_under(Chaos(**setting), "BatchGetItem", keys(*ITEMS))
    assert any(map(shows, replies))
    assert not any(map(shows, replies_under(Chaos(), "BatchGetItem", keys(*ITEMS))))
    assert replies == replies_under(Chaos(**setting), "BatchGetItem", keys(*ITEMS))


def test_only_eventual_reads_are_stale():
    client = Client(Service(Chaos(stale=1)))
    client.create("any", HASH, ITEMS[0])
    assert client("BatchGetItem", RequestItems={"any": {"Keys": ITEMS[:1]}})["Responses"] == {"any": []}
    assert client("BatchGetItem", RequestItems={"any": keys(ITEMS[0])})["Responses"] == {"any": ITEMS[:1]}


def test_a_table_that_is_being_created_cannot_be_used():
    client = Client(Service(Chaos(create_seconds=600)))
    client.create("any")
    assert client("DescribeTable", TableName="any")["Table"]["TableStatus"] == "CREATING"
    assert client.send("BatchGetItem", {"RequestItems": {"any": keys(ITEMS[0])}}).code == "ResourceNotFoundException"


def test_throughput_is_enforced_once_the_burst_is_spent():
    client = Client(Service(Chaos(throughput=True)))
    client.create("any", SLOW_WRITES)
    left = client("BatchWriteItem", RequestItems={"any": [put(expand(filled(one, 200 * 1024))) for one in ITEMS[:3]]})[
        "UnprocessedItems"
    ]
    assert len(left["any"]) == 1
    assert client.send("BatchWriteItem", {"RequestItems": left}).code == "ProvisionedThroughputExceededException"


@pytest.mark.dynacheck_chaos(unprocessed=0.3, seed=1)
def test_boto3_is_a_client(dynacheck_server):
    dynamodb = boto3.Session("dummy", "dummy", region_name="us-east-1").resource(
        "dynamodb", endpoint_url=dynacheck_server.url
    )
    schema = {
        "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
        "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "N"}],
    }
    table = dynamodb.create_table(TableName="things", BillingMode="PAY_PER_REQUEST", **schema)
    table.wait_until_exists()
    with table.batch_writer() as writer:
        for number in range(60):
            writer.put_item({"id": number, "blob": b"\xff"})
    assert sorted(item["id"] for item in table.scan()["Items"]) == list(range(60))
    with pytest.raises(ClientError, match="contains duplicates"):
        dynamodb.batch_get_item(RequestItems={"things": {"Keys": [{"id": 1}, {"id": 1}]}})


def test_64_clients_tear_and_lose_nothing(dynacheck_server):
    store = Client(dynacheck_server.service)
    store.create("busy")

    def client(number):
        with requests.Session() as session:
            session.trust_env = False
            for turn in range(3):
                version = {name: {"N": str(number)} for name in "abc"}
                steps = [
                    ("BatchWriteItem", [put(ITEMS[0] | version), put({"pk": {"S": f"{number}-{turn}"}})]),
                    ("BatchGetItem", keys(ITEMS[0])),
                ]
                for operation, content in steps:
                    request = dialect_of("2012-08-10").request(operation, {"RequestItems": {"busy": content}})
                    answer = session.post(dynacheck_server.url, request.body, headers=request.headers).json()
                [item] = answer["Responses"]["busy"]
                assert item["a"] == item["b"] == item["c"]

    with ThreadPoolExecutor(64) as clients:
        list(clients.map(client, range(64)))
    assert store("Scan", TableName="busy")["Count"] == 64 * 3 + 1


def test_a_miss_by_name_and_arn_is_answered_even_by_a_server_that_picks_other_answers():
    service = Service()
    service.store.picks_other_answer = lambda: True
    client = Client(service)
    client.create("tbl")
    arn = client("DescribeTable", TableName="tbl")["Table"]["TableArn"]
    entry = {"Keys": [{"pk": {"S": "a"}}]}
    assert client("BatchGetItem", RequestItems={"tbl": entry, arn: entry})["Responses"] == {"tbl": []}
