"""A target that fails or dies must not pass for that, and one passing error must not fail it."""

from itertools import count
from pathlib import Path

from dynacheck.conformance.cases import case_of
from dynacheck.conformance.comparing import compare_targets
from dynacheck.conformance.engine import Run
from dynacheck.conformance.properties import connect
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.conformance.updating import update_baseline
from dynacheck.reference.actions import Put
from dynacheck.reference.http import Reply
from dynacheck.reference.operations.transact import TRANSACT_WRITE
from dynacheck.reference.server import Server, Service
from dynacheck.reports.signature import Signature
from dynacheck.strategies.build import scenario
from dynacheck.strategies.operations.batches import delete, put, write
from dynacheck.strategies.operations.carriers import send, table
from dynacheck.strategies.tables import K0
from support import Tampering, body_of, error, run

ONLY = {"operation": TRANSACT_WRITE.name, "rule": "transact.commit"}
WITHOUT_TOKEN = scenario(send(TRANSACT_WRITE, Put(table(), K0)))


def failing(when, message="", operation=TRANSACT_WRITE.name):
    """`when` is told how many requests of the operation came before."""
    serials = count()

    def tamper(request, proceed):
        fails = request.operation == operation and when(next(serials))
        return error("InternalServerError", message, 500) if fails else proceed(request)

    return Service(fault=Tampering(tamper))


def test_a_case_does_not_pass_because_its_transaction_gets_a_server_error():
    signature = Signature(operation=TRANSACT_WRITE.name, rule="transact.commit", symptom="not-applied")
    case = case_of("2012-08-10/transact.commit/not-applied", WITHOUT_TOKEN, signature)
    for service, fate in [(failing(lambda _: True), "blocked"), (failing(lambda serial: serial == 1), "passes")]:
        with Run(Target(Settings(url="reference"), service)) as session:
            assert session.recheck(case).result_for(case.signature)[0] == fate


def test_a_property_fails_on_a_transaction_that_is_never_answered():
    with Server(failing(lambda _: True)) as server, connect(server.url) as play:
        assert [found.symptom for found in play(WITHOUT_TOKEN)] == ["server-error"]
    with Server(failing(lambda serial: serial == 1)) as server, connect(server.url) as play:
        assert play(WITHOUT_TOKEN) == []


def test_one_passing_error_does_not_fail_another_targets_case():
    broken = run(failing(lambda _: True), **ONLY)
    settings = Settings(url="reference", effort="quick", rule="write.effect")
    comparison = compare_targets({"broken": broken, "live": Target(settings, failing(lambda serial: serial == 1))})
    assert {case.answers["live"].result for row in comparison.rules for case in row.cases} == {"passes"}


def test_a_crash_that_is_named_invalid_operation_is_no_lack_of_the_operation():
    service = failing(lambda _: True, "System.InvalidOperationException: no elements", "UpdateItem")
    report = run(service, rule="update.upsert")
    assert (report.exit_code, report.lacking) == (1, {})


def test_updating_the_baseline_does_not_turn_a_run_green_that_a_crash_ended():
    deaths = []

    def tamper(request, proceed):
        if request.body.count(b'Request"') > 25:
            deaths.append(request)
        return Reply(0, b"connection refused") if deaths else proceed(request)

    report = run(Service(fault=Tampering(tamper)), rule=["write.count-total", "get.max-keys-total"])
    assert (report.exit_code, update_baseline(Path("known.toml"), report).exit_code) == (1, 3)


def test_an_error_that_needs_more_than_the_stored_items_is_found_again():
    def tamper(request, proceed):
        reply, tables = proceed(request), body_of(request).get("RequestItems", {})
        if b"1e2" in request.body:
            spoiled.update(tables)
        return (
            error("InternalServerError", status=500) if b"Delete" in request.body and spoiled & set(tables) else reply
        )

    spoiled, steps = set(), scenario(write(put(K0 | {"v": {"N": "1e2"}})), write(delete(K0)))
    with Run(Target(Settings(url="reference"), Service(fault=Tampering(tamper)))) as session:
        assert [(one.position, one.deviation.symptom) for one in session.play(steps).sightings] == [(1, "server-error")]
