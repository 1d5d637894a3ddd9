"""The run's tables are ready when they are needed, and hold what a scenario expects."""

import pytest

from dynacheck.conformance.runner import Manner, Session
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.reference.server import Service
from dynacheck.strategies.build import put, read, scenario, write
from dynacheck.strategies.tables import HASH, RANGE, key
from support import Tampering, body_of, error, json_reply

K0 = key(HASH)


@pytest.fixture
def open_session():
    def opened(tamper):
        session = Session(Target(Settings(url="reference"), Service(fault=Tampering(tamper))).__enter__(), "2012-08-10")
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
        outcome = session.play(scenario(write(put(key(table))), on=table), Manner(fresh=True))
        return outcome.names.tables["@a"] in before

    session = open_session(tamper)
    session.keep_spares([HASH, RANGE])
    assert all(map(is_ready_made, [HASH, HASH, RANGE, RANGE]))
    session.pool.forget()
    assert [is_ready_made(HASH), is_ready_made(RANGE)] == [False, True]


@pytest.mark.parametrize(
    "answer",
    [json_reply(200, {}), json_reply(200, {"Attributes": K0}), error("ValidationException")],
    ids=["ignored", "echoed-but-kept", "refused"],
)
def test_a_broken_delete_item_leaves_nothing_to_the_next_scenario(open_session, answer):
    session = open_session(lambda request, proceed: answer if request.operation == "DeleteItem" else proceed(request))
    outcomes = [session.play(one) for one in [scenario(write(put(K0))), scenario(read(K0))] * 3]
    assert [(outcome.sightings, outcome.obstacle) for outcome in outcomes] == [([], None)] * 6


def test_a_broken_put_item_is_never_held_against_a_batch(open_session):
    def tamper(request, proceed):
        return json_reply(200, {}) if request.operation == "PutItem" and b"lost" in request.body else proceed(request)

    session = open_session(tamper)
    outcomes = [session.play(scenario(read(K0), given=[K0 | {"v": {"S": text}}])) for text in ("kept", "lost") * 2]
    assert [bool(outcome.obstacle) for outcome in outcomes] == [False, True] * 2
    assert not any(outcome.sightings for outcome in outcomes)
