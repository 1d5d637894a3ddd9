"""What an argument means: files of cases, or ids.

An id is looked up in the last report, and in its baseline for what a narrow run has left out of that.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ..reference.rules import client
from ..reports.case import Case, HandWritten
from ..reports.defects.worklist import having, work_list
from ..reports.document import VERSION, Report, Scope, Subject
from ..reports.files import FORMAT, BadInput
from ..reports.finding import Finding
from ..reports.folder import COMPARISON, compared_reports, read_report
from ..reports.handles import DEFAULT_FOLDER, may_name_defect
from ..reports.probes import NO_PROBES, Probes
from .baseline import Baseline, Known, load_baseline
from .cases import check_case, load_cases
from .settings import Settings, configure, report_folders, target_names


class NothingToLookIn(BadInput):
    pass


@dataclass(frozen=True, eq=False)
class Lookup:
    report: Report  # with the baseline's other entries among its findings
    baseline: Baseline
    folder: Path
    source: str  # in words

    def findings(self, globs: list[str]) -> list[Finding]:
        """A glob is for the ids of defects, of findings or of rules. The last two may go without their API."""
        named = [
            (one, [defect.id, one.id, one.id.partition("/")[2], one.rule, f"{one.api}/{one.rule}"])
            for defect in work_list(self.report)
            for one in defect.findings
        ]
        found = (one for glob in globs for one, names in named if any(fnmatchcase(name, glob) for name in names))
        return list({one.id: one for one in found}.values())

    def trials(self, globs: list[str]) -> "Iterator[Trial]":
        for defect, own in having(self.report, self.findings(globs)):
            for finding in own:
                check_case(finding.scenario, self.source)
                entry = self.baseline.known.get(finding.id)  # a narrow run has seen only some of its failures
                failures = finding.failures | entry.failures if entry else finding.failures
                yield Trial(finding.scenario, defect.id if own == defect.findings else "", failures, self)

    def without_fixed(self) -> "Lookup":
        """Without the baseline's entries that the report's run saw pass."""
        fixed = {entry.id for entry in self.report.fixed}
        if not fixed:
            return self
        left = [finding for finding in self.report.findings if finding.case or finding.id not in fixed]
        return replace(self, report=self.report.model_copy(update={"findings": left}).concluded())

    def failures(self) -> Probes:
        entries = [*self.report.findings, *self.baseline.known.values()]
        return NO_PROBES.union(*(entry.failures for entry in entries))


@dataclass(frozen=True, eq=False)
class Trial:
    """A case, and what else is known of its finding."""

    case: Case | HandWritten
    defect: str = ""  # set if all of that defect's findings were asked for
    failures: Probes = NO_PROBES
    lookup: Lookup | None = None  # where it was found


@dataclass(frozen=True)
class Sources:
    """What is named comes first, then what the `settings` of a target say, then whatever was written last."""

    config: Path | None
    report: Path | None = None
    baseline: Path | None = None
    settings: Settings | None = None

    def look_up(self, globs: list[str]) -> list[Lookup]:
        """One for each target of a comparison, or else just one. Every glob matches something in them."""
        if (path := self.report) and (compared := compared_reports(path)):
            lookups = [Lookup(report, Baseline(), path, f"{path} ({name})") for name, report in compared.items()]
        else:
            lookups = [self._of_one_target()]
        for glob in globs:
            if not any(lookup.findings([glob]) for lookup in lookups):
                raise BadInput(f"no defect or finding in {path if lookups[1:] else lookups[0].source} matches {glob!r}")
        return lookups

    def trials(self, texts: list[str]) -> list[Trial]:
        """Each text is a file, a folder, or else an id or a glob. Findings come in the order of the work list."""
        paths = [Path(text) for text in texts if os.path.lexists(text) or text.endswith(".json")]
        globs = [text for text in texts if Path(text) not in paths]
        comparisons = [path for path in paths if path.name == COMPARISON or (path / COMPARISON).is_file()]
        files = [path for path in paths if path not in comparisons]
        asked = [(lookup, ["*"]) for path in comparisons for lookup in Sources(self.config, path).look_up([])]
        try:
            asked += [(lookup, globs) for lookup in self.look_up(globs)] if globs else []
        except NothingToLookIn as problem:
            raise BadInput(f"{globs[0]} is no file or folder, and {problem}") from None
        trials = [Trial(case) for case in load_cases(files)] if files else []
        for lookup, own in asked:
            earlier = {repr(trial.case) for trial in trials}  # two targets may have the very same case
            trials += [trial for trial in lookup.trials(own) if repr(trial.case) not in earlier]
        return trials

    def saved_cases(self, texts: list[str], one_of_each: bool) -> list[Case]:
        """With `one_of_each`, a defect that is named by its id gives only its worst finding."""
        cases: list[Case] = []
        given: set[str] = set()
        for trial in self.trials(texts):
            if not isinstance(trial.case, Case):
                raise BadInput(
                    f"{trial.case.id} has no signature, which says what a test is to assert; replay takes it"
                )
            if not (one_of_each and trial.defect in given and trial.defect in texts):
                cases.append(trial.case)
            given.add(trial.defect)
        if not (of_servers := [case for case in cases if case.rule not in client.IDS]):
            raise BadInput(f"{cases[0].id} is about an application, so there is no test of a server to export")
        return of_servers

    def rules_of(self, text: str) -> list[str]:
        """A defect's id stands for its findings' rules, as API/RULE. Any other text stands for itself."""
        if may_name_defect(text):
            with suppress(NothingToLookIn):  # it is then refused, as any text that matches no rule
                findings = [finding for lookup in self.look_up([text]) for finding in lookup.findings([text])]
                return sorted({f"{finding.api}/{finding.rule}" for finding in findings})
        return [text]

    def _of_one_target(self) -> Lookup:
        config, settings = self.config, self.settings
        source = self.report or _last_report(config, settings and settings.out)
        report = read_report(source) if source else None
        configured = {name: configure(name, config).baseline for name in target_names(config)}
        usual = [settings and settings.baseline, *_baselines_of(report, configured)]
        path = self.baseline or next((path for path in usual if path and path.is_file()), None)
        if not (report or path):
            raise NothingToLookIn(
                "there is no report here; `dynacheck run` makes one, and --report names one elsewhere"
            )
        baseline = load_baseline(path)
        report = report or _blank(next((name for name, own in configured.items() if own == path), "TARGET"))
        reported = {finding.id for finding in report.findings}
        report.findings += [_finding_of(entry) for id, entry in baseline.known.items() if id not in reported]
        folder = source.parent if source and source.name == "report.json" else source or Path(DEFAULT_FOLDER)
        where = " or ".join(str(one) for one in (source, path) if one)
        return Lookup(report if report.is_grouped else report.concluded(), baseline, folder, where)


def configured(target: str, config: Path | None, **flags: Any) -> Settings:
    """As `configure`, with a defect's id among the rules standing for those of its findings."""
    settings = configure(target, config, **flags)
    rules = [rule for text in settings.rule for rule in Sources(config, settings=settings).rules_of(text)]
    return settings if rules == settings.rule else configure(target, config, **flags | {"rule": rules})


