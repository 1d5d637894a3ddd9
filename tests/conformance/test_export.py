"""An exported test fails on the server that has the defect, and passes on the reference."""

import ast
import http.client
import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest import SkipTest

import pytest
from exporting import case_showing, serving
from typer.testing import CliRunner

from dynacheck.conformance.cases import case_of, read_case
from dynacheck.conformance.cli import app
from dynacheck.conformance.engine import Job, Run, api_run
from dynacheck.conformance.export import export
from dynacheck.conformance.export.curl import export_curl
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.reference.deviations import Symptom
from dynacheck.reference.server import Service
from dynacheck.reference.server.chaos import Chaos
from dynacheck.reference.server.hooks import Hooks
from dynacheck.reference.tables import Attribute, Index
from dynacheck.reports.folder import read_report
from dynacheck.reports.signature import Signature
from dynacheck.strategies import Step, sweep
from dynacheck.strategies.build import scenario, translate
from dynacheck.strategies.names import OWN_TABLE
from dynacheck.strategies.operations.batches import put, read, write, write_to
from dynacheck.strategies.tables import GLOBAL, HASH, K0, K1, key
from dynacheck.strategies.workloads import WORKLOADS
from support import DYNACHECK, ROOT, Tampering, dynacheck, error, fault, json_reply

# One for each kind of assertion and pattern.
SAMPLES = {
    "2012-08-10": [
        "lenient-write.count-total",
        "lenient-write.table-name",
        "lenient-wire.bad-json",
        "lenient-write.request-size",
        "rewords-duplicates",
        "fussy-write.table-arn",
        "fussy-wire.gzip-request",
        "merges-puts",
        "writes-while-validating",
        "keeps-spelling",
        "indexes-whole-items",
        "keeps-last-list-path",
        "omits-empty-tables",
        "omits-unprocessed-keys",
        "charges-indexes-twice",
        "always-sends-metrics",
        "checksums-latin1",
        "forgets-options",
        "applies-unprocessed",
        "tears-writes",
        "charges-unprocessed-keys",
        "returns-empty-attributes",
        "lists-capacity-of-one-item",
        "singly-merges-puts",
        "singly-reads-by-text",
        "status-429-wire.throttle-provisioned",
        "singly-lenient-number.range",
        "binds-from-the-left",
        "lenient-condition.syntax",
        "changes-in-turn",
        "returns-whole-items",
        "omits-item-on-failure",
        "never-rolls-back",
        "reports-first-failure",
        "reapplies-replays",
        "charges-once",
        "answers-backwards",
        "lenient-statement.syntax",
        "omits-table-of-error",
        "stops-at-first-error",
        "ignores-returning",
        "never-rolls-back-in-execute-transaction",
    ],
    "2011-12-05": [
        "lenient-value.empty-refused",
        "ignores-deletes",
        "charges-one-for-deletes",
        "never-pages",
        "skips-last-key",
        "succeeds-without-reading",
    ],
    "appsync": [
        "lenient-get.key-schema",
        "returns-deleted-items",
        "nests-unprocessed-in-data",
        "never-sets-error",
        "garbles-binaries",
    ],
}


CHAOS = replace(Chaos.everything(), create_seconds=0)


def in_process(command, **_):
    done = CliRunner().invoke(app, list(map(str, command[1:])), catch_exceptions=False)
    return subprocess.CompletedProcess(command, done.exit_code, done.output, "")


def use(service, monkeypatch):
    for name, url in serving(service).items():
        monkeypatch.setenv(name, url)


def run(source, service, monkeypatch, is_broken=False):
    """A broken server is not given long to catch up, and a replay does not ask a correct one over and over."""
    monkeypatch.setattr(api_run, "RECURRENCE_TRIES", 8 if is_broken else 2)
    module = {}
    exec(source, module)
    module |= {"LAG_SECONDS": 0.2 if is_broken else 5, "subprocess": SimpleNamespace(run=in_process)}
    if is_broken:
        module["NEW_SECONDS"] = 0.2
    created, proceed = [], service.handle

    def handle(request, path="/"):
        created.extend(service.store.tables)
        return proceed(request, path)

    service.handle = handle
    use(service, monkeypatch)
    test = next(test for name, test in module.items() if name.startswith("test_"))
    test(*[Path()] * test.__code__.co_argcount)
    assert all(map(OWN_TABLE.fullmatch, created)), "cleanup would not find them"
    assert service.store.tables == {}


