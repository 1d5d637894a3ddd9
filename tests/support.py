"""What the tests share: runs without a socket, a client for the service, the command, and servers that misbehave."""

import copy
import json
import os
import socket
import subprocess
import sys
import threading
import time
import zlib
from contextlib import contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, HTTPServer, ThreadingHTTPServer
from pathlib import Path

from dynacheck.conformance.engine import Run, check, plan
from dynacheck.conformance.runner.client import definition_of
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.reference.dialects import dialect_of
from dynacheck.reference.documents import dump
from dynacheck.reference.http import Reply, Request
from dynacheck.reference.rules import RULES
from dynacheck.reference.server import Service
from dynacheck.reference.server.hooks import Hooks
from dynacheck.strategies import sample, scenarios, sweep
from dynacheck.strategies.tables import HASH
from planted import FAULTS

ROOT = Path(__file__).parent.parent
DYNACHECK = str(Path(sys.executable).parent / "dynacheck")

# An address that refuses connections. Its port is held and never listened on, so nothing else can answer there.
_HELD = socket.socket()
_HELD.bind(("127.0.0.1", 0))
NOWHERE = f"127.0.0.1:{_HELD.getsockname()[1]}"

# These show the faults whose rule has no scenarios of its own, or not the right ones.
_GENERAL = ["write.unprocessed", "appsync.unprocessed", "write.missing-table", "write.no-tables", "appsync.operation"]
_SHOWN_BY = {
    "write.none-processed": "write.count-per-table",
    "wire.server-error": "write.distinct-keys value.round-trip write.effect write.key-schema",
    "get.progress": "get.max-keys-table",
    "get.unprocessed-shape": "get.items",
    "get.capacity-unprocessed": "get.capacity",
    "get.distinct-keys": "write.distinct-keys",
}


def fault(name):
    """A copy, since some faults keep state."""
    return copy.deepcopy(FAULTS[name])


def run(service=None, baseline=None, **settings):
    """A run of the sweep on a service, without a socket."""
    settings = Settings(**{"url": "reference", "effort": "quick", "settle": 0.05} | settings)
    return check(Target(settings, service or Service()), baseline)


def hunt(name, api=None, **settings):
    """A run of only the part of the sweep that should show a planted fault."""
    planted = fault(name)
    api = api or planted.apis[0]
    rules = [
        planted.rule,
        *_SHOWN_BY.get(planted.rule, "").split(),
        *(() if planted.rule in sweep(api, varied=False) else _GENERAL),
    ]
    strict = planted.wording or RULES[planted.rule].severity == "wording"
    return run_jobs(Service(fault=planted), rules, api=api, strict=strict, **settings)


def run_jobs(service, names, **settings):
    """Every rule is judged, on the scenarios of the named ones."""
    settings = Settings(**{"url": "reference", "effort": "quick", "settle": 0.05} | settings)
    with Run(Target(settings, service)) as session:
        for job in plan(settings):
            if job.name in names:
                session.perform(job)
    return session.report()


@cache
def examined(api="2012-08-10"):
    """Each scenario of the sweep, after its rule and before what the model makes of its steps."""
    return [(rule, one, one.examine()) for rule, own in sweep(api).items() for one in own]


@cache
def drawn(family):
    """Valid scenarios of one family of operations."""
    return sample(scenarios(invalid=False, families=[family]), 25, seed=0)


OF_EVERY_OPERATION = """
    write.effect get.items update.upsert transact.commit transact-get.order batch-execute.responses
    execute-transaction.responses query.key-match scan.complete
""".split()  # noqa: SIM905
FAMILIES = ["batch", "single", "transaction", "statements"]
BATCHES = ["BatchWriteItem", "BatchGetItem"]
# For a test of the command that is not about what a run sends. The sweep of the batches is far quicker to build.
QUICK = ["--effort", "quick", *(f"--operation={name}" for name in BATCHES)]


def ids(report):
    return [finding.id for finding in report.findings]


class Client:
    def __init__(self, service=None, api="2012-08-10"):
        self.service, self.api = service or Service(), api

    def send(self, operation, body):
        path = "/graphql" if self.api == "appsync" else "/"
        return self.service.handle(dialect_of(self.api).request(operation, body), path)

    def __call__(self, operation, **body):
        reply = self.send(operation, body)
        assert reply.status == 200, reply
        return reply.document

    def create(self, name, table=HASH, *items):
        store = Client(self.service)
        store("CreateTable", TableName=name, **definition_of(table, older=False, on_demand=False))
        for item in items:
            store("PutItem", TableName=name, Item=item)

    def resolve(self, operation, tables):
        return json.loads(self.send(operation, {"operation": operation, "tables": tables}).document["data"]["run"])


def dynacheck(*arguments, env=None, **options):
    """Run the command, and insist that it never ends in a traceback."""
    environment = os.environ | {"COLUMNS": "160"} | (env or {})
    done = subprocess.run(
        [DYNACHECK, *map(str, arguments)], capture_output=True, text=True, env=environment, timeout=600, **options
    )
    done.output = done.stdout + done.stderr
    assert "Traceback" not in done.output, done.output
    return done


@contextmanager
def running(*arguments, **options):
    """The command in the background. It is ended if the test fails."""
    with subprocess.Popen([DYNACHECK, *map(str, arguments)], **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def read_report(folder="dynacheck-report"):
    return json.loads((Path(folder) / "report.json").read_text())


class InBatches(Hooks):
    def affects(self, operation):
        return operation.heading == "batch"


class Tampering(Hooks):
    """`tamper(request, proceed)` stands between every client and the service."""

    threaded = True

    def __init__(self, tamper):
        self.exchange = tamper


def json_reply(status, document):
    return Reply(status, dump(document), {"content-type": "application/x-amz-json-1.0"}).checksummed()


def error(code, message="", status=400):
    return json_reply(status, {"__type": code, "message": message})


def body_of(request: Request):
    return Reply(200, request.body).document


@contextmanager
def raw_server(answer, one_at_a_time=False):
    """A server whose `answer(handler, body)` writes whatever bytes it likes. Yields its URL."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1" if one_at_a_time else "HTTP/1.0"
        disable_nagle_algorithm = True

        def do_POST(self):
            with suppress(OSError):
                answer(self, self.rfile.read(int(self.headers.get("content-length", 0))))

        def log_message(self, *_):
            pass

    with (HTTPServer if one_at_a_time else ThreadingHTTPServer)(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def respond(handler, status, body, **headers):
    handler.send_response(status)
    for name, value in ({"content_length": len(body), "x_amz_crc32": zlib.crc32(body)} | headers).items():
        handler.send_header(name.replace("_", "-"), str(value))
    handler.end_headers()
    handler.wfile.write(body)


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.01)
    raise AssertionError("it never happened")


HOSTILE = "<script>alert(1)</script> \x1b[2J\x9b \0 ]]> a|b ``` [bold] \u202e \ud800 " + "".join(
    map(str, range(400_000))
)


def hostile_report():
    """Of a target that answers with everything that could break out of a page, a table or a terminal."""

    def tamper(request, proceed):
        return error(HOSTILE[:40], HOSTILE) if b'"k99"' in request.body else proceed(request)

    report = run(Service(fault=Tampering(tamper)), rule="write.key-extra", name=HOSTILE[:52])
    report.target.output = HOSTILE[:50]
    return report
