"""Replaying cases on a target, and saying how they fare."""

from collections import Counter
from dataclasses import dataclass, field, replace

from ...reference.apis import Api
from ...reference.model.traits import Trait
from ...reference.rules import SEVERITIES
from ...reports.case import Case, Fate, HandWritten
from ...reports.document import Finding
from ...reports.probes import Probes, probe_of
from ...reports.render.terminal import print_finding, say
from ...reports.text import count, one_line
from ..cases import scenario_of
from ..engine import Run
from ..engine.discovery import Discovery
from ..engine.ledger import failure_of, probes_of
from ..engine.recall import scenarios_behind
from ..lookup import Lookup
from ..runner import Sighting
from ..target import Target
from .front import out, watching
from .handles import Trial

_FEW = 10  # more failing cases than this are only counted, unless they are one defect's
_PENDING = "its case passes, but the other requests that failed for it were not sent"


@dataclass
class _Result:
    trial: Trial
    fate: Fate
    findings: list[Finding] = field(default_factory=list[Finding])
    remark: str = ""

    @property
    def fails(self) -> bool:
        return self.fate in ("fails", "blocked")


def replay_on(target: Target, trials: list[Trial], verbose: bool) -> int:
    """The exit code. After Ctrl-C, the cases that had not been played count as not checked."""
    results: list[_Result] = []
    with watching(), Run(target) as run, run.interruptible():
        for trial in trials:
            case = trial.case
            target.adopt(case.limits)
            results.append(_saved(run, trial, case) if isinstance(case, Case) else _hand_written(run, trial, case))
        _try_the_other_requests(run, results)
    _print(results, verbose)
    for text in run.problems + run.notes:
        say(out, target.redact(text), "yellow")
    _print_defects(trials, results)
    failing, passing = sum(result.fails for result in results), sum(result.fate == "passes" for result in results)
    unchecked = len(trials) - failing - passing
    say(out, f"{count(len(trials), 'case')}: {failing} failing, {passing} passing, {unchecked} not checked")
    return 1 if failing else 3 if unchecked else 0


def _saved(run: Run, trial: Trial, case: Case) -> _Result:
    outcome = run.recheck(case)
    fate, sighting = outcome.result_for(case.signature)
    if fate == "passes" and trial.failures:
        return _Result(trial, "unchecked", remark=_PENDING)
    if sighting is None:
        return _Result(trial, fate, remark=run.target.redact(outcome.why_unchecked))
    if fate == "blocked":
        other = Discovery.named(sighting, sighting.deviation.suspects, minimal=False).finding(run.target.redact)
        return _Result(trial, fate, [other], f"in another way now: {other.summary}")
    return _Result(trial, fate, [Discovery(case.id, case.signature, sighting).finding(run.target.redact)])


def _try_the_other_requests(run: Run, results: list[_Result]) -> None:
    """A fix can mend the smallest case and no other, so a finding passes only with all the requests that failed."""
    for api in run.settings.api:
        pending = [result for result in results if result.remark == _PENDING and result.trial.case.api == api]
        if not (pending and (lookup := pending[0].trial.lookup)):
            continue
        run.target.adopt(pending[0].trial.case.limits)
        failures = frozenset[str]().union(*(result.trial.failures for result in pending))
        again, recorded = _send_again(run, api, failures, lookup), lookup.failures()
        for result in pending if run.can_judge(api) else ():
            own = result.trial.failures
            probes = set(map(probe_of, own))
            # A request may also fail for another defect. What nobody has seen before counts if it is grave.
            failing = {
                probe: sighting
                for probe in sorted(probes & again.keys())
                for name, sighting in again[probe].items()
                if name in own or (name not in recorded and _is_grave(sighting))
            }
            result.fate, result.remark = "fails" if failing else "passes", ""
            those = f"of the {count(len(probes), 'request')} that failed for it"
            if failing:
                result.remark = f"its case passes, but {len(failing)} {those} still fail"
                result.findings = [_unreduced(run, min(failing.values(), key=lambda one: one.scenario.size))]
            elif untried := probes - again.keys():
                result.remark = f"{len(untried)} {those} could not be sent again"


