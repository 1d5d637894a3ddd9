"""A summary says the input, what happened and what is right, whatever the target sent."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mutation import mutated

from dynacheck.conformance.engine.describing.summaries import WIDTH, summarise
from dynacheck.conformance.runner import Sighting
from dynacheck.reference.deviations import Deviation, Symptom
from dynacheck.reference.documents import dump
from dynacheck.reference.http import Reply
from dynacheck.reference.judge import audit, judge
from dynacheck.reference.judge.refusals import reply_summary, request_deviation
from dynacheck.reference.server import Service
from dynacheck.reference.server.store import StoredTable
from dynacheck.reference.tables import Attribute, Table
from dynacheck.reports.text import visible
from dynacheck.strategies import Names, Scenario, Step, sample, scenarios
from dynacheck.strategies.tables import HASH
from support import FAMILIES, HOSTILE, drawn, error, hunt, json_reply

PLANTED = {
    "lenient-get.attributes-duplicate": 'BatchGetItem accepts a name twice in AttributesToGet (AttributesToGet: ["v", '
    '"v"]); it should give ValidationException.',
    "lenient-write.key-size": "BatchWriteItem accepts a key that is too long (pk of 2,049 bytes, limit 2,048); "
    "it should give ValidationException.",
    "runs-old-templates": "BatchPutItem accepts a template version that has no batch operations "
    '(version: "2017-02-28"); it should give an error.',
    "fussy-number.unicode-digit": 'BatchWriteItem wrongly refuses v = \uff15: "Not supported".',
    "calls-failures-duplicates": "BatchExecuteStatement gives the reason DuplicateItem, not ConditionalCheckFailed, "
    "for `UPDATE … AND attribute_exists(v)` on an item with no v.",
    "rewords-duplicates": 'BatchWriteItem says "Repeated key", not "Provided list of item keys contains duplicates", '
    "for two writes for one item (a Put, a Delete).",
    "mutant-size-in-utf8": 'PutItem with `size(a) = 1` on an item with a = "é" fails a condition that is true.',
    "mutant-difference-is-swapped": "UpdateItem with `SET v = n - 2` on an item with n = 1 stores v = 1, not -1.",
    "merges-puts": 'BatchWriteItem with a Put on an item with w = "old" wrongly leaves w = "old".',
    "singly-reads-by-text": "GetItem with pk = 1e3, ConsistentRead: true on an item with pk = 1000 "
    "fails to return the item {pk: 1000}.",
    "singly-charges-one-for-deletes": "DeleteItem with TOTAL capacity on an item of 1,025 bytes "
    "reports 1 as CapacityUnits, not 2.",
    "always-reads-forwards": 'Query with ScanIndexForward: false on 2 items returns sk = "a" before "b": '
    "the items are not in the order of their sort keys.",
    "charges-the-table-for-its-index": "Query with INDEXES capacity on no items in a global index "
    "reports 0.5 as ConsumedCapacity.Table.CapacityUnits, not 0.",
    "indexes-half-keys": "Query on 1 item without a key in a local index "
    'wrongly returns the item {pk: "k0", sk: "k5"}.',
    "omits-checksum": "BatchGetItem: the reply has no x-amz-crc32.",
}
NAMES = Names.of(["@a"], prefix="dynacheck-0123456789-01234567")
PUT = Scenario(
    "2012-08-10", {"@a": HASH}, (Step("PutItem", {"TableName": "@a", "Item": {"pk": {"S": "k0"}, "v": {"N": "1"}}}),)
)


def judged(scenario, reply, names=NAMES):
    return judge(scenario.state(names), scenario.steps[0].request(scenario.dialect, names), reply, scenario.api)


def sighted(deviation, scenario=PUT, reply=None, names=NAMES, position=0):
    return Sighting(deviation, scenario, names, reply and reply_summary(reply), scenario.steps[0].operation, position)


def of_reply(reply, scenario=PUT, **options):
    return summarise(sighted(judged(scenario, reply).deviations[-1], scenario, reply), **options)


@pytest.mark.parametrize("fault", PLANTED)
def test_a_planted_fault_is_told_in_one_sentence(fault):
    assert PLANTED[fault] in [finding.summary for finding in hunt(fault).findings]


def test_what_changes_from_run_to_run_is_left_out():
    message = f"No {NAMES['@a']} at 0x7f3a9c001d20, 2031-05-06T07:08:09Z, 123e4567-e89b-12d3-a456-426614174000"
    assert of_reply(error("Broken", message)) == 'PutItem wrongly refuses v = 1: "No @a at …, …, …".'


def test_a_secret_is_blanked_before_the_message_is_cut():
    secret = "-".join(f"part{number}" for number in range(60))
    summary = of_reply(error("Broken", f"Bad {secret}"), redact=lambda text: text.replace(secret, "***"))
    assert summary == 'PutItem wrongly refuses v = 1: "Bad ***".'


def test_a_hostile_message_stays_short_text():
    summary = of_reply(error(HOSTILE[:900], HOSTILE))
    assert len(summary) <= WIDTH and visible(summary) == summary and "<script>" in summary


def test_a_server_error_that_comes_and_goes_says_so():
    summary = of_reply(error("InternalError", "KeyError: 'N'", 500), intermittent=True)
    assert summary == "PutItem sometimes gives HTTP 500, not HTTP 200, for v = 1: \"KeyError: 'N'\"."


def test_a_crash_names_its_input():
    crash = request_deviation(judged(PUT, Reply(0)), Symptom.CRASH, "", {"no answer": "reset"})
    assert summarise(sighted(crash)) == "PutItem brings the server down on v = 1; it should give HTTP 200."


def test_a_race_is_told_without_the_items_that_it_happened_to_meet():
    anomaly = Deviation("write.atomic", Symptom.LOST_WRITE, "Lost write: a write is missing.", "an order", {"v": 7})
    summary = summarise(sighted(anomaly, replace(PUT, mode="race"), position=1))
    assert summary == "Lost write among concurrent clients (PutItem): a write is missing."


def test_the_older_api_has_its_own_limit():
    item = {"pk": {"S": "k0"}, "f": {"S": "${x*65532}"}}
    step = Step("BatchWriteItem", {"RequestItems": {"@a": [{"PutRequest": {"Item": item}}]}})
    summary = of_reply(json_reply(200, {}), Scenario("2011-12-05", {"@a": HASH}, (step,)))
    assert summary.startswith("BatchWriteItem accepts an item over the size limit (65,537 bytes, limit 65,536)")


@pytest.fixture(scope="module", params=["2012-08-10", "2011-12-05", "appsync", *FAMILIES[1:]])
def some(request):
    return drawn(request.param) if request.param in FAMILIES else sample(scenarios(request.param), 10, seed=1)


@settings(max_examples=25)
@given(data=st.data())
def test_any_reply_to_any_request_has_a_summary(some, data):
    scenario = data.draw(st.sampled_from([one for one in some if not one.is_large]))
    step, names, service = data.draw(st.sampled_from(scenario.steps)), Names.of(scenario.tables), Service()
    scenario = replace(
        scenario, steps=(replace(step, body=mutated(data, step.body)) if data.draw(st.booleans()) else step,)
    )
    try:
        request = scenario.steps[0].request(scenario.dialect, names)
    except (KeyError, ValueError):
        return  # it could name a real table, so it is never sent
    for name, contents in scenario.state(names).items():
        service.store.tables[name] = StoredTable(name, contents.table, {}, 0, items=dict(contents.items))
    right = service.handle(request, "/graphql" if scenario.api == "appsync" else "/")
    reply = Reply(data.draw(st.sampled_from([right.status, 200, 400, 500])), dump(mutated(data, right.document)))
    verdict = judged(scenario, reply, names)
    scans = {name: mutated(data, list(table.items.values())) for name, table in service.store.tables.items()}
    audit(verdict, {name: found if isinstance(found, list) else [found] for name, found in scans.items()})

    for deviation in verdict.deviations:
        summary = summarise(sighted(deviation, scenario, reply, names))
        assert summary.endswith(".") and visible(summary) == summary and len(summary) <= 1.5 * WIDTH, summary


def test_a_value_without_its_type_does_not_look_like_a_right_one():
    scenario = replace(PUT, steps=(Step("GetItem", {"TableName": "@a", "Key": {"pk": "a"}}),))
    assert of_reply(json_reply(200, {}), scenario) == (
        'GetItem accepts a member of the wrong JSON type (pk = the bare JSON "a"); '
        "it should give SerializationException."
    )


def test_a_table_that_the_finding_needs_is_named():
    step = Step("GetItem", {"TableName": "@a", "Key": {"pk": {"S": "k0"}, "sk": {"S": "k0"}}})
    scenario = Scenario("2012-08-10", {"@a": Table((Attribute("pk", "S"), Attribute("sk", "S")))}, (step,))
    summary = of_reply(error("Broken", "No"), scenario)
    assert summary == 'GetItem wrongly refuses the plainest request on a table with a range key: "No".'


def test_a_stored_number_is_told_as_it_was_written():
    item = {"pk": {"S": "k0"}, "v": {"N": "1.0"}}
    scan = Step("Scan", {"TableName": "@a", "FilterExpression": "v = w"})
    summary = of_reply(error("Broken", "No"), Scenario("2012-08-10", {"@a": HASH}, (scan,), {"@a": [item]}))
    assert summary == 'Scan wrongly refuses the filter `v = w` on an item with v = 1.0, no w: "No".'


def test_placeholders_are_filled_in_unless_their_spelling_matters():
    def told(mark):
        body = {"TableName": "@a", "Key": {"pk": {"S": "k0"}}, "ConditionExpression": f"attribute_not_exists({mark})"}
        step = Step("DeleteItem", body | {"ExpressionAttributeNames": {mark: "size" if mark == "#v" else "v"}})
        return of_reply(error("ValidationException", "No"), replace(PUT, steps=(step,)))

    assert '`attribute_not_exists("size")`' in told("#v")
    assert '`attribute_not_exists(#0)`, names {"#0": "v"}' in told("#0")
