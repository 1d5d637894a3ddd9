"""The evidence for a case's own input and operation, which may be weaker than that of its rule."""

from collections.abc import Collection
from dataclasses import replace

from ..reference.operations import BY_NAME, Operation
from ..reference.rules import RULES, Evidence, Rule
from ..reference.rules.sources import is_of
from ..reference.rules.subjects import tag_of
from .case import Case

BY_TAG = {tag_of(id): rule for id, rule in RULES.items()}


def evidence_of(case: Case) -> Evidence:
    operation = case.operation
    tags = {trait.tag for trait in case.signature.traits} | {case.steps[-1].distortion or ""}
    tags |= {operation.tag, operation.tag.partition("-")[0]}
    rule = _underlying(case, tags)
    found = rule.evidence_for(case.api, tags)
    return found if operation.in_first_release else _graded(found, rule, operation)


def _underlying(case: Case, tags: Collection[str]) -> Rule:
    """A rule that stands for many flaws has records of only some. For the others, the flaw's own rule speaks."""
    rule, renamed = RULES[case.rule], case.operation.subjects.refusal_rule
    if rule.variants_for(case.api, tags):
        return rule
    return next((one for tag, one in BY_TAG.items() if tag in tags and renamed(one.id) == (rule.id, True)), rule)


def _graded(found: Evidence, rule: Rule, operation: Operation) -> Evidence:
    """What it is worth for this operation. A record that names none of its rule's operations is of them all."""
    owners = [one for one in BY_NAME.values() if one.is_subject_of(rule.id)]
    if not found.grade.startswith("observed"):
        return replace(found, grade="inferred") if operation not in owners and "Batch" in found.source else found
    if operation not in owners and is_of(found, operation.name):
        return replace(found, grade="observed")
    if operation in owners and (is_of(found, operation.name) or not any(is_of(found, one.name) for one in owners)):
        return found
    return replace(found, grade="observed on another operation")
