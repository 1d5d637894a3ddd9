"""How a run follows the pages of Query and Scan, and whom it blames when the Scan that inspects a table is wrong."""

import json
from dataclasses import replace

import pytest

from dynacheck.conformance.engine import Job, Run
from dynacheck.conformance.export import export
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.reference.server import Service
from dynacheck.reports.defects.ranking import is_ordinary
from dynacheck.strategies import Step
from dynacheck.strategies.build import filled, restricted, scenario
from dynacheck.strategies.distortions import BETWEEN_PAGES
from dynacheck.strategies.explore.exploration import exploration
from dynacheck.strategies.operations.batches import put, write
from dynacheck.strategies.sweep import bad_searches
from dynacheck.strategies.sweep.common import SweepScope
from dynacheck.strategies.sweep.searches import GSI, LSI, OF_NUMBERS, TABLE, few_items
from dynacheck.strategies.tables import HASH, K0, K1
from support import Tampering, fault, hunt, json_reply

ITEMS = [TABLE.item(serial) for serial in range(4)]
HELD = [Step("PutItem", {"TableName": "@a", "Item": TABLE.item(serial)}, BETWEEN_PAGES) for serial in (5, 6, 7, 8)]


def report_on(tamper, *scenarios):
    settings = Settings(url="reference", settle=0.01, effort="quick", operation=["BatchWriteItem", "Query", "Scan"])
    with Run(Target(settings, Service(fault=Tampering(tamper)))) as run:
        run.perform(Job("2012-08-10", "own", lambda: scenarios))
    return run.report()


def spoiling(operation, spoil):
    """`spoil(body, page)` gives the reply's body, or None for a server error."""

    def tamper(request, proceed):
        reply = proceed(request)
        if request.operation != operation or reply.status != 200:
            return reply
        page = spoil(json.loads(request.body), reply.document)
        return json_reply(200, page) if page else json_reply(500, {"__type": "InternalServerError"})

    return tamper


def with_items(page, items):
    return page | {"Items": items, "Count": len(items), "ScannedCount": len(items)}


def test_a_held_write_follows_each_page_and_the_rest_follow_the_walk():
    sent = []

    def note(request, proceed):
        sent.append(request.operation)
        return proceed(request)

    walk = TABLE.query("pk = :p AND sk < :v", ITEMS[3]["sk"], Limit=2)
    assert report_on(note, TABLE.holding(ITEMS, *HELD[:3], walk)).findings == []
    own = [name for name in sent if name in ("Query", "PutItem")]
    assert own[-5:] == ["Query", "PutItem", "Query", "PutItem", "PutItem"]


def test_a_held_write_stays_and_goes_with_its_walk():
    one = TABLE.holding(ITEMS, HELD[0], TABLE.scan(Limit=1))
    assert restricted(one, ["Scan"]) is one and restricted(one, ["PutItem"]).steps == ()


@pytest.mark.parametrize("moves", [False, True])
def test_a_walk_without_an_end_is_a_finding(moves):
    def endless(body, page):
        start = body.get("ExclusiveStartKey", TABLE.key_of(ITEMS[0]))
        last = start | {"sk": {"S": start["sk"]["S"] + "a" * moves}}
        return with_items(page, []) | {"LastEvaluatedKey": last} if "Limit" in body else page

    report = report_on(spoiling("Scan", endless), TABLE.holding([], TABLE.scan(Limit=1)))
    assert [finding.id.partition("/")[2] for finding in report.findings] == ["query.resume/scan-no-progress"]


def test_a_last_key_cannot_steer_the_next_page():
    bodies = []

    def steering(body, page):
        bodies.append(json.dumps(body))
        return page | {"TableName": "orders", "LastEvaluatedKey": TABLE.key_of(ITEMS[0]) | {"TableName": "orders"}}

    report = report_on(spoiling("Query", steering), TABLE.holding(ITEMS, TABLE.query(Limit=1)))
    assert [finding.rule for finding in report.findings] == ["query.last-key-shape"]
    assert not any("orders" in body for body in bodies)


def has_flag(item):
    return "flag" in item


SCAN_FAULTS = {
    "hides": lambda _, page: with_items(page, [item for item in page["Items"] if not has_flag(item)]),
    "alters": lambda _, page: with_items(
        page, [item | {"flag": {"N": "1"}} if has_flag(item) else item for item in page["Items"]]
    ),
    "fails": lambda _, page: None if any(map(has_flag, page["Items"])) else page,
}
FLAG = {"flag": {"BOOL": True}}


@pytest.mark.parametrize("name", SCAN_FAULTS)
@pytest.mark.parametrize("given", [[], [K1 | FLAG]])
def test_a_wrong_scan_is_not_blamed_on_the_write_that_it_inspects(name, given):
    report = report_on(spoiling("Scan", SCAN_FAULTS[name]), scenario(write(put(K0 | FLAG)), given=given))
    assert [finding.operation for finding in report.findings] == ["Scan"] and not report.problems


@pytest.mark.parametrize("name", SCAN_FAULTS)
@pytest.mark.parametrize("source", [LSI, GSI])
def test_nor_is_a_wrong_scan_of_an_index(name, source):
    def of_the_index(body, page):
        return SCAN_FAULTS[name](body, page) if body.get("IndexName") == source.index.name else page

    report = report_on(spoiling("Scan", of_the_index), source.holding([], write(put(source.item(0) | FLAG))))
    assert [finding.operation for finding in report.findings] == ["Scan"] and not report.problems


