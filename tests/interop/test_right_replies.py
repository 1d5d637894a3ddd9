"""Each known case of a real emulator is played once, to see what its finding shows as expected."""

import tomllib
from pathlib import Path

import pytest
from right_replies import is_about_its_reply, objections_to

from dynacheck.conformance.baseline import load_baseline
from dynacheck.conformance.cases import scenario_of
from dynacheck.conformance.engine import Run
from dynacheck.conformance.engine.discovery import Discovery
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from support import ROOT

HERE = Path(__file__).parent
TARGETS = tomllib.loads((HERE / "dynacheck.toml").read_text())["targets"]


@pytest.mark.parametrize("name", TARGETS)
def test_every_finding_shows_a_reply_that_the_judge_accepts(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    cases = [entry.case for entry in load_baseline(HERE / f"baselines/{name}.toml").known.values()]
    settings = Settings(**TARGETS[name] | {"baseline": None})
    findings = []
    with Run(Target(settings)) as run:
        for case in (one for one in cases if one.mode == "sequence"):
            for sighting in run.play(scenario_of(case)).showing(case.signature)[:1]:
                findings.append(Discovery(case.id, case.signature, sighting).finding(str))
    objections = {one.id: objections_to(one) for one in findings if is_about_its_reply(one)}
    assert len(objections) > len(cases) // 2
    assert {id: own for id, own in objections.items() if own} == {}
