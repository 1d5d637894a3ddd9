"""Markdown for a pull request or a step summary."""

import re
from collections.abc import Iterable
from pathlib import PurePath

from ..reference.rules import SEVERITIES
from .document import Finding, Report
from .handles import replay_command
from .passages import RECIPE_NOTE, labels, plain_finding
from .summary import headline, options, remarks, scores, sentence, unjudged, warnings, work_done
from .text import count, one_line
from .worklist import Task, work_list

MAX_CHARACTERS = 60_000  # GitHub takes 65,536 in a comment
_ROOM_FOR_TASKS = 25_000  # characters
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
    rows = [
        [api, *(str(score) for score in scores(rule for rule in report.rules if rule.api == api).values())]
        for api in report.scope.apis
    ]
    blocks = [
        f"## {MARKS[report.verdict]} dynacheck: {escape(report.target.name)}, {report.verdict}",
        f"{escape(sentence(headline(report)))}. {work_done(report)}, with {escape(options(report))}.",
        *(f"> {escape(text)}" for text in (warnings(report) + remarks(report))[:20]),
        table(["Rules passed/judged", *SEVERITIES], rows),
        *(f"**Fixed:** `{fixed.id}`. Run again with `--update-baseline`." for fixed in report.fixed[:100]),
    ]
    tasks = work_list(report)
    if tasks:
        blocks += [f"### To fix, the worst first: {count(len(tasks), 'task')}", _task_table(tasks)]
    if reasons := unjudged(report):
        blocks.append(_folded("Not judged", "\n".join(f"- {escape(reason)}" for reason in reasons[:30])))
    # One finding of every task comes before a second of any.
    findings = [task.lead for task in tasks] + [finding for task in tasks for finding in task.findings[1:]]
    details = [_details(report, finding, folder) for finding in findings if not finding.known]
    return fitted(blocks, [f"In requests, {escape(RECIPE_NOTE)}", *details] if details else [], "report.html")


def _task_table(tasks: list[Task]) -> str:
    rows, room = list[list[str]](), _ROOM_FOR_TASKS
    for number, task in enumerate(tasks):
        marks = "".join(f" *({label})*" for label in labels(task.lead))
        row = [task.lead.severity, escape(task.title) + marks, task.handle]
        room -= len(" | ".join(row))
        if room < 0:
            rows.append(["", f"{count(len(tasks) - number, 'lesser task')} in report.html", ""])
            break
        rows.append(row)
    return table(["Severity", "Problem", "Findings that probably share the fix"], rows)


def _details(report: Report, finding: Finding, folder: PurePath) -> str:
    text = plain_finding(finding, replay_command(report, finding, folder), report.related(finding))
    return _folded(f"<code>{finding.id}</code>", fenced(text))


def _folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"
