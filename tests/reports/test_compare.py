import json
import subprocess
import sys
from pathlib import Path

import pytest
from presenting import invoke, real

from dynacheck.conformance.cli.front import subjects_of
from dynacheck.conformance.comparing import compare_targets
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.conformance.target.process import free_port
from dynacheck.reference.server import Chaos, Server, Service
from dynacheck.reports.comparison import CaseResult, compare, distinct_cases, standings
from dynacheck.reports.comparison.matrix import write_comparison
from dynacheck.reports.defects.worklist import work_list
from dynacheck.reports.folder import compared_reports, write_report
from support import BATCHES, NOWHERE, QUICK, ROOT, Tampering, error, fault, run, run_jobs, wait_until

RULES = ["write.count-total", "write.put-replaces"]
COUNT, MERGE = "2012-08-10/write.count-total/accepted", "2012-08-10/write.put-replaces/overwrite-altered"


def written(name):
    return (Path("dynacheck-comparison") / f"comparison.{name}").read_text()


def report_of(name, url=f"http://{NOWHERE}", **settings):
    report = run(Service(fault=name and fault(name)), **{"rule": RULES} | settings)
    report.target.name, report.target.arguments = url, [url]
    return report


def test_live_targets_answer_each_others_findings_and_an_unreachable_one_loses_nothing():
    with (
        Server(Service(fault=fault("lenient-write.count-total"))) as one,
        Server(Service(fault=fault("merges-puts"))) as other,
    ):
        rules = [word for rule in RULES for word in ("--rule", rule)]
        done = invoke(
            "compare",
            f"one={one.url}",
            f"gone={NOWHERE}",
            f"other={other.url}",
            "reference",
            *QUICK,
            *rules,
        )
    cases = {
        case["finding"]["id"]: case["answers"] for row in json.loads(written("json"))["rules"] for case in row["cases"]
    }
    assert {id: [answer["result"] for answer in answers.values()] for id, answers in cases.items()} == {
        COUNT: ["fails", "unchecked", "passes", "passes"],
        MERGE: ["passes", "unchecked", "fails", "passes"],
    }
    assert cases[COUNT]["other"]["reply"]["code"] == "ValidationException"
    assert done.returncode == 3 and "gone is incomplete" in done.stdout
    assert "| write.count-total | ✗ behaviour | - unjudged | ✓ pass | ✓ pass |" in written("md") and COUNT in written(
        "html"
    )
    assert one.service.store.tables == other.service.store.tables == {}


def test_two_reports_of_one_target_say_what_was_fixed_and_what_regressed():
    write_report(report_of("lenient-write.count-total"), Path("before"))
    write_report(report_of("merges-puts"), Path("after"))
    done = invoke("compare", "before/report.json", "after/report.json")
    assert done.returncode == 1 and f"Fixed: {COUNT}" in done.stdout and f"Regressed: {MERGE}" in done.stdout
    assert "1 defect fixed, 1 new or worse" in done.stdout


@pytest.mark.parametrize("name", ["mine", "mine.json", "reference", "HOST"])
def test_a_folder_of_old_results_does_not_stand_in_for_the_target_of_its_name(name):
    with Server() as server:
        name = name.replace("HOST", server.url.removeprefix("http://"))
        targets = "".join(f"[targets.'{known}']\nurl = '{server.url}'\n" for known in ("mine", "mine.json"))
        Path("dynacheck.toml").write_text(f"effort = 'quick'\nrule = {RULES}\noperation = {BATCHES}\n{targets}")
        write_report(report_of("merges-puts"), Path(name))
        done = invoke("compare", f"old=./{name}", name)
    reports = json.loads(written("json"))["targets"]
    assert (len(reports["old"]["findings"]), reports[name]["verdict"]) == (1, "conforms")
    assert f"write ./{name}" in done.stderr


def test_a_rule_that_was_not_judged_again_is_not_fixed():
    comparison = compare({"before": report_of("merges-puts"), "after": report_of(None, rule=RULES[:1], seed=4)}, {})
    assert (comparison.change.fixed, comparison.change.unchecked) == ([], [MERGE])
    assert comparison.warnings == ["These reports are not comparable: they differ in seed, rules."]


def test_it_marks_where_all_disagree_with_the_model():
    reports = {name: report_of("merges-puts", url=name) for name in ("one", "other")} | {
        "reference": report_of(None, url="reference")
    }
    for problems in ([], ["The run was interrupted."]):
        reports["other"] = reports["other"].model_copy(update={"problems": problems}).concluded()
        assert [row.id for row in compare(reports, {}).rules if row.all_disagree] == ["write.put-replaces"]


