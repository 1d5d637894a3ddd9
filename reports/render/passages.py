"""One finding in full, as labelled passages that each format lays out in its own way."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, Protocol

from ...reference.deviations import Moment
from ...reference.documents import Json
from ...reference.rules import client
from ...reference.tables import Attribute, Index, Table
from ..case import Case, Script
from ..defects.news import labels
from ..finding import About, Finding
from ..text import bracketed, count, one_line, pretty, visible
from .difference import LEGEND, marked

_STEPS_OF_A_RACE = 4
_SYMBOLS = {
    r"@[a-z]\b": "@a is a table that dynacheck creates",
    r"@missing": "@missing is a table that does not exist",
    r"(?<!-)arn:@": "arn:@a is the ARN of @a",
    r"index-arn:@": "index-arn:@a is the ARN of an index on @a",
    r"far-arn:@": "far-arn:@a is the ARN of @a in another region",
    r"@longest": "@longest is an absent table whose name has 255 characters",
    r"@too-long": "@too-long is a table name of 256 characters",
    r"@too-short": "@too-short is a table name of 2 characters",
    r"@spaced": "@spaced is a table name with a space",
    r"@accented": "@accented is a table name with an é",
    r"\$\{.+?\*\d+\}": "${x*3} stands for xxx",
}


class Passage(NamedTuple):
    label: str
    text: str
    kind: Literal["prose", "json", "marked", "verbatim"] = "prose"  # each line of a marked one starts with its mark


class Sides(Protocol):
    """What a target did, beside what was expected of it."""

    about: About
    expected: Json
    actual: Json
    reply: Json
    output: str


def story(case: Case, width: int = 100) -> list[Passage]:
    """A case's tables, what they hold, and its requests."""
    tables = [Passage(f"Table {symbol}", _describe(table)) for symbol, table in case.tables.items()]
    given = [Passage(f"Stored in {symbol}", pretty(items, width), "json") for symbol, items in case.given.items()]
    steps = case.steps[:_STEPS_OF_A_RACE] if case.mode == "race" else case.steps
    return tables + given + [Passage(step.operation, pretty(step.body, width), "json") for step in steps]


def origin(finding: Finding, width: int) -> list[Passage]:
    """The application's own request, if a watch found it."""
    if not (sent := finding.sent):
        return []
    seen = f"In {count(sent.times, 'request')} of the application's, such as this {sent.operation}:"
    return [Passage("Seen", seen), Passage("Its request", pretty(sent.body, width), "json")]


def explanation(cases: Iterable[Script]) -> str:
    """What the symbols in these cases stand for."""
    text = json.dumps([[list(case.tables), case.given, [step.body for step in case.steps]] for case in cases])
    met = [meaning for pattern, meaning in _SYMBOLS.items() if re.search(pattern, text)]
    return f"In requests, {'; '.join(met)}." if met else ""


def outcome(sides: Sides, width: int) -> list[Passage]:
    """The whole reply, with the difference marked in it or else after it."""
    found: list[Passage] = []
    label = "Reply"
    if sides.actual != sides.reply:
        found = [Passage("Reply", pretty(sides.reply, width), "json")] if sides.reply else []
        label = "Difference" if sides.about == "reply" else "Items"
    found.append(Passage(label, marked(sides.expected, sides.actual, width - 2), "marked"))
    if sides.output:
        found.append(Passage("Its last output", sides.output, "verbatim"))
    return found


def in_order(timeline: Sequence[Moment]) -> list[Moment]:
    return sorted(timeline, key=lambda moment: (moment.sent, moment.client))


def describe_moment(moment: Moment) -> str:
    when = f"{moment.sent:.1f} to {moment.answered:.1f} ms"
    return f"{when}, client {moment.client}: {one_line(moment.request)} → {one_line(moment.answer)}"


def passages(finding: Finding, width: int, command: str = "") -> list[Passage]:
    found = [Passage("Problem", one_line(finding.summary)), Passage("Rule", finding.requirement)]
    if finding.reason:
        found.append(Passage("Known because", finding.reason))
    found += origin(finding, width) + story(finding.scenario, width)
    found += [Passage("Note", remark) for remark in finding.remarks]
    if finding.timeline:
        found.append(Passage("Timeline", "\n".join(map(describe_moment, in_order(finding.timeline)))))
    found += outcome(finding, width)
    found.append(Passage("Evidence", f"{finding.evidence.grade}: {finding.evidence.url}", "verbatim"))
    if command and finding.rule not in client.IDS:
        found.append(Passage("Replay", command, "verbatim"))
    return found


def plain_finding(finding: Finding, command: str = "") -> str:
    """For JUnit, Markdown and pytest."""
    lines = [f"{finding.id} ({finding.severity}){bracketed(labels(finding))}"]
    for label, text, kind in passages(finding, 100, command):
        if kind == "marked":
            lines.append(f"{label} ({LEGEND}):\n{text}")
        else:
            lines.append(f"{label}:\n{text}" if "\n" in text else f"{label}: {text}")
    return visible("\n".join(lines))


def _describe(table: Table) -> str:
    def key(attributes: tuple[Attribute, ...]) -> str:
        return ", ".join(f"{name} {kind}" for name, kind in attributes)

    def described(index: Index) -> str:
        held = "" if index.projected is None else f" that projects only {', '.join(['the keys', *index.projected])}"
        return f"{'local' if index.local else 'global'} index {index.name} ({key(index.key)}){held}"

    throughput = ["{} read and {} write units".format(*table.throughput)] if table.throughput else []
    return "; ".join([f"key ({key(table.key)})", *map(described, table.indexes), *throughput])
