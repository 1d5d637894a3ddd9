"""The figures of docs/performance.md, measured side by side in one run: python benchmarks/speed.py [SECTION...]"""

import http.client
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from dynacheck.conformance.runner.client import definition_of
from dynacheck.conformance.settings import configure
from dynacheck.conformance.target import Target
from dynacheck.conformance.target.process import free_port
from dynacheck.reference.dialects import dialect_of
from dynacheck.reference.server import Service
from dynacheck.strategies.operations.batches import delete, keys, put
from dynacheck.strategies.tables import HASH, key

HERE = Path(__file__).parent
CONFIG = HERE.parent / "tests/interop/dynacheck.toml"
DYNACHECK = str(Path(sys.executable).parent / "dynacheck")
ROUNDS = 3
SERVE = f"{DYNACHECK} serve --port {{port}}"
QUICK_BATCHES = ["--effort", "quick", "--operation", "BatchWriteItem", "--operation", "BatchGetItem"]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    requests: int  # that were judged
    all_requests: int
    megabytes: float

    def __str__(self):
        return "{:.0f} s, {:.0f} s of CPU, {:,} of {:,} requests judged, {:.0f} MB".format(*self)


def cpu_seconds(usage):
    return usage.ru_utime + usage.ru_stime


def megabytes_of(process):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process.pid)])) // 1024


def seconds_of(*command, codes=(0,), **options):
    begun = time.perf_counter()
    assert subprocess.run(command, stdout=subprocess.DEVNULL, **options).returncode in codes, command
    return time.perf_counter() - begun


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
        _, _, usage = os.wait4(subprocess.Popen([DYNACHECK, "run", url, "--out", out, *options], **QUIET).pid, 0)
        report = json.loads((Path(out) / "report.json").read_text())
        assert report["verdict"] != "incomplete", report["problems"]
        requests = report["totals"]["batch_requests"], report["totals"]["http_requests"]
        return Cost(time.perf_counter() - begun, cpu_seconds(usage), *requests, usage.ru_maxrss / 1024)


class Bare:
    """A client with nothing but http.client."""

    def __init__(self, url):
        self.connection = http.client.HTTPConnection(urlsplit(url).netloc)

    def attempt(self, request):
        self.connection.request("POST", "/", request.body, dict(request.headers))
        response = self.connection.getresponse()
        return response.status, response.read()

    def send(self, request):
        status, body = self.attempt(request)
        assert status == 200, body
        return body

    def write_all(self, left):
        while left:
            _, body = self.attempt(request("BatchWriteItem", RequestItems=left))
            left = json.loads(body).get("UnprocessedItems", left)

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


def runs():
    """Without a baseline, so every finding is confirmed and reduced. Each run has a newly started target."""
    for name, effort in [("ministack", "quick"), ("ministack", "standard"), ("moto", "standard")]:
        port = str(free_port())
        with subprocess.Popen(f"exec env {command_of(name).replace('{port}', port)}", shell=True, **QUIET) as server:
            try:
                with Target(configure(f"127.0.0.1:{port}")) as target:
                    while not target.answers():
                        time.sleep(0.1)
                cost = run(target.url, "--effort", effort)
            finally:
                server.terminate()
            yield (
                f"{name}, {effort}",
                f"{cost}; the target computed for {cpu_seconds(os.wait4(server.pid, 0)[2]):.0f} s",
            )
    yield "reference, standard", str(run("reference"))


def appsync():
    conduit = configure("conduit", CONFIG)
    options = ["--start", conduit.start, "--store", conduit.store, "--api", "appsync", "--runtime", "vtl"]
    yield "Conduit, standard", str(run(conduit.url, *options))


def commands():
    """On the report of one rule, and on that of a quick run of ministack."""
    for size, options in {"small": ["--rule", "condition.contains"], "large": []}.items():
        with started(command_of("ministack")) as url, tempfile.TemporaryDirectory() as folder:
            timed = partial(seconds_of, cwd=folder, stderr=subprocess.DEVNULL, codes=(0, 1))
            report, cases = "dynacheck-report/report.json", "dynacheck-report/cases"
            first = timed(DYNACHECK, "run", url, "--effort", "quick", *options)
            yield f"{size}: run, {len(list(Path(folder, cases).iterdir()))} findings", f"{first:.1f} s"
            for name, *arguments in [
                ["show"],
                ["report", report, "--out", "again"],
                ["compare", f"a={report}", f"b={report}"],
                ["replay", url, cases],
                ["export", cases, "--out", "exported"],
                ["cleanup", url, "--yes"],
            ]:
                yield f"{size}: {name}", f"{timed(DYNACHECK, name, *arguments):.1f} s"
            flags = [option.replace("--", "--dynacheck-") for option in ["--effort", "quick", *options]]
            plugin = timed(sys.executable, "-m", "pytest", "--ignore", "exported", f"--dynacheck={url}", *flags)
            yield f"{size}: the same run under pytest", f"{plugin:.1f} s"


