"""Sizes that no record covers are not judged, and those beside them are."""

import pytest

from dynacheck.reference.actions import Delete, Get, Update
from dynacheck.reference.operations.batch_execute import BATCH_EXECUTE
from dynacheck.reference.operations.single import UPDATE_ITEM
from dynacheck.reference.operations.transact import TRANSACT_GET, TRANSACT_WRITE
from dynacheck.strategies.build import filled, scenario
from dynacheck.strategies.operations.carriers import changes, condition, send, table
from dynacheck.strategies.recipes import text_of
from dynacheck.strategies.tables import HASH, INDEXED, K0, index_keys, key


def examined(step, given, on=HASH):
    return scenario(step, on=on, given=given).examine()[0]


@pytest.mark.parametrize("operation", [UPDATE_ITEM, TRANSACT_WRITE, BATCH_EXECUTE])
def test_an_update_that_only_a_local_index_takes_over_the_limit(operation):
    update = Update(table("@a", INDEXED), key(INDEXED), changes("SET v = :v", {"S": text_of(100_000)}))
    exam = examined(send(operation, update), [filled(key(INDEXED) | index_keys(INDEXED), 200_000)], INDEXED)
    assert list(exam.unjudged) == ([] if operation is UPDATE_ITEM else ["transact.put-size-lsi"])


@pytest.mark.parametrize(("size", "unjudged"), [(300_000, []), (400_000, ["item.substitution-margin"])])
def test_large_values_in_a_statements_tests(size, unjudged):
    tests = condition("a <> :v AND b <> :v AND c <> :v", {"S": text_of(size)})
    assert list(examined(send(BATCH_EXECUTE, Delete(table(), K0, condition=tests)), [K0]).unjudged) == unjudged


@pytest.mark.parametrize(("count", "unjudged"), [(2, []), (3, ["batch-execute.large-answer"])])
def test_a_large_answer_to_a_batch_of_selects(count, unjudged):
    keys = [key(HASH, serial) for serial in range(count)]
    step = send(BATCH_EXECUTE, *(Get(table(), one) for one in keys))
    assert list(examined(step, [filled(one, 400_000) for one in keys]).unjudged) == unjudged


@pytest.mark.parametrize(("character", "doubted"), [("x", []), (None, ["transact.payload-margin"])])
def test_a_transactional_read_that_is_too_large_only_as_json(character, doubted):
    keys = [key(HASH, serial) for serial in range(9)]
    step = send(TRANSACT_GET, *(Get(table(), one) for one in keys))
    exam = examined(step, [filled(one, 400_000, character) for one in keys])
    assert [one.rule for one in exam.objections] == doubted and not exam.invalid


@pytest.mark.parametrize(("character", "doubted"), [("x", []), ('"', ["transact.payload-margin"])])
def test_a_transaction_whose_conditions_are_too_large_only_as_json(character, doubted):
    test = condition("a <> :v", {"S": text_of(300_000, character)})
    step = send(TRANSACT_WRITE, *(Delete(table(), key(HASH, serial), condition=test) for serial in range(8)))
    assert [one.rule for one in examined(step, []).objections] == doubted
