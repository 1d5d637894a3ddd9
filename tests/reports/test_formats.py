import json
import re
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
from presenting import invoke
from rich.console import Console

from dynacheck.reports.files import BadInput
from dynacheck.reports.folder import read_report, write_report
from dynacheck.reports.render.terminal import print_report
from support import HOSTILE, ROOT, hostile_report, hunt, ids, run

OUT = Path("out")
FILES = ("report.html", "junit.xml", "report.md", "badge.svg", "report.json")


@pytest.fixture(scope="module")
def report():
    return hunt("lenient-write.duplicate-key")


def text(name):
    return (OUT / name).read_text()


def test_every_format_says_the_same(report):
    write_report(report, OUT)
    document, junit = json.loads(text("report.json")), ElementTree.parse(OUT / "junit.xml").getroot()
    jsonschema.validate(document, json.loads((ROOT / "reports/report.schema.json").read_text()))
    statuses = [rule["status"] for rule in document["rules"]]
    behaviour = [rule["status"] for rule in document["rules"] if rule["severity"] == "behaviour"]
    score = f"{behaviour.count('passed')}/{behaviour.count('passed') + behaviour.count('failed')}"

    assert (int(junit.get("tests")), int(junit.get("failures"))) == (len(statuses), statuses.count("failed"))
    assert len(junit.findall(".//skipped")) == statuses.count("not-exercised") + statuses.count("unsupported")
    assert all(score in text(name) and "deviates" in text(name) for name in ("report.html", "report.md", "badge.svg"))
    for name in ("report.html", "report.md", "junit.xml"):
        assert set(re.findall(r"2012-08-10/[\w.-]+/[\w.-]+", text(name))) == set(ids(report))
    assert [json.loads(text(finding["case"]))["id"] for finding in document["findings"]] == ids(report)


def test_rendering_again_gives_the_same_files(report):
    write_report(report, OUT)
    before = {path: path.read_bytes() for path in OUT.rglob("*.*")}
    assert invoke("report", OUT / "report.json", "--out", OUT).returncode == 1
    assert {path: path.read_bytes() for path in OUT.rglob("*.*")} == before
    assert read_report(OUT) == report


def test_earlier_files_go_and_foreign_ones_stay(report):
    write_report(report, OUT)
    for name in ("notes.txt", "cases/mine.json"):
        (OUT / name).write_text("mine")
    write_report(run(rule="write.key-extra"), OUT)
    assert {str(path.relative_to(OUT)) for path in OUT.rglob("*.*")} == {*FILES, "notes.txt", "cases/mine.json"}


@pytest.mark.parametrize("name", FILES)
def test_a_foreign_file_of_our_name_is_not_overwritten(report, name):
    OUT.mkdir()
    (OUT / name).write_text("{}")
    with pytest.raises(BadInput, match="not written by dynacheck"):
        write_report(report, OUT)
    assert text(name) == "{}"


def test_what_a_target_sends_stays_text():
    report = hostile_report()
    write_report(report, OUT)
    console = Console(record=True, force_terminal=True, color_system=None, quiet=False)
    with console.capture() as captured:
        print_report(console, report, OUT)

    assert "<script>alert(1)</script>" in ElementTree.parse(OUT / "junit.xml").find(".//failure").text
    ElementTree.parse(OUT / "badge.svg")
    assert "<script>alert" not in text("report.html") and "<script>alert" in unescape(text("report.html"))
    outside_fences = re.sub(r"^(`{3,})text\n.*?^\1$", "", text("report.md"), flags=re.DOTALL | re.MULTILINE)
    assert "<script>" not in outside_fences and "a|b" not in outside_fences
    assert "[bold]" in captured.get()
    for rendered in (captured.get(), *map(text, FILES)):
        assert not re.search("[\0\x1b\x9b\u202e]", rendered) and len(rendered) < 400_000 < len(HOSTILE)


def test_markdown_fits_a_comment_however_many_findings(report):
    many = [one.model_copy(update={"id": f"{one.id}-{number}"}) for one in report.findings for number in range(200)]
    write_report(report.model_copy(update={"findings": many}), OUT)
    assert len(text("report.md")) < 65_536 and "The rest is in report.html" in text("report.md")


def test_an_incomplete_run_is_an_error_in_junit_and_no_score_on_the_badge(report):
    write_report(report.model_copy(update={"problems": ["It was interrupted."]}).concluded(), OUT)
    assert ElementTree.parse(OUT / "junit.xml").getroot().get("errors") == "1"
    assert "incomplete" in text("badge.svg") and "behaviour" not in text("badge.svg")


@pytest.mark.parametrize(("apis", "times"), [(["2012-08-10"], [1.5, 0]), (["2012-08-10", "appsync"], [0, 0, 0])])
def test_junit_has_a_time_everywhere_and_only_the_measured_one_is_not_0(report, apis, times):
    report = report.model_copy(update={"problems": ["It was interrupted."]}, deep=True)
    report.totals.seconds, report.scope.apis = 1.5, apis
    write_report(report, OUT)
    junit = ElementTree.parse(OUT / "junit.xml").getroot()
    assert junit.get("time") == "1.50" and [float(suite.get("time")) for suite in junit] == times
    assert {case.get("time") for case in junit.iter("testcase")} == {"0"}
