"""The figures and phrases that every rendering shares, so that they cannot disagree."""

import shlex
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from ..reference.rules import SEVERITIES, Severity
from .document import Report, RuleResult, Status
from .text import count, one_line

JUDGED = ("passed", "failed", "known")
_MAX_NAMED = 3


@dataclass(frozen=True)
class Score:
    """There is no percentage and no overall score: either would let a target gain by being judged on less."""

    passed: int
    judged: int
    unjudged: int

    @classmethod
    def of(cls, found: Iterable[Status]) -> "Score":
        statuses = list(found)
        judged = sum(status in JUDGED for status in statuses)
        return cls(statuses.count("passed"), judged, len(statuses) - judged)

    @property
    def failed(self) -> int:
        return self.judged - self.passed

    @property
    def total(self) -> int:
        return self.judged + self.unjudged

    def __str__(self) -> str:
        return f"{self.passed}/{self.judged}" + (f" (+{self.unjudged} unjudged)" if self.unjudged else "")


def scores(rules: Iterable[RuleResult]) -> dict[Severity, Score]:
    listed = list(rules)
    return {severity: Score.of(rule.status for rule in listed if rule.severity == severity) for severity in SEVERITIES}


def headline(report: Report) -> str:
    """What follows the verdict."""
    known = sum(finding.known for finding in report.findings)
    tolerated = sum(not finding.known and not report.fails(finding) for finding in report.findings)
    if report.findings:
        parts = [count(len(report.findings), "finding")]
    else:
        parts = ["no verdict" if report.verdict == "incomplete" else "no findings"]
    if report.baseline_changes is not None:
        kinds = Counter(change.kind for change in report.baseline_changes)
        parts.append(f"baseline: {kinds['added']} added, {kinds['dropped']} dropped, {kinds['changed']} changed")
    elif known:
        parts.append(f"{len(report.findings) - known} new, {known} known")
    if tolerated:
        parts.append(f"{tolerated} below --fail-on {report.scope.fail_on}")
    if report.fixed:
        parts.append(f"{len(report.fixed)} fixed since the baseline")
    if report.lost:
        parts.append(f"{count(len(report.lost), 'feature')} lost since the baseline")
    return "; ".join([*parts, *lacks(report)])


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def lacks(report: Report) -> list[str]:
    return [f"it lacks {', '.join(names)} in API {api}" for api, names in report.lacking.items() if names]


def warnings(report: Report) -> list[str]:
    """What fails the run beside its findings."""
    return report.problems + [f"Lost since the baseline: {text}" for text in report.lost]


def remarks(report: Report) -> list[str]:
    """What a reader should know, although it does not fail the run."""
    totals, said = report.totals, list(report.notes)
    if totals.passing_errors or totals.throttles:
        setbacks = f"{count(totals.passing_errors, 'server error')} and {count(totals.throttles, 'throttle')}"
        said.append(f"{setbacks} passed when the request was sent again, in {count(totals.http_requests, 'request')}.")
    return said + [
        f"{change.kind.capitalize()}: {change.id} ({change.detail})" for change in report.baseline_changes or ()
    ]


def options(report: Report) -> str:
    scope = report.scope
    words = [f"--api {api}" for api in scope.apis] + [f"--effort {scope.effort}", f"--seed {report.seed}"]
    words += [f"--operation {name}" for name in scope.operations]
    words += [f"--rule {shlex.quote(glob)}" for glob in scope.rules] + [
        f"--skip {shlex.quote(glob)}" for glob in scope.skip
    ]
    optional = [
        (f"--phase {scope.phase}", scope.phase),
        ("--strict", scope.strict),
        (f"--fail-on {scope.fail_on}", scope.fail_on != "wording"),
        (f"--limits {scope.limits}", scope.limits != "documented"),
        ("--shard {}/{}".format(*scope.shard or (1, 1)), scope.shard),
    ]
    return " ".join(words + [text for text, given in optional if given])


def work_done(report: Report) -> str:
    totals = report.totals
    return f"{count(totals.batch_requests, 'request')} judged in {totals.seconds:.1f} s"


def unjudged(report: Report) -> list[str]:
    """Each reason for which rules were not judged. Those that name a finding come first."""
    by_reason: dict[str, list[str]] = {}
    for rule in sorted(report.rules, key=lambda rule: not rule.blocked_by):
        if rule.status not in JUDGED:
            by_reason.setdefault(rule.reason, []).append(rule.id)
    lines: list[str] = []
    for reason, rules in by_reason.items():
        named = ", ".join(dict.fromkeys(rules)) if len(set(rules)) <= _MAX_NAMED else count(len(rules), "rule")
        lines.append(f"{one_line(named)} not judged: {one_line(reason)}")
    return lines
