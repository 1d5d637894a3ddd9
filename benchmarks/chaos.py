"""Is a correct server that takes every liberty ever accused? A strict default run for each seed.

The seeds take the APIs in turn.

python benchmarks/chaos.py [SEEDS]
"""

import gc
import sys
from concurrent.futures import ProcessPoolExecutor

from dynacheck.conformance.engine import check
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.reference.apis import APIS
from dynacheck.reference.server import Chaos, Service


def accusations(seed):
    settings = Settings(url="reference", api=APIS[seed % len(APIS)], seed=seed, strict=True)
    report = check(Target(settings, Service(Chaos.everything(seed))))
    return [f"seed {seed}: {text}" for text in [*(finding.id for finding in report.findings), *report.problems]]


if __name__ == "__main__":
    gc.set_threshold(100_000)  # a run keeps thousands of scenarios, and makes little cyclic garbage
    seeds, failed = int(sys.argv[1]) if sys.argv[1:] else 50, 0
    with ProcessPoolExecutor() as pool:
        for found in filter(None, pool.map(accusations, range(seeds))):
            failed += 1
            print(*found, sep="\n", flush=True)
    print(f"seeds: {seeds - failed} passed, {failed} failed")
    sys.exit(bool(failed))
