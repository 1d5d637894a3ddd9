"""Markdown for a pull request or a step summary."""

import re
from collections.abc import Iterable
from itertools import chain
from pathlib import PurePath

from ...reference.rules import SEVERITIES
from ..defects.news import advice, changed, fixes, has_baseline, marks, worst_of
from ..defects.worklist import Defect, work_list
from ..document import Report
from ..finding import Finding
from ..handles import portable, replay_command
from ..text import count, one_line
from . import summary
from .passages import explanation, plain_finding

MAX_CHARACTERS = 60_000  # GitHub takes 65,536 in a comment
_ROOM_FOR_A_TABLE = 12_000  # characters
_MAX_LISTED = 30
MARKS = {"conforms": "✅", "deviates": "❌", "incomplete": "⚠️"}


def escape(text: object) -> str:
    """Entities, which are text in a table, in HTML and to autolinkers alike."""
    return re.sub(r"[&<>|*_`\[\]\\#~@!$]|:(?=//)|(?<=www)\.", lambda found: f"&#{ord(found[0])};", one_line(text))


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    titles = list(header)
    return "\n".join(f"| {' | '.join(row)} |" for row in [titles, ["---"] * len(titles), *rows])


def fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def fitted(blocks: list[str], optional: Iterable[str], elsewhere: str) -> str:
    """The blocks, then as many of the optional ones as there is room for."""
    room = MAX_CHARACTERS - sum(map(len, blocks))
    for block in optional:
        room -= len(block) + 2
        if room < 0:
            return "\n\n".join([*blocks, f"The rest is in {elsewhere}."]) + "\n"
        blocks.append(block)
    return "\n\n".join(blocks) + "\n"


def markdown(report: Report, folder: PurePath) -> str:
    by_api = {api: summary.scores(rule for rule in report.rules if rule.api == api) for api in report.scope.apis}
    headline, options = escape(summary.sentence(summary.headline(report))), escape(summary.options(report))
    notes = [advice(report), *summary.warnings(report), *summary.remarks(report)]
    blocks = [
        f"## {MARKS[report.verdict]} dynacheck: {escape(summary.name_of(report.target))}, {report.verdict}",
        f"{headline}. {summary.work_done(report)}, with {options}.",
        *(f"> {escape(text)}" for text in notes[:20] if text),
    ]
    defects = changed(report)
    if defects:
        what = "Worse than the baseline" if has_baseline(report) else "To fix"
        blocks += [f"### {what}: {count(len(defects), 'defect')}, the worst first", _defect_table(defects)]
    if fixed := [f"{fix.label} {fix.id}: {fix.detail}" for fix in fixes(report)] + summary.baseline_changes(report):
        blocks += ["### Since the baseline", _bullets(fixed)]
    if known := [defect for defect in work_list(report) if defect.known]:
        blocks.append(_folded(f"Known from the baseline: {count(len(known), 'defect')}", _defect_table(known)))
    rows = [[api, *map(str, scores.values())] for api, scores in by_api.items()]
    blocks.append(table(["Rules passed, of those judged", *SEVERITIES], rows))
    if reasons := summary.unjudged(report):
        blocks.append(_folded("Not judged", _bullets(reasons)))
    # One finding of every defect comes before a second of any.
    first = [(defect, worst_of(defect)) for defect in defects]
    findings = first + [(defect, other) for defect, worst in first for other in defect.new if other is not worst]
    details = (_details(report, defect, finding, portable(folder)) for defect, finding in findings)  # few will fit
    legend = escape(explanation(finding.scenario for _, finding in findings))
    return fitted(blocks, chain(filter(None, [legend]), details), "report.html")


def _defect_table(defects: list[Defect]) -> str:
    rows, room = list[list[str]](), _ROOM_FOR_A_TABLE
    for number, defect in enumerate(defects):
        title = escape(defect.title) + "".join(f" *({mark})*" for mark in marks(defect))
        row = [defect.severity, title, escape(defect.id), defect.extent]
        room -= len(" | ".join(row))
        if room < 0:
            rows.append(["", f"{count(len(defects) - number, 'milder defect')} in report.html", "", ""])
            break
        rows.append(row)
    return table(["Severity", "Defect", "Id", "Evidence"], rows)


def _bullets(texts: list[str]) -> str:
    more = [f"and {len(texts) - _MAX_LISTED} more in report.html"] if texts[_MAX_LISTED:] else []
    return "\n".join(f"- {escape(text)}" for text in texts[:_MAX_LISTED] + more)


def _details(report: Report, defect: Defect, finding: Finding, folder: PurePath) -> str:
    text = plain_finding(finding, replay_command(report, finding.id, folder))
    return _folded(f"<code>{escape(defect.id)}</code> in {finding.operation}: <code>{finding.id}</code>", fenced(text))


def _folded(title: str, body: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"
