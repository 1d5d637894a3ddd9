"""Exit 0 means that everything was judged, and that whatever went wrong is in the report."""

import sys
import time
from collections import Counter
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest

from dynacheck.conformance.engine import Job, Run
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.reference.actions import Put
from dynacheck.reference.apis import APIS
from dynacheck.reference.http import Reply
from dynacheck.reference.operations.batch_execute import BATCH_EXECUTE
from dynacheck.reference.server import Chaos, Server, Service
from dynacheck.reference.server.hooks import Hooks
from dynacheck.reports.files import BadInput
from dynacheck.reports.merge import merge_shards
from dynacheck.reports.render.summary import remarks, scores
from dynacheck.strategies.build import filled, scenario
from dynacheck.strategies.operations.batches import put, read, write
from dynacheck.strategies.operations.carriers import send, table
from dynacheck.strategies.tables import K0, K1, NUMBER
from support import (
    BATCHES,
    InBatches,
    Tampering,
    body_of,
    dynacheck,
    error,
    fault,
    hunt,
    ids,
    json_reply,
    read_report,
    run,
    run_jobs,
)

MORTAL = f"{sys.executable} {Path(__file__).parent / 'mortal.py'} {{port}}"


def answering(reply, when):
    return Service(fault=Tampering(lambda request, proceed: reply if when(request) else proceed(request)))


def is_batch(request):
    return request.operation in BATCHES


def started(death, *rules):
    done = dynacheck(
        "run",
        "127.0.0.1:{port}",
        "--start",
        f"{MORTAL} {death}",
        "--effort",
        "quick",
        "--operation=BatchWriteItem",
        *rules,
    )
    return done, {finding["id"]: finding for finding in read_report()["findings"]}


@pytest.mark.parametrize("death", ["every-100-requests", "in-the-clean-up"])
def test_a_death_that_no_request_explains_is_a_finding_with_the_last_output(death):
    done, findings = started(death, "--rule", "write.effect", "--rule", "write.key-schema")
    assert done.returncode == 1 and f"fatal: {death}" in done.stdout
    assert findings["2012-08-10/wire.server-error/crash"]["severity"] == "data"


def test_a_death_on_a_request_that_only_the_reducer_sent_is_a_finding():
    _, findings = started("of-a-lone-bad-delete", "--rule", "write.key-extra")
    assert findings.keys() == {"2012-08-10/write.key-extra/accepted", "2012-08-10/write.key-extra/crash"}
    assert "fatal: of-a-lone-bad-delete" in findings["2012-08-10/write.key-extra/crash"]["output"]


class LosesMeteredPuts(Hooks):
    def settle(self, exam, effects, store):
        for effect in effects if exam.call.capacity != "NONE" and not exam.operation.read_only else ():
            store.tables[effect.action.table.name].write(effect.action.key, effect.before)


def test_skipping_a_rule_discards_no_lost_data():
    report = run(Service(fault=LosesMeteredPuts()), skip=["capacity.*", "get.capacity*"], operation="BatchWriteItem")
    assert report.exit_code == 1 and scores(report.rules)["data"].failed


def test_one_server_error_in_five_is_a_finding_that_replays():
    report = run(Service(fault=fault("fails-one-in-five")), operation=BATCHES)
    assert ids(report) == ["2012-08-10/wire.server-error/frequent", "2012-08-10/wire.server-error/get-frequent"]
    Path("case.json").write_text(report.findings[0].scenario.model_dump_json())
    with Server(Service(fault=fault("fails-one-in-five"))) as server:
        assert dynacheck("replay", server.url, "case.json").returncode == 1


def test_so_is_an_error_on_every_first_try():
    tries = Counter()

    def is_first(request):
        tries[request.body] += 1
        return is_batch(request) and tries[request.body] % 2

    report = run(answering(error("InternalServerError", status=500), is_first), operation=BATCHES)
    assert {finding.rule for finding in report.findings} == {"wire.server-error"}


def test_rare_errors_and_throttles_are_reported_and_not_held_against_the_target():
    report = run(Service(Chaos(seed=1, errors=0.09, throttle=0.05)), operation=BATCHES)
    assert report.exit_code == 0 and report.totals.passing_errors > 100 and report.totals.throttles > 100
    assert any("passed when the request was sent again" in remark for remark in remarks(report))


def test_a_burst_of_errors_leaves_no_scenario_unplayed():
    batches = count()

    def tamper(request, proceed):
        down = request.operation == "BatchWriteItem" and b'"v":' in request.body and next(batches) < 4
        return error("ServiceUnavailable", status=503) if down else proceed(request)

    played = run(rule="write.effect").played
    report = run(Service(fault=Tampering(tamper)), rule="write.effect")
    assert (report.exit_code, report.played) == (0, played) and next(batches) > 4


