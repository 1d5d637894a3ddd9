"""Which operations a run judges: those that it is asked for, and those that the target has."""

import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from dynacheck.conformance.baseline import load_baseline
from dynacheck.conformance.engine import Job, Run
from dynacheck.conformance.runner import Session
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.conformance.updating import load_for_update, update_baseline
from dynacheck.reference.actions import Update
from dynacheck.reference.http import Reply
from dynacheck.reference.operations import OPERATIONS
from dynacheck.reference.operations.tokens import TOKEN
from dynacheck.reference.server import Server, Service
from dynacheck.reports.comparison import compare
from dynacheck.reports.render.summary import lacks, remarks
from dynacheck.strategies.build import scenario
from dynacheck.strategies.operations.batches import put, write
from dynacheck.strategies.operations.carriers import STATEMENT_LISTS, UPDATING, changes, send, table
from dynacheck.strategies.tables import GLOBAL, HASH, K0, key
from support import (
    BATCHES,
    OF_EVERY_OPERATION,
    ROOT,
    Tampering,
    dynacheck,
    error,
    fault,
    hunt,
    ids,
    read_report,
    run,
    run_jobs,
)

FILE = Path("known.toml")
RULES = ["write.key-extra", "get.keys-empty", "get.key-schema", "transact.atomic", "statement.insert"]
UNKNOWN = error("UnknownOperationException")


def lacking(operation, reply=UNKNOWN):
    def tamper(request, proceed):
        return reply if request.operation == operation else proceed(request)

    return Service(fault=Tampering(tamper))


@pytest.mark.parametrize("operation", OPERATIONS["2012-08-10"])
def test_only_the_chosen_operation_is_judged(operation):
    report = run_jobs(Service(fault=fault("omits-checksum")), OF_EVERY_OPERATION, operation=operation)
    assert [finding.scenario.signature.operation for finding in report.findings] == [operation]


def test_what_a_dropped_write_stored_is_given_to_the_read():
    report = run(Service(fault=fault("reads-without-case")), operation="BatchGetItem", rule="*.distinct-keys")
    assert {finding.rule for finding in report.findings} == {"get.distinct-keys"}


def test_a_rule_of_another_operation_says_so():
    reasons = {rule.id: rule.reason for rule in run(operation="GetItem", rule=RULES).rules}
    assert "--operation" in reasons["get.keys-empty"] and "--operation" in reasons["write.key-extra"]


@pytest.mark.parametrize(
    "reply", [UNKNOWN, error("Error", status=501), error("Error", "Not implemented", 500)], ids=str
)
@pytest.mark.parametrize("operation", [name for name in OPERATIONS["2012-08-10"] if name != "Scan"])  # a run needs it
def test_a_target_is_judged_on_the_operations_that_it_has(operation, reply):
    report = run(lacking(operation, reply), rule=RULES)
    assert (report.exit_code, report.findings, report.notes) == (0, [], [])
    assert report.lacking == {"2012-08-10": [operation]}


@pytest.mark.parametrize("operation", ["BatchGetItem", "TransactWriteItems"])
def test_a_failure_is_no_lack(operation):
    report = run(lacking(operation, error("InternalError", status=500)), rule=RULES)
    assert (report.exit_code, report.lacking) == (1, {})


def test_every_format_says_once_what_is_lacking():
    with Server(lacking("BatchGetItem")) as server:
        done = dynacheck(
            "run",
            server.url,
            "--effort",
            "quick",
            "--rule=write.key-extra",
            "--rule=get.keys-empty",
            "--rule=get.response",
        )
    files = [Path("dynacheck-report", name).read_text() for name in ("report.md", "report.html", "junit.xml")]
    assert [text.count("it lacks BatchGetItem in API") for text in [done.stdout, *files]] == [1] * 4
    statuses = {rule["id"]: rule["status"] for rule in read_report()["rules"]}
    assert statuses["get.keys-empty"] == statuses["get.response"] == "unsupported" and done.returncode == 0


def test_to_lack_what_was_asked_for_is_exit_3():
    report = run(lacking("GetItem"), operation=["GetItem", "DeleteItem"], rule=RULES)
    assert report.exit_code == 3 and "GetItem" in report.problems[0]


def test_to_lose_an_operation_is_exit_1_until_an_update():
    before = update_baseline(FILE, run(rule=RULES))
    after = run(lacking("DeleteItem"), load_baseline(FILE), rule="get.keys-empty")
    assert (after.exit_code, after.lost) == (1, ["2012-08-10: it lacks DeleteItem"])
    assert compare({"before": before, "after": run(lacking("DeleteItem"), rule=RULES)}, {}).exit_code == 1
    update_baseline(FILE, run(lacking("DeleteItem"), load_for_update(FILE), rule=RULES), accept_regressions=True)
    assert run(lacking("DeleteItem"), load_baseline(FILE), rule=RULES).exit_code == 0


@pytest.mark.parametrize(("operation", "exit_code"), [("BatchGetItem", 1), ("DeleteItem", 0)])
def test_a_format_1_baseline_had_the_batch_operations(operation, exit_code):
    shutil.copy(ROOT / "tests/samples/baseline-1.toml", FILE)
    assert run(lacking(operation), load_baseline(FILE), rule=RULES).exit_code == exit_code


