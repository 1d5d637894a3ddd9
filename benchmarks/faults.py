"""Does a default run catch every planted fault, under its own rule and no unrelated one, and how soon?

python benchmarks/faults.py [--effort LEVEL] [--phase NAME] [--unseen SET] [--first] [--table FILE] [GLOB...]

With --phase explore, any finding is a catch, 95% must be caught, and faults that need a trick on the wire are left out.
The glob mutant-* picks the mutants of the operators.
"""

import argparse
import gc
import math
import random
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from copy import deepcopy
from fnmatch import fnmatch
from functools import cache, partial
from pathlib import Path

from dynacheck.conformance.engine import Job, Run, check, jobs, plan
from dynacheck.conformance.runner import Session
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.reference.apis import APIS
from dynacheck.reference.model.traits.requests import traits_of
from dynacheck.reference.operations import OPERATIONS
from dynacheck.reference.rules import RULES
from dynacheck.reference.server import Service
from dynacheck.reference.server.hooks import Hooks

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from planted import FAULTS
from planted.races import Racy

SEEDS = 10
BY_EXPLORATION = 0.95
BY_LUCK = 0.85  # of the faults that depend on what the seed draws

# Every fault meets the same explorations, so each process draws them once.
jobs.exploration = cache(jobs.exploration)


def needs_luck(fault):
    """Several features are to blame for such a fault, so its first finding will do, under any rule."""
    return not fault.swept or fault.unseen_set > 1


def needs_the_wire(fault):
    return fault.swept and (fault.rule.startswith(("wire.", "sdk.")) or fault.rule.endswith("request-size"))


def needs_strict(fault):
    return fault.wording or RULES[fault.rule].severity == "wording"


def target(fault, api, options, seed):
    settings = Settings(url="reference", api=api, seed=seed, strict=needs_strict(fault), settle=0.1, **options)
    return Target(settings, Service(fault=deepcopy(fault)))


def run(fault, api, options, seed):
    """The report, the judged requests sent up to the first deviation, and whether the sweep had sent them all."""
    first = []

    def note(progress):
        if progress.sightings and not first:
            first.append(progress)

    report = check(target(fault, api, options | {"fail_fast": needs_luck(fault)}, seed), on_progress=note)
    if not first:  # a rate of errors shows only once a phase has ended
        return report, report.totals.batch_requests if report.findings else math.inf, bool(report.findings)
    return report, first[0].judged_requests, "sweeping" in first[0].activity


@cache
def planned(api, **options):
    return plan(Settings(url="reference", api=api, **options))


@cache
def with_rules(job):
    """Its scenarios, each with the rules that it has to do with."""
    if not job.explores:
        return [(scenario, {job.name}) for scenario in job.scenarios()]
    return [
        (scenario, {rule for exam in scenario.examine() for rule in rules_in(exam)}) for scenario in job.scenarios()
    ]


def rules_in(exam):
    found = [*exam.objections, *exam.failures, *traits_of(exam, exam.state)]
    return {rule for one in found for rule in (one.rule, exam.operation.subjects.outcome_rule(one.rule))}


def can_show(fault, job, number):
    scenario = with_rules(job)[number][0]
    if isinstance(fault, Racy):
        return scenario.mode == "race"
    if not is_affected(fault, scenario):
        return False
    return not job.explores or scenario.mode != "sequence" or answers_otherwise(fault, recorded(job, number))


def is_affected(fault, scenario):
    if any(getattr(type(fault), hook) is not getattr(Hooks, hook) for hook in ("exchange", "admits")):
        return True  # these are called whatever the operation
    if type(fault).index is not Hooks.index:
        return any(table.indexes for table in scenario.tables.values())
    used = (OPERATIONS[scenario.api].get(step.operation) for step in scenario.steps)
    return any(operation is None or fault.affects(operation) for operation in used)


class Recorder(Service):
    def __init__(self):
        super().__init__()
        self.exchanges = []

    def handle(self, request, path="/"):
        reply = super().handle(request, path)
        self.exchanges.append((request, path, reply.body))
        return reply


@cache
def recording(api):
    recorder = Recorder()
    session = Session(Target(Settings(url="reference", api=api), recorder).__enter__(), api)
    session.open()
    return recorder, session


@cache
def recorded(job, number):
    """What a correct server answers to one of the job's scenarios, from the creation of its tables on."""
    recorder, session = recording(job.api)
    session.pool.forget()
    recorder.exchanges = exchanges = []
    session.play(with_rules(job)[number][0])
    return exchanges.copy()


def answers_otherwise(fault, exchanges):
    """Sending the same requests again is several times quicker than judging them."""
    service = Service(fault=deepcopy(fault))
    return any(
        service.handle(request, path).body != body and not request.operation.endswith("Table")
        for request, path, body in exchanges
    )


