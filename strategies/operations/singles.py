"""PutItem, DeleteItem and GetItem. Most of their requests are a batch's last action, sent by itself."""

import re
from dataclasses import replace

from ...reference.documents import Json, is_array, is_object, member
from ...reference.items.values import Item
from ..recipes import condense
from ..scenario import Scenario, Step

_WRITES = {"PutRequest": ("PutItem", "Item"), "DeleteRequest": ("DeleteItem", "Key")}
# The rules on one action, which hold whichever operation carries it.
RULES_OF_ACTIONS = re.compile(
    r"(value|number|size)\..*|capacity\.(?!shape).*|wire\.(wrong-type|base64|null-value)"
    r"|(write|get)\.(key-.*|missing-.*|number-key|distinct-keys|table-name|empty-attribute-name)"
    r"|write\.(effect|put-replaces|delete-missing|index-.*|table-arn|bad-arn)|get\.(items|consistent-read|arn|arn-invalid|capacity.*)"
)


def get_item(symbol: str, key: Item) -> Step:
    return Step("GetItem", {"TableName": symbol, "Key": condense(key), "ConsistentRead": True})


def singly(batch: Step) -> Step | None:
    """None if the batch is malformed, or has what these operations are not judged on."""
    tables = member(batch.body, "RequestItems")
    if batch.distortion or not tables or not is_object(tables):
        return None
    options = {name: value for name, value in batch.body.items() if name != "RequestItems"}
    symbol, content = list(tables.items())[-1]
    found = _last_write(content) if is_array(content) else _last_read(content)
    if found is None or options.keys() - {"ReturnConsumedCapacity"}:
        return None
    return Step(found.operation, {"TableName": symbol, **found.body, **options})


def _last_write(requests: list[Json]) -> Step | None:
    for kind, (operation, name) in _WRITES.items():
        attributes = member(requests[-1], kind, name) if requests else None
        if is_object(attributes) and requests[-1] == {kind: {name: attributes}}:
            return Step(operation, {name: attributes})
    return None


def _last_read(entry: Json) -> Step | None:
    keys = member(entry, "Keys")
    if not keys or not is_array(keys) or not is_object(keys[-1]) or entry.keys() - {"Keys", "ConsistentRead"}:
        return None
    return Step("GetItem", {"Key": keys[-1]} | {name: value for name, value in entry.items() if name != "Keys"})


def sent_singly(batches: Scenario) -> Scenario:
    """Each batch as a single request. Steps that have no such form are dropped."""
    return replace(batches, steps=tuple(filter(None, map(singly, batches.steps))))
