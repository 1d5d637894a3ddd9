"""An exported test fails on the server that has the defect, and passes on the reference."""

import ast
import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from dynacheck.conformance.cases import case_of, read_case
from dynacheck.conformance.engine import Job, Run
from dynacheck.conformance.export import export
from dynacheck.conformance.export.curl import export_curl
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.reference.deviations import Symptom
from dynacheck.reference.server import Server, Service
from dynacheck.reference.server.chaos import Chaos
from dynacheck.reports.folder import read_report
from dynacheck.reports.signature import Signature
from dynacheck.strategies import Step, sweep
from dynacheck.strategies.build import scenario
from dynacheck.strategies.names import OWN_TABLE
from dynacheck.strategies.operations.batches import put, write
from dynacheck.strategies.tables import GLOBAL, HASH, K0
from support import DYNACHECK, ROOT, Tampering, dynacheck, error, fault, hunt, json_reply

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
        "refuses-sdk-headers",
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


def run(source, service, monkeypatch):
    module = {}
    exec(source, module)
    created, proceed = [], service.handle

    def handle(request, path="/"):
        created.extend(service.store.tables)
        return proceed(request, path)

    service.handle = handle
    with Server(service) as server:
        monkeypatch.setenv("DYNAMODB_ENDPOINT", server.url)
        monkeypatch.setenv("APPSYNC_ENDPOINT", server.graphql_url)
        next(test for name, test in module.items() if name.startswith("test_"))()
    assert all(map(OWN_TABLE.fullmatch, created)), "cleanup would not find them"
    assert service.store.tables == {}


@pytest.mark.parametrize(("name", "api"), [(name, api) for api, names in SAMPLES.items() for name in names])
def test_exported_test(name, api, monkeypatch):
    source = export(hunt(name, api).findings[0].scenario)
    modules = {
        (getattr(node, "module", None) or node.names[0].name).split(".")[0]
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Import | ast.ImportFrom)
    }
    assert modules - sys.stdlib_module_names <= {"boto3"}
    run(source, Service(), monkeypatch)
    run(source, Service(replace(Chaos.everything(), create_seconds=0)), monkeypatch)
    with pytest.raises(AssertionError) as failure:
        run(source, Service(fault=fault(name)), monkeypatch)
    assert failure.traceback[-1].name == "play", "it failed in arranging or inspecting, and not in its check"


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
    with Run(Target(Settings(url="reference", settle=0.05), Service(fault=fault(name)))) as session:
        [finding] = session.perform(Job("2012-08-10", "explore-01", [scenario(step, on=table)].copy))
    run(source := export(finding.scenario), Service(), monkeypatch)
    with pytest.raises(AssertionError):
        run(source, Service(fault=fault(name)), monkeypatch)
    with Server() as server:
        Path("case.sh").write_text(export_curl(finding.scenario))
        done = subprocess.run(
            ["sh", "case.sh"], env=os.environ | {"DYNAMODB_ENDPOINT": server.url}, capture_output=True
        )
    assert done.stderr == b"" and b"failed" not in done.stdout and done.returncode != 1


def sample(scenario, rule, symptom):
    signature = Signature(operation=scenario.steps[-1].operation, rule=rule, symptom=symptom)
    return export(case_of(f"{scenario.api}/{rule}/{symptom}", scenario, signature))


def test_a_wrong_api_key_is_no_refusal(monkeypatch):
    source = export(hunt("lenient-write.count-total", "appsync").findings[0].scenario)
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
    run(source, Service(replace(Chaos.everything(), create_seconds=0, unprocessed=0.4, conflicts=0.3)), monkeypatch)
    with pytest.raises(AssertionError):
        run(source, Service(fault=Tampering(tamper)), monkeypatch)


def test_a_race_of_transactions_is_exported_as_a_replay(pytester, monkeypatch):
    case = read_report(ROOT / "tests/samples/report-3.json").findings[0].scenario
    pytester.makepyfile(export(case))
    monkeypatch.setenv("PATH", str(Path(DYNACHECK).parent), prepend=os.pathsep)
    for service, outcome in [(Service(), "passed"), (Service(fault=fault("updates-without-lock")), "failed")]:
        with Server(service) as server:
            monkeypatch.setenv("DYNAMODB_ENDPOINT", server.url)
            result = pytester.runpytest_inprocess("-p", "no:dynacheck")
        result.assert_outcomes(**{outcome: 1})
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


def test_the_command_prints_a_file_that_pytest_runs(pytester, monkeypatch):
    pytester.makepyfile(dynacheck("export", ROOT / "tests/samples/case-1.json").stdout)
    with Server(Service(Chaos.everything())) as server:
        monkeypatch.setenv("DYNAMODB_ENDPOINT", server.url)
        pytester.runpytest_subprocess("-p", "no:dynacheck").assert_outcomes(passed=1)
