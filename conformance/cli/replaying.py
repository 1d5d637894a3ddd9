"""Replaying saved cases on a target, and saying how each fares."""

from ...reports.case import Case, Fate
from ...reports.terminal import print_finding, say
from ...reports.text import one_line
from ..engine import Run
from ..engine.discovery import Discovery
from ..target import Target
from .front import out, watching


def replay_on(target: Target, cases: list[Case]) -> list[Fate]:
    """After Ctrl-C, the results are of the cases that had been played."""
    results: list[Fate] = []
    with watching(), Run(target) as run, run.interruptible():
        for case in cases:
            target.adopt(case.limits)
            results.append(_replay(run, case))
    for text in run.problems + run.notes:
        say(out, target.redact(text), "yellow")
    return results


def _replay(run: Run, case: Case) -> Fate:
    outcome = run.recheck(case)
    result, sighting = outcome.result_for(case.signature)
    if sighting is None:
        why = f": {one_line(run.target.redact(outcome.why_unchecked))}" if outcome.why_unchecked else ""
        say(out, f"{result.upper()}  {case.id}{why}", "green" if result == "passes" else "yellow")
        return result
    discovery = Discovery(case.id, case.signature, sighting)
    if result == "blocked":
        say(out, f"{case.id} fails in another way now:", "yellow")
        discovery = Discovery.named(sighting, sighting.deviation.suspects, minimal=False)
    print_finding(out, discovery.finding(run.target.redact))
    return result
