"""The figures of docs/performance.md, measured side by side in one run: python benchmarks/speed.py [SECTION...]"""

import http.client
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from dynacheck.conformance.runner.client import definition_of
from dynacheck.conformance.settings import configure
from dynacheck.conformance.target import Target
from dynacheck.reference.dialects import dialect_of
from dynacheck.strategies.operations.batches import keys, put
from dynacheck.strategies.tables import HASH, key

HERE = Path(__file__).parent
CONFIG = HERE.parent / "tests/interop/dynacheck.toml"
DYNACHECK = str(Path(sys.executable).parent / "dynacheck")
ROUNDS = 3
SERVE = f"{DYNACHECK} serve --port {{port}}"


Cost = namedtuple("Cost", "seconds requests megabytes")


@contextmanager
def started(command):
    with Target(configure("127.0.0.1:{port}", start=command)) as target:
        yield target.url


def command_of(name):
    return configure(name, CONFIG).start


def run(url, *options):
    """The cost of a whole `dynacheck run`."""
    with tempfile.TemporaryDirectory() as out:
        begun = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        _, _, usage = os.wait4(subprocess.Popen([DYNACHECK, "run", url, "--out", out, *options], **quiet).pid, 0)
        report = json.loads((Path(out) / "report.json").read_text())
        assert report["verdict"] != "incomplete", report["problems"]
        return Cost(time.perf_counter() - begun, report["totals"]["batch_requests"], usage.ru_maxrss / 1024)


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


def bare_loop(url):
    """A function that gives the ten-item batches a second of a short burst, writes and reads in turn."""
    wanted = [key(HASH, serial) for serial in range(10)]
    write = request("BatchWriteItem", RequestItems={"bare": [put(one | {"v": {"S": "value"}}) for one in wanted]})
    read = request("BatchGetItem", RequestItems={"bare": keys(*wanted)})
    Bare(url).create("bare")

    def loop(pairs):
        client = Bare(url)
        for one in [write, read] * pairs:
            client.send(one)

    def burst(pairs, clients=1):
        begun = time.perf_counter()
        with ThreadPoolExecutor(clients) as pool:
            list(pool.map(loop, [pairs // clients] * clients))
        return 2 * pairs / (time.perf_counter() - begun)

    return burst


def spread(figures, digits=0):
    """The median, with the lowest and the highest."""
    median, low, high = (f"{pick(figures):,.{digits}f}" for pick in (statistics.median, min, max))
    return f"{median} ({low} to {high})"


def rates():
    """A machine's speed drifts, so each run is held against the bare loop just before and after it."""
    quick, default, bare = [], [], []
    with started(command_of("ministack")) as url:
        burst = bare_loop(url)
        for _ in range(ROUNDS):
            quick.append(run(url, "--effort", "quick"))
            before = burst(2000)
            default.append(run(url))
            bare.append(statistics.harmonic_mean([before, burst(2000)]))
    judged = [one.requests / one.seconds for one in default]
    yield "default run against the bare loop", spread([a / b for a, b in zip(judged, bare, strict=True)], 3)
    yield "  a second", f"{spread(judged)} and {spread(bare)}"
    for name, runs in [("--effort quick", quick), ("default effort", default)]:
        yield f"{name} on ministack", f"{spread([one.seconds for one in runs], 1)} s, {runs[0].requests:,} batches"


def server():
    """With one client, the client's own time counts for both servers. With four, the server is the limit."""
    with started(SERVE) as own, started(command_of("ministack")) as other:
        bursts = bare_loop(own), bare_loop(other)
        for clients in (1, 4):
            pairs = [[burst(400, clients) for burst in bursts] for _ in range(21)]
            yield f"bundled server against ministack, {clients} at once", spread([a / b for a, b in pairs], 2)
            yield "  a second", " and ".join(spread(side) for side in zip(*pairs, strict=True))


def workers():
    with started(f"{sys.executable} {HERE / 'distant.py'} {{port}}") as url:
        one, eight = (run(url, "--workers", count).seconds for count in "18")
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
            times.append(run(url).seconds)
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
    for section in (rates, server, workers, scale, tables, startup, soak):
        if section.__name__ in (sys.argv[1:] or [section.__name__]):
            for measure, figure in section():
                print(f"{measure:46}{figure}", flush=True)
