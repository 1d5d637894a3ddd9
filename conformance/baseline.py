"""The findings that a team knows of, in one TOML file that reads well in a diff."""

import json
import tomllib
from pathlib import Path
from typing import Annotated, Literal

import tomli_w
from pydantic import BeforeValidator, Field

from ..reference.documents import Json, load
from ..reference.rules import RULES, Severity
from ..reports.case import Case, FindingId
from ..reports.document import Report
from ..reports.files import BadInput, Record, read_with, validated, write_atomically
from .cases import check_case

_HEADER = """\
# Known findings. `dynacheck run --update-baseline` rewrites this file.
# It keeps each `reason`, which is yours to write, and `intermittent = true`; it does not keep comments.
"""


def _parsed(case: Json) -> Json:
    return load(case) if isinstance(case, str) else case


class Known(Record):
    summary: str
    severity: Severity
    reason: str = ""
    intermittent: bool = False  # its case may pass without that counting as a fix
    case: Annotated[Case, BeforeValidator(_parsed)]


class Baseline(Record):
    format: Literal[1] = 1
    version: str = Field(pattern=r"^[0-9]+(\.[0-9]+)*$")
    known: dict[FindingId, Known] = {}

    @classmethod
    def read(cls, path: Path) -> "Baseline":
        baseline = validated(cls, read_with(path, tomllib.loads), path)
        for id, known in baseline.known.items():
            check_case(known.case, f"{path}: the case of {id}")
            if known.case.id != id:
                raise BadInput(f"{path}: the entry {id} holds the case of {known.case.id}")
        return baseline

    def predates(self, rule: str) -> bool:
        return _release(self.version) < _release(RULES[rule].since)

    def updated(self, report: Report) -> "Baseline":
        """An entry goes only if its case was replayed and passed, so a partial run drops nothing unchecked."""
        fixed = {entry.id for entry in report.fixed}
        known = {id: entry for id, entry in self.known.items() if id not in fixed}
        for finding in report.findings:
            # What an interrupted run could not reduce may not have its final id.
            if finding.id not in known and (finding.minimal or report.verdict != "incomplete"):
                reason = self.known[finding.id].reason if finding.id in self.known else ""
                known[finding.id] = Known(summary=finding.summary, severity=finding.severity, reason=reason, intermittent=finding.intermittent, case=finding.scenario)
        return Baseline(version=report.version, known=dict(sorted(known.items())))

    def write(self, path: Path) -> None:
        sections = [_HEADER + tomli_w.dumps({"format": self.format, "version": self.version})]
        for id, entry in self.known.items():
            fields = {"summary": entry.summary, "severity": entry.severity, "reason": entry.reason} | ({"intermittent": True} if entry.intermittent else {})
            # A literal string spares the reader a backslash before every quote.
            case = json.dumps(entry.case.document(), separators=(",", ":")).replace("'", "\\u0027").replace("\x7f", "\\u007f")
            sections.append(f"[known.\"{id}\"]\n{tomli_w.dumps(fields)}case = '{case}'\n")
        write_atomically(path, "\n".join(sections))


def _release(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
