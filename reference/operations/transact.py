"""TransactWriteItems and TransactGetItems."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..actions import Action, Check, Delete, Effect, Get, Put, ReadOptions, TableRef, Update
from ..assertions import Has, Some
from ..deviations import Deviations, Symptom
from ..documents import Json, Object, is_object
from ..http import CANCELLED, Answer
from ..items.values import Item
from ..model import shapes
from ..model.constraints import find_table
from ..model.expressions import members_of, open_corner, with_expressions
from ..model.keys import MISMATCH, in_words_of_a_put
from ..model.objections import Objection, Objections, Stage
from ..model.open_corners import note_open_corners
from ..model.selection import check_selection
from ..rules.transact import READING_TOGETHER, WRITING_TOGETHER
from ..tables import State, region_of
from .lists import any_alike
from .metering import collections, consumed_by_table
from .operation import Call, Chooser, Examination, Reading, Result, options_in
from .table_guard import Bind, rename_actions, rename_each
from .tokens import TOKEN
from .transactions import ON_ONE_ITEM, Transaction, check_payload

_KINDS: dict[str, type[Action]] = {"Put": Put, "Update": Update, "Delete": Delete, "ConditionCheck": Check, "Get": Get}
_REQUIRED = {"Update": ["UpdateExpression"], "ConditionCheck": ["ConditionExpression"]}
_KEYED: shapes.Structure = {"TableName": "String", "Key": shapes.ITEM}
_WRITES: shapes.Structure = {
    "Put": {"TableName": "String", "Item": shapes.ITEM, **shapes.CONDITIONAL},
    "Update": {**_KEYED, "UpdateExpression": "String", **shapes.CONDITIONAL},
    "Delete": {**_KEYED, **shapes.CONDITIONAL},
    "ConditionCheck": {**_KEYED, **shapes.CONDITIONAL},
}
_READS: shapes.Structure = {
    "Get": {**_KEYED, "ProjectionExpression": "String", "ExpressionAttributeNames": shapes.MapOf("String")}
}
_NO_ACTION = "TransactWriteRequest should contain Delete or Put or Update"
_SEVERAL_ACTIONS = "TransactItems can only contain one of Check, Put, Update or Delete"
_CANCELLING = ("transact.key-schema", "transact.key-size", "transact.key-update", "transact.index-key-type")
# The first are on record as beating the second.
_OF_THE_REQUEST = {
    f"transact.{name}" for name in ("value", "depth", "depth-value", "expression", "placeholders", "put-size")
}
_OF_THE_TABLES = {f"transact.{name}" for name in ("missing-table", "duplicate", "key-schema", "key-empty", "key-size")}


class _Transact(Transaction):
    member = "TransactItems"
    kinds: shapes.Structure

    def decode(self, body: Object, state: State, objections: Objections) -> Call:
        entries, actions = self.entries_in(body, objections), list[Action]()
        for position, entry in enumerate(entries):
            own: Object = entry or {}
            objections.add(*self.check_entry(own, position), position=position)
            for name, members in own.items():
                attributes = "Item" if name == "Put" else "Key"
                absent = [one for one in ("TableName", attributes, *_REQUIRED.get(name, ())) if one not in members]
                for one in absent:
                    objections.add(self.absent(self.path(position, name, one)).tagged(one.lower()), position=position)
                if not absent:
                    table = self._table(members, state, objections)
                    action = _KINDS[name](table, members[attributes], position=len(actions))
                    actions.append(self.completed(action, members, objections))
        return Call(self, tuple(actions), options_in(body, self.member), len(entries))

    def check_entry(self, entry: Object, position: int) -> Iterator[Objection]:
        raise NotImplementedError

    def completed(self, action: Action, members: Object, objections: Objections) -> Action:
        raise NotImplementedError

    def check(self, call: Call, state: State, objections: Objections) -> list[Action]:
        for action in call.actions:
            if not action.table.exists and not action.attributes:  # it fits no schema, and which comes first is open
                misfit = Objection("transact.order-open", MISMATCH, Stage.KEYS, CANCELLED, certainty="unlikely")
                objections.add(misfit, position=action.position)
            if action.table.exists and _has_an_extra_attribute(action):
                objections.add(open_corner("transact.key-extra"), position=action.position)
        return super().check(call, state, objections)

    def check_together(self, call: Call, sound: Sequence[Action], state: State, size_rule: str) -> Iterator[Objection]:
        yield from self.check_duplicates(sound, ON_ONE_ITEM)
        yield from check_payload(sound, state, size_rule)
        # Two actions with one misfit key, or one key in a missing table, may be refused as duplicates too.
        positions = {action.position for action in sound}
        if any_alike([action for action in call.actions if action.position not in positions]):
            yield Objection(self.duplicate_rule, ON_ONE_ITEM, Stage.DUPLICATES, certainty="unlikely")

    def _table(self, members: Object, state: State, objections: Objections) -> TableRef:
        table = find_table(members["TableName"], members, state, objections, "tableName")
        if table.label != table.name and region_of(table.label) != state.region:
            objections.add(Objection(self.subjects.arn, "Invalid AWS region").tagged("other-region"))
        return table

    def encode(self, call: Call) -> Object:
        return {self.member: list(map(self._entry, call.actions)), **call.options}

    def _entry(self, action: Action) -> Object:
        name = next(name for name, kind in _KINDS.items() if type(action) is kind)
        if name not in self.kinds:
            raise ValueError(f"{self.name} cannot carry this action")
        own = replace(action.options, consistent=None).encode() if isinstance(action, Get) else members_of(action)
        return {name: {"TableName": action.table.label, "Item" if name == "Put" else "Key": action.attributes, **own}}

    def rename(self, body: Json, bind: Bind) -> Json:
        return rename_each(body, self.member, self.shape, lambda entry: rename_actions(entry, self.kinds, bind))


class TransactWriteItems(_Transact):
    name, tag, kind, read_only, kinds = "TransactWriteItems", "transact-write", Put, False, _WRITES
    shape: shapes.Structure = {
        "TransactItems": shapes.ListOf(_WRITES),
        "ReturnConsumedCapacity": "String",
        "ReturnItemCollectionMetrics": "String",
        TOKEN: "String",
    }
    subjects, areas = WRITING_TOGETHER, ("transact.",)
    count_rule, required_rule, duplicate_rule = "transact.count", "transact.required", "transact.duplicate"
    resumes, collects_by_action = True, True

    def check_entry(self, entry: Object, position: int) -> Iterator[Objection]:
        if len(entry) != 1:
            message = _SEVERAL_ACTIONS if entry else _NO_ACTION
            yield Objection("transact.one-action", message, Stage.CONSTRAINTS).tagged("several" if entry else "")

    def completed(self, action: Action, members: Object, objections: Objections) -> Action:
        return with_expressions(action, members, objections) if len(members) > 2 else action

    def check(self, call: Call, state: State, objections: Objections) -> list[Action]:
        sound = super().check(call, state, objections)
        for number, one in enumerate(objections):
            if one.rule == "transact.key-schema":
                objections[number] = in_words_of_a_put(one, call.actions[one.position])
            elif one.rule == "transact.index-key-type" and "Type mismatch" not in one.message:
                objections[number] = replace(one, rule="transact.index-key-other", certainty="likely")
        note_open_corners(call.actions, sound, state, objections, alone=False)
        _cancel_for(objections, _CANCELLING)
        for one in [one for one in objections if one.rule == "item.path-into-key"]:  # an error or a reason
            objections.add(replace(one, code=CANCELLED, certainty="unlikely"), position=one.position)
        objections.add(*self.check_together(call, sound, state, "transact.payload"))
        return sound

    def check_failures(self, exam: Examination) -> None:
        for failure in exam.failures:
            if failure.rule in ("transact.index-key-empty", "update.index-key-computed"):
                exam.objections.add(replace(failure, rule="transact.index-key-other"))
            elif any(one.rule == "transact.index-key-empty" for one in exam.objections):  # either may be reported
                exam.objections.add(replace(failure, code=CANCELLED, certainty="unlikely"), position=failure.position)

    def order(self, first: Objection, second: Objection) -> str | None:
        if first.stage < Stage.VALUES < second.stage:
            return "transact.order-members-first"
        if first.stage == Stage.VALUES and first.rule in _OF_THE_REQUEST and second.rule in _OF_THE_TABLES:
            return "transact.order-request-first"
        is_key_first = (first.rule, second.rule) == ("transact.key-schema", "transact.duplicate") and second.certain
        return "transact.order-keys-first" if is_key_first else None

    def reported_early(self, early: Sequence[Objection]) -> set[int] | None:
        if any(one.rule != "transact.key-schema" for one in early):
            return None
        return {min(one.position for one in early)}

    def read(self, exam: Examination, answer: Answer, deviations: Deviations) -> Reading | None:
        document, call = answer.document, exam.call
        asked = {"ConsumedCapacity": call.capacity != "NONE", "ItemCollectionMetrics": call.asks_for_metrics}
        only = {name: Some("value") for name in asked if asked[name]} | {"*": None}
        deviations.check("transact.commit")
        deviations.expect(Has((), only), "transact.commit/malformed", "transact.commit/extra-member")
        if not is_object(document):
            deviations.note("transact.commit", Symptom.MALFORMED, "The reply is not an object.", {}, document)
            return None
        if extra := {name: found for name, found in document.items() if name not in only and found is not None}:
            summary, expected = "The reply has a member that was not asked for.", dict.fromkeys(extra)
            deviations.note("transact.commit", Symptom.EXTRA_MEMBER, summary, expected, extra, severity="metadata")
        capacity, metrics = (document.get(name) if asked[name] else None for name in asked)
        return Reading(self.claims(exam, Result.DONE), capacity=capacity, metrics=metrics)

    def answer(self, exam: Examination, effects: Sequence[Effect], choose: Chooser) -> Object:
        writes = [effect for effect in effects if not isinstance(effect.action, Check)]
        return consumed_by_table(exam, effects, choose) | collections(exam, writes, choose)


class TransactGetItems(_Transact):
    name, tag, kind, read_only, kinds = "TransactGetItems", "transact-get", Get, True, _READS
    shape: shapes.Structure = {"TransactItems": shapes.ListOf(_READS), "ReturnConsumedCapacity": "String"}
    subjects, areas = READING_TOGETHER, ("transact-get.",)
    count_rule, required_rule, duplicate_rule = "transact-get.count", "transact-get.required", "transact-get.duplicate"

    def check_entry(self, entry: Object, position: int) -> Iterator[Objection]:
        if not entry:
            yield self.absent(self.path(position, "Get"))

    def completed(self, action: Action, members: Object, objections: Objections) -> Action:
        options = replace(ReadOptions.decode(members), consistent=True)
        objections.add(*check_selection(options, action.table, ""), position=action.position)
        return replace(action, options=options)

    def check(self, call: Call, state: State, objections: Objections) -> list[Action]:
        sound = super().check(call, state, objections)
        _cancel_for(objections, ["transact-get.key"])
        objections.add(*self.check_together(call, sound, state, "transact-get.size"))
        return sound

    def images(self, effect: Effect) -> list[Item | None]:
        return [effect.returned or None]


TRANSACT_WRITE, TRANSACT_GET = TransactWriteItems(), TransactGetItems()


def _has_an_extra_attribute(action: Action) -> bool:
    return not isinstance(action, Put) and action.attributes.keys() > dict(action.table.definition.key).keys()


def _cancel_for(objections: Objections, rules: Sequence[str]) -> None:
    """Turn the objections under these rules into reasons of a cancellation."""
    objections[:] = [replace(one, code=CANCELLED) if one.rule in rules else one for one in objections]
