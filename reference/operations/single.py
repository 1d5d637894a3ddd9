"""PutItem, UpdateItem, DeleteItem and GetItem: one action, sent by itself."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..actions import CONDITION_REASON, Action, Delete, Effect, Get, Put, ReadOptions, TableRef, Update
from ..assertions import Has
from ..deviations import Deviations, Symptom
from ..documents import Json, Object, is_object, member
from ..http import CONDITION_FAILED, VALIDATION, Answer, Refusal
from ..model import shapes
from ..model.constraints import NOT_NULL, check_enums, constraint, enum_constraint, find_table
from ..model.expressions import LEGACY, members_of, open_corner, with_expressions
from ..model.keys import MISMATCH, in_words_of_a_put
from ..model.objections import Objection, Objections, Stage
from ..model.open_corners import note_open_corners
from ..model.selection import check_selection, check_styles
from ..rules.subjects import READING, WRITING, Subjects
from ..tables import State
from .metering import collections, consumed
from .operation import Call, Chooser, Examination, Operation, Reading, Reason, Result
from .table_guard import Bind, rename_string

_RETURN_VALUES = ("ALL_NEW", "UPDATED_OLD", "ALL_OLD", "NONE", "UPDATED_NEW")
_WRITING: shapes.Structure = {
    "ReturnValues": "String",
    "ReturnItemCollectionMetrics": "String",
    **shapes.CONDITIONAL,
    "Expected": "Any",
    "ConditionalOperator": "Any",
}
_CHANGING: shapes.Structure = {**_WRITING, "UpdateExpression": "String", "AttributeUpdates": "Any"}
_OPTIONS = ("ReturnConsumedCapacity", "ReturnItemCollectionMetrics")
_REASONS = {CONDITION_FAILED: CONDITION_REASON, VALIDATION: "ValidationError"}
_OF_EXPRESSIONS = ("item.", "condition.", "update.")


class Single(Operation):
    heading, areas, since = "single", _OF_EXPRESSIONS, "0.2.0"
    refused = Result.FAILED

    def __init__(self, name: str, kind: type[Action], subjects: Subjects, more: shapes.Structure) -> None:
        self.name, self.tag, self.read_only = name, f"{name.removesuffix('Item').lower()}-item", kind is Get
        outcomes = (*subjects.outcomes, ("transact.condition-first", "item.error-order"))
        self.kind, self.subjects = kind, replace(subjects, capacity="item.capacity", outcomes=outcomes)
        self.meets_rivals = not self.read_only
        self._member = "Item" if kind is Put else "Key"
        self.shape = {"TableName": "String", self._member: shapes.ITEM, "ReturnConsumedCapacity": "String", **more}

    def members(self, body: Object, shape: shapes.Structure, objections: Objections) -> Object:
        # Skipping a member, as AWS does with unknown ones, could change the result without a word.
        for name in (name for name, value in body.items() if name not in shape and value not in (None, "NONE")):
            message = f"dynacheck's server does not implement {name} in {self.name}"
            objections.add(Objection("item.other-member", message, Stage.TYPES))
        return super().members(body, shape, objections)

    def decode(self, body: Object, state: State, objections: Objections) -> Call:
        check_enums(body, objections)
        objections.add(*self._check_return_values(body.get("ReturnValues", "NONE")))
        options = {name: body[name] for name in _OPTIONS if name in body}
        if options.get("ReturnItemCollectionMetrics", "NONE") != "NONE":
            objections.add(open_corner("item.other-member"))
        if absent := [name for name in ("TableName", self._member) if name not in body]:
            subject = f"null at '{absent[0][0].lower()}{absent[0][1:]}'"
            objections.add(constraint("item.member-absent", subject, NOT_NULL, Stage.PRESENCE))
            return Call(self, (), options)
        table = find_table(body["TableName"], body, state, objections, "tableName")
        if self.read_only:
            read = ReadOptions.decode(body)
            objections.add(*check_styles([read]), *check_selection(read, table, "attributesToGet"), table=table.label)
            return Call(self, (Get(table, body[self._member], read),), options)
        action = self.kind(table, body[self._member], returns=body.get("ReturnValues"))
        has_more = any(name in body for name in ("UpdateExpression", *shapes.CONDITIONAL, *LEGACY))
        return Call(self, (with_expressions(action, body, objections) if has_more else action,), options)

    def _check_return_values(self, value: str) -> Iterator[Objection]:
        if value not in _RETURN_VALUES:
            yield enum_constraint("item.return-enum", "ReturnValues", value, _RETURN_VALUES)
        elif value not in ("NONE", "ALL_OLD") and self.kind is not Update:
            yield Objection("item.return-enum", "ReturnValues can only be ALL_OLD or NONE")

    def encode(self, call: Call) -> Object:
        [action] = call.actions
        if type(action) is not self.kind:
            raise ValueError(f"{self.name} cannot carry this action")
        own = action.options.encode() if isinstance(action, Get) else members_of(action)
        returns = {} if action.returns is None else {"ReturnValues": action.returns}
        return {"TableName": action.table.label, self._member: action.attributes, **own, **returns, **call.options}

    def rename(self, body: Json, bind: Bind) -> Json:
        return rename_string(body, "TableName", self.shape, bind)

    def check(self, call: Call, state: State, objections: Objections) -> list[Action]:
        sound = super().check(call, state, objections)
        if any(not action.table.exists and not action.attributes for action in call.actions):
            objections.add(Objection("get.key-schema" if self.read_only else "write.key-schema", MISMATCH, Stage.KEYS))
        elif call.actions:
            objections[:] = [in_words_of_a_put(one, call.actions[0]) for one in objections]
            note_open_corners(call.actions, sound, state, objections, alone=True)
        return sound

    def order(self, first: Objection, second: Objection) -> str | None:
        is_static = first.stage <= Stage.VALUES and first.rule.startswith(_OF_EXPRESSIONS)
        return "item.error-order" if is_static and second.stage == Stage.TABLE else None

    def items_at(self, table: TableRef) -> tuple[str, ...]:
        return ("Item",)

    def capacity_at(self, table: TableRef) -> tuple[str, ...]:
        return ("ConsumedCapacity",)

    def as_sent(self, listed: Json) -> Json:
        return listed[0] if listed else None

    def at_position(self, position: int, entries: int, pattern: Json, failed: bool = False) -> Object:
        return {"Item" if failed else "Attributes": pattern}

    def read(self, exam: Examination, answer: Answer, deviations: Deviations) -> Reading | None:
        document, [action] = answer.document, exam.actions
        deviations.check("item.return-all")
        deviations.expect(Has((), {}), "item.return-all/malformed")
        if not is_object(document):
            deviations.note("item.return-all", Symptom.MALFORMED, "The reply is not an object.", {}, document)
            return None
        item, capacity = document.get("Item"), document.get("ConsumedCapacity")
        return Reading(
            self.claims(exam, Result.DONE),
            items={action.table.name: [] if item is None else [item]} if self.read_only else None,
            returned=() if self.read_only else [document.get("Attributes")],
            capacity=None if capacity is None else [capacity],
            metrics=document.get("ItemCollectionMetrics"),
        )

    def reasons_in(self, exam: Examination, answer: Answer, deviations: Deviations) -> list[Reason | None] | None:
        if answer.code not in _REASONS:
            return None
        if answer.code == CONDITION_FAILED:
            deviations.expect(Has(("ConsumedCapacity",), None), "item.failed/unasked")
            if (capacity := member(answer.document, "ConsumedCapacity")) is not None:
                summary = "The error for a false condition has ConsumedCapacity."
                deviations.note("item.failed", Symptom.UNASKED, summary, None, capacity, severity="metadata")
        return [Reason(_REASONS[answer.code], answer.message, member(answer.document, "Item"))]

    def answer(self, exam: Examination, effects: Sequence[Effect], choose: Chooser) -> Object:
        body: Object = {}
        for effect in effects:
            if effect.returned is not None:
                body["Item" if self.read_only else "Attributes"] = effect.returned
            if exam.call.capacity != "NONE":
                body["ConsumedCapacity"] = consumed(exam, effect.action.table, effects, choose)
        for [collection] in collections(exam, effects, choose).get("ItemCollectionMetrics", {}).values():
            body["ItemCollectionMetrics"] = collection
        return body

    def refusal(self, exam: Examination, objections: Sequence[Objection]) -> Refusal:
        refusal = super().refusal(exam, objections)
        refusal.members = self.item_on_failure(exam, objections[0])
        return refusal

    @property
    def handler(self) -> str:
        """The writes count as one."""
        return "get-item" if self.read_only else "item"

    def variant(self, rule: str, judged: str = "") -> str:
        return self.tag


_UPDATING = replace(WRITING, outcomes=(("capacity.put capacity.replace", "item.capacity"),))

PUT_ITEM = Single("PutItem", Put, WRITING, _WRITING)
UPDATE_ITEM = Single("UpdateItem", Update, _UPDATING, _CHANGING)
UPDATE_ITEM.since = "0.3.0"
DELETE_ITEM = Single("DeleteItem", Delete, WRITING, _WRITING)
GET_ITEM = Single("GetItem", Get, READING, shapes.SELECTION)