def test_an_unknown_operation_is_bad_input():
    done = dynacheck("run", "reference", "--operation", "ExecuteStatement")
    assert done.returncode == 2 and "PutItem" in done.stderr


def test_a_defect_of_a_single_operation_blocks_no_batch():
    service = Service(fault=fault("singly-garbles-binaries"))
    report = run(service, rule=["get.items", "write.put-replaces", "value.round-trip"], operation=BATCHES)
    assert (report.exit_code, report.findings) == (0, [])


def test_a_record_of_a_batch_is_not_one_of_a_single_operation():
    finding = hunt("singly-lenient-value.empty-set").findings[0]
    assert finding.id.startswith("2012-08-10/value.empty-set/put-item-")
    assert finding.evidence.grade == "observed on another operation"


def test_a_server_error_for_any_delete_is_not_blamed_on_an_absent_item():
    def tamper(request, proceed):
        reply = proceed(request)
        return error("InternalError", status=500) if b'[{"DeleteRequest' in request.body else reply

    report = run(Service(fault=Tampering(tamper)), rule=["write.delete-missing", "write.effect"])
    assert ids(report) == ["2012-08-10/write.effect/delete-server-error"]


def test_a_charge_for_an_unchanged_index_entry_is_called_that():
    assert ids(hunt("charges-unchanged-indexes")) == [
        "2012-08-10/capacity.index-change/index-entry-unchanged-miscounted"
    ]


def test_a_target_without_transactions_or_statements_is_told_so_once_and_judged_on_the_rest():
    absent = [name for name, one in OPERATIONS["2012-08-10"].items() if one.heading in ("transaction", "statements")]
    asked, planted = Counter(), fault("merges-puts")

    def tamper(request, proceed):
        asked[request.operation] += 1
        return UNKNOWN if request.operation in absent else proceed(request)

    planted.exchange = tamper
    rules = ["write.put-replaces", "condition.in", "transact.atomic", "transact-get.snapshot", "statement.insert"]
    report = run(Service(fault=planted), rule=rules)
    statuses = {rule.id: rule.status for rule in report.rules}
    assert [statuses[rule] for rule in rules] == ["failed", "passed", "unsupported", "unsupported", "unsupported"]
    assert (report.exit_code, report.problems, report.lacking) == (1, [], {"2012-08-10": absent})
    assert [asked[name] for name in absent] == [1] * 4
    assert lacks(report) == [f"it lacks {', '.join(absent)} in API 2012-08-10"]


@pytest.mark.parametrize("reply", [UNKNOWN, error("Error", "Not implemented", 500)], ids=str)
def test_a_target_without_update_table_is_judged_on_the_rest(reply):
    planted, asked = fault("merges-puts"), []
    planted.exchange = lambda request, proceed: (
        asked.append(request) or reply if request.operation == "UpdateTable" else proceed(request)
    )
    late = replace(GLOBAL, indexes=tuple(replace(index, late=True) for index in GLOBAL.indexes))
    overwrites = [scenario(write(put(key(on))), on=on, given=[key(on) | {"v": {"S": "a"}}]) for on in (late, HASH)]
    with Run(Target(Settings(url="reference"), service := Service(fault=planted))) as session:
        session.perform(Job("2012-08-10", "explore-01", overwrites.copy))
    report = session.report()
    assert asked and service.store.tables == {}
    assert (report.exit_code, report.problems, [one.rule for one in report.findings]) == (1, [], ["write.put-replaces"])
    assert sum("cannot add an index" in remark for remark in remarks(report)) == 1


@pytest.mark.parametrize("reply", [error("AccessDeniedException"), Reply(0, timed_out=True)], ids=str)
def test_an_update_table_that_is_denied_or_unanswered_shows_no_lack(reply):
    def tamper(request, proceed):
        return reply if request.operation == "UpdateTable" else proceed(request)

    late = replace(GLOBAL, indexes=tuple(replace(index, late=True) for index in GLOBAL.indexes))
    with Run(Target(Settings(url="reference"), Service(fault=Tampering(tamper)))) as session:
        session.perform(Job("2012-08-10", "explore-01", [scenario(write(put(key(late))), on=late)].copy))
    assert session.report().exit_code == 3 and "UpdateTable" in session.report().problems[0]


@pytest.mark.parametrize("operation", UPDATING, ids=str)
@pytest.mark.parametrize("token", [{}, {TOKEN: "t"}], ids=["no-token", "token"])
def test_an_addition_that_happened_is_sent_again_only_to_another_table(operation, token):
    sent = []

    def tamper(request, proceed):
        reply = proceed(request)
        if request.operation != operation.name:
            return reply
        sent.append(request.body)
        return error("InternalServerError", status=500) if len(sent) == 1 else reply

    text = "SET n = n + :v" if operation in STATEMENT_LISTS else "ADD n :v"
    options = token if operation.isolated else {}
    adding = send(operation, Update(table(), K0, changes(text, {"N": "1"})), **options)
    with Target(Settings(url="reference"), service := Service(fault=Tampering(tamper))) as target:
        (session := Session(target, "2012-08-10")).open()
        outcome = session.play(scenario(adding, given=[K0 | {"n": {"N": "1"}}]))
        stored = list(service.store.tables[outcome.names.tables["@a"]].items.values())
    assert (len(sent), len(set(sent)), stored, outcome.sightings) == (2, 2, [K0 | {"n": {"N": "2"}}], [])
