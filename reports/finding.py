"""One way in which one operation deviates, as a report holds it."""

from typing import Any, Literal, Self

from ..reference.apis import Api
from ..reference.deviations import Moment
from ..reference.documents import Json
from ..reference.rules import RULES, Evidence, Severity
from .case import Case, FindingId
from .evidence import evidence_of
from .files import Record
from .probes import Probes
from .signature import Signature

About = Literal["reply", "stored items"]


class Sent(Record):
    """A request of a watched application's."""

    operation: str
    body: Json
    times: int  # how many of its requests showed the finding


class Finding(Record):
    id: FindingId
    api: Api
    rule: str
    severity: Severity
    summary: str
    case: str  # its file, relative to the report
    requirement: str
    evidence: Evidence
    about: About
    expected: Json
    actual: Json
    reply: Json  # to the request that shows it
    remarks: list[str] = []  # what else is needed to send that request
    minimal: bool = True  # False if reduction was cut short
    intermittent: bool = False
    known: bool = False
    reason: str = ""  # from the baseline
    new_rule: bool = False  # its rule or its operation is younger than the baseline
    regression: bool = False  # it fails a request that passed when the baseline was made, or fails it worse
    changed: bool = False  # it fails a request in another way than the baseline records, and no worse
    output: str = ""  # of a target that died, the end of what it had printed
    timeline: list[Moment] = []  # of concurrent clients, the exchanges that cannot be put in any order
    sendable: bool | None = None  # whether an SDK can send its requests; formats 1 and 2 do not say
    traits: list[str] = []  # if its case is reduced, all that sets that apart from the plainest one
    failures: Probes = frozenset()  # the failed requests that it accounts for
    defect: str = ""  # the id of the defect under which the baseline has it
    kin: dict[str, list[Signature]] = {}  # how other operations went wrong with its case; none if they were right
    sent: Sent | None = None  # if a watch found it
    scenario: Case

    @classmethod
    def of(cls, case: Case, /, **own: Any) -> Self:
        """With all that follows from its case, unless `own` says otherwise."""
        names = {"id": case.id, "api": case.api, "rule": case.rule, "case": f"cases/{case.filename}", "scenario": case}
        return cls.model_validate(
            names | {"requirement": RULES[case.rule].requirement, "evidence": evidence_of(case)} | own
        )

    @property
    def operation(self) -> str:
        return self.scenario.operation.name