def assert_needs_only_pytest_and_finds(source, defect, monkeypatch):
    modules = {
        (getattr(node, "module", None) or node.names[0].name).split(".")[0]
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Import | ast.ImportFrom)
    }
    assert modules <= sys.stdlib_module_names - {"subprocess"}
    run(source, Service(), monkeypatch)
    run(source, Service(CHAOS), monkeypatch)
    with pytest.raises(AssertionError) as failure:
        run(source, Service(fault=defect), monkeypatch, is_broken=True)
    assert failure.traceback[-1].name == "require", "it failed in arranging or inspecting, and not in its check"


def found_in(played, defect):
    with Run(Target(Settings(url="reference", settle=0.05), Service(fault=defect))) as session:
        return session.perform(Job(played.api, "explore-01", [played].copy))


@pytest.mark.parametrize(("name", "api"), [(name, api) for api, names in SAMPLES.items() for name in names])
def test_exported_test(name, api, monkeypatch):
    assert_needs_only_pytest_and_finds(export(case_showing(name, api)), fault(name), monkeypatch)


class TakesTooMany(Hooks):
    """It acknowledges a batch of more than 25 writes, and then loses those of `lost`."""

    def __init__(self, lost):
        self.lost = lost

    def objections(self, exam, store):
        return [one for one in exam.objections if not one.rule.startswith("write.count")]

    def settle(self, exam, effects, store):
        if len(effects) > 25:
            table, own = store.tables[effects[0].action.table.name], {effect.action.key for effect in effects}
            for lost in own if self.lost == "the batch" else table.items.keys() - own:
                table.write(lost, None)


@pytest.mark.parametrize("lost", ["the batch", "the others"])
def test_what_an_accepted_invalid_write_leaves_behind(lost, monkeypatch):
    played = scenario(write(*(put(key(HASH, 10 + serial)) for serial in range(26))), given=[K0, K1])
    [case] = [one.scenario for one in found_in(played, TakesTooMany(lost)) if one.severity == "data"]
    assert_needs_only_pytest_and_finds(export(case), TakesTooMany(lost), monkeypatch)
    assert [curl(case, Service(fault=defect)).returncode for defect in (TakesTooMany(lost), None)] == [1, 0]


def test_the_spelling_of_a_number_in_an_index(monkeypatch):
    class PadsNumbers(Hooks):
        def index(self, table, index, items):
            return [entry | {"n": {"N": "1.0"}} for entry in super().index(table, index, items)]

    indexed = replace(HASH, indexes=(Index("gsi", (Attribute("n", "N"),)),))
    [finding] = found_in(scenario(write(put(K0 | {"n": {"N": "1"}})), on=indexed), PadsNumbers())
    assert_needs_only_pytest_and_finds(export(finding.scenario), PadsNumbers(), monkeypatch)


def curl(case, service):
    Path("case.sh").write_text(export_curl(case))
    return subprocess.run(["sh", "case.sh"], env=os.environ | serving(service), capture_output=True)


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("remembers-missing-tables", replace(GLOBAL, predecessor="same")),
        ("keeps-index-key-types-by-name", replace(HASH, predecessor="reindexed")),
        ("backfills-deleted-rows", replace(GLOBAL, indexes=(replace(GLOBAL.indexes[0], late=True),))),
    ],
)
def test_a_table_has_the_same_history_in_an_exported_test(name, table, monkeypatch):
    step = write(put(K0 | {"v": {"N": "1"}}))
    [finding] = found_in(scenario(step, on=table), fault(name))
    run(source := export(finding.scenario), Service(), monkeypatch)
    with pytest.raises(AssertionError):
        run(source, Service(fault=fault(name)), monkeypatch, is_broken=True)
    done = curl(finding.scenario, Service())
    assert done.stderr == b"" and b"failed" not in done.stdout and done.returncode != 1


def sample(scenario, rule, symptom):
    signature = Signature(operation=scenario.steps[-1].operation, rule=rule, symptom=symptom)
    return export(case_of(f"{scenario.api}/{rule}/{symptom}", scenario, signature))


def test_a_statement_that_must_fail_alone_or_with_its_request(monkeypatch):
    step = Step("BatchExecuteStatement", {"Statements": [{"Statement": """SELECT * FROM "@a" WHERE pk = ''"""}]})
    source = sample(scenario(step), "statement.key-empty", Symptom.ACCEPTED)

    def answering(reply):
        return Tampering(lambda request, go: reply if request.operation == step.operation else go(request))

    run(source, Service(fault=answering(error("ValidationException"))), monkeypatch)
    assert_needs_only_pytest_and_finds(source, answering(json_reply(200, {"Responses": [{}]})), monkeypatch)


