"""Does one fault hide another? For seeded pairs of planted faults: a run with both shows both, and a baseline of
either is red on both.

A fault counts only if it can show beside the other: one of its own cases fails with both, and not with the other alone.
Half of the pairs are kin, whose findings have a symptom in common, since those are the likeliest to be confused.
A run has only the operations that its faults are in.

python benchmarks/pairs.py [PAIRS] [--seed N] [--effort LEVEL]
"""

import argparse
import random
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from copy import copy, deepcopy
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from dynacheck.conformance.baseline import load_baseline
from dynacheck.conformance.engine import Run, check
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.conformance.updating import update_baseline
from dynacheck.reference.operations import OPERATIONS
from dynacheck.reference.rules import RULES
from dynacheck.reference.server import Service
from dynacheck.reference.server.hooks import Hooks

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from planted import FAULTS
from planted.races import Racy

RIGHT = Hooks()


class Both(Hooks):
    """Where only one can have its way, the second gets it whenever the first does right."""

    def __init__(self, first, second):
        self.first, self.second = first, second
        self.threaded, self.keys = first.threaded or second.threaded, first.keys or second.keys

    def affects(self, operation):
        return self.first.affects(operation) or self.second.affects(operation)

    def exchange(self, request, proceed):
        return self.first.exchange(request, lambda request: self.second.exchange(request, proceed))

    def admits(self, size, limit):
        return self.first.admits(size, limit) or self.second.admits(size, limit)

    def objections(self, exam, store):
        left = copy(exam.objections)
        left[:] = self.first.objections(exam, store)
        return self.second.objections(replace(exam, objections=left), store)

    def perform(self, *arguments):
        return self._wrong_one("perform", arguments)

    def failures(self, *arguments):
        return self._wrong_one("failures", arguments)

    def remember(self, store, use):
        (self.second if type(self.first).remember is Hooks.remember else self.first).remember(store, use)

    def reword(self, exam, refusal):
        return self.second.reword(exam, self.first.reword(exam, refusal))

    def defers(self, *arguments):
        return self.first.defers(*arguments) or self.second.defers(*arguments)

    def page(self, exam):
        return max(self.first.page(exam), self.second.page(exam))

    def write(self, table, action, item):
        before, right = dict(table.items), replace(table, items=dict(table.items), past=None)
        RIGHT.write(right, action, item)
        self.first.write(table, action, item)
        if table.items == right.items and type(self.second).write is not Hooks.write:
            table.items = before
            self.second.write(table, action, item)

    def read(self, *arguments):
        return self._wrong_one("read", arguments)

    def select(self, *arguments):
        return self._wrong_one("select", arguments)

    def index(self, *arguments):
        return self._wrong_one("index", arguments)

    def _wrong_one(self, hook, arguments):
        right, first, second = (getattr(one, hook)(*arguments) for one in (RIGHT, self.first, self.second))
        return second if first == right else first

    def settle(self, *arguments):
        self.first.settle(*arguments)
        self.second.settle(*arguments)

    def amend(self, *arguments):
        self.first.amend(*arguments)
        self.second.amend(*arguments)


def operations(fault, api):
    return [name for name, operation in OPERATIONS[api].items() if fault.affects(operation)]


def target(names, api, effort):
    faults = [deepcopy(FAULTS[name]) for name in names]
    settings = Settings(url="reference", api=api, effort=effort, settle=0.1, operation=operations(faults[0], api))
    return Target(settings, Service(fault=Both(*faults) if faults[1:] else faults[0]))


@cache
def alone(name, api, effort):
    """Its report, and the baseline of that."""
    report = check(target([name], api, effort))
    with tempfile.TemporaryDirectory() as folder:
        update_baseline(Path(folder) / "known.toml", report)
        return report, load_baseline(Path(folder) / "known.toml")


def failing(cases, on):
    with Run(on) as run:
        return {case.id for case in cases if run.recheck(case).showing(case.signature)}


def try_pair(pair, effort):
    """What went wrong, and how many of the two faults could show."""
    *names, api = pair
    problems, visible, together = [], 0, check(target(names, api, effort))
    for one, other in (names, reversed(names)):
        cases = [finding.scenario for finding in alone(one, api, effort)[0].findings]
        if not failing(cases, target(names, api, effort)) - failing(cases, target([other], api, effort)):
            continue
        visible += 1
        if not {case.rule for case in cases} & {finding.rule for finding in together.findings}:
            problems.append(f"{api}: {other} hides {one} in a run: {[finding.id for finding in together.findings]}")
        gated = check(target(names, api, effort), alone(other, api, effort)[1])
        if not any(map(gated.fails, gated.findings)):
            problems.append(f"{api}: a baseline of {other} hides {one}")
    return problems, visible


def attempt(pair, effort):
    try:
        return try_pair(pair, effort)
    except (AttributeError, KeyError, TypeError) as error:
        frame = error.__traceback__
        while frame.tb_next:
            frame = frame.tb_next
        if {"faults", "planted"}.isdisjoint(Path(frame.tb_frame.f_code.co_filename).parts):
            raise
        return [], 0  # one fault reshaped what the other wanted to spoil


def kind_of(fault):
    """Faults that spoil the same thing tend to have the same symptom."""
    hooks = tuple(hook for hook in vars(Hooks) if getattr(type(fault), hook) is not getattr(Hooks, hook))
    return tuple(hook for hook in hooks if callable(getattr(Hooks, hook))), fault.rule.partition(".")[0]


def draw(count, seed):
    chance, pairs = random.Random(seed), {}
    faults = [fault for fault in FAULTS.values() if not fault.wording and RULES[fault.rule].severity != "wording"]
    faults = [fault for fault in faults if fault.swept and not isinstance(fault, Racy)]  # the others need luck
    # Hundreds of faults only leave a check out. They would crowd out the others.
    weights = [0.2 if fault.name.startswith("lenient") else 1 for fault in faults]
    while len(pairs) < count:
        first, second = chance.choices(faults, weights, k=2)
        apis = [api for api in first.apis if api in second.apis]
        # Both cannot tell their operations apart.
        alike = all(operations(first, api) == operations(second, api) for api in apis)
        if apis and alike and first is not second and (len(pairs) % 2 or kind_of(first) == kind_of(second)):
            pairs[first.name, second.name, chance.choice([apis[0], *apis])] = None
    return list(pairs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="?", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--effort", default="quick")
    options = parser.parse_args()
    failed = shown = 0
    with ProcessPoolExecutor() as pool:
        for problems, visible in pool.map(partial(attempt, effort=options.effort), draw(options.pairs, options.seed)):
            failed, shown = failed + bool(problems), shown + visible
            for problem in problems:
                print(problem, flush=True)
    print(f"pairs: {options.pairs - failed} passed, {failed} failed; {shown} of their faults could show")
    return bool(failed) or not shown


if __name__ == "__main__":
    sys.exit(main())
