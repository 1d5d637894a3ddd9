"""Every rule can fail: it has a planted fault, which its part of the sweep catches. `make proof` uses whole runs."""

import pytest
from right_replies import is_about_its_reply, objections_to

from dynacheck.conformance.engine import Job, Run
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.reference.apis import APIS
from dynacheck.reference.operations import OPERATIONS
from dynacheck.reference.rules import RULES, rules_of
from dynacheck.reference.server import Service
from dynacheck.strategies import sweep
from planted import FAULTS
from planted.operators import Mutant
from planted.races import Racy
from support import fault

# These show the faults whose rule has no scenarios of its own, or not the right ones.
GENERAL = "write.unprocessed appsync.unprocessed write.missing-table write.no-tables appsync.operation"
SHOWN_BY = {
    "write.none-processed": "write.count-per-table",
    "wire.server-error": "write.distinct-keys value.round-trip write.effect write.key-schema number.normalise",
    "get.progress": "get.max-keys-table",
    "get.unprocessed-shape": "get.items",
    "get.capacity-unprocessed": "get.capacity",
    "get.distinct-keys": "write.distinct-keys",
    "query.count": "query.filter",
    "query.index-projection": "query.index-sparse",
    "query.key-match": "query.select",
    "query.last-key-shape": "query.last-key",
    "query.page-size": "query.page-full",
    "query.resume": "query.order",
    "scan.complete": "query.limit",
}
RACY = [name for name, planted in FAULTS.items() if isinstance(planted, Racy)]
AIMED = [(name, api) for name, one in FAULTS.items() for api in one.apis if one.is_aimed and name not in RACY]


def findings_in(scenarios, planted, api="2012-08-10"):
    """Every rule is judged."""
    strict = planted.wording or RULES[planted.rule].severity == "wording"
    used = {step.operation for one in scenarios for step in one.steps} & OPERATIONS[api].keys()
    settings = Settings(url="reference", api=api, strict=strict, settle=0.05, operation=sorted(used))
    with Run(Target(settings, Service(fault=planted))) as run:
        run.perform(Job(api, planted.rule, scenarios.copy))
    return run.report().findings


def test_every_rule_has_a_fault_in_each_of_its_apis():
    planted = {(api, planted.rule) for planted in FAULTS.values() for api in planted.apis if planted.is_aimed}
    assert planted == {(api, rule.id) for api in APIS for rule in rules_of(api)}


@pytest.mark.parametrize(("name", "api"), AIMED)
def test_a_fault_is_caught_under_its_rule_and_no_unrelated_one(name, api):
    planted = fault(name)
    # Statements get only the first few tests of each kind unless the sweep is varied.
    whole = sweep(api, "documented", isinstance(planted, Mutant) and planted.rule.startswith("statement."))
    jobs = f"{planted.rule if planted.rule in whole else GENERAL} {SHOWN_BY.get(planted.rule, '')}"
    rounds = 3 if planted.rule == "wire.server-error" else 1  # a rate needs some hundred tries
    found = findings_in([one for job in jobs.split() for one in whole.get(job, ())] * rounds, planted, api)
    assert {planted.rule} <= {finding.rule for finding in found} <= {planted.rule, *planted.related}
    assert [wrong for one in found if is_about_its_reply(one) for wrong in objections_to(one)] == []


@pytest.mark.parametrize("name", RACY)
def test_a_race_fault_is_invisible_to_one_client(name):
    jobs = ["write.effect", "transact.atomic", "transact.token-replay", "transact-get.order", "update.arithmetic"]
    whole = sweep("2012-08-10", "documented", False)
    assert findings_in([one for job in jobs for one in whole[job][-4:]], fault(name)) == []


@pytest.mark.parametrize("name", RACY)
def test_a_race_fault_is_named_by_its_anomaly(name):
    planted = fault(name)
    whole = sweep("2012-08-10", "documented", True)
    races = whole["transact.visible"] + whole[planted.rule]  # the first has the overlapping puts of one item
    # Threads are not seeded, and a busy machine may run them one after another, so a miss is tried again.
    found = next(filter(None, (findings_in([race], fault(name)) for race in races * 10)), [])
    assert [(one.rule, one.scenario.signature.symptom) for one in found] == [(planted.rule, planted.anomaly)]