def test_an_answer_that_is_left_open_is_neither_passed_nor_failed(monkeypatch):
    step = Step("BatchExecuteStatement", {"Statements": [{"Statement": """UPDATE "@a" REMOVE a.x WHERE pk = 'k0'"""}]})
    source = sample(scenario(step, given=[K0]), "statement.set-on-item", Symptom.ACCEPTED)
    with pytest.raises(pytest.skip.Exception, match="open"):
        run(source, Service(), monkeypatch)


def test_a_wrong_api_key_is_no_refusal(monkeypatch):
    source = export(case_showing("lenient-write.count-total", "appsync"))
    assert "APPSYNC_API_KEY" in ast.get_docstring(ast.parse(source))
    with pytest.raises(PermissionError):
        run(source, Service(fault=fault("lenient-write.count-total"), api_key="da2-right"), monkeypatch)
    monkeypatch.setenv("APPSYNC_API_KEY", "da2-right")
    run(source, Service(api_key="da2-right"), monkeypatch)


def test_a_denial_is_judged_in_a_case_about_authentication(monkeypatch):
    def denying(code):
        return Service(fault=Tampering(lambda one, go: go(one) if "authorization" in one.headers else error(code)))

    source = sample(scenario(replace(write(put(K0)), distortion="unsigned")), "wire.auth-missing", Symptom.WRONG_CODE)
    run(source, denying("MissingAuthenticationTokenException"), monkeypatch)
    with pytest.raises(AssertionError):
        run(source, denying("AccessDeniedException"), monkeypatch)


@pytest.mark.parametrize("distortion", [None, "indented"])
def test_each_run_has_its_own_tokens(distortion, monkeypatch):
    body = {"TransactItems": [{"Put": {"TableName": "@a", "Item": K0}}], "ClientRequestToken": "t"}
    source = sample(scenario(Step("TransactWriteItems", body, distortion)), "transact.commit", Symptom.REFUSED)
    service = Service()
    for _ in range(2):
        run(source, service, monkeypatch)


@pytest.mark.parametrize(
    ("operation", "spoil"),
    [
        ("BatchGetItem", lambda body: body | {"Responses": {table: [] for table in body["Responses"]}}),
        ("BatchWriteItem", None),
        ("TransactGetItems", lambda body: {"Responses": [{} for _ in body["Responses"]]}),
        ("TransactWriteItems", lambda _: {}),
    ],
)
def test_what_boto3_gets_is_judged(operation, spoil, monkeypatch):
    def tamper(request, proceed):
        if request.operation != operation or "Boto3" not in request.headers.get("user-agent", ""):
            return proceed(request)
        return json_reply(200, spoil(proceed(request).document) if spoil else {"UnprocessedItems": {}})

    [played] = [one for one in sweep()["sdk.boto3"] if operation in [step.operation for step in one.steps]]
    source = sample(played, "sdk.boto3", Symptom.CLIENT)
    run(source, Service(), monkeypatch)
    run(source, Service(replace(CHAOS, unprocessed=0.4, conflicts=0.3)), monkeypatch)
    with pytest.raises(AssertionError, match="1 failing"):
        run(source, Service(fault=Tampering(tamper)), monkeypatch)


def test_a_finding_about_boto3_is_exported_as_a_replay(monkeypatch):
    run(source := export(case_showing("refuses-sdk-headers")), Service(), monkeypatch)
    run(source, Service(CHAOS), monkeypatch)
    with pytest.raises(AssertionError, match="1 failing"):
        run(source, Service(fault=fault("refuses-sdk-headers")), monkeypatch)


def race(name, symptom, api="2012-08-10", turns=4):
    [workload] = [one for one in WORKLOADS if one.name == f"{name} by BatchWriteItem"]
    return sample(translate(workload.scenario(turns), api), "write.atomic", symptom)


class IgnoresOverwrites(Hooks):
    """Only the first version of an item that has more than its key is kept."""

    def write(self, table, action, item):
        if len(table.items.get(action.key, ())) < 2:
            super().write(table, action, item)


class DropsEveryTenth(Hooks):
    writes = 0

    def write(self, table, action, item):
        self.writes += 1
        if self.writes % 10:
            super().write(table, action, item)


