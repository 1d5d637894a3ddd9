"""The report in a terminal. All of it is printed as Text, which is never read as markup."""

import os
from collections import Counter
from pathlib import PurePath

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..reference.rules import SEVERITIES
from .document import Finding, Report
from .summary import (
    JUDGED,
    RECIPE_NOTE,
    effort,
    headline,
    labels,
    options,
    passages,
    remarks,
    replay_command,
    scores,
    warnings,
)
from .text import count, one_line, visible

COLOURS = {
    "data": "bold red", "behaviour": "bold yellow", "metadata": "bold cyan", "wording": "bold blue",
    "conforms": "bold green", "deviates": "bold red", "incomplete": "bold yellow",
}  # fmt: skip
_LABEL_WIDTH = 16


class Screen(Console):
    def on_broken_pipe(self) -> None:
        """A reader that has left changes neither the run nor its exit code."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


def say(console: Console, text: object = "", style: str = "") -> None:
    """Long lines are left to the terminal, so that a command can be copied whole."""
    console.print(Text(visible(text), style), soft_wrap=True)


def print_report(console: Console, report: Report, folder: PurePath) -> None:
    new = [finding for finding in report.findings if not finding.known]
    for finding in new:
        print_finding(console, finding, replay_command(report, finding, folder))
    if new:
        say(console, f"In requests, {RECIPE_NOTE}\n", "dim")
    print_summary(console, report, folder)


def print_finding(console: Console, finding: Finding, command: str | None = None) -> None:
    marks = "".join(f"  [{label}]" for label in labels(finding))
    console.print(
        Text.assemble((finding.severity.upper(), COLOURS[finding.severity]), "  ", (finding.id, "bold"), marks),
        soft_wrap=True,
    )
    for label, text in passages(finding, max(console.width - _LABEL_WIDTH - 3, 40), command):
        body = visible(text).replace("\n", "\n" + " " * (_LABEL_WIDTH + 2))
        style = {"Expected": "green", "Actual": "red"}.get(label.partition(" ")[0], "")
        console.print(
            Text.assemble((f"  {visible(label)} ".ljust(_LABEL_WIDTH + 2), "dim"), (body, style)), soft_wrap=True
        )
    console.print()


def print_summary(console: Console, report: Report, folder: PurePath) -> None:
    for fixed in report.fixed:
        say(console, f"FIXED  {fixed.id}: its case no longer shows it. Run again with --update-baseline.", "bold green")
    if any(rule.checks for rule in report.rules):
        console.print(_score_table(report))
        unjudged = Counter(rule.reason for rule in report.rules if rule.status not in JUDGED)
        for reason, number in unjudged.most_common():
            say(console, f"{count(number, 'rule')} not judged: {one_line(reason)}", "dim")
    for note in remarks(report):
        say(console, one_line(note, 2000), "dim")
    for problem in warnings(report):
        say(console, problem[:3000], "yellow")
    say(console, f"{options(report)}; {effort(report)}; reports in {folder}", "dim")
    console.print(
        Text.assemble(
            (report.verdict.upper(), COLOURS[report.verdict]), f"  {one_line(report.target.name)}: {headline(report)}"
        ),
        soft_wrap=True,
    )


def _score_table(report: Report) -> Table:
    table = Table("Passed/judged", *report.scope.apis, box=None, pad_edge=False)
    columns = [scores(rule for rule in report.rules if rule.api == api) for api in report.scope.apis]
    for severity in SEVERITIES:
        row = [column[severity] for column in columns]
        colours = ["red" if score.failed else "green" if score.judged else "dim" for score in row]
        table.add_row(severity, *map(Text, map(str, row), colours))
    return table
