"""The baseline's TOML file: a few lines for each defect, for people to read and to annotate."""

from typing import Literal

import tomli_w

from ...reference.apis import Api
from ...reference.rules import Severity
from ...reports.case import FindingId
from ...reports.defects.effects import worst
from ...reports.files import FORMAT, Record
from .model import Baseline, Known, Release

_HEADER = """\
# Known defects. `dynacheck run --update-baseline` rewrites this file and the .record file beside it: commit both.
# It keeps each `reason`, which is yours to write, and `intermittent`; it does not keep comments.
"""


class Listed(Record):
    title: str
    severity: Severity
    reason: str = ""
    intermittent: bool | list[FindingId] = False  # all its findings, or these
    findings: list[FindingId]

    def is_intermittent(self, finding: str) -> bool:
        return self.intermittent if isinstance(self.intermittent, bool) else finding in self.intermittent


class Listing(Record):
    format: Literal[4]
    version: Release
    hypothesis: str = ""
    seeds: list[int] = []
    operations: dict[Api, list[str]] = {}
    defects: dict[str, Listed] = {}


def listing_text(baseline: Baseline) -> str:
    head = {"format": FORMAT, "version": baseline.version}
    explored = {"hypothesis": baseline.hypothesis, "seeds": baseline.seeds} if baseline.seeds else {}
    sections = [_HEADER + tomli_w.dumps(head | explored)]
    if baseline.operations:
        sections.append(tomli_w.dumps({"operations": dict(sorted(baseline.operations.items()))}))
    for id, entries in sorted(baseline.defects.items()):
        listed = _listed(baseline.titles.get(id, entries[0].summary), entries)
        fields = listed.model_dump(exclude=set() if listed.intermittent else {"intermittent"})
        sections.append(tomli_w.dumps({"defects": {id: fields}}))
    return "\n".join(sections)


def _listed(title: str, entries: list[Known]) -> Listed:
    intermittent = [entry.case.id for entry in entries if entry.intermittent]
    return Listed(
        title=title,
        severity=worst(entry.severity for entry in entries),
        reason=" ".join(dict.fromkeys(entry.reason for entry in entries if entry.reason)),
        intermittent=len(intermittent) == len(entries) or intermittent,
        findings=[entry.case.id for entry in entries],
    )
