"""The figures of docs/performance.md, measured side by side in one run: python benchmarks/speed.py [SECTION...]"""

import http.client
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from dynacheck.conformance.runner.store import definition_of
from dynacheck.conformance.settings import configure
from dynacheck.conformance.target import Target
from dynacheck.reference.dialects import dialect_of
from dynacheck.strategies.build import keys, put
from dynacheck.strategies.tables import HASH, key

HERE = Path(__file__).parent
CONFIG = HERE.parent / "tests/interop/dynacheck.toml"
DYNACHECK = str(Path(sys.executable).parent / "dynacheck")
SERVE = f"{DYNACHECK} serve --port {{port}}"


@contextmanager
def started(command):
    with Target(configure("127.0.0.1:{port}", start=command)) as target:
        yield target.url


def command_of(name):
    return configure(name, CONFIG).start


def run(url, *options):
    """The seconds, batch requests and peak megabytes of a whole `dynacheck run`."""
    with tempfile.TemporaryDirectory() as out:
        begun = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        _, _, usage = os.wait4(subprocess.Popen([DYNACHECK, "run", url, "--out", out, *options], **quiet).pid, 0)
        report = json.loads((Path(out) / "report.json").read_text())
        assert report["verdict"] != "incomplete", report["problems"]
        return time.perf_counter() - begun, report["totals"]["batch_requests"], usage.ru_maxrss / 1024


class Bare:
    """A client with nothing but http.client."""

    def __init__(self, url):
        self.connection = http.client.HTTPConnection(urlsplit(url).netloc)

    def send(self, request):
        self.connection.request("POST", "/", request.body, dict(request.headers))
        response = self.connection.getresponse()
        assert response.status == 200, response.read()
        return response.read()

    def create(self, name):
        self.send(request("CreateTable", TableName=name, **definition_of(HASH, older=False, on_demand=True)))


def request(operation, **body):
    return dialect_of("2012-08-10").request(operation, body)


def bare_rate(url):
    """Ten-item batches a second, writes and reads in turn."""
    client, wanted = Bare(url), [key(HASH, serial) for serial in range(10)]
    client.create("bare")
    write = request("BatchWriteItem", RequestItems={"bare": [put(one | {"v": {"S": "value"}}) for one in wanted]})
    read = request("BatchGetItem", RequestItems={"bare": keys(*wanted)})
    begun = time.perf_counter()
    for one in [write, read] * 1500:
        client.send(one)
    return 3000 / (time.perf_counter() - begun)


def rates():
    with started(command_of("ministack")) as url:
        bare = bare_rate(url)
        quick, (seconds, requests, _) = run(url, "--effort", "quick")[0], run(url)
    with started(SERVE) as url:
        own = bare_rate(url)
    yield (
        "default run against the bare loop",
        f"{requests / seconds / bare:.2f} ({requests / seconds:.0f} and {bare:.0f} a second)",
    )
    yield "--effort quick on ministack", f"{quick:.1f} s"
    yield "default effort on ministack", f"{seconds:.1f} s, {requests:,} batch requests"
    yield "bundled server against ministack", f"{own / bare:.2f} ({own:.0f} and {bare:.0f} a second)"


def workers():
    with started(f"{sys.executable} {HERE / 'distant.py'} {{port}}") as url:
        one, eight = (run(url, "--workers", count)[0] for count in "18")
    yield "8 workers against 1, 10 ms of latency", f"{one / eight:.1f} times faster ({eight:.0f} and {one:.0f} s)"


def scale():
    with started(SERVE) as url:
        (seconds, _, memory), (more_seconds, _, more_memory) = (
            run(url, "--effort", e) for e in ("standard", "thorough")
        )
    yield (
        "ten times the exploration: time",
        f"{more_seconds / seconds:.1f} times ({more_seconds:.0f} and {seconds:.0f} s)",
    )
    yield (
        "ten times the exploration: memory",
        f"{more_memory / memory:.2f} times ({more_memory:.0f} and {memory:.0f} MB)",
    )


def tables():
    times = []
    for command in (command_of("dynalite"), command_of("dynalite").partition(" --createTableMs")[0]):
        with started(command) as url:
            times.append(run(url)[0])
    yield "dynalite's 500 ms table delay", f"{times[1] - times[0]:+.1f} s ({times[1]:.0f} and {times[0]:.0f} s)"


def startup():
    def seconds(*command):
        begun = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - begun

    program = "import pytest; from time import time; t = time(); import dynacheck.conformance.plugin; print(time() - t)"
    plugin = statistics.median(float(subprocess.check_output([sys.executable, "-c", program])) for _ in range(5))
    yield "dynacheck --help", f"{statistics.median(seconds(DYNACHECK, '--help') for _ in range(5)):.2f} s"
    yield "importing the idle pytest plugin", f"{plugin * 1000:.1f} ms"


def soak():
    """For a minute, 64 clients overwrite one item, read it, and add items of their own."""

    def client(number):
        own, turns = Bare(url), 0
        while time.monotonic() < end:
            version = {name: {"S": f"{number}-{turns}"} for name in "abc"}
            own.send(
                request("BatchWriteItem", RequestItems={"soak": [put(key(HASH) | version), put({"pk": version["a"]})]})
            )
            [item] = json.loads(own.send(request("BatchGetItem", RequestItems={"soak": keys(key(HASH))})))["Responses"][
                "soak"
            ]
            assert item["a"] == item["b"] == item["c"], "a torn write"
            turns += 1
        return turns

    with started(SERVE) as url, ThreadPoolExecutor(64) as clients:
        Bare(url).create("soak")
        end = time.monotonic() + 60
        written = sum(clients.map(client, range(64)))
        stored = json.loads(Bare(url).send(request("DescribeTable", TableName="soak")))["Table"]["ItemCount"] - 1
    yield "64 clients for a minute", f"{written:,} writes, none torn, {written - stored} lost"


if __name__ == "__main__":
    for section in (rates, workers, scale, tables, startup, soak):
        if section.__name__ in (sys.argv[1:] or [section.__name__]):
            for measure, figure in section():
                print(f"{measure:42}{figure}", flush=True)
