"""The evidence for a case's own input and operation, which may be weaker than that of its rule."""

import re
from collections.abc import Collection
from dataclasses import replace

from ..reference.operations import BY_NAME, Operation
from ..reference.rules import RULES, Evidence, Rule
from ..reference.rules.subjects import tag_of
from .case import Case

# How the path of a record tells which operations it is of. One that names none is of those whose rule it supports.
_OF_EVERY_WRITE = "returnvalues|returnconsumedcapacity|conditionalcheck\\."
_MARKS = {
    "PutItem": f"putitem|{_OF_EVERY_WRITE}",
    "DeleteItem": f"deleteitem|{_OF_EVERY_WRITE}",
    "UpdateItem": f"updateitem|test(update|condition|expressionsyntax)|src/expression/|{_OF_EVERY_WRITE}",
    "GetItem": "(?<!batch)(?<!transact)getitem",
    "TransactWriteItems": "transactwrite",
    "TransactGetItems": "transactget",
    "BatchExecuteStatement": "batchexecutestatement|partiqlbatch",
    "ExecuteTransaction": "executetransaction|partiqltransaction",
}


def evidence_of(case: Case) -> Evidence:
    operation = case.operation
    tags = {trait.tag for trait in case.signature.traits} | {case.steps[-1].distortion or ""}
    tags |= {operation.tag, operation.tag.partition("-")[0]}
    rule = _underlying(case, tags)
    found = rule.evidence_for(case.api, tags)
    return found if operation.is_batch else _graded(found, rule, operation)


def _underlying(case: Case, tags: Collection[str]) -> Rule:
    """A rule that stands for many flaws has records of only some. For the others, the flaw's own rule speaks."""
    rule, renamed = RULES[case.rule], case.operation.subjects.refusal_rule
    if rule.variants_for(case.api, tags):
        return rule
    return next((one for one in RULES.values() if tag_of(one.id) in tags and renamed(one.id) == (rule.id, True)), rule)


def _graded(found: Evidence, rule: Rule, operation: Operation) -> Evidence:
    """What it is worth for this operation. A rule that is no operation's own is graded for the batches."""
    owners = [one for one in BY_NAME.values() if one.is_subject_of(rule.id)]
    if not found.grade.startswith("observed"):
        return replace(found, grade="inferred") if operation not in owners and "Batch" in found.source else found
    if operation not in owners and _is_of(found, operation):
        return replace(found, grade="observed")
    if operation in owners and (_is_of(found, operation) or not any(_is_of(found, one) for one in owners)):
        return found
    return replace(found, grade="observed on another operation")


def _is_of(record: Evidence, operation: Operation) -> bool:
    mark = _MARKS.get(operation.name)
    return bool(mark and re.search(mark, record.source.replace("_", ""), re.IGNORECASE))
