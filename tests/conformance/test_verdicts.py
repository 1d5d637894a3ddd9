"""Planted faults must be caught, and lawful oddities must not be. `make proof` does the same with whole runs."""

from collections import Counter
from itertools import count

import pytest

from dynacheck.reference.apis import APIS
from dynacheck.reference.rules import RULES
from dynacheck.reference.server import Chaos, Service
from support import ROOT, Tampering, body_of, error, fault, hunt, ids, run


def test_released_rules_stay_and_later_ones_say_since_when():
    released = (ROOT / "tests/samples/rules-0.1.0.txt").read_text().split()
    assert sorted(rule.id for rule in RULES.values() if rule.since == "0.1.0") == released


def test_a_rule_is_judged_although_a_throttle_spoilt_its_only_scenario():
    serials = count()

    def tamper(request, proceed):
        is_resumed = b"ConditionExpression" in request.body and next(serials) == 1
        return error("ThrottlingException") if is_resumed else proceed(request)

    report = run(Service(fault=Tampering(tamper)), rule="transact.token-after-cancel")
    assert (report.exit_code, report.totals.throttles) == (0, 1)


def test_such_a_scenario_is_not_played_again_in_later_phases():
    tokens = Counter()

    def tamper(request, proceed):
        if request.operation != "TransactWriteItems" or b"ConditionExpression" not in request.body:
            return proceed(request)
        tokens[token := body_of(request)["ClientRequestToken"]] += 1
        return error("ThrottlingException") if tokens[token] == 2 else proceed(request)

    rules = ["transact.token-after-cancel", "execute-transaction.mixed"]
    run(Service(fault=Tampering(tamper)), rule=rules, fail_fast=True)
    assert len(tokens) == 4


def test_a_scan_that_fails_after_using_up_a_slow_table_does_not_leave_the_run_incomplete(monkeypatch):
    monkeypatch.setattr("dynacheck.conformance.runner.patience.time.sleep", lambda _: None)
    full_pages = count()

    def tamper(request, proceed):
        reply = proceed(request)
        is_first = request.operation == "Scan" and len(reply.body) > 1_000_000 and next(full_pages) == 0
        return error("InternalServerError", status=500) if is_first else reply

    report = run(Service(Chaos(throughput=True), Tampering(tamper)), rule=["get.progress", "get.items"])
    assert next(full_pages) > 1 and report.problems == []


@pytest.mark.parametrize(("api", "seed"), list(zip(APIS, (1, 2, 3), strict=True)))
def test_chaos_is_not_accused_and_exercises_every_rule(api, seed):
    service = Service(Chaos.everything(seed), keys={"dummy": "dummy"})
    report = run(service, api=api, strict=True, settle=5)
    assert (report.verdict, ids(report)) == ("conforms", [])
    assert [rule.id for rule in report.rules if rule.status != "passed"] == []
    assert service.store.tables == {}


def test_a_target_with_the_later_limits_can_say_so():
    rules = ["size.item-limit", "write.request-size"]
    assert run(Service(limits="later"), api="2011-12-05", rule=rules, limits="later").verdict == "conforms"
    assert {finding.rule for finding in run(Service(limits="later"), api="2011-12-05", rule=rules).findings} == set(
        rules
    )


def test_a_rule_that_nothing_exercised_has_not_passed():
    statuses = {rule.id: rule.status for rule in run(rule=["write.unprocessed", "wire.auth-missing"]).rules}
    assert (statuses["write.unprocessed"], statuses["wire.auth-missing"]) == ("not-exercised", "unsupported")


def test_a_run_that_checks_nothing_does_not_succeed():
    assert run(rule="write.unprocessed").exit_code == 3


def test_wording_is_judged_only_under_strict():
    assert ids(run(Service(fault=fault("rewords-duplicates")), rule="write.duplicate-key")) == []
    assert {finding.severity for finding in hunt("rewords-duplicates").findings} == {"wording"}
    assert RULES["write.duplicate-key"].severity == "behaviour"


def test_a_passing_server_error_on_the_health_check_is_not_a_finding():
    for seed in range(8):
        assert run(Service(Chaos(errors=0.3, seed=seed)), rule="wire.health", strict=True).verdict == "conforms"


def test_results_that_are_out_of_order_are_not_taken_for_a_race():
    report = run(Service(fault=fault("reverses-results")), api="appsync", rule="write.atomic")
    assert [rule.status for rule in report.rules if rule.id == "write.atomic"] == ["passed"]
