"""The files that users keep: settings, cases, baselines and reports."""

import json
import re
import shutil
from pathlib import Path

import pytest
from presenting import invoke

from dynacheck.conformance.baseline import load_baseline
from dynacheck.conformance.cases import load_cases
from dynacheck.conformance.engine import Run
from dynacheck.conformance.settings import Settings, check_scope, configure
from dynacheck.conformance.target import Target
from dynacheck.reference.server import Service
from dynacheck.reports.files import BadInput, write_together
from dynacheck.reports.folder import read_report
from support import ROOT, fault

CONFIG = """\
effort = "quick"
skip = "wire.*"

[targets.old]
url = "localhost:{port}"
start = "my-server {port}"
api = 2011-12-05
limits = "later"
fail-on = "data"
baseline = "known/old.toml"
"""
READERS = {
    "case-1.json": lambda path: load_cases([path])[0],
    "baseline-1.toml": load_baseline,
    "report-1.json": read_report,
    "case-2.json": lambda path: load_cases([path])[0],
    "baseline-2.toml": load_baseline,
    "report-2.json": read_report,
    "case-3.json": lambda path: load_cases([path])[0],
    "baseline-3.toml": load_baseline,
    "report-3.json": read_report,
    "case-4.json": lambda path: load_cases([path])[0],
    "baseline-4.toml": load_baseline,
    "report-4.json": read_report,
}
FINDINGS = {
    "baseline-3.toml": "transact.duplicate/accepted",
    "case-3.json": "execute-transaction.cancel/failed-action",
    "report-3.json": "serializable/lost-update",
}


def sample(name):
    """Its text. The record that goes with a baseline is put in place."""
    shutil.copy(ROOT / "tests/samples/baseline-4.record", ".")
    return (ROOT / "tests/samples" / name).read_text()


def test_a_named_target_and_flags_that_override_it(monkeypatch, tmp_path):
    Path("dynacheck.toml").write_text(CONFIG)
    Path("sub").mkdir()
    monkeypatch.chdir("sub")
    settings = configure("old", effort="thorough", seed=None)
    assert (settings.api, settings.limits, settings.fail_on, settings.skip, settings.effort) == (
        ["2011-12-05"],
        "later",
        "data",
        ["wire.*"],
        "thorough",
    )
    assert settings.baseline == tmp_path / "known/old.toml"
    assert Target(configure("localhost:8000")).url == "http://localhost:8000/"


def test_pyproject_and_a_file_saved_on_windows_read_the_same():
    Path("pyproject.toml").write_text("[tool.dynacheck]\n" + CONFIG.replace("[targets", "[tool.dynacheck.targets"))
    from_pyproject = configure("old")
    Path("dynacheck.toml").write_text(CONFIG, encoding="utf-8-sig", newline="\r\n")
    Path("pyproject.toml").unlink()
    assert configure("old") == from_pyproject


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("limits", "limts", "limts: unknown key"),
        ("effort", "efort", "efort: unknown key"),
        ("wire.*", "wier.*", "no rule matches 'wier"),
        ('"later"', '"newer"', "'documented' or 'later'"),
        ('"quick"', "quick", "line 1"),
        ('"localhost:{port}"', '""', "url: String should have at least 1"),
        ("[targets.old]", "[target.old]", "target: unknown key"),
        ("[targets.old]", "[targets.older]", "neither a URL nor a known target"),
    ],
)
def test_bad_settings_name_the_cause(old, new, cause):
    Path("dynacheck.toml").write_text(CONFIG.replace(old, new))
    with pytest.raises(BadInput, match=cause):
        check_scope(configure("old"))


@pytest.mark.parametrize("name", READERS)
def test_every_format_opens_whole_also_from_windows(name):
    Path(name).write_text(sample(name), encoding="utf-8-sig", newline="\r\n")
    assert READERS[name](Path(name)) == READERS[name](ROOT / "tests/samples" / name)
    assert FINDINGS.get(name, "write.count-total/accepted") in READERS[name](Path(name)).model_dump_json()


@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (
            lambda text: re.sub(r'(format"?(:| =) )[1234]', r"\g<1>5", text, count=1).encode(),
            "format 5 is newer",
        ),
        (lambda text: text.encode("utf-16"), "not UTF-8"),
        (lambda text: text[: len(text) // 2].encode(), "line|end of document"),
        (lambda text: text.encode().ljust(33 * 2**20), "larger than 32 MiB"),
        (lambda text: (b"" if text[0] == "{" else b"a = ") + b"[" * 100_000, "nested"),
    ],
    ids=["newer", "utf-16", "cut-off", "large", "deep"],
)
def test_a_bad_file_names_the_cause(name, spoil, cause):
    Path(name).write_bytes(spoil(sample(name)))
    with pytest.raises(BadInput, match=cause):
        READERS[name](Path(name))


def test_an_older_report_tells_of_a_crash_only_in_a_note():
    Path("report.json").write_text(
        json.dumps(json.loads(sample("report-3.json")) | {"notes": ["The target stopped answering."]})
    )
    assert read_report(Path("report.json")).ended_by_crash
    assert not read_report(ROOT / "tests/samples/report-3.json").ended_by_crash


def test_a_saved_race_is_shown_with_its_timeline():
    [finding] = read_report(path := ROOT / "tests/samples/report-3.json").findings
    shown = invoke("show", finding.id, "--report", path).stdout
    assert finding.scenario.mode == "race" and finding.timeline and "Timeline" in shown


def test_a_saved_transaction_and_statement_still_show_their_defect():
    [case] = load_cases([ROOT / "tests/samples/case-3.json"])
    for hooks, result in [(fault("never-rolls-back-in-execute-transaction"), "fails"), (None, "passes")]:
        with Run(Target(Settings(url="reference"), Service(fault=hooks))) as session:
            assert session.recheck(case).result_for(case.signature)[0] == result


def test_recipes_are_limited_before_they_are_expanded():
    Path("case.json").write_text(
        json.dumps(json.loads(sample("case-1.json")) | {"given": {"@a": [{"pk": {"S": "${x*999999999}"}}]}})
    )
    with pytest.raises(BadInput, match="expand to more than"):
        load_cases([Path("case.json")])


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444], ids=oct)
def test_a_rewritten_file_keeps_its_mode_and_its_symlink(mode):
    Path("known.toml").touch()
    Path("known.toml").chmod(mode)
    Path("link.toml").symlink_to("known.toml")
    write_together({Path("link.toml"): "new"})
    assert Path("known.toml").stat().st_mode & 0o777 == mode and Path("known.toml").read_text() == "new"


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "reference", "--baseline", "loop"],
        ["run", "reference", "--baseline", "loop", "--update-baseline"],
        ["run", "reference", "--baseline", "loop/known.toml", "--update-baseline"],
        ["run", "reference", "--out", "loop"],
        ["report", ROOT / "tests/samples/report-1.json", "--out", "loop"],
        ["resolvers", "loop"],
    ],
    ids=lambda arguments: " ".join(Path(word).name for word in arguments),
)
def test_a_symlink_loop_is_bad_input(arguments):
    Path("loop").symlink_to("loop")
    done = invoke(*arguments)
    assert done.returncode == 2 and "symbolic links" in done.stderr


def test_writing_to_a_symlink_loop_is_bad_input():
    Path("loop").symlink_to("loop")
    with pytest.raises(BadInput, match="symbolic links"):
        write_together({Path("loop"): "new"})
