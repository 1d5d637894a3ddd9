"""One run against one target, from starting it to the report."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from typing import Literal, Self

from ...reference.apis import Api
from ...reference.rules import SEVERITIES
from ...reports.case import Case
from ...reports.document import Finding, Fixed, Report, Totals
from ...strategies import Scenario
from ...strategies.tables import HASH, PLAIN, RANGE, WITH_INDEXES
from ..baseline import Baseline
from ..runner import Outcome, Session
from ..runner.player import CRASH
from ..target import NoVerdict, Stopped, Target
from ..target.bill import OverBudget
from .defects import Defect
from .inquiry import Inquiry
from .jobs import Job, plan
from .workers import Workers

VERSION = version("dynacheck")


@dataclass(frozen=True)
class Progress:
    activity: str
    done: int  # jobs
    total: int
    batch_requests: int
    findings: int


class Run:
    """Leaving it, in whichever way, removes its tables and ends what it started. `report` works at any time."""

    def __init__(self, target: Target, baseline: Baseline | None = None, on_progress: Callable[[Progress], None] | None = None) -> None:
        self.target, self.settings = target, target.settings
        self.baseline = baseline or Baseline(version=VERSION)
        self.problems: list[str] = []
        self.notes: list[str] = []
        self._on_progress, self._started = on_progress, time.monotonic()
        self._workers, self._exits = Workers(self.settings.workers, "dynacheck-worker"), ExitStack()
        self._inquiries = {api: Inquiry(Session(target, api), self.settings, self._workers, self._progress) for api in self.settings.api}
        self._open: dict[Api, bool] = {}
        self._fixed: list[Fixed] = []
        self._activity, self._done, self._total = "starting", 0, 0
        self._reachable = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.target.stopping, self._activity = True, "cleaning up"
        # On a thread, where a further Ctrl-C cannot cut it short.
        with ThreadPoolExecutor(1) as cleaner:
            cleaning = cleaner.submit(self._clean_up)
            while not cleaning.done():
                with suppress(KeyboardInterrupt):
                    wait([cleaning])
        cleaning.result()

    def _clean_up(self) -> None:
        with self._exits:
            self._workers.shutdown(cancel_futures=True)
            for api in self._open:
                if left := self._inquiries[api].session.close():
                    self.notes.append(f"These tables could not be removed; `dynacheck cleanup` can try again: {', '.join(left)}")
                self._inquiries[api].settle_without_target()

    def check_all(self) -> None:
        """The known cases, the sweep, then exploration, for each API in turn."""
        jobs = plan(self.settings)
        self._total = len(jobs)
        for number, api in enumerate(self.settings.api, 1):
            own = [job for job in jobs if job.api == api]
            with self.inquiry(api) as inquiry:
                if inquiry and own and not self._should_stop():
                    self._check_api(inquiry, own, self.settings.max_time and self.settings.max_time * number / len(self.settings.api))

    @contextmanager
    def inquiry(self, api: Api) -> Generator[Inquiry | None]:
        """None if the target cannot be judged in this API. Whatever ends the inquiry becomes a problem of the run."""
        inquiry = self._inquiries[api]
        if api not in self._open and self._reachable:
            self._start(inquiry)
        try:
            yield inquiry if self._open.get(api) else None
        except (NoVerdict, OverBudget) as problem:
            self._give_up(inquiry, str(problem))

    def recheck(self, case: Case) -> tuple[Literal["fails", "passes", "unchecked"], Outcome]:
        """Replay a saved case. While it fails, it is a finding under its own id."""
        outcome = Outcome()
        with self.inquiry(case.api) as inquiry:
            if inquiry:
                outcome = self._workers.do(inquiry.recheck, case)
                for sighting in outcome.sightings:
                    inquiry.triage.add(Defect(case.id, case.signature, sighting))
                if inquiry.session.down:
                    self._give_up(inquiry, "The target stopped answering. With --start, a run restarts it and goes on.")
                if outcome.sightings or not outcome.obstacle:
                    return "fails" if outcome.sightings else "passes", outcome
        return "unchecked", outcome

    def recheck_known(self, id: str) -> str:
        known = self.baseline.known[id]
        result, _ = self.recheck(known.case)
        if result == "passes" and not known.intermittent:
            self._fixed.append(Fixed(id=id, summary=known.summary))
        return result

    def known_in_scope(self, api: Api) -> list[str]:
        entries = self.baseline.known.items()
        wording = {id for id, entry in entries if entry.severity == "wording" and not self.settings.strict}
        return [id for id, entry in entries if entry.case.api == api and id not in wording and not self.settings.exclusion(api, entry.case.rule)]

    def perform(self, job: Job) -> list[Finding]:
        """One job with its reduction. Returns the findings that it discovered, and those of its rule that it saw."""
        with self.inquiry(job.api) as inquiry:
            if inquiry:
                before = set(inquiry.triage.defects)
                seen = inquiry.collect((job.name, scenario) for scenario in job.scenarios())
                inquiry.settle()
                again = {inquiry.triage.explanation(signature) for signature in seen}
                return [self._finding(d) for d in inquiry.defects if d.id not in before or (d.id in again and d.rule == job.name)]
        return []

    def report(self) -> Report:
        inquiries, problems, notes = self._inquiries.values(), list(self.problems), list(self.notes)
        for inquiry in inquiries:
            api, obstacles = inquiry.session.api, inquiry.obstacles.most_common(5)
            notes += [f"{api}: {count} scenario{'s' * (count > 1)} not judged: {why}" for why, count in obstacles]
            if inquiry.mostly_inconclusive and not problems:
                problems.append(f"{api}: most scenarios could not be played: {obstacles[0][0]}")
        totals = Totals(
            batch_requests=sum(inquiry.batch_requests for inquiry in inquiries),
            http_requests=self.target.requests,
            seconds=round(time.monotonic() - self._started, 2),
        )
        return Report(
            format=1, version=VERSION, seed=self.settings.seed, target=self.target.subject, scope=self.settings.scope, totals=totals,
            problems=list(map(self.target.redact, problems)), notes=notes, fixed=self._fixed,
            rules=[result for inquiry in inquiries for result in inquiry.rule_results()],
            findings=[self._finding(defect) for inquiry in inquiries for defect in inquiry.defects],
            open_answers={question: self.target.redact(answer) for inquiry in inquiries for question, answer in inquiry.open_answers.items()},
        ).concluded()  # fmt: skip

    def _start(self, inquiry: Inquiry) -> None:
        try:
            if not self._open:
                self._reachable = False
                self._exits.enter_context(self.target)
                self._reachable = True
            self._open[inquiry.session.api] = False
            self._workers.do(Session.open, inquiry.session)
            self._open[inquiry.session.api] = True
        except (NoVerdict, OverBudget) as problem:
            text = inquiry.session.pool.anonymise(str(problem))
            self._reachable &= "does not speak" in text or "no batch operation" in text
            self.problems.append(text)

    def _give_up(self, inquiry: Inquiry, problem: str) -> None:
        """A new finding that killed the target is a verdict. Anything else that ends a run early is not."""
        self._open[inquiry.session.api] = self._reachable = False
        inquiry.settle_without_target()
        killers = [d for d in inquiry.defects if d.signature.symptom.endswith(CRASH) and d.id not in self.baseline.known]
        (self.notes if inquiry.session.down and killers else self.problems).append(problem)

    def _check_api(self, inquiry: Inquiry, jobs: Sequence[Job], seconds: float | None) -> None:
        api, lazy = inquiry.session.api, self.target.restartable or self.target.embedded
        if len(jobs) > len(PLAIN):
            self._workers.do(inquiry.session.prepare, [HASH, RANGE, *PLAIN[1:], *(() if api == "2011-12-05" else WITH_INDEXES)])
        self._activity = f"{api}: known findings"
        for id in self.known_in_scope(api):
            self.recheck_known(id)
        # If a request kills a target that cannot be restarted, everything else should have been checked by then.
        last: list[tuple[str, Scenario]] = []

        def work(jobs: Sequence[Job]) -> Iterator[tuple[str, Scenario]]:
            for job in jobs:
                for scenario in job.scenarios() if not self._out_of_time(seconds, job) else ():
                    if self._out_of_time(seconds, job):
                        break
                    if lazy or not any(step.risky for step in scenario.steps):
                        yield job.name, scenario
                    else:
                        last.append((job.name, scenario))
                self._done += 1

        phases = [[job for job in jobs if job.explores == explores] for explores in (False, True)]
        for phase in [[job] for job in jobs] if self.settings.fail_fast else phases:
            if phase and self._open[api] and not self._should_stop():
                self._phase(inquiry, "exploring" if phase[0].explores else "sweeping", work(phase))
        if self._open[api] and not self._should_stop():
            self._phase(inquiry, "risky requests", iter(last))

    def _phase(self, inquiry: Inquiry, activity: str, work: Iterator[tuple[str, Scenario]]) -> None:
        self._activity = f"{inquiry.session.api}: {activity}"
        inquiry.collect(work)
        self._activity = f"{inquiry.session.api}: reducing"
        inquiry.settle()

    def _out_of_time(self, seconds: float | None, job: Job) -> bool:
        """Exploration may end early. A sweep that does is incomplete."""
        if not seconds or time.monotonic() - self._started < (seconds if job.explores else self.settings.max_time or 0):
            return False
        said = self.notes if job.explores else self.problems
        text = f"--max-time ended the {'exploration' if job.explores else 'sweep'} of API {job.api} early."
        said += [text] * (text not in said)
        return True

    def _should_stop(self) -> bool:
        failing = SEVERITIES[: SEVERITIES.index(self.settings.fail_on) + 1]
        defects = (defect for inquiry in self._inquiries.values() for defect in inquiry.defects)
        stop = self.settings.fail_fast and any(d.severity in failing and d.id not in self.baseline.known for d in defects)
        self.notes += ["--fail-fast stopped the run at its first finding."] * (stop and not any("--fail-fast" in note for note in self.notes))
        return stop

    def _finding(self, defect: Defect) -> Finding:
        finding, known = defect.finding(self.target.redact), self.baseline.known.get(defect.id)
        finding.known, finding.reason = known is not None, known.reason if known else ""
        finding.intermittent |= bool(known and known.intermittent)
        finding.new_rule = not known and self.baseline.predates(finding.rule)
        return finding

    def _progress(self) -> None:
        if self._on_progress:
            inquiries = self._inquiries.values()
            requests, findings = sum(i.batch_requests for i in inquiries), sum(len(i.triage.defects) for i in inquiries)
            self._on_progress(Progress(self._activity, self._done, self._total, requests, findings))


def check(target: Target, baseline: Baseline | None = None, on_progress: Callable[[Progress], None] | None = None) -> Report:
    """A whole run. After Ctrl-C, the report is of what had been done."""
    with Run(target, baseline, on_progress) as run:
        try:
            run.check_all()
        except (KeyboardInterrupt, Stopped):
            run.problems.append("The run was interrupted.")
    return run.report()
