"""A report's findings as things to fix, the worst first."""

from dataclasses import dataclass

from ..reference.rules import SEVERITIES
from .document import Finding, Report
from .effects import EFFECTS, effect_of
from .text import count, one_line


@dataclass(frozen=True)
class Task:
    """One finding, or several that probably share a fix. Either all are known or none is."""

    findings: list[Finding]  # the worst first, and of those the plainest
    title: str

    @property
    def lead(self) -> Finding:
        return self.findings[0]

    @property
    def handle(self) -> str:
        return self.lead.id + (f" and {len(self.findings) - 1} more" if self.findings[1:] else "")

    @property
    def extent(self) -> str:
        operations = list(dict.fromkeys(finding.operation for finding in self.findings))
        where = ", ".join(operations) if len(operations) <= 3 else count(len(operations), "operation")
        return f"{count(len(self.findings), 'finding')} in {where}"


def work_list(report: Report) -> list[Task]:
    """What is new comes before what is known. Of equally bad tasks, the one that fixes more comes first."""
    groups = {id: group for group in report.groups for id in group.findings}
    members: dict[str, list[Finding]] = {}
    for finding in sorted(report.findings, key=lambda finding: (_badness(finding), _intricacy(finding))):
        members.setdefault(groups[finding.id].findings[0] if finding.id in groups else finding.id, []).append(finding)
    tasks = [
        Task(findings, one_line(groups[id].title if id in groups and groups[id].title else findings[0].summary))
        for id, findings in members.items()
    ]
    return sorted(tasks, key=lambda task: (_badness(task.lead), -len(task.findings)))


def _badness(finding: Finding) -> tuple[int, ...]:
    return finding.known, SEVERITIES.index(finding.severity), list(EFFECTS).index(effect_of(finding))


def _intricacy(finding: Finding) -> tuple[int, int]:
    return len(finding.scenario.signature.traits), len(finding.id)
