"""The report in a terminal. All of it is printed as Text, which is never read as markup.

The end of the output is what stays on the screen, so the worst comes last.
"""

import os
import textwrap
from collections.abc import Sequence
from pathlib import PurePath

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from ..reference.rules import SEVERITIES
from .difference import LEGEND
from .document import Finding, Report
from .handles import replay_command, show_command
from .passages import RECIPE_NOTE, Passage, labels, passages
from .summary import headline, options, remarks, scores, unjudged, warnings, work_done
from .text import count, one_line, visible
from .worklist import Task, work_list

COLOURS = {
    "data": "bold red", "behaviour": "bold yellow", "metadata": "bold cyan", "wording": "bold blue",
    "conforms": "bold green", "deviates": "bold red", "incomplete": "bold yellow",
}  # fmt: skip
MAX_ROWS = 135  # with the progress above it, a run stays under 150
_ROWS_FOR_A_LIST, _ROWS_FOR_WARNINGS, _ROWS_FOR_THE_WORST = 12, 40, 40
_MARK_COLOURS = {"-": "green", "+": "red"}
_LABEL_WIDTH = 16
_TASK_INDENT = " " * 11


class Screen(Console):
    def on_broken_pipe(self) -> None:
        """A reader that has left changes neither the run nor its exit code."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


def say(console: Console, text: object = "", style: str = "") -> None:
    """Long lines are left to the terminal, so that a command can be copied whole."""
    console.print(Text(visible(text), style), soft_wrap=True)


def print_report(console: Console, report: Report, folder: PurePath, verbose: bool = False) -> None:
    """In at most MAX_ROWS rows, unless it is `verbose`."""
    page = _Page(console.width, verbose)
    head, foot = page.head(report), page.foot(report, folder)
    if verbose:
        body = page.in_full(report, report.findings, folder)
    else:
        body = page.work(report, folder, MAX_ROWS - page.height(head + foot))
    _print(console, head + body + foot)


def print_findings(console: Console, report: Report, findings: Sequence[Finding], folder: PurePath) -> None:
    _print(console, _Page(console.width).in_full(report, findings, folder))


def print_finding(console: Console, finding: Finding) -> None:
    _print(console, _Page(console.width).finding(finding))


def _print(console: Console, lines: list[Text]) -> None:
    if lines:
        console.print(Text("\n").join(lines), soft_wrap=True)


class _Page:
    """Lays out lines for a terminal of some width."""

    def __init__(self, width: int, verbose: bool = False) -> None:
        self._width, self._verbose = max(width, 60), verbose

    def height(self, lines: Sequence[Text]) -> int:
        return sum(1 + max(cell_len(line.plain) - 1, 0) // self._width for line in lines)

    def head(self, report: Report) -> list[Text]:
        lines: list[Text] = []
        if any(rule.checks for rule in report.rules):
            lines += _score_table(report) + self._listed(unjudged(report), "dim")
        lines += self._listed([one_line(note, 2000) for note in remarks(report)], "dim")
        return [*lines, Text()] if lines else []

    def foot(self, report: Report, folder: PurePath) -> list[Text]:
        lines = self._listed([f"FIXED  {fixed.id}" for fixed in report.fixed], "bold green")
        if report.fixed:
            lines += self._prose("A fixed finding's case now passes. Run again with --update-baseline.", "green")
        lines += self._listed([text[:3000] for text in warnings(report)], "yellow", _ROWS_FOR_WARNINGS)
        lines += self._prose(f"{one_line(options(report))}; {work_done(report)}; reports in {folder}", "dim")
        verdict = Text(report.verdict.upper(), COLOURS[report.verdict])
        return [*lines, Text.assemble(verdict, f"  {one_line(report.target.name)}: {one_line(headline(report), 1000)}")]

    def work(self, report: Report, folder: PurePath, room: int) -> list[Text]:
        """The new findings in full if they fit, or else the worst one. Above that, as many tasks as fit."""
        tasks = work_list(report)
        new = [finding for finding in report.findings if not finding.known]
        detail = self.in_full(report, new, folder) if len(new) < room // 6 else []
        if detail and self.height(detail) <= room - (_ROWS_FOR_A_LIST if len(new) < len(report.findings) else 0):
            tasks = [task for task in tasks if task.lead.known]
        else:
            detail = self.in_full(report, [tasks[0].lead], folder) if new else []
            if self.height(detail) > min(_ROWS_FOR_THE_WORST, room // 2):
                detail = []
        return self._tasks(tasks, folder, room - self.height(detail)) + detail

    def in_full(self, report: Report, findings: Sequence[Finding], folder: PurePath) -> list[Text]:
        chosen, lines = {finding.id for finding in findings}, list[Text]()
        for task in reversed(work_list(report)):
            for finding in reversed(task.findings):
                if finding.id in chosen:
                    lines += self.finding(finding, replay_command(report, finding, folder), report.related(finding))
        return lines + self._prose(f"In requests, {RECIPE_NOTE}", "dim") if lines else []

    def finding(self, finding: Finding, command: str = "", related: Sequence[str] = ()) -> list[Text]:
        marks = "".join(f"  [{label}]" for label in labels(finding))
        lines = [
            Text.assemble((finding.severity.upper(), COLOURS[finding.severity]), "  ", (finding.id, "bold"), marks)
        ]
        margin = 2 + max(_LABEL_WIDTH, *(len(one_line(step.operation, 30)) + 2 for step in finding.scenario.steps))
        for passage in passages(finding, self._width - margin - 1, command, related):
            for number, line in enumerate(self._passage(passage, self._width - margin)):
                label = "" if number else one_line(passage.label, 30)
                lines.append(Text.assemble((f"  {label} ".ljust(margin), "dim"), line))
        return [*lines, Text()]

    def _passage(self, passage: Passage, width: int) -> list[Text]:
        lines = [Text(f"({LEGEND})", "dim")] if passage.kind == "marked" else []
        for line in visible(passage.text).split("\n"):
            if passage.kind == "verbatim":
                lines.append(Text(line))
            elif passage.kind == "prose":
                lines += map(Text, _wrapped(line, width, "  " if "\n" in passage.text else ""))
            else:
                mark = line[0] if passage.kind == "marked" else " "
                indent = mark + " " * (len(line) - len(line[1:].lstrip()) + 2)
                lines += (Text(part, _MARK_COLOURS.get(mark, "")) for part in _wrapped(line, width, indent))
        return lines

    def _tasks(self, tasks: list[Task], folder: PurePath, room: int) -> list[Text]:
        if not tasks:
            return []
        hint = [*self._prose(f"`{show_command(folder)}` prints a finding in full, and --verbose all.", "dim"), Text()]
        room -= self.height(hint) + 2  # for the heading
        lines, left = list[Text](), list(tasks)
        while left and self.height(entry := self._task(left[0])) <= room - self.height(lines):
            lines, left = entry + lines, left[1:]
        heading = f"To fix, the worst last: {count(len(tasks), 'task')}."
        if left:
            hidden = sum(len(task.findings) for task in left)
            heading += f" Not listed: the {len(left)} least, with {count(hidden, 'finding')}."
        return self._prose(heading, "bold") + lines + hint

    def _task(self, task: Task) -> list[Text]:
        lead, room = task.lead, self._width - len(_TASK_INDENT)
        first, *rest = _wrapped(task.title + "".join(f" [{label}]" for label in labels(lead)), room)
        output = next((finding.output for finding in task.findings if finding.output), "")
        below = [task.handle, *(f"| {one_line(line, room - 3)}" for line in _telling_lines(output))]
        return [
            Text.assemble((lead.severity.upper().ljust(len(_TASK_INDENT)), COLOURS[lead.severity]), first),
            *(Text(_TASK_INDENT + line) for line in rest),
            *(Text(_TASK_INDENT + line, "dim") for line in below),
        ]

    def _listed(self, texts: list[str], style: str, room: int = _ROWS_FOR_A_LIST) -> list[Text]:
        lines: list[Text] = []
        for number, text in enumerate(texts):
            entry = self._prose(text, style)
            if not self._verbose and self.height(lines + entry) > room:
                if number:
                    return [*lines, Text(f"… and {len(texts) - number} more; --verbose prints them.", style)]
                while len(entry) > 2 and self.height(entry) > room:  # a program's output tells most at its end
                    entry[1:3] = [Text("…", style)]
            lines += entry
        return lines

    def _prose(self, text: str, style: str) -> list[Text]:
        return [Text(part, style) for line in visible(text).split("\n") for part in _wrapped(line, self._width, "  ")]


def _wrapped(line: str, width: int, indent: str = "") -> list[str]:
    """Broken at spaces only."""
    return textwrap.wrap(line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False) or [""]


def _telling_lines(output: str) -> list[str]:
    """Of a dying program's output: the last that names an error, and the very last."""
    lines = [line for line in output.splitlines() if line.strip()]
    errors = [line for line in lines if any(word in line.lower() for word in ("error:", "panic", "fatal", "exception"))]
    return list(dict.fromkeys(errors[-1:] + lines[-1:]))


def _score_table(report: Report) -> list[Text]:
    lines = [Text("Passed/judged  " + "".join(api.ljust(26) for api in report.scope.apis).rstrip(), "bold")]
    columns = [scores(rule for rule in report.rules if rule.api == api) for api in report.scope.apis]
    for severity in SEVERITIES:
        line = Text(severity.ljust(15))
        for score in (column[severity] for column in columns):
            line.append(str(score).ljust(26), "red" if score.failed else "green" if score.judged else "dim")
        line.rstrip()
        lines.append(line)
    return lines
