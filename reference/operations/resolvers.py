"""AppSync's batch resolver operations. Each is one of DynamoDB's batches, in other words and with a plainer reply."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ..actions import Action, Delete, Effect, Get, Place, Put, TableRef
from ..assertions import HandsBack, Has, Some, Text
from ..deviations import Deviations, Symptom
from ..documents import Json, Object, children, is_array, is_object, member
from ..http import Answer
from ..items.typed import from_modern, is_plain_form, map_leaves, plain_item, to_modern
from ..model import shapes
from ..model.objections import Objection, Objections, Stage
from ..model.traits import CONDITION, FOREIGN_CHARACTERS
from ..rules.subjects import WRITING
from ..tables import State
from .batch_get import BATCH_GET
from .batch_write import BATCH_WRITE
from .batches import TABLES, Batch
from .operation import Call, Chooser, Examination, Reading, Result
from .table_guard import Bind, rename_map

VERSION = "2018-05-29"
FAILURE = re.compile(r"InternalServerError|InternalFailure|ServiceUnavailable|Status Code: 5")
_BLOCKS = ("unprocessedItems", "unprocessedKeys")
_WRITES: dict[type[Action], tuple[str, str]] = {Put: ("PutRequest", "Item"), Delete: ("DeleteRequest", "Key")}
_PROJECTION = {"ProjectionExpression": "expression", "ExpressionAttributeNames": "expressionNames"}


class Resolver(Batch):
    shape: shapes.Structure = dict.fromkeys(["operation", "tables", "version", "condition"], "Any")
    metered = False

    def __init__(self, name: str, tag: str, kind: type[Action], batch: Batch, areas: tuple[str, ...]) -> None:
        self.name, self.tag, self.kind, self._batch, self.areas = name, tag, kind, batch, areas
        self.read_only, self.block = batch.read_only, _BLOCKS[0 if kind is Put else 1]
        self.limit, self.count_rules = batch.limit, batch.count_rules
        self.unprocessed = ("result", self.block)
        self.subjects = batch.subjects if kind is Get else replace(WRITING, unprocessed="appsync.unprocessed")

    def decode(self, body: Object, state: State, objections: Objections) -> Call:
        if body.get("version", VERSION) != VERSION:
            objections.add(Objection("appsync.version", f"Unsupported operation '{self.name}'.", Stage.OPERATION))
        if "condition" in body:
            objections.spelling.add(CONDITION)
            message = "Unsupported element '$[condition]'."
            objections.add(Objection(CONDITION.rule, message, Stage.TYPES, certainty="unlikely"))
        tables = body.get("tables")
        if is_object(tables):
            tables = {label: self._modern(label, content, objections) for label, content in tables.items()}
        modern = shapes.read({} if tables is None else {TABLES: tables}, self._batch.shape, objections)
        return replace(self._batch.decode(modern, state, objections), operation=self)

    def _modern(self, label: str, content: Json, objections: Objections) -> Json:
        """One table's share of a document, as its batch would have it."""

        def leaf(kind: str, found: Json) -> Json:
            modern = to_modern(kind, found)
            if (kind == "N" and isinstance(found, str)) or (kind == "NULL" and found is not None):
                message = f"Expected another form of {kind}"
                objections.add(Objection("appsync.wire-forms", message, Stage.TYPES, certainty="unlikely"))
            elif kind == "B" and modern != found:
                objections.spelling.add(FOREIGN_CHARACTERS)
            return modern

        if not issubclass(self.kind, Get):
            if content == [] and self.kind is Delete:
                message = f"Keys list for table '{label}' can't be empty"
                objections.add(Objection("appsync.empty-list", message, Stage.TYPES))
                return None
            request, name = _WRITES[self.kind]
            return [{request: {name: map_leaves(one, leaf)}} for one in content] if is_array(content) else content
        if is_array(content):
            message = "Expected JSON object but got ARRAY"
            objections.add(Objection("appsync.list-form", message, Stage.TYPES, certainty="unlikely"))
            content = {"keys": content}
        keys = member(content, "keys")
        entry = {
            "Keys": [map_leaves(key, leaf) for key in keys] if is_array(keys) else keys,
            "ConsistentRead": member(content, "consistentRead"),
        } | {modern: member(content, "projection", own) for modern, own in _PROJECTION.items()}
        return {name: value for name, value in entry.items() if value is not None}

    def encode(self, call: Call) -> Object:
        return self.document_for(self._batch.encode(call))

    def document_for(self, batch: Object) -> Object:
        """A body of its batch in a resolver's words. Raises ValueError if there are none for it."""
        if batch.get(TABLES) is None:
            return {"operation": self.name}
        try:
            return {"operation": self.name, "tables": {label: self._own(one) for label, one in batch[TABLES].items()}}
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError("a resolver document cannot say this") from error

    def _own(self, content: Json) -> Json:
        if not issubclass(self.kind, Get):
            request, name = _WRITES[self.kind]
            if any(one.keys() != {request} or one[request].keys() != {name} for one in content):
                raise ValueError("a resolver document has only puts or only deletes")
            return [map_leaves(one[request][name], from_modern) for one in content]
        if content.keys() - {"Keys", "ConsistentRead", *_PROJECTION}:
            raise ValueError("a resolver document has no AttributesToGet")
        entry: Object = {"keys": [map_leaves(key, from_modern) for key in content["Keys"]]}
        if "ConsistentRead" in content:
            entry["consistentRead"] = content["ConsistentRead"]
        if projection := {own: content[modern] for modern, own in _PROJECTION.items() if modern in content}:
            entry["projection"] = projection
        return entry

    def rename(self, body: Json, bind: Bind) -> Json:
        return rename_map(body, "tables", self.shape, bind)

    def check(self, call: Call, state: State, objections: Objections) -> list[Action]:
        if any(map(_lacks_a_key, call.actions)):
            objections.add(Objection("appsync.keyless-projection", "The projection lacks a key", certainty="unlikely"))
        return self._batch.check(call, state, objections)

    def order(self, first: Objection, second: Objection) -> str | None:
        return self._batch.order(first, second)

    def items_at(self, table: TableRef) -> tuple[str, ...]:
        return "result", "data", table.label

    def read(self, exam: Examination, answer: Answer, deviations: Deviations) -> Reading | None:
        result, skipped = answer.document["result"], set[Place]()
        deviations.expect(HandsBack(self.unprocessed), "appsync.unprocessed")
        data, block = member(result, "data"), self._find_block(exam, result, deviations)
        if FOREIGN_CHARACTERS in exam.objections.spelling and any(children(block)):
            return None  # whether what is handed back keeps them is not documented
        if not all(_note_unprocessed(exam, t, member(block, t.label) or [], skipped, deviations) for t in exam.tables):
            return None
        _judge_error(answer.document, bool(skipped), deviations)
        # After a server error, what is listed as unprocessed may or may not have been written.
        claims = self.claims(exam, Result.DONE, skipped)
        if FAILURE.search(answer.code + answer.message):
            claims = [replace(one, result=Result.UNKNOWN) if one.result is Result.SKIPPED else one for one in claims]
        results = {table.name: found for table in exam.tables if is_array(found := member(data, table.label))}
        return Reading(claims, results=results) if is_object(data) else None

    def _find_block(self, exam: Examination, result: Json, deviations: Deviations) -> Json:
        """The unprocessed block, wherever the server has put it."""
        deviations.check("appsync.present", "appsync.sibling")
        skeleton = {table.label: list[Json]() for table in exam.tables}
        data, block = member(result, "data"), member(result, self.block)
        lists = dict.fromkeys(skeleton, Some("list"))
        deviations.expect(Has(("result",), {"data": lists, self.block: lists}), "appsync.present", "appsync.sibling")
        strays = [found for place in (result, data) for name in _BLOCKS if (found := member(place, name)) is not None]
        required = [(Symptom.DATA_INCOMPLETE, "data", data)]
        if block is None and strays:
            summary = f"The unprocessed block is not beside data under the name {self.block}."
            expected, block = {"data": "…", self.block: skeleton}, strays[0]
            deviations.note("appsync.sibling", Symptom.MISPLACED, summary, expected, result)
        else:
            required.append((Symptom.UNPROCESSED_INCOMPLETE, self.block, block))
        for symptom, name, found in required:
            if not all(is_array(member(found, label)) for label in skeleton):
                summary = f"{name} does not have a list for every table of the request."
                deviations.note("appsync.present", symptom, summary, {name: skeleton}, {name: found})
        return block

    def answer(self, exam: Examination, effects: Sequence[Effect], choose: Chooser) -> Object:
        data = {table.label: list[Json]() for table in exam.tables}
        left = {table.label: list[Json]() for table in exam.tables}
        for effect in effects:
            action = effect.action
            returned = effect.returned if self.read_only else action.canonical
            if not effect.done or (self.kind is Delete and effect.before is None and choose()):
                returned = None
            data[action.table.label].append(plain_item(returned))
            if not effect.done:
                left[action.table.label].append(plain_item(action.canonical))
        return {"data": data, self.block: left}


