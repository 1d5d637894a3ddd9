"""Whatever passed when the baseline was made and fails now is exit 1, whatever the baseline knows."""

import shutil
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest

from dynacheck.conformance.baseline import load_baseline
from dynacheck.conformance.engine.jobs import EXPLORATIONS
from dynacheck.conformance.engine.ledger import probes_of
from dynacheck.conformance.updating import load_for_update, update_baseline
from dynacheck.reference.apis import APIS
from dynacheck.reference.operations import OPERATIONS
from dynacheck.reference.server import Server, Service
from dynacheck.reference.server.hooks import Hooks
from dynacheck.reports.comparison import compare
from dynacheck.strategies import sweep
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


def accept(hooks, **settings):
    report = update_baseline(FILE, run(Service(fault=hooks), load_for_update(FILE), **settings))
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
    assert {change.kind for change in changes} == {"changed"} and "gone from the sweep" in changes[0].detail
    assert gate(repairing(NAN), rule="wire.bad-json").exit_code == 0
    new = failing(gate(repairing(BOM, NAN), rule="wire.bad-json"))
    assert {one.scenario.steps[-1].distortion for one in new} == {"byte-order-mark"}


def test_an_accepted_regression_is_known_from_then_on():
    accept(repairing(NAN), rule="wire.bad-json")
    accept(repairing(BOM, NAN), rule="wire.bad-json")
    assert gate(repairing(BOM, NAN), rule="wire.bad-json").exit_code == 0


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
    accept(Tampering(no_indexes), rule=rules)
    assert gate(Tampering(no_indexes), rule=rules).exit_code == 0


def test_requests_that_the_baseline_never_saw_are_no_regression(monkeypatch):
    accept(fault("deletes-by-text"), rule="write.number-key", operation=BATCHES)
    monkeypatch.setitem(EXPLORATIONS, "standard", 1)
    report = gate(fault("deletes-by-text"), rule="write.number-key", effort="standard", seed=3, operation=BATCHES)
    assert report.exit_code == 0 and any("no record in the baseline" in note for note in report.notes)


def test_format_1_gates_as_before_and_gains_the_record_at_an_update():
    shutil.copy(ROOT / "tests/samples/baseline-1.toml", FILE)
    lenient = fault("lenient-write.count-total")
    assert gate(lenient, rule="write.count-total").exit_code == 0
    accept(lenient, rule="write.count-total")
    written = tomllib.loads(FILE.read_text())
    assert written["format"] == 4 and written["played"]["2012-08-10"]["write.count-total"]
    assert written["known"]["2012-08-10/write.count-total/accepted"]["failures"]


def test_a_format_1_entry_stands_for_every_operation_until_an_update():
    both = Accepts("wire.base64", "BatchWriteItem", "BatchGetItem")
    accept(Accepts("wire.base64", "BatchWriteItem"), rule="wire.base64")
    lines = FILE.read_text().partition("# The sweep")[0].splitlines(keepends=True)
    old = "".join(line for line in lines if not line.startswith("failures"))
    for new, released in [("format = 4", "format = 1"), ('"format":4', '"format":1')]:
        old = old.replace(new, released)
    FILE.write_text(old.replace('{"operation":"BatchWriteItem","rule"', '{"rule"'))
    assert gate(both, rule="wire.base64").exit_code == 0
    added = [change.id for change in accept(both, rule="wire.base64").baseline_changes if change.kind == "added"]
    assert added and all("get-" in id for id in added)


def test_an_update_lists_what_it_takes_in():
    with Server(Service(fault=fault("merges-puts"))) as server:
        options = [*QUICK, "--rule", "write.put-replaces", "--baseline", FILE, "--update-baseline"]
        done = dynacheck("run", server.url, *options)
    assert "Added: 2012-08-10/write.put-replaces/overwrite-altered (data: " in done.stdout
    assert done.stdout.endswith("1 finding; baseline: 1 added, 0 dropped, 0 changed\n") and done.returncode == 0


def test_updates_at_once_lose_no_entry():
    rules = ["write.key-extra", "write.no-tables", "get.keys-empty", "write.both-members"]
    reports = [run(Service(fault=fault(f"lenient-{rule}")), load_for_update(FILE), rule=rule) for rule in rules]
    with ThreadPoolExecutor(len(rules)) as pool:
        list(pool.map(lambda report: update_baseline(FILE, report), reports))
    assert {entry.case.rule for entry in load_baseline(FILE).known.values()} == set(rules)


def test_an_update_keeps_the_files_mode_and_a_link_to_it():
    accept(None, rule="write.key-extra")
    FILE.rename("real.toml").chmod(0o640)
    FILE.symlink_to("real.toml")
    accept(fault("lenient-write.key-extra"), rule="write.key-extra")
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
