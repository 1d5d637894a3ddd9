"""What a race may and may not hold against a target."""

import time
from itertools import count
from threading import Lock

import pytest

from dynacheck.conformance.engine import Job, Run
from dynacheck.conformance.runner import Session, client
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.reference.deviations import Symptom
from dynacheck.reference.history import anomalies
from dynacheck.reference.server import Chaos, Service
from dynacheck.reference.server.hooks import Hooks
from dynacheck.strategies.workloads import WORKLOADS
from support import Tampering, body_of, error, fault, json_reply


def workloads(name):
    return [one.scenario(one.turns) for one in WORKLOADS if one.name.startswith(name)]


def symptoms(service, races):
    used = sorted({step.operation for race in races for step in race.steps})
    with Run(Target(Settings(url="reference", settle=0.05, operation=used), service)) as run:
        run.perform(Job("2012-08-10", "write.atomic", races.copy))
    assert run.report().totals.batch_requests >= len(races[0].steps)
    return [finding.scenario.signature.symptom for finding in run.report().findings]


@pytest.mark.parametrize("name", ["doomed_puts", "counters", "batches", "upserts"])
def test_stale_reads_conflicts_and_rare_errors_are_lawful(name):
    chaos = Chaos(stale=0.7, conflicts=0.1, errors=0.02, unprocessed=0.1)
    assert symptoms(Service(chaos), workloads(name)[:1]) == []


class Outage(Hooks):
    """It fails the updates of one moment, well after those that are sent in sequence."""

    def __init__(self):
        self.updates = count()

    def exchange(self, request, proceed):
        if request.operation == "UpdateItem" and 50 <= next(self.updates) < 95:
            return error("InternalServerError", status=500)
        return proceed(request)


def test_an_outage_in_a_race_is_no_rate_of_errors():
    assert symptoms(Service(fault=Outage()), workloads("upserts")[:1]) == []


class Forgetful(Hooks):
    """A batch that overlaps another does not find its table, for so long after that was created."""

    threaded = True

    def __init__(self, seconds):
        self.seconds, self.created, self.busy = seconds, {}, Lock()

    def exchange(self, request, proceed):
        if request.operation == "CreateTable":
            self.created[body_of(request)["TableName"]] = time.monotonic()
        if request.operation == "BatchWriteItem" and self.busy.locked():
            [name] = body_of(request)["RequestItems"]
            if time.monotonic() - self.created[name] < self.seconds:
                return error("ResourceNotFoundException")
        with self.busy:
            time.sleep(0.0002)
            return proceed(request)


def test_a_race_may_not_find_a_new_table(monkeypatch):
    monkeypatch.setattr(client, "_NEW_SECONDS", 1)
    assert symptoms(Service(fault=Forgetful(0.9)), workloads("own_tables")[:1]) == []


def test_a_race_must_find_a_table_that_is_no_longer_new(monkeypatch):
    monkeypatch.setattr(client, "_NEW_SECONDS", 0.1)
    assert symptoms(Service(fault=Forgetful(60)), workloads("own_tables")[:1]) == [Symptom.REJECTED]


def test_a_run_that_is_stopped_leaves_the_naming_of_an_anomaly(monkeypatch):
    target, named = Target(Settings(url="reference", settle=0.05), Service(fault=fault("updates-without-lock"))), []

    def stopped_while_naming(*arguments, name=anomalies._deviation):
        target.stopping = True
        named.append(name(*arguments))

    monkeypatch.setattr(anomalies, "_deviation", stopped_while_naming)
    with Run(target) as run, run.interruptible():
        run.play(workloads("counters")[0])
    assert run.problems == ["The run was interrupted."] and not named


def test_a_read_that_lags_lawfully_does_not_call_off_a_race():
    reads = count()

    def tamper(request, proceed):
        is_eventual = request.operation == "GetItem" and not body_of(request).get("ConsistentRead")
        return json_reply(200, {}) if is_eventual and next(reads) < 10 else proceed(request)

    [race, *_] = workloads("counters by UpdateItem")
    with Target(Settings(url="reference"), Service(fault=Tampering(tamper))) as target:
        session = Session(target, "2012-08-10")
        session.open()
        outcome = session.play(race)
    assert outcome.sightings and outcome.checked["transact.serializable"]
