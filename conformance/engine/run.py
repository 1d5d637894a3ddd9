"""One run against one target: starting it, what has been learnt so far, cleaning up, and the report."""

import time
from collections import Counter
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Self

from ...reference.apis import Api
from ...reference.judge.symptoms import CRASH
from ...reports.case import Case
from ...reports.document import VERSION, Finding, Fixed, Report, Totals
from ...strategies import Scenario
from ..baseline import Baseline
from ..runner import Outcome, Session
from ..runner.handshake import NotSpoken
from ..runner.outcome import Fate, Inconclusive
from ..runner.patience import Setback
from ..target import NoVerdict, Stopped, Target
from ..target.bill import OverBudget
from .defects import Defect
from .inquiry import Inquiry
from .jobs import Job
from .workers import Workers


@dataclass(frozen=True)
class Progress:
    activity: str
    done: int  # jobs
    total: int
    batch_requests: int
    sightings: int
    findings: int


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
        self._inquiries = {
            api: Inquiry(Session(target, api), self.baseline, self._workers, self._progress)
            for api in self.settings.api
        }
        self._usable: dict[Api, bool] = {}  # of those that have been opened
        self._lost = False  # the target, for every API
        self._fixed: list[Fixed] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.target.stopping, self.activity = True, "cleaning up"
        # On a thread, where a further Ctrl-C cannot cut it short.
        with ThreadPoolExecutor(1) as cleaner:
            cleaning = cleaner.submit(self._clean_up)
            while not cleaning.done():
                with suppress(KeyboardInterrupt):
                    wait([cleaning])
        cleaning.result()

    @contextmanager
    def interruptible(self) -> Generator[None]:
        try:
            yield
        except (KeyboardInterrupt, Stopped):
            self.problems.append("The run was interrupted.")

    @contextmanager
    def inquiry(self, api: Api) -> Generator[Inquiry | None]:
        """None if the target cannot be judged in this API. Whatever ends the inquiry becomes a problem of the run."""
        inquiry = self._inquiries[api]
        if api not in self._usable and not self._lost:
            self._open(inquiry)
        try:
            yield inquiry if self.can_judge(api) else None
            if self.can_judge(api):
                inquiry.raise_if_down()
        except (NoVerdict, OverBudget) as problem:
            self._give_up(inquiry, str(problem))

    def can_judge(self, api: Api) -> bool:
        return self._usable.get(api, False) and not self._lost

    def play(self, scenario: Scenario) -> Outcome:
        """Play a scenario once, and record nothing."""
        outcome = _unplayed()
        with self.inquiry(scenario.api) as inquiry:
            if inquiry:
                outcome = inquiry.play(scenario)
        return outcome

    def recheck(self, case: Case) -> Outcome:
        """Replay a saved case. While it fails, it is a finding under its own id."""
        with self.inquiry(case.api) as inquiry:
            if inquiry:
                return inquiry.recheck(case)
        return _unplayed()

    def recheck_known(self, id: str) -> Fate:
        known = self.baseline.known[id]
        result, _ = self.recheck(known.case).result_for(known.case.signature)
        if result == "passes" and not known.intermittent:
            self._fixed.append(Fixed(id=id, summary=known.summary))
        return result

    def perform(self, job: Job) -> list[Finding]:
        """One job with its reduction. Returns the findings that it discovered or, for its rule, saw again."""
        findings, again = self._inquiries[job.api].findings, list[Defect | None]()
        before = findings.defects
        with self.inquiry(job.api) as inquiry:
            if inquiry:
                seen = inquiry.collect((job.name, scenario) for scenario in job.scenarios())
                inquiry.settle()
                again += map(findings.explanation, seen)
        own = {defect.id for defect in again if defect and defect.rule == job.name}
        return findings.describe(defect for defect in findings.defects if defect not in before or defect.id in own)

    def why_unjudged(self, api: Api, rule: str) -> str:
        return next(
            (
                result.reason
                for result in self._inquiries[api].rule_results()
                if result.id == rule and not result.checks
            ),
            "",
        )

    @property
    def has_failed(self) -> bool:
        return any(self._fails(defect) for inquiry in self._inquiries.values() for defect in inquiry.findings.defects)

    def _fails(self, defect: Defect) -> bool:
        new = defect.regression or defect.id not in self.baseline.known
        return new and self.settings.scope.fails_on(defect.severity)

    def report(self, concluded: bool = True) -> Report:
        """Not `concluded`, it is a part that is to be combined with others."""
        inquiries, problems, notes = self._inquiries.values(), list(self.problems), list(self.notes)
        for inquiry in inquiries:
            notes += inquiry.notes + (inquiry.findings.ledger.notes if self.baseline.known else [])
            problems += [] if self._lost else inquiry.problems
        setbacks = sum((inquiry.session.setbacks for inquiry in inquiries), Counter[Setback]())
        fingerprints = [inquiry.session.fingerprint for inquiry in inquiries]
        report = Report(
            format=2,
            version=VERSION,
            seed=self.settings.seed,
            target=self.target.subject.model_copy(update={"fingerprint": fingerprints[0]}),
            scope=self.settings.scope,
            totals=Totals(
                batch_requests=sum(inquiry.batch_requests for inquiry in inquiries),
                http_requests=self.target.requests,
                seconds=round(time.monotonic() - self._started, 2),
                passing_errors=setbacks["error"] + setbacks["timeout"],
                throttles=setbacks["throttle"],
            ),
            problems=list(map(self.target.redact, problems)),
            notes=notes,
            fixed=self._fixed,
            lost=[text for inquiry in inquiries for text in inquiry.lost],
            rules=[result for inquiry in inquiries for result in inquiry.rule_results()],
            findings=[found for one in inquiries for found in one.findings.describe(one.findings.defects)],
            played={one.session.api: frozenset(one.findings.ledger.played) for one in inquiries},
            unsupported={one.session.api: frozenset(one.findings.ledger.unsupported) for one in inquiries},
            open_answers={
                q: self.target.redact(answer) for inquiry in inquiries for q, answer in inquiry.open_answers.items()
            },
        )
        return report.concluded() if concluded else report

    def _open(self, inquiry: Inquiry) -> None:
        session = inquiry.session
        try:
            if not self._usable:
                self._workers.do(self._exits.enter_context, self.target)
            self._usable[session.api] = False
            self._workers.do(Session.open, session)
            self._usable[session.api] = True
        except (NoVerdict, OverBudget) as problem:
            self._lost = not isinstance(problem, NotSpoken)
            self.problems.append(session.pool.anonymise(str(problem)))

    def _give_up(self, inquiry: Inquiry, problem: str) -> None:
        """A new finding that killed the target is a verdict. Anything else that ends a run early is not."""
        if self._lost:
            return
        self._lost = True
        inquiry.settle_without_target()
        killed = any(d.signature.symptom.endswith(CRASH) and self._fails(d) for d in inquiry.findings.defects)
        (self.notes if inquiry.session.down and killed else self.problems).append(problem)

    def _clean_up(self) -> None:
        with self._exits:
            self._workers.shutdown(cancel_futures=True)
            for api in self._usable:
                if left := self._inquiries[api].session.close():
                    self.notes.append(
                        f"These tables could not be removed; `dynacheck cleanup` can try again: {', '.join(left)}"
                    )
                self._inquiries[api].settle_without_target()

    def _progress(self) -> None:
        if self._on_progress:
            inquiries = self._inquiries.values()
            requests, sightings = sum(i.batch_requests for i in inquiries), sum(i.findings.observed for i in inquiries)
            findings = sum(i.findings.count for i in inquiries)
            self._on_progress(Progress(self.activity, self.jobs_done, self.jobs_planned, requests, sightings, findings))


def _unplayed() -> Outcome:
    return Outcome(obstacle=Inconclusive("the target cannot be judged"))