@pytest.mark.parametrize(
    ("name", "api", "defect"),
    [*(("batches", api, IgnoresOverwrites) for api in SAMPLES), ("one_partition", "2012-08-10", DropsEveryTenth)],
)
def test_a_race_of_batches_needs_only_pytest(name, api, defect, monkeypatch):
    assert_needs_only_pytest_and_finds(race(name, Symptom.LOST_WRITE, api, turns=2), defect(), monkeypatch)


@pytest.mark.parametrize("name", ["loses-writes-beside-new-tables", "numbers-new-tables-without-lock"])
def test_so_does_a_race_on_several_tables(name, monkeypatch):
    assert_needs_only_pytest_and_finds(race("own_tables", Symptom.LOST_WRITE, turns=2), fault(name), monkeypatch)


def failing_every_first_write(tamper=lambda request, proceed: proceed(request)):
    tried = set()

    def failing(request, proceed):
        if request.operation == "BatchWriteItem" and request.body not in tried:
            tried.add(request.body)
            return error("InternalServerError", status=500)
        return tamper(request, proceed)

    return Service(fault=Tampering(failing))


def test_server_errors_do_not_let_a_race_that_loses_writes_pass(monkeypatch):
    def losing(request, proceed):
        return json_reply(200, {"UnprocessedItems": {}}) if request.operation == "BatchWriteItem" else proceed(request)

    run(source := race("one_partition", Symptom.LOST_WRITE, turns=2), failing_every_first_write(), monkeypatch)
    with pytest.raises(AssertionError, match="missing"):
        run(source, failing_every_first_write(losing), monkeypatch)
    with pytest.raises(SkipTest, match="none could be judged"):  # a late write could undo one of these
        run(race("batches", Symptom.LOST_WRITE, turns=2), failing_every_first_write(), monkeypatch)


def dropping(monkeypatch, is_dropped):
    """The server gets these requests, and their replies are lost."""

    class Dropping(http.client.HTTPConnection):
        def request(self, method, url, body, headers):
            super().request(method, url, body, headers)
            if is_dropped(headers["x-amz-target"].partition(".")[2]):
                self.getresponse().read()
                raise http.client.RemoteDisconnected

    monkeypatch.setattr(http.client, "HTTPConnection", Dropping)


@pytest.mark.parametrize("operation", ["CreateTable", "BatchWriteItem", "BatchGetItem", "Scan"])
@pytest.mark.parametrize("mode", ["race", "sequence"])
def test_a_connection_may_drop_now_and_then(operation, mode, monkeypatch):
    in_sequence = sample(scenario(write(put(K0)), read(K0)), "write.effect", Symptom.UNREADABLE)
    source, left = race("batches", Symptom.LOST_WRITE, turns=2) if mode == "race" else in_sequence, [operation]
    dropping(monkeypatch, lambda sent: sent in left and left.pop())
    run(source, Service(), monkeypatch)
    assert not left


def test_but_not_every_time(monkeypatch):
    source = sample(scenario(write(put(K0))), "write.effect", Symptom.SERVER_ERROR)
    dropping(monkeypatch, lambda sent: sent == "BatchWriteItem")
    with pytest.raises(AssertionError, match="must succeed; found 0 RemoteDisconnected"):
        run(source, Service(), monkeypatch)


@pytest.mark.parametrize("operation", ["PutItem", "BatchWriteItem", "Scan"])
def test_a_new_table_may_not_be_found_at_first(operation, monkeypatch):
    def missing(times):
        left = [error("ResourceNotFoundException")] * times
        return Service(fault=Tampering(lambda one, go: left.pop() if left and one.operation == operation else go(one)))

    source = sample(scenario(write(put(K0)), given=[K1]), "write.effect", Symptom.UNREADABLE)
    run(source, missing(2), monkeypatch)
    with pytest.raises(AssertionError, match="ResourceNotFound"):
        run(source, missing(100), monkeypatch, is_broken=True)


def test_a_table_that_must_be_missing_is_not_waited_for(monkeypatch):
    source, sent = sample(scenario(write_to({"@missing": [put(K0)]})), "write.missing-table", Symptom.ACCEPTED), []
    run(source, Service(fault=Tampering(lambda one, go: sent.append(one.operation) or go(one))), monkeypatch)
    assert sent.count("BatchWriteItem") == 1


def test_a_rate_of_server_errors(monkeypatch):
    source = sample(scenario(write(put(K0))), "wire.server-error", Symptom.FREQUENT)
    run(source, Service(Chaos(errors=0.1)), monkeypatch)
    with pytest.raises(AssertionError, match="few of 1000"):
        run(source, Service(Chaos(errors=0.2)), monkeypatch)


