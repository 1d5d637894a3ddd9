"""The operations that are used and not judged: which members each implements, and their older spelling."""

from collections.abc import Callable
from typing import NamedTuple

from ..dialects import V2011, V2012
from ..dialects.envelope import open_envelope
from ..dialects.v2011 import ELEMENTS
from ..documents import Object, member
from ..http import Refusal, Request
from ..model import shapes
from ..model.constraints import message_for
from ..model.objections import Objection, Objections
from . import catalogue
from .executor import Executor
from .store import Store


class Unjudged(NamedTuple):
    run: Callable[[Store, Object], Object]
    members: shapes.Structure
    members_2011: shapes.Structure


_NAME: shapes.Structure = {"TableName": "String"}
_LIST: shapes.Structure = {"Limit": "Integer", "ExclusiveStartTableName": "String"}
_CREATE_2011: shapes.Structure = {
    **_NAME,
    "KeySchema": dict.fromkeys(ELEMENTS, catalogue.ATTRIBUTE),
    "ProvisionedThroughput": catalogue.THROUGHPUT,
}

OPERATIONS = {
    "CreateTable": Unjudged(catalogue.create_table, catalogue.CREATE, _CREATE_2011),
    "UpdateTable": Unjudged(catalogue.update_table, catalogue.UPDATE, {}),
    "DescribeTable": Unjudged(catalogue.describe_table, _NAME, _NAME),
    "DeleteTable": Unjudged(catalogue.delete_table, _NAME, _NAME),
    "ListTables": Unjudged(catalogue.list_tables, _LIST, _LIST),
    "UpdateTimeToLive": Unjudged(catalogue.update_time_to_live, catalogue.TIME_TO_LIVE, {}),
    "DescribeTimeToLive": Unjudged(catalogue.describe_time_to_live, _NAME, {}),
}


def serve_unjudged(executor: Executor, dialect: V2012, request: Request) -> Object:
    operation, objections = OPERATIONS[request.operation], Objections(dialect.api, dialect.limits)
    body = open_envelope(request, f"{dialect.service}.{request.operation}", objections) or {}
    _refuse_for([objection for objection in objections if objection.certainty != "unlikely"])
    members = operation.members_2011 if isinstance(dialect, V2011) else operation.members
    # Skipping a member, as AWS does with unknown ones, could change the result without a word.
    if foreign := [name for name, value in body.items() if name not in members and value is not None]:
        raise catalogue.unimplemented(f"{foreign[0]} in {request.operation}")
    body = shapes.read(body, members, objections)
    _refuse_for([objection for objection in objections if objection.certain])
    if not isinstance(dialect, V2011):
        return operation.run(executor.store, body)
    return _older(operation.run(executor.store, _modern(body)))


def _refuse_for(objections: list[Objection]) -> None:
    if objections:
        raise Refusal(message_for(objections), objections[0].code, objections[0].status)


def _modern(body: Object) -> Object:
    if "KeySchema" not in body:
        return body
    roles = dict(zip(ELEMENTS, ("HASH", "RANGE"), strict=True))
    key = {role: body["KeySchema"][element] for element, role in roles.items() if element in body["KeySchema"]}
    schema = [{"AttributeName": member(attribute, "AttributeName"), "KeyType": role} for role, attribute in key.items()]
    return body | {"AttributeDefinitions": list(key.values()), "KeySchema": schema}


def _older(answer: Object) -> Object:
    for name in answer.keys() & {"Table", "TableDescription"}:
        described = answer[name]
        attributes = {attribute["AttributeName"]: attribute for attribute in described["AttributeDefinitions"]}
        key = [attributes[element["AttributeName"]] for element in described["KeySchema"]]
        kept = ("TableName", "TableStatus", "CreationDateTime", "ProvisionedThroughput", "ItemCount", "TableSizeBytes")
        answer[name] = {one: described[one] for one in kept} | {"KeySchema": dict(zip(ELEMENTS, key, strict=False))}
    return answer
