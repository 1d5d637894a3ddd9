"""Running several targets on the same scenarios, and replaying each one's findings on the others."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace

from ..reports.comparison import CaseResult, Comparison, compare
from ..reports.document import Finding, Report
from .cases import scenario_of
from .engine import Run, Schedule
from .engine.defects import Defect, presentable
from .engine.run import Progress
from .target import Target


def compare_targets(
    subjects: Mapping[str, Target | Report], on_progress: Callable[[Progress], None] | None = None
) -> Comparison:
    """Scenarios depend on the seed alone, so live targets with the same settings get the very same ones."""
    reports: dict[str, Report] = {}
    runs: dict[str, Run] = {}
    with ExitStack() as exits:
        for name, subject in subjects.items():
            if isinstance(subject, Target):
                runs[name] = exits.enter_context(Run(subject, on_progress=on_progress))
                Schedule(runs[name]).follow()
            reports[name] = subject if isinstance(subject, Report) else runs[name].report()
        findings = {finding.id: finding for report in reversed(reports.values()) for finding in report.findings}
        replays = {name: {id: _answer(run, finding) for id, finding in findings.items()} for name, run in runs.items()}
    for name, run in runs.items():
        reports[name].notes += [note for note in run.notes if note not in reports[name].notes]  # tables left behind
    return compare(reports, replays)


def _answer(run: Run, finding: Finding) -> CaseResult:
    """A target that fails the request in another way does not agree with the model either."""
    if finding.api not in run.settings.api:
        return CaseResult(result="unchecked")
    outcome = run.play(replace(scenario_of(finding.scenario), limits=run.settings.limits))
    own = finding.scenario.signature
    result, sighting = outcome.result_for(own)
    if sighting:
        shown = Defect(finding.id, own, sighting).finding(run.target.redact)
        same_rule = sighting.deviation.rule == own.rule  # the matrix is one of rules
        return CaseResult(result="fails" if same_rule else "blocked", reply=shown.reply, actual=shown.actual)
    names, exercised = outcome.names, outcome.checked.keys() & {finding.rule, own.rule}
    reply = presentable(outcome.reply, lambda text: run.target.redact(names.unbind(text) if names else text))
    return CaseResult(result=result if exercised else "unchecked", reply=reply)
