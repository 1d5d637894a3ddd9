"""Naming a finding: which rule takes the blame for a reduced deviation, and under which variant."""

from ...reference.deviations import Deviation, Symptom
from ...reference.model.traits import Kind, most_specific
from ...reference.operations import Operation

_MAX_WORDS = 6


def blame(deviation: Deviation, operation: Operation | None) -> tuple[str, str]:
    """The rule and the variant. The deviation's suspects are the traits without which it does not occur."""
    culprit, symptom = most_specific(deviation.suspects), deviation.symptom
    words = [culprit.tag] if culprit else sorted({trait.tag for trait in deviation.suspects})[:_MAX_WORDS]
    if culprit and culprit.kind is Kind.CONSTRUCT:
        operands = (trait.tag for trait in deviation.suspects if trait.kind is Kind.OPERANDS)
        words += sorted(tag for tag in operands if tag not in culprit.implies)
    is_batch_read = operation and operation.read_only and operation.is_batch
    if operation and (tag := operation.variant(culprit.rule if culprit and not operation.is_batch else deviation.rule)):
        words = [tag, *(word for word in words if word != tag.partition("-")[0])]
    elif is_batch_read and deviation.context is None and (symptom.is_fatal or symptom is Symptom.MISCOUNTED):
        words.append("read")  # a write can have these symptoms too, and the same trait can take the blame for both
    return culprit.rule if culprit else deviation.rule, "-".join([*words, symptom])
