"""Does a default run catch every planted fault, under its own rule and no unrelated one, and how soon?

python benchmarks/faults.py [--effort LEVEL] [--phase NAME] [--subtle] [--table FILE] [GLOB...]
"""

import argparse
import math
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from copy import deepcopy
from fnmatch import fnmatch
from functools import cache, partial
from pathlib import Path

from dynacheck.conformance.engine import check, jobs
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.reference.rules import RULES
from dynacheck.reference.server import Service
from dynacheck.reference.server.faults import FAULTS

SEEDS = 10
MAY_MISS = 4  # of the 30 combined faults, which depend on what the seed draws
UNSEEN = ("subtle", "combined")

# Every fault meets the same explorations, so each process draws them once.
jobs.exploration = cache(jobs.exploration)


def is_combined(fault):
    """Several features are to blame for such a fault, so its first finding will do, under any rule."""
    return type(fault).__module__.endswith("combined")


def run(name, api, options, seed):
    """The report, the judged requests sent up to the first deviation, and whether the sweep had sent them all."""
    fault, first = deepcopy(FAULTS[name]), []
    strict = fault.wording or RULES[fault.rule].severity == "wording"
    settings = Settings(url="reference", api=api, seed=seed, strict=strict, settle=0.1, **options)
    settings.fail_fast = is_combined(fault)

    def note(progress):
        if progress.sightings and not first:
            first.append(progress)

    report = check(Target(settings, Service(fault=fault)), on_progress=note)
    if not first:  # a rate of errors shows only once a phase has ended
        return report, report.totals.batch_requests if report.findings else math.inf, bool(report.findings)
    return report, first[0].batch_requests, "sweeping" in first[0].activity


def hunt(name, api, options, seeds):
    fault = FAULTS[name]
    report, requests, swept = run(name, api, options, seed=0)
    # The sweep comes first and is the same for every seed, so only what it misses needs the other seeds.
    counts = [requests, *(() if swept else (run(name, api, options, seed)[1] for seed in range(1, seeds)))]
    named = {finding.rule for finding in report.findings}
    right = fault.rule in named and named <= {fault.rule, *fault.related} and not report.problems
    if is_combined(fault):
        right = bool(named)
    problem = (
        f"{name} in {api}: wanted {fault.rule}, got {[finding.id for finding in report.findings]} {report.problems}"
    )
    return None if right else problem, statistics.median(counts), max(counts), swept


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("globs", nargs="*", default=["*"])
    parser.add_argument("--effort", default="standard")
    parser.add_argument("--phase")
    parser.add_argument("--subtle", action="store_true", help="only those written without sight of the strategies")
    parser.add_argument("--table", type=Path, help="write each fault's counts over ten seeds here")
    options = parser.parse_args()
    names = [name for name in FAULTS if any(fnmatch(name, glob) for glob in options.globs)]
    names = [name for name in names if not options.subtle or type(FAULTS[name]).__module__.endswith(UNSEEN)]
    pairs = [(name, api) for name in names for api in FAULTS[name].apis]
    rows, failed, seeds = [], [], SEEDS if options.table else 1
    with ProcessPoolExecutor() as pool:
        results = pool.map(
            partial(hunt, options={"effort": options.effort, "phase": options.phase}, seeds=seeds),
            *zip(*pairs, strict=True),
        )
        for pair, (problem, median, worst, swept) in zip(pairs, results, strict=True):
            rows.append((*pair, median, worst, "sweep" if swept else "exploration"))
            if problem:
                failed.append(FAULTS[pair[0]])
                print(problem, flush=True)
    if options.table:
        lines = [("fault", "api", "median", "worst", "phase"), *rows]
        options.table.write_text("".join("\t".join(map(str, line)) + "\n" for line in lines))
    print(f"Requests to the first deviation: median {statistics.median(row[2] for row in rows):g}, worst", end=" ")
    print("{3:g} ({0} in {1})".format(*max(rows, key=lambda row: row[3])))
    print(f"faults: {len(pairs) - len(failed)} caught, {len(failed)} not")
    return len(failed) > MAY_MISS or not all(map(is_combined, failed))


if __name__ == "__main__":
    sys.exit(main())
