"""The checks that both operations share: member constraints, table names and the table lookup."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from ..documents import Json, Object
from ..http import NOT_FOUND
from ..tables import State
from .batch import ENOUGH, Batch, Objection, Part, Stage, Trait, tags

TABLE_NAME = re.compile(r"[a-zA-Z0-9_.-]{3,255}")
_ARN = re.compile(r"arn:aws[a-z-]*:dynamodb:[^:]+:[^:]+:table/(.*)", re.DOTALL)
_ENUMS = {"ReturnConsumedCapacity": ("INDEXES", "TOTAL", "NONE"), "ReturnItemCollectionMetrics": ("SIZE", "NONE")}
_FAILED = "failed to satisfy constraint: "
_MAX_CLAUSES = 10

NOT_NULL = "Member must not be null"
NOT_EMPTY = "Member must have length greater than or equal to 1"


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
    return f"{len(clauses)} validation error{'s' * (len(clauses) > 1)} detected: {'; '.join(clauses)}"


def tables_of(body: Object, batch: Batch, limit: int) -> Object:
    """Check the members at the top of the request, and return RequestItems."""
    absent, empty, many, enum = (
        ("get.request-items-missing", "get.request-items-empty", "get.max-tables", "get.capacity-enum")
        if batch.reads
        else ("write.no-request-items", "write.no-tables", "write.count-tables", "write.enum")
    )
    for name, choices in _ENUMS.items():
        value = body.get(name)
        if value in choices:
            batch.options[name] = value
        elif value is not None:
            rule = "wire.enum-case" if value.upper() in choices else enum
            demand = f"Member must satisfy enum value set: [{', '.join(choices)}]"
            objection = constraint(rule, f"'{value}' at 'r{name[1:]}'", demand, Stage.CONSTRAINTS)
            batch.object(objection.tagged("metrics" if "Metrics" in name else ""))
    tables: Object | None = body.get("RequestItems")
    required = f"The requestItems parameter is required for {batch.operation}"
    if tables is None:
        batch.object(Objection(absent, required, Stage.PRESENCE, wordings=(required, NOT_NULL)))
    elif not tables:
        batch.object(constraint(empty, "at 'RequestItems'", NOT_EMPTY, Stage.PRESENCE, required))
    elif len(tables) > limit:
        batch.object(constraint(many, "at 'RequestItems'", at_most(limit), Stage.PRESENCE, ""))
    return dict(islice((tables or {}).items(), ENOUGH))


def check_counts(counts: dict[str, int], batch: Batch, limit: int) -> None:
    """`counts` has the length of each table's list."""
    empty, per_table, total, path = (
        ("get.keys-empty", "get.max-keys-table", "get.max-keys-total", "member.Keys")
        if batch.reads
        else ("write.empty-list", "write.count-per-table", "write.count-total", "member")
    )
    for label, count in counts.items():
        if not 1 <= count <= limit:
            rule, demand = (per_table, at_most(limit)) if count else (empty, NOT_EMPTY)
            batch.object(constraint(rule, f"at 'RequestItems.{label}.{path}'", demand), table=label)
    if sum(counts.values()) > limit >= max(len(counts), *counts.values()):
        batch.object(Objection(total, f"Too many items requested for the {batch.operation} call", Stage.TOTAL))


def table_name(label: str) -> str:
    return arn[1] if (arn := _ARN.fullmatch(label)) else label


def look_up(label: str, content: Json, state: State, batch: Batch) -> Part | None:
    """Add the part for this table to the batch, if there is such a table."""
    area, name = "get" if batch.reads else "write", table_name(label)
    if not TABLE_NAME.fullmatch(name):
        batch.object(_bad_name(label, batch), table=label)
    elif name not in state:
        # A name at the limit that is taken for malformed is a defect of the name check.
        traits = frozenset([Trait("longest-name", f"{area}.table-name")] if len(name) == 255 else [])
        missing = Objection(f"{area}.missing-table", "Requested resource not found", Stage.TABLE, NOT_FOUND, traits)
        batch.object(missing, table=label)
        if _may_have_bad_key(content):
            batch.object(Objection("order.among-keys", "", Stage.TABLE, certainty="unlikely"), table=label)
    else:
        if name != label:
            batch.traits.add(Trait("arn", "get.arn" if batch.reads else "write.table-arn"))
        batch.parts.append(Part(label, name, state[name].table))
        return batch.parts[-1]
    return None


def _bad_name(label: str, batch: Batch) -> Objection:
    subject, demand = f"'{json.dumps({label: '…'})}' at 'requestItems'", "Map keys must satisfy constraint: "
    if label.startswith("arn:"):
        rule = "get.arn-invalid" if batch.reads else "write.bad-arn"
        return constraint(
            rule, subject, f"{demand}[Valid resource name or resource arn must be given.]", Stage.CONSTRAINTS, ""
        )
    bounds = f"{at_most(255)}, Member must have length greater than or equal to 3"
    pattern = "Member must satisfy regular expression pattern: [a-zA-Z0-9_.-]+"
    rule = "get.table-name" if batch.reads else "write.table-name"
    objection = constraint(rule, subject, f"{demand}[{bounds}, {pattern}]", Stage.CONSTRAINTS)
    return replace(objection, traits=tags("too-short" if len(label) < 3 else "too-long" if len(label) > 255 else ""))


def _may_have_bad_key(content: Json) -> bool:
    """Without a schema, any empty or long scalar may be a key, and any nested path may lead into one."""
    text = json.dumps(content, ensure_ascii=False)
    return bool(re.search(r'"[SB]": "("|[^"]{256})|"ProjectionExpression": "[^"]*[.\[]', text))
