"""What a rule is made of."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ..apis import Api

Severity = Literal["data", "behaviour", "metadata", "wording"]
SEVERITIES: tuple[Severity, ...] = ("data", "behaviour", "metadata", "wording")  # the worst first
Grade = Literal["observed", "observed on another operation", "documented"]


@dataclass(frozen=True)
class Evidence:
    grade: Grade
    source: str
    url: str


@dataclass(frozen=True)
class Rule:
    """A rule holds in the APIs for which it has evidence. In the others, its subject is left unjudged."""

    id: str
    severity: Severity
    requirement: str
    evidence: Mapping[Api, Evidence]
    since: str  # the release that added it, so that a baseline can tell a new rule from a regression


def rule(
    id: str,
    severity: Severity,
    requirement: str,
    v2012: Evidence | None = None,
    v2011: Evidence | None = None,
    appsync: Evidence | None = None,
    since: str = "0.1.0",
) -> Rule:
    evidence: dict[Api, Evidence | None] = {"2012-08-10": v2012, "2011-12-05": v2011, "appsync": appsync}
    return Rule(id, severity, requirement, {api: found for api, found in evidence.items() if found}, since)