def hunt():
    with started(SERVE) as url, tempfile.TemporaryDirectory() as out:
        command, sizes = [DYNACHECK, "run", url, "--out", out, "--phase", "explore", "--max-time", "900"], []
        with subprocess.Popen(command, **QUIET) as process:
            for _ in range(5):
                time.sleep(170)
                sizes.append(megabytes_of(process))
    yield "a hunt's memory, every three minutes", f"{', '.join(map(str, sizes))} MB"


def first():
    """From the command's start, on a target that already answers, to its first line about a defect."""

    def seconds(url):
        with tempfile.TemporaryDirectory() as out:
            command, begun = [DYNACHECK, "run", url, "--out", out], time.perf_counter()
            with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
                assert any(line.startswith("Seen:") for line in process.stderr), "the run showed no trouble"
                waited = time.perf_counter() - begun
                process.terminate()
                process.communicate()
        return waited

    with started(command_of("ministack")) as url:
        yield "the first trouble on screen, on ministack", f"{spread([seconds(url) for _ in range(ROUNDS)], 1)} s"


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
        one, eight = (run(url, *QUICK_BATCHES, "--workers", count).seconds for count in "18")
    yield "8 workers against 1, 10 ms of latency", f"{one / eight:.1f} times faster ({eight:.0f} and {one:.0f} s)"


def tables():
    times = []
    for command in (command_of("dynalite"), command_of("dynalite").partition(" --createTableMs")[0]):
        with started(command) as url:
            times.append(run(url, *QUICK_BATCHES).seconds)
    yield "dynalite's 500 ms table delay", f"{times[1] - times[0]:+.1f} s ({times[1]:.0f} and {times[0]:.0f} s)"


def startup():
    program = "import pytest; from time import time; t = time(); import dynacheck.conformance.plugin; print(time() - t)"
    plugin = statistics.median(float(subprocess.check_output([sys.executable, "-c", program])) for _ in range(5))
    yield "dynacheck --help", f"{statistics.median(seconds_of(DYNACHECK, '--help') for _ in range(5)):.2f} s"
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


def memory():
    """Under chaos, each turn stores 25 new items of 1 KB, deletes them, and sends five transactions with tokens."""
    with subprocess.Popen([DYNACHECK, "serve", "--port", "0", "--chaos"], stdout=subprocess.PIPE, text=True) as process:
        try:
            client, sizes = Bare(process.stdout.readline().strip()), []
            definition = definition_of(HASH, older=False, on_demand=True)
            while b"already exists" not in client.attempt(request("CreateTable", TableName="chaos", **definition))[1]:
                time.sleep(0.5)
            for turn in range(1, 5001):
                wanted = [key(HASH, 25 * turn + serial) for serial in range(25)]
                client.write_all({"chaos": [put(one | {"v": {"S": "x" * 1000}}) for one in wanted]})
                client.write_all({"chaos": [delete(one) for one in wanted]})
                for one in wanted[:5]:
                    deletes = [{"Delete": {"TableName": "chaos", "Key": one}}]
                    client.attempt(
                        request("TransactWriteItems", TransactItems=deletes, ClientRequestToken=one["pk"]["S"])
                    )
                if turn in (1, 2500, 5000):
                    sizes.append(megabytes_of(process))
        finally:
            process.terminate()
    yield (
        "server's memory under chaos, an empty table",
        "{} MB at first, {} after 62,500 items, {} after 125,000".format(*sizes),
    )


def crowded():
    """In CPU time and without a socket, so that neither other programs nor HTTP hide the server's own cost."""

    def service_with(items, tables):
        service, definition = Service(), definition_of(HASH, older=False, on_demand=True)
        for number in range(tables):
            service.handle(request("CreateTable", TableName=f"table{number}", **definition))
        for start in range(0, items, 25):
            puts = [put(key(HASH, serial)) for serial in range(start, start + 25)]
            assert service.handle(request("BatchWriteItem", RequestItems={"table0": puts})).status == 200
        return service

    def cost(service, sent):
        assert service.handle(sent).status == 200
        return timeit.timeit(lambda: service.handle(sent), number=200, timer=time.process_time)

    few = service_with(200, 1)
    start = few.handle(request("Scan", TableName="table0", Limit=50)).document["LastEvaluatedKey"]
    scan = request("Scan", TableName="table0", Limit=100, ExclusiveStartKey=start)
    get = request("GetItem", TableName="table0", Key=key(HASH))
    for crowd, many in [("100,000 items", service_with(100_000, 1)), ("1,000 tables", service_with(200, 1000))]:
        assert many.handle(scan).document["Count"] == few.handle(scan).document["Count"] == 100
        for name, sent in [("a Scan page", scan), ("a GetItem", get)]:
            yield f"{name} with {crowd} against few", spread([cost(many, sent) / cost(few, sent) for _ in range(7)], 2)


if __name__ == "__main__":
    # The crowded server comes last, since a child process starts with its parent's peak memory.
    sections = (runs, appsync, commands, hunt, first, server, workers, tables, startup, soak, memory, crowded)
    for section in sections:
        if section.__name__ in (sys.argv[1:] or [section.__name__]):
            for measure, figure in section():
                print(f"{measure:46}{figure}", flush=True)
