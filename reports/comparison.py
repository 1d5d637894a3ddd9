"""Several reports side by side: comparison.json, from which the other forms are rendered."""

from collections.abc import Mapping, Sequence
from typing import Literal

from ..reference.apis import Api
from ..reference.documents import Json
from ..reference.rules import SEVERITIES, Severity
from .document import REFERENCE, VERSION, Finding, Report, RuleResult, Status
from .files import Record
from .probes import job_of, leeway, within
from .summary import JUDGED, Score, scores


class CaseResult(Record):
    """What one target did with one finding's case."""

    result: Literal["fails", "passes", "blocked", "unchecked"]  # blocked: another of its defects is in the way
    reply: Json = None
    actual: Json = None  # what deviates, if it fails
    replayed: bool = True  # False if this is only what its own saved report says


class Exhibit(Record):
    """A finding's case, and what each target does with it."""

    finding: Finding
    answers: dict[str, CaseResult]


class Row(Record):
    api: Api
    id: str
    severity: Severity
    requirement: str
    statuses: dict[str, Status]
    cases: list[Exhibit]
    all_disagree: bool  # with the model, so the evidence is worth a second look

    @property
    def failing(self) -> bool:
        return any(status in ("failed", "known") for status in self.statuses.values())


class Change(Record):
    """Between two reports of one target."""

    fixed: list[str]
    regressed: list[str]
    unchecked: list[str]  # findings of one report under a rule that the other did not judge


class Comparison(Record):
    format: Literal[1] = 1
    version: str
    targets: dict[str, Report]
    warnings: list[str]
    rules: list[Row]
    open_differences: dict[str, dict[str, str]]
    change: Change | None

    def scores(self, name: str) -> dict[Severity, Score]:
        return scores(self.targets[name].rules)

    @property
    def exit_code(self) -> int:
        if any(report.verdict == "incomplete" for report in self.targets.values()):
            return 3
        return int(
            bool(self.change.regressed) if self.change else any(report.exit_code for report in self.targets.values())
        )


def compare(reports: Mapping[str, Report], replays: Mapping[str, Mapping[str, CaseResult]]) -> Comparison:
    """`replays` has, for each live target, its answer to each finding's case."""
    findings: dict[str, Finding] = {}
    for report in reports.values():
        findings = {finding.id: finding for finding in report.findings} | findings
    cases = [
        Exhibit(finding=f, answers={n: replays.get(n, {}).get(id) or _recorded(r, f) for n, r in reports.items()})
        for id, f in sorted(findings.items())
    ]
    # Two live targets on one host are two implementations, however alike their names.
    history = len(reports) == 2 > len(replays) and len({report.target.identity for report in reports.values()}) == 1
    rules = {(rule.api, rule.id): rule for report in reports.values() for rule in report.rules}
    rows = [_row(rule, cases, reports, history) for rule in rules.values()]
    questions = sorted({question for report in reports.values() for question in report.open_answers})
    answers = {
        q: {name: report.open_answers[q] for name, report in reports.items() if q in report.open_answers}
        for q in questions
    }
    return Comparison(
        version=VERSION,
        targets={name: _with_statuses(name, report, rows) for name, report in reports.items()},
        rules=rows,
        warnings=_warnings(reports),
        open_differences={question: given for question, given in answers.items() if len(set(given.values())) > 1},
        change=_change(*reports.values()) if history else None,
    )


def _row(rule: RuleResult, cases: Sequence[Exhibit], reports: Mapping[str, Report], history: bool) -> Row:
    own = [case for case in cases if (case.finding.api, case.finding.rule) == (rule.api, rule.id)]
    statuses: dict[str, Status] = {}
    for name, report in reports.items():
        status = _status(report, rule.api, rule.id)
        fails = any(case.answers[name].result == "fails" for case in own)
        statuses[name] = "failed" if fails and status != "known" else status
    real = [name for name, r in reports.items() if r.target.arguments[0] != REFERENCE and r.verdict != "incomplete"]
    unanimous = len(real) > 1 and not history and all(statuses[name] in ("failed", "known") for name in real)
    severity = SEVERITIES[min(SEVERITIES.index(worst.severity) for worst in [case.finding for case in own] or [rule])]
    return Row(
        api=rule.api,
        id=rule.id,
        severity=severity,
        requirement=rule.requirement,
        statuses=statuses,
        cases=own,
        all_disagree=unanimous,
    )


