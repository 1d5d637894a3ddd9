"""Which findings are one defect. This is a guess for the reader's sake: the gate never rests on it."""

from collections.abc import Sequence
from itertools import count
from typing import TYPE_CHECKING

from ..reference.rules import SEVERITIES
from .effects import EFFECTS, effect_of
from .files import Record

if TYPE_CHECKING:
    from .document import Finding


class Group(Record):
    """A defect: the findings that a maintainer would fix at once."""

    id: str = ""
    title: str = ""
    findings: list[str]


def group(findings: Sequence["Finding"], judged: object = None) -> list[Group]:
    """Every defect, the worst first, each with its worst finding first. What is new comes before what is known."""
    if judged is not None:
        return []
    findings = sorted(findings, key=_rank)
    known = {_cause(finding): finding.defect for finding in reversed(findings) if finding.defect}
    taken = {finding.defect for finding in findings}
    groups: dict[str, Group] = {}
    for finding in findings:
        cause = _cause(finding)
        if not finding.defect and cause not in known:
            known[cause] = next(id for n in count(1) if (id := f"{cause}-{n}" if n > 1 else cause) not in taken)
            taken.add(known[cause])
        id = finding.defect or known[cause]
        groups.setdefault(id, Group(id=id, title=finding.summary, findings=[])).findings.append(finding.id)
    return list(groups.values())


def _cause(finding: "Finding") -> str:
    return f"{finding.rule.replace('.', '-')}-{finding.scenario.signature.symptom}"


def _rank(finding: "Finding") -> tuple[bool, int, int, int, str]:
    badness = SEVERITIES.index(finding.severity), list(EFFECTS).index(effect_of(finding))
    return finding.known, *badness, len(finding.scenario.signature.traits), finding.id