def is_full(request):
    return request.operation == "BatchWriteItem" and sum(map(len, body_of(request)["RequestItems"].values())) == 25


UNJUDGEABLE = {
    "throttled every time": ("write.count-total", error("ThrottlingException"), is_full),
    "not authorised": ("write.effect", error("AccessDeniedException"), lambda sent: b"DeleteRequest" in sent.body),
    "(pk S, sk S)": ("write.effect", error("InternalError", status=500), lambda sent: b'"RANGE"' in sent.body),
    "(pk B)": ("write.effect", error("ValidationException"), lambda sent: b'"AttributeType":"B"' in sent.body),
    "Scan was not authorised": (
        "write.index-contents",
        error("AccessDeniedException"),
        lambda sent: sent.operation == "Scan" and b"IndexName" in sent.body,
    ),
}


@pytest.mark.parametrize("cause", UNJUDGEABLE)
def test_what_could_not_be_judged_is_exit_3(cause, monkeypatch):
    monkeypatch.setattr("dynacheck.conformance.runner.patience.time.sleep", lambda _: None)
    rule, reply, when = UNJUDGEABLE[cause]
    service = answering(reply, when)
    report = run(service, rule=[rule, "write.key-extra"])
    assert report.exit_code == 3 and any(cause in problem for problem in report.problems)
    assert next(result.status for result in report.rules if result.id == rule) == "not-exercised"
    assert service.store.tables == {}


def test_an_index_that_cannot_be_read_for_a_server_error_is_a_finding():
    service = answering(
        error("InternalError", status=500), lambda sent: b'"gsi"' in sent.body and sent.operation in ("Scan", "Query")
    )
    assert ids(run(service, rule="write.index-contents", operation=BATCHES)) == [
        "2012-08-10/write.index-contents/unreadable"
    ]


def test_a_denial_under_a_rule_that_is_left_out_leaves_nothing_unjudged():
    def denying():
        return answering(error("AccessDeniedException"), lambda request: b' name"' in request.body)

    assert run(denying(), rule="write.table-name").exit_code == 3
    left_out = ["*.table-name", "write.bad-arn", "get.arn-invalid"]
    assert run_jobs(denying(), ["explore-01"], effort="standard", skip=left_out, operation=BATCHES).exit_code == 0


@pytest.mark.parametrize("code", ["LimitExceededException", "ValidationException"])
@pytest.mark.parametrize("workers", [1, 4])
def test_a_run_works_within_a_limit_on_tables(code, workers):
    def tamper(request, proceed):
        full = request.operation == "CreateTable" and len(service.store.tables) >= 5
        return error(code) if full else proceed(request)

    limited, rules = fault("indexes-whole-items"), ["write.effect", "write.index-contents"]
    limited.exchange = tamper
    service = Service(fault=limited)
    report = run(service, rule=rules, workers=workers)
    assert ids(report) == ids(run(Service(fault=fault("indexes-whole-items")), rule=rules)) != []
    assert report.exit_code == 1


def test_items_that_cannot_be_arranged_are_stored_by_a_batch():
    def is_spoiled(request):
        return request.operation == "PutItem" and b'"w":' in request.body

    service = answering(error("ValidationException"), is_spoiled)
    service.hooks.write = fault("merges-puts").write
    assert "2012-08-10/write.put-replaces/overwrite-altered" in ids(run(service, rule="write.put-replaces"))


@pytest.mark.parametrize("difference", ["url", "start", "server"])
def test_shards_of_different_targets_do_not_merge(difference):
    def describe_less(request, proceed):
        reply = proceed(request)
        if request.operation == "DescribeTable" and difference == "server":
            del reply.document["Table"]["ItemCount"]
            return json_reply(200, reply.document)
        return reply

    rules = ["write.key-extra", "write.no-tables"]
    one, two = run(rule=rules, shard=(1, 2)), run(Service(fault=Tampering(describe_less)), rule=rules, shard=(2, 2))
    for shard, port in [(one, 8000), (two, 8000 + (difference == "url"))]:
        shard.target.name, shard.target.arguments = f"localhost:{port}", [f"localhost:{port}"]
    two.target.arguments += ["--start", "another"] * (difference == "start")
    with pytest.raises(BadInput, match="different targets"):
        merge_shards([one, two])


