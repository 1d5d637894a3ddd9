"""A write that got a server error or no answer may happen at any later time."""

from dataclasses import replace
from itertools import count

import pytest

from dynacheck.conformance.engine import Run
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.reference.actions import Update
from dynacheck.reference.http import Reply
from dynacheck.reference.operations.single import UPDATE_ITEM
from dynacheck.reference.server import Service
from dynacheck.strategies.build import scenario
from dynacheck.strategies.operations.batches import delete, put, read, write
from dynacheck.strategies.operations.carriers import changes, send, table
from dynacheck.strategies.tables import HASH, K0, K1, NEW, OLD
from support import error, fault, ids, run_jobs

FAILED, TIMED_OUT = error("InternalServerError", status=500), Reply(0, b"no answer in time", timed_out=True)
WRITES = ("PutItem", "UpdateItem", "DeleteItem", "BatchWriteItem", "TransactWriteItems", "BatchExecuteStatement")
JOBS = ["write.effect", "write.put-replaces", "update.upsert", "update.add", "item.return-all", "transact.commit"]


def late(fails, delay, answer=FAILED, hooks=None):
    """A write for which `fails` holds is carried out just before the request that comes `delay` later."""
    serials, due = count(), {}

    def exchange(request, proceed):
        serial = next(serials)
        if serial in due:
            proceed(due.pop(serial))
        if request.operation in WRITES and fails(request):
            due[serial + delay] = request
            return answer
        return proceed(request)

    service = Service(fault=hooks)
    service.hooks.exchange = exchange
    return service


def one_in(number):
    writes = count(1)
    return lambda _: next(writes) % number == 0


def first(text):
    seen = count()
    return lambda request: text in request.body and next(seen) == 0


@pytest.mark.parametrize("delay", [2, 5, 17])
def test_late_writes_are_no_finding(delay):
    report = run_jobs(late(one_in(19), delay), JOBS)
    assert (ids(report), report.exit_code) == ([], 0) and report.totals.passing_errors


def test_they_hide_no_defect():
    report = run_jobs(late(one_in(19), 5, hooks=fault("merges-puts")), ["write.put-replaces", "write.effect"])
    assert report.exit_code == 1 and {one.rule for one in report.findings} == {"write.put-replaces"}


@pytest.mark.parametrize("answer", [FAILED, TIMED_OUT], ids=["error", "timeout"])
@pytest.mark.parametrize("delay", range(2, 8))
def test_an_arranging_write_may_be_late_too(answer, delay):
    steps = scenario(write(delete(K0), put(K1 | NEW)), read(K0, ConsistentRead=True), write(put(K0)), given=[K0 | OLD])
    with Run(Target(Settings(url="reference"), late(first(b'"old"'), delay, answer))) as session:
        outcome = session.play(steps)
    assert (outcome.sightings, outcome.obstacle, set(outcome.judged)) == ([], None, {0, 1, 2})


@pytest.mark.parametrize("delay", range(4, 10))
def test_an_update_that_a_late_write_makes_possible_is_not_wrongly_accepted(delay):
    add = send(UPDATE_ITEM, Update(table(), K0, changes("ADD v :v", {"N": "1"})))
    steps = scenario(write(put(K0 | {"v": {"N": "77"}})), write(put(K0 | NEW)), add)
    with Run(Target(Settings(url="reference"), late(first(b'"77"'), delay))) as session:
        assert session.play(steps).sightings == []


@pytest.mark.parametrize("delay", [12, 10**6])
def test_writes_that_always_fail_on_a_deleted_table_leave_its_successor_to_be_judged(delay):
    def on_former_items(request):
        return request.operation == "BatchWriteItem" and b'"old"' in request.body

    steps = scenario(write(put(K0 | {"w": {"N": "1"}})), on=replace(HASH, predecessor="same"), given=[K0 | NEW])
    with Run(Target(Settings(url="reference"), late(on_former_items, delay, hooks=fault("merges-puts")))) as session:
        outcome = session.play(steps)
    assert outcome.obstacle is None and [one.deviation.symptom for one in outcome.sightings] == ["altered"]
