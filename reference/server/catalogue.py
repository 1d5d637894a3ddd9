"""CreateTable, UpdateTable, DescribeTable, DeleteTable and ListTables, in the shapes of API 2012-08-10."""

import time
from dataclasses import replace

from ..apis import MAX_GLOBAL_INDEXES, MAX_LOCAL_INDEXES
from ..documents import Json, Object, member
from ..http import NOT_FOUND, Refusal
from ..items.sizes import item_size
from ..model.attributes import INVALID
from ..model.constraints import TABLE_NAME
from ..model.shapes import ListOf, Structure
from ..tables import ARN_PREFIX, Attribute, Index, Table
from .store import Store, StoredTable

THROUGHPUT: Structure = {"ReadCapacityUnits": "Integer", "WriteCapacityUnits": "Integer"}
ATTRIBUTE: Structure = {"AttributeName": "String", "AttributeType": "String"}
_KEY_SCHEMA = ListOf({"AttributeName": "String", "KeyType": "String"})
_INDEX: Structure = {
    "IndexName": "String",
    "KeySchema": _KEY_SCHEMA,
    "Projection": {"ProjectionType": "String", "NonKeyAttributes": ListOf("String")},
    "ProvisionedThroughput": THROUGHPUT,
}
_LOCAL, _GLOBAL = "LocalSecondaryIndexes", "GlobalSecondaryIndexes"
_STREAM: Structure = {"StreamEnabled": "Boolean", "StreamViewType": "String"}
_STREAM_VIEWS = ("NEW_IMAGE", "OLD_IMAGE", "NEW_AND_OLD_IMAGES", "KEYS_ONLY")
_WITHOUT_EFFECT: Structure = {
    "Tags": "Any",
    "SSESpecification": "Any",
    "WarmThroughput": "Any",
    "TableClass": "String",
    "DeletionProtectionEnabled": "Boolean",
    "StreamSpecification": _STREAM,
}
_TABLE_CLASSES = ("STANDARD", "STANDARD_INFREQUENT_ACCESS")
_TOO_MANY_GLOBAL = f"GlobalSecondaryIndex count exceeds the per-table limit of {MAX_GLOBAL_INDEXES}"
CREATE: Structure = {
    "TableName": "String",
    "AttributeDefinitions": ListOf(ATTRIBUTE),
    "KeySchema": _KEY_SCHEMA,
    _LOCAL: ListOf(_INDEX),
    _GLOBAL: ListOf(_INDEX),
    "BillingMode": "String",
    "ProvisionedThroughput": THROUGHPUT,
    **_WITHOUT_EFFECT,
}
UPDATE: Structure = {
    "TableName": "String",
    "AttributeDefinitions": ListOf(ATTRIBUTE),
    "GlobalSecondaryIndexUpdates": ListOf({"Create": _INDEX, "Delete": {"IndexName": "String"}, "Update": "Any"}),
    "StreamSpecification": _STREAM,
}
TIME_TO_LIVE: Structure = {
    "TableName": "String",
    "TimeToLiveSpecification": {"Enabled": "Boolean", "AttributeName": "String"},
}


def require(condition: object, problem: str) -> None:
    if not condition:
        raise Refusal(INVALID + problem)


def unimplemented(what: str) -> Refusal:
    """A limit of this server's own, which must not pass for AWS's."""
    return Refusal(f"dynacheck's server does not implement {what}")


def create_table(store: Store, body: Object) -> Object:
    name = body.get("TableName", "")
    require(TABLE_NAME.fullmatch(name), "TableName must have 3 to 255 characters of [a-zA-Z0-9_.-]")
    require(body.get("TableClass", "STANDARD") in _TABLE_CLASSES, f"TableClass must be {' or '.join(_TABLE_CLASSES)}")
    if body.get("DeletionProtectionEnabled"):
        raise unimplemented("deletion protection")
    definition = _definition(body)
    if name in store.tables:
        raise Refusal(f"Table already exists: {name}", "ResourceInUseException")
    read, write = definition.throughput or (0, 0)
    description = {member: body[member] for member in body if member not in ("BillingMode", *_WITHOUT_EFFECT)} | {
        "TableArn": ARN_PREFIX + name,
        "CreationDateTime": round(time.time(), 3),
        "ProvisionedThroughput": {"ReadCapacityUnits": read, "WriteCapacityUnits": write, "NumberOfDecreasesToday": 0},
        "BillingModeSummary": {"BillingMode": "PROVISIONED" if definition.throughput else "PAY_PER_REQUEST"},
    }
    description = _with_stream(description, body.get("StreamSpecification", {}))
    table = StoredTable(name, definition, description, time.monotonic() + store.chaos.create_seconds)
    store.admit(table)
    return {"TableDescription": _describe(table)}


