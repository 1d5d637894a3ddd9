"""Do the sweep's races catch each fault that only concurrent clients can see, and name its anomaly and no other?

Threads are not seeded, so each try differs by how they are scheduled. Nine of ten must succeed.

python benchmarks/races.py [--tries N] [--first] [GLOB...]
"""

import argparse
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from copy import deepcopy
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

from dynacheck.conformance.engine import Job, Run
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.reference.server import Service
from dynacheck.strategies.sweep import races
from dynacheck.strategies.sweep.common import SweepScope

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from planted import FAULTS
from planted.races import Racy

API = "2012-08-10"
RACES = list(races(SweepScope()))


def names_given(fault, scenarios, first):
    """With `first`, the race that showed it moves to the front, for the next try."""
    with Run(Target(Settings(url="reference", settle=0.05), Service(fault=deepcopy(fault)))) as run:
        for number, scenario in enumerate(scenarios):
            if run.perform(Job(API, fault.rule, [scenario].copy)) and first:
                scenarios.insert(0, scenarios.pop(number))
                break
    return {f"{finding.rule}/{finding.scenario.signature.symptom}" for finding in run.report().findings}


def is_named_rightly(name, options):
    fault = FAULTS[name]
    scenarios = [one for rule, one in sorted(RACES, key=lambda race: race[0] != fault.rule)]
    tries = [names_given(fault, scenarios, options.first) for _ in range(options.tries)]
    right, counts = f"{fault.rule}/{fault.anomaly}", Counter(given for one in tries for given in one)
    caught, alone = counts.pop(right, 0), tries.count({right})
    print(f"{fault.name}: {right} in {caught} of {len(tries)}, alone in {alone}", dict(counts) or "", flush=True)
    return alone >= 0.9 * len(tries)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("globs", nargs="*", default=["*"])
    parser.add_argument("--tries", type=int, default=10)
    parser.add_argument("--first", action="store_true", help="stop each try at its first finding")
    options = parser.parse_args()
    names = [name for name in FAULTS if any(fnmatch(name, glob) for glob in options.globs)]
    racy = [name for name in names if isinstance(FAULTS[name], Racy)]
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(partial(is_named_rightly, options=options), racy))
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
