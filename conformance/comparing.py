"""Running several targets on the same scenarios, and replaying each one's findings on the others."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace

from ..reference.apis import Api
from ..reports.comparison import CaseResult, Comparison, compare, distinct_cases
from ..reports.document import Report
from ..reports.finding import Finding
from .cases import scenario_of
from .engine import Run, Schedule
from .engine.describing.sendable import is_sendable
from .engine.discovery import Discovery, presentable
from .engine.run import Progress
from .target import Target


def compare_targets(
    subjects: Mapping[str, Target | Report],
    on_progress: Callable[[Progress], None] | None = None,
    announce: Callable[[str, str], None] = lambda target, activity: None,
) -> Comparison:
    """Scenarios depend on the seed alone, so live targets with the same settings get the very same ones."""
    reports: dict[str, Report] = {}
    runs: dict[str, Run] = {}
    replays: dict[str, dict[str, CaseResult]] = {}
    with ExitStack() as exits:
        for name, subject in subjects.items():
            if isinstance(subject, Target):
                announce(name, "starting")
                runs[name] = exits.enter_context(Run(subject, on_progress=on_progress))
                Schedule(runs[name]).follow()
            reports[name] = _completed(subject) if isinstance(subject, Report) else runs[name].report()
        cases = distinct_cases(reports.values())
        for name, run in runs.items():
            run.activity = "replaying every target's cases"
            announce(name, run.activity)
            replays[name] = _replay(run, reports[name], cases)
    for name, run in runs.items():
        reports[name].notes += [note for note in run.notes if note not in reports[name].notes]  # tables left behind
    return compare(reports, replays)


def _replay(run: Run, report: Report, cases: Mapping[str, Finding]) -> dict[str, CaseResult]:
    """A target that is lost on the way gets a problem in its report, since it is spared the remaining cases."""
    apis: list[Api] = [api for api in report.scope.apis if run.can_judge(api)]
    answers = {key: _answer(run, finding) for key, finding in cases.items()}
    if not all(map(run.can_judge, apis)):
        report.problems.append("It could no longer be judged while it was sent the cases of the findings.")
    return answers


def _completed(report: Report) -> Report:
    """Fill in each finding's `sendable`, which reports of formats 1 and 2 lack."""
    for finding in report.findings:
        if finding.sendable is None:
            finding.sendable = is_sendable(scenario_of(finding.scenario))
    return report


def _answer(run: Run, finding: Finding) -> CaseResult:
    """Replay a finding's case on this run's target. If it breaks another rule there, the result is `blocked`."""
    if finding.api not in run.settings.api:
        return CaseResult(result="unchecked", replayed=False, note=f"It was not checked in API {finding.api}.")
    outcome = run.play(replace(scenario_of(finding.scenario), limits=run.settings.limits))
    own = finding.scenario.signature
    result, sighting = outcome.result_for(own)
    if sighting and sighting.deviation.rule == own.rule:  # the matrix is one of rules
        shown = Discovery(finding.id, own, sighting, minimal=False).finding(run.target.redact)
        return CaseResult.showing(shown, "fails", replayed=True)
    if sighting:
        other = Discovery.named(sighting, sighting.deviation.suspects, minimal=False).finding(run.target.redact)
        return CaseResult.showing(other, "blocked", replayed=True)

    def clean(text: str) -> str:
        return run.target.redact(outcome.names.unbind(text) if outcome.names else text)

    note = ""
    if outcome.why_unchecked:
        note = f"The case could not be judged: {clean(outcome.why_unchecked)}"
    elif outcome.checked.keys().isdisjoint([finding.rule, own.rule]):
        note = "Its answer is lawful, although it does not put this rule to the test."
    return CaseResult(result=result, reply=presentable(outcome.reply, clean), note=note)
