"""report.json. Its JSON Schema, report.schema.json, is generated from these classes."""

import re
from importlib.metadata import version
from itertools import chain
from typing import Literal

from pydantic import Field, model_validator

from ..reference.apis import Api, Era
from ..reference.documents import Json
from ..reference.lists import by_key, distinct
from ..reference.operations import OPERATIONS
from ..reference.rules import RULES, SEVERITIES, Evidence, Severity, matches
from .case import FindingId
from .defects.grouping import Group, group
from .files import Format, Record
from .finding import Finding
from .migration import migrate_report
from .probes import Probes

VERSION = version("dynacheck")

REFERENCE = "reference"  # as a target: the bundled server
NOTHING_CHECKED = "No rule could be checked."
STOPPED_ANSWERING = "The target stopped answering."
NOT_PLAYED = "its scenarios were not played in this run"

Effort = Literal["quick", "standard", "thorough"]
Phase = Literal["sweep", "explore"]
Status = Literal["passed", "failed", "known", "not-exercised", "unsupported"]
JUDGED = ("passed", "failed", "known")


class Subject(Record):
    """The target."""

    name: str
    arguments: list[str] = Field(min_length=1)  # those that make a command reach it again
    shorthand: list[str] = []  # fewer that do so, if the configuration names it
    output: str = ""  # the end of what it printed, if the run started it
    fingerprint: str = ""  # of how it describes a table, which tells most implementations apart

    @property
    def identity(self) -> str:
        """Ports come and go between runs, so they do not make another target."""
        return re.sub(r":[0-9]+/?$", "", self.name)


class Scope(Record):
    """What the run was asked to check."""

    apis: list[Api]
    effort: Effort = "standard"
    phase: Phase | None = None
    strict: bool = False
    operations: list[str] = []  # none stands for all that the target has
    rules: list[str] = []
    skip: list[str] = []
    fail_on: Severity = "wording"
    limits: Era = "documented"
    shard: tuple[int, int] | None = None
    watch: bool = False  # the requests were an application's, so no effort or seed chose them

    def exclusion(self, api: Api, rule: str) -> str:
        """Why a rule is left out of the run, or nothing."""
        if self.skips(api, rule):
            return "left out by --skip"
        if self.rules and not any(matches(glob, api, rule) for glob in self.rules):
            return "not chosen by --rule"
        return "judged only under --strict" if RULES[rule].severity == "wording" and not self.strict else ""

    def skips(self, api: Api, rule: str) -> bool:
        return any(matches(glob, api, rule) for glob in self.skip)

    def operations_in(self, api: Api) -> list[str]:
        return [name for name in OPERATIONS[api] if name in self.operations or not self.operations]

    def fails_on(self, severity: Severity) -> bool:
        return SEVERITIES.index(severity) <= SEVERITIES.index(self.fail_on)


class Totals(Record):
    batch_requests: int = 0  # the judged requests of every operation
    http_requests: int = 0
    seconds: float = 0.0
    passing_errors: int = 0  # server errors and timeouts after which the request, sent again, was answered
    throttles: int = 0  # likewise


class RuleResult(Record):
    api: Api
    id: str
    severity: Severity
    requirement: str
    evidence: Evidence
    checks: int
    status: Status
    reason: str = ""  # why it was not judged
    blocked_by: str = ""  # the finding that stood in the way of that


class Fixed(Record):
    """An entry of the baseline whose case no longer shows it."""

    id: FindingId
    summary: str
    defect: str = ""  # the id of the defect under which the baseline has it


class BaselineChange(Record):
    """What --update-baseline did to one entry. It refuses a regression, unless it is told to accept those."""

    kind: Literal["added", "dropped", "changed", "refused"]
    id: str
    defect: str = ""
    detail: str