def update_table(store: Store, body: Object) -> Object:
    """Add or delete a global index at once, or change the stream's settings."""
    table, updates = store.find(body.get("TableName", "")), body.get("GlobalSecondaryIndexUpdates", ())
    if body.keys() == {"TableName", "StreamSpecification"}:
        table.description = _with_stream(table.description, body["StreamSpecification"])
        return {"TableDescription": _describe(table)}
    if "StreamSpecification" in body or len(updates) != 1 or list(updates[0] or ()) not in (["Create"], ["Delete"]):
        raise unimplemented("any UpdateTable but one that creates or deletes one global index, or sets the stream")
    [(verb, entry)], old = updates[0].items(), table.description
    entries = [one for one in old.get(_GLOBAL, ()) if one["IndexName"] != entry.get("IndexName")]
    exists = len(entries) < len(old.get(_GLOBAL, ()))
    if verb == "Create":
        require(not exists, "Attempting to create an index which already exists")
        if len(entries) == MAX_GLOBAL_INDEXES:
            raise Refusal(_TOO_MANY_GLOBAL, "LimitExceededException")
        entries.append(entry)
    elif not exists:
        raise Refusal(f"Requested resource not found: Index {entry.get('IndexName')}", NOT_FOUND)
    keyed = [old, *entries, *old.get(_LOCAL, ())]
    used = [member(element, "AttributeName") for one in keyed for element in one.get("KeySchema", ())]
    declared = {
        member(one, "AttributeName"): one for one in body.get("AttributeDefinitions", []) + old["AttributeDefinitions"]
    }
    new = old | {_GLOBAL: entries, "AttributeDefinitions": [one for name, one in declared.items() if name in used]}
    indexes = _definition(new | {"ProvisionedThroughput": None, "BillingMode": "PAY_PER_REQUEST"}).indexes
    table.redefine(replace(table.definition, indexes=indexes))
    table.description = {name: value for name, value in new.items() if value != []}
    return {"TableDescription": _describe(table)}


def _with_stream(description: Object, stream: Object) -> Object:
    """The settings are described, and no records are kept."""
    if not stream.get("StreamEnabled"):
        return {name: value for name, value in description.items() if name != "StreamSpecification"}
    require(stream.get("StreamViewType") in _STREAM_VIEWS, f"StreamViewType must be one of {', '.join(_STREAM_VIEWS)}")
    label = time.strftime("%Y-%m-%dT%H:%M:%S.000", time.gmtime())
    arn = f"{description['TableArn']}/stream/{label}"
    return description | {"StreamSpecification": stream, "LatestStreamLabel": label, "LatestStreamArn": arn}


def update_time_to_live(store: Store, body: Object) -> Object:
    """The setting is described, and no item expires."""
    table, setting = store.find(body.get("TableName", "")), body.get("TimeToLiveSpecification", {})
    require("Enabled" in setting and setting.get("AttributeName"), "a time to live needs Enabled and AttributeName")
    table.expires_by = setting["AttributeName"] if setting["Enabled"] else None
    return {"TimeToLiveSpecification": setting}


def describe_time_to_live(store: Store, body: Object) -> Object:
    name = store.find(body.get("TableName", "")).expires_by
    status = {"TimeToLiveStatus": "ENABLED", "AttributeName": name} if name else {"TimeToLiveStatus": "DISABLED"}
    return {"TimeToLiveDescription": status}


def describe_table(store: Store, body: Object) -> Object:
    return {"Table": _describe(store.find(body.get("TableName", "")))}


def delete_table(store: Store, body: Object) -> Object:
    table = store.find(body.get("TableName", ""))
    if not table.active:
        raise Refusal(f"Attempt to change a resource which is still in use: {table.name}", "ResourceInUseException")
    del store.tables[table.name]
    return {"TableDescription": _describe(table) | {"TableStatus": "DELETING"}}


