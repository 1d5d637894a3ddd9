import sys
from itertools import islice

from dynacheck.conformance.engine import jobs, plan
from dynacheck.conformance.settings import Settings
from dynacheck.reference.server import Service
from support import BATCHES, fault, ids, run


def names(**settings):
    return [job.name for job in plan(Settings(url="reference", **settings))]


def test_the_two_phases_make_a_whole_run():
    assert names(phase="sweep") + names(phase="explore") == names()
    assert names(phase="explore", effort="quick") == [f"explore-0{number}" for number in range(1, 9)]


def test_a_hunt_goes_on_until_the_time_is_up(monkeypatch):
    drawn, draw = [], jobs.exploration

    def one_scenario(api, limits, seed, number, operations):
        drawn.append(number)
        return first

    first = draw("2012-08-10", "documented", 0, 1, BATCHES)[:1]
    monkeypatch.setattr(jobs, "exploration", one_scenario)
    monkeypatch.setattr("dynacheck.conformance.engine.schedule.Schedule._is_late", lambda *_: len(drawn) > 20)
    report = run(Service(fault=fault("omits-checksum")), phase="explore", max_time=3600)
    assert len(set(drawn)) == 21 and ids(report) and not report.problems


def test_shards_of_a_hunt_share_no_exploration():
    one, two = (jobs.hunt("2012-08-10", Settings(url="reference", shard=(number, 2))) for number in (1, 2))
    assert sorted(stage.jobs[0].name for shard in (one, two) for stage in islice(shard, 4)) == names(phase="explore")


def test_a_hunt_leaves_out_an_api_without_a_chosen_rule():
    settings = Settings(url="reference", api=["2012-08-10", "appsync"], rule="appsync.*")
    assert [bool(next(jobs.hunt(api, settings), None)) for api in settings.api] == [False, True]


def test_shards_take_turns_across_the_parts_of_the_sweep():
    rules = ["write.count-total", "transact.count"]
    assert [names(rule=rules, phase="sweep", shard=(number, 2)) for number in (1, 2)] == [rules[:1], rules[1:]]


def test_a_run_of_one_batch_builds_no_other_operations_sweep_and_says_why_their_rules_are_unjudged(monkeypatch):
    monkeypatch.setattr(sys.modules["dynacheck.strategies.sweep"], "_of_others", None)
    reasons = {rule.id: rule.reason for rule in run(operation=["BatchGetItem"]).rules}
    others = ["write.count-total", "update.upsert", "statement.case", "transact.commit"]
    assert {reasons[rule] for rule in others} == {"of an operation that --operation leaves out"}
