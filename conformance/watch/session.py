"""A whole watch: the application runs once for each kind of setback, and then the suspicions are looked into."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ...reference.rules import client, matches
from ...reference.server.setbacks import Aim, Kind, Setbacks
from ...reports.document import REFERENCE, STOPPED_ANSWERING, Report
from ...reports.files import BadInput
from ...reports.text import count
from ..baseline import Baseline
from ..engine import Run
from ..settings import Settings, check_scope
from ..signals import interrupting
from ..target import NoVerdict, Target
from ..target.addresses import is_aws, normalise
from .command import run_command
from .findings import confirm, finding_of, of_the_application, remarks
from .observer import Observer, Tally
from .proxy import proxy

_API = "2012-08-10"
# What a named target may say of a run, and does not hold for a watch.
_FIXED: dict[str, object] = {
    "api": [_API], "store": None, "operation": [], "rule": [], "shard": None, "proxy": None, "allow_aws": False,
}  # fmt: skip


@dataclass
class Trial:
    """One run of the application."""

    kind: Kind | None
    injected: int = 0
    status: int | None = None  # of the command, if there is one and it came to its end
    broken: Sequence[str] = ()  # the rules for applications

    @property
    def outcome(self) -> str:
        said = [] if self.status is None else [f"exit {self.status}" if self.status else "passed"]
        return ", ".join([*said, *self.broken]) or "no finding"

    @property
    def note(self) -> str:
        if self.kind:
            return f"--inject {self.kind} met {count(self.injected, 'call')}: {self.outcome}."
        return f"The command failed, with exit status {self.status}." if self.status else ""


class Watch:
    """Making one checks the settings and sends nothing."""

    def __init__(self, settings: Settings, baseline: Baseline, port: int = 0) -> None:
        if settings.url != REFERENCE and is_aws(normalise(settings.url.replace("{port}", "1"))):
            raise BadInput("this is an AWS host, and a watch is only for emulators")
        self._settings, self._port, self._tally = settings.model_copy(update=_FIXED), port, Tally()
        of_servers = [glob for glob in settings.skip if not any(matches(glob, _API, id) for id in client.IDS)]
        check_scope(self._settings.model_copy(update={"skip": of_servers}))
        self.run = Run(Target(self._settings), baseline)
        self.trials: list[Trial] = []
        self.is_misused = False
        self._own_requests = 0

    def follow(self, kinds: Sequence[Kind], command: Sequence[str], announce: Callable[[str, Trial], None]) -> None:
        """Without a command, it goes on until KeyboardInterrupt. Whatever else ends it becomes a problem."""
        with self.run.interruptible(), interrupting():
            try:
                for kind in kinds or [None]:
                    self._try(Trial(kind), command, announce)
            except (NoVerdict, BadInput) as problem:
                self.is_misused = isinstance(problem, BadInput)
                self.run.problems.append(str(problem))

    def _try(self, trial: Trial, command: Sequence[str], announce: Callable[[str, Trial], None]) -> None:
        """A target that the watch starts is a new one each time."""
        setbacks = Setbacks(*([Aim(trial.kind)] if trial.kind else []))
        with Target(self._settings) as target:
            if not target.answers():
                raise NoVerdict(f"Nothing answers at {target.url}; start the target first, or give --start.")
            observer = Observer(target, self._tally, setbacks, self.run.own_errors)
            with proxy(target, self._port, observer.handle) as url:
                self.trials.append(trial)
                try:
                    if command:
                        announce(url, trial)
                        trial.status = run_command(command, url)
                    else:
                        with suppress(KeyboardInterrupt):
                            announce(url, trial)
                            while True:
                                time.sleep(0.1)
                        observer.conduct.await_resends(self._settings.settle)
                    if (trial.status or 0) >= 0:  # one that was killed may have been about to resend
                        observer.conduct.conclude()
                finally:
                    trial.injected, trial.broken = setbacks.given.total(), sorted(observer.conduct.broken)
                    self._tally.checks.update(observer.conduct.checks)
                    self._own_requests += target.requests
            if not (target.answers() or target.answers()):  # the first may meet a connection that is closing
                raise NoVerdict(f"{STOPPED_ANSWERING} {target.end() if target.restartable else ''}".strip())

    @property
    def has_suspicions(self) -> bool:
        return bool(self._tally.suspicions)

    def conclude(self) -> Report:
        """Only now does dynacheck make tables of its own, and only if something looked wrong."""
        run, tally = self.run, self._tally
        suspicions = list(tally.suspicions.values())
        with run, run.interruptible(), interrupting():
            if suspicions:
                confirm(run, suspicions)
        notes, problems = remarks(suspicions)
        run.notes += [*self._notes(), *map(run.target.redact, notes)]
        run.problems += problems
        if not tally.requests and not run.problems:
            run.problems.append("No request came through the watch. Its URL is in AWS_ENDPOINT_URL_DYNAMODB.")
        if tally.is_overfull:
            run.problems.append("So many kinds of request went wrong that only the first were looked into.")
        run.coverage(_API).take_from_watch(tally.requests[""], tally.checks)
        report = of_the_application(run.report(), suspicions, run.target.redact)
        report.scope.watch = True
        report.totals.http_requests += tally.requests.total() + self._own_requests
        report.totals.passing_errors = report.totals.throttles = 0  # those were of dynacheck's own requests
        lapses = [one for (rule, _), one in list(tally.lapses.items()) if not self._settings.scope.skips(_API, rule)]
        report.findings += [finding_of(lapse, run.target.redact) for lapse in lapses]
        return report.concluded()

    def exit_code(self, report: Report) -> int:
        return 2 if self.is_misused else report.exit_code or int(any(trial.status for trial in self.trials))

    def _notes(self) -> list[str]:
        requests = self._tally.requests
        notes = [f"Of the application's {count(requests.total(), 'request')}, {requests['']:,} were judged."]
        notes += [f"Not judged: {number:,}, since {why}." for why, number in requests.most_common() if why]
        return notes + [trial.note for trial in self.trials if trial.note]
