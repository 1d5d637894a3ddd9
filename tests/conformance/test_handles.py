"""A finding's id is a handle for every command."""

import os
import re
import shlex
from pathlib import Path

import pytest
from presenting import invoke, real

from dynacheck.conformance.settings import configure
from dynacheck.reference.server import Server, Service
from dynacheck.reports.folder import write_report
from support import BATCHES, NOWHERE, fault, read_report

ID = "2012-08-10/write.duplicate-key/two-puts-accepted"


@pytest.fixture
def checked():
    """A named target, and the output of a run on it."""
    with Server(Service(fault=fault("lenient-write.duplicate-key"))) as server:
        Path("dynacheck.toml").write_text(
            f"[targets.mine]\nurl = '{server.url}'\nregion = 'eu-west-1'\noperation = {BATCHES}\n"
        )
        yield invoke("run", "mine", "--rule", ID)


def test_one_id_runs_shows_replays_exports_and_explains(checked):
    scope = read_report()["scope"]
    assert (checked.returncode, scope["rules"], scope["phase"]) == (1, ["2012-08-10/write.duplicate-key"], "sweep")
    assert "Seen: BatchWriteItem accepts two writes for one item" in checked.stderr
    assert re.search(r"^\[\d+ s\] mine, 2012-08-10: sweeping", checked.stderr, re.MULTILINE)
    shown = invoke("show", ID)
    assert shown.returncode == 0 and shown.stdout.count("  Problem  ") == 1
    assert f"  Replay          dynacheck replay mine {ID}\n" in shown.stdout
    assert invoke("replay", "mine", ID).stdout.endswith("1 case: 1 failing, 0 passing, 0 not checked\n")
    assert invoke("replay", "reference", "write.dup*").stdout.endswith("0 failing, 3 passing, 0 not checked\n")
    assert invoke("export", ID).stdout.startswith(f'"""{ID}')
    assert invoke("rules", ID).stdout.startswith("write.duplicate-key  (behaviour)")
    assert invoke("show", ID.partition("/")[2]).stdout == shown.stdout


def test_the_replay_line_has_what_the_command_line_added(checked):
    Path("dynacheck.toml").rename("other.toml")
    done = invoke("run", "mine", "--config", "other.toml", "--rule", ID, "--region", "eu-west-2", "--out", "a b")
    [command] = re.findall(
        r"dynacheck replay mine \S+ --config other.toml --region eu-west-2 --report 'a b'", done.stdout
    )
    assert invoke(*shlex.split(command)[1:]).returncode == 1


def test_a_folder_is_exported_and_never_over_a_changed_file(checked):
    assert "--out" in invoke("export", "dynacheck-report").stderr
    assert invoke("export", "dynacheck-report", "--out", "sh", "--format", "curl").stdout.count(".sh\n") == 3
    files = invoke("export", "dynacheck-report", "--out", "py").stdout.split()
    assert [Path(file).name.startswith("test_2012_08_10_write_duplicate_key_") for file in files] == [True] * 3
    Path(files[0]).write_text("mine")
    assert invoke("export", "*", "--out", "py").returncode == 2 and Path(files[0]).read_text() == "mine"


def test_the_last_report_is_the_newest_that_the_configuration_knows():
    assert "there is no report" in invoke("show").stderr
    Path("dynacheck.toml").write_text(f"[targets.mine]\nurl = '{NOWHERE}'\nout = 'mine'\n")
    write_report(real("dynalite"), Path("dynacheck-report"))
    write_report(real("conduit"), Path("mine"))
    os.utime("dynacheck-report/report.json", (0, 0))
    assert invoke("show").stdout.count("  Problem  ") == len(real("conduit").findings)
    assert "Its last output" in invoke("show", "*crash", "--report", "dynacheck-report").stdout
    missing = invoke("export", "nothing")
    assert missing.returncode == 2 and "no defect or finding in" in missing.stderr


@pytest.mark.parametrize(
    ("flags", "phase", "api"),
    [
        ({"rule": ["appsync/appsync.echo/wrong-echo"]}, "sweep", "appsync"),
        ({"rule": ["write.enum"], "effort": "standard"}, None, "2012-08-10"),
        ({"rule": ["write.enum"], "seed": "3"}, None, "2012-08-10"),
        ({"rule": ["write.*"]}, None, "2012-08-10"),
    ],
    ids=str,
)
def test_only_rules_that_are_named_one_by_one_go_without_exploration(flags, phase, api):
    settings = configure("reference", **flags)
    assert (settings.phase, settings.api) == (phase, [api])


@pytest.mark.parametrize("command", [[], ["run"], ["show"]], ids=str)
def test_h_is_help(command):
    assert invoke(*command, "-h").stdout.startswith("Usage: ")
