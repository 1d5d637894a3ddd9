"""One run against one target: starting it, what has been learnt so far, cleaning up, and the report."""

import os
import time
from collections import Counter
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Self

from ...reference.apis import Api
from ...reference.deviations import Symptom
from ...reports.case import Case, Fate
from ...reports.document import VERSION, Fixed, Report, Totals
from ...reports.files import FORMAT
from ...reports.finding import Finding
from ...reports.probes import within
from ...strategies import Scenario
from ..baseline import Baseline
from ..runner import Outcome, Session
from ..runner.handshake import NotSpoken
from ..runner.outcome import Inconclusive
from ..runner.own_errors import OwnErrors
from ..target import NoVerdict, Stopped, Target
from ..target.budget import OverBudget
from .api_run import ApiRun
from .coverage import Coverage, with_blocker
from .discovery import Discovery
from .jobs import Job
from .ledger import HYPOTHESIS, Ledger
from .workers import Workers


@dataclass(frozen=True)
class Progress:
    activity: str
    done: int  # jobs of the current stage
    total: int
    judged_requests: int
    sightings: int
    findings: int
    suspected: list[str]  # what has gone wrong that no finding explained when it was seen, in order


class Run:
    """The target is started when it is first needed. Leaving, in whichever way, removes the tables and ends it."""

    def __init__(
        self, target: Target, baseline: Baseline | None = None, on_progress: Callable[[Progress], None] | None = None
    ) -> None:
        self.target, self.settings, self.baseline = target, target.settings, baseline or Baseline()
        self.problems: list[str] = []  # each makes the run incomplete
        self.notes: list[str] = []
        self.activity, self.jobs_done, self.jobs_planned = "starting", 0, 0
        self._on_progress, self._started = on_progress, time.monotonic()
        self._workers, self._exits = Workers(self.settings.workers, "dynacheck-worker"), ExitStack()
        self.own_errors = OwnErrors()
        self._api_runs = {
            api: ApiRun(Session(target, api, self.own_errors), self.baseline, self._workers, self._progress)
            for api in self.settings.api
        }
        self._usable: dict[Api, bool] = {}  # for each API that has been opened, whether the target speaks it
        self._lost = False  # the target cannot be judged any further, in any API
        self._ended_by_crash = self._is_interrupted = False
        self._fixed, self._outdated = list[Fixed](), list[Fixed]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object = None, *_: object) -> None:
        self.target.stopping, self.activity = True, "cleaning up"
        self._is_interrupted |= failure is not None
        # On a thread, where a further Ctrl-C cannot cut it short.
        with ThreadPoolExecutor(1) as cleaner:
            cleaning = cleaner.submit(self._clean_up)
            while not cleaning.done():
                try:
                    wait([cleaning])
                except KeyboardInterrupt:
                    self._is_interrupted = True
        cleaning.result()

    @contextmanager
    def interruptible(self) -> Generator[None]:
        try:
            yield
        except (KeyboardInterrupt, Stopped):
            self._is_interrupted = True
            self.problems.append("The run was interrupted.")

    @contextmanager
    def api_run(self, api: Api) -> Generator[ApiRun | None]:
        """None if the target cannot be judged in this API. Whatever ends its run becomes a problem of the run."""
        api_run = self._api_runs[api]
        if api not in self._usable and not self._lost:
            self._open(api_run)
        try:
            with self.own_errors.contained(f"judging API {api}"):
                yield api_run if self.can_judge(api) else None
            if self.can_judge(api):
                api_run.raise_if_down()
        except (NoVerdict, OverBudget) as problem:
            self._give_up(api_run, str(problem))

    def coverage(self, api: Api) -> Coverage:
        return self._api_runs[api].coverage

    def can_judge(self, api: Api) -> bool:
        return self._usable.get(api, False) and not self._lost

    def play(self, scenario: Scenario) -> Outcome:
        """Play a scenario, and record nothing."""
        outcome = _unplayed()
        with self.api_run(scenario.api) as api_run:
            if api_run:
                outcome = api_run.play(scenario)
        return outcome

    def recheck(self, case: Case) -> Outcome:
        """Replay a saved case. While it fails, it is a finding under its own id."""
        with self.api_run(case.api) as api_run:
            if api_run:
                return api_run.recheck(case)
        return _unplayed()

    def recheck_known(self, id: str) -> Fate:
        known = self.baseline.known[id]
        result, _ = self.recheck(known.case).result_for(known.case.signature)
        if id in self._api_runs[known.case.api].findings.outdated:
            entry = Fixed(id=id, summary=known.summary, defect=known.defect)
            (self._fixed if result == "passes" else self._outdated).append(entry)
        return result

    def perform(self, job: Job) -> list[Finding]:
        """One job with its reduction. Returns the findings that it discovered or, for its rule, saw again."""
        findings, again = self._api_runs[job.api].findings, list[Discovery | None]()
        before = set(findings.discoveries)
        with self.api_run(job.api) as api_run:
            if api_run:
                seen = api_run.collect((job.name, scenario) for scenario in job.scenarios())
                api_run.settle()
                again += map(findings.explanation, seen)
        own = {discovery.id for discovery in again if discovery and discovery.rule == job.name}
        shown = [discovery for discovery in findings.discoveries if discovery not in before or discovery.id in own]
        return findings.describe(shown, job.name)

    def why_unjudged(self, api: Api, rule: str) -> str:
        api_run = self._api_runs[api]
        for result in api_run.rule_results(only=rule):
            if not result.checks:
                return with_blocker(result, api_run.findings.met_by(rule)).reason
        return ""

    @property
    def has_failed(self) -> bool:
        return any(
            self._fails(discovery) for api_run in self._api_runs.values() for discovery in api_run.findings.discoveries
        )

    def _fails(self, discovery: Discovery) -> bool:
        new = discovery.regression or discovery.id not in self.baseline.known
        return new and self.settings.scope.fails_on(discovery.severity)

    def report(self, concluded: bool = True) -> Report:
        """The report so far. With `concluded` False, it is a part that is to be combined with others."""
        api_runs, problems, notes = self._api_runs.values(), list(self.problems), list(self.notes)
        for api_run in api_runs:
            notes += api_run.notes
            if not self._lost:
                problems += api_run.problems
        setbacks = self.target.setbacks
        fingerprints = [api_run.session.fingerprint for api_run in api_runs]
        findings = [found for one in api_runs for found in one.findings.describe(one.findings.discoveries)]
        problems += self.own_errors.said
        ledgers: dict[Api, Ledger] = {one.session.api: one.findings.ledger for one in api_runs}
        report = Report(
            format=FORMAT,
            version=VERSION,
            seed=self.settings.seed,
            hypothesis=HYPOTHESIS,
            target=self.target.subject.model_copy(update={"fingerprint": fingerprints[0]}),
            scope=self.settings.scope,
            totals=Totals(
                batch_requests=sum(api_run.coverage.judged_requests for api_run in api_runs),
                http_requests=self.target.requests,
                seconds=round(time.monotonic() - self._started, 2),
                passing_errors=setbacks["error"] + setbacks["timeout"],
                throttles=setbacks["throttle"],
            ),
            problems=list(map(self.target.redact, problems)),
            notes=notes,
            ended_by_crash=self._ended_by_crash,
            baseline=os.path.relpath(self.settings.baseline) if self.settings.baseline else "",
            fixed=self._fixed,
            outdated=self._outdated,
            operations={one.session.api: one.operations for one in api_runs if self._usable.get(one.session.api)},
            lacking={one.session.api: one.session.lacking for one in api_runs if one.session.lacking},
            lost=[text for api_run in api_runs for text in api_run.lost],
            rules=[with_blocker(result, findings) for api_run in api_runs for result in api_run.rule_results()],
            findings=findings,
            unrecorded=sum((ledger.unrecorded for ledger in ledgers.values()), Counter[str]()),
            played={api: frozenset(ledger.played) for api, ledger in ledgers.items()},
            cut_off={api: frozenset(ledger.cut_off - ledger.played) for api, ledger in ledgers.items()},
            unsupported={api: frozenset(ledger.unsupported) for api, ledger in ledgers.items()},
            gaps={api: frozenset(ledger.gaps) - within(ledger.gaps, ledger.played) for api, ledger in ledgers.items()},
            tolerated={one.session.api: one.findings.tolerated(findings) for one in api_runs},
            open_answers={
                q: self.target.redact(answer) for api_run in api_runs for q, answer in api_run.open_answers.items()
            },
        )
        return report.concluded() if concluded else report

    def _open(self, api_run: ApiRun) -> None:
        session = api_run.session
        try:
            if not self._usable:
                self._workers.do(self._exits.enter_context, self.target)
            self._usable[session.api] = False
            self._workers.do(Session.open, session)
            self._usable[session.api] = True
        except (NoVerdict, OverBudget) as problem:
            self._lost = not isinstance(problem, NotSpoken)
            self.problems.append(session.pool.anonymise(str(problem)))
            return
        try:
            api_run.find_operations()
        except (NoVerdict, OverBudget) as problem:
            self._give_up(api_run, str(problem))

    def _give_up(self, api_run: ApiRun, problem: str) -> None:
        """A new finding that killed the target is a verdict. Anything else that ends a run early is not."""
        if self._lost:
            return
        self._lost = True
        api_run.settle_without_target()
        killed = any(d.signature.symptom is Symptom.CRASH and self._fails(d) for d in api_run.findings.discoveries)
        self._ended_by_crash = api_run.session.down and killed
        (self.notes if self._ended_by_crash else self.problems).append(problem)

    def _clean_up(self) -> None:
        with self._exits:
            self._workers.shutdown(cancel_futures=True)
            for api in self._usable:
                session = self._api_runs[api].session
                if left := session.close(lambda: self._is_interrupted):
                    has_crashed = self._ended_by_crash or session.deaths  # which is a finding, and so a verdict
                    text = f"These tables could not be removed; `dynacheck cleanup` can try again: {', '.join(left)}"
                    (self.notes if has_crashed else self.problems).append(text)
                self._api_runs[api].settle_without_target()

    def _progress(self) -> None:
        if self._on_progress:
            api_runs = self._api_runs.values()
            progress = Progress(
                self.activity,
                self.jobs_done,
                self.jobs_planned,
                judged_requests=sum(one.coverage.judged_requests for one in api_runs),
                sightings=sum(one.findings.observed for one in api_runs),
                findings=sum(one.findings.count for one in api_runs),
                suspected=[summary for one in api_runs for summary in one.findings.suspected.values()],
            )
            self._on_progress(progress)


def _unplayed() -> Outcome:
    return Outcome(obstacle=Inconclusive("the target cannot be judged"))
