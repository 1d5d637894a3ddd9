"""Servers that are broken all over give no verdict. Those that break on some requests give findings."""

import gzip
import resource
import time
from functools import partial

import pytest

from dynacheck.conformance.target.process import free_port
from dynacheck.reference.http import Request
from dynacheck.reference.server import Service
from support import (
    QUICK,
    Tampering,
    body_of,
    dynacheck,
    ids,
    json_reply,
    raw_server,
    read_report,
    respond,
    run,
    run_jobs,
)

FEW = [*QUICK, "--rule", "write.effect"]


def drip(start):
    def answer(handler, _):
        handler.wfile.write(start)
        for _ in range(600):
            handler.wfile.write(b"x")
            time.sleep(0.05)

    return answer


def flood(handler, _):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
    for _ in range(4000):
        handler.wfile.write(b" " * 2**20)


BOMB = gzip.compress(b" " * 2**26, 1)
BROKEN = {
    "web-page": (lambda handler, _: respond(handler, 200, b"<html>It works!</html>"), "not JSON"),
    "empty-object": (lambda handler, _: respond(handler, 200, b"{}"), "not DynamoDB"),
    "always-500": (lambda handler, _: respond(handler, 500, b"oops"), "500"),
    "redirect": (lambda handler, _: respond(handler, 307, b"", location="/elsewhere"), "follows no redirect"),
    "unauthorised": (lambda handler, _: respond(handler, 403, b"no"), "not authorised"),
    "body-drip": (drip(b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n"), "no complete answer within 0.3 s"),
    "header-drip": (drip(b"HTTP/1.1 200 OK\r\nX-Slow: "), "no complete answer within 0.3 s"),
    "not-http": (lambda handler, _: handler.wfile.write(b"SSH-2.0\r\n"), "SSH-2.0"),
    "deep": (lambda handler, _: respond(handler, 200, b"[" * 100_000 + b"]" * 100_000), "nested too deeply"),
    "bomb": (
        lambda handler, _: respond(handler, 200, BOMB * 48, content_encoding="gzip"),
        "inflates to more than 32 MiB",
    ),
    "flood": (flood, "more than 32 MiB"),
}


def relay(service, handler, body):
    reply = service.handle(Request(body, {name.lower(): value for name, value in handler.headers.items()}))
    respond(handler, reply.status, reply.body)


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))


@pytest.mark.parametrize("kind", BROKEN)
def test_a_broken_server_gives_no_verdict_and_the_cause(kind):
    answer, cause = BROKEN[kind]
    with raw_server(answer) as url:
        done = dynacheck("run", url, *FEW, "--timeout", 0.3 if "drip" in kind else 20, preexec_fn=capped)
    assert done.returncode == 3 and cause in done.output
    assert read_report()["verdict"] == "incomplete" and read_report()["findings"] == []


def test_a_closed_port():
    done = dynacheck("run", f"localhost:{free_port()}", "--api", "all", *FEW)
    assert done.returncode == 3 and done.output.count("Connection refused") == 1


@pytest.mark.parametrize(
    ("kind", "symptom"),
    [("body-drip", "hang"), ("bomb", "server-error"), ("redirect", "refused"), ("deep", "malformed")],
)
def test_the_same_on_some_requests_is_a_finding_and_the_run_goes_on(kind, symptom):
    service = Service()

    def answer(handler, body):
        if b'"arn:' in body and b"RequestItems" in body:
            return BROKEN[kind][0](handler, body)
        return relay(service, handler, body)

    with raw_server(answer) as url:
        report = run_jobs(None, ["write.table-arn", "write.key-extra"], url=url, timeout=1 if "drip" in kind else 20)
    assert [id.endswith(symptom) for id in ids(report)] == [True]
    assert next(rule.status for rule in report.rules if rule.id == "write.key-extra") == "passed"
    assert service.store.tables == {}


def test_a_server_that_serves_one_connection_at_a_time_is_checked_and_left_clean():
    service = Service()
    with raw_server(partial(relay, service), one_at_a_time=True) as url:
        report = run_jobs(None, ["write.atomic", "write.key-extra"], url=url, timeout=2)
    assert report.verdict == "conforms" and service.store.tables == {}, report.problems


@pytest.mark.parametrize("fresh_keys", [False, True])
def test_a_scan_that_never_ends_is_cut_off(fresh_keys):
    def tamper(request, proceed):
        reply = proceed(request)
        start = {"pk": {"S": "z" + str(time.monotonic_ns() * fresh_keys)}}
        return json_reply(200, reply.document | {"LastEvaluatedKey": start}) if request.operation == "Scan" else reply

    report = run(Service(fault=Tampering(tamper)))
    assert report.exit_code == 3 and "never came to the last page" in report.problems[0]


def test_work_that_is_never_done_is_cut_off():
    def tamper(request, proceed):
        if request.operation != "BatchGetItem":
            return proceed(request)
        return json_reply(200, {"Responses": {}, "UnprocessedKeys": body_of(request)["RequestItems"]})

    assert ids(run(Service(fault=Tampering(tamper)), rule=["get.items", "get.progress"])) == [
        "2012-08-10/get.progress/no-progress"
    ]