def list_tables(store: Store, body: Object) -> Object:
    limit = body.get("Limit", 100)
    require(1 <= limit <= 100, "Limit must be between 1 and 100")
    names = sorted(name for name in store.tables if name > body.get("ExclusiveStartTableName", ""))
    return {"TableNames": names[:limit]} | ({"LastEvaluatedTableName": names[limit - 1]} if names[limit:] else {})


def _describe(table: StoredTable) -> Object:
    status = "ACTIVE" if table.active else "CREATING"
    size = sum(item_size(item).bytes for item in table.items.values())
    description = table.description | {"TableStatus": status, "ItemCount": len(table.items), "TableSizeBytes": size}
    indexes = [index | {"IndexStatus": status} for index in table.description.get(_GLOBAL, ())]
    return description | {_GLOBAL: indexes} if indexes else description


def _definition(body: Object) -> Table:
    declared = body.get("AttributeDefinitions", [])
    types = {member(entry, "AttributeName"): member(entry, "AttributeType") for entry in declared}
    require(all(types) and set(types.values()) <= {"S", "N", "B"}, "an attribute needs a name and the type S, N or B")
    key = _key(body.get("KeySchema"), types)
    indexes = [
        _index(entry, types, key, local)
        for name, local in [(_LOCAL, True), (_GLOBAL, False)]
        for entry in body.get(name, ())
    ]
    require(len({index.name for index in indexes}) == len(indexes), "indexes need distinct names")
    require(len(body.get(_LOCAL, ())) <= MAX_LOCAL_INDEXES, f"a table has up to {MAX_LOCAL_INDEXES} local indexes")
    require(len(body.get(_GLOBAL, ())) <= MAX_GLOBAL_INDEXES, _TOO_MANY_GLOBAL)
    used = set(key).union(*(index.key for index in indexes))
    require(len(used) == len(declared), "AttributeDefinitions must list exactly the attributes of the keys")
    mode, throughput = body.get("BillingMode", "PROVISIONED"), body.get("ProvisionedThroughput")
    require(mode in ("PROVISIONED", "PAY_PER_REQUEST"), "BillingMode must be PROVISIONED or PAY_PER_REQUEST")
    if mode == "PAY_PER_REQUEST":
        require(throughput is None, "ProvisionedThroughput cannot be given with PAY_PER_REQUEST")
        return Table(key, tuple(indexes))
    read, write = (member(throughput, name) or 0 for name in THROUGHPUT)
    require(0 < read < 10**12 and 0 < write < 10**12, "ReadCapacityUnits and WriteCapacityUnits must be at least 1")
    return Table(key, tuple(indexes), (read, write))


def _key(schema: list[Json] | None, types: dict[str, Json]) -> tuple[Attribute, ...]:
    roles = [member(element, "KeyType") for element in schema or ()]
    require(roles in (["HASH"], ["HASH", "RANGE"]), "a KeySchema is a HASH key, then at most one RANGE key")
    names = [member(element, "AttributeName") for element in schema or ()]
    require(len(set(names) & types.keys()) == len(names), "key attributes must be distinct and in AttributeDefinitions")
    return tuple(Attribute(name, types[name]) for name in names)


def _index(entry: Json, types: dict[str, Json], table_key: tuple[Attribute, ...], local: bool) -> Index:
    roles = [member(element, "KeyType") for element in member(entry, "KeySchema") or ()]
    if not local and len(set(roles)) < len(roles):
        raise unimplemented("index keys of several HASH or RANGE attributes")
    name, key = member(entry, "IndexName") or "", _key(member(entry, "KeySchema"), types)
    require(TABLE_NAME.fullmatch(name), "IndexName must have 3 to 255 characters of [a-zA-Z0-9_.-]")
    fits = len(key) == len(table_key) == 2 and key[0] == table_key[0]
    require(fits or not local, "a local index has the table's hash key, and both need a range key")
    kind, included = member(entry, "Projection", "ProjectionType"), member(entry, "Projection", "NonKeyAttributes")
    require(kind in ("ALL", "KEYS_ONLY", "INCLUDE"), "ProjectionType must be ALL, KEYS_ONLY or INCLUDE")
    require(bool(included) == (kind == "INCLUDE"), "NonKeyAttributes goes with the ProjectionType INCLUDE")
    return Index(name, key, local, None if kind == "ALL" else tuple(included or ()))
