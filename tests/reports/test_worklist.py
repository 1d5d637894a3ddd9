"""What a maintainer reads: the work list, and each finding's words."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from presenting import raced, real, shown

from dynacheck.reference.server import Service
from dynacheck.reports.defects.worklist import work_list
from dynacheck.reports.document import BaselineChange, Fixed
from dynacheck.reports.folder import write_report
from dynacheck.reports.render.areas import area_of
from dynacheck.reports.text import one_line
from support import Tampering, body_of, error, hunt, json_reply, run

OUT = Path("out")
API = "2012-08-10"


def written(report):
    write_report(report, OUT)
    junit = "".join(ElementTree.parse(OUT / "junit.xml").getroot().itertext())
    return {"junit": junit, "md": (OUT / "report.md").read_text(), "html": (OUT / "report.html").read_text()}


@pytest.mark.parametrize("width", [60, 100, 200])
@pytest.mark.parametrize("name", ["moto", "ministack", "dynalite", "conduit"])
def test_the_work_list_is_short_and_has_the_worst_first_and_in_full(name, width):
    report = real(name)
    rows, ids = shown(report, width), [defect.id for defect in work_list(report)]
    listed = re.findall(r" {11}([a-z0-9-]+)  \(\d+ finding", "".join(rows))
    assert len(rows) <= 135 and len(listed) > 5 and listed == ids[: len(listed)]
    assert sum(row.startswith("  Problem  ") for row in rows) == 1


def test_it_stays_short_whatever_else_the_run_has_to_say():
    report = real("moto")
    report.findings = [f.model_copy(update={"id": f"{f.id}-{n}"}) for f in report.findings for n in range(5)]
    report.fixed = [Fixed(id=f.id, summary="") for f in report.findings]
    report.baseline_changes = [BaselineChange(kind="added", id=f.id, detail=f.summary) for f in report.findings]
    report.problems = ["It failed:\n" + "output\n" * 300 + "the cause", *["Another problem."] * 100]
    rows = shown(report)
    assert len(rows) <= 135 and "the cause" in rows and any(" more defects." in row for row in rows)


def test_verbose_prints_every_finding_and_breaks_no_word():
    report = real("ministack")
    text = "\n".join(shown(report, verbose=True))
    words = set(text.split())
    assert text.count("  Problem  ") == len(report.findings)
    assert [word for f in report.findings for word in f.requirement.split() if word not in words] == []
    assert one_line("alpha beta gamma", 13) == "alpha beta …"


def test_every_format_speaks_of_defects_first():
    report = hunt("lenient-write.duplicate-key")
    [defect], texts = work_list(report), written(report)
    for text in [*texts.values(), "".join(shown(report))]:
        assert "1 defect with 3 findings" in text and defect.id in text
    assert "1 defect · " in (OUT / "badge.svg").read_text()


def test_no_file_has_the_authors_path_and_a_started_target_is_named_for_its_program():
    report = hunt("merges-puts")
    report.target.name = "http://127.0.0.1:{port}"
    report.target.arguments = [report.target.name, "--start", "PORT={port} .venv/bin/python -m mine --quiet"]
    report.target.shorthand = ["mine", "--config", str(Path.cwd() / "my.toml")]
    write_report(report, Path.cwd() / "out")
    for name in ("report.html", "report.md", "junit.xml"):
        text = (OUT / name).read_text()
        assert "--config my.toml --report out" in text and str(Path.cwd()) not in text
    assert "<h1>python -m mine " in (OUT / "report.html").read_text()


def test_the_symbols_that_a_finding_has_are_explained_and_no_others():
    report = hunt("merges-puts")
    report.findings[0].scenario.steps[0].body = {"RequestItems": {"@missing": [], "arn:@a": []}}
    for text in ["".join(shown(report, 400)), written(report)["html"]]:
        assert "@missing is a table that does not exist" in text and "arn:@a is the ARN" in text
        assert "far-arn" not in text


def test_a_rule_of_a_new_area_gets_that_area():
    assert [area_of(rule) for rule in ("batch-execute.count", "condition.order")] == ["Batch execute", "Condition"]


def test_a_crash_shows_the_last_output_everywhere():
    report = real("dynalite")
    for text in ["\n".join(shown(report)), *written(report).values()]:
        assert "TypeError: Cannot convert undefined or null to object" in text


def test_a_timeline_is_listed_in_the_order_of_sending():
    report = raced()
    for text in ["\n".join(shown(report)), written(report)["md"], written(report)["junit"]]:
        assert re.findall(r"[\d.]+ to [\d.]+ ms, client .*", text)[:3] == [
            "0.0 to 2.5 ms, client 1: put v=1 → done",
            "1.0 to 4.0 ms, client 2: put v=2 → done",
            "6.0 to 8.0 ms, client 1: get → v=0 <b>",
        ]


def test_an_unjudged_rule_names_the_finding_in_its_way_or_else_what_never_happened():
    def tamper(request, proceed):
        reply = proceed(request)
        if request.operation != "BatchGetItem" or reply.status != 200:
            return reply
        return json_reply(200, {name: value for name, value in reply.document.items() if name != "ConsumedCapacity"})

    rules = ["get.capacity*", "wire.throttle-account"]
    report = run(Service(fault=Tampering(tamper)), rule=rules, operation="BatchGetItem")
    blocked, throttle = (report.result_for(API, rule) for rule in ("get.capacity-projection", rules[1]))
    assert blocked.blocked_by == f"{API}/get.capacity-shape/absent" and blocked.blocked_by in blocked.reason
    assert throttle.reason == "the target never throttled a request in this way" and not throttle.blocked_by
    for text in ["\n".join(shown(report, 200)), *map(written(report).get, ["md", "html"])]:
        assert f"blocked by {blocked.blocked_by}" in text


def test_a_refusal_of_valid_requests_is_named_as_what_blocks_their_rules():
    def tamper(request, proceed):
        is_projected = "ProjectionExpression" in str(body_of(request)) and request.operation == "BatchGetItem"
        return error("ValidationException", "no") if is_projected else proceed(request)

    report = run(Service(fault=Tampering(tamper)), rule="get.projection*", operation="BatchGetItem")
    blocker = report.result_for(API, "get.projection-nested").blocked_by
    assert blocker.endswith("-refused") and blocker in [finding.id for finding in report.findings]
