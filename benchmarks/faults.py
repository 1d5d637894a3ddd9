"""Is every planted fault caught, under its own rule and no unrelated one, and how soon?

python benchmarks/faults.py [--effort quick|standard] [--seed N] [GLOB...]
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatch

from dynacheck.conformance.engine import check
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.reference.rules import RULES
from dynacheck.reference.server import Service
from dynacheck.reference.server.faults import FAULTS


def hunt(name, api, options):
    fault = FAULTS[name]
    strict = fault.wording or RULES[fault.rule].severity == "wording"
    report = check(
        Target(Settings(url="reference", api=api, strict=strict, settle=0.1, **options), Service(fault=fault))
    )
    named = {finding.rule for finding in report.findings}
    if fault.rule in named and named <= {fault.rule, *fault.related} and not report.problems:
        return None
    return f"{name} in {api}: wanted {fault.rule}, got {[finding.id for finding in report.findings]} {report.problems}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("globs", nargs="*", default=["*"])
    parser.add_argument("--effort", default="standard")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    options = {"effort": arguments.effort, "seed": arguments.seed}
    pairs = [
        (name, api)
        for name, fault in FAULTS.items()
        for api in fault.apis
        if any(fnmatch(name, g) for g in arguments.globs)
    ]
    failed = 0
    with ProcessPoolExecutor() as pool:
        for problem in filter(None, pool.map(hunt, *zip(*pairs, strict=True), [options] * len(pairs))):
            failed += 1
            print(problem, flush=True)
    print(f"faults: {len(pairs) - failed} passed, {failed} failed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
