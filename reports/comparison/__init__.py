"""Several reports side by side: comparison.json, from which the other forms are rendered."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from ...reference.apis import Api
from ...reference.deviations import Moment
from ...reference.documents import Json, fingerprint
from ...reference.lists import by_key
from ...reference.operations import OPERATIONS
from ...reference.rules import RULES, SEVERITIES, Severity
from ..case import Fate
from ..defects.effects import worst
from ..defects.grouping import Group
from ..defects.worklist import having
from ..document import JUDGED, REFERENCE, VERSION, Report, RuleResult, Status
from ..files import Record
from ..finding import About, Finding
from ..render.areas import area_of
from ..render.summary import Score
from .changes import Change, change_between

_DIED = "It died before the end of its run, and what was to come is unjudged. With --start it would be restarted."
_UNTESTED = "none of its replies in this run put the rule to the test"


class CaseResult(Record):
    """What one target did with one finding's case."""

    result: Fate
    replayed: bool = True  # False if this is only what its own saved report says
    note: str = ""
    reply: Json = None
    # The rest describes its own deviation, if it has one.
    severity: Severity | None = None
    about: About = "reply"
    expected: Json = None
    actual: Json = None
    output: str = ""
    timeline: list[Moment] = []

    @classmethod
    def showing(cls, finding: Finding, result: Literal["fails", "blocked"], replayed: bool) -> "CaseResult":
        own = {name: getattr(finding, name) for name in cls.model_fields.keys() & Finding.model_fields.keys()}
        return cls(result=result, replayed=replayed, note=finding.summary, **own)


class Exhibit(Record):
    """A finding's case, and what each target does with it."""

    finding: Finding
    answers: dict[str, CaseResult]


class Row(Record):
    api: Api
    id: str
    severity: Severity  # the worst with which any target fails it, or else its own
    requirement: str
    statuses: dict[str, Status]
    severities: dict[str, Severity]  # of each target that fails it, the worst of its own
    reasons: dict[str, str]  # of each target on which it was not judged
    cases: list[Exhibit]
    all_disagree: bool  # with the model, so the evidence is worth a second look

    @property
    def failing(self) -> bool:
        return bool(self.severities)

    @property
    def is_for_sdks(self) -> bool:
        return not self.cases or any(case.finding.sendable is not False for case in self.cases)

    def cell(self, name: str) -> str:
        """How a target fared: the severity of its failure, or else its status."""
        return self.severities.get(name) or self.statuses[name]

    def for_sdks(self) -> "Row":
        """Without the cases that no SDK can send. A target that fails only those passes."""
        cases = [case for case in self.cases if case.finding.sendable is not False]
        severities = _severities(cases)
        statuses = self.statuses | dict.fromkeys(self.severities.keys() - severities.keys(), "passed")
        all_disagree = self.all_disagree and severities.keys() == self.severities.keys()
        return self.model_copy(
            update={"cases": cases, "severities": severities, "statuses": statuses, "all_disagree": all_disagree}
        )


