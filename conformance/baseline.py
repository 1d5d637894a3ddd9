"""The findings that a team knows of, in one TOML file that reads well in a diff."""

import fcntl
import json
import os
import tomllib
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import tomli_w
from packaging.version import Version
from pydantic import AfterValidator, BeforeValidator

from ..reference.apis import Api
from ..reference.documents import Json, load
from ..reference.operations import Operation
from ..reference.rules import RULES, Severity
from ..reports.case import Case, FindingId
from ..reports.document import VERSION
from ..reports.files import FORMAT, BadInput, Record, read_document, resolved, validated, write_atomically
from ..reports.probes import Probes, by_job
from ..reports.signature import Signature
from .cases import check_case
from .settings import Settings

_HEADER = """\
# Known findings. `dynacheck run --update-baseline` rewrites this file.
# It keeps each `reason`, which is yours to write, and `intermittent = true`; it does not keep comments.
"""
_PLAYED = "# The sweep's requests that were judged. Each passed, unless an entry above has it among its failures.\n"


def _parsed(case: Json) -> Json:
    return load(case) if isinstance(case, str) else case


class Known(Record):
    summary: str
    severity: Severity
    reason: str = ""
    intermittent: bool = False  # its case may pass without that counting as a fix
    case: Annotated[Case, BeforeValidator(_parsed)]
    failures: Probes = frozenset()


class Baseline(Record):
    format: Literal[1, 2, 3, 4] = FORMAT
    version: Annotated[str, AfterValidator(lambda text: str(Version(text)))] = VERSION
    operations: dict[Api, list[str]] = {}  # those that the target had
    known: dict[FindingId, Known] = {}
    played: dict[Api, Probes] = {}

    def in_scope(self, settings: Settings) -> list[str]:
        """The entries that a run with these settings is asked about."""
        return [
            id
            for id, entry in self.known.items()
            if entry.case.api in settings.api
            and entry.case.operation.name in settings.scope.operations_in(entry.case.api)
            and not settings.scope.exclusion(entry.case.api, entry.case.rule)
            and (settings.strict or entry.severity != "wording")
        ]

    def explaining(self, api: Api, signature: Signature) -> list[Known]:
        return [
            entry for entry in self.known.values() if entry.case.api == api and entry.case.signature.explains(signature)
        ]

    def failures(self, api: Api) -> Probes:
        return frozenset[str]().union(*(entry.failures for entry in self.known.values() if entry.case.api == api))

    def predates(self, case: Case) -> bool:
        """Whether the case's rule or operation was not yet judged when the baseline was made."""
        rule = RULES[case.rule]
        return Version(self.version) < max(Version(rule.widened or rule.since), Version(case.operation.since))

    def had(self, api: Api, operation: Operation) -> bool:
        """Whether the target had the operation when the baseline was made.

        Format 1 lists no operations, and records a missing one as a finding about its plainest request.
        """
        if self.format > 1:
            return operation.name in self.operations.get(api, ())
        cases = [entry.case for entry in self.known.values() if entry.case.api == api]
        plainest = [case.signature for case in cases if case.operation is operation and not case.signature.traits]
        failed = any(found.context is None and found.symptom.is_fatal for found in plainest)
        return Version(operation.since) <= Version(self.version) and not failed

    def write(self, path: Path) -> None:
        sections = [_HEADER + tomli_w.dumps({"format": self.format, "version": self.version})]
        if self.operations:
            sections.append(tomli_w.dumps({"operations": dict(sorted(self.operations.items()))}))
        sections += [_section(id, entry) for id, entry in sorted(self.known.items())]
        if self.played:
            played = {api: by_job(probes) for api, probes in sorted(self.played.items())}
            sections.append(_PLAYED + tomli_w.dumps({"played": played}))
        write_atomically(path, "\n".join(sections))


def _section(id: str, entry: Known) -> str:
    fields = entry.model_dump(include={"summary", "severity", "reason"})
    if entry.intermittent:
        fields["intermittent"] = True
    # A literal string spares the reader a backslash before every quote.
    case = json.dumps(entry.case.document(), separators=(",", ":")).replace("'", "\\u0027").replace("\x7f", "\\u007f")
    failures = [f"failures.{tomli_w.dumps({job: line})}" for job, line in by_job(entry.failures).items()]
    return "".join([f'[known."{id}"]\n', tomli_w.dumps(fields), f"case = '{case}'\n", *failures])


def load_baseline(path: Path | None) -> Baseline:
    if not path:
        return Baseline()
    if not resolved(path).exists():
        raise BadInput(f"{path}: there is no such baseline; `dynacheck run --update-baseline` makes it")
    baseline = validated(Baseline, read_document(path, tomllib.loads), path)
    for id, known in baseline.known.items():
        check_case(known.case, f"{path}: the case of {id}")
        if known.case.id != id:
            raise BadInput(f"{path}: the entry {id} holds the case of {known.case.id}")
    return baseline


@contextmanager
def locked(path: Path) -> Generator[None]:
    """Keep other updates out. It locks the folder, since an update replaces the file itself."""
    folder = resolved(path).parent
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
