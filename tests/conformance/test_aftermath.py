"""What a run looks at although the request itself has had its verdict, and what it leaves when it goes wrong."""

import time
from collections import Counter
from dataclasses import replace

import pytest

from dynacheck.conformance.engine import Job, Run
from dynacheck.conformance.engine.reducer import Reducer
from dynacheck.conformance.runner.player import Player
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.reference.server import Service
from dynacheck.reference.server.hooks import Hooks
from dynacheck.reference.tables import Attribute, Index
from dynacheck.strategies.build import scenario
from dynacheck.strategies.operations.batches import put, read, write
from dynacheck.strategies.tables import HASH, K0, K1, K2, OLD, key
from support import BATCHES, Tampering, body_of, error, fault, ids, json_reply, run

TOO_MANY = write(*(put(key(HASH, 10 + serial)) for serial in range(26)))


def perform(hooks, *scenarios, **settings):
    service = Service(fault=hooks)
    with Run(Target(Settings(**{"url": "reference", "settle": 0.05} | settings), service)) as session:
        session.perform(Job("2012-08-10", "explore-01", lambda: scenarios))
    return session.report(), service


class TakesTooMany(Hooks):
    def __init__(self, spoil):
        self.spoil = spoil

    def objections(self, exam, store):
        return [one for one in exam.objections if not one.rule.startswith("write.count")]

    def settle(self, exam, effects, store):
        if len(effects) > 25:
            table = store.tables[effects[0].action.table.name]
            for lost in self.spoil(table, [effect.action.key for effect in effects]):
                table.write(lost, None)


@pytest.mark.parametrize(
    "spoil",
    [lambda table, own: list(table.items), lambda table, own: own[25:], lambda table, own: table.items.keys() - own],
    ids=["empties", "drops-the-last", "drops-the-others"],
)
def test_an_accepted_invalid_write_that_loses_data_fails_on_data(spoil):
    report, _ = perform(TakesTooMany(spoil), scenario(TOO_MANY, given=[K0, K1]), fail_on="data")
    assert report.exit_code == 1 and {one.severity for one in report.findings} == {"data", "behaviour"}


def test_one_that_does_as_it_says_is_only_accepted():
    report, _ = perform(TakesTooMany(lambda table, own: []), scenario(TOO_MANY, given=[K0, K1]), fail_on="data")
    assert report.exit_code == 0 and report.findings


def test_the_sweep_sees_that_too():
    report = run(Service(fault=TakesTooMany(lambda table, own: list(table.items))), rule="write.count-total")
    assert "data" in {one.severity for one in report.findings}


class Lags(Hooks):
    """Every eventual read is stale at first, and those of some keys for ever."""

    def __init__(self, *frozen):
        self.frozen, self.asked = frozen, {}

    def read(self, store, exam, get):
        has_caught_up = time.monotonic() > self.asked.setdefault(get.place, time.monotonic()) + 0.02
        is_current = get.options.consistent or (has_caught_up and get.attributes not in self.frozen)
        return super().read(store, exam, get) if is_current else None


@pytest.mark.parametrize("frozen", [[], [K2]], ids=["lawful", "for-ever"])
def test_a_stale_read_is_judged_also_when_the_time_for_waiting_is_used_up(frozen, monkeypatch):
    monkeypatch.setattr("dynacheck.conformance.runner.player._MAX_SECONDS_FOR_STALE_READS", -1)
    reads = [scenario(read(one, ConsistentRead=False), given=[one | OLD]) for one in (K0, K1, K2)]
    report, service = perform(Lags(*frozen), *reads, settle=0.3)
    assert report.exit_code == len(frozen) and all("eventual-read" in id for id in ids(report))
    assert service.store.tables == {}


def test_a_number_must_be_normalised_in_an_index_too():
    class PadsNumbers(Hooks):
        def index(self, table, index, items):
            return [entry | {"n": {"N": "1.0"}} for entry in super().index(table, index, items)]

    indexed = replace(HASH, indexes=(Index("gsi", (Attribute("n", "N"),)),))
    report, _ = perform(PadsNumbers(), scenario(write(put(K0 | {"n": {"N": "1"}})), on=indexed))
    assert [one.rule for one in report.findings] == ["number.normalise"]


def slow_to_index(seconds):
    """Like AWS, it cannot delete a table that is getting an index."""
    began, sent = {}, Counter()

    def tamper(request, proceed):
        sent[request.operation] += 1
        name = body_of(request).get("TableName")
        if request.operation == "UpdateTable":
            began[name] = time.monotonic()
        if time.monotonic() < began.get(name, -seconds) + seconds and request.operation != "UpdateTable":
            busy = json_reply(200, {"Table": {"TableStatus": "UPDATING"}})
            return busy if request.operation == "DescribeTable" else error("ResourceInUseException")
        return proceed(request)

    return Tampering(tamper), sent


@pytest.mark.parametrize(("seconds", "exit_code"), [(0.4, 0), (600, 3)], ids=["slow", "endless"])
def test_an_index_that_takes_long_to_add(seconds, exit_code, monkeypatch):
    monkeypatch.setattr("dynacheck.conformance.runner.client._CHANGE_SECONDS", 0.02)
    monkeypatch.setattr("dynacheck.conformance.runner.pool._REMOVAL_SECONDS", 0.1)
    monkeypatch.setattr("dynacheck.conformance.runner.pool._BUSY_SECONDS", 0.5 if exit_code else 60)
    late = scenario(write(put(K0)), on=replace(HASH, indexes=(Index("gsi", (Attribute("g", "S"),), late=True),)))
    hooks, sent = slow_to_index(seconds)
    report, service = perform(hooks, late, late, scenario(write(put(K0))))
    assert (report.exit_code, sent["UpdateTable"], len(service.store.tables)) == (exit_code, 1, bool(exit_code))


@pytest.mark.parametrize(("owner", "method"), [(Player, "_await_current"), (Reducer, "run")], ids=["play", "reduce"])
def test_an_error_of_our_own_costs_one_scenario(owner, method, monkeypatch):
    def broken(*_):
        raise KeyError("N")

    monkeypatch.setattr(owner, method, broken)
    merges = fault("merges-puts")
    merges.read = lambda store, exam, get: Hooks().read(store, exam, get) if get.options.consistent else None
    scenarios = scenario(read(K0, ConsistentRead=False), given=[K0]), scenario(write(put(K0)), given=[K0 | OLD])
    report, service = perform(merges, *scenarios, operation=BATCHES)
    assert report.exit_code == 3 and "KeyError('N')" in " ".join(report.problems)
    assert any(id.endswith("altered") for id in ids(report)) and service.store.tables == {}
