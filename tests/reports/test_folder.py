"""Nothing of the user's in --out is overwritten or deleted, and it costs no run its results."""

import os
from pathlib import Path

import pytest
from presenting import invoke

from dynacheck.reference.server import Server, Service
from dynacheck.reports.files import BadInput
from dynacheck.reports.folder import clear, write_report
from support import QUICK, Tampering, hunt, read_report

OUT = Path("out")
FEW = [*QUICK, "--rule", "write.key-extra", "--out", OUT]


@pytest.fixture(scope="module")
def report():
    return hunt("lenient-write.count-total")


def snapshot():
    return {
        path: os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
        for path in Path().rglob("*")
    }


def edited(path):
    path.write_text(path.read_text().replace("k1", "mine"))


def without_its_report(_):
    (OUT / "report.json").unlink()


def linked(path):
    path.symlink_to(path.rename("mine").absolute())


def dangling(path):
    path.rename("mine")
    path.symlink_to("absent")


def looping(path):
    path.rename("mine")
    path.symlink_to(path.name)


def a_file(path):
    path.rename("mine")
    path.write_text("mine")


@pytest.mark.parametrize(
    ("name", "change"),
    [
        *(("CASE", change) for change in (edited, without_its_report, linked, dangling, looping, a_file)),
        *((name, change) for name in ("report.json", "report.html") for change in (linked, dangling, looping)),
        *(("cases", change) for change in (dangling, looping, a_file)),
    ],
)
def test_what_is_in_the_way_is_refused_and_nothing_changes(report, name, change):
    write_report(report, OUT)
    change(OUT / name.replace("CASE", report.findings[0].case))
    before = snapshot()
    with pytest.raises(BadInput, match="out/"):
        clear(OUT)
    with pytest.raises(BadInput, match="out/"):
        write_report(report, OUT)
    assert snapshot() == before


def test_behind_a_linked_cases_folder_only_our_own_cases_go(report):
    write_report(report, OUT)
    linked(OUT / "cases")
    Path("mine/my_own_case.json").write_text("mine")
    write_report(report.model_copy(update={"findings": []}).concluded(), OUT)
    assert os.listdir("mine") == ["my_own_case.json"]
    Path("mine", report.findings[0].scenario.filename).write_text("mine")
    with pytest.raises(BadInput, match="move it"):
        write_report(report, OUT)


def test_cases_being_a_file_is_refused_before_anything_is_sent():
    OUT.mkdir()
    (OUT / "cases").write_text("mine")
    sent = []
    with Server(Service(fault=Tampering(lambda request, proceed: sent.append(1) or proceed(request)))) as server:
        done = invoke("run", server.url, *FEW)
    assert done.returncode == 2 and "out/cases is not a folder" in done.stderr and not sent


@pytest.mark.parametrize(
    ("command", "name"), [(["run"], "report.html"), (["run"], "cases"), (["compare", "reference"], "comparison.html")]
)
def test_a_file_that_appears_during_the_run_stays_and_so_do_the_results(command, name):
    def tamper(request, proceed):
        (OUT / name).write_text("mine")
        return proceed(request)

    with Server(Service(fault=Tampering(tamper))) as server:
        done = invoke(*command, server.url, *FEW)
    [results] = OUT.glob("run-*/*.json")
    assert done.returncode == 0 and (OUT / name).read_text() == "mine"
    assert f"The results are in {results.parent} instead" in done.stderr


def test_a_baseline_that_can_no_longer_be_written_does_not_cost_the_report():
    def tamper(request, proceed):
        Path("known").touch()
        return proceed(request)

    with Server(Service(fault=Tampering(tamper))) as server:
        done = invoke("run", server.url, *FEW, "--baseline", "known/all.toml", "--update-baseline")
    assert done.returncode in (2, 3) and read_report(OUT)["verdict"] == "conforms"