def _with_statuses(name: str, report: Report, rows: Sequence[Row]) -> Report:
    """Another target's case may fail a rule that the run passed, and the scores must agree with the matrix."""
    statuses = {(row.api, row.id): row.statuses[name] for row in rows}
    return report.model_copy(
        update={"rules": [rule.model_copy(update={"status": statuses[rule.api, rule.id]}) for rule in report.rules]}
    )


def _recorded(report: Report, finding: Finding) -> CaseResult:
    own = next((other for other in report.findings if other.id == finding.id), None)
    if own:
        return CaseResult(result="fails", reply=own.reply, actual=own.actual, replayed=False)
    return CaseResult(
        result="passes" if _status(report, finding.api, finding.rule) == "passed" else "unchecked", replayed=False
    )


def _status(report: Report, api: Api, id: str) -> Status:
    rule = next((rule for rule in report.rules if (rule.api, rule.id) == (api, id)), None)
    return rule.status if rule else "not-exercised"


def _change(before: Report, after: Report) -> Change:
    old, new = ({finding.id for finding in report.findings} for report in (before, after))
    gone, come = [f for f in before.findings if f.id not in new], [f for f in after.findings if f.id not in old]
    fixed = [f.id for f in gone if _would_show(f, after) and _status(after, f.api, f.rule) in JUDGED]
    regressed = [finding.id for finding in come if _would_show(finding, before)]
    spread = [finding.id for finding in after.findings if finding.id in old and _spread(finding, before)]
    unchecked = [finding.id for finding in gone + come if finding.id not in fixed + regressed]
    return Change(fixed=fixed, regressed=regressed + spread + _lost(before, after), unchecked=unchecked)


def _would_show(finding: Finding, report: Report) -> bool:
    """Whether the report's run was looking for it. Some rules are exercised only by a target that breaks them."""
    rule = next((rule for rule in report.rules if (rule.api, rule.id) == (finding.api, finding.rule)), None)
    if not rule or rule.status == "unsupported" or report.verdict == "incomplete":
        return False
    if report.scope.phase == "explore" and rule.status not in JUDGED:
        return False
    if finding.severity == "wording" and not report.scope.strict:
        return False
    operation = finding.scenario.operation
    had_it = (
        operation.name in report.operations[finding.api] if finding.api in report.operations else operation.divisible
    )
    return had_it and (rule.status in JUDGED or not report.scope.exclusion(rule.api, rule.id))


def _lost(before: Report, after: Report) -> list[str]:
    """The jobs, as API/JOB, that need what only the first report's target had."""
    probes = (
        (api, probe)
        for api, found in after.unsupported.items()
        for probe in found & before.played.get(api, frozenset())
    )
    return sorted({f"{api}/{job_of(probe)} (no longer supported)" for api, probe in probes})


def _spread(finding: Finding, before: Report) -> bool:
    """Whether a finding that both reports have fails what passed in the first."""
    earlier = [other for other in before.findings if other.api == finding.api]
    accounted = frozenset[str]().union(*(other.failures for other in earlier))
    new = within(finding.failures - accounted, before.played.get(finding.api, frozenset()))
    same = next(other for other in earlier if other.id == finding.id)
    return len(new) > (leeway(same.failures) if same.intermittent and finding.intermittent else 0)


def _warnings(reports: Mapping[str, Report]) -> list[str]:
    traits = [
        {"version": r.version, "seed": r.seed} | r.scope.model_dump(exclude={"fail_on"}) for r in reports.values()
    ]
    differing = [name for name in traits[0] if any(other[name] != traits[0][name] for other in traits)]
    warnings = [f"These reports are not comparable: they differ in {', '.join(differing)}."] if differing else []
    return warnings + [
        f"{name} is incomplete: {problem}" for name, report in reports.items() for problem in report.problems[:1]
    ]
