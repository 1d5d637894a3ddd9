"""What a baseline holds. Formats 1 to 3 are this model as one TOML file."""

from typing import Annotated

from packaging.version import Version
from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field

from ...reference.apis import Api
from ...reference.documents import Json, load
from ...reference.lists import by_key
from ...reference.operations import Operation
from ...reference.rules import RULES, Severity
from ...reports.case import Case, FindingId
from ...reports.document import VERSION
from ...reports.files import FORMAT, Format, Record
from ...reports.probes import Probes, exploration_of, job_of, united
from ...reports.signature import Signature
from ..settings import Settings

Release = Annotated[str, AfterValidator(lambda text: str(Version(text)))]


def _parsed(case: Json) -> Json:
    return load(case) if isinstance(case, str) else case


class Known(Record):
    """A known finding."""

    summary: str
    severity: Severity
    defect: str = ""  # formats 1 to 3 have none
    reason: str = ""
    intermittent: bool = False  # its case may pass without that counting as a fix
    case: Annotated[Case, BeforeValidator(_parsed)]
    failures: Probes = frozenset()


class Baseline(Record):
    format: Format = FORMAT
    version: Release = VERSION
    hypothesis: str = ""  # the version that drew the explored requests
    operations: dict[Api, list[str]] = {}  # those that the target had
    titles: dict[str, str] = {}  # of the defects
    known: dict[FindingId, Known] = {}
    # The record of requests. One that was asked and is in no gap passed, unless it is among the failures.
    asked: dict[Api, Probes] = Field(default={}, validation_alias=AliasChoices("asked", "played"))
    gaps: dict[Api, Probes] = {}
    tolerated: dict[Api, Probes] = {}  # the failures that no entry has
    # Only while the files are being repaired.
    disputed: list[str] = []  # the findings that one side of a merge conflict lacks
    stray_reasons: dict[str, str] = {}  # of the findings whose case is lost

    @property
    def exists(self) -> bool:
        return bool(self.known or self.asked)

    @property
    def defects(self) -> dict[str, list[Known]]:
        """A finding that has not been grouped yet is a defect under its own id."""
        return by_key((self.known[id] for id in sorted(self.known)), lambda entry: entry.defect or entry.case.id)

    @property
    def seeds(self) -> list[int]:
        jobs = {job_of(probe) for probes in self.asked.values() for probe in probes}
        return sorted({seed for _, seed in filter(None, map(exploration_of, jobs))})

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
        return [one for one in self.known.values() if one.case.api == api and one.case.signature.explains(signature)]

    def owners(self, api: Api) -> dict[str, Known]:
        """The entry of each failure."""
        return {failure: entry for entry in self.known.values() if entry.case.api == api for failure in entry.failures}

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

    def merged(self, other: "Baseline") -> "Baseline":
        """All that either side of a merge conflict has. The update that follows drops what has been fixed."""
        known = other.known | self.known
        for id in self.known.keys() & other.known.keys():
            ours, theirs = self.known[id], other.known[id]
            reason = " ".join(dict.fromkeys(filter(None, [ours.reason, theirs.reason])))
            known[id] = ours.model_copy(update={"reason": reason, "failures": ours.failures | theirs.failures})
        both = {
            "known": known,
            "titles": other.titles | self.titles,
            "asked": united(self.asked, other.asked),
            "disputed": sorted(self.known.keys() ^ other.known.keys()),
        }
        return self.model_copy(update=both)
