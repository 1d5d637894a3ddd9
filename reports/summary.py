"""The figures and phrases that every rendering shares, so that they cannot disagree."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath

from ..reference.rules import SEVERITIES, Severity
from ..reference.tables import Attribute, Table
from .case import Case
from .document import Finding, Report, RuleResult
from .text import count, one_line, pretty, visible

JUDGED = ("passed", "failed", "known")
RECIPE_NOTE = "${x*3} stands for xxx, and @a for a table that dynacheck creates."
# The first pattern that fits a rule's id decides.
_AREAS = {
    "appsync": "Resolver results",
    r"get\.(projection|name|attributes|mixed)": "Projections",
    r".*capacity|metrics": "Capacity and metrics",
    r".*order$|order": "Order of errors",
    "wire|sdk": "Wire protocol",
    "write": "Writes",
    "get": "Reads",
    "item": "Single items",
    "value": "Values",
    "number": "Numbers",
    "size": "Item size",
}


@dataclass(frozen=True)
class Score:
    """There is no percentage and no overall score: either would let a target gain by being judged on less."""

    passed: int
    judged: int
    unjudged: int

    @classmethod
    def of(cls, rules: Iterable[RuleResult]) -> "Score":
        statuses = [rule.status for rule in rules]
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
    return {severity: Score.of(rule for rule in listed if rule.severity == severity) for severity in SEVERITIES}


def area_of(rule: str) -> str:
    return next((area for pattern, area in _AREAS.items() if re.match(pattern, rule)), "Other")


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


def effort(report: Report) -> str:
    totals = report.totals
    return f"{count(totals.batch_requests, 'request')} judged in {totals.seconds:.1f} s"


def labels(finding: Finding) -> list[str]:
    marks = [
        ("known", finding.known),
        ("regression", finding.regression),
        ("not yet judged when the baseline was made", finding.new_rule),
        ("intermittent", finding.intermittent),
        ("not fully reduced", not finding.minimal),
    ]
    return [label for label, applies in marks if applies]


def replay_command(report: Report, finding: Finding, folder: PurePath) -> str:
    target, *flags = report.target.arguments
    return shlex.join(["dynacheck", "replay", target, _path(folder, finding), *flags])


def export_command(finding: Finding, folder: PurePath) -> str:
    return shlex.join(["dynacheck", "export", _path(folder, finding)])


def _path(folder: PurePath, finding: Finding) -> str:
    path = str(folder / "cases" / finding.scenario.filename)
    return f"./{path}" if path.startswith("-") else path


def describe_table(table: Table) -> str:
    def key(attributes: tuple[Attribute, ...]) -> str:
        return ", ".join(f"{name} {kind}" for name, kind in attributes)

    indexes = [
        f"{'local' if index.local else 'global'} index {index.name} ({key(index.key)})" for index in table.indexes
    ]
    throughput = ["{} read and {} write units".format(*table.throughput)] if table.throughput else []
    return "; ".join([f"key ({key(table.key)})", *indexes, *throughput])


def story(case: Case, width: int = 100, brief: bool = True) -> list[tuple[str, str]]:
    """A case as labelled passages: its tables, what they hold, and its requests."""
    passages = [(f"Table {symbol}", describe_table(table)) for symbol, table in case.tables.items()]
    passages += [(f"Stored in {symbol}", pretty(items, width, brief)) for symbol, items in case.given.items()]
    steps = case.steps[:4] if case.mode == "race" else case.steps
    return passages + [(step.operation, pretty(step.body, width, brief)) for step in steps]


def passages(finding: Finding, width: int, command: str | None) -> list[tuple[str, str]]:
    stored = "" if finding.about == "reply" else " items"
    return [
        ("Problem", one_line(finding.summary)),
        ("Rule", finding.requirement),
        *story(finding.scenario, width),
        *(("Note", remark) for remark in finding.remarks),
        *([("Reply", pretty(finding.reply, width))] if stored and finding.reply else []),
        (f"Expected{stored}", pretty(finding.expected, width)),
        (f"Actual{stored}", pretty(finding.actual, width)),
        *([("Its last output", finding.output)] if finding.output else []),
        ("Evidence", f"{finding.evidence.grade}: {finding.evidence.url}"),
        *([("Replay", command)] if command else []),
    ]


def plain_finding(finding: Finding, command: str | None) -> str:
    """For JUnit and pytest."""
    lines = [f"{label}: {text}" for label, text in passages(finding, 100, command)]
    return visible(
        "\n".join(
            [" ".join([f"{finding.id} ({finding.severity})", *(f"[{label}]" for label in labels(finding))]), *lines]
        )
    )
