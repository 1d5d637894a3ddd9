"""What a maintainer reads: the work list, its groups, and each finding's words."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from presenting import raced, real, shown

from dynacheck.reference.server import Service
from dynacheck.reports.areas import area_of
from dynacheck.reports.difference import marked, marked_reply
from dynacheck.reports.document import BaselineChange, Fixed
from dynacheck.reports.folder import write_report
from dynacheck.reports.passages import outcome
from dynacheck.reports.text import one_line
from dynacheck.reports.worklist import work_list
from support import Tampering, body_of, error, hunt, json_reply, read_report, run

OUT = Path("out")
API = "2012-08-10"


def written(report):
    write_report(report, OUT)
    junit = "".join(ElementTree.parse(OUT / "junit.xml").getroot().itertext())
    return {"junit": junit, "md": (OUT / "report.md").read_text(), "html": (OUT / "report.html").read_text()}


def group_of(report, id):
    return {id, *report.related(next(finding for finding in report.findings if finding.id == id))}


@pytest.mark.parametrize("width", [60, 100, 200])
@pytest.mark.parametrize("known", [False, True])
@pytest.mark.parametrize("name", ["moto", "ministack", "dynalite", "conduit"])
def test_the_work_list_is_short_and_ends_with_the_worst(name, known, width):
    rows = shown(real(name, known), width)
    severities = [row.split()[0] for row in rows if re.match("DATA |BEHAVIOUR |METADATA ", row)]
    assert len(rows) <= 135 and len(severities) > 8 and severities[-1] == "DATA"
    assert severities == sorted(severities, key=["METADATA", "BEHAVIOUR", "DATA"].index)


def test_it_stays_short_whatever_else_the_run_has_to_say():
    report = real("moto")
    report.findings = [f.model_copy(update={"id": f"{f.id}-{n}"}) for f in report.findings for n in range(5)]
    report.fixed = [Fixed(id=f.id, summary="") for f in report.findings]
    report.baseline_changes = [BaselineChange(kind="added", id=f.id, detail=f.summary) for f in report.findings]
    report.problems = ["It failed:\n" + "output\n" * 300 + "the cause", *["Another problem."] * 100]
    rows = shown(report)
    assert len(rows) <= 135 and "the cause" in rows and any("Not listed: the" in row for row in rows)


def test_a_new_finding_comes_last_and_in_full_among_known_ones():
    report = real("moto", known=True)
    new = report.findings[-1]
    new.known = False
    rows = shown(report.concluded())
    assert [row for row in rows if re.match("DATA |METADATA ", row)][-1] == f"METADATA  {new.id}"
    assert any("[known]" in row for row in rows)


def test_verbose_prints_every_finding_and_breaks_no_word():
    report = real("ministack")
    text = "\n".join(shown(report, verbose=True))
    words = set(text.split())
    assert text.count("  Problem  ") == len(report.findings)
    assert [word for f in report.findings for word in f.requirement.split() if word not in words] == []
    assert one_line("alpha beta gamma", 13) == "alpha beta …"


def test_findings_that_probably_share_a_fix_are_grouped():
    report = real("ministack")
    assert group_of(report, f"{API}/get.number-key/respelled-key-not-returned") == {
        finding.id for finding in report.findings if finding.rule.endswith(".number-key")
    }
    assert f"{API}/wire.wrong-type/get-in-request-server-error" in group_of(
        report, f"{API}/wire.wrong-type/in-value-accepted"
    )
    [projections] = [task for task in work_list(report) if task.title.startswith("Projections: ")]
    assert len(projections.findings) > 15 and len(work_list(report)) < len(report.findings) / 2


def test_checks_that_have_only_their_operation_in_common_are_not_grouped():
    assert {id.split("/")[1] for id in group_of(real("moto"), f"{API}/write.count-total/accepted")} == {
        "write.count-total"
    }


def test_every_format_has_the_groups():
    report = hunt("lenient-write.duplicate-key")
    texts = written(report)
    assert [group["findings"] for group in read_report(OUT)["groups"]] == [[f.id for f in report.findings]]
    assert "and 2 more" in texts["md"] and "3 findings in BatchWriteItem" in texts["html"]
    assert "Likely same fix" in texts["junit"] and "Likely same fix" in "".join(shown(report))


def test_a_rule_of_a_new_area_gets_that_area():
    assert [area_of(rule) for rule in ("batch-execute.count", "condition.order")] == ["Batch execute", "Condition"]


@pytest.mark.parametrize(
    ("fault", "summary"),
    [
        ("lenient-get.attributes-duplicate", "BatchGetItem accepts a name twice in AttributesToGet."),
        ("lenient-write.duplicate-key", "BatchWriteItem accepts two writes for one item (put and delete)."),
        ("merges-puts", "BatchWriteItem: The stored item is not what was written (over a stored item)."),
    ],
)
def test_a_summary_says_what_is_wrong(fault, summary):
    assert summary in [finding.summary for finding in hunt(fault).findings]


def test_the_difference_is_marked_in_the_whole_reply():
    finding = next(f for f in real("moto").findings if f.id.endswith("capacity.shape/extra-member"))
    [(label, text, _)] = outcome(finding, 60)
    assert label == "Reply" and '"UnprocessedItems": {}' in text
    assert [" ".join(line.split()) for line in text.splitlines() if line[0] != " "] == [
        '+ "Table": {"CapacityUnits": 1.0}'
    ]


def test_a_difference_outside_the_reply_follows_it_with_its_path():
    finding = next(f for f in real("ministack").findings if f.rule == "wire.crc32")
    reply, difference = outcome(finding, 80)
    assert '"status"' in reply.text and difference.text.startswith('- {"headers": {"x-amz-crc32"')


def test_abbreviating_hides_no_difference_and_a_null_is_none():
    items = [{"pk": {"S": f"k{n}"}} for n in range(25)]
    changed = [(mark, text.strip()) for mark, text in marked(items, items[:12] + items[13:], 60) if mark != " "]
    assert changed == [("-", '{"pk": {"S": "k12"}}')]
    reply = {"status": 200, "body": {"a": 1, "b": None, "c": "x" * 50}}
    lines = marked_reply(reply, {"a": 2, "b": None}, {"a": 1, "b": None}, 40)
    assert [text.strip() for mark, text in lines if mark != " "] == ['"a": 2', '"a": 1']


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
