"""When files cannot be written, the earlier ones stay, the error names the path, and the results are still printed."""

import resource
import subprocess
import sys
from pathlib import Path

import pytest
from presenting import invoke

from dynacheck.reference.server import Server, Service
from dynacheck.reports.folder import clear, write_report
from support import BATCHES, QUICK, dynacheck, fault, hunt

OUT = Path("dynacheck-report")
FEW = [*QUICK, "--rule", "write.key-extra"]


def small_files_only():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def report():
    return hunt("lenient-write.count-total")


@pytest.fixture
def faulty():
    with Server(Service(fault=fault("lenient-write.key-extra"))) as server:
        yield server.url


@pytest.mark.parametrize(
    ("command", "path", "printed"),
    [
        (["report", OUT], "dynacheck-report/report.json", "write.count-total"),
        (["run", "URL", *FEW], "dynacheck-report/report.json", "write.key-extra"),
        (["compare", OUT, OUT], "dynacheck-comparison/comparison.json", "write.count-total"),
        (["export", "*", "--out", "tests"], "tests/test_2012", ""),
    ],
    ids=["report", "run", "compare", "export"],
)
def test_a_command_changes_no_file_unless_it_can_write_all(report, faulty, command, path, printed):
    write_report(report, OUT)
    if "compare" in command:
        invoke(*command)
    before = files()
    done = dynacheck(*(faulty if word == "URL" else word for word in command), preexec_fn=small_files_only)
    assert files() == before and done.returncode == (2 if "export" in command else 3)
    assert path in done.stderr and "File too large" in done.stderr and printed in done.stdout


def test_nor_does_the_plugin(report, faulty):
    write_report(report, OUT)
    before = files()
    options = [f"--dynacheck={faulty}", "--dynacheck-effort=quick", "--dynacheck-rule=write.key-extra"]
    options += [f"--dynacheck-operation={name}" for name in BATCHES]
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--capture=sys", *options]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=small_files_only)
    summary = done.stdout.partition("= dynacheck =")[2]
    assert done.returncode != 0 and before.items() <= files().items()
    assert "report.json could not be written" in summary and "write.key-extra" in summary


def test_the_run_after_a_killed_one_leaves_only_its_own_files(report):
    write_report(report, OUT)
    clear(OUT)
    clear(OUT)
    assert not (OUT / "junit.xml").exists()
    write_report(report.model_copy(update={"findings": []}).concluded(), OUT)
    assert sorted(path.name for path in files()) == [
        "badge.svg",
        "junit.xml",
        "report.html",
        "report.json",
        "report.md",
    ]
