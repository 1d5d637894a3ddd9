"""report.json. Its JSON Schema, report.schema.json, is generated from these classes."""

import re
from importlib.metadata import version
from typing import Literal

from pydantic import Field

from ..reference.apis import Api, Era
from ..reference.documents import Json
from ..reference.rules import RULES, SEVERITIES, Evidence, Severity
from .case import Case, FindingId
from .files import Record

VERSION = version("dynacheck")

REFERENCE = "reference"  # as a target: the bundled server
NOTHING_CHECKED = "No rule could be checked."

Effort = Literal["quick", "standard", "thorough"]
Status = Literal["passed", "failed", "known", "not-exercised", "unsupported"]


class Subject(Record):
    """The target."""

    name: str
    arguments: list[str] = Field(min_length=1)  # those that make a command reach it again
    output: str = ""  # the end of what it printed, if the run started it

    @property
    def identity(self) -> str:
        """Ports come and go between runs, so they do not make another target."""
        return re.sub(r":[0-9]+/?$", "", self.name)


class Scope(Record):
    """What the run was asked to check."""

    apis: list[Api]
    effort: Effort = "standard"
    strict: bool = False
    rules: list[str] = []
    skip: list[str] = []
    fail_on: Severity = "wording"
    limits: Era = "documented"
    shard: tuple[int, int] | None = None

    def fails_on(self, severity: Severity) -> bool:
        return SEVERITIES.index(severity) <= SEVERITIES.index(self.fail_on)


class Totals(Record):
    batch_requests: int = 0
    http_requests: int = 0
    seconds: float = 0.0


class RuleResult(Record):
    api: Api
    id: str
    severity: Severity
    requirement: str
    evidence: Evidence
    checks: int
    status: Status
    reason: str = ""  # why it was not judged


class Finding(Record):
    id: FindingId
    api: Api
    rule: str
    severity: Severity
    summary: str
    case: str  # its file, relative to the report
    requirement: str
    evidence: Evidence
    about: Literal["reply", "stored items"]
    expected: Json
    actual: Json
    reply: Json  # to the request that shows it
    remarks: list[str] = []  # what else is needed to send that request
    minimal: bool = True  # False if reduction was cut short
    intermittent: bool = False
    known: bool = False
    reason: str = ""  # from the baseline
    new_rule: bool = False  # its rule is younger than the baseline
    scenario: Case


class Fixed(Record):
    """An entry of the baseline whose case now passes."""

    id: FindingId
    summary: str


class Report(Record):
    format: Literal[1]
    version: str
    seed: int
    verdict: Literal["conforms", "deviates", "incomplete"] = "incomplete"
    target: Subject
    scope: Scope
    totals: Totals = Totals()
    problems: list[str] = []  # why the run is incomplete
    notes: list[str] = []
    rules: list[RuleResult] = []
    findings: list[Finding] = []
    fixed: list[Fixed] = []
    open_answers: dict[str, str] = {}  # what the target does where the records leave it open

    def fails(self, finding: Finding) -> bool:
        """Whether a finding fails the run."""
        return not finding.known and self.scope.fails_on(finding.severity)

    @property
    def exit_code(self) -> int:
        if self.verdict == "incomplete":
            return 3
        return int(bool(self.fixed) or any(map(self.fails, self.findings)))

    def concluded(self) -> "Report":
        """With one finding for each defect, and the statuses and verdict that follow from them."""
        findings = sorted(
            _distinct(self.findings), key=lambda finding: (SEVERITIES.index(finding.severity), finding.id)
        )
        rules = [
            _with_status(rule, [f for f in findings if (f.api, f.rule) == (rule.api, rule.id)]) for rule in self.rules
        ]
        problems = self.problems
        if not problems and not any(rule.checks for rule in rules):
            problems = [NOTHING_CHECKED]
        verdict = "incomplete" if problems else "deviates" if findings else "conforms"
        return self.model_copy(update={"findings": findings, "rules": rules, "problems": problems, "verdict": verdict})


def _distinct(findings: list[Finding]) -> list[Finding]:
    """A finding that a more general one explains is the same defect."""

    def generality(finding: Finding) -> tuple[bool, bool, bool, int, int]:
        signature = finding.scenario.signature
        size = len(str(finding.scenario.steps))
        return not finding.known, finding.intermittent, signature.context is not None, len(signature.traits), size

    kept: dict[str, Finding] = {}
    for finding in sorted(findings, key=generality):
        peers = (
            other.scenario.signature for other in kept.values() if other.api == finding.api and not other.intermittent
        )
        if finding.known or not any(signature.explains(finding.scenario.signature) for signature in peers):
            kept.setdefault(finding.id, finding)
    return list(kept.values())


def _with_status(rule: RuleResult, findings: list[Finding]) -> RuleResult:
    """A failed rule weighs what its worst finding does, so that a crash never counts like a missing header."""
    if findings:
        status = "known" if all(finding.known for finding in findings) else "failed"
        failed = {"status": status, "severity": findings[0].severity, "reason": "", "checks": max(rule.checks, 1)}
        return rule.model_copy(update=failed)
    passed = {"status": "passed", "severity": RULES.get(rule.id, rule).severity, "reason": ""}
    return rule.model_copy(update=passed) if rule.checks else rule
