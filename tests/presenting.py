"""What the tests of reports share: real emulators' reports, a race, and what a terminal shows."""

import gzip
from pathlib import Path

from rich.console import Console

from dynacheck.reference.deviations import Moment
from dynacheck.reports.document import Report
from dynacheck.reports.render.terminal import print_report
from support import ROOT, hunt

TIMELINE = [
    Moment(2, 1.0, 4.0, "put v=2", "done"),
    Moment(1, 0.0, 2.5, "put v=1", "done"),
    Moment(1, 6.0, 8.0, "get", "v=0 <b>"),
]


def real(name, known=False):
    """An emulator's saved report. Unless `known`, it is as if there had been no baseline."""
    report = Report.model_validate_json(gzip.decompress((ROOT / f"tests/reports/real/{name}.json.gz").read_bytes()))
    report.baseline_changes = None
    for finding in report.findings:
        finding.known = known
    for rule in report.rules:
        rule.status = "failed" if rule.status == "known" else rule.status
    return report.concluded()


def raced():
    report = hunt("merges-puts")
    report.findings[0].timeline = TIMELINE
    return report


def shown(report, width=100, verbose=False):
    """The rows of a terminal."""
    console = Console(width=width, color_system=None)
    with console.capture() as captured:
        print_report(console, report, Path("dynacheck-report"), verbose)
    lines = captured.get().splitlines()
    return [line[start : start + width] for line in lines for start in range(0, len(line) or 1, width)]
