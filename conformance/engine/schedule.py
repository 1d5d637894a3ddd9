"""The order of a whole run: known cases, the sweep, exploration, and last whatever may kill the target."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile

from ...reference.apis import Api
from ...reports.document import Report
from ...strategies import Scenario
from ...strategies.tables import HASH, PLAIN, WITH_INDEXES
from ..baseline import Baseline
from ..target import Target
from .api_run import ApiRun
from .jobs import Job, Stage, chosen_rules, hunt, is_hunt, stages
from .run import Progress, Run


def check(
    target: Target, baseline: Baseline | None = None, on_progress: Callable[[Progress], None] | None = None
) -> Report:
    """A whole run. After Ctrl-C, the report is of what had been done."""
    with Run(target, baseline, on_progress) as run, run.interruptible():
        Schedule(run).follow()
    return run.report()


class Schedule:
    def __init__(self, run: Run) -> None:
        self._run, self._settings, self._started = run, run.settings, time.monotonic()
        self._postponed: list[tuple[str, Scenario]] = []
        self._is_hunt = is_hunt(self._settings)

    def follow(self) -> None:
        apis = self._settings.api
        for number, api in enumerate(apis, 1):
            if self._settings.scope.operations_in(api) and not self._fails_fast():
                with self._run.api_run(api) as api_run:
                    if api_run:
                        self._check(api_run, number / len(apis))

    def _check(self, api_run: ApiRun, share_of_time: float) -> None:
        api = api_run.session.api
        if len(chosen_rules(api, self._settings)) > len(PLAIN):  # a few rules need only a few tables
            spares = [HASH, HASH, *PLAIN, *(() if api == "2011-12-05" else WITH_INDEXES)]
            api_run.workers.do(api_run.session.keep_spares, spares)
        self._run.activity = f"{api}: known findings"
        for id in self._run.baseline.in_scope(self._settings):
            if id.startswith(api):
                self._run.recheck_known(id)
        for stage in self._stages(api, share_of_time):
            self._run.jobs_done, self._run.jobs_planned = 0, len(stage.jobs)
            for jobs in [[job] for job in stage.jobs] if self._settings.fail_fast else [stage.jobs]:
                self._phase(api_run, stage.activity, self._work(jobs, share_of_time))
            if self._fails_fast():
                break
        self._phase(api_run, "risky requests", iter(self._postponed))
        self._postponed = []

    def _stages(self, api: Api, share_of_time: float) -> Iterator[Stage]:
        if self._is_hunt:
            return takewhile(lambda stage: not self._is_late(stage.jobs[0], share_of_time), hunt(api, self._settings))
        return (stage for stage in stages(api, self._settings) if stage.jobs)

    def _phase(self, api_run: ApiRun, activity: str, work: Iterator[tuple[str, Scenario]]) -> None:
        if not api_run.session.down and not self._fails_fast():
            self._run.activity = f"{api_run.session.api}: {activity}"
            api_run.collect(work)
            if api_run.findings.waiting:
                self._run.activity = f"{api_run.session.api}: reducing what went wrong"
            api_run.settle()

    def _work(self, jobs: Sequence[Job], share_of_time: float) -> Iterator[tuple[str, Scenario]]:
        # If a request kills a target that cannot be restarted, everything else should have been checked by then.
        fragile = self._settings.risky and not self._run.target.restartable
        for job in jobs:
            for scenario in self._scenarios_of(job):
                if self._is_late(job, share_of_time):
                    return
                if fragile and scenario.risky:
                    self._postponed.append((job.name, scenario))
                else:
                    yield job.name, scenario
            self._run.jobs_done += 1

    def _scenarios_of(self, job: Job) -> Sequence[Scenario]:
        with self._run.own_errors.contained(f"drawing {job.name}"):
            return job.scenarios()
        return []

    def _is_late(self, job: Job, share_of_time: float) -> bool:
        """Exploration may end early, and leaves later APIs their share. A sweep that ends early is incomplete."""
        allowed = self._settings.max_time
        if not allowed or time.monotonic() - self._started < allowed * (share_of_time if job.explores else 1):
            return False
        if not job.explores:
            _say_once(self._run.problems, f"--max-time ended the sweep of API {job.api} early.")
        elif not self._is_hunt:
            _say_once(self._run.notes, f"--max-time ended the exploration of API {job.api} early.")
        return True

    def _fails_fast(self) -> bool:
        if stop := self._settings.fail_fast and self._run.has_failed:
            _say_once(self._run.notes, "--fail-fast stopped the run at its first finding.")
        return stop


def _say_once(said: list[str], text: str) -> None:
    if text not in said:
        said.append(text)
