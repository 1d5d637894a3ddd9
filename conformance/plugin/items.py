"""The suite as pytest nodes: a test for each known finding, each rule's sweep and each exploration."""

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self

import pytest

from ...reference.apis import Api
from ...reports.render.passages import plain_finding
from ...reports.text import visible
from ..baseline import Baseline
from ..engine import Job, Run, plan
from ..settings import Settings


class Root(pytest.Collector):
    ID = "dynacheck"
    settings: Settings
    baseline: Baseline
    run: Callable[[], Run]  # the target is started only once a test needs it

    @classmethod
    def of(cls, session: pytest.Session, settings: Settings, baseline: Baseline, run: Callable[[], Run]) -> Self:
        root = cls.from_parent(session, name=cls.ID, nodeid=cls.ID)  # pyright: ignore[reportUnknownMemberType]
        root.settings, root.baseline, root.run = settings, baseline, run
        return root

    def collect(self) -> Iterator[pytest.Item]:
        settings, baseline = self.settings, self.baseline
        for id in baseline.in_scope(settings):
            known = baseline.known[id]
            test = self._test(f"known/{id}", partial(_recheck, id=id))
            fixed = "" if known.intermittent else " Once it passes, run `dynacheck run --update-baseline`."
            reason = (known.reason or known.summary) + fixed
            test.add_marker(pytest.mark.xfail(reason=reason, strict=not known.intermittent, raises=AssertionError))
            yield test
        for job in plan(settings):
            yield self._test(f"{job.api}/{job.name}", partial(_perform, job=job))

    def _test(self, name: str, body: Callable[[Run], None]) -> "Test":
        test = Test.from_parent(self, name=name)  # pyright: ignore[reportUnknownMemberType]
        test.body = lambda: body(self.run())
        return test


class Test(pytest.Item):
    body: Callable[[], None]

    def runtest(self) -> None:
        self.body()

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if excinfo.errisinstance((AssertionError, pytest.fail.Exception)):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.config.rootpath / Root.ID, 0, self.name


def _recheck(run: Run, id: str) -> None:
    with _needing_verdict(run, run.baseline.known[id].case.api):
        result = run.recheck_known(id)
    if result == "unchecked":
        pytest.skip("its case could not be played")
    if result != "passes":
        raise AssertionError(f"the case of {id} still fails")


def _perform(run: Run, job: Job) -> None:
    with _needing_verdict(run, job.api):
        findings = run.perform(job)
        if new := [one for one in findings if not one.known and run.settings.scope.fails_on(one.severity)]:
            raise AssertionError("\n\n".join(map(plain_finding, new)))
    if findings:
        pytest.xfail("known or tolerated: " + ", ".join(finding.id for finding in findings))
    if reason := run.why_unjudged(job.api, job.name):
        pytest.skip(reason)


@contextmanager
def _needing_verdict(run: Run, api: Api) -> Generator[None]:
    """The test that meets a problem fails with it. The later ones are skipped, so that it is said once."""
    known = len(run.problems)
    yield
    if run.problems[known:]:
        pytest.fail(f"No verdict: {visible(run.target.redact(run.problems[-1]))}", pytrace=False)
    if not run.can_judge(api):
        pytest.skip("the target cannot be judged")
