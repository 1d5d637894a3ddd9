"""Answers that the records allow and the bundled server never gives, each beside one that they forbid."""

import pytest

from dynacheck.reference.dialects import dialect_of
from dynacheck.reference.judge import audit, judge
from dynacheck.reference.tables import Contents
from dynacheck.strategies.tables import HASH
from support import error, json_reply

A, B, MISFIT = {"pk": {"S": "a"}}, {"pk": {"S": "b"}}, {"pk": {"N": "1"}}
STATE = {"tbl": Contents(HASH, {("a",): A}), "tbl2": Contents(HASH, {("a",): A})}
VALIDATION = error("ValidationException")
TOTAL = {"ReturnConsumedCapacity": "TOTAL"}


def verdict(operation, body, reply, state=STATE):
    request = dialect_of("2012-08-10").request(operation, body)
    return judge(state, request, json_reply(200, reply) if isinstance(reply, dict) else reply)


def broken(*exchange):
    return [deviation.rule for deviation in verdict(*exchange).deviations if not deviation.cosmetic]


def gets(table, *keys):
    return "TransactGetItems", {"TransactItems": [{"Get": {"TableName": table, "Key": key}} for key in keys]}


def batch(*texts):
    return "BatchExecuteStatement", {"Statements": [{"Statement": text} for text in texts], **TOTAL}


def together(*texts):
    return "ExecuteTransaction", {"TransactStatements": [{"Statement": text} for text in texts], **TOTAL}


def removal(key):
    return "UpdateItem", {"TableName": "tbl", "Key": key, "UpdateExpression": "REMOVE v", **TOTAL}


def cancelled(*codes):
    reasons = [{"Code": code} for code in codes]
    return json_reply(400, {"__type": "x#TransactionCanceledException", "CancellationReasons": reasons})


def costs(*tables):
    return {"ConsumedCapacity": [{"TableName": table, "CapacityUnits": 1} for table in tables]}


FREE = {"ConsumedCapacity": {"TableName": "tbl", "CapacityUnits": 0}}
DELETE, INSERT = "DELETE FROM tbl WHERE pk = 'a'", "INSERT INTO tbl2 VALUE {'pk': 'a'}"
ONE_FAILED = {"Responses": [{"TableName": "tbl"}, {"TableName": "tbl2", "Error": {"Code": "DuplicateItem"}}]}
ABSENT_TABLE = "DELETE FROM gone WHERE pk = 'a'"
EMPTY_KEY = "DELETE FROM tbl WHERE pk = ''"
SELECT = "ExecuteTransaction", {"TransactStatements": [{"Statement": "SELECT * FROM tbl WHERE pk = 'a'"}]}
CONFLICT = error("TransactionConflictException")
PAIRS = {
    "get.items": ((*removal(A), CONFLICT), ("GetItem", {"TableName": "tbl", "Key": A}, CONFLICT)),
    "execute-transaction.responses": (
        (*SELECT, {"Responses": [{"Item": A}]}),
        (*SELECT, {"Responses": [{"Item": A, "TableName": "tbl"}]}),
    ),
    "transact-get.key": ((*gets("tbl", MISFIT, MISFIT), VALIDATION), (*gets("tbl", MISFIT, A), VALIDATION)),
    "transact-get.missing-table": ((*gets("gone", A, A), VALIDATION), (*gets("gone", A, B), VALIDATION)),
    "item.capacity": ((*removal(B), FREE), (*removal(A), FREE)),
    "batch-execute.capacity": (
        (*batch(DELETE, INSERT), ONE_FAILED | costs("tbl")),
        (*batch(DELETE, INSERT), ONE_FAILED | costs("tbl", "tbl2")),
    ),
    "execute-transaction.capacity": (
        (*together("EXISTS(SELECT * FROM tbl WHERE pk = 'a' AND v IS MISSING)"), {"Responses": []}),
        (*together(DELETE), {"Responses": []}),
    ),
    "execute-transaction.missing-table": (
        (*together("EXISTS(SELECT * FROM tbl WHERE pk = 1 AND v IS MISSING)", ABSENT_TABLE), VALIDATION),
        (*together(DELETE, ABSENT_TABLE), VALIDATION),
    ),
    "execute-transaction.cancel": (
        (*together(INSERT), cancelled("DuplicateItem")),
        (*together(INSERT), cancelled("DuplicateItemException")),
    ),
}


@pytest.mark.parametrize("rule", PAIRS)
def test_pair(rule):
    lawful, unlawful = PAIRS[rule]
    assert broken(*lawful) == []
    assert broken(*unlawful) == [rule]