RESOLVER_PUT = Resolver("BatchPutItem", "", Put, BATCH_WRITE, ("appsync.echo",))
RESOLVER_DELETE = Resolver("BatchDeleteItem", "delete", Delete, BATCH_WRITE, ("appsync.key-only",))
RESOLVER_GET = Resolver("BatchGetItem", "get", Get, BATCH_GET, ("get.",))


def _lacks_a_key(action: Action) -> bool:
    paths = action.options.paths if isinstance(action, Get) else None
    return bool(paths) and any((name,) not in paths for name, _ in action.table.definition.key)


def _note_unprocessed(
    exam: Examination, table: TableRef, listed: Json, skipped: set[Place], deviations: Deviations
) -> bool:
    """Add one table's unprocessed keys or items to `skipped`. False if they cannot be told."""
    for found in listed if is_array(listed) else [listed]:
        key = {name: member(found, name) for name, _ in table.definition.key}
        candidates = (action for action in exam.on(table) if action.place not in skipped)
        action = next((one for one in candidates if is_plain_form(table.definition.attributes_of(one.key), key)), None)
        if action is None or not is_plain_form(action.canonical, found):
            summary = "The unprocessed block holds something other than a request's key or whole item, as plain JSON."
            expected = {table.label: [plain_item(action and action.canonical)]}
            deviations.note("appsync.unprocessed", Symptom.ALTERED, summary, expected, {table.label: [found]})
        if action is None:
            return False
        skipped.add(action.place)
    return True


