"""Which findings are one defect. This is a guess for the reader's sake: the gate never rests on it.

Each finding names a cause. Two causes are one if the target refuses valid requests for both in the same words, or if
the case of each provoked the other when it was sent through that one's operation.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from ...reference.deviations import Symptom
from ...reference.documents import walk
from ...reference.lists import by_key
from ..files import Record
from ..finding import Finding
from ..text import count
from .causes import cause_of, is_of_the_handler, lacks_check, language_of, own_cause_of, shared_rule
from .ranking import rank

# These come with many causes, and so tell none.
_STOCK_MESSAGES = re.compile(
    r"(?i)internal|conditional request failed|transaction cancell?ed|document path provided|incorrect data type"
    r"|attribute that does not exist|does not match the schema"
)


class Group(Record):
    """A defect: the findings that a maintainer would fix at once."""

    id: str = ""
    title: str = ""
    findings: list[str]


def group(findings: Sequence[Finding]) -> list[Group]:
    """Every defect, the worst first, each with its worst finding first. Of equally bad ones, the largest leads."""
    findings = sorted(findings, key=lambda one: (rank(one), len(one.scenario.signature.traits), len(one.id), one.id))
    causes = _causes(findings)
    ids = _ids(findings, causes)
    defects = by_key(findings, lambda one: one.defect or ids[causes[one.id]])
    ranked = sorted(defects.items(), key=lambda defect: (rank(defect[1][0]), -len(defect[1]), defect[0]))
    return [Group(id=id, title=_title(members), findings=[one.id for one in members]) for id, members in ranked]


def _causes(findings: Sequence[Finding]) -> dict[str, str]:
    """By the finding's id. If another operation makes a check, then each one that does not has a defect of its own."""
    causes = {one.id: cause_of(one) for one in findings}
    failing = {(causes[one.id], one.operation) for one in findings}
    unchecked, answers = list(filter(lacks_check, findings)), dict[tuple[str, str], set[bool]]()

    def is_made_elsewhere(one: Finding) -> bool:
        return any(not provoked and (causes[one.id], other) not in failing for other, provoked in one.kin.items())

    for one in unchecked:
        if one.kin:
            answers.setdefault((causes[one.id], one.operation), set()).add(is_made_elsewhere(one))
    # A case that no other operation could carry goes with its neighbours, if they agree.
    own = [one for one in unchecked if is_made_elsewhere(one) or answers.get((causes[one.id], one.operation)) == {True}]
    return causes | {one.id: own_cause_of(one) for one in own}


def _ids(findings: Sequence[Finding], causes: dict[str, str]) -> dict[str, str]:
    """By cause. Linked causes go by the name of most of their findings, which fixing a few of them does not change."""
    members = by_key(findings, lambda one: causes[one.id])
    linked = {cause: {cause} for cause in members}
    shared = [one for one in findings if causes[one.id] == cause_of(one)]
    for first, second in (*_said_alike(shared), *_provoking_each_other(shared)):
        joined = linked[causes[first]] | linked[causes[second]]
        linked |= dict.fromkeys(joined, joined)

    def id_of(cause: str) -> str:
        everyone = [one for other in linked[cause] for one in members[other]]
        nearest, known = ([one.defect for one in some if one.defect] for some in (members[cause], everyone))
        votes = Counter(nearest or known or [causes[one.id] for one in everyone])
        return min(votes, key=lambda name: (-votes[name], name))

    return {cause: id_of(cause) for cause in linked}


def _said_alike(findings: Sequence[Finding]) -> Iterator[tuple[str, str]]:
    first_to_say: dict[tuple[str, str, str], str] = {}
    for one in findings:
        if message := _message(one):
            yield one.id, first_to_say.setdefault((one.api, language_of(one), message), one.id)


def _provoking_each_other(findings: Sequence[Finding]) -> list[tuple[str, str]]:
    """One way is not enough: any case provokes what is wrong with every request of the other operation."""
    tried = (one for one in findings if one.kin and not is_of_the_handler(one))
    by_kind = by_key(tried, lambda one: (one.api, one.operation, one.scenario.signature.rule))
    provoked = {
        (one.id, other.id)
        for one in chain(*by_kind.values())
        for signature in chain(*one.kin.values())
        for other in by_kind.get((one.api, signature.operation, signature.rule), ())
        if other.scenario.signature.explains(signature)
    }
    return [(first, second) for first, second in provoked if (second, first) in provoked]


def _message(finding: Finding) -> str:
    """With which the target turned a valid request down, if that says anything."""
    signature = finding.scenario.signature
    if signature.context is not None or signature.symptom not in (Symptom.REFUSED, Symptom.SERVER_ERROR):
        return ""
    texts = (text for path, text in walk(finding.reply) if path[-1:] in (("message",), ("Message",)))
    telling = next((text for text in texts if isinstance(text, str) and not _STOCK_MESSAGES.search(text)), "")
    return re.sub(r"[0-9]+", "0", telling)


def _title(members: Sequence[Finding]) -> str:
    """Its worst finding's summary, which must not pass for all that is missing."""
    lead = members[0]
    others = {shared_rule(one) for one in members if lacks_check(one) and one.known == lead.known} - {shared_rule(lead)}
    if lacks_check(lead) and others:
        return f"{lead.summary} Likewise for {count(len(others), 'related check')}."
    return lead.summary
