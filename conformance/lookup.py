"""Where ids are looked up: in the last report, and in its baseline for what a narrow run has left out of that."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..reference.rules import RULES
from ..reports.document import VERSION, Finding, Report, Scope, Subject
from ..reports.evidence import evidence_of
from ..reports.files import FORMAT, BadInput
from ..reports.folder import compared_reports, read_report
from ..reports.handles import DEFAULT_FOLDER, findings_for, may_name_defect
from ..reports.probes import Probes
from .baseline import Baseline, Known, load_baseline
from .settings import Settings, configure, report_folders, target_names


class NothingToLookIn(BadInput):
    pass


@dataclass(frozen=True)
class Lookup:
    report: Report  # with the baseline's other entries among its findings
    baseline: Baseline
    folder: Path
    source: str  # in words

    def findings(self, globs: list[str]) -> list[Finding]:
        return list({found.id: found for glob in globs for found in findings_for(glob, self.report)}.values())

    def without_fixed(self) -> "Lookup":
        """Without the baseline's entries that the report's run saw pass."""
        fixed = {entry.id for entry in self.report.fixed}
        left = [finding for finding in self.report.findings if finding.case or finding.id not in fixed]
        return replace(self, report=self.report.model_copy(update={"findings": left}).concluded())

    def failures(self) -> Probes:
        entries = [*self.report.findings, *self.baseline.known.values()]
        return frozenset[str]().union(*(entry.failures for entry in entries))


def look_up(
    globs: list[str],
    config: Path | None,
    source: Path | None = None,
    baseline: Path | None = None,
    settings: Settings | None = None,
) -> list[Lookup]:
    """One for each target of a comparison, or else just one. Every glob matches something in them."""
    if source and (compared := compared_reports(source)):
        lookups = [Lookup(report, Baseline(), source, f"{source} ({name})") for name, report in compared.items()]
    else:
        lookups = [_of_one_target(config, source, baseline, settings)]
    for glob in globs:
        if not any(lookup.findings([glob]) for lookup in lookups):
            where = source if lookups[1:] else lookups[0].source
            raise BadInput(f"no defect or finding in {where} matches {glob!r}")
    return lookups


def rules_of_defect(id: str, config: Path | None, source: Path | None, settings: Settings | None = None) -> list[str]:
    """As API/RULE."""
    lookups = look_up([id], config, source, settings=settings)
    return sorted({f"{finding.api}/{finding.rule}" for lookup in lookups for finding in lookup.findings([id])})


def _of_one_target(
    config: Path | None, source: Path | None, baseline: Path | None, settings: Settings | None
) -> Lookup:
    """What is named comes first, then what the `settings` of a target say, then whatever was written last."""
    source = source or _last_report(config, settings and settings.out)
    report = read_report(source) if source else None
    configured = {name: configure(name, config).baseline for name in target_names(config)}
    usual = [settings and settings.baseline, *_baselines_of(report, configured)]
    baseline = baseline or next((path for path in usual if path and path.is_file()), None)
    if not (report or baseline):
        raise NothingToLookIn("there is no report here; `dynacheck run` makes one, and --report names one elsewhere")
    known = load_baseline(baseline)
    report = report or _blank(next((name for name, path in configured.items() if path == baseline), "TARGET"))
    reported = {finding.id for finding in report.findings}
    held = [_finding_of(entry) for id, entry in known.known.items() if id not in reported]
    folder = source.parent if source and source.name == "report.json" else source or Path(DEFAULT_FOLDER)
    whole = report.model_copy(update={"findings": report.findings + held}).concluded()
    return Lookup(whole, known, folder, " or ".join(str(path) for path in (source, baseline) if path))


def configured(target: str, config: Path | None, **flags: Any) -> Settings:
    """As `configure`, with a defect's id among the rules standing for those of its findings."""
    settings = configure(target, config, **flags)
    if any(map(may_name_defect, settings.rule)):
        with suppress(NothingToLookIn):  # it is then refused, as any text that matches no rule
            rules = [
                rule
                for text in settings.rule
                for rule in (rules_of_defect(text, config, None, settings) if may_name_defect(text) else [text])
            ]
            return configure(target, config, **flags | {"rule": rules})
    return settings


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
    case = entry.case
    return Finding(
        id=case.id,
        api=case.api,
        rule=case.rule,
        severity=entry.severity,
        summary=entry.summary,
        case="",
        requirement=RULES[case.rule].requirement,
        evidence=evidence_of(case),
        about="reply",
        expected=None,
        actual=None,
        reply=None,
        remarks=["This is from the baseline, which keeps no replies. A replay shows what the target answers."],
        intermittent=entry.intermittent,
        known=True,
        reason=entry.reason,
        failures=entry.failures,
        defect=entry.defect,
        scenario=case,
    )
