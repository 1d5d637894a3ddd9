"""The loop between two edits: show, replay and export, by a defect's id or with a case of one's own."""

import json
import re
import shutil
from pathlib import Path

import pytest
from presenting import invoke, real

from dynacheck.reference.server import Server, Service
from dynacheck.reference.server.hooks import Hooks
from dynacheck.reports.defects.worklist import work_list
from dynacheck.reports.folder import write_report
from support import BATCHES, fault, hunt, ids, read_report, run

KEY = {"pk": {"S": "k"}}


def write(*items):
    puts = [{"PutRequest": {"Item": item}} for item in items]
    return {"operation": "BatchWriteItem", "body": {"RequestItems": {"@a": puts}}}


def hand_written(*steps, **members):
    case = {"tables": {"@a": {"key": [["pk", "S"]]}}, "steps": steps} | members
    Path("mine.json").write_text(json.dumps(case))
    return "mine.json"


@pytest.fixture
def faulty():
    planted = fault("lenient-write.duplicate-key")
    planted.write = fault("merges-puts").write
    with Server(Service(fault=planted)) as server:
        yield server.url


def test_a_hand_written_case_has_every_deviation_reported_the_worst_first(faulty):
    case = hand_written(write(KEY, KEY), write(KEY | {"old": {"S": "a"}}), write(KEY))
    done = invoke("replay", faulty, case)
    assert done.returncode == 1 and "2 deviations, the worst first" in done.stdout
    assert done.stdout.index("(data)") < done.stdout.index("(behaviour)")
    assert invoke("replay", "reference", case).returncode == 0
    assert "no signature" in invoke("export", case).stderr


def test_a_hand_written_case_cannot_name_a_real_table():
    done = invoke("replay", "reference", hand_written({"operation": "GetItem", "body": {"TableName": "users"}}))
    assert done.returncode == 2 and "not a table symbol" in done.stderr


def test_show_takes_several_ids_a_severity_and_has_a_one_line_form():
    write_report(report := real("ministack"), Path("dynacheck-report"))
    first, second, *_ = defects = work_list(report)
    assert [line.split()[1] for line in invoke("show", "--oneline").stdout.splitlines()] == [d.id for d in defects]
    both = invoke("show", first.id, second.lead.id, "--oneline").stdout.splitlines()
    assert [line.split()[1] for line in both] == [finding.id for finding in [*first.findings, second.lead]]
    data = sum(finding.severity == "data" for finding in report.findings)
    assert invoke("show", "--severity", "data").stdout.count("  Problem  ") == data
    assert invoke("show", "--severity", "dire").returncode == 2


def test_replaying_everything_lists_what_passes_and_counts_the_rest(faulty):
    report, merging = hunt("lenient-write.duplicate-key"), hunt("lenient-write.count-total")
    failing = [
        one.model_copy(update={"id": f"{one.id}-{n}", "known": True}) for one in report.findings for n in range(4)
    ]
    report.findings = failing + merging.findings
    write_report(report.concluded(), Path("dynacheck-report"))
    done = invoke("replay", faulty, "*")
    assert re.findall("PASSES  (.*)", done.stdout) == ids(merging) and "2 defects: 1 fixed" in done.stdout
    assert done.returncode == 1 and "12 cases still fail" in done.stdout and "write.duplicate-key" not in done.stdout


def test_a_defects_id_is_a_handle_even_after_a_narrow_run_and_without_a_report(faulty):
    Path("dynacheck.toml").write_text(
        f"[targets.mine]\nurl = '{faulty}'\nbaseline = 'known.toml'\neffort = 'quick'\noperation = {BATCHES}\n"
    )
    invoke("run", "mine", "--rule", "write.duplicate-key", "--update-baseline")
    defect = next(line.split()[1] for line in invoke("show", "--oneline").stdout.splitlines() if "3 findings" in line)
    invoke("run", "mine", "--rule", "write.count-total")
    assert not [finding for finding in read_report()["findings"] if finding["rule"] == "write.duplicate-key"]
    assert invoke("show", defect).stdout.count("  Problem  ") == 3
    assert invoke("export", defect).stdout.startswith('"""2012-08-10/write.duplicate-key/')
    assert invoke("rules", defect).stdout.startswith("write.duplicate-key  (behaviour)")
    shutil.rmtree("dynacheck-report")
    assert invoke("replay", "mine", defect).stdout.endswith("3 cases: 3 failing, 0 passing, 0 not checked\n")
    invoke("run", "mine", "--rule", defect)
    assert read_report()["scope"]["rules"] == ["2012-08-10/write.duplicate-key"]


class MergesPutsWithAttributes(Hooks):
    def write(self, table, action, item):
        (fault("merges-puts") if item and len(item) > 1 else Hooks()).write(table, action, item)


def test_a_fix_of_the_smallest_case_alone_does_not_look_whole():
    report = run(Service(fault=fault("merges-puts")), rule="write.put-replaces", operation="BatchWriteItem")
    write_report(report, Path("dynacheck-report"))
    [defect] = work_list(report)
    with Server(Service(fault=MergesPutsWithAttributes())) as partly, Server(Service()) as wholly:
        assert invoke("replay", partly.url, "dynacheck-report").returncode == 0
        done = invoke("replay", partly.url, defect.id)
        assert done.returncode == 1 and "its case passes, but" in done.stdout and "FIXED" not in done.stdout
        done = invoke("replay", wholly.url, defect.id)
        assert done.returncode == 0 and f"FIXED  {defect.id}\n" in done.stdout and "could not" not in done.stdout


def test_a_finding_does_not_pass_while_a_request_that_failed_cannot_be_built(monkeypatch):
    report = run(Service(fault=fault("merges-puts")), rule="write.put-replaces", operation="BatchWriteItem")
    monkeypatch.setattr("dynacheck.conformance.replaying.scenarios_behind", lambda *_: [])  # as in another version
    write_report(report, Path("dynacheck-report"))
    done = invoke("replay", "reference", "*")
    assert done.returncode == 3 and "could not be judged again" in done.stdout and "FIXED" not in done.stdout
    assert done.stdout.endswith("1 case: 0 failing, 0 passing, 1 not checked\n")


def test_regressions_are_accepted_only_in_an_update():
    done = invoke("run", "reference", "--accept-regressions")
    assert done.returncode == 2 and "needs --update-baseline" in done.stderr