def _judge_error(document: Object, unfinished: bool, deviations: Deviations) -> None:
    error, errors = document["error"], document["errors"]
    kind = member(error, "type")
    deviations.check("appsync.error")
    deviations.expect(Has((), {"error": None, "errors": None}, "finished"), "appsync.error/needless")
    deviations.expect(Has(("error",), {"type": Text(""), "message": Text("")}, "unfinished"), "appsync.error")
    deviations.expect(Has(("error", "type"), Text("^DynamoDB:"), "unfinished"), "appsync.error-type")
    deviations.expect(Has(("errors",), None, "unfinished"), "appsync.swallow")
    if not unfinished:
        if error or errors:
            summary = "A finished batch has an error."
            actual = {"error": error, "errors": errors}
            deviations.note("appsync.error", Symptom.NEEDLESS, summary, dict.fromkeys(actual), actual)
        return
    deviations.check("appsync.unprocessed", "appsync.null", "appsync.error-type", "appsync.swallow")
    if not (isinstance(kind, str) and isinstance(member(error, "message"), str)):
        summary = "An unfinished batch has no ctx.error with a type and a message."
        deviations.note("appsync.error", Symptom.ABSENT, summary, {"type": "DynamoDB:…", "message": "…"}, error)
    elif not kind.startswith("DynamoDB:"):
        summary = "ctx.error has no DynamoDB: type."
        deviations.note("appsync.error-type", Symptom.OTHER_TYPE, summary, "DynamoDB:…", kind)
    if errors:
        summary = "ctx.error reached the client although the response handler did not raise it."
        deviations.note("appsync.swallow", Symptom.RAISED, summary, None, errors)
