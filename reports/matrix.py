"""A comparison in the terminal, in Markdown, and in its folder."""

import json
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..reference.rules import SEVERITIES
from .comparison import Comparison, Row
from .files import write_atomically
from .folder import claim, write_signed
from .markdown import escape, fitted, table
from .pages import render
from .terminal import say
from .text import one_line

FILES = ("comparison.json", "comparison.html", "comparison.md")
CELLS = {
    "passed": "✓ pass",
    "failed": "✗ FAIL",
    "known": "✗ known",
    "not-exercised": "- unjudged",
    "unsupported": "- unsupported",
}
_ALL_DISAGREE = (
    "† Every target but the reference disagrees with the model here, so the evidence is worth a second look."
)


def write_comparison(comparison: Comparison, folder: Path) -> None:
    claim(folder, FILES)
    write_atomically(folder / FILES[0], json.dumps(comparison.model_dump(mode="json"), indent=1) + "\n")
    write_signed(folder / FILES[1], render("comparison.html", comparison=comparison, CELLS=CELLS))
    write_signed(folder / FILES[2], _markdown(comparison))


def _score_rows(comparison: Comparison) -> list[list[str]]:
    reports = comparison.targets
    scored = [[severity, *(str(comparison.scores(name)[severity]) for name in reports)] for severity in SEVERITIES]
    used = [
        row
        for row, severity in zip(scored, SEVERITIES, strict=True)
        if any(comparison.scores(name)[severity].judged for name in reports)
    ]
    return [
        *used,
        ["findings", *(str(len(r.findings)) if r.verdict != "incomplete" else "incomplete" for r in reports.values())],
    ]


def _rule_row(row: Row, several_apis: bool) -> list[str]:
    return [
        (f"{row.api}/{row.id}" if several_apis else row.id) + (" †" if row.all_disagree else ""),
        *(CELLS[status] for status in row.statuses.values()),
    ]


def _tables(comparison: Comparison) -> list[tuple[str, list[list[str]]]]:
    several_apis = len({row.api for row in comparison.rules}) > 1
    differences = [
        [question, *(given.get(name, "").removesuffix("Exception") for name in comparison.targets)]
        for question, given in comparison.open_differences.items()
    ]
    tables = [
        ("Rules passed/judged", _score_rows(comparison)),
        ("Rules that some target fails", [_rule_row(row, several_apis) for row in comparison.rules if row.failing]),
        ("Left open, differing", differences),
    ]
    return [(title, rows) for title, rows in tables if rows]


def _remarks(comparison: Comparison) -> list[str]:
    remarks = [_ALL_DISAGREE] * any(row.all_disagree for row in comparison.rules)
    if change := comparison.change:
        remarks.append(
            f"From the first report to the second: {len(change.fixed)} fixed, {len(change.regressed)} regressed."
        )
        groups = [("Fixed", change.fixed), ("Regressed", change.regressed), ("Judged in only one", change.unchecked)]
        remarks += [f"{label}: {id}" for label, ids in groups for id in ids]
    return remarks


def print_comparison(console: Console, comparison: Comparison, folder: Path) -> None:
    for title, rows in reversed(_tables(comparison)):
        grid = Table(box=None, pad_edge=False)
        for heading in (title, *comparison.targets):
            grid.add_column(Text(one_line(heading)), overflow="fold")
        for row in rows:
            grid.add_row(
                *(Text(one_line(cell), {"✓": "green", "✗": "red", "-": "dim"}.get(cell[:1], "")) for cell in row)
            )
        console.print(grid, "")
    for remark in _remarks(comparison):
        say(console, remark)
    for warning in comparison.warnings:
        say(console, one_line(warning), "yellow")
    say(console, f"Each request, with every target's answer: {folder / FILES[1]}", "dim")


def _markdown(comparison: Comparison) -> str:
    blocks = [
        "## dynacheck: " + ", ".join(map(escape, comparison.targets)),
        *(f"> {escape(text)}" for text in comparison.warnings),
    ]
    tables = [
        table(map(escape, [title, *comparison.targets]), (map(escape, row) for row in rows))
        for title, rows in _tables(comparison)
    ]
    return fitted(blocks, [*tables, *map(escape, _remarks(comparison))], FILES[1])
