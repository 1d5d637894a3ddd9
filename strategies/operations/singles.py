"""A batch's actions as PutItem, DeleteItem and GetItem, to be sent singly or together in a transaction."""

from collections.abc import Callable
from dataclasses import replace

from ...reference.documents import Json, children, is_array, is_object, member
from ...reference.items.values import Item
from ..build import without
from ..recipes import condense
from ..scenario import Scenario, Step
from .batches import delete, put
from .carriers import reading, transaction

_OF_AN_ENTRY = ("TableName", "Item", "Key", "ProjectionExpression", "ExpressionAttributeNames")


def get_item(symbol: str, key: Item) -> Step:
    return Step("GetItem", {"TableName": symbol, "Key": condense(key), "ConsistentRead": True})


def singly(batch: Step) -> Step | None:
    """Its last action. None if that is malformed, or has what these operations are not judged on."""
    if not (tables := _by_table(batch)) or not tables[-1] or not (last := tables[-1][-1]):
        return None
    body = last.body | without(batch.body, "RequestItems")
    is_judged = body.keys() <= {"TableName", "Item", "Key", "ConsistentRead", "ReturnConsumedCapacity"}
    return replace(last, body=body) if is_judged else None


def in_transaction(batch: Step) -> Step | None:
    """All its actions. None if one is malformed, or has what a transaction cannot say."""
    entries: list[Json] = []
    for single in (single for table in _by_table(batch) for single in table):
        if single is None or without(single.body, *_OF_AN_ENTRY, "ConsistentRead"):
            return None
        entries.append({single.operation.removesuffix("Item"): without(single.body, "ConsistentRead")})
    send = transaction if batch.operation == "BatchWriteItem" else reading
    return send(*entries, **without(batch.body, "RequestItems")) if entries else None


def resent(batches: Scenario, send: Callable[[Step], Step | None]) -> Scenario:
    """Steps that have no such form are dropped."""
    return replace(batches, steps=tuple(filter(None, map(send, batches.steps))))


def _by_table(batch: Step) -> list[list[Step | None]]:
    """A request for each action, or None for what is malformed."""
    tables = member(batch.body, "RequestItems")
    if batch.distortion or not is_object(tables):
        return []
    return [
        [_write(symbol, one) for one in entry] if is_array(entry) else _reads(symbol, entry)
        for symbol, entry in tables.items()
    ]


def _write(symbol: str, request: Json) -> Step | None:
    item, key = member(request, "PutRequest", "Item"), member(request, "DeleteRequest", "Key")
    if is_object(item) and request == put(item):
        return Step("PutItem", {"TableName": symbol, "Item": item})
    return Step("DeleteItem", {"TableName": symbol, "Key": key}) if is_object(key) and request == delete(key) else None


def _reads(symbol: str, entry: Json) -> list[Step | None]:
    return [
        Step("GetItem", {"TableName": symbol, "Key": key, **without(entry, "Keys")}) if is_object(key) else None
        for key in children(member(entry, "Keys")) or [None]
    ]
