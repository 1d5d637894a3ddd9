"""One pytest process's part in a run. Under xdist each worker has a run of its own, and the controller adds them up."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pytest

from ...reports.defects.news import advice, changed, fixes, marked_title
from ...reports.document import Report
from ...reports.files import BadInput
from ...reports.folder import clear, write_report, write_results
from ...reports.handles import how_to_show
from ...reports.merge import combine
from ...reports.render.summary import headline, remarks, warnings
from ...reports.text import count, visible
from ..baseline import Baseline, load_baseline
from ..engine import Run
from ..lookup import configured
from ..settings import Settings, check_scope
from ..signals import interrupting
from ..target import Target
from . import OPTIONS
from .items import Root

_DEFECTS_SHOWN = 10


class Suite:
    def __init__(self, config: pytest.Config) -> None:
        self._config: Any = config
        self._parts: list[Report] = []
        self._report: Report | None = None
        self._notes: list[str] = []
        self._ran: set[str] = set()
        self._expected: set[str] = set()
        handed = getattr(config, "workerinput", {}).get("dynacheck")
        try:
            # A remote worker has none of the user's files, so the controller hands over what it has read.
            self.settings = Settings.model_validate_json(handed[0]) if handed else _settings(config)
            self.baseline = Baseline.model_validate_json(handed[1]) if handed else load_baseline(self.settings.baseline)
            check_scope(self.settings)
            self._target = Target(self.settings)
        except BadInput as error:
            raise pytest.UsageError(f"dynacheck: {error}") from None
        self._folder = self.settings.out
        exits = ExitStack()
        exits.enter_context(interrupting())
        config.add_cleanup(exits.close)

    @cached_property
    def run(self) -> Run:
        return Run(self._target, self.baseline)

    def pytest_sessionstart(self) -> None:
        if self._target.budget and not hasattr(self._config, "workerinput"):
            if self._config.getoption("dist", "no") != "no":
                raise pytest.UsageError(
                    "dynacheck: each xdist worker would have a budget of its own, so run on AWS without -n"
                )
            print(self._target.budget)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["dynacheck"] = (self.settings.model_dump_json(), self.baseline.model_dump_json())

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session):
            report.result.append(Root.of(collector, self.settings, self.baseline, lambda: self.run))
        return report

    def pytest_deselected(self, items: Sequence[pytest.Item]) -> None:
        if left_out := _ours(item.nodeid for item in items):
            self._notes.append(f"pytest deselected {count(len(left_out), 'test')} of the suite.")

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if not self._config.getoption("collectonly") and not hasattr(self._config, "workerinput"):
            self.pytest_xdist_node_collection_finished([item.nodeid for item in session.items])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self._expected.update(_ours(ids))
        try:
            if self._expected:
                clear(self.settings.out)
        except BadInput as error:
            pytest.exit(f"dynacheck: {error}", pytest.ExitCode.USAGE_ERROR)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call":
            self._ran.add(report.nodeid)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if part := getattr(node, "workeroutput", {}).get("dynacheck"):
            self._parts.append(Report.model_validate_json(part))

    @pytest.hookimpl(wrapper=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None]:
        if "run" in self.__dict__:
            self.run.__exit__()
            self.run.notes += self._notes
            self._parts.append(self.run.report(concluded=False))
        if hasattr(self._config, "workeroutput"):
            self._config.workeroutput["dynacheck"] = self._parts and self._parts[0].model_dump_json()
        yield
        if self._parts and not hasattr(self._config, "workeroutput"):
            whole = combine(self._parts)
            whole.target.shorthand = self._target.subject.shorthand  # a worker does not know how it was named
            if unfinished := self._expected - self._ran:
                whole.problems.append(f"pytest stopped before {len(unfinished)} of the suite's tests had run.")
            self._report = whole.concluded()
            folder = write_results(partial(write_report, self._report), self._folder, self._report.notes.append)
            self._folder = folder or self._folder
            if session.exitstatus == pytest.ExitCode.OK and (self._report.exit_code or not folder):
                session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if report := self._report:
            terminalreporter.section("dynacheck")
            defects = changed(report)
            for line in [
                *(f"{one.severity}: {one.id}  {marked_title(one)}" for one in defects[:_DEFECTS_SHOWN]),
                *([f"… and {len(defects) - _DEFECTS_SHOWN} more."] if defects[_DEFECTS_SHOWN:] else []),
                *([how_to_show(self._folder)] if defects else []),
                *map(str, fixes(report)),
                *warnings(report),
                *remarks(report),
                *filter(None, [advice(report)]),
                f"{report.verdict}: {headline(report)}; reports in {self._folder}",
            ]:
                terminalreporter.line(visible(line))


def _ours(ids: Iterable[str]) -> list[str]:
    return [id for id in ids if id.startswith(f"{Root.ID}::")]


def _settings(config: pytest.Config) -> Settings:
    names = " ".join(OPTIONS.values()).split()
    flags: dict[str, Any] = {name.replace("-", "_"): config.getoption(f"--dynacheck-{name}") for name in names}
    file = flags.pop("config")
    return configured(str(config.getoption("dynacheck")), file and Path(file), **flags)
