"""A run touches only its own tables, and leaves none."""

import json
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from dynacheck.conformance.cases import read_case
from dynacheck.reference.server import Chaos, Server, Service
from dynacheck.reports.files import BadInput
from dynacheck.strategies.operations.batches import delete, put
from dynacheck.strategies.tables import HASH, key
from support import (
    DYNACHECK,
    QUICK,
    ROOT,
    Client,
    Tampering,
    dynacheck,
    error,
    json_reply,
    read_report,
    running,
    wait_until,
)

PRECIOUS = ["orders", "dynacheck", "dynacheck-a", "dynacheck-1700000000-0123abcd-0001"]
SAMPLE = json.loads((ROOT / "tests/samples/case-1.json").read_text())
FEW = [*QUICK, "--rule", "write.effect", "--rule", "*.missing-table", "--rule", "*.table-name"]


def shared_service(**options):
    service = Service(**options)
    for name in PRECIOUS:
        Client(service).create(name, HASH, key(HASH))
    return service


def assert_untouched(service):
    assert {name: list(table.items.values()) for name, table in service.store.tables.items()} == {
        name: [key(HASH)] for name in PRECIOUS
    }


def test_two_runs_at_once_disturb_neither_each_other_nor_anyone():
    with Server(shared_service()) as server:
        runs = [subprocess.Popen([DYNACHECK, "run", server.url, *FEW, "--workers", "3", "--out", out]) for out in "ab"]
        assert [process.wait() for process in runs] == [0, 0]
    assert_untouched(server.service)


def test_a_reply_cannot_steer_a_write_or_an_arn_to_another_table():
    def tamper(request, proceed):
        reply = proceed(request)
        if request.operation == "DescribeTable":
            return json_reply(
                200, {"Table": reply.document["Table"] | {"TableArn": "arn:aws:dynamodb:us-east-1:0:table/orders"}}
            )
        foreign = json_reply(200, {"UnprocessedItems": {"orders": [delete(key(HASH))]}})
        return foreign if request.operation == "BatchWriteItem" and reply.status == 200 else reply

    with Server(shared_service(fault=Tampering(tamper))) as server:
        done = dynacheck(
            "run",
            server.url,
            *QUICK,
            "--rule",
            "write.unprocessed",
            "--rule",
            "write.table-arn",
            "--rule",
            "sdk.*",
        )
    assert "write.unprocessed/foreign" in done.output
    assert_untouched(server.service)


def step(body, operation="BatchWriteItem", **more):
    return {"steps": [{"operation": operation, "body": body, **more}]}


@pytest.mark.parametrize(
    "change",
    [
        step({"RequestItems": {"orders": [put(key(HASH))]}}),
        step({"RequestItems": {"arn:aws:dynamodb:us-east-1:0:table/orders": []}}),
        step({"RequestItems": {"@missing/orders": []}}),
        step({"RequestItems": {"${orders*1}": []}}),
        step({"requestItems": {"orders": []}}),
        step({"RequestItems": [["orders", []]]}),
        step('{"RequestItems": {"orders": []}}'),
        step({"TableName": "orders"}, "DeleteTable"),
        step({"RequestItems": {}}, distortion="anything"),
        {"tables": {"orders": {"key": [["pk", "S"]]}}},
        {"given": {"orders": [key(HASH)]}},
        {"api": "appsync", "id": "appsync/write.effect/x"} | step({"operation": "DeleteItem"}, "BatchPutItem"),
    ],
    ids=str,
)
def test_a_case_cannot_name_a_real_table(change):
    with pytest.raises(BadInput):
        read_case(SAMPLE | change, "case")


def test_a_baseline_cannot_either():
    Path("known.toml").write_text(
        (ROOT / "tests/samples/baseline-1.toml").read_text().replace('"RequestItems":{"@a"', '"RequestItems":{"orders"')
    )
    with Server(shared_service()) as server:
        done = dynacheck("run", server.url, "--baseline", "known.toml")
    assert done.returncode == 2 and "'orders' is not a table symbol" in done.output
    assert_untouched(server.service)


@pytest.mark.parametrize(("number", "workers"), [(signal.SIGINT, 1), (signal.SIGTERM, 8)])
def test_an_interrupted_run_leaves_no_table_and_an_incomplete_report(number, workers):
    interrupted = threading.Event()

    def tamper(request, proceed):
        if interrupted.is_set() and request.operation == "DeleteTable":
            process.send_signal(number)  # impatience must not cut the cleaning short
        return proceed(request)

    service = shared_service(fault=Tampering(tamper))
    service.store.chaos = Chaos(create_seconds=0.5)
    with Server(service) as server, running("run", server.url, *QUICK, "--workers", workers) as process:
        wait_until(lambda: len(service.store.tables) > len(PRECIOUS) + 10)
        process.send_signal(number)
        interrupted.set()
        assert process.wait() == 3
    assert_untouched(service)
    assert read_report()["verdict"] == "incomplete"


def test_what_could_not_be_removed_is_named_and_cleanup_removes_it():
    refusing = True

    def tamper(request, proceed):
        return error("AccessDeniedException") if refusing and request.operation == "DeleteTable" else proceed(request)

    with Server(shared_service(fault=Tampering(tamper))) as server:
        done = dynacheck("run", server.url, *QUICK, "--rule", "write.key-extra")
        left = server.service.store.tables.keys() - set(PRECIOUS)
        assert left and all(name in done.output for name in left)
        refusing = False

        listed = dynacheck("cleanup", server.url, input="n\n")
        assert (
            PRECIOUS[-1] in listed.output and "spared" in listed.output and PRECIOUS[-1] in server.service.store.tables
        )
        assert dynacheck("cleanup", server.url, input="y\n").returncode == 0
        assert server.service.store.tables.keys() == left | set(PRECIOUS[:-1])
        assert dynacheck("cleanup", server.url, "--older-than", 0, "--yes").returncode == 0
    assert server.service.store.tables.keys() == set(PRECIOUS[:-1])


@pytest.mark.parametrize("mode", ["race", "sdk"])
def test_an_invalid_request_cannot_be_held_against_concurrency_or_an_sdk(mode):
    with pytest.raises(BadInput, match="valid request"):
        read_case(SAMPLE | {"mode": mode}, "the case")
