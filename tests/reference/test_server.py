from concurrent.futures import ThreadPoolExecutor
from random import Random

import boto3
import pytest
import requests
from botocore.exceptions import ClientError

from dynacheck.reference.dialects import dialect_of
from dynacheck.reference.server import Chaos, Service, store
from dynacheck.reference.server.hooks import Hooks
from dynacheck.strategies.build import filled
from dynacheck.strategies.operations.batches import delete, keys, put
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
    assert sorted(first["Items"] + rest["Items"], key=lambda entry: entry["pk"]["S"]) == [
        {name: value for name, value in item.items() if name != "lsk"} for item in items
    ]
    assert "LastEvaluatedKey" not in rest


@pytest.mark.parametrize("select", [{}, {"Select": "SPECIFIC_ATTRIBUTES"}])
def test_a_local_index_fetches_what_it_does_not_project(select):
    client = Client()
    items = [key(PROJECTED, n) | index_keys(PROJECTED) | {"w": {"N": str(n)}} for n in range(4)]
    client.create("any", PROJECTED, key(PROJECTED, 9) | {"w": {"N": "9"}}, *items)
    found = scanned(client, IndexName="lsi", ProjectionExpression="w", **select)
    assert sorted(found, key=str) == [{"w": one["w"]} for one in items]
    assert not any("w" in entry for entry in scanned(client, IndexName="lsi"))


@pytest.mark.parametrize(
    ("api", "body"),
    [
        ("2012-08-10", {"Select": "COUNT", "ProjectionExpression": "v"}),
        ("2012-08-10", {"Select": "COUNT", "AttributesToGet": ["v"]}),
        ("2012-08-10", {"Select": "SPECIFIC_ATTRIBUTES"}),
        ("2011-12-05", {"Count": True, "AttributesToGet": ["v"]}),
    ],
)
def test_a_projection_goes_only_with_specific_attributes(api, body):
    client = Client(api=api)
    client.create("any")
    assert client.send("Scan", {"TableName": "any", **body}).code == "ValidationException"


@pytest.mark.parametrize(
    ("operation", "body", "named"),
    [
        ("UpdateTable", {"BillingMode": "PAY_PER_REQUEST"}, "BillingMode"),
        ("Scan", {"ScanFilter": {}}, "ScanFilter"),
        ("Query", {"KeyConditions": {}}, "KeyConditions"),
        ("GetResourcePolicy", {}, "GetResourcePolicy"),
        ("RestoreTableFromBackup", {}, "RestoreTableFromBackup"),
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
    direct = Client(dynacheck_server.service)
    direct.create("busy")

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
    assert direct("Scan", TableName="busy")["Count"] == 64 * 3 + 1


def test_a_miss_by_name_and_arn_is_answered_even_by_a_server_that_picks_other_answers():
    service = Service()
    service.store.picks_other_answer = lambda: True
    client = Client(service)
    client.create("tbl")
    arn = client("DescribeTable", TableName="tbl")["Table"]["TableArn"]
    entry = {"Keys": [{"pk": {"S": "a"}}]}
    assert client("BatchGetItem", RequestItems={"tbl": entry, arn: entry})["Responses"] == {"tbl": []}


def scanned(client, **body):
    page = client("Scan", TableName="any", Limit=3, **body)
    more = page.get("LastEvaluatedKey")
    return page["Items"] + (scanned(client, **body | {"ExclusiveStartKey": more}) if more else [])


@pytest.mark.parametrize("chaos", [Chaos(), Chaos(stale=0.5)], ids=["current", "stale"])
def test_the_kept_order_scans_as_sorting_everything_does(chaos):
    class SortsEverything(Hooks):
        """Any subclass is taken for a fault."""

    chance, clients = Random(0), [Client(Service(chaos)), Client(Service(chaos, SortsEverything()))]
    for client in clients:
        client.create("any", PROJECTED)
    for _ in range(60):
        chosen = key(PROJECTED, chance.randrange(20))
        write = chance.choice([delete(chosen), put(chosen), put(chosen | index_keys(PROJECTED, chance.randrange(4)))])
        seen = []
        for client in clients:
            client("BatchWriteItem", RequestItems={"any": [write]})
            seen.append([scanned(client), scanned(client, IndexName="gsi")])
        assert seen[0] == seen[1]
    assert all(len(items) > 3 for items in seen[0])


def test_an_index_is_added_to_stored_items_and_deleted():
    client, item = Client(), ITEMS[0] | {"colour": {"S": "red"}}
    client.create("any", HASH, item, ITEMS[1], ITEMS[2] | {"colour": {"N": "1"}})
    index = {
        "IndexName": "colours",
        "KeySchema": [{"AttributeName": "colour", "KeyType": "HASH"}],
        "Projection": {"ProjectionType": "ALL"},
    }
    create = {
        "TableName": "any",
        "AttributeDefinitions": [{"AttributeName": "colour", "AttributeType": "S"}],
        "GlobalSecondaryIndexUpdates": [{"Create": index}],
    }
    remove = {"TableName": "any", "GlobalSecondaryIndexUpdates": [{"Delete": {"IndexName": "colours"}}]}

    client("UpdateTable", **create)
    assert scanned(client, IndexName="colours") == [item]
    assert "already exists" in client.send("UpdateTable", create).message

    described = client("UpdateTable", **remove)["TableDescription"]
    assert "GlobalSecondaryIndexes" not in described and len(described["AttributeDefinitions"]) == 1
    assert client.send("Scan", {"TableName": "any", "IndexName": "colours"}).status == 400
    assert client.send("UpdateTable", remove).code == "ResourceNotFoundException"


def test_tags_and_encryption_are_taken():
    created = Client()(
        "CreateTable",
        TableName="any",
        KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "pk", "AttributeType": "S"}],
        BillingMode="PAY_PER_REQUEST",
        Tags=[{"Key": "team", "Value": "a"}],
        SSESpecification={"Enabled": True},
    )
    assert created["TableDescription"]["TableStatus"] == "ACTIVE"