class Report(Record):
    format: Format
    version: str
    seed: int
    hypothesis: str = ""  # the version that drew the explored requests
    verdict: Literal["conforms", "deviates", "incomplete"] = "incomplete"
    target: Subject
    scope: Scope
    totals: Totals = Totals()
    problems: list[str] = []  # why the run is incomplete
    notes: list[str] = []
    rules: list[RuleResult] = []
    findings: list[Finding] = []
    groups: list[Group] = []
    fixed: list[Fixed] = []
    operations: dict[Api, list[str]] = {}  # those that were looked for and found
    lacking: dict[Api, list[str]] = {}  # and those that were not found
    baseline: str = ""  # the file that the run was held against, relative to the working directory
    outdated: list[Fixed] = []  # entries of the baseline whose case now fails in another way, or is no longer judged
    lost: list[str] = []  # what the target had when the baseline was made, and now lacks
    baseline_changes: list[BaselineChange] | None = None  # if the run updated the baseline
    ended_by_crash: bool = False  # a finding killed the target, and what was to come after it is unjudged
    unrecorded: dict[str, int] = {}  # judged requests of which the baseline has no record, by the reason
    played: dict[Api, Probes] = {}  # the requests that were judged
    cut_off: dict[Api, Probes] = {}  # those that were not, since their scenario ended earlier
    unsupported: dict[Api, Probes] = {}  # and those that need what the target lacks
    gaps: dict[Api, Probes] = {}  # where the baseline's record is to say that requests were not judged
    tolerated: dict[Api, Probes] = {}  # the failures that the run's options leave out of its findings
    open_answers: dict[str, str] = {}  # what the target does where the records leave it open

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, document: Json) -> Json:
        return migrate_report(document)

    def fails(self, finding: Finding) -> bool:
        """Whether a finding fails the run."""
        return not finding.known and self.scope.fails_on(finding.severity)

    def result_for(self, api: Api, rule: str) -> RuleResult | None:
        return next((result for result in self.rules if (result.api, result.id) == (api, rule)), None)

    @property
    def is_grouped(self) -> bool:
        """Before format 4, a group had no id and most findings had no group."""
        return {one.id for one in self.findings} == {id for one in self.groups if one.id for id in one.findings}

    @property
    def lacks(self) -> list[str]:
        """The problems that leave every other operation fully judged."""
        asked = ((api, name) for api, names in self.lacking.items() for name in names if name in self.scope.operations)
        return [f"{api}: --operation asks for {name}, which the target lacks." for api, name in asked]

    @property
    def may_have_missed(self) -> bool:
        """Whether the operations that the target has could have more findings."""
        return not set(self.problems) <= set(self.lacks)

    @property
    def exit_code(self) -> int:
        if self.verdict == "incomplete":
            return 3
        return int(bool(self.fixed or self.lost) or any(map(self.fails, self.findings)))

    def concluded(self) -> "Report":
        """Without repeated findings, and with the groups, statuses and verdict that follow from them."""
        findings = sorted(_distinct(self.findings), key=lambda one: (SEVERITIES.index(one.severity), one.id))
        by_rule = by_key(findings, lambda one: (one.api, one.rule))
        rules = [_with_status(rule, by_rule.get((rule.api, rule.id), [])) for rule in self.rules]
        problems = distinct([*self.problems, *self.lacks])
        if not problems and not any(rule.checks for rule in rules):
            problems = [NOTHING_CHECKED]
        verdict = "incomplete" if problems else "deviates" if findings or self.lost else "conforms"
        groups = group(findings)
        failing = {finding.id for finding in findings}  # if only with another case than the baseline's
        fixed = [entry for entry in self.fixed if entry.id not in failing]
        outdated = self.outdated + [entry for entry in self.fixed if entry.id in failing]
        update = {"findings": findings, "groups": groups, "rules": rules, "problems": problems, "verdict": verdict}
        return self.model_copy(update=update | {"fixed": fixed, "outdated": outdated})


def _distinct(findings: list[Finding]) -> list[Finding]:
    """A finding that a more general one explains is the same, unless the baseline tells them apart."""

    def precedence(finding: Finding) -> tuple[int, ...]:
        signature = finding.scenario.signature
        generality = signature.context is not None, len(signature.traits), len(str(finding.scenario.steps))
        return not finding.regression, not finding.changed, not finding.known, finding.intermittent, *generality

    kept: dict[str, Finding] = {}
    steady: dict[tuple[Api, str], list[Finding]] = {}  # those of the kept that can explain another, by operation
    for finding in sorted(findings, key=precedence):
        id, signature = finding.id, finding.scenario.narrowed.signature
        if id not in kept and not (finding.known or finding.regression or finding.changed):
            others = chain(*(steady.get((finding.api, operation), ()) for operation in ("", signature.operation)))
            id = next((other.id for other in others if other.scenario.signature.explains(signature)), id)
        if id not in kept and not finding.intermittent:
            steady.setdefault((finding.api, finding.scenario.signature.operation), []).append(finding)
        same = kept.get(id, finding)
        kept[id] = same.model_copy(update={"failures": same.failures | finding.failures})
    return list(kept.values())


def _with_status(rule: RuleResult, findings: list[Finding]) -> RuleResult:
    """A failed rule weighs what its worst finding does, so that a crash never counts like a missing header."""
    judged = {"reason": "", "blocked_by": ""}
    if findings:
        status = "known" if all(finding.known for finding in findings) else "failed"
        failed = {"status": status, "severity": findings[0].severity, "checks": max(rule.checks, 1)}
        return rule.model_copy(update=judged | failed)
    passed = {"status": "passed", "severity": RULES.get(rule.id, rule).severity}
    return rule.model_copy(update=judged | passed) if rule.checks else rule
