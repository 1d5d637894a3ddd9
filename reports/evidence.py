"""The evidence for a case's own input and operation, which may be weaker than that of its rule."""

from ..reference.rules import RULES, Evidence
from .case import Case


def evidence_of(case: Case) -> Evidence:
    tags = {trait.tag for trait in case.signature.traits} | {case.steps[-1].distortion or ""}
    operation = case.operation
    found = RULES[case.rule].evidence_for(case.api, tags | {operation.tag, operation.tag.partition("-")[0]})
    is_borrowed = not operation.is_batch and not operation.is_subject_of(case.rule)
    return found.for_single(operation.name) if is_borrowed else found
