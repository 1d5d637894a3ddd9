"""Arguments that name findings of the last report."""

import os
from pathlib import Path

from ...reports.case import Case
from ...reports.document import Finding, Report
from ...reports.files import BadInput
from ...reports.folder import read_report
from ...reports.handles import findings_for
from ..cases import check_case, load_cases
from ..settings import report_folders


def last_report(config: Path | None, preferred: Path | None = None) -> Path:
    """The `preferred` folder if it has a report, or else the one that a run with this configuration wrote last."""
    if preferred and (preferred / "report.json").is_file():
        return preferred
    folders = [folder for folder in report_folders(config) if (folder / "report.json").is_file()]
    if not folders:
        raise BadInput("there is no report here; `dynacheck run` makes one, and --report names one elsewhere")
    return max(folders, key=lambda folder: (folder / "report.json").stat().st_mtime)


def findings_in(report: Report, glob: str, source: Path) -> list[Finding]:
    findings = findings_for(glob, report)
    if not findings:
        raise BadInput(f"no finding in {source} matches {glob!r}")
    return findings


def cases_for(texts: list[str], source: Path | None, config: Path | None, preferred: Path | None = None) -> list[Case]:
    """Each text is a file, a folder, or else an id or a glob."""
    paths = [text for text in texts if os.path.lexists(text) or text.endswith(".json")]
    cases = load_cases(list(map(Path, paths))) if paths else []
    if globs := [text for text in texts if text not in paths]:
        try:
            source = source or last_report(config, preferred)
        except BadInput as problem:
            raise BadInput(f"{globs[0]} is no file or folder, and {problem}") from None
        report = read_report(source)
        found = {finding.id: finding.scenario for glob in globs for finding in findings_in(report, glob, source)}
        for case in found.values():
            check_case(case, source)
        cases += found.values()
    return cases