def _last_report(config: Path | None, preferred: Path | None) -> Path | None:
    if preferred and (preferred / "report.json").is_file():
        return preferred
    folders = [folder for folder in report_folders(config) if (folder / "report.json").is_file()]
    return max(folders, key=lambda folder: (folder / "report.json").stat().st_mtime, default=None)


def _baselines_of(report: Report | None, configured: dict[str, Path | None]) -> list[Path | None]:
    """The report's own or, without a report, the only one of the configuration."""
    if report:
        return [Path(report.baseline) if report.baseline else None, configured.get(report.target.name)]
    paths = {path for path in configured.values() if path}
    return list(paths) if len(paths) == 1 else []


def _blank(target: str) -> Report:
    subject = Subject(name=target, arguments=[target])
    return Report(format=FORMAT, version=VERSION, seed=0, target=subject, scope=Scope(apis=[]))


def _finding_of(entry: Known) -> Finding:
    """It has neither a file nor a reply, since a baseline keeps only the requests."""
    own = {
        name: getattr(entry, name) for name in ("severity", "summary", "intermittent", "reason", "failures", "defect")
    }
    remark = "This is from the baseline, which keeps no replies. A replay shows what the target answers."
    unseen = {"case": "", "about": "reply", "expected": None, "actual": None, "reply": None}
    return Finding.of(entry.case, known=True, remarks=[remark], **own, **unseen)