@pytest.mark.parametrize(("limit", "size"), [(None, 100), (1, 100), (1, 300_000)])
def test_a_projection_that_cuts_stored_items_is_blamed_and_no_later_step(limit, size):
    walk, items = TABLE.query(ProjectionExpression="v", Limit=limit), [filled(item, size) for item in ITEMS]
    settings = Settings(url="reference", effort="quick", operation=["Query", "Scan"])
    with Run(Target(settings, Service(fault=fault("cuts-stored-items")))) as run:
        run.perform(Job("2012-08-10", "own", lambda: [TABLE.holding(items, step) for step in (walk, TABLE.scan())]))
    assert [finding.id for finding in run.report().findings] == ["2012-08-10/query.key-match/changes-the-table"]


def test_a_walk_is_reduced_to_what_its_defect_needs():
    def drops_the_first(body, page):
        return with_items(page, page["Items"][1:]) if "ExclusiveStartKey" in body else page

    members = {"Limit": 3, "ScanIndexForward": False, "FilterExpression": "v <= :v", "ProjectionExpression": "v, w"}
    walk = OF_NUMBERS.query("(sk <= :v) and pk = :p", {"N": "90"}, **members)
    [finding] = report_on(spoiling("Query", drops_the_first), OF_NUMBERS.holding(few_items(OF_NUMBERS), walk)).findings
    body = finding.scenario.steps[0].body
    assert body["KeyConditionExpression"] == "pk = :v" and body.keys() & members.keys() == {"Limit"}
    assert finding.scenario.tables["@a"] == TABLE.table and len(finding.scenario.given["@a"]) == 2
    assert "Limit: 1 (page 2) on 2 items" in finding.summary
    assert '"dynacheck", "replay"' in export(finding.scenario)


@pytest.mark.parametrize("source", [OF_NUMBERS, GSI, LSI])
def test_a_query_loses_the_index_and_the_key_types_that_its_defect_does_not_need(source):
    spoil = spoiling("Query", lambda body, page: None if "FilterExpression" in body else page)
    query = source.query(FilterExpression="attribute_exists(v)")
    [finding] = report_on(spoil, source.holding(few_items(source), query)).findings
    assert finding.scenario.tables["@a"] == HASH
    assert is_ordinary(finding) and "index" not in finding.summary


def test_an_index_that_is_needed_gets_strings_for_keys():
    for finding in hunt("never-fetches").findings:
        [index] = finding.scenario.tables["@a"].indexes
        assert {kind for _, kind in index.key} == {"S"}


def test_a_path_into_a_scalar_is_named_as_in_any_read():
    def descends(request, proceed):
        if b'"ProjectionExpression":"w.a"' in request.body:
            request = replace(request, body=request.body.replace(b'"w.a"', b'"w"'))
        return proceed(request)

    [finding] = report_on(descends, TABLE.holding(ITEMS, TABLE.scan(ProjectionExpression="w.a"))).findings
    assert finding.id == "2012-08-10/get.projection-no-match/scan-dead-end-misread"


def test_so_is_a_name_with_a_dot():
    def trips(body, page):
        return None if any("." in name for name in body.get("ExpressionAttributeNames", {}).values()) else page

    scan = TABLE.scan(ProjectionExpression="v, #n", ExpressionAttributeNames={"#n": "v.a"})
    [finding] = report_on(spoiling("Scan", trips), TABLE.holding(ITEMS, scan)).findings
    assert finding.id == "2012-08-10/get.names-literal/scan-selecting-path-like-name-server-error"


def test_a_refusal_is_exported_as_a_test_that_needs_only_pytest():
    def takes_any_limit(request, proceed):
        return proceed(replace(request, body=request.body.replace(b'"Limit":0', b'"Limit":1')))

    [finding] = report_on(takes_any_limit, TABLE.holding(ITEMS, TABLE.query(Limit=0))).findings
    assert finding.summary == "Query accepts a Limit below 1 (Limit: 0); it should give ValidationException."
    assert "it needs only pytest" in export(finding.scenario)


def test_drawn_walks_are_mostly_valid_and_use_every_member():
    drawn = [one for number in (1, 2) for one in exploration("2012-08-10", "documented", 0, number, ["Query", "Scan"])]
    exams = [exam for one in drawn if one.steps[2:] for exam in one.examine() if exam.call.searched]
    valid = [exam.call for exam in exams if not exam.invalid]
    assert len(valid) > 0.8 * len(exams)
    for name in ("index", "filter", "projection", "select", "limit", "start", "forward", "segments"):
        assert any(replace(search, **{name: None}) != search for search in valid), name
    assert any(step.distortion == BETWEEN_PAGES for one in drawn for step in one.steps)


def test_four_explorations_break_every_rule_that_the_sweep_does_and_mostly_in_other_requests():
    def flawed(scenarios):
        return [(exam.flaw.rule, one.steps[-1].text) for one in scenarios if (exam := one.examine()[-1]).flaw]

    swept = flawed(one for _, one in bad_searches.flaws(SweepScope()))
    drawn = flawed(one for number in range(4) for one in exploration("2012-08-10", "documented", 0, number, ["Query"]))
    assert dict(drawn).keys() >= dict(swept).keys()
    assert len(set(drawn) - set(swept)) > len(drawn) / 2
