"""Real emulators are held to their baselines. `make baselines` writes those anew."""

import fnmatch
import json
import tomllib
from pathlib import Path

import pytest

from dynacheck.conformance.baseline import load_baseline
from support import ROOT, dynacheck, read_report

HERE = Path(__file__).parent
CONFIG = HERE / "dynacheck.toml"
TARGETS = tomllib.loads(CONFIG.read_text())["targets"]
KNOWN_DEFECTS = tomllib.loads((HERE / "known-defects.toml").read_text())


def baseline(target):
    return load_baseline(HERE / f"baselines/{target}.toml").known


def findings_of(target, out, *options):
    done = dynacheck("run", target, "--config", CONFIG, "--out", out, *options, cwd=ROOT)
    report = read_report(out)
    # A missing lock shows in one race or another by chance, so no baseline has all that a later run may see.
    new = [finding for finding in report["findings"] if not finding["known"]]
    only_races = new and all(finding["scenario"]["mode"] == "race" for finding in new)
    assert done.returncode == (1 if only_races else 0) and not (report["fixed"] or report["lost"]), done.output
    return report["findings"]


def unmet(globs, findings):
    """Only the sweep and exploration give a finding failures. One that was merely replayed does not count."""
    met = [finding["id"].partition("/")[2] for finding in findings if finding["failures"]]
    return [glob for glob in globs if not fnmatch.filter(met, glob)]


@pytest.mark.parametrize("target", TARGETS)
def test_a_run_finds_every_known_defect_and_nothing_is_new_or_fixed(target, tmp_path):
    known = baseline(target)
    # A default run on an emulator with hundreds of findings takes minutes. A quick one still replays them all.
    # Conduit takes about as long as the timeout over some explored binaries, so those findings come and go.
    effort = "quick" if len(known) > 300 or target == "conduit" else "standard"
    findings = findings_of(target, tmp_path, "--effort", effort)
    assert {finding["id"] for finding in findings} >= {id for id, entry in known.items() if not entry.intermittent}

    # A default run also sends the sweep's variations. Those of the rules that are left will do.
    if missed := unmet([glob for globs in KNOWN_DEFECTS.get(target, {}).values() for glob in globs], findings):
        rules = {f"--rule={glob.partition('/')[0]}" for glob in missed}
        assert unmet(missed, findings_of(target, tmp_path, "--phase", "sweep", *rules)) == []


@pytest.mark.parametrize("target", TARGETS)
def test_the_reference_passes_every_case_that_an_emulator_fails(target):
    for number, entry in enumerate(baseline(target).values()):
        Path(f"{number}.json").write_text(json.dumps(entry.case.document()))
    done = dynacheck("replay", "reference", ".")
    assert done.returncode == 0, done.output


def test_an_emulator_that_does_not_speak_an_api_is_told_once(tmp_path):
    done = dynacheck("run", "dynalite", "--config", CONFIG, "--api", "2011-12-05", "--out", tmp_path, cwd=ROOT)
    assert done.returncode == 3 and json.dumps(read_report(tmp_path)["problems"]).count("does not speak") == 1