def test_it_shows_where_targets_differ_on_what_is_open():
    questions = [
        "wire.unpadded-key",
        "value.deep-empty",
        "get.projection-spacing",
        "wire.content-type-json",
        "wire.enum-case",
    ]
    reports = {
        name: run_jobs(Service(chaos), questions)
        for name, chaos in [("plain", None), ("odd", Chaos(1, open_answers=True))]
    }
    differences = compare(reports, {}).open_differences
    assert differences and all(answers["plain"] != answers["odd"] for answers in differences.values())
    assert "wire.enum-case" not in differences


@pytest.fixture(scope="module")
def emulators():
    return compare_targets({name: real(name) for name in ("moto", "ministack", "dynalite")})


def test_every_target_is_scored_on_the_same_rules_and_as_in_its_own_report(emulators):
    tally = emulators.tally()
    assert {sum(column) for column in zip(*tally.values(), strict=True)} == {len(emulators.rules)}
    for column, (name, report) in enumerate(emulators.targets.items()):
        own = {rule.id for rule in report.rules if (rule.status, rule.severity) == ("failed", "data")}
        assert {row.id for row in emulators.rules if row.cell(name) == "data"} == own
        assert tally["failed: data"][column] == len(own)


def test_defects_are_counted_by_their_effect_and_by_what_an_sdk_can_send(emulators):
    effects, for_sdks = (
        {effect: list(map(int, row)) for effect, row in standings.effects(view).items()}
        for view in (emulators, emulators.for_sdks())
    )
    counts = [len(work_list(report)) for report in emulators.targets.values()]
    assert effects.pop("all") == counts == [sum(column) for column in zip(*effects.values(), strict=True)]
    assert counts == [75, 33, 29]
    assert [len(report.findings) for report in emulators.targets.values()] == [209, 92, 68]
    assert effects["crash or hang"][2] > 0 and for_sdks["crash or hang"] == [0, 0, 0]
    assert 0 < for_sdks["invalid request accepted"][1] < effects["invalid request accepted"][1]


def test_each_family_has_the_defects_that_an_ordinary_application_would_meet():
    planted = fault("lenient-write.count-total")
    planted.write = fault("merges-puts").write
    report = run(Service(fault=planted), rule=RULES)
    families = standings.families(compare({"faulty": report}, {}))
    assert {family: str(cell) for family, [cell] in families.items()} == {
        "Single items": "✓ none found",
        "Batches": "✗ 1 defect",
        "Transactions": "✓ none found",
        "PartiQL": "✓ none found",
        "Query and Scan": "✓ none found",
    }
    assert len(report.findings) == 2 and [finding.id for finding in families["Batches"][0].shown_by] == [MERGE]


def test_no_target_passes_a_rule_of_an_operation_that_it_lacks():
    report = report_of(None)
    report.lacking = {"2012-08-10": ["TransactWriteItems"]}
    report.result_for("2012-08-10", "transact.serializable").checks = 1
    cells = {row.id: row.cell("it") for row in compare({"it": report}, {}).rules}
    assert cells == dict.fromkeys(RULES, "passed") | {"transact.serializable": "unsupported"}


def test_rules_that_no_target_was_asked_are_left_out_and_the_others_have_true_reasons():
    one, other = (report_of(None, name, operation=["BatchGetItem"], rule=["get.items", *RULES]) for name in "ab")
    assert "--operation" in other.result_for("2012-08-10", RULES[1]).reason
    one.result_for("2012-08-10", RULES[1]).checks = 1
    rows = {row.id: row for row in compare({"a": one, "b": other}, {}).rules}
    assert rows.keys() == {"get.items", RULES[1]} and "--operation" not in rows[RULES[1]].reasons["b"]


def test_the_reports_of_a_comparison_can_be_read_back():
    write_comparison(compare({"a": report_of("merges-puts"), "b": report_of(None, "b")}, {}), Path("both"))
    for path in (Path("both"), Path("both/comparison.json")):
        assert {name: len(report.findings) for name, report in compared_reports(path).items()} == {"a": 1, "b": 0}


def test_a_saved_report_answers_only_the_requests_that_its_target_got(emulators):
    cases = [case for row in emulators.rules for case in row.cases]
    for name, report in emulators.targets.items():
        own = {finding.id: finding for finding in report.findings}
        answered = [case for case in cases if case.answers[name].result != "unchecked"]
        assert len(answered) == len(own)
        for case in answered:
            finding = own[case.finding.id]
            assert (finding.scenario.steps, finding.reply) == (case.finding.scenario.steps, case.answers[name].reply)


