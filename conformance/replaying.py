"""Sending cases again, and how they fare.

A fix can mend a finding's smallest case and no other. So a finding passes only once its case does, and then every
other request that failed for it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..reference.apis import Api, Era
from ..reference.model.traits import Trait
from ..reference.operations import OPERATIONS
from ..reference.rules import SEVERITIES
from ..reports.case import Case, Fate, HandWritten
from ..reports.finding import Finding
from ..reports.probes import NO_PROBES, Probes, probe_of
from ..reports.text import count
from .cases import scenario_of
from .engine import Run
from .engine.discovery import Discovery
from .engine.ledger import failure_of, probes_of
from .engine.recall import scenarios_behind
from .lookup import Lookup, Trial
from .runner import Sighting

Answers = dict[str, dict[str, Sighting]]  # for each request that was judged, its failures by name


@dataclass(frozen=True)
class Result:
    fate: Fate
    remark: str = ""
    findings: Sequence[Finding] = ()
    as_before: bool = False  # its case fails in the way that was saved

    @property
    def fails(self) -> bool:
        return self.fate in ("fails", "blocked")


PENDING = Result("unchecked", "its case passes, but the other requests that failed for it were not sent")


def replay(run: Run, trials: Sequence[Trial]) -> Iterator[tuple[Trial, Result]]:
    """A result for each case, and then another for each that was PENDING, whose other requests are sent together."""
    mended: dict[tuple[Lookup, Api, Era], list[Trial]] = {}
    for trial in trials:
        case = trial.case
        run.target.adopt(case.limits)
        result = _saved(run, case) if isinstance(case, Case) else _hand_written(run, case)
        if result.fate == "passes" and trial.lookup and trial.failures:
            mended.setdefault((trial.lookup, case.api, case.limits), []).append(trial)
            result = PENDING
        yield trial, result
    for (lookup, api, limits), own in mended.items():
        run.target.adopt(limits)
        answers = _send_again(run, api, own, lookup)
        recorded = lookup.failures()
        for trial in own:
            yield trial, _of_the_other_requests(run, trial.failures, answers, recorded)


def _saved(run: Run, case: Case) -> Result:
    outcome = run.recheck(case)
    fate, sighting = outcome.result_for(case.signature)
    if sighting is None:
        return Result(fate, run.target.redact(outcome.why_unchecked))
    if fate == "blocked":
        other = Discovery.named(sighting, sighting.deviation.suspects, minimal=False).finding(run.target.redact)
        return Result(fate, f"in another way now: {other.summary}", [other])
    same = Discovery(case.id, case.signature, sighting).finding(run.target.redact)
    return Result(fate, findings=[same], as_before=True)


def _send_again(run: Run, api: Api, trials: list[Trial], lookup: Lookup) -> Answers:
    """A run sends only the steps of its own operations, so each choice of those that the report suggests is tried."""
    answers, failures = Answers(), NO_PROBES.union(*(trial.failures for trial in trials))
    headings = {trial.case.operation.heading for trial in trials if isinstance(trial.case, Case)}
    scopes = [run.settings.operation, lookup.report.scope.operations, lookup.report.operations.get(api, [])]
    for operations in dict.fromkeys(tuple(scope or OPERATIONS[api]) for scope in scopes):
        left = frozenset(failure for failure in failures if probe_of(failure) not in answers)
        settings = run.settings.model_copy(update={"operation": operations, "effort": lookup.report.scope.effort})
        for job, scenario in scenarios_behind(left, api, settings, headings):
            outcome, probes = run.play(scenario), probes_of(job, scenario)
            for position in outcome.judged:
                answers.setdefault(probes[position], {})
            for sighting in outcome.sightings:
                answers.setdefault(probes[sighting.position], {})[failure_of(probes, sighting)] = sighting
    return answers


def _of_the_other_requests(run: Run, failures: Probes, answers: Answers, recorded: Probes) -> Result:
    """A request may also fail for another defect. So a failure that nobody has seen counts only if it is bad."""
    probes = set(map(probe_of, failures))
    failing = {
        probe: sighting
        for probe in sorted(probes & answers.keys())
        for name, sighting in answers[probe].items()
        if name in failures or (name not in recorded and _is_wrong_data_or_fatal(sighting))
    }
    those = f"of the {count(len(probes), 'request')} that failed for it"
    if failing:
        smallest = min(failing.values(), key=lambda sighting: sighting.scenario.size)
        return Result("fails", f"its case passes, but {len(failing)} {those} still fail", [_unreduced(run, smallest)])
    if unjudged := len(probes - answers.keys()):
        return Result("unchecked", f"its case passes, but {unjudged} {those} could not be judged again; a run can tell")
    return Result("passes")


def _is_wrong_data_or_fatal(sighting: Sighting) -> bool:
    return sighting.deviation.weight == "data" or sighting.deviation.symptom.is_fatal


def _hand_written(run: Run, case: HandWritten) -> Result:
    """A step that goes wrong can end a play. It is then left out of another, so that the later steps are judged too."""
    scenario, findings = scenario_of(case), list[Finding]()
    steps, done = dict(enumerate(scenario.steps, 1)), 0  # by their numbers in the case
    while True:
        outcome = run.play(replace(scenario, steps=tuple(steps.values())))
        numbers = [*steps, len(case.steps) + 1]  # by their positions in this play
        seen = [one for one in outcome.sightings if numbers[one.position] > done]
        seen = [one for one in seen if run.settings.strict or not one.deviation.cosmetic]
        findings += (_unreduced(run, one, numbers[one.position]) for one in seen)
        reached = [*outcome.judged, *(one.position for one in seen)]
        done = max([done, *(numbers[position] for position in reached)])
        if not seen or done >= len(case.steps):
            break
        del steps[done]
    findings.sort(key=lambda finding: SEVERITIES.index(finding.severity))
    remarks = [count(len(findings), "deviation") + ", the worst first" * bool(findings[1:])] if findings else []
    if done < len(case.steps):
        remarks.append(f"from step {done + 1} on, it was not judged")
    if outcome.why_unchecked:
        remarks.append(run.target.redact(outcome.why_unchecked))
    return Result("fails" if findings else "unchecked" if remarks else "passes", "; ".join(remarks), findings)


def _unreduced(run: Run, sighting: Sighting, step: int = 0) -> Finding:
    """Only reduction can tell which trait of a valid request is to blame, so none is."""
    found = sighting.deviation
    needed = found.suspects if found.context is not None else frozenset[Trait]()
    finding = Discovery.named(sighting, needed, minimal=False).finding(run.target.redact)
    if step and sighting.position < len(sighting.scenario.steps):
        finding.remarks.append(f"That is step {step} of the case.")
    return finding
