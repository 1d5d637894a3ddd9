"""Markdown for a pull request or a step summary."""

import re
from collections.abc import Iterable
from pathlib import PurePath

from ..reference.rules import SEVERITIES
from .document import Finding, Report
from .summary import (
    RECIPE_NOTE,
    effort,
    headline,
    labels,
    options,
    plain_finding,
    remarks,
    replay_command,
    scores,
    sentence,
    warnings,
)
from .text import one_line

MAX_CHARACTERS = 60_000  # GitHub takes 65,536 in a comment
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
        f"{escape(sentence(headline(report)))}. {effort(report)}, with {escape(options(report))}.",
        *(f"> {escape(text)}" for text in (warnings(report) + remarks(report))[:20]),
        table(["Rules passed/judged", *SEVERITIES], rows),
        *(f"**Fixed:** `{fixed.id}`. Run again with `--update-baseline`." for fixed in report.fixed[:100]),
    ]
    if report.findings:
        listed = sorted(report.findings, key=lambda finding: finding.known)[:300]
        blocks.append(
            table(["Severity", "Finding", ""], ([f.severity, f"`{f.id}`", ", ".join(labels(f))] for f in listed))
        )
    details = [_details(report, finding, folder) for finding in report.findings if not finding.known]
    return fitted(blocks, [f"In requests, {escape(RECIPE_NOTE)}", *details] if details else [], "report.html")


def _details(report: Report, finding: Finding, folder: PurePath) -> str:
    body = fenced(plain_finding(finding, replay_command(report, finding, folder)))
    return f"<details><summary><code>{finding.id}</code></summary>\n\n{body}\n\n</details>"
