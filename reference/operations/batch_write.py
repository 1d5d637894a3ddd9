"""BatchWriteItem."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ..actions import Action, Delete, Effect, Place, Put, TableRef, by_table
from ..apis import MAX_WRITES
from ..assertions import HandsBack, Has, Some
from ..deviations import Deviations, Symptom
from ..documents import Json, Object, fingerprint, is_array, is_object, member
from ..http import Answer
from ..items.values import canonical_item
from ..model import shapes
from ..model.attributes import SEVERAL_TYPES
from ..model.constraints import NOT_NULL, constraint, find_table
from ..model.keys import DUPLICATES
from ..model.objections import ENOUGH, Objection, Objections, Stage
from ..model.traits import CONDITION, tags
from ..rules.subjects import WRITING
from ..tables import State
from .batches import NAMED_TWICE, TABLES, Batch, are_of_two_tables, done_by_table
from .metering import collections
from .operation import Call, Chooser, Examination, Reading, Result, options_in

CONDITIONS: shapes.Structure = {"ConditionExpression": "Any", "Expected": "Any", "ReturnValues": "Any"}
WRITE_REQUEST: shapes.Structure = {
    "PutRequest": {"Item": shapes.ITEM, **CONDITIONS},
    "DeleteRequest": {"Key": shapes.ITEM, **CONDITIONS},
}
_KINDS = {"PutRequest": (Put, "Item"), "DeleteRequest": (Delete, "Key")}
_NULL_LIST = "The batch write request list for a table cannot be null or empty"
_REPLY_MEMBERS = {"UnprocessedItems", "ConsumedCapacity", "ItemCollectionMetrics"}
_NO_OTHER_MEMBER = Has((), dict.fromkeys(sorted(_REPLY_MEMBERS), Some("value")) | {"*": None})


class BatchWriteItem(Batch):
    name, tag, kind, read_only = "BatchWriteItem", "", Put, False
    shape: shapes.Structure = {
        TABLES: shapes.MapOf(shapes.ListOf(WRITE_REQUEST)),
        "ReturnConsumedCapacity": "String",
        "ReturnItemCollectionMetrics": "String",
    }
    subjects = replace(WRITING, unpadded_base64="value.base64-padding")
    areas = ("write.", "capacity.", "metrics.", "order.")
    limit = MAX_WRITES
    unprocessed = ("UnprocessedItems",)
    table_rules = ("write.no-request-items", "write.no-tables", "write.count-tables")
    count_rules = ("write.empty-list", "write.count-per-table", "write.count-total")

    def decode(self, body: Object, state: State, objections: Objections) -> Call:
        tables, actions = self.tables_in(body, objections), list[Action]()
        counts = {label: len(requests) for label, requests in tables.items() if requests is not None}
        self.check_counts(counts, "member", objections)
        for label, requests in tables.items():
            table = find_table(label, requests, state, objections, "requestItems")
            if requests is None:
                null = Objection("write.member-null", f"{_NULL_LIST}: {label}", Stage.NULLS, traits=tags("null"))
                objections.add(null, table=label)
            elif objections and objections[0].stage < Stage.VALUES:
                requests = requests[: ENOUGH // len(tables)]
            for number, request in enumerate(requests or (), 1):
                for found in _decode_request(request, table, number):
                    if isinstance(found, Objection):
                        objections.add(found, table=label, position=len(actions))
                        if found.rule == CONDITION.rule:
                            objections.spelling.add(CONDITION)
                    else:
                        actions.append(found)
        return Call(self, tuple(actions), options_in(body, TABLES))

    def encode(self, call: Call) -> Object:
        return {TABLES: _lists(call.actions), **call.options}

    def check(self, call: Call, state: State, objections: Objections) -> list[Action]:
        sound = super().check(call, state, objections)
        for table, actions in by_table(sound):
            objections.add(*_duplicates(actions), table=table.label)
        groups = by_table(call.actions)
        for table, actions in groups:
            if not table.exists and _has_bad_keys(actions):
                objections.add(Objection("write.key-schema", DUPLICATES, Stage.KEYS), table=table.label)
        names = [table.name for table, _ in groups if table.exists]
        if len(set(names)) < len(names):
            objections.add(Objection("write.name-and-arn", NAMED_TWICE))
        return sound

    def order(self, first: Objection, second: Objection) -> str | None:
        if are_of_two_tables(first, second):
            return None
        if first.stage == second.stage:
            in_turn = first.position < second.position and _is_bad_value(first) and _is_bad_value(second)
            return "order.request-order" if in_turn else None
        if second.stage == Stage.TABLE:
            return "order.values-before-table" if first.stage == Stage.VALUES else "order.constraints-first"
        if first.stage == Stage.TABLE:
            return "order.table-before-keys"
        return "order.values-before-keys" if second.stage == Stage.KEYS and first.rule.startswith("number.") else None

    def has_exact_price(self, exam: Examination) -> bool:
        return True

    def read(self, exam: Examination, answer: Answer, deviations: Deviations) -> Reading | None:
        document, skipped = answer.document, set[Place]()
        deviations.check("write.response")
        deviations.expect(Has((), {"UnprocessedItems": {}}), "write.response")
        deviations.expect(_NO_OTHER_MEMBER, "write.response/extra-member")
        deviations.expect(HandsBack(self.unprocessed), "write.unprocessed", "write.none-processed/no-progress")
        left = member(document, "UnprocessedItems")
        if not is_object(left):
            symptom = Symptom.NO_UNPROCESSED_ITEMS if is_object(document) and left is None else Symptom.MALFORMED
            summary = "The reply is not an object with UnprocessedItems."
            deviations.note("write.response", symptom, summary, {"UnprocessedItems": {}}, document)
            if symptom is Symptom.MALFORMED:
                return None
        elif extra := {name: one for name, one in document.items() if name not in _REPLY_MEMBERS and one is not None}:
            summary = "The reply has a member that AWS's lacks."
            deviations.note("write.response", Symptom.EXTRA_MEMBER, summary, dict.fromkeys(extra), extra)
        lists: Object = left or {}
        understood = [_note_unprocessed(exam, label, found, skipped, deviations) for label, found in lists.items()]
        if skipped:
            deviations.check("write.unprocessed", "write.none-processed")
        if len(skipped) == len(exam.actions):
            summary = "A success hands back every request. With nothing processed, AWS answers with a throttling error."
            expected = "fewer requests, or else a throttling error"
            deviations.note("write.none-processed", Symptom.NO_PROGRESS, summary, expected, left)
        if not all(understood):
            return None
        claims = self.claims(exam, Result.DONE, skipped)
        return Reading(claims, capacity=document.get("ConsumedCapacity"), metrics=document.get("ItemCollectionMetrics"))

    def answer(self, exam: Examination, effects: Sequence[Effect], choose: Chooser) -> Object:
        answered = done_by_table(effects, choose)
        body = {"UnprocessedItems": _lists([effect.action for effect in effects if not effect.done])}
        return body | self.capacity(exam, answered, choose) | collections(exam, effects, choose)


BATCH_WRITE = BatchWriteItem()


def _decode_request(request: Object | None, table: TableRef, number: int) -> Iterator[Action | Objection]:
    if request is None:
        yield Objection("write.member-null", _NULL_LIST, Stage.NULLS, traits=tags("null"))
        return
    if len(request) != 1:
        yield Objection("write.both-members" if request else "write.neither-member", SEVERAL_TYPES)
    for kind, content in request.items():
        action, name = _KINDS[kind]
        if not content.keys().isdisjoint(CONDITIONS):
            yield Objection(CONDITION.rule, "A batch cannot have conditions", wordings=("",), certainty="unlikely")
        if name in content:
            yield action(table, content[name])
        else:
            path = f"requestItems.{table.label}.member.{number}.member.{kind[0].lower()}{kind[1:]}.{name.lower()}"
            yield constraint("write.member-null", f"null at '{path}'", NOT_NULL, Stage.CONSTRAINTS)


def write_request(action: Action) -> Object:
    if isinstance(action, Put):
        return {"PutRequest": {"Item": action.attributes}}
    if isinstance(action, Delete):
        return {"DeleteRequest": {"Key": action.attributes}}
    raise ValueError("BatchWriteItem cannot carry this action")


def _lists(actions: Sequence[Action]) -> Object:
    return {table.label: list(map(write_request, group)) for table, group in by_table(actions)}


def _duplicates(actions: list[Action]) -> Iterator[Objection]:
    seen: dict[tuple[str, ...], Action] = {}
    for action in actions:
        first, table = seen.setdefault(action.key, action), action.table.definition
        if first is action:
            continue
        kinds = {type(first), type(action)}
        if table.key_of(first.attributes) == table.key_of(action.attributes) == action.key:
            pair = "put-and-delete" if len(kinds) > 1 else "two-puts" if Put in kinds else "two-deletes"
            differing = len(kinds) == 1 and list(first.attributes.items()) != list(action.attributes.items())
            traits = tags(pair, "differing" if differing else "")
            yield Objection("write.duplicate-key", DUPLICATES, Stage.KEYS, traits=traits)
        else:
            traits = tags("delete" if Delete in kinds else "")
            yield Objection("write.duplicate-number-key", DUPLICATES, Stage.KEYS, traits=traits)


def _has_bad_keys(actions: list[Action]) -> bool:
    """Whatever the schema, an empty item has no key and a request that stands twice repeats one."""
    distinct = {fingerprint(write_request(action)) for action in actions}
    return len(distinct) < len(actions) or any(not action.attributes for action in actions)


def _is_bad_value(objection: Objection) -> bool:
    return objection.rule.startswith("number.") or objection.rule == "value.depth"


def _note_unprocessed(exam: Examination, label: str, listed: Json, skipped: set[Place], deviations: Deviations) -> bool:
    """Add one table's unprocessed requests to `skipped`. False if they cannot be told."""
    deviate = partial(deviations.note, "write.unprocessed")
    if listed == []:
        summary = "UnprocessedItems lists a table without requests, which cannot be resent."
        deviate(Symptom.EMPTY_LIST, summary, {}, {label: []}, severity="behaviour")
        return True
    table = exam.table(label)
    actions = [_identify(request, table, exam) for request in listed] if table and is_array(listed) else [None]
    if None in actions:
        summary = "UnprocessedItems holds what the batch did not."
        deviate(Symptom.FOREIGN, summary, "requests of the batch", {label: listed})
        return False
    for action, request in zip(filter(None, actions), listed, strict=True):
        sent, item = {label: [write_request(action)]}, member(request, "PutRequest", "Item")
        if action.place in skipped:
            deviate(Symptom.REPEATED, "UnprocessedItems holds a request twice.", sent, {label: [request, request]})
        skipped.add(action.place)
        if (item and canonical_item(item)) != (action.canonical if isinstance(action, Put) else None):
            deviate(Symptom.ALTERED, "An unprocessed request differs from the one sent.", sent, {label: [request]})
    return True


def _identify(request: Json, table: TableRef, exam: Examination) -> Action | None:
    item, key = member(request, "PutRequest", "Item"), member(request, "DeleteRequest", "Key")
    with suppress(ValueError, KeyError):
        if (item is None) != (key is None) and (item or len(canonical_item(key)) == len(table.definition.key)):
            found = table.definition.key_of(canonical_item(item or key))
            return next((action for action in exam.on(table) if action.key == found), None)
    return None
