"""What the tests of reports share: real emulators' reports, a race, and what a terminal shows."""

import gzip
import io
import pickle
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest
from rich.console import Console

from dynacheck.conformance.cli import front, main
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
    return pickle.loads(_pickled(name, known))  # the quickest deep copy


@cache
def _pickled(name, known):
    report = Report.model_validate_json(gzip.decompress((ROOT / f"tests/reports/real/{name}.json.gz").read_bytes()))
    report.baseline_changes = None
    for finding in report.findings:
        finding.known = known
    for rule in report.rules:
        rule.status = "failed" if rule.status == "known" else rule.status
    return pickle.dumps(report.concluded())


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


def invoke(*arguments):
    """As `support.dynacheck`, but in this process, which has already made the imports and built the sweep."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    front.out.width = front.err.width = 160  # they were made before this call
    with (
        mock.patch("sys.argv", ["dynacheck", *map(str, arguments)]),
        mock.patch.dict("os.environ", COLUMNS="160"),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as end,
    ):
        main()
    stdout, stderr = (stream.buffer.getvalue().decode() for stream in (out, err))
    assert "Traceback" not in stdout + stderr, stdout + stderr
    return SimpleNamespace(returncode=end.value.code, stdout=stdout, stderr=stderr, output=stdout + stderr)