def test_a_retry_loop_gets_past_a_key_that_is_deferred_a_few_times(dynacheck_server):
    service, session = dynacheck_server.service, boto3.Session("dummy", "dummy", region_name="us-east-1")
    Client(service).create("any")
    table = session.resource("dynamodb", endpoint_url=dynacheck_server.url).Table("any")
    with service.leaving_unprocessed("any", ITEMS[0], ITEMS[7], times=3), table.batch_writer() as writer:
        for item in ITEMS:
            writer.put_item({"pk": item["pk"]["S"]})
    assert table.scan()["Count"] == len(ITEMS)
    assert service.injected == {"unprocessed": 6}


@pytest.mark.parametrize(
    ("table", "held", "times", "problem"),
    [
        ("other", ITEMS[0], None, "no table 'other'"),
        ("any", {"pk": "k0"}, None, "no key of the table"),
        ("any", {"pk": {"N": "1"}}, None, "no key of the table"),
        ("any", ITEMS[0] | {"v": {"S": "a"}}, None, "no key of the table"),
        ("any", ITEMS[0], 0, "at least 1"),
    ],
)
def test_what_would_defer_nothing_is_refused(table, held, times, problem):
    client = Client()
    client.create("any")
    with pytest.raises(ValueError, match=problem), client.service.leaving_unprocessed(table, held, times=times):
        pass


def test_data_is_arranged_without_chaos_and_is_then_never_stale():
    client = Client(Service(Chaos(stale=1, create_seconds=600, throughput=True)))
    large = [expand(filled(one, 200 * 1024)) for one in ITEMS[1:5]]
    with client.service.without_chaos():
        client.create("any", SLOW_WRITES, ITEMS[0], *large)
    assert client("GetItem", TableName="any", Key=ITEMS[0]) == {"Item": ITEMS[0]}
    assert not client.service.injected

    client("DeleteItem", TableName="any", Key=ITEMS[0])
    assert client("GetItem", TableName="any", Key=ITEMS[0]) == {"Item": ITEMS[0]}
    assert client("BatchWriteItem", RequestItems={"any": list(map(put, large[:3]))})["UnprocessedItems"]
    assert client.service.injected == {"stale": 1, "throughput": 1}


@pytest.mark.parametrize("kind", ["throttle", "errors", "conflicts"])
def test_each_injected_failure_is_counted(kind):
    client = Client(Service(Chaos(**{kind: 0.5})))
    with client.service.without_chaos():
        client.create("any", HASH, *ITEMS)
    failed = sum(client.send("PutItem", {"TableName": "any", "Item": item}).status != 200 for item in ITEMS)
    assert failed and client.service.injected == {kind: failed}


def test_old_versions_and_tokens_do_not_pile_up(monkeypatch):
    monkeypatch.setattr(store, "_KEYS_WITH_A_PAST", 5)
    monkeypatch.setattr(store, "_TOKENS_KEPT", 5)
    client = Client(Service(Chaos(stale=1)))
    client.create("any")
    for number, item in enumerate(ITEMS):
        writes = [{"Put": {"TableName": "any", "Item": item}}]
        client("TransactWriteItems", TransactItems=writes, ClientRequestToken=str(number))
    assert list(client.service.store.state.tokens) == ["20", "21", "22", "23", "24"]
    assert sorted(scanned(client), key=ITEMS.index) == ITEMS[:-5]


def test_a_scan_takes_any_large_limit():
    client = Client()
    client.create("any", HASH, *ITEMS)
    assert client("Scan", TableName="any", Limit=10**30)["Count"] == len(ITEMS)
