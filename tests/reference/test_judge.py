"""Good and bad replies in pairs, written out here so that the judge is not only held against our own server."""

import pytest

from dynacheck.reference.apis import APIS
from dynacheck.reference.dialects import dialect_of
from dynacheck.reference.judge import judge
from dynacheck.reference.tables import Contents
from dynacheck.strategies import sweep
from dynacheck.strategies.build import scenario, translate
from dynacheck.strategies.operations.batches import delete, keys, put, write
from dynacheck.strategies.tables import HASH, NUMBER
from support import error, json_reply

A, B = {"pk": {"S": "a"}}, {"pk": {"S": "b"}}
OLD, NEW = A | {"v": {"S": "old"}}, A | {"v": {"S": "new"}}
ONE = {"pk": {"N": "1"}}
STATE = {"tbl": Contents(HASH, {("a",): OLD}).after({("a",): NEW}), "num": Contents(NUMBER, {("1",): ONE})}
VALIDATION, NOT_FOUND = error("ValidationException"), error("ResourceNotFoundException")


def broken(tables, reply, api="2012-08-10"):
    operation = "BatchGetItem" if isinstance(next(iter(tables.values())), dict) else "BatchWriteItem"
    dialect = dialect_of(api)
    request = dialect.request(*dialect.translate(operation, {"RequestItems": tables}, {"tbl": HASH}))
    verdict = judge(STATE, request, json_reply(200, reply) if isinstance(reply, dict) else reply, api)
    return [deviation.rule for deviation in verdict.deviations if not deviation.cosmetic]


def items(*found, table="tbl", **left):
    return {"Responses": {table: list(found)}, "UnprocessedKeys": left}


PAIRS = {
    "get.consistent-read": (({"tbl": {"Keys": [A]}}, items(OLD)), ({"tbl": keys(A)}, items(OLD))),
    "get.items": (({"tbl": {"Keys": [A, B]}}, items()), ({"tbl": {"Keys": [A, B]}}, items(OLD, NEW))),
    "get.progress": (({"tbl": keys(A, B)}, items(tbl=keys(A))), ({"tbl": keys(A)}, items(tbl=keys(A)))),
    "get.unprocessed-shape": (
        ({"tbl": keys(A, B)}, items(NEW, tbl=keys(B))),
        ({"tbl": keys(A, B)}, items(NEW, tbl={"Keys": [B]})),
    ),
    "get.duplicate-key": (
        ({"num": keys(ONE, {"pk": {"N": "1.0"}})}, items(ONE, table="num")),
        ({"num": keys(ONE, ONE)}, items(ONE, table="num")),
    ),
    "write.unprocessed": (
        ({"tbl": [put(NEW), delete(B)]}, {"UnprocessedItems": {"tbl": [delete(B)]}}),
        ({"tbl": [put(NEW), delete(B)]}, {"UnprocessedItems": {"tbl": [put(OLD)]}}),
    ),
    "order.table-before-keys": (({"tbl": [put({})], "gone": [put(A)]}, VALIDATION), ({"gone": [put({})]}, VALIDATION)),
    "order.values-before-table": (
        ({"gone": [put({"pk": {"S": ""}})]}, NOT_FOUND),
        ({"gone": [put({"pk": {"N": "x"}})]}, NOT_FOUND),
    ),
    "write.effect": (({"tbl": [put(A)]}, error("ThrottlingException")), ({"tbl": [put(A)]}, VALIDATION)),
}


@pytest.mark.parametrize("rule", PAIRS)
def test_pair(rule):
    good, bad = PAIRS[rule]
    assert broken(*good) == []
    assert broken(*bad) == [rule]


def test_what_one_api_forbids_another_may_leave_open():
    everything_back = {"UnprocessedItems": {"tbl": [put(A)]}, "Responses": {}}
    assert broken({"tbl": [put(A)]}, everything_back, "2011-12-05") == []
    assert "write.none-processed" in broken({"tbl": [put(A)]}, everything_back)


@pytest.mark.parametrize("denial", [error("AccessDeniedException"), error("ValidationException", status=403)], ids=str)
@pytest.mark.parametrize("api", ["2012-08-10", "appsync"])
def test_an_authorisation_error_is_no_correct_rejection(denial, api):
    request = dialect_of(api).request(
        *dialect_of(api).translate("BatchWriteItem", {"RequestItems": {"tbl": [put(A), put(A)]}}, {})
    )
    verdict = judge(STATE, request, denial, api)
    assert verdict.answer.outcome == "denial" and "write.duplicate-key" not in verdict.deviations.checked


@pytest.mark.parametrize("api", APIS)
def test_the_short_way_for_plain_items_changes_nothing(api, monkeypatch):
    widest = {"pk": {"S": "🐢" * 255}} | {f"{n:🐢<255}": {"S": "🐢" * 255} for n in range(40)}
    edges = [scenario(write(put(dict(list(widest.items())[:count])))) for count in (30, 41)]
    fixed = [one for group in sweep(api).values() for one in group if not one.is_large]
    everything = [*fixed, *(translate(one, api) for one in edges)]
    short = [one.examine() for one in everything]
    for module in ("items.values", "model.shapes", "model.attributes"):
        monkeypatch.setattr(f"dynacheck.reference.{module}.is_plain", lambda _: False)
    assert [one.examine() for one in everything] == short
