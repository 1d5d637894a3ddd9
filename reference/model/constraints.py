"""The checks on a request's own members: their constraints, its options, and its tables."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from ..actions import TableRef, table_name
from ..documents import Json, Object
from ..http import NOT_FOUND
from ..tables import State
from .objections import Objection, Objections, Stage
from .traits import ARN, LONGEST_TABLE_NAME

TABLE_NAME = re.compile(r"[a-zA-Z0-9_.-]{3,255}")
_ENUMS = {"ReturnConsumedCapacity": ("INDEXES", "TOTAL", "NONE"), "ReturnItemCollectionMetrics": ("SIZE", "NONE")}
_FAILED = "failed to satisfy constraint: "
_MAX_CLAUSES = 10

NO_TABLE = "Requested resource not found"
NOT_NULL = "Member must not be null"
NOT_EMPTY = "Member must have length greater than or equal to 1"
NAME_PATTERN = "Member must satisfy regular expression pattern: [a-zA-Z0-9_.-]+"
NAME_LENGTH = "Member must have length greater than or equal to 3"


def at_most(length: int) -> str:
    return f"Member must have length less than or equal to {length}"


def constraint(rule: str, subject: str, demand: str, stage: Stage = Stage.LENGTHS, *older: str) -> Objection:
    """AWS's old and new validators spell the subject differently, so only the demand counts as its wording."""
    return Objection(rule, f"Value {subject} {_FAILED}{demand}", stage, wordings=(demand, *older))


def message_for(objections: Sequence[Objection]) -> str:
    """What AWS says: the first objection, or every failed constraint of its stage in one message."""
    first = objections[0]
    if _FAILED not in first.message or first.stage >= Stage.VALUES:
        return first.message
    clauses = [objection.message for objection in objections if objection.stage == first.stage][:_MAX_CLAUSES]
    errors = "errors" if len(clauses) > 1 else "error"
    return f"{len(clauses)} validation {errors} detected: {'; '.join(clauses)}"


def enum_constraint(rule: str, member: str, value: str, choices: Sequence[str]) -> Objection:
    demand = f"Member must satisfy enum value set: [{', '.join(choices)}]"
    return constraint(rule, f"'{value}' at '{member[0].lower()}{member[1:]}'", demand, Stage.CONSTRAINTS)


def check_enums(body: Object, objections: Objections) -> None:
    for name, choices in _ENUMS.items():
        value = body.get(name)
        if value is not None and value not in choices:
            rule = "wire.enum-case" if value.upper() in choices else objections.subjects.enum
            objections.add(enum_constraint(rule, name, value, choices).tagged("metrics" if "Metrics" in name else ""))


def find_table(label: str, content: Json, state: State, objections: Objections, member: str) -> TableRef:
    """`member` is where the request has the label, in AWS's words. `content` is what it asks of the table."""
    name, subjects = table_name(label), objections.subjects
    if not TABLE_NAME.fullmatch(name):
        objections.add(_bad_label(label, member, objections), table=label)
    elif name not in state:
        # A name at the limit that is taken for malformed is a defect of the name check.
        traits = frozenset([LONGEST_TABLE_NAME.under(subjects.table_name)] if len(name) == 255 else [])
        missing = Objection(subjects.missing_table, NO_TABLE, Stage.TABLE, NOT_FOUND, traits)
        objections.add(missing, table=label)
        if _may_have_bad_key(content):
            objections.add(Objection("order.among-keys", "", Stage.TABLE, certainty="unlikely"), table=label)
    else:
        if name != label:
            objections.spelling.add(ARN.under(subjects.arn))
        return TableRef(label, name, state[name].table)
    return TableRef(label, name)


def bad_name(rule: str, name: str, member: str) -> Objection:
    """Of a table or an index, in a member of its own."""
    demand = NAME_LENGTH if len(name) < 3 else at_most(255) if len(name) > 255 else NAME_PATTERN
    return constraint(rule, f"'{name}' at '{member}'", demand, Stage.CONSTRAINTS)


def _bad_label(label: str, member: str, objections: Objections) -> Objection:
    is_arn = label.startswith("arn:")
    rule = objections.subjects.bad_arn if is_arn else objections.subjects.table_name
    if member == "tableName":
        objection = bad_name(rule, label, member)
    else:
        demands = f"{at_most(255)}, {NAME_LENGTH}, {NAME_PATTERN}"
        demands = "Valid resource name or resource arn must be given." if is_arn else demands
        subject = f"'{json.dumps({label: '…'})}' at '{member}'"
        objection = constraint(rule, subject, f"Map keys must satisfy constraint: [{demands}]", Stage.CONSTRAINTS)
    if is_arn:
        return replace(objection, wordings=(*objection.wordings, ""))
    return objection.tagged("too-short" if len(label) < 3 else "too-long" if len(label) > 255 else "")


def _may_have_bad_key(content: Json) -> bool:
    """Without a schema, any empty or long scalar may be a key, and any nested path may lead into one."""
    text = json.dumps(content, ensure_ascii=False)
    return bool(re.search(r'"[SB]": "("|[^"]{256})|"ProjectionExpression": "[^"]*[.\[]', text))