def _send_again(run: Run, api: Api, failures: Probes, lookup: Lookup) -> dict[str, dict[str, Sighting]]:
    """For each request that was judged, its failures by name. A run sends only the steps of its own operations."""
    again: dict[str, dict[str, Sighting]] = {}
    scopes = [run.settings.operation, lookup.report.scope.operations, lookup.report.operations.get(api, [])]
    for operations in dict.fromkeys(map(tuple, scopes)):
        left = frozenset(failure for failure in failures if probe_of(failure) not in again)
        for job, scenario in scenarios_behind(left, api, run.settings.model_copy(update={"operation": operations})):
            outcome, probes = run.play(scenario), probes_of(job, scenario)
            again |= {probes[position]: {} for position in outcome.judged if probes[position] not in again}
            for sighting in outcome.sightings + outcome.unrepeated:
                again.setdefault(probes[sighting.position], {})[failure_of(probes, sighting)] = sighting
    return again


def _is_grave(sighting: Sighting) -> bool:
    return sighting.deviation.weight == "data" or sighting.deviation.symptom.is_fatal


def _hand_written(run: Run, trial: Trial, case: HandWritten) -> _Result:
    """A step that goes wrong can end a play. It is then left out of another, so that the later steps are judged too."""
    scenario, findings = scenario_of(case), list[Finding]()
    steps, done = dict(enumerate(scenario.steps, 1)), 0
    while True:
        outcome, numbers = run.play(replace(scenario, steps=tuple(steps.values()))), [*steps, len(case.steps) + 1]
        seen = [one for one in outcome.sightings + outcome.unrepeated if numbers[one.position] > done]
        seen = [one for one in seen if run.settings.strict or not one.deviation.cosmetic]
        findings += (_unreduced(run, one, numbers[one.position]) for one in seen)
        done = max([done, *(numbers[position] for position in [*outcome.judged, *(one.position for one in seen)])])
        if not seen or done >= len(case.steps):
            break
        del steps[done]
    findings.sort(key=lambda finding: SEVERITIES.index(finding.severity))
    remarks = [count(len(findings), "deviation") + ", the worst first" * bool(findings[1:])] if findings else []
    if done < len(case.steps):
        remarks.append(f"from step {done + 1} on, it was not judged")
    remarks += filter(None, [run.target.redact(outcome.why_unchecked)])
    return _Result(trial, "fails" if findings else "unchecked" if remarks else "passes", findings, "; ".join(remarks))


def _unreduced(run: Run, sighting: Sighting, step: int = 0) -> Finding:
    """Only reduction can tell which trait of a valid request is to blame, so none is."""
    found = sighting.deviation
    needed = found.suspects if found.context is not None else frozenset[Trait]()
    finding = Discovery.named(sighting, needed, minimal=False).finding(run.target.redact)
    if step and sighting.position < len(sighting.scenario.steps):
        finding.remarks.append(f"That is step {step} of the case.")
    return finding


def _print(results: list[_Result], verbose: bool) -> None:
    """What still fails as it did is no news: of that, only the worst of a few is printed in full."""
    unchanged = [result for result in results if result.fate == "fails" and not result.remark]
    defects = {result.trial.defect or result.trial.case.id for result in results}
    is_few = verbose or len(unchanged) <= _FEW or len(defects) == 1
    listed = [result for result in results if is_few or result.remark or not result.fails]
    worst = next((result for result in listed if result.fails and is_few), None)
    for result in listed:
        label = "FAILS" if result.fails else result.fate.upper()
        colour = "red" if result.fails else "green" if result.fate == "passes" else "yellow"
        say(out, f"{label}  {result.trial.case.id}" + (f": {one_line(result.remark)}" if result.remark else ""), colour)
        if verbose or result is worst or isinstance(result.trial.case, HandWritten):
            for finding in result.findings:
                print_finding(out, finding)
    if not is_few:
        say(out, f"{count(len(unchanged), 'case')} still fail as they did; --verbose prints them.", "dim")


def _print_defects(trials: list[Trial], results: list[_Result]) -> None:
    sizes = Counter(trial.defect for trial in trials if trial.defect)
    passing = Counter(result.trial.defect for result in results if result.trial.defect and result.fate == "passes")
    for defect, number in passing.items():
        if number == sizes[defect]:
            say(out, f"FIXED  {defect}", "bold green")
        else:
            say(out, f"IMPROVED  {defect}: {number} of its {sizes[defect]} cases pass", "bold yellow")
    if len(sizes) > 1:
        say(out, f"{count(len(sizes), 'defect')}: {sum(passing[id] == size for id, size in sizes.items())} fixed")
