"""Which findings probably share a fix. This is a guess for the reader's sake: the gate never rests on it."""

from collections import Counter
from collections.abc import Collection, Sequence

from ..reference.apis import Api
from ..reference.deviations import Symptom
from ..reference.operations import BY_NAME
from ..reference.rules import RULES
from .areas import area_of
from .case import Case
from .files import Record

# An area counts as not validated if at least so many of its checks are missing, and at least this share of them.
_FEWEST_MISSING, _SHARE_MISSING = 4, 0.75
# The checks of these have only their operation in common, and no one piece of code would add them all.
_MIXED_AREAS = {area_of(prefix) for operation in BY_NAME.values() for prefix in operation.areas}


class Group(Record):
    """A defect: the findings that a maintainer would fix at once."""

    id: str = ""
    title: str = ""
    findings: list[str]


def group(cases: Sequence[Case], judged: Collection[tuple[Api, str]]) -> list[Group]:
    """The groups of two or more, with their findings in the order given. `judged` has the rules that were."""
    titles = _unvalidated_areas(cases, judged)
    groups: dict[tuple[str, ...], Group] = {}
    for case in cases:
        area = case.api, area_of(case.rule)
        title = titles.get(area, "") if _lacks_check(case) else ""
        groups.setdefault(area if title else _cause(case), Group(findings=[], title=title)).findings.append(case.id)
    return [found for found in groups.values() if len(found.findings) > 1]


def _lacks_check(case: Case) -> bool:
    """Without a check, one invalid request is accepted, another trips up the server, and a third gets a later error."""
    signature = case.signature
    return signature.context is not None and (
        signature.symptom.is_fatal or signature.symptom in (Symptom.ACCEPTED, Symptom.WRONG_CODE)
    )


def _cause(case: Case) -> tuple[str, ...]:
    # write.key-size and get.key-size have one subject. A single word, such as "syntax", says too little for that.
    name = case.rule.partition(".")[2]
    subject = name if "-" in name else case.rule
    if _lacks_check(case):
        return case.api, subject, "unchecked"
    blamed = [trait.tag for trait in case.signature.traits if trait.rule == case.rule]
    return case.api, subject, *(blamed or [case.signature.symptom])


def _unvalidated_areas(cases: Sequence[Case], judged: Collection[tuple[Api, str]]) -> dict[tuple[str, str], str]:
    """Their titles, by API and area."""
    checks = {(api, rule) for api, rule in judged if rule in RULES and RULES[rule].flaw}
    unchecked = checks & {(case.api, case.rule) for case in cases if _lacks_check(case)}
    total, missing = (Counter((api, area_of(rule)) for api, rule in rules) for rules in (checks, unchecked))
    return {
        (api, area): f"{area}: {number} of {total[api, area]} checks for invalid requests are missing or wrong."
        for (api, area), number in missing.items()
        if area not in _MIXED_AREAS and number >= max(_FEWEST_MISSING, _SHARE_MISSING * total[api, area])
    }
