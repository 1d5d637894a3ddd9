"""Whatever passed when the baseline was made and fails now is exit 1, whatever the baseline knows."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest

from dynacheck.conformance.baseline import load_baseline
from dynacheck.conformance.engine import Job, Run, recall
from dynacheck.conformance.engine.jobs import EXPLORATIONS
from dynacheck.conformance.engine.ledger import probes_of
from dynacheck.conformance.engine.recall import scenarios_behind
from dynacheck.conformance.runner import Sighting
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.conformance.updating import load_for_update, update_baseline
from dynacheck.reference.apis import APIS
from dynacheck.reference.deviations import Deviation, Symptom
from dynacheck.reference.http import Refusal
from dynacheck.reference.operations import OPERATIONS
from dynacheck.reference.server import Server, Service
from dynacheck.reference.server.hooks import Hooks
from dynacheck.reference.tables import Attribute, Table
from dynacheck.reports.comparison import compare
from dynacheck.reports.probes import probe_of
from dynacheck.strategies import Names, sweep
from dynacheck.strategies.build import scenario
from dynacheck.strategies.explore.exploration import exploration
from dynacheck.strategies.operations.batches import put, write
from dynacheck.strategies.tables import K0, K1, K2, RANGE, key
from dynacheck.strategies.workloads import WORKLOADS
from support import (
    BATCHES,
    OF_EVERY_OPERATION,
    QUICK,
    ROOT,
    InBatches,
    Tampering,
    dynacheck,
    error,
    fault,
    ids,
    run,
    run_jobs,
)

FILE = Path("known.toml")


def update(hooks, accept_regressions=False, **settings):
    return update_baseline(FILE, run(Service(fault=hooks), load_for_update(FILE), **settings), accept_regressions)


def accept(hooks, **settings):
    report = update(hooks, **settings)
    assert report.exit_code == 0
    return report


def gate(hooks, **settings):
    return run(Service(fault=hooks), load_baseline(FILE), **settings)


def failing(report):
    assert report.exit_code == 1
    return [finding for finding in report.findings if report.fails(finding)]


class Loses(InBatches):
    def __init__(self, loses):
        self.loses = loses

    def write(self, table, action, item):
        if not self.loses(table, action, item):
            super().write(table, action, item)


def respelled(table, action, item):
    return table.definition.key_of(action.attributes) != action.key


def respelled_delete(table, action, item):
    return respelled(table, action, item) and not item


def one_put_in(number):
    puts = count(1)
    return Loses(lambda table, action, item: item and action.key not in table.items and next(puts) % number == 0)


class Accepts(Hooks):
    def __init__(self, rule, *operations):
        self.rule, self.operations = rule, operations

    def objections(self, exam, store):
        return [one for one in exam.objections if one.rule != self.rule or exam.operation.name not in self.operations]


def repairing(*flaws):
    def tamper(request, proceed):
        for flaw, repair in flaws:
            request = replace(request, body=request.body.replace(flaw, repair))
        return proceed(request)

    return Tampering(tamper)


BOM, NAN = (b"\xef\xbb\xbf", b""), (b"NaN", b"0")


def test_a_second_defect_under_the_same_id():
    accept(Loses(respelled_delete), rule="write.number-key")
    assert gate(Loses(respelled_delete), rule="write.number-key").exit_code == 0
    new = failing(gate(Loses(respelled), rule="write.number-key"))
    assert any(one.regression and "PutRequest" in str(one.scenario.steps) for one in new)


def test_the_same_defect_in_another_operation():
    accept(Accepts("wire.base64", "BatchWriteItem"), rule="wire.base64")
    new = failing(gate(Accepts("wire.base64", "BatchWriteItem", "BatchGetItem"), rule="wire.base64"))
    assert {one.scenario.signature.operation for one in new} == {"BatchGetItem"}


def test_a_defect_of_several_operations_is_a_finding_in_each():
    report = run_jobs(Service(fault=fault("omits-checksum")), OF_EVERY_OPERATION)
    assert {one.scenario.signature.operation for one in report.findings} == set(OPERATIONS["2012-08-10"])
    assert len(report.findings) == len(OPERATIONS["2012-08-10"])


@pytest.mark.parametrize(("now", "exit_code"), [(179, 0), (3, 1), (1, 1)])
def test_an_intermittent_defect_may_move_but_not_grow(now, exit_code):
    rules = ["write.*", "value.round-trip"]
    [known] = accept(one_put_in(200), rule=rules).findings
    assert known.intermittent and known.id == "2012-08-10/write.effect/not-applied"
    assert gate(one_put_in(now), rule=rules).exit_code == exit_code


def test_an_intermittent_defect_does_not_hide_a_steady_one_of_its_kind():
    flaky = one_put_in(40).loses
    both = Loses(lambda table, action, item: flaky(table, action, item) or respelled_delete(table, action, item))
    found = run(Service(fault=both), rule=["write.effect", "write.number-key", "write.count-*"]).findings
    assert {(one.rule, one.intermittent) for one in found} == {("write.effect", True), ("write.number-key", False)}


def test_nor_one_of_large_items():
    rules = ["write.effect", "write.count-*", "size.item-limit"]
    assert all(one.intermittent for one in accept(one_put_in(40), rule=rules).findings)
    large = Loses(lambda table, action, item: len(str(item)) > 300_000)
    assert {one.rule for one in failing(gate(large, rule=rules))} == {"size.item-limit"}


def test_a_comparison_fails_on_a_rule_that_only_a_broken_target_exercises():
    rules = ["write.count-per-table", "write.none-processed"]
    before, after = (run(Service(fault=one), rule=rules) for one in (None, fault("succeeds-without-writing")))
    assert compare({"before": before, "after": after}, {}).change.regressed == ids(after) != []


def test_a_part_that_was_fixed_cannot_come_back():
    accept(repairing(BOM, NAN), rule="wire.bad-json")
    changes = accept(repairing(NAN), rule="wire.bad-json").baseline_changes
    assert {change.kind for change in changes} == {"changed"} and "no longer failing" in changes[0].detail
    assert gate(repairing(NAN), rule="wire.bad-json").exit_code == 0
    new = failing(gate(repairing(BOM, NAN), rule="wire.bad-json"))
    assert {one.scenario.steps[-1].distortion for one in new} == {"byte-order-mark"}


def test_a_regression_is_known_only_once_it_is_accepted_as_one():
    accept(repairing(NAN), rule="wire.bad-json")
    refusal = update(repairing(BOM, NAN), rule="wire.bad-json")
    assert refusal.exit_code == 1 and {change.kind for change in refusal.baseline_changes} == {"refused"}
    assert gate(repairing(BOM, NAN), rule="wire.bad-json").exit_code == 1
    assert gate(repairing(NAN), rule="wire.bad-json").exit_code == 0
    accept(repairing(BOM, NAN), accept_regressions=True, rule="wire.bad-json")
    assert gate(repairing(BOM, NAN), rule="wire.bad-json").exit_code == 0


def test_an_update_drops_nothing_beside_a_regression_since_that_may_hide_a_known_finding():
    rules = {"rule": ["write.key-extra", "write.put-replaces"], "operation": BATCHES}
    accept(fault("lenient-write.key-extra"), **rules)
    before, report = load_baseline(FILE), update(fault("merges-puts"), **rules)
    assert [(one.kind, one.id.split("/")[1]) for one in report.baseline_changes] == [("refused", "write.put-replaces")]
    assert report.exit_code == 1 and report.fixed and load_baseline(FILE) == before
    assert {one.kind for one in accept(None, **rules).baseline_changes} == {"dropped"}


def test_what_the_baseline_was_not_asked_to_report_is_new_and_no_regression():
    lenient, rules = fault("lenient-write.key-extra"), {"operation": BATCHES, "rule": ["write.key-*"]}
    accept(lenient, **rules)
    FILE.write_text(FILE.read_text().partition("[defects.")[0])
    assert not any(one.regression for one in failing(gate(lenient, **rules)))


def test_an_entry_whose_case_fails_in_another_way_is_replaced():
    class Misnames(Hooks):
        def reword(self, exam, refusal):
            return Refusal("no", "ResourceNotFoundException")

    rules = {"rule": "write.key-extra", "operation": BATCHES}
    accept(fault("lenient-write.key-extra"), **rules)
    FILE.write_text(FILE.read_text().replace('reason = ""', 'reason = "later"'))
    assert all(one.changed and not one.regression for one in failing(gate(Misnames(), **rules)))
    accept(Misnames(), **rules)
    assert {id: one.reason for id, one in load_baseline(FILE).known.items()} == {
        "2012-08-10/write.key-extra/wrong-code": "later"
    }


def explore(hooks, scenarios, baseline=None, **settings):
    settings = Settings(url="reference", settle=0.05, operation=BATCHES, **settings)
    with Run(Target(settings, Service(fault=hooks)), baseline) as session:
        for id in baseline.known if baseline else ():
            session.recheck_known(id)
        session.perform(Job("2012-08-10", "explore-01", lambda: scenarios))
    return session.report()


class StoresFalseAsTrue(Hooks):
    def __init__(self, is_affected):
        self.is_affected = is_affected

    def write(self, table, action, item):
        flips = item and item.get("v") == {"BOOL": False} and self.is_affected(table.definition)
        super().write(table, action, item | {"v": {"BOOL": True}} if flips else item)


WITH_RANGE = StoresFalseAsTrue(lambda table: len(table.key) == 2)
ALSO_OTHER_NAMES = StoresFalseAsTrue(lambda table: len(table.key) == 2 or table.key[0].name != "pk")
FALSES = [
    scenario(write(put(key(table) | {"v": {"BOOL": False}})), on=table)
    for table in (RANGE, Table((Attribute("id", "S"),)))
]


@pytest.mark.parametrize("seed", [0, 1], ids=["recorded", "unrecorded"])
def test_a_new_finding_whose_id_is_taken_gets_another(seed):
    [known] = update_baseline(FILE, explore(WITH_RANGE, FALSES)).findings
    same = explore(WITH_RANGE, FALSES, load_baseline(FILE), seed=seed)
    assert (same.exit_code, same.unrecorded) == (0, {"they were drawn with another seed": 2} if seed else {})
    [new] = failing(explore(ALSO_OTHER_NAMES, FALSES, load_baseline(FILE), seed=seed))
    assert new.id != known.id and new.regression == (seed == 0)


def test_what_a_failure_used_to_cut_off_has_no_record():
    def loses(*keys):
        return Loses(lambda table, action, item: action.key in keys)

    steps = [scenario(write(put(K0)), write(put(K1 | {"v": {"B": "AA=="}})), write(put(K2)))]
    update_baseline(FILE, explore(loses(("k0",), ("k1",)), steps))
    report = explore(None, steps, load_baseline(FILE))
    assert report.unrecorded == {"an earlier failure used to cut them off": 2}
    update_baseline(FILE, report)
    assert failing(explore(loses(("k2",)), steps, load_baseline(FILE)))[0].regression


def test_the_failed_requests_of_a_finding_can_be_built_again():
    [finding] = run(Service(fault=fault("merges-puts")), rule="write.put-replaces", operation=BATCHES).findings
    built = list(scenarios_behind(finding.failures, finding.api, Settings(url="reference")))
    assert {probes_of(job, one)[-1] for job, one in built} == set(map(probe_of, finding.failures))


def test_no_more_is_built_than_those_requests_need(monkeypatch):
    built, settings = [], Settings(url="reference", effort="quick")
    for name in ("sweep_parts", "exploring"):
        build = getattr(recall, name)
        monkeypatch.setattr(recall, name, lambda *given, build=build: built.append(given[-1]) or build(*given))
    scenarios = {"write.effect": sweep(varied=False)["write.effect"][0]}
    scenarios["explore-01-seed-0"] = exploration("2012-08-10", "documented", 0, 1, ["Query", "Scan"])[0]
    for (job, one), heading in zip(scenarios.items(), ["batch", "search"], strict=True):
        assert list(scenarios_behind({probes_of(job, one)[-1]}, one.api, settings, [heading])) == [(job, one)]
    assert built == [["batch"], ["Query", "Scan"]]


def test_a_known_anomaly_excuses_its_own_workload_alone():
    def anomaly(workload, turns, shift=0, symptom=Symptom.LOST_UPDATE):
        race, found = workload.scenario(turns, shift), Deviation("transact.serializable", symptom, "", None, None)
        return Sighting(found, race, Names.of(race.tables), None, workload.writer.name, len(race.steps)).signature

    known = anomaly(WORKLOADS[0], 4)
    assert known.explains(anomaly(WORKLOADS[0], 8, shift=2, symptom=Symptom.TORN_READ))
    assert not any(known.explains(anomaly(other, 4)) for other in WORKLOADS[1:])


def test_a_comparison_sees_the_same_regression():
    before, after = (run(Service(fault=one), rule="wire.bad-json") for one in (repairing(NAN), repairing(BOM, NAN)))
    assert ids(before) == ids(after) == compare({"before": before, "after": after}, {}).change.regressed


def test_a_feature_that_is_lost():
    def no_indexes(request, proceed):
        return error("ValidationException") if b"SecondaryIndexes" in request.body else proceed(request)

    rules = ["write.index-sparse", "write.key-extra"]
    accept(None, rule=rules)
    report = gate(Tampering(no_indexes), rule=rules)
    assert report.exit_code == 1 and "with indexes" in report.lost[0]
    assert update(Tampering(no_indexes), rule=rules).exit_code == 1
    accept(Tampering(no_indexes), accept_regressions=True, rule=rules)
    assert gate(Tampering(no_indexes), rule=rules).exit_code == 0


def test_requests_that_the_baseline_never_saw_are_no_regression(monkeypatch):
    accept(fault("deletes-by-text"), rule="write.number-key", operation=BATCHES)
    monkeypatch.setitem(EXPLORATIONS, "standard", 1)
    report = gate(fault("deletes-by-text"), rule="write.number-key", effort="standard", seed=3, operation=BATCHES)
    assert not any(one.regression for one in report.findings) and len(report.groups) == 1
    assert list(report.unrecorded) == ["the baseline was made with another effort or scope"]


def test_format_1_gates_as_before_and_gains_the_record_at_an_update():
    shutil.copy(ROOT / "tests/samples/baseline-1.toml", FILE)
    lenient = fault("lenient-write.count-total")
    assert gate(lenient, rule="write.count-total").exit_code == 0
    accept(lenient, rule="write.count-total")
    written = load_baseline(FILE)
    assert written.format == 4 and written.asked["2012-08-10"]
    assert written.known["2012-08-10/write.count-total/accepted"].failures


def test_a_format_1_entry_stands_for_every_operation_until_an_update():
    both = Accepts("wire.base64", "BatchWriteItem", "BatchGetItem")
    shutil.copy(ROOT / "tests/samples/baselines-1/lenient-wire.base64.toml", FILE)
    assert gate(both, rule="wire.base64").exit_code == 0
    added = [change.id for change in accept(both, rule="wire.base64").baseline_changes if change.kind == "added"]
    assert added and all("get-" in id for id in added)


def test_an_update_lists_what_it_takes_in():
    with Server(Service(fault=fault("merges-puts"))) as server:
        options = [*QUICK, "--rule", "write.put-replaces", "--baseline", FILE, "--update-baseline"]
        done = dynacheck("run", server.url, *options)
    assert "Added: write-put-replaces-overwrite (2012-08-10/write.put-replaces/overwrite-altered, data: " in done.stdout
    assert (
        done.stdout.endswith("1 finding; 0 new, 1 known; baseline: 1 added, 0 dropped, 0 changed\n")
        and done.returncode == 0
    )


def test_updates_at_once_lose_no_entry():
    rules = ["write.key-extra", "write.no-tables", "get.keys-empty", "write.both-members"]
    reports = [run(Service(fault=fault(f"lenient-{rule}")), load_for_update(FILE), rule=rule) for rule in rules]
    with ThreadPoolExecutor(len(rules)) as pool:
        list(pool.map(lambda report: update_baseline(FILE, report), reports))
    assert {entry.case.rule for entry in load_baseline(FILE).known.values()} == set(rules)


def test_an_update_keeps_the_files_mode_and_a_link_to_it():
    accept(None, rule="write.key-extra")
    FILE.rename("real.toml").chmod(0o640)
    Path("known.record").rename("real.record")
    FILE.symlink_to("real.toml")
    accept(fault("lenient-write.key-extra"), accept_regressions=True, rule="write.key-extra")
    assert FILE.is_symlink() and FILE.stat().st_mode & 0o777 == 0o640 and load_baseline(FILE).known


@pytest.mark.parametrize("update", [[], ["--update-baseline"]], ids=["gate", "update"])
def test_a_symlink_loop_is_bad_input(update):
    FILE.symlink_to(FILE)
    done = dynacheck("run", "reference", "--baseline", FILE, *update)
    assert done.returncode == 2 and "symbolic links" in done.stderr


@pytest.mark.parametrize("api", APIS)
def test_different_requests_have_different_digests(api):
    for job, scenarios in sweep(api).items():
        requests = {
            probe: repr((one.tables, one.given, one.steps[:steps], one.mode if steps > len(one.steps) else ""))
            for one in scenarios
            for steps, probe in enumerate(probes_of(job, one), 1)
        }
        assert len(requests) == len(set(requests.values()))
        for one in scenarios:
            assert requests[probes_of(job, one)[0]] == repr((one.tables, one.given, one.steps[:1], ""))