def test_a_race_that_selects_attributes_is_left_to_the_model(monkeypatch):
    steps = write(put(K0 | {"v": {"S": "a"}})), read(K0, ProjectionExpression="v")
    run(sample(scenario(*steps * 4, mode="race"), "write.atomic", Symptom.LOST_WRITE), Service(), monkeypatch)


def test_a_wrong_read_in_a_race_gets_no_second_look(monkeypatch):
    wrong = [b'"S":"torn"']

    def tearing(request, proceed):
        reply = proceed(request)
        if request.operation == "BatchGetItem" and wrong:
            return replace(reply, body=reply.body.replace(b'"S":"k0"', wrong.pop())).checksummed()
        return reply

    with pytest.raises(AssertionError, match="torn"):
        run(race("batches", Symptom.TORN_READ, "2011-12-05", turns=2), Service(fault=Tampering(tearing)), monkeypatch)


def spoiling_overlaps(spoil):
    """It spoils the reply to each batch that meets another. No reply has a checksum, which is another finding."""
    under_way = []

    def tamper(request, proceed):
        under_way.append(request)
        time.sleep(0.002)
        reply, has_company = proceed(request), len(under_way) > 1
        under_way.pop()
        return spoil(reply) if has_company and request.operation.startswith("Batch") else replace(reply, headers={})

    return Tampering(tamper)


def test_so_does_a_race_that_garbles_replies(monkeypatch):
    source = race("batches", Symptom.GARBLED, turns=2)
    assert_needs_only_pytest_and_finds(source, spoiling_overlaps(lambda _: json_reply(200, [])), monkeypatch)
    run(source, Service(fault=spoiling_overlaps(lambda reply: reply)), monkeypatch)
    with pytest.raises(AssertionError, match="checksum"):
        swapping = spoiling_overlaps(lambda reply: replace(reply, headers={"x-amz-crc32": "1"}))
        run(source, Service(fault=swapping), monkeypatch)


def test_so_does_a_race_with_too_many_server_errors(monkeypatch):
    source = race("own_tables", Symptom.REJECTED, turns=16)
    run(source, Service(Chaos(errors=0.01)), monkeypatch)
    with pytest.raises(AssertionError, match="128 steps got a server error"):
        run(source, failing_every_first_write(), monkeypatch)


def test_a_race_of_transactions_is_exported_as_a_replay(pytester, monkeypatch):
    case = read_report(ROOT / "tests/samples/report-3.json").findings[0].scenario
    run(source := export(case), Service(), monkeypatch)
    pytester.makepyfile(source)
    monkeypatch.setenv("PATH", str(Path(DYNACHECK).parent), prepend=os.pathsep)
    use(Service(fault=fault("updates-without-lock")), monkeypatch)
    result = pytester.runpytest_inprocess("-p", "no:dynacheck")
    result.assert_outcomes(failed=1)
    assert "1 case: 1 failing" in result.stdout.str()


def test_the_text_of_a_case_stays_data(monkeypatch):
    document = json.loads((ROOT / "tests/samples/case-1.json").read_text())
    text = "\"\"\"'''\n{api}\\\u2028\x0c\nraise SystemExit #"
    table = next(iter(document["tables"]))
    key = {name: {kind: "1111"} for name, kind in document["tables"][table]["key"]}
    document["given"] = {table: [key | {text: {"S": text}}]}
    source = export(read_case(document, "the case"))
    assert text in [node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant)]
    run(source, Service(), monkeypatch)


def test_data_that_looks_like_a_table_is_sent_as_it_is(monkeypatch):
    item, seen = K0 | {"@a": {"S": "arn:@a"}}, []
    service = Service(fault=Tampering(lambda request, proceed: seen.append(request.body) or proceed(request)))
    run(sample(scenario(write(put(item))), "write.effect", Symptom.ALTERED), service, monkeypatch)
    assert any(b'"@a":{"S":"arn:@a"}' in body for body in seen)


def test_the_command_prints_a_file_that_pytest_runs(pytester, monkeypatch):
    pytester.makepyfile(dynacheck("export", ROOT / "tests/samples/case-1.json").stdout)
    use(Service(Chaos.everything()), monkeypatch)
    pytester.runpytest_subprocess("-p", "no:dynacheck").assert_outcomes(passed=1)