def likeliest_first(fault, work):
    """The scenarios that can show the fault. Each starts from its own items, so any order will do."""
    # Whoever wrote a fault that needs luck has tried to get it past the sweep, so exploration has the better chance.
    for explores in (needs_luck(fault), not needs_luck(fault)):
        for is_aimed in (True, False):
            for job in (job for job in work if job.explores == explores):
                for number, (scenario, rules) in enumerate(with_rules(job)):
                    if is_aimed != rules.isdisjoint({fault.rule, *fault.related}) and can_show(fault, job, number):
                        yield job, scenario


def run_to_first(fault, api, options, seed):
    """Like `run`, with only those of its scenarios that can show the fault, and only until one has."""
    any_rule = needs_luck(fault) or options["phase"] == "explore"
    work = likeliest_first(fault, planned(api, **options, seed=seed, strict=needs_strict(fault)))
    swept = False
    with Run(target(fault, api, options, seed)) as session:
        for job, scenario in work:
            swept = not job.explores
            found = session.perform(Job(api, job.name, [scenario].copy))
            if any(any_rule or one.rule == fault.rule for one in found):
                break
    report = session.report()
    return report, report.totals.batch_requests if report.findings else math.inf, swept


def hunt(name, api, options, seeds, runner):
    fault = FAULTS[name]
    report, requests, swept = runner(fault, api, options, seeds[0])
    # The sweep comes first and is the same for every seed, so only what it misses needs the other seeds.
    counts = [requests, *(() if swept else (runner(fault, api, options, seed)[1] for seed in seeds[1:]))]
    # An index that holds the wrong entries truly gives wrong answers to Query and Scan too.
    spoils_searches = type(fault).index is not Hooks.index
    named = {
        one.rule for one in report.findings if not (spoils_searches and one.scenario.operation.heading == "search")
    }
    right = fault.rule in named and named <= {fault.rule, *fault.related} and not report.problems
    if needs_luck(fault) or options["phase"] == "explore":
        right = bool(report.findings)
    problem = (
        f"{name} in {api}: wanted {fault.rule}, got {[finding.id for finding in report.findings]} {report.problems}"
    )
    return None if right else problem, statistics.median(counts), max(counts), swept


def arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("globs", nargs="*", default=["*"])
    parser.add_argument("--effort", default="standard")
    parser.add_argument("--phase")
    parser.add_argument("--api", choices=APIS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--unseen", action="append", type=int, help="only this set of the unseen faults, from 1 to 8")
    parser.add_argument("--sample", type=int, help="only so many, chosen by the seed")
    parser.add_argument("--processes", type=int)
    cost = parser.add_mutually_exclusive_group()
    cost.add_argument("--first", action="store_true", help="skip what cannot show a fault, and stop once it is caught")
    cost.add_argument("--table", type=Path, help="write each fault's counts over ten seeds here")
    return parser.parse_args()


def chosen(options):
    pairs = [
        (name, api)
        for name, fault in FAULTS.items()
        if any(fnmatch(name, glob) for glob in options.globs)
        and (not options.unseen or fault.unseen_set in options.unseen)
        and not (options.phase == "explore" and needs_the_wire(fault))
        for api in fault.apis
        if options.api in (None, api)
    ]
    return random.Random(options.seed).sample(pairs, min(options.sample, len(pairs))) if options.sample else pairs


def main():
    options = arguments()
    pairs, rows, failed = chosen(options), [], []
    one = partial(
        hunt,
        options={"effort": options.effort, "phase": options.phase},
        seeds=range(options.seed, options.seed + (SEEDS if options.table else 1)),
        runner=run_to_first if options.first else run,
    )
    with ProcessPoolExecutor(options.processes) as pool:
        for pair, (problem, median, worst, swept) in zip(pairs, pool.map(one, *zip(*pairs, strict=True)), strict=True):
            rows.append((*pair, median, worst, "sweep" if swept else "exploration"))
            if problem:
                failed.append(FAULTS[pair[0]])
                print(problem, flush=True)
    if options.table:
        lines = [("fault", "api", "median", "worst", "phase"), *rows]
        options.table.write_text("".join("\t".join(map(str, line)) + "\n" for line in lines))
    if not options.first:
        print(f"Requests to the first deviation: median {statistics.median(row[2] for row in rows):g}, worst", end=" ")
        print("{3:g} ({0} in {1})".format(*max(rows, key=lambda row: row[3])))
    print(f"faults: {len(pairs) - len(failed)} caught, {len(failed)} not")
    if options.phase == "explore":
        return len(failed) > (1 - BY_EXPLORATION) * len(pairs)
    lucky = sum(needs_luck(FAULTS[name]) for name, _ in pairs)
    return len(failed) > (1 - BY_LUCK) * lucky or not all(map(needs_luck, failed))


if __name__ == "__main__":
    gc.set_threshold(100_000)  # the recordings are large, and hold no garbage
    sys.exit(main())