def test_an_empty_key_in_a_statement_may_be_refused_in_any_form():
    entry = {"Error": {"Code": "ValidationError", "Message": "any"}}
    for reply in (VALIDATION, {"Responses": [entry]}, {"Responses": [entry | {"TableName": "tbl"}]}):
        assert broken("BatchExecuteStatement", {"Statements": [{"Statement": EMPTY_KEY}]}, reply) == []
    assert broken(*together(EMPTY_KEY), VALIDATION) == broken(*together(EMPTY_KEY), cancelled("ValidationError")) == []
    assert broken(*together(EMPTY_KEY), {"Responses": []}) == ["statement.key-empty"]


@pytest.mark.parametrize(("first", "may_commit"), [(json_reply(500, {}), True), (None, False)])
def test_a_transaction_that_failed_may_commit_while_its_copy_is_held_off(first, may_commit):
    body = {"TransactItems": [{"Put": {"TableName": "tbl", "Item": B}}], "ClientRequestToken": "t"}
    state = STATE
    if first:
        failed = verdict("TransactWriteItems", body, first)
        assert audit(failed, {"tbl": [A]})
        state = failed.after
    held_off = verdict("TransactWriteItems", body, error("TransactionInProgressException"), state)
    assert audit(held_off, {"tbl": [A, B]}) == may_commit


def writes(*entries):
    return "TransactWriteItems", {"TransactItems": [{"Delete": entry} for entry in entries]}


def test_an_empty_key_on_a_missing_table_may_be_reported_as_a_misfit():
    assert broken(*writes({"TableName": "gone", "Key": {}}), cancelled("ValidationError")) == []
    assert broken(*writes({"TableName": "gone", "Key": A}), cancelled("ValidationError")) != []


def test_only_the_recorded_flaws_of_a_request_beat_a_missing_table():
    def beside_a_missing_table(**flaw):
        entries = {"TableName": "gone", "Key": A}, {"TableName": "tbl", "Key": A, **flaw}
        return broken(*writes(*entries), error("ResourceNotFoundException"))

    assert beside_a_missing_table(ReturnValuesOnConditionCheckFailure="none") == []
    assert beside_a_missing_table(ConditionExpression="a =") == ["transact.order-request-first"]


def test_two_spellings_of_a_key_may_be_refused_before_their_table_is_missed():
    def read(*numbers):
        return "BatchGetItem", {"RequestItems": {"gone": {"Keys": [{"pk": {"N": text}} for text in numbers]}}}

    assert broken(*read("1", "1e0"), VALIDATION) == []
    assert broken(*read("1", "2e0"), VALIDATION) == ["get.missing-table"]


@pytest.mark.parametrize(
    ("others", "codes"),
    [
        ([ABSENT_TABLE], ["ResourceNotFound"]),
        (["DELETE FROM tbl2 WHERE pk = 1"], ["ValidationError"]),
        (["DELETE FROM tbl2 WHERE pk = 'a'"] * 2, ["None", "None"]),
    ],
)
def test_an_update_that_is_too_large_may_be_marked_beside_another_flaw(others, codes):
    def beside_the_others(size):
        state = STATE | {"tbl": Contents(HASH, {("a",): A | {"f": {"S": "x" * size}}})}
        request = together("UPDATE tbl SET c = f WHERE pk = 'a'", *others)
        return broken(*request, cancelled("ValidationError", *codes), state)

    assert beside_the_others(300_000) == [] and beside_the_others(3) != []


def test_other_words_are_not_taken_for_those_of_an_open_flaw():
    item = {"pk": {"S": ""}, "v": {"N": "ten"}}
    request = "BatchWriteItem", {"RequestItems": {"gone": [{"PutRequest": {"Item": item}}]}}
    found = verdict(*request, error("ValidationException", "other words")).deviations
    assert [one.symptom for one in found if one.rule == "number.syntax"] == ["wording"]


@pytest.mark.parametrize("label", ["tbl", "arn:aws:dynamodb:us-east-1:000000000000:table/tbl"])
def test_one_misfit_key_twice_may_be_refused_as_a_duplicate(label):
    def twice(other):
        return broken(*writes({"TableName": "tbl", "Key": MISFIT}, {"TableName": label, "Key": other}), VALIDATION)

    assert twice(MISFIT) == [] and twice({"pk": {"N": "2"}}) != []


def update(expression, **members):
    return "UpdateItem", {"TableName": "tbl", "Key": A, "UpdateExpression": expression, **members}


def projected(expression):
    return "BatchGetItem", {"RequestItems": {"tbl": {"Keys": [A], "ProjectionExpression": expression}}}


