"""What a rule is made of."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from ..apis import Api

Severity = Literal["data", "behaviour", "metadata", "wording"]
SEVERITIES: tuple[Severity, ...] = ("data", "behaviour", "metadata", "wording")  # the worst first
Grade = Literal["observed", "observed on another operation", "documented", "inferred"]
GRADES: tuple[Grade, ...] = ("observed", "observed on another operation", "documented", "inferred")  # strongest first
_FIRST_RELEASE = "0.1.0"


@dataclass(frozen=True)
class Evidence:
    grade: Grade
    source: str
    url: str


def elsewhere(evidence: Evidence) -> Evidence:
    """The record is of another operation than the one that is judged."""
    return replace(evidence, grade="observed on another operation")


def inferred(evidence: Evidence) -> Evidence:
    """The source lacks this input. The answer follows from what it says of others."""
    return replace(evidence, grade="inferred")


@dataclass(frozen=True)
class Variant:
    """Inputs whose evidence is not their rule's: those with any of these tags."""

    api: Api
    tags: tuple[str, ...]
    evidence: Evidence


@dataclass(frozen=True)
class Rule:
    """A rule holds in the APIs for which it has evidence. In the others, its subject is left unjudged."""

    id: str
    severity: Severity
    requirement: str
    evidence: Mapping[Api, Evidence]
    since: str  # the release that added it, so that a baseline can tell a new rule from a regression
    variants: tuple[Variant, ...] = ()
    widened: str = ""  # the release since which a default run judges more of it
    flaw: str = ""  # what it has a server refuse, in words that can follow "accepts"

    def variants_for(self, api: Api, tags: Collection[str]) -> list[Evidence]:
        """`tags` has those of a finding's traits and of its operation, and the name of its distortion."""
        return [one.evidence for one in self.variants if one.api == api and any(tag in tags for tag in one.tags)]

    def evidence_for(self, api: Api, tags: Collection[str]) -> Evidence:
        """The evidence for one finding. Of several variants that it belongs to, the weakest counts."""
        return max(self.variants_for(api, tags), key=lambda one: GRADES.index(one.grade), default=self.evidence[api])


def rule(
    id: str,
    severity: Severity,
    requirement: str,
    v2012: Evidence | None = None,
    v2011: Evidence | None = None,
    appsync: Evidence | None = None,
    *,
    since: str = _FIRST_RELEASE,
    variants: Mapping[str, Evidence] | None = None,
    widened: str = "",
    flaw: str = "",
) -> Rule:
    """`variants` maps tags, between spaces, to their evidence in API 2012-08-10. The other APIs have few records."""
    evidence: dict[Api, Evidence | None] = {"2012-08-10": v2012, "2011-12-05": v2011, "appsync": appsync}
    special = tuple(Variant("2012-08-10", tuple(tags.split()), found) for tags, found in (variants or {}).items())
    known: dict[Api, Evidence] = {api: found for api, found in evidence.items() if found}
    return Rule(id, severity, requirement, known, since, special, widened, flaw)


def refusal(id: str, flaw: str, *evidence: Evidence, more: str = "", requirement: str = "", **others: Any) -> Rule:
    """A rule that has a server refuse something. Unless its requirement is given, that says so and goes on with `more`.

    The evidence and the other arguments are those of `rule`.
    """
    return rule(id, "behaviour", requirement or f"AWS refuses {flaw}. {more}".strip(), *evidence, flaw=flaw, **others)


def added_in(release: str, rules: Iterable[Rule]) -> list[Rule]:
    """For an area that came after the first release. A rule that names its own keeps it."""
    return [replace(one, since=release) if one.since == _FIRST_RELEASE else one for one in rules]
