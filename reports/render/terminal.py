"""The report in a terminal, the worst first. All of it is printed as Text, which is never read as markup."""

import os
import textwrap
from collections.abc import Sequence
from pathlib import PurePath

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from ..defects.news import advice, changed, fixes, has_baseline, labels, marked_title, worst_of
from ..defects.worklist import Defect, having, work_list
from ..document import Report
from ..finding import Finding
from ..handles import command, how_to_show, replay_command
from ..text import bracketed, count, one_line, visible
from .difference import LEGEND
from .passages import Passage, explanation, passages
from .summary import baseline_changes, headline, name_of, options, remarks, scores, unjudged, warnings, work_done

COLOURS = {
    "data": "bold red", "behaviour": "bold yellow", "metadata": "bold cyan", "wording": "bold blue",
    "conforms": "bold green", "deviates": "bold red", "incomplete": "bold yellow",
}  # fmt: skip
_ROWS_FOR_A_LIST, _ROWS_FOR_WARNINGS, _ROWS_FOR_DEFECTS, _ROWS_FOR_THE_WORST = 10, 20, 36, 35
_MARK_COLOURS = {"-": "green", "+": "red"}
_LABEL_WIDTH = 16
_INDENT = " " * 11


class Screen(Console):
    def on_broken_pipe(self) -> None:
        """A reader that has left changes neither the run nor its exit code."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


def say(console: Console, text: object = "", style: str = "") -> None:
    """Long lines are left to the terminal, so that a command can be copied whole."""
    console.print(Text(visible(text), style), soft_wrap=True)


def print_report(console: Console, report: Report, folder: PurePath, verbose: bool = False, saved: bool = True) -> None:
    """With a baseline, only what has changed. Every list is cut short, unless it is `verbose`."""
    page = _Page(console.width, verbose)
    coverage = page.coverage(report) if verbose or not has_baseline(report) else []
    work = page.in_full(report, report.findings, folder) if verbose else page.work(report, folder)
    _print(console, coverage + work + page.foot(report, folder, saved))


def print_findings(console: Console, report: Report, findings: Sequence[Finding], folder: PurePath) -> None:
    _print(console, _Page(console.width).in_full(report, findings, folder))


def print_finding(console: Console, finding: Finding) -> None:
    page = _Page(console.width)
    _print(console, page.finding(finding) + page.legend([finding]))


def print_line(console: Console, severity: str, id: str, text: str, marks: Sequence[str]) -> None:
    """A defect or a finding in one line, whatever the width, so that grep can find it."""
    _print(console, [Text.assemble(_label(severity), (one_line(id), "bold"), f"  {one_line(text)}{bracketed(marks)}")])


def _print(console: Console, lines: list[Text]) -> None:
    if lines:
        console.print(Text("\n").join(lines), soft_wrap=True)


class _Page:
    """Lays out lines for a terminal of some width."""

    def __init__(self, width: int, verbose: bool = False) -> None:
        self._width, self._verbose = max(width, 60), verbose

    def height(self, lines: Sequence[Text]) -> int:
        return sum(1 + max(cell_len(line.plain) - 1, 0) // self._width for line in lines)

    def coverage(self, report: Report) -> list[Text]:
        if not any(rule.checks for rule in report.rules):
            return []
        return [*_score_table(report), *self._listed(unjudged(report), "dim"), Text()]

    def work(self, report: Report, folder: PurePath) -> list[Text]:
        """The worst defect with one finding in full, then as many others as fit."""
        defects = changed(report)
        if not defects:
            return []
        worst, *others = defects
        shown = worst_of(worst)
        # The known findings of a defect would fail its replay even after what is new has been mended.
        detail = self.finding(shown, replay_command(report, shown.id if worst.in_baseline else worst.id, folder))
        room = _ROWS_FOR_THE_WORST * (3 if has_baseline(report) or shown.sent else 1)  # little else is printed
        if len(detail) > room:  # its requests go, since its end has the difference
            detail[2 : 3 - room] = [Text(f"  … `{command(folder, 'show', shown.id)}` prints it whole.", "dim")]
        what = "Worse than the baseline" if has_baseline(report) else "To fix"
        lines = [Text(f"{what}: {count(len(defects), 'defect')}." + " The worst:" * bool(others), "bold")]
        lines += [*self._defect(worst), Text(), *detail, *self.legend([shown])]
        listed: list[Text] = []
        room = _ROWS_FOR_DEFECTS if len(detail) <= _ROWS_FOR_THE_WORST else _ROWS_FOR_A_LIST
        while others and self.height(listed + (entry := self._defect(others[0]))) <= room:
            listed, others = listed + entry, others[1:]
        if listed:
            lines += [Text("The others, from worse to milder:", "bold"), *listed]
        if others:
            more = f"… and {count(len(others), 'more defect')}. `{command(folder, 'show', '--oneline')}` lists all."
            lines += self._prose(more, "bold")
        return [*lines, *self._prose(how_to_show(folder), "dim"), Text()]

    def foot(self, report: Report, folder: PurePath, saved: bool) -> list[Text]:
        lines = self._listed(list(map(str, fixes(report))), "green")
        lines += self._listed(baseline_changes(report), "dim")
        if known := sum(defect.known for defect in work_list(report)):
            listing = command(folder, "show", "--oneline")
            lines += self._prose(f"Known from the baseline: {count(known, 'defect')}. `{listing}` lists all.", "dim")
        lines += self._listed([one_line(note, 2000) for note in remarks(report)], "dim")
        lines += self._listed([text[:3000] for text in warnings(report)], "yellow", _ROWS_FOR_WARNINGS)
        where = f"The reports are in {folder}" if saved else "No report could be saved."
        lines += self._prose(f"{work_done(report)}, with {one_line(options(report))}. {where}", "dim")
        if todo := advice(report):
            lines += self._prose(todo, "bold")
        verdict, name = Text(report.verdict.upper(), COLOURS[report.verdict]), one_line(name_of(report.target))
        return [*lines, Text.assemble(verdict, f"  {name}: {one_line(headline(report), 1000)}")]

    def in_full(self, report: Report, findings: Sequence[Finding], folder: PurePath) -> list[Text]:
        lines: list[Text] = []
        for defect, own in having(report, findings):
            lines += [*self._defect(defect), Text()]
            for finding in own:
                lines += self.finding(finding, replay_command(report, finding.id, folder))
        return lines + self.legend(findings)

    def legend(self, findings: Sequence[Finding]) -> list[Text]:
        said = explanation(finding.scenario for finding in findings)
        return [*self._prose(said, "dim"), Text()] if said else []

    def finding(self, finding: Finding, replay: str = "") -> list[Text]:
        lines = [Text.assemble("  ", (finding.id, "bold"), f" ({finding.severity}){bracketed(labels(finding))}")]
        margin = 2 + max(_LABEL_WIDTH, *(len(one_line(step.operation, 30)) + 2 for step in finding.scenario.steps))
        for passage in passages(finding, self._width - margin - 1, replay):
            if passage.kind == "marked" and not finding.case:  # it is from the baseline, and has no reply
                continue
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

    def _defect(self, defect: Defect) -> list[Text]:
        room = self._width - len(_INDENT)
        first, *rest = _wrapped(marked_title(defect), room)
        output = next((finding.output for finding in defect.findings if finding.output), "")
        new = f", {len(defect.new)} of them new" if 0 < len(defect.new) < len(defect.findings) else ""
        return [
            Text.assemble(_label(defect.severity), first),
            *(Text(_INDENT + line) for line in rest),
            Text.assemble(_INDENT, (one_line(defect.id), "bold"), (f"  ({defect.extent}{new})", "dim")),
            *(Text(f"{_INDENT}| {one_line(line, room - 3)}", "dim") for line in _telling_lines(output)),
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


def _label(severity: str) -> Text:
    return Text(severity.upper().ljust(len(_INDENT)), COLOURS[severity])


def _wrapped(line: str, width: int, indent: str = "") -> list[str]:
    """Broken at spaces only."""
    return textwrap.wrap(line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False) or [""]


def _telling_lines(output: str) -> list[str]:
    """Of a dying program's output: the last that names an error, and the very last."""
    lines = [line for line in output.splitlines() if line.strip()]
    errors = [line for line in lines if any(word in line.lower() for word in ("error:", "panic", "fatal", "exception"))]
    return list(dict.fromkeys(errors[-1:] + lines[-1:]))


def _score_table(report: Report) -> list[Text]:
    lines: list[Text] = []
    for api in report.scope.apis:
        lines.append(Text(f"Rules of API {api}, by severity:", "bold"))
        for severity, score in scores(rule for rule in report.rules if rule.api == api).items():
            counts = {"passed": score.passed, "failed": score.failed, "not judged": score.unjudged}
            said = ", ".join(f"{number} {word}" for word, number in counts.items() if number) or "none"
            colour = "red" if score.failed else "green" if score.judged else "dim"
            lines.append(Text.assemble(f"  {severity:11}", (said, colour)))
    return lines
