"""The bundled server has AWS's limits, and says so when a limit is its own."""

import pytest

from dynacheck.conformance.runner.client import definition_of
from dynacheck.reference.tables import Attribute, Index, Table
from dynacheck.strategies.explore.chance import Chance, seeded
from dynacheck.strategies.explore.data.schemas import with_many_indexes
from dynacheck.strategies.tables import HASH, RANGE
from support import Client

ITEM = {"pk": {"S": "a"}, "sk": {"S": "b"}, "flag": {"S": "x"}}
OWN = "dynacheck's server does not implement"


@pytest.fixture
def client():
    client = Client()
    client.create("tbl", RANGE, ITEM)
    return client


def create(client, table=HASH, **members):
    return client.send("CreateTable", {"TableName": "new", **definition_of(table, False, False), **members})


def indexed(count, local=False):
    own = [Attribute(f"i{serial}", "S") for serial in range(count)]
    return Table(RANGE.key, tuple(Index(f"ix{one.name}", (*RANGE.key[:local], one), local, ()) for one in own))


@pytest.mark.parametrize(
    "where",
    [
        "(pk = 'a' AND sk = 'b' AND flag = '{}')",
        "(pk = 'a' AND sk = 'b') AND flag = '{}'",
        "((sk = 'b')) AND (flag = '{}' AND (pk = 'a'))",
    ],
)
def test_a_key_may_stand_in_parentheses(client, where):
    for flag, code in [("y", "ConditionalCheckFailed"), ("x", None)]:
        statement = {"Statement": f"DELETE FROM tbl WHERE {where.format(flag)}"}
        [entry] = client("BatchExecuteStatement", Statements=[statement])["Responses"]
        assert entry.get("Error", {}).get("Code") == code
    assert client("Scan", TableName="tbl")["Items"] == []


@pytest.mark.parametrize(
    "text",
    [
        "SELECT * FROM tbl WHERE pk IN ['a'] AND sk = 'b'",
        "DELETE FROM tbl WHERE 'a' = pk AND sk = 'b'",
        "UPDATE tbl REMOVE v, w WHERE pk = 'a' AND sk = 'b'",
        "FROM tbl WHERE pk = 'a' AND sk = 'b' SET v = 1",
        "UPDATE tbl SET v = +5 WHERE pk = 'a' AND sk = 'b'",
    ],
)
def test_a_statement_that_it_cannot_read_is_not_refused_in_the_words_of_aws(client, text):
    [entry] = client("BatchExecuteStatement", Statements=[{"Statement": text}])["Responses"]
    whole = client.send("ExecuteTransaction", {"TransactStatements": [{"Statement": text}]})
    assert entry["Error"]["Message"].startswith(OWN) and OWN in whole.body.decode()


def test_nor_is_anything_else_that_aws_may_accept(client):
    one = {"TableName": "tbl", "Key": {name: ITEM[name] for name in ("pk", "sk")}}
    several = {"IndexName": "gsi", "KeySchema": [{"AttributeName": name, "KeyType": "HASH"} for name in ("pk", "sk")]}
    for reply in [
        client.send("UpdateItem", one | {"UpdateExpression": "REMOVE size"}),
        client.send("GetItem", one | {"ProjectionExpression": "size"}),
        client.send("UpdateTable", {"TableName": "tbl", "GlobalSecondaryIndexUpdates": [{"Update": {}}]}),
        create(client, RANGE, GlobalSecondaryIndexes=[several]),
        create(client, DeletionProtectionEnabled=True),
    ]:
        assert reply.message.startswith(OWN)


def test_members_that_ask_for_nothing_are_taken(client):
    defaults = {"DeletionProtectionEnabled": False, "StreamSpecification": {"StreamEnabled": False}}
    assert create(client, TableClass="CHEAP").code == "ValidationException"
    assert create(client, TableClass="STANDARD", **defaults).status == 200


@pytest.mark.parametrize(("quota", "local"), [(20, False), (5, True)])
def test_the_quotas_of_indexes(client, quota, local):
    assert create(client, indexed(quota + 1, local)).code == "ValidationException"
    assert create(client, indexed(quota, local)).status == 200


def test_no_index_is_added_beyond_the_quota(client):
    create(client, indexed(20))
    more = definition_of(indexed(21), False, False)
    update = {"AttributeDefinitions": more["AttributeDefinitions"], "TableName": "new"}
    update["GlobalSecondaryIndexUpdates"] = [{"Create": more["GlobalSecondaryIndexes"][-1]}]
    assert client.send("UpdateTable", update).code == "LimitExceededException"


def test_exploration_reaches_the_quotas_and_stays_within_them():
    tables = [with_many_indexes(Chance(seeded(seed))) for seed in range(30)]
    for quota, local in [(20, False), (5, True)]:
        assert max(sum(one.local == local for one in table.indexes) for table in tables) == quota
    assert {create(Client(), table).status for table in tables} == {200}