@pytest.mark.parametrize("api", APIS)
def test_an_eventual_read_must_catch_up(api):
    [finding] = run(Service(fault=fault("never-catches-up")), api=api, rule="get.items").findings
    assert finding.severity == "data" and "eventual-read" in finding.id


def test_so_must_one_that_is_cached_for_ever():
    class Caches(Hooks):
        seen = {}

        def read(self, store, exam, get):
            item = super().read(store, exam, get)
            return item if get.options.consistent or not item else self.seen.setdefault(get.place, item)

    assert any("eventual-read" in id for id in ids(run(Service(fault=Caches()), rule="get.items")))


def test_an_eventual_read_may_take_its_time():
    class Lags(Hooks):
        first_asked = {}

        def read(self, store, exam, get):
            item = super().read(store, exam, get)
            asked = self.first_asked.setdefault(id(item), (time.monotonic(), item))[0]
            return item if get.options.consistent or time.monotonic() > asked + 0.1 else None

    assert run(Service(fault=Lags()), rule="get.items", settle=20).exit_code == 0


def test_two_rows_with_one_key_after_a_race():
    def tamper(request, proceed):
        if request.operation != "BatchWriteItem":
            reply = proceed(request)
            if request.operation == "Scan" and overlaps:
                return json_reply(200, {"Items": reply.document["Items"] + reply.document["Items"][:1]})
            return reply
        in_flight.append(request)
        time.sleep(0.02)
        overlaps.extend(in_flight[1:])
        in_flight.remove(request)
        return proceed(request)

    in_flight, overlaps = [], []
    assert "2012-08-10/write.atomic/corrupted" in ids(run(Service(fault=Tampering(tamper)), rule="write.atomic"))


@pytest.mark.parametrize("operation", ["BatchWriteItem", "BatchGetItem", "PutItem", "Scan"])
def test_a_table_may_not_be_found_just_after_it_turned_active(operation):
    def is_first_use(request):
        if request.operation != operation:
            return False
        body = body_of(request)
        new = set(body.get("RequestItems") or [body.get("TableName")]) - used
        used.update(new)
        return bool(new)

    used = set()
    rules = ["write.effect", "get.items", "write.key-schema", "get.key-schema"]
    assert run(answering(error("ResourceNotFoundException"), is_first_use), rule=rules).exit_code == 0


def test_but_not_for_ever():
    service = answering(error("ResourceNotFoundException"), lambda request: b"DeleteRequest" in request.body)
    assert ids(run(service, rule="write.effect")) == ["2012-08-10/write.effect/delete-refused"]


@pytest.mark.parametrize(("operation", "rule"), [("BatchGetItem", "get.projection*"), ("BatchWriteItem", "number.*")])
def test_what_keeps_a_chosen_rule_from_being_judged_is_reported(operation, rule):
    service = answering(error("InternalError", status=500), lambda request: request.operation == operation)
    assert run(service, rule=rule).exit_code == 1


def test_also_if_it_takes_a_feature_of_that_rules_requests():
    service = answering(error("ValidationException"), lambda request: b'"INDEXES"' in request.body)
    assert run(service, rule=["capacity.index", "capacity.put"]).exit_code == 1


def test_a_write_that_fails_may_not_damage_an_item():
    writes = count()

    def tamper(request, proceed):
        if request.operation != "BatchWriteItem" or b"new" not in request.body or next(writes) % 2:
            return proceed(request)
        proceed(replace(request, body=request.body.replace(b"new", b"odd")))
        return error("InternalError", status=500)

    assert any(id.endswith("altered") for id in ids(run(Service(fault=Tampering(tamper)), rule="write.put-replaces")))


def test_a_write_that_timed_out_is_not_sent_to_its_table_again():
    def tamper(request, proceed):
        if request.operation == "BatchWriteItem" and b"new" in request.body:
            sent[request.body] += 1
            return Reply(0, b"no answer in time", timed_out=True)
        return proceed(request)

    sent = Counter()
    assert any(id.endswith("hang") for id in ids(run(Service(fault=Tampering(tamper)), rule="write.put-replaces")))
    assert set(sent.values()) == {1}


def test_a_global_index_that_loses_one_update_for_good():
    class LosesOneEntry(Hooks):
        lost = None

        def index(self, table, index, items):
            entries = super().index(table, index, items)
            if entries and not index.local and self.lost is None:
                self.lost = table.items[table.definition.key_of(entries[0])]
            return super().index(table, index, [item for item in items if item is not self.lost or index.local])

    [finding] = run(Service(fault=LosesOneEntry()), rule="write.index-contents").findings
    assert finding.rule == "write.index-contents" and finding.intermittent


