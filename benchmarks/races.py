"""Do the sweep's races catch each fault that only concurrent clients can see, and name its anomaly and no other?

Threads are not seeded, so each try differs by how they are scheduled. Nine of ten must succeed.

python benchmarks/races.py [--tries N] [GLOB...]
"""

import argparse
import sys
from collections import Counter
from copy import deepcopy
from fnmatch import fnmatch

from dynacheck.conformance.engine import Job, Run
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.reference.server import Service
from dynacheck.reference.server.faults import FAULTS
from dynacheck.reference.server.faults.races import Racy
from dynacheck.strategies import sweep

API = "2012-08-10"


def names_given(fault):
    races = [one for own in sweep(API).values() for one in own if one.mode == "race"]
    with Run(Target(Settings(url="reference", settle=0.05), Service(fault=deepcopy(fault)))) as run:
        run.perform(Job(API, fault.rule, races.copy))
    return {f"{finding.rule}/{finding.scenario.signature.symptom}" for finding in run.report().findings}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("globs", nargs="*", default=["*"])
    parser.add_argument("--tries", type=int, default=10)
    options, failed = parser.parse_args(), False
    for name, fault in FAULTS.items():
        if isinstance(fault, Racy) and any(fnmatch(name, glob) for glob in options.globs):
            right, tries = f"{fault.rule}/{fault.anomaly}", [names_given(fault) for _ in range(options.tries)]
            counts, alone = Counter(given for one in tries for given in one), tries.count({right})
            print(f"{name}: {right} in {counts.pop(right, 0)} of {len(tries)}, alone in {alone}", dict(counts) or "")
            failed |= alone < 0.9 * len(tries)
    return failed


if __name__ == "__main__":
    sys.exit(main())
