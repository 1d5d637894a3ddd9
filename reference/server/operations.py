"""The operations beside the batches: which members each implements, and their older spelling in API 2011-12-05."""

from collections.abc import Callable
from dataclasses import dataclass

from ..dialects import V2011, V2012
from ..dialects.v2011 import ELEMENTS, KEY, UNITS
from ..documents import Object, member
from ..model import shapes
from ..model.batch import Batch
from ..tables import Table
from . import catalogue, items
from .batches import Executor
from .store import Refusal


@dataclass(frozen=True)
class Operation:
    run: Callable[[Executor, Object, Batch], Object]
    members: shapes.Structure
    members_2011: shapes.Structure
    reads: bool = False


_NAME: shapes.Structure = {"TableName": "String"}
_METERED: shapes.Structure = {**_NAME, "ReturnConsumedCapacity": "String"}
_OLD: shapes.Structure = {**_NAME, "ReturnValues": "String"}
_NAMES: shapes.Structure = {**_NAME, "AttributesToGet": shapes.ListOf("String")}
_LIST: shapes.Structure = {"Limit": "Integer", "ExclusiveStartTableName": "String"}
_SCAN: shapes.Structure = {
    "Limit": "Integer",
    "ExclusiveStartKey": shapes.ITEM,
    "IndexName": "String",
    "Select": "String",
}
_CREATE_2011: shapes.Structure = {
    **_NAME,
    "KeySchema": dict.fromkeys(ELEMENTS, catalogue.ATTRIBUTE),
    "ProvisionedThroughput": catalogue.THROUGHPUT,
}

OPERATIONS = {
    "CreateTable": Operation(
        lambda on, body, _: catalogue.create_table(on.store, body), catalogue.CREATE, _CREATE_2011
    ),
    "DescribeTable": Operation(lambda on, body, _: catalogue.describe_table(on.store, body), _NAME, _NAME),
    "DeleteTable": Operation(lambda on, body, _: catalogue.delete_table(on.store, body), _NAME, _NAME),
    "ListTables": Operation(lambda on, body, _: catalogue.list_tables(on.store, body), _LIST, _LIST),
    "PutItem": Operation(items.write_item, {**_METERED, **_OLD, "Item": shapes.ITEM}, {**_OLD, "Item": shapes.ITEM}),
    "DeleteItem": Operation(items.write_item, {**_METERED, **_OLD, "Key": shapes.ITEM}, {**_OLD, "Key": KEY}),
    "GetItem": Operation(
        items.get_item,
        {**_METERED, **shapes.SELECTION, "Key": shapes.ITEM},
        {**_NAMES, "Key": KEY, "ConsistentRead": "Boolean"},
        reads=True,
    ),
    "Scan": Operation(
        items.scan,
        {**_METERED, **shapes.SELECTION, **_SCAN},
        {**_NAMES, "Limit": "Integer", "ExclusiveStartKey": KEY, "Count": "Boolean"},
        reads=True,
    ),
}


def perform(executor: Executor, dialect: V2012, body: Object, batch: Batch) -> Object:
    operation = OPERATIONS[batch.operation]
    members = operation.members_2011 if isinstance(dialect, V2011) else operation.members
    # Skipping a member, as AWS does with unknown ones, could change the result without a word.
    if foreign := [name for name, value in body.items() if name not in members and value is not None]:
        raise Refusal(f"dynacheck's server does not implement {foreign[0]} in {batch.operation}")
    body = shapes.read(body, members, batch)
    if unreadable := [objection for objection in batch.objections if objection.certain]:
        raise Refusal(unreadable[0].message, unreadable[0].code)
    batch = Batch(batch.api, batch.limits, "BatchGetItem" if operation.reads else "BatchWriteItem")
    if not isinstance(dialect, V2011):
        return operation.run(executor, body, batch)
    stored = executor.store.tables.get(body.get("TableName", ""))
    table = stored.definition if stored else None
    return _older(operation.run(executor, _modern(body, dialect, table), batch), dialect, table)


def _modern(body: Object, dialect: V2011, table: Table | None) -> Object:
    modern = body | {name: dialect.name_key(body[name], table) for name in ("Key", "ExclusiveStartKey") if name in body}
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
        answer["LastEvaluatedKey"] = dialect.spell_key(answer["LastEvaluatedKey"], table)
    for name in answer.keys() & {"Table", "TableDescription"}:
        described = answer[name]
        attributes = {attribute["AttributeName"]: attribute for attribute in described["AttributeDefinitions"]}
        key = [attributes[element["AttributeName"]] for element in described["KeySchema"]]
        kept = ("TableName", "TableStatus", "CreationDateTime", "ProvisionedThroughput", "ItemCount", "TableSizeBytes")
        answer[name] = {member: described[member] for member in kept} | {
            "KeySchema": dict(zip(ELEMENTS, key, strict=False))
        }
    return answer
