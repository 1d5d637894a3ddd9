"""Inputs of which there is no record fail no target, while their nearest neighbours are still judged."""

import json

import pytest

from dynacheck.reference.dialects import dialect_of
from dynacheck.reference.judge import judge
from dynacheck.reference.server import Service
from dynacheck.reference.tables import Contents
from dynacheck.strategies.build import nest
from dynacheck.strategies.tables import HASH
from support import Client, dynacheck, error, json_reply

KEY, TEXT = {"pk": {"S": "a"}}, {"S": "a"}
STORED = KEY | {"v": TEXT, "l": {"L": [TEXT]}, "m": {"M": {}}}
WHERE = "WHERE pk = 'a'"


def verdict(operation, body, reply):
    return judge({"tbl": Contents(HASH, {("a",): STORED})}, dialect_of("2012-08-10").request(operation, body), reply)


def unjudged(operation, body):
    return verdict(operation, body, json_reply(200, {})).exam.unjudged


def broken(*exchange):
    return [one.rule for one in verdict(*exchange).deviations if not one.cosmetic]


def statements(text, *parameters):
    entry = {"Statement": text} | ({"Parameters": list(parameters)} if parameters else {})
    return [("BatchExecuteStatement", {"Statements": [entry]}), ("ExecuteTransaction", {"TransactStatements": [entry]})]


def comparing(value):
    own = {"TableName": "tbl", "Key": KEY, "ConditionExpression": "v <> :v", "ExpressionAttributeValues": {":v": value}}
    classic = [("DeleteItem", own), ("TransactWriteItems", {"TransactItems": [{"Delete": own}]})]
    return classic + statements(f"DELETE FROM tbl {WHERE} AND v <> ?", value)


@pytest.mark.parametrize("innermost", [TEXT, {"M": {}}, {"L": []}])
@pytest.mark.parametrize("kind", "ML")
def test_a_value_of_33_levels_is_open_whatever_is_innermost(innermost, kind):
    assert all(unjudged(*asked) for asked in comparing(nest(innermost, kind * 32)))
    assert not any(unjudged(*asked) for asked in comparing(nest(innermost, kind * 33)))


def test_the_server_runs_a_write_whose_value_ends_in_an_empty_map_at_level_32():
    for operation, body in comparing(nest({"M": {}}, "M" * 31))[:2]:
        client = Client(Service())
        client.create("tbl", HASH, STORED)
        assert client.send(operation, body).status == 200 and client("GetItem", TableName="tbl", Key=KEY) == {}


@pytest.mark.parametrize(
    ("question", "text", "settled"),
    [
        ("statement.or", f"DELETE FROM tbl {WHERE} AND (v = 'a' OR v = 'b')", (" OR ", " AND ")),
        ("statement.remove-parent", f"UPDATE tbl REMOVE a.x {WHERE}", ("a.x", "m.x")),
        ("statement.remove-parent", f"UPDATE tbl REMOVE v[0] {WHERE}", ("v[0]", "l[5]")),
        ("statement.past-the-end", f"UPDATE tbl SET l[9] = 1, l[4] = 2 {WHERE}", ("l[4]", "l[0]")),
        ("statement.past-the-end", f"UPDATE tbl SET l[9] = 1 REMOVE l[1] {WHERE}", ("l[1]", "v")),
    ],
)
def test_a_statement_without_a_record(question, text, settled):
    assert [unjudged(*asked) for asked in statements(text)] == [[question]] * 2
    assert [unjudged(*asked) for asked in statements(text.replace(*settled))] == [[]] * 2


@pytest.mark.parametrize(("value", "is_open"), [("v", True), ("'a'", True), ("'b'", False)])
def test_returning_what_was_not_modified(value, is_open):
    asked = statements(f"UPDATE tbl SET v = {value} {WHERE} RETURNING MODIFIED NEW *")[0]
    assert bool(broken(*asked, json_reply(200, {"Responses": [{"TableName": "tbl"}]}))) != is_open


@pytest.mark.parametrize(("operation", "kind"), [("TransactWriteItems", "Delete"), ("TransactGetItems", "Get")])
def test_an_extra_key_attribute_is_refused_in_either_form(operation, kind):
    def body(key):
        return {"TransactItems": [{kind: {"TableName": "tbl", "Key": key}}]}

    assert broken(operation, body(KEY | {"v": TEXT}), error("ValidationException")) == []
    assert broken(operation, body(KEY | {"v": TEXT}), json_reply(200, {})) != []
    assert broken(operation, body({"pk": {"N": "1"}}), error("ValidationException")) != []


@pytest.mark.parametrize(("test", "rules"), [("attribute_not_exists", []), ("attribute_exists", ["update.key"])])
def test_a_false_condition_may_be_reported_before_a_key_update(test, rules):
    body = {"TableName": "tbl", "Key": KEY, "UpdateExpression": "REMOVE pk", "ConditionExpression": f"{test}(v)"}
    assert broken("UpdateItem", body, error("ConditionalCheckFailedException")) == rules
    assert broken("UpdateItem", body, json_reply(200, {})) == ["update.key"]
    for asked in statements(f"UPDATE tbl REMOVE pk {WHERE} AND {test}(v)"):
        assert bool(unjudged(*asked)) != bool(rules)


def test_a_saved_case_of_an_input_that_is_now_open_is_not_checked(tmp_path):
    body = {"Statements": [{"Statement": "UPDATE @a REMOVE a.x WHERE pk = 'a'"}]}
    case = {
        "format": 3,
        "id": "2012-08-10/statement.set-on-item/batch-execute-update-parent-accepted",
        "api": "2012-08-10",
        "tables": {"@a": {"key": [["pk", "S"]]}},
        "given": {"@a": [KEY]},
        "steps": [{"operation": "BatchExecuteStatement", "body": body}],
        "signature": {"operation": "BatchExecuteStatement", "rule": "statement.set-on-item", "symptom": "accepted"},
    }
    (path := tmp_path / "case.json").write_text(json.dumps(case))
    assert "1 not checked" in dynacheck("replay", "reference", path).output


@pytest.mark.parametrize("text", ["0e126", "0e-131", "1e2147483648"])
def test_an_accident_of_numbers_is_wording_in_every_operation(text):
    number = {"N": text}
    put, get = {"TableName": "tbl", "Item": KEY | {"v": number}}, {"TableName": "tbl", "Key": {"pk": number}}
    for operation, body in [
        *comparing(number),
        ("PutItem", put),
        ("GetItem", get),
        ("BatchWriteItem", {"RequestItems": {"tbl": [{"PutRequest": {"Item": put["Item"]}}]}}),
        ("BatchGetItem", {"RequestItems": {"tbl": {"Keys": [get["Key"]]}}}),
        ("TransactWriteItems", {"TransactItems": [{"Put": put}]}),
        ("TransactGetItems", {"TransactItems": [{"Get": get}]}),
    ]:
        found = verdict(operation, body, json_reply(200, {"Responses": [{}]})).deviations
        assert [one.rule[:7] for one in found if one.symptom == "accepted"] == ["number."], operation
        assert all(one.cosmetic for one in found if one.symptom == "accepted")
