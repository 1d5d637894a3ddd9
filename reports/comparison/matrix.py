"""A comparison in the terminal, in Markdown, and in its folder."""

import json
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ...reference.rules import SEVERITIES
from ..folder import COMPARISON, marked, swap_in
from ..render.markdown import escape, fitted, table
from ..render.pages import render
from ..render.terminal import say
from ..text import count, one_line
from . import Comparison, standings

Grids = dict[str, list[list[str]]]  # by its title, rows that have a cell for each target after their own

FILES = (COMPARISON, "comparison.html", "comparison.md")
_FAILING, _OPEN = "Rules that some target fails", "Left open, differing"
_WORST = "The worst of those that an ordinary application would meet"
CELLS = {
    "passed": "✓ pass",
    **{severity: f"✗ {severity}" for severity in SEVERITIES},
    "not-exercised": "- unjudged",
    "unsupported": "- unsupported",
}
_COLOURS = {"✓": "green", "✗": "red", "?": "yellow", "-": "dim"}
_MAX_RULES = 40  # in a terminal
_DEFECTS_NAMED = 3  # of each target
NOTES = {
    "ordinary": "An ordinary application sends plain, valid requests through an SDK, and relies on the answers.",
    "reference": "is dynacheck's own server. It follows the model by which all are judged, and is not AWS.",
    "incomplete": "A target that is incomplete, or lacks an operation, has fewer defects for that reason alone.",
    "sdk-only": "Findings that no SDK can provoke are left out.",
    "dagger": "† Every target judged on it fails, the reference aside, so the evidence is worth a second look.",
}


def write_comparison(comparison: Comparison, folder: Path) -> None:
    document = json.dumps(comparison.model_dump(mode="json"), indent=1) + "\n"
    page = render(
        "comparison.html", comparison=comparison, standings=standings, folder=folder, CELLS=CELLS, NOTES=NOTES
    )
    swap_in(folder, dict(zip(FILES, [document, marked(page), marked(_markdown(comparison))], strict=True)))


def _overview(comparison: Comparison) -> Grids:
    """What decides between targets, the most telling first."""
    grids = {
        "Defects that an ordinary application would meet": standings.families(comparison),
        "All defects, by operation": standings.operations(comparison),
        "All defects, by effect": standings.effects(comparison),
        f"Of {count(len(comparison.rules), 'rule')}": comparison.tally(),
    }
    return {title: [[label, *map(str, cells)] for label, cells in rows.items()] for title, rows in grids.items()}


def _worst_defects(comparison: Comparison) -> list[str]:
    """Each with the finding that shows it."""
    return [
        f"{name}: {one_line(finding.summary)} ({finding.id})"
        for name, report in comparison.targets.items()
        for finding in standings.ordinary(report)[:_DEFECTS_NAMED]
    ]


def _failing_rules(comparison: Comparison) -> list[list[str]]:
    """The worst first."""
    several_apis, rows = len({row.api for row in comparison.rules}) > 1, list[list[str]]()
    for row in sorted(comparison.rules, key=lambda row: SEVERITIES.index(row.severity)):
        if row.failing:
            rule = (f"{row.api}/{row.id}" if several_apis else row.id) + (" †" if row.all_disagree else "")
            rows.append([rule, *(CELLS[row.cell(name)] for name in comparison.targets)])
    return rows


def _open_questions(comparison: Comparison) -> list[list[str]]:
    return [
        [question, *(given.get(name, "").removesuffix("Exception") for name in comparison.targets)]
        for question, given in comparison.open_differences.items()
    ]


def _remarks(comparison: Comparison) -> list[str]:
    remarks = [NOTES["ordinary"], *(f"{name} {NOTES['reference']}" for name in comparison.references)]
    if comparison.sdk_only:
        remarks.append(NOTES["sdk-only"])
    if any(row.all_disagree for row in comparison.rules):
        remarks.append(NOTES["dagger"])
    if change := comparison.change:
        remarks.append(f"From the first report to the second: {standings.progress(comparison, change)}.")
        groups = [("Fixed", change.fixed), ("Regressed", change.regressed), ("Judged in only one", change.unchecked)]
        remarks += [f"{label}: {id}" for label, ids in groups for id in ids]
    return remarks


def print_comparison(console: Console, comparison: Comparison, folder: Path | None, verbose: bool = False) -> None:
    """The most telling comes last, since the end of the output is what stays on the screen."""
    rules = _failing_rules(comparison)
    cut = f"Worst {_MAX_RULES} of {len(rules)} failed rules" if rules[_MAX_RULES:] else _FAILING
    details = {_OPEN: _open_questions(comparison), _FAILING: rules} if verbose else {cut: rules[:_MAX_RULES]}
    for title, rows in [*details.items(), *reversed(_overview(comparison).items())]:
        if not rows:
            continue
        grid = Table(box=None, pad_edge=False)
        for heading in (title, *comparison.headings):
            grid.add_column(Text(one_line(heading)), overflow="fold")
        for row in rows:
            grid.add_row(*(Text(one_line(cell), _COLOURS.get(cell[:1], "")) for cell in row))
        console.print(grid, "")
    if worst := _worst_defects(comparison):
        say(console, f"{_WORST}:", "bold")
        say(console, "".join(f"  {line}\n" for line in worst))
    for remark in _remarks(comparison):
        say(console, remark)
    for warning in comparison.warnings:
        say(console, one_line(warning), "yellow")
    if folder:
        say(console, f"Each request, with every target's answer: {folder / FILES[1]}", "dim")


def _markdown(comparison: Comparison) -> str:
    blocks = [
        "## dynacheck: " + ", ".join(map(escape, comparison.targets)),
        *(f"> {escape(text)}" for text in comparison.warnings),
    ]
    grids = _overview(comparison) | {_FAILING: _failing_rules(comparison), _OPEN: _open_questions(comparison)}
    tables = [
        table(map(escape, [title, *comparison.headings]), (map(escape, row) for row in rows))
        for title, rows in grids.items()
        if rows
    ]
    if worst := _worst_defects(comparison):
        tables.insert(1, f"{_WORST}:\n\n" + "\n".join(f"- {escape(line)}" for line in worst))
    return fitted(blocks, [*tables, *map(escape, _remarks(comparison))], FILES[1])
