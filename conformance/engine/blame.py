"""Naming a finding: which rule takes the blame for a reduced deviation, and under which variant."""

from ...reference.deviations import Deviation, Symptom
from ...reference.model.traits import Kind, Trait, Traits, most_specific
from ...reference.operations import Operation

_MAX_WORDS = 6


def blame(deviation: Deviation, operation: Operation | None) -> tuple[str, str]:
    """The rule and the variant. The deviation's suspects are the traits without which it does not occur."""
    culprit = most_specific(deviation.suspects)
    rule, words = culprit.rule if culprit else deviation.rule, _cause(culprit, deviation.suspects)
    if operation:
        words = _with_operation(words, operation, rule, deviation)
    return rule, "-".join([*words, deviation.symptom])


def _cause(culprit: Trait | None, suspects: Traits) -> list[str]:
    """The culprit, with what it meets if it is an operator or a function. Without one, the suspects."""
    if culprit is None:
        return sorted({trait.tag for trait in suspects})[:_MAX_WORDS]
    if culprit.kind is not Kind.CONSTRUCT:
        return [culprit.tag]
    operands = {trait.tag for trait in suspects if trait.kind is Kind.OPERANDS}
    return [culprit.tag, *sorted(operands - set(culprit.implies))]


def _with_operation(words: list[str], operation: Operation, rule: str, deviation: Deviation) -> list[str]:
    """With a word for the operation, where another's finding could have the same id."""
    # A batch goes by the rule that was judged. That says whether it reads or writes, whichever trait is blamed.
    if tag := operation.variant(rule, deviation.rule):
        verb = tag.partition("-")[0]
        return [tag, *(word for word in words if word != verb)]
    is_valid_batch_read = operation.unprocessed and operation.read_only and deviation.context is None
    may_be_of_a_write = deviation.symptom.is_fatal or deviation.symptom is Symptom.MISCOUNTED
    return [*words, "read"] if is_valid_batch_read and may_be_of_a_write else words
