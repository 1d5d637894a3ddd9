"""The operations that are used and not judged: which members each implements, and their older spelling."""

from collections.abc import Callable
from typing import NamedTuple

from ..dialects import V2011, V2012
from ..dialects.envelope import open_envelope
from ..dialects.v2011 import ELEMENTS, KEY, UNITS
from ..documents import Object, member
from ..http import Request
from ..model import shapes
from ..model.objections import Objections
from ..tables import Table
from . import catalogue
from .executor import Executor
from .scan import scan
from .store import Store, refuse_for

Run = Callable[[Executor, Object, Objections], Object]


class Unjudged(NamedTuple):
    run: Run
    members: shapes.Structure
    members_2011: shapes.Structure


def _on_store(run: Callable[[Store, Object], Object]) -> Run:
    return lambda executor, body, _: run(executor.store, body)


_NAME: shapes.Structure = {"TableName": "String"}
_LIST: shapes.Structure = {"Limit": "Integer", "ExclusiveStartTableName": "String"}
_SCAN: shapes.Structure = {
    **_NAME,
    **shapes.SELECTION,
    "Limit": "Integer",
    "ExclusiveStartKey": shapes.ITEM,
    "IndexName": "String",
    "Select": "String",
    "ReturnConsumedCapacity": "String",
}
_SCAN_2011: shapes.Structure = {
    **_NAME,
    "AttributesToGet": shapes.ListOf("String"),
    "Limit": "Integer",
    "ExclusiveStartKey": KEY,
    "Count": "Boolean",
}
_CREATE_2011: shapes.Structure = {
    **_NAME,
    "KeySchema": dict.fromkeys(ELEMENTS, catalogue.ATTRIBUTE),
    "ProvisionedThroughput": catalogue.THROUGHPUT,
}

OPERATIONS = {
    "CreateTable": Unjudged(_on_store(catalogue.create_table), catalogue.CREATE, _CREATE_2011),
    "UpdateTable": Unjudged(_on_store(catalogue.update_table), catalogue.UPDATE, {}),
    "DescribeTable": Unjudged(_on_store(catalogue.describe_table), _NAME, _NAME),
    "DeleteTable": Unjudged(_on_store(catalogue.delete_table), _NAME, _NAME),
    "ListTables": Unjudged(_on_store(catalogue.list_tables), _LIST, _LIST),
    "Scan": Unjudged(scan, _SCAN, _SCAN_2011),
}


def serve_unjudged(executor: Executor, dialect: V2012, request: Request) -> Object:
    operation, objections = OPERATIONS[request.operation], Objections(dialect.api, dialect.limits)
    body = open_envelope(request, f"{dialect.service}.{request.operation}", objections) or {}
    refuse_for([objection for objection in objections if objection.certainty != "unlikely"])
    members = operation.members_2011 if isinstance(dialect, V2011) else operation.members
    # Skipping a member, as AWS does with unknown ones, could change the result without a word.
    if foreign := [name for name, value in body.items() if name not in members and value is not None]:
        raise catalogue.unimplemented(f"{foreign[0]} in {request.operation}")
    body = shapes.read(body, members, objections)
    refuse_for([objection for objection in objections if objection.certain])
    if not isinstance(dialect, V2011):
        return operation.run(executor, body, objections)
    stored = executor.store.tables.get(body.get("TableName", ""))
    table = stored.definition if stored else None
    return _older(operation.run(executor, _modern(body, dialect, table), objections), dialect, table)


def _modern(body: Object, dialect: V2011, table: Table | None) -> Object:
    modern = dict(body)
    if "ExclusiveStartKey" in body:
        modern["ExclusiveStartKey"] = dialect.decode_key(body["ExclusiveStartKey"], table)
    if modern.pop("Count", False):
        modern["Select"] = "COUNT"
    if "KeySchema" not in body:
        return modern | {"ReturnConsumedCapacity": "TOTAL"}
    key = {
        role: body["KeySchema"][e]
        for e, role in zip(ELEMENTS, ("HASH", "RANGE"), strict=True)
        if e in body["KeySchema"]
    }
    schema = [{"AttributeName": member(attribute, "AttributeName"), "KeyType": role} for role, attribute in key.items()]
    return modern | {"AttributeDefinitions": list(key.values()), "KeySchema": schema}


def _older(answer: Object, dialect: V2011, table: Table | None) -> Object:
    if "ConsumedCapacity" in answer:
        answer[UNITS] = answer.pop("ConsumedCapacity")["CapacityUnits"]
    if "LastEvaluatedKey" in answer:
        answer["LastEvaluatedKey"] = dialect.encode_key(answer["LastEvaluatedKey"], table)
    for name in answer.keys() & {"Table", "TableDescription"}:
        described = answer[name]
        attributes = {attribute["AttributeName"]: attribute for attribute in described["AttributeDefinitions"]}
        key = [attributes[element["AttributeName"]] for element in described["KeySchema"]]
        kept = ("TableName", "TableStatus", "CreationDateTime", "ProvisionedThroughput", "ItemCount", "TableSizeBytes")
        answer[name] = {member: described[member] for member in kept} | {
            "KeySchema": dict(zip(ELEMENTS, key, strict=False))
        }
    return answer