def test_an_index_that_is_refused_after_it_could_be_scanned():
    scans = count()

    def reads_it_again(sent):
        return sent.operation in ("Scan", "Query") and b'"gsi"' in sent.body and next(scans)

    service = answering(error("ValidationException"), reads_it_again)
    assert any(id.endswith("unreadable") for id in ids(run(service, rule="write.index-contents")))


def test_an_eventual_read_of_a_large_item_must_catch_up_too():
    class MissesLargeItems(InBatches):
        def read(self, store, exam, get):
            item = super().read(store, exam, get)
            return item if get.options.consistent or len(str(item)) < 100_000 else None

    large = scenario(read(K0, ConsistentRead=False), given=[filled(K0, 200_000)])
    with Run(Target(Settings(url="reference", settle=0.05), Service(fault=MissesLargeItems()))) as session:
        assert session.perform(Job("2012-08-10", "explore-01", lambda: [large]))


def test_a_provisioned_table_that_throttles_from_the_start(monkeypatch):
    monkeypatch.setattr("dynacheck.conformance.runner.patience.time.sleep", lambda _: None)

    class Starves(Hooks):
        def defers(self, exam, action):
            return (
                service.store.tables[action.table.name].description["ProvisionedThroughput"]["WriteCapacityUnits"] == 1
            )

    service = Service(fault=Starves())
    assert run(service, rule=["write.unprocessed", "write.key-extra"]).exit_code == 3


@pytest.mark.parametrize(
    ("operation", "reply", "symptom"),
    [
        ("BatchWriteItem", Reply(200, b'{"Unproc').checksummed(), "garbled"),
        ("BatchGetItem", json_reply(200, {"Responses": {}, "UnprocessedKeys": {}}), "stale-read"),
    ],
    ids=["cut-off", "empty"],
)
def test_a_reply_that_is_wrong_only_among_concurrent_clients(operation, reply, symptom):
    def tamper(request, proceed):
        if not is_batch(request):
            return proceed(request)
        in_flight.append(request)
        time.sleep(0.02)
        overlaps, right = len(in_flight) > 1, proceed(request)
        in_flight.remove(request)
        return reply if overlaps and request.operation == operation else right

    in_flight = []
    assert f"2012-08-10/write.atomic/{symptom}" in ids(run(Service(fault=Tampering(tamper)), rule="write.atomic"))


def test_a_case_does_not_pass_on_a_reply_that_cannot_be_judged():
    case = hunt("ignores-projections").findings[0].scenario
    service = answering(json_reply(200, {}), lambda request: request.operation == "BatchGetItem")
    with Run(Target(Settings(url="reference"), service)) as session:
        assert session.recheck(case).result_for(case.signature)[0] == "blocked"


def test_a_write_that_fails_only_after_it_has_changed_something():
    def tamper(request, proceed):
        reply = proceed(request)
        fails = request.operation == "DeleteItem" and b"Attributes" in reply.body
        return error("InternalError", status=500) if fails else reply

    [finding] = run(Service(fault=Tampering(tamper)), rule="item.return-all").findings
    assert finding.id == "2012-08-10/item.return-all/delete-item-asking-old-item-server-error"


class ThrottlesTheLastStatement(Hooks):
    def defers(self, exam, action):
        return len(exam.actions) > 1 and action is exam.actions[-1]


def test_a_statement_that_is_throttled_beside_failed_ones_is_sent_again_by_itself():
    inserts = send(BATCH_EXECUTE, Put(table(), K0), Put(table(), K1))
    with Run(Target(Settings(url="reference"), Service(fault=ThrottlesTheLastStatement()))) as session:
        outcome = session.play(scenario(inserts, given=[K0, K1]))
    assert (outcome.obstacle, outcome.sightings, outcome.judged_requests) == (None, [], 2)


class FilesKeysAsSpelled(Hooks):
    """Only a scan finds an item that was written under another spelling of its key."""

    def __init__(self):
        self.misfiled = set()

    def write(self, table, action, item):
        if action.table.definition.key_of(action.attributes) != action.key:
            self.misfiled.add(action.place)
        super().write(table, action, item)

    def read(self, store, exam, get):
        return None if get.place in self.misfiled else super().read(store, exam, get)


def test_a_misfiled_key_is_blamed_on_its_write_and_not_on_the_next_read():
    steps = write(put({"pk": {"N": "1"}})), write(put({"pk": {"N": "2e0"}})), read({"pk": {"N": "2"}})
    with Run(Target(Settings(url="reference"), Service(fault=FilesKeysAsSpelled()))) as session:
        assert [found.position for found in session.play(scenario(*steps, on=NUMBER)).sightings] == [1]
