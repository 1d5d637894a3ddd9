"""What docs/safety.md promises whoever runs on AWS. The budget is charged here for requests to the bundled server."""

import re
import shlex
from collections import Counter
from dataclasses import replace

import pytest

from dynacheck.conformance.engine import Run
from dynacheck.conformance.engine.jobs import EXPLORATIONS, exploration
from dynacheck.conformance.runner.client import definition_of
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.conformance.target.budget import MOST_PROVISIONED, AwsBudget, OverBudget
from dynacheck.reference.dialects import dialect_of
from dynacheck.reference.operations import OPERATIONS
from dynacheck.reference.server import Service
from dynacheck.strategies import sweep
from dynacheck.strategies.explore.chance import Chance, seeded
from dynacheck.strategies.explore.data.schemas import any_table
from dynacheck.strategies.tables import FIXED, GLOBAL, INDEXED
from support import ROOT

API = "2012-08-10"
SAFETY = (ROOT / "docs/safety.md").read_text()
MALFORMED = {"@spaced", "@accented", "@too-short", "@too-long", "arn:@spaced"}


def test_the_skip_list_has_every_rule_that_sends_a_malformed_table_name():
    scope = Settings(url="reference", skip=shlex.split(re.search(r"`(--skip .*?)`", SAFETY, re.S)[1])[1::2]).scope
    swept = {rule for rule, own in sweep(API).items() if any(MALFORMED & set(one.symbols) for one in own)}
    explored = {operation.subjects.table_name for operation in OPERATIONS[API].values()}
    assert len(swept) > 3 and [rule for rule in swept | explored if not scope.skips(API, rule)] == []


def create(budget, table, on_demand=True):
    body = {"TableName": "any"} | definition_of(table, older=False, on_demand=on_demand)
    budget.charge(dialect_of(API).request("CreateTable", body), dialect_of(API))


def test_no_table_is_provisioned_with_more_than_is_stated():
    budget = AwsBudget(Settings(url="reference"))
    assert all(f"{MOST_PROVISIONED:,} read and write units" in text for text in (str(budget), SAFETY))
    tables = (any_table(Chance(seeded(seed)), API) for seed in range(1000))
    drawn = [table for table in tables if table.throughput and table.indexes[2:]][:20]
    assert len(drawn) == 20
    for table in [*FIXED, *drawn]:
        create(budget, table)
    with pytest.raises(OverBudget, match="provisioned units"):
        create(budget, replace(INDEXED, indexes=GLOBAL.indexes * 3), on_demand=False)


def charged(scenarios, every):
    """What they would all use, judged by one in `every`. The costly kinds are sampled more closely."""
    target = Target(Settings(url="reference", strict=True), Service())
    budget, total = AwsBudget(target.settings), Counter()
    target.budget = budget
    with Run(target) as run:
        for number, scenario in enumerate(scenarios):
            weight = every // 4 if scenario.mode == "race" or scenario.is_large else every
            if number % weight == 0:
                before = budget.used.copy()
                run.play(scenario)
                total.update({what: amount * weight for what, amount in (budget.used - before).items()})
    total["tables"] = budget.used["tables"]  # they are used again, so more scenarios need few more
    return total


def test_each_effort_fits_its_budget_with_room_to_spare():
    def swept(varied):
        return [one for own in sweep(API, varied=varied).values() for one in own]

    explored = charged(exploration(API, "documented", 0, 8, tuple(OPERATIONS[API])), every=8)  # it has the most bulk
    plain, varied = charged(swept(False), every=40), charged(swept(True), every=100)
    for effort, explorations in EXPLORATIONS.items():
        sweeping = plain if effort == "quick" else varied
        for what, most in AwsBudget(Settings(url="reference", effort=effort)).most.items():
            assert 0 < sweeping[what] + explorations * explored[what] < 0.8 * most, (effort, what)
