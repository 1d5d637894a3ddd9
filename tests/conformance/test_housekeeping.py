"""The run's tables are ready when they are needed, and hold what a scenario expects."""

from dataclasses import replace
from itertools import cycle, repeat
from types import NoneType

import pytest

from dynacheck.conformance.engine import Run
from dynacheck.conformance.runner import Pace, Session
from dynacheck.conformance.runner.client import TableClient, TableError
from dynacheck.conformance.runner.outcome import Unsupported
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.reference.server import Chaos, Service
from dynacheck.strategies.build import filled, scenario
from dynacheck.strategies.operations.batches import put, read, write
from dynacheck.strategies.tables import HASH, INDEXED, K0, K1, PLAIN, RANGE, index_keys, key
from support import Tampering, body_of, error, json_reply


@pytest.fixture
def open_session():
    def opened(tamper, create_seconds=0):
        service = Service(Chaos(create_seconds=create_seconds), Tampering(tamper))
        session = Session(Target(Settings(url="reference"), service).__enter__(), "2012-08-10")
        session.open()
        sessions.append(session)
        return session

    sessions = []
    yield opened
    for session in sessions:
        session.target.__exit__()


def test_a_fresh_table_was_created_before_it_is_asked_for_also_after_a_restart(open_session):
    created = []

    def tamper(request, proceed):
        if request.operation == "CreateTable":
            created.append(body_of(request)["TableName"])
        return proceed(request)

    def is_ready_made(table):
        before = list(created)
        outcome = session.play(scenario(write(put(key(table))), on=table), Pace.TRIAL, fresh=True)
        return outcome.names.tables["@a"] in before

    session = open_session(tamper, create_seconds=0.2)
    session.keep_spares([HASH, RANGE])
    assert all(map(is_ready_made, [HASH, HASH, RANGE, RANGE]))
    session.pool.forget()
    assert [is_ready_made(HASH), is_ready_made(RANGE)] == [False, True]


def test_spares_are_given_up_once_one_cannot_be_made(open_session):
    refusals = []

    def tamper(request, proceed):
        if request.operation == "CreateTable" and b'"RANGE"' in request.body:
            refusals.append(request)
            return error("LimitExceededException")
        return proceed(request)

    session = open_session(tamper, create_seconds=0.2)
    session.keep_spares([HASH, RANGE])
    outcomes = [session.play(scenario(write(put(K0))), Pace.TRIAL, fresh=True) for _ in range(2)]
    assert len(refusals) == 1 and not any(outcome.obstacle for outcome in outcomes)


@pytest.mark.parametrize("lost", [b'"Item"', b'"Key"'], ids=["puts", "deletes"])
def test_housekeeping_that_is_lost_now_and_then_is_never_held_against_a_batch(open_session, lost):
    def tamper(request, proceed):
        chore = request.operation in ("PutItem", "DeleteItem", "BatchWriteItem") and lost in request.body
        return json_reply(200, {}) if chore and next(turns) else proceed(request)

    turns = repeat(False)
    session = open_session(tamper)
    turns = cycle([False, False, True, False, True, True, True])
    reads = [scenario(read(K0, K1), given=given) for given in ([K0], [K0], [], [K1], [K0, K1])]
    outcomes = [session.play(one) for one in reads * 7]
    assert not any(outcome.sightings for outcome in outcomes)
    assert sum(outcome.judged_requests for outcome in outcomes) > len(outcomes) / 3


def test_a_target_with_little_room_is_spared_the_scenarios_on_many_tables(open_session):
    def tamper(request, proceed):
        tables.extend([request] * (request.operation == "CreateTable"))
        del tables[: request.operation == "DeleteTable"]
        if len(tables) <= 4:
            return proceed(request)
        tables.pop()
        return error("ValidationException")

    tables, few = [], scenario(write(put(K0)), on=(HASH,) * 3)
    session = open_session(tamper)
    many = replace(few, tables={f"@{letter}": HASH for letter in "abcdef"})
    assert [type(session.play(one).obstacle) for one in (many, few, many)] == [Unsupported, NoneType, Unsupported]


def test_a_table_that_holds_the_right_items_is_not_arranged_again(open_session):
    def tamper(request, proceed):
        sent.append(request.operation)
        return proceed(request)

    sent, reading = [], scenario(read(key(INDEXED)), on=INDEXED, given=[key(INDEXED) | index_keys(INDEXED)])
    session = open_session(tamper)
    session.play(reading)
    sent.clear()
    assert session.play(reading).judged == [0] and sent == ["BatchGetItem"]


def test_idle_tables_do_not_pile_up(open_session):
    session = open_session(lambda request, proceed: proceed(request))
    for number in range(80):
        session.play(scenario(write(put(K0))), Pace.TRIAL, fresh=True)
        session.play(scenario(write(put(K0)), on=replace(HASH, throughput=(500, 500 + number))))
    assert len(session.pool.remaining) == 50


def test_what_is_remembered_of_idle_tables_is_bounded_in_all(monkeypatch):
    monkeypatch.setattr("dynacheck.conformance.runner.pool._MAX_IDLE_BYTES", 250_000)
    service = Service()
    with Run(Target(Settings(url="reference"), service)) as session:
        for table in PLAIN:
            session.play(scenario(write(put(filled(key(table), 100_000))), on=table))
        kinds = {stored.definition for stored in service.store.tables.values()}
    assert len(kinds & set(PLAIN[1:])) <= 2


@pytest.mark.parametrize(
    ("passing_errors", "tries"),
    [
        (0, {Pace.ROUTINE: 2, Pace.TRIAL: 1, Pace.PATIENT: 15}),
        (2, {Pace.ROUTINE: 4, Pace.TRIAL: 4, Pace.PATIENT: 15}),
    ],
)
def test_a_target_whose_errors_seldom_pass_gets_few_retries_until_a_verdict_rests_on_them(
    open_session, passing_errors, tries
):
    failed, passing = [], list(range(passing_errors))

    def tamper(request, proceed):
        if request.operation == "BatchGetItem" and b'"k1"' in request.body:
            failed.append(request)
        elif request.operation == "BatchGetItem" and sessions and passing:
            passing.pop()
        else:
            return proceed(request)
        return error("InternalServerError", status=500)

    sessions = []
    sessions.append(session := open_session(tamper))
    for _ in range(1100):
        session.play(scenario(read(K0)))
    for pace, expected in tries.items():
        failed.clear()
        assert session.play(scenario(read(K1)), pace).sightings and len(failed) == expected


@pytest.mark.parametrize(("passing_errors", "later_tries"), [(0, 2), (2, 15)])
def test_a_table_that_cannot_be_read_gets_every_retry_once_where_errors_seldom_pass(passing_errors, later_tries):
    tries = []

    def tamper(request, proceed):
        tries.append(request)
        return error("InternalServerError", status=500) if request.operation == "Scan" else proceed(request)

    with Target(Settings(url="reference"), Service(fault=Tampering(tamper))) as target:
        client = TableClient(target, "2012-08-10")
        target.setbacks["error"] = passing_errors
        for _ in range(1100):
            target.answers()
        for expected in (15, later_tries):
            tries.clear()
            with pytest.raises(TableError):
                client.scan("any")
            assert len(tries) == expected
