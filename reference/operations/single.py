"""PutItem, DeleteItem and GetItem: one action, sent by itself."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from ..actions import Action, Delete, Effect, Get, Put, ReadOptions, TableRef
from ..assertions import Has, Returns
from ..deviations import Deviation, Deviations, Symptom
from ..documents import Json, Object, is_object
from ..http import Answer
from ..items.values import canonical_item, unwrap
from ..model import shapes
from ..model.attributes import INVALID
from ..model.constraints import NOT_NULL, check_enums, constraint, enum_constraint, look_up
from ..model.keys import MISMATCH
from ..model.objections import Objection, Objections, Stage
from ..model.selection import check_selection, check_styles
from ..model.traits import ASKING_OLD_ITEM, Trait
from ..rules.subjects import READING, WRITING, Subjects
from ..tables import State
from .metering import consumed
from .operation import Call, Chooser, Examination, Operation, Reading, Result
from .table_guard import Bind, rename_string

_OPTIONS = ("ReturnConsumedCapacity", "ReturnValues")
_RETURN_VALUES = ("ALL_NEW", "UPDATED_OLD", "ALL_OLD", "NONE", "UPDATED_NEW")


class Single(Operation):
    divisible, areas, since = False, ("item.",), "0.2.0"

    def __init__(self, name: str, kind: type[Action], member: str, subjects: Subjects, more: shapes.Structure) -> None:
        self.name, self.tag, self.read_only = name, f"{name.removesuffix('Item').lower()}-item", kind is Get
        self.kind, self._member, self.subjects = kind, member, replace(subjects, capacity="item.capacity")
        self.shape = {"TableName": "String", member: shapes.ITEM, "ReturnConsumedCapacity": "String", **more}

    def members(self, body: Object, shape: shapes.Structure, objections: Objections) -> Object:
        # Skipping a member, as AWS does with unknown ones, could change the result without a word.
        for name in (name for name, value in body.items() if name not in shape and value is not None):
            message = f"dynacheck's server does not implement {name} in {self.name}"
            objections.add(Objection("item.other-member", message, Stage.TYPES))
        return super().members(body, shape, objections)

    def decode(self, body: Object, state: State, objections: Objections) -> Call:
        check_enums(body, objections)
        objections.add(*_check_return_values(body.get("ReturnValues", "NONE")))
        options = {name: body[name] for name in _OPTIONS if name in body}
        if absent := [name for name in ("TableName", self._member) if name not in body]:
            subject = f"null at '{absent[0][0].lower()}{absent[0][1:]}'"
            objections.add(constraint("item.member-absent", subject, NOT_NULL, Stage.PRESENCE))
            return Call(self, (), options)
        table = look_up(body["TableName"], body, state, objections, "tableName")
        if not issubclass(self.kind, Get):
            return Call(self, (self.kind(table, body[self._member]),), options)
        read = ReadOptions.decode(body)
        objections.add(*check_styles([read]), *check_selection(read, table, "attributesToGet"), table=table.label)
        return Call(self, (Get(table, body[self._member], read),), options)

    def encode(self, call: Call) -> Object:
        [action] = call.actions
        read = action.options.encode() if isinstance(action, Get) else {}
        return {"TableName": action.table.label, self._member: action.attributes, **read, **call.options}

    def rename(self, body: Json, bind: Bind) -> Json:
        return rename_string(body, "TableName", self.shape, bind)

    def check(self, call: Call, state: State, objections: Objections) -> list[Action]:
        sound = super().check(call, state, objections)
        if any(not action.table.exists and not action.attributes for action in call.actions):
            rule = "get.key-schema" if self.read_only else "write.key-schema"
            objections.add(Objection(rule, MISMATCH, Stage.KEYS))
            return sound
        for number, objection in enumerate(objections):
            if objection.rule == "write.key-schema" and self.kind is Put:
                objections[number] = replace(objection, message=_misfit(call.actions[0]))
        return sound

    def items_at(self, table: TableRef) -> tuple[str, ...]:
        return ("Item",)

    def traits(self, exam: Examination) -> Iterable[Trait]:
        return [ASKING_OLD_ITEM] if _asks_for_old_item(exam.call) else []

    def read(self, exam: Examination, answer: Answer, state: State, deviations: Deviations) -> Reading | None:
        document, [action] = answer.document, exam.actions
        deviations.check("item.return-all")
        deviations.expect(Has((), {}), "item.return-all/malformed")
        if not is_object(document):
            deviations.add(Deviation("item.return-all", Symptom.MALFORMED, "The reply is not an object.", {}, document))
            return None
        old = state[action.table.name].items.get(action.key) if _asks_for_old_item(exam.call) else None
        deviations.expect(Returns(("Attributes",), [old] if old else []), "item.return-all")
        if not _is_item(found := document.get("Attributes"), old):
            symptom = Symptom.WRONG if old and found else Symptom.ABSENT if old else Symptom.UNASKED
            summary = "Attributes is not the replaced item if there is one and it was asked for, and absent otherwise."
            deviations.add(Deviation("item.return-all", symptom, summary, old, found))
        item, capacity = document.get("Item"), document.get("ConsumedCapacity")
        return Reading(
            self.claims(exam, Result.DONE),
            items={action.table.name: [] if item is None else [item]} if self.read_only else None,
            capacity=None if capacity is None else [capacity],
            metrics=document.get("ItemCollectionMetrics"),
        )

    def answer(self, exam: Examination, effects: Sequence[Effect], choose: Chooser) -> Object:
        body: Object = {}
        for effect in effects:
            if effect.returned is not None:
                body["Item"] = effect.returned
            if effect.before and _asks_for_old_item(exam.call):
                body["Attributes"] = effect.before
            if exam.call.capacity != "NONE":
                body["ConsumedCapacity"] = consumed(exam, effect.action.table, effects, choose)
        return body

    def variant(self, rule: str) -> str:
        return self.tag


PUT_ITEM = Single("PutItem", Put, "Item", WRITING, {"ReturnValues": "String"})
DELETE_ITEM = Single("DeleteItem", Delete, "Key", WRITING, {"ReturnValues": "String"})
GET_ITEM = Single("GetItem", Get, "Key", READING, shapes.SELECTION)


def _check_return_values(value: str) -> list[Objection]:
    if value not in _RETURN_VALUES:
        return [enum_constraint("item.return-enum", "ReturnValues", value, _RETURN_VALUES)]
    if value not in ("NONE", "ALL_OLD"):
        return [Objection("item.return-enum", "ReturnValues can only be ALL_OLD or NONE")]
    return []


def _asks_for_old_item(call: Call) -> bool:
    return call.options.get("ReturnValues") == "ALL_OLD"


def _misfit(put: Action) -> str:
    """PutItem has words of its own for an item that does not fit its table's key."""
    key = put.table.definition.key
    if missing := [name for name, _ in key if name not in put.attributes]:
        return f"{INVALID}Missing the key {missing[0]} in the item"
    name, kind = next((name, kind) for name, kind in key if kind not in put.attributes[name])
    return f"{INVALID}Type mismatch for key {name} expected: {kind} actual: {unwrap(put.attributes[name])[0]}"


def _is_item(found: Json, item: Object | None) -> bool:
    with suppress(ValueError):
        return found is None if item is None else canonical_item(found) == item
    return False
