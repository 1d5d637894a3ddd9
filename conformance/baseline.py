"""The findings that a team knows of, in one TOML file that reads well in a diff."""

import json
import os
import tomllib
from pathlib import Path
from typing import Annotated, Literal

import tomli_w
from packaging.version import Version
from pydantic import AfterValidator, BeforeValidator

from ..reference.documents import Json, load
from ..reference.rules import RULES, Severity
from ..reports.case import Case, FindingId
from ..reports.document import VERSION, Report
from ..reports.files import BadInput, Record, read_document, validated, write_atomically
from ..reports.text import count
from .cases import check_case
from .settings import Settings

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
    version: Annotated[str, AfterValidator(lambda text: str(Version(text)))]
    known: dict[FindingId, Known] = {}

    def in_scope(self, settings: Settings) -> list[str]:
        """The entries that a run with these settings is asked about."""
        return [
            id
            for id, entry in self.known.items()
            if entry.case.api in settings.api
            and not settings.exclusion(entry.case.api, entry.case.rule)
            and (settings.strict or entry.severity != "wording")
        ]

    def predates(self, rule: str) -> bool:
        return Version(self.version) < Version(RULES[rule].since)

    def update(self, path: Path, report: Report) -> Report:
        """Write the file anew, and return the report as it reads against that.

        An entry goes only if its case was replayed and passed, so a partial run drops nothing that it did not check.
        """
        fixed = {entry.id for entry in report.fixed}
        known = {id: entry for id, entry in self.known.items() if id not in fixed}
        for finding in report.findings:
            # What an interrupted run could not reduce may not have its final id.
            if finding.id not in known and (finding.minimal or report.verdict != "incomplete"):
                # An entry whose case passes keeps its reason if the defect has shown by another case.
                reason = self.known[finding.id].reason if finding.id in self.known else ""
                known[finding.id] = Known(
                    summary=finding.summary,
                    severity=finding.severity,
                    reason=reason,
                    intermittent=finding.intermittent,
                    case=finding.scenario,
                )
        if report.verdict != "incomplete" or known != self.known:
            Baseline(version=report.version, known=dict(sorted(known.items())))._write(path)
        findings = [
            finding.model_copy(update={"known": finding.id in known, "new_rule": False}) for finding in report.findings
        ]
        added, removed = len(known.keys() - self.known.keys()), len(self.known.keys() - known.keys())
        note = f"The baseline now has {count(len(known), 'finding')}: {added} added, {removed} removed."
        return report.model_copy(update={"findings": findings, "fixed": [], "notes": [*report.notes, note]}).concluded()

    def _write(self, path: Path) -> None:
        sections = [_HEADER + tomli_w.dumps({"format": self.format, "version": self.version})]
        for id, entry in self.known.items():
            fields = {"summary": entry.summary, "severity": entry.severity, "reason": entry.reason} | (
                {"intermittent": True} if entry.intermittent else {}
            )
            # A literal string spares the reader a backslash before every quote.
            case = (
                json.dumps(entry.case.document(), separators=(",", ":"))
                .replace("'", "\\u0027")
                .replace("\x7f", "\\u007f")
            )
            sections.append(f"[known.\"{id}\"]\n{tomli_w.dumps(fields)}case = '{case}'\n")
        write_atomically(path, "\n".join(sections))


def load_baseline(path: Path | None, updating: bool = False) -> Baseline:
    if updating and not path:
        raise BadInput("--update-baseline needs --baseline FILE")
    if updating and path:
        folder = next(parent for parent in path.resolve().parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise BadInput(f"{path} cannot be written")
    if not path or (updating and not path.exists()):
        return Baseline(version=VERSION)
    if not path.exists():
        raise BadInput(f"{path}: there is no such baseline; `dynacheck run --update-baseline` makes it")
    baseline = validated(Baseline, read_document(path, tomllib.loads), path)
    for id, known in baseline.known.items():
        check_case(known.case, f"{path}: the case of {id}")
        if known.case.id != id:
            raise BadInput(f"{path}: the entry {id} holds the case of {known.case.id}")
    return baseline