ONE = {"ExpressionAttributeValues": {":v": {"N": "1"}}}
BOUNDS = {"ExpressionAttributeValues": {":a": {"S": "\U00010000"}, ":b": {"S": "\uffff"}}}
OPEN_TEXTS = [
    "SELECT * FROM tbl WHERE pk IN ['a']",
    "SELECT * FROM tbl WHERE pk = 'a' AND pk = 'a'",
    "DELETE FROM tbl WHERE 'a' = pk",
    f"{DELETE};\r\n",
    f"{DELETE} AND 1 IN l",
    f"{DELETE} AND flag",
    "INSERT INTO tbl VALUE {'pk': 'b', 'x': MISSING}",
    "INSERT INTO tbl VALUE {'pk': 'b', '1': 0e126}",
    "UPDATE tbl SET n = 9e125 + 9e125 WHERE pk = 'absent'",
    "UPDATE tbl SET x = -00 WHERE pk = 'a'",
    "UPDATE tbl SET m[''] = 1 WHERE pk = 'a'",
]
OPEN_REQUESTS = [
    *map(together, OPEN_TEXTS),
    *map(projected, ["size", "  ", "#"]),
    *map(update, ["REMOVE remove", "REMOVE(n)"]),
    *(update(text, **ONE) for text in ["ADD remove :v", "ADD n(:v)", "SET n = :v + remove"]),
    update("REMOVE v", ConditionExpression=":v < remove", **ONE),
    update("REMOVE v", ConditionExpression="s BETWEEN :a AND :b", **BOUNDS),
]


@pytest.mark.parametrize("asked", OPEN_REQUESTS, ids=str)
def test_a_spelling_that_is_not_on_record_may_be_accepted_or_refused(asked):
    assert broken(*asked, {}) == broken(*asked, VALIDATION) == []


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("SELECT * FROM tbl WHERE pk > 'a'", "execute-transaction.select-key"),
        ("SELECT * FROM tbl WHERE begins_with(pk, 'a')", "execute-transaction.select-key"),
        ("DELETE FROM tbl WHERE pk IN ['a']", "execute-transaction.key"),
        (f"{DELETE} AND pk > 'a' RETURNING ALL OLD *", "execute-transaction.returning"),
    ],
)
def test_other_tests_of_a_key_do_not_stand_for_it(text, rule):
    assert broken(*together(text), {}) == [rule]


def test_a_keyword_is_ascii():
    assert broken(*update("\u017fET n = :v", **ONE), {}) == ["update.syntax"]


@pytest.mark.parametrize(("value", "rules"), [("9e125", []), ("1", ["write.missing-table"])])
def test_a_sum_of_two_values_may_overflow_before_its_table_is_missed(value, rules):
    asked = update("SET n = :v + :v", TableName="gone", ExpressionAttributeValues={":v": {"N": value}})
    assert broken(*asked, VALIDATION) == rules


def test_a_transaction_that_is_cancelled_in_an_open_corner_must_still_change_nothing():
    asked = together(DELETE, "UPDATE tbl2 SET m[''] = 1 WHERE pk = 'a'")
    for left, rules in [([A], []), ([], ["execute-transaction.cancel"])]:
        refused = verdict(*asked, cancelled("None", "ValidationError"))
        assert refused.exam.unjudged and audit(refused, {"tbl": left, "tbl2": [A]}) is bool(left)
        assert [deviation.rule for deviation in refused.deviations] == rules


@pytest.mark.parametrize(
    ("tables", "rules"), [(["tbl"], []), (["tbl", "tbl2"], []), (["tbl2"], ["batch-execute.capacity"])]
)
def test_an_open_price_in_one_table_leaves_the_other_judged(tables, rules):
    operation, body = batch("SELECT * FROM tbl WHERE pk = 'a'", "SELECT * FROM tbl2 WHERE pk = 'b'")
    body["Statements"][0]["ConsistentRead"] = True
    reply = {"Responses": [{"TableName": "tbl", "Item": A}, {"TableName": "tbl2"}], **costs(*tables)}
    assert broken(operation, body, reply) == rules


@pytest.mark.parametrize(("metrics", "rules"), [(None, []), ({}, []), ({"tbl": [{}]}, ["transact.metrics"])])
def test_a_transaction_reports_no_collection_without_a_local_index(metrics, rules):
    body = {"TransactItems": [{"Put": {"TableName": "tbl", "Item": B}}], "ReturnItemCollectionMetrics": "SIZE"}
    assert broken("TransactWriteItems", body, {"ItemCollectionMetrics": metrics}) == rules