def test_a_lawful_answer_to_a_replayed_case_agrees_even_if_it_leaves_the_rule_untested():
    saved = run(Service(Chaos(1, unprocessed=0.5), fault("applies-unprocessed")), rule="write.unprocessed")
    live = Target(Settings(url="reference", effort="quick", rule=["write.unprocessed"]), Service())
    answers = [
        case.answers["live"] for row in compare_targets({"saved": saved, "live": live}).rules for case in row.cases
    ]
    assert answers and all(answer.result == "passes" and answer.reply["status"] == 200 for answer in answers)


def test_it_leads_with_the_families_and_can_keep_to_sdks():
    def tamper(request, proceed):
        return error("UnknownOperationException") if request.operation == "BatchGetItem" else proceed(request)

    write_report(run(Service(fault=Tampering(tamper)), rule=RULES, name="partial"), Path("partial"))
    write_report(run(Service(fault=fault("lenient-wire.bad-json")), rule="wire.bad-json"), Path("lax"))
    assert invoke("compare", "partial=./partial", "lax=./lax").returncode == 1
    tables = [block for block in written("md").split("\n\n") if block.startswith("|")]
    assert "| Batches | ✗ lacks BatchGetItem | ✓ none found |" in tables[0]
    assert "| BatchGetItem | ✗ lacks it | ✗ 1 defect |" in tables[1]
    done = invoke("compare", "partial=./partial", "lax=./lax", "--sdk-only")
    assert done.returncode == 0 and "| BatchGetItem | ✗ lacks it | ✓ none found |" in written("md")


def test_a_target_that_lacks_one_chosen_operation_is_still_judged_on_the_others():
    def tamper(request, proceed):
        return error("UnknownOperationException") if request.operation == "BatchGetItem" else proceed(request)

    for name, service in {"partial": Service(fault=Tampering(tamper)), "whole": Service()}.items():
        write_report(run(service, rule=RULES, operation=["BatchWriteItem", "BatchGetItem"], name=name), Path(name))
    assert invoke("compare", "partial=./partial", "whole=./whole").returncode == 3
    assert "| BatchWriteItem | ✓ none found | ✓ none found |" in written("md")


@pytest.fixture
def mortal():
    """The address of a server that a null kills, and that nothing restarts."""
    port = free_port()
    with subprocess.Popen([sys.executable, ROOT / "tests/conformance/mortal.py", str(port)]) as server:
        try:
            with Target(Settings(url=f"127.0.0.1:{port}")) as target:
                wait_until(target.answers)
            yield f"127.0.0.1:{port}"
        finally:
            server.kill()


def test_a_target_that_dies_midway_is_incomplete_in_every_format_and_never_looks_clean(mortal):
    done = invoke("compare", f"frail={mortal}", "reference", *QUICK, "--rule", "write.member-null", "--risky")
    assert done.returncode == 3 and json.loads(written("json"))["targets"]["frail"]["verdict"] == "incomplete"
    assert all("frail is incomplete" in text for text in [done.stdout, *map(written, ("md", "html", "json"))])
    assert "frail (incomplete)" in done.stdout and "| valid request refused | ? | 0 |" in written("md")
    assert "| BatchGetItem | ? unknown | ✓ none found |" in written("md")


def test_so_is_one_that_dies_of_another_target_s_case(mortal):
    saved = report_of("lenient-write.member-null", rule="write.member-null", operation=BATCHES)
    saved.findings[0].scenario.steps[0].body = {"RequestItems": {"@a": [None]}}
    live = Target(Settings(url=mortal, effort="quick", operation=BATCHES, rule=RULES, risky=True))
    comparison = compare_targets({"saved": saved, "frail": live})
    assert comparison.exit_code == 3 and comparison.headings == ["saved", "frail (incomplete)"]


def test_a_baseline_does_not_hide_the_findings_of_different_targets():
    known = report_of("merges-puts")
    known.findings = [finding.model_copy(update={"known": True}) for finding in known.findings]
    assert (known.exit_code, compare({"a": known, "b": report_of(None, "http://other")}, {}).exit_code) == (0, 1)


def test_a_finding_is_not_fixed_while_its_case_fails():
    before, after = report_of("merges-puts"), report_of(None)

    def fixed(result):
        replays = {key: CaseResult(result=result) for key in distinct_cases([before])}
        return compare({"before": before, "after": after}, {"after": replays}).change.fixed

    assert (fixed("passes"), fixed("fails"), fixed("unchecked")) == ([MERGE], [], [])


def test_the_first_target_decides_what_all_are_asked():
    own = 'url = "reference"\nskip = ["write.*"]\nphase = "sweep"'
    Path("dynacheck.toml").write_text(f'[targets.a]\nurl = "reference"\n[targets.b]\n{own}')
    first, second = subjects_of(["a", "b"], None, {}).values()
    assert first.settings.scope == second.settings.scope and not second.settings.skip