class Comparison(Record):
    format: Literal[1] = 1
    version: str
    targets: dict[str, Report]
    warnings: list[str]
    rules: list[Row]
    open_differences: dict[str, dict[str, str]]
    change: Change | None
    sdk_only: bool = False  # the findings that no SDK can provoke are left out

    @property
    def headings(self) -> list[str]:
        """A target that was judged on less has fewer defects, so no table shows it without saying so."""
        return [f"{name} (incomplete)" if r.verdict == "incomplete" else name for name, r in self.targets.items()]

    @property
    def references(self) -> list[str]:
        return [name for name, report in self.targets.items() if _is_reference(report)]

    @property
    def cases(self) -> list[Exhibit]:
        return [case for row in self.rules for case in row.cases]

    def tally(self) -> dict[str, list[int]]:
        """The cells of the matrix, counted for each target. So every column adds up to the same rules."""
        counts = [Counter(row.cell(name) for row in self.rules) for name in self.targets]
        rows = {"passed": [found["passed"] for found in counts]}
        for severity in SEVERITIES:
            if severity != "wording" or any(found[severity] for found in counts):
                rows[f"failed: {severity}"] = [found[severity] for found in counts]
        return rows | {"not judged": [found["not-exercised"] + found["unsupported"] for found in counts]}

    def areas(self) -> dict[str, list[Score]]:
        areas = by_key(self.rules, lambda row: area_of(row.id)).items()
        return {area: [Score.of(row.statuses[name] for row in rows) for name in self.targets] for area, rows in areas}

    def for_sdks(self) -> "Comparison":
        """Without the findings that no SDK can provoke, and the rules of which nothing else was seen to fail."""
        targets = {name: _for_sdks(report) for name, report in self.targets.items()}
        rules = [row.for_sdks() for row in self.rules if row.is_for_sdks]
        change = self.change and _change(targets, [case for row in rules for case in row.cases])
        return self.model_copy(update={"targets": targets, "rules": rules, "change": change, "sdk_only": True})

    @property
    def exit_code(self) -> int:
        if any(report.verdict == "incomplete" for report in self.targets.values()):
            return 3
        if self.change:
            return int(bool(self.change.regressed))
        reports = self.targets.values()
        return int(any(report.scope.fails_on(finding.severity) for report in reports for finding in report.findings))


def distinct_cases(reports: Iterable[Report]) -> dict[str, Finding]:
    """By `case_key`. Two targets can have one finding, and yet need different requests to show it."""
    findings: dict[str, Finding] = {}
    for report in reports:
        findings = {case_key(finding): finding for finding in report.findings} | findings
    return dict(sorted(findings.items()))


def case_key(finding: Finding) -> str:
    return f"{finding.id} {fingerprint(finding.scenario.model_dump(mode='json', exclude={'format', 'signature'}))}"


def compare(reports: Mapping[str, Report], replays: Mapping[str, Mapping[str, CaseResult]]) -> Comparison:
    """`replays` has, for each live target, its answer to each of the distinct cases."""
    reports = {name: _incomplete_if_it_died(report).concluded() for name, report in reports.items()}
    recorded = {name: distinct_cases([report]) for name, report in reports.items()}
    cases = [
        Exhibit(
            finding=finding,
            answers={name: _answer(recorded[name].get(key), replays.get(name, {}).get(key)) for name in reports},
        )
        for key, finding in distinct_cases(reports.values()).items()
    ]
    # Two live targets on one host are two implementations, however alike their names.
    identities = {report.target.identity for report in reports.values()}
    history = len(reports) == 2 and len(replays) < 2 and len(identities) == 1
    rules = {(rule.api, rule.id): rule for report in reports.values() for rule in _asked_about(report)}
    by_rule = by_key(cases, lambda case: (case.finding.api, case.finding.rule))
    rows = [_row(rule, by_rule.get((rule.api, rule.id), []), reports, history) for rule in rules.values()]
    return Comparison(
        version=VERSION,
        targets=dict(reports),
        rules=[row for row in rows if set(row.statuses.values()) != {"not-exercised"}],
        warnings=_warnings(reports),
        open_differences=_open_differences(reports),
        change=_change(reports, cases) if history else None,
    )


def _open_differences(reports: Mapping[str, Report]) -> dict[str, dict[str, str]]:
    answers: dict[str, dict[str, str]] = {}
    for name, report in reports.items():
        for question, answer in report.open_answers.items():
            answers.setdefault(question, {})[name] = answer
    return {question: given for question, given in sorted(answers.items()) if len(set(given.values())) > 1}


def _incomplete_if_it_died(report: Report) -> Report:
    """By itself such a run has a verdict. Beside others, all that it never came to would count in its favour."""
    if report.problems or not report.ended_by_crash:
        return report
    return report.model_copy(update={"problems": [_DIED]})


def _for_sdks(report: Report) -> Report:
    findings, groups = list[Finding](), list[Group]()
    for defect, own in having(report, (one for one in report.findings if one.sendable is not False)):
        title = defect.title if own[0] is defect.lead else own[0].summary
        groups.append(Group(id=defect.id, title=title, findings=[finding.id for finding in own]))
        findings += own
    return report.model_copy(update={"findings": findings, "groups": groups})


