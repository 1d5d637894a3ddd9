"""A finding in one sentence."""

from ...reports.case import Signature
from ..runner import Sighting
from .phrases import phrases_for


def summary_of(sighting: Sighting, signature: Signature, id: str, is_reduced: bool) -> str:
    """The deviation's summary, with the operation and the traits that tell it from its rule's other findings."""
    summary, operation = sighting.deviation.summary, sighting.operation
    if operation not in summary:
        summary = f"{operation}: {summary}"
    if not is_reduced:
        return summary  # nobody knows which traits it needs
    _, rule, variant = id.split("/")
    if operation:
        variant = variant.removeprefix(sighting.scenario.dialect.operation(operation).variant(rule))
    tags = sorted({trait.tag for trait in signature.traits if _is_part(trait.tag, variant)})
    telling = [tag for tag in tags if not any(tag != other and _is_part(tag, other) for other in tags)]
    unsaid = [phrase for phrase in phrases_for(telling) if phrase not in summary]
    return f"{summary.removesuffix('.')} ({', '.join(unsaid)})." if unsaid else summary


def _is_part(words: str, whole: str) -> bool:
    return f"-{words}-" in f"-{whole}-"
