"""AppSync's resolver documents, sent through the pass-through field in resolvers/schema.graphql."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar

from ..apis import Api
from ..documents import Json, Object, dump, is_array, is_object, load, member
from ..http import Reply, Request
from ..model import shapes
from ..model.batch import Batch, Objection, Stage, Trait, tags
from ..model.reads import examine_read
from ..model.writes import examine_write
from ..tables import State, Table
from .dialect import Answer, AnswerKind, Dialect
from .typed import from_modern, map_leaves, to_modern

GRAPHQL_PATH = "/graphql"  # on a server that has DynamoDB at /
QUERY = "mutation($d: String!) { run(document: $d) }"
VERSION = "2018-05-29"
UNPROCESSED = {
    "BatchPutItem": "unprocessedItems",
    "BatchDeleteItem": "unprocessedKeys",
    "BatchGetItem": "unprocessedKeys",
}

_WRITES = {"BatchPutItem": ("PutRequest", "Item"), "BatchDeleteItem": ("DeleteRequest", "Key")}
_PROJECTION = {"ProjectionExpression": "expression", "ExpressionAttributeNames": "expressionNames"}
FAILURE = re.compile(r"InternalServerError|InternalFailure|ServiceUnavailable|Status Code: 5")
_THROTTLE = re.compile(r"ThroughputExceeded|Throttl|RequestLimitExceeded|Throughput exceeds|Rate exceeded")
_DENIAL = re.compile(r"Unauthorized|AccessDenied|is not authorized")


@dataclass(frozen=True)
class AppSync(Dialect):
    api: ClassVar[Api] = "appsync"
    versioned: bool = False  # a VTL resolver's documents have a version, and a JavaScript one's have none

    def spell(self, operation: str, body: Object, tables: Mapping[str, Table]) -> tuple[str, Object]:
        contents: Object = body.get("RequestItems") or {}
        try:
            if operation == "BatchGetItem":
                spelled = {label: _spell_read(entry) for label, entry in contents.items()}
            else:
                deletes = any("DeleteRequest" in request for requests in contents.values() for request in requests)
                operation = "BatchDeleteItem" if deletes else "BatchPutItem"
                spelled = {label: _spell_writes(operation, requests) for label, requests in contents.items()}
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError("a resolver document cannot say this") from error
        return operation, {"operation": operation} | (
            {"tables": spelled} if body.get("RequestItems") is not None else {}
        )

    def request(self, operation: str, body: Json) -> Request:
        body = {"version": VERSION} | body if self.versioned and is_object(body) else body
        return Request(
            dump({"query": QUERY, "variables": {"d": dump(body).decode()}}), {"content-type": "application/json"}
        )

    def examine(self, request: Request, state: State) -> Batch:
        return self.examine_document(load(request.body)["variables"]["d"], state)

    def examine_document(self, text: str, state: State) -> Batch:
        document: Json = None
        with suppress(ValueError):
            document = load(text)
        operation = member(document, "operation")
        batch = Batch(self.api, self.limits, operation if isinstance(operation, str) else "")
        if batch.operation not in UNPROCESSED:
            kind = tags("unknown" if operation else "absent")
            batch.object(
                Objection("appsync.operation", "Unsupported element '$[operation]'.", Stage.OPERATION, traits=kind)
            )
            return batch
        if document.get("version", VERSION) != VERSION:
            batch.object(Objection("appsync.version", f"Unsupported operation '{operation}'.", Stage.OPERATION))
        if "condition" in document:
            batch.traits.add(Trait("condition", "write.condition"))
            batch.object(
                Objection("write.condition", "Unsupported element '$[condition]'.", Stage.TYPES, certainty="unlikely")
            )
        tables = document.get("tables")
        if is_object(tables):
            tables = {label: _modern_table(label, content, batch) for label, content in tables.items()}
        shape = shapes.BATCHES["BatchGetItem" if batch.reads else "BatchWriteItem"]
        body = shapes.read({} if tables is None else {"RequestItems": tables}, shape, batch)
        (examine_read if batch.reads else examine_write)(body, state, batch)
        if any(part.paths and {(name,) for name, _ in part.table.key} - set(part.paths) for part in batch.parts):
            batch.object(Objection("appsync.keyless-projection", "The projection lacks a key", certainty="unlikely"))
        return batch

    def hear(self, reply: Reply, batch: Batch) -> Answer:
        """The answer's document is {"result": ctx.result, "error": ctx.error, "errors": GraphQL's errors}."""
        run, errors = member(reply.document, "data", "run"), member(reply.document, "errors")
        if isinstance(run, str):
            with suppress(ValueError):
                run = load(run)
        result, error = member(run, "result"), member(run, "error")
        document = {"result": result, "error": error, "errors": errors}
        cause = error or (errors[0] if is_array(errors) and errors else None)
        code = str(member(cause, "type") or member(cause, "errorType") or "")
        message = str(member(cause, "message") or "")
        left, size = _count(member(result, UNPROCESSED.get(batch.operation, ""))), len(list(batch.entries()))
        outcome: AnswerKind
        if reply.status == 0 or reply.status >= 500:
            outcome = "failure"
        elif run is not None and (
            not cause or _count(member(result, "data")) or (0 < left < size and not batch.invalid)
        ):
            outcome = "success"
        elif reply.denied or _DENIAL.search(code + message):
            outcome = "denial"
        elif reply.status == 429 or _THROTTLE.search(code + message) or (left and not batch.objections):
            outcome = "throttle"
        else:
            outcome = "failure" if FAILURE.search(code + message) else "refusal"
        return Answer(outcome, document, code, message)


def _count(block: Json) -> int:
    lists = block.values() if is_object(block) else ()
    return sum(entry is not None for entries in lists if is_array(entries) for entry in entries)


def _spell_writes(operation: str, requests: list[Object]) -> list[Json]:
    kind, content = _WRITES[operation]
    if any(request.keys() != {kind} or request[kind].keys() != {content} for request in requests):
        raise ValueError("a resolver document has only puts or only deletes")
    return [map_leaves(request[kind][content], from_modern) for request in requests]


def _spell_read(entry: Object) -> Object:
    if entry.keys() - {"Keys", "ConsistentRead", *_PROJECTION}:
        raise ValueError("a resolver document has no AttributesToGet")
    spelled: Object = {"keys": [map_leaves(key, from_modern) for key in entry["Keys"]]}
    if "ConsistentRead" in entry:
        spelled["consistentRead"] = entry["ConsistentRead"]
    if projection := {own: entry[modern] for modern, own in _PROJECTION.items() if modern in entry}:
        spelled["projection"] = projection
    return spelled


def _modern_table(label: str, content: Json, batch: Batch) -> Json:
    def leaf(kind: str, found: Json) -> Json:
        modern = to_modern(kind, found)
        if (kind == "N" and isinstance(found, str)) or (kind == "NULL" and found is not None):
            batch.object(
                Objection("appsync.wire-forms", f"Expected another form of {kind}", Stage.TYPES, certainty="unlikely")
            )
        elif kind == "B" and modern != found:
            batch.traits.add(Trait("foreign-characters", "appsync.base64"))
        return modern

    if not batch.reads:
        kind, name = _WRITES[batch.operation]
        if content == [] and kind == "DeleteRequest":
            batch.object(Objection("appsync.empty-list", f"Keys list for table '{label}' can't be empty", Stage.TYPES))
            return None
        return [{kind: {name: map_leaves(element, leaf)}} for element in content] if is_array(content) else content
    if is_array(content):
        batch.object(
            Objection("appsync.list-form", "Expected JSON object but got ARRAY", Stage.TYPES, certainty="unlikely")
        )
        content = {"keys": content}
    keys = member(content, "keys")
    entry = {
        "Keys": [map_leaves(key, leaf) for key in keys] if is_array(keys) else keys,
        "ConsistentRead": member(content, "consistentRead"),
    } | {modern: member(content, "projection", own) for modern, own in _PROJECTION.items()}
    return {name: value for name, value in entry.items() if value is not None}