def _is_reference(report: Report) -> bool:
    return report.target.arguments[0] == REFERENCE


def _change(reports: Mapping[str, Report], cases: Sequence[Exhibit]) -> Change:
    """A later run need not come across a finding again. It is not fixed while its case does not pass."""
    (_, before), (later, after) = reports.items()
    change = change_between(before, after)
    answers = ((case.finding.id, case.answers[later]) for case in cases)
    results = {id: answer.result for id, answer in answers if answer.replayed and id in change.fixed}
    fixed = [id for id in change.fixed if results.get(id, "passes") == "passes"]
    unchecked = [id for id, result in results.items() if result in ("blocked", "unchecked")]
    return change.model_copy(update={"fixed": fixed, "unchecked": change.unchecked + unchecked})


def _answer(own: Finding | None, replay: CaseResult | None) -> CaseResult:
    """A target's own finding stands even if it did not show again, since it may be intermittent."""
    if replay and (replay.result == "fails" or not own):
        return replay
    if own:
        return CaseResult.showing(own, "fails", replayed=False)
    return CaseResult(result="unchecked", replayed=False, note="Its saved report does not have this case.")


def _asked_about(report: Report) -> list[RuleResult]:
    return [
        rule
        for rule in report.rules
        if rule.status in JUDGED or (rule.id in RULES and not report.scope.exclusion(rule.api, rule.id))
    ]


def _row(rule: RuleResult, own: list[Exhibit], reports: Mapping[str, Report], history: bool) -> Row:
    """Another target's case may fail a rule that a target's own run passed."""
    severities, statuses, reasons = _severities(own), dict[str, Status](), dict[str, str]()
    for name, report in reports.items():
        status, reason = _standing(rule, report, reports.values())
        statuses[name] = "failed" if name in severities and status != "known" else status
        if statuses[name] not in JUDGED:
            reasons[name] = reason
    real = [name for name, report in reports.items() if not _is_reference(report) and statuses[name] in JUDGED]
    return Row(
        api=rule.api,
        id=rule.id,
        severity=worst(severities.values()) if severities else rule.severity,
        requirement=rule.requirement,
        statuses=statuses,
        severities=severities,
        reasons=reasons,
        cases=own,
        all_disagree=len(real) > 1 and not history and all(name in severities for name in real),
    )


def _standing(rule: RuleResult, report: Report, everyone: Iterable[Report]) -> tuple[Status, str]:
    """The rule's status in a target's own run, and the reason if it was not judged."""
    result = report.result_for(rule.api, rule.id)
    if not result:
        return "not-exercised", "its report does not have this rule"
    owners = [name for name, operation in OPERATIONS[rule.api].items() if operation.is_subject_of(rule.id)]
    if result.status == "passed" and owners and set(owners) <= set(report.lacking.get(rule.api, ())):
        return "unsupported", f"it lacks {', '.join(owners)}"
    # A rule about other operations can still be judged on the chosen ones, if a target's replies give occasion.
    alike = (other.result_for(rule.api, rule.id) for other in everyone if other.scope == report.scope)
    is_of_others = owners and set(owners).isdisjoint(report.scope.operations_in(rule.api))
    if is_of_others and result.status == "not-exercised" and any(other and other.status in JUDGED for other in alike):
        return result.status, _UNTESTED
    return result.status, result.reason


def _severities(cases: Sequence[Exhibit]) -> dict[str, Severity]:
    found: dict[str, Severity] = {}
    for name, answer in (entry for case in cases for entry in case.answers.items()):
        if answer.result == "fails" and answer.severity:
            found[name] = worst([answer.severity, found.get(name, answer.severity)])
    return found


def _warnings(reports: Mapping[str, Report]) -> list[str]:
    traits = [
        {"version": r.version, "seed": r.seed} | r.scope.model_dump(exclude={"fail_on"}) for r in reports.values()
    ]
    differing = [name for name in traits[0] if any(other[name] != traits[0][name] for other in traits)]
    warnings = [f"These reports are not comparable: they differ in {', '.join(differing)}."] if differing else []
    return warnings + [
        f"{name} is incomplete: {problem}" for name, report in reports.items() for problem in report.problems[:1]
    ]
