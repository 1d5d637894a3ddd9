"""Real emulators are held to their baselines. `make baselines` writes those anew."""

import json
import tomllib
from fnmatch import fnmatch
from pathlib import Path

import pytest

from support import ROOT, dynacheck, read_report

HERE = Path(__file__).parent
CONFIG = HERE / "dynacheck.toml"
KNOWN_DEFECTS = tomllib.loads((HERE / "known-defects.toml").read_text())


def baseline(target):
    return tomllib.loads((HERE / f"baselines/{target}.toml").read_text())["known"]


@pytest.mark.parametrize("target", tomllib.loads(CONFIG.read_text())["targets"])
def test_nothing_is_new_and_nothing_is_fixed(target, tmp_path):
    # A default run on an emulator with hundreds of findings takes minutes. A quick one still replays them all.
    # Conduit takes about as long as the timeout over some explored binaries, so those findings come and go.
    effort = "quick" if len(baseline(target)) > 300 or target == "conduit" else "standard"
    done = dynacheck("run", target, "--config", CONFIG, "--effort", effort, "--out", tmp_path, cwd=ROOT)
    assert done.returncode == 0, done.output
    steady = {id for id, entry in baseline(target).items() if not entry.get("intermittent")}
    assert {finding["id"] for finding in read_report(tmp_path)["findings"]} >= steady


@pytest.mark.parametrize("target", tomllib.loads(CONFIG.read_text())["targets"])
def test_the_reference_passes_every_case_that_an_emulator_fails(target):
    for number, entry in enumerate(baseline(target).values()):
        Path(f"{number}.json").write_text(entry["case"])
    done = dynacheck("replay", "reference", ".")
    assert done.returncode == 0, done.output


@pytest.mark.parametrize("target", KNOWN_DEFECTS)
def test_every_known_defect_is_among_the_findings(target):
    found = [id.partition("/")[2] for id in baseline(target)]
    missed = {
        name: glob
        for name, globs in KNOWN_DEFECTS[target].items()
        for glob in globs
        if not any(fnmatch(id, glob) for id in found)
    }
    assert missed == {}


def test_an_emulator_that_does_not_speak_an_api_is_told_once(tmp_path):
    done = dynacheck("run", "dynalite", "--config", CONFIG, "--api", "2011-12-05", "--out", tmp_path, cwd=ROOT)
    assert done.returncode == 3 and json.dumps(read_report(tmp_path)["problems"]).count("does not speak") == 1
