"""A report's defects with their findings, the worst first."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...reference.rules import Severity
from ..document import Report
from ..finding import Finding
from ..text import count, one_line
from .effects import worst
from .grouping import group


@dataclass(frozen=True)
class Defect:
    """What a maintainer would fix once."""

    id: str
    title: str
    findings: list[Finding]  # the new ones before the known ones, and of each the worst first

    @property
    def lead(self) -> Finding:
        return self.findings[0]

    @property
    def new(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.known]

    @property
    def known(self) -> bool:
        """Whether the baseline excuses every finding."""
        return not self.new

    @property
    def in_baseline(self) -> bool:
        """If so, its new findings are further symptoms of a known defect."""
        return any(finding.known or finding.defect for finding in self.findings)

    @property
    def severity(self) -> Severity:
        """That of its worst new finding, if it has any."""
        return worst(finding.severity for finding in self.new or self.findings)

    @property
    def extent(self) -> str:
        operations = list(dict.fromkeys(finding.operation for finding in self.findings))
        where = ", ".join(operations) if len(operations) <= 3 else count(len(operations), "operation")
        return f"{count(len(self.findings), 'finding')} in {where}"


def having(report: Report, findings: Iterable[Finding]) -> list[tuple[Defect, list[Finding]]]:
    """The defects that have some of these findings, each with those."""
    ids = {finding.id for finding in findings}
    return [(one, own) for one in work_list(report) if (own := [found for found in one.findings if found.id in ids])]


def work_list(report: Report) -> list[Defect]:
    """A defect with a new finding comes before all that have none. A report of an older format is grouped anew."""
    findings = {finding.id: finding for finding in report.findings}
    return [
        Defect(one.id, one_line(one.title), [findings[id] for id in one.findings])
        for one in (report.groups if report.is_grouped else group(report.findings))
    ]
