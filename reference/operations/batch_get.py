"""BatchGetItem."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ..actions import Action, Effect, Get, Place, ReadOptions, TableRef, by_table, table_name
from ..apis import MAX_KEYS
from ..assertions import AnyOf, Between, HandsBack, Has, Some
from ..deviations import Deviation, Deviations, Symptom
from ..documents import Json, Object, Path, fingerprint, is_array, is_object, member
from ..http import Answer
from ..items.values import canonical_item, received_item
from ..model import shapes
from ..model.constraints import NOT_NULL, constraint, find_table
from ..model.keys import DUPLICATES, MISMATCH
from ..model.objections import ENOUGH, Objection, Objections, Stage
from ..model.selection import check_selection, check_styles
from ..model.traits import ARN, ARN_AND_NAME, TWO_SPELLINGS, tags
from ..rules.subjects import READING
from ..tables import State
from .batches import NAMED_TWICE, TABLES, Batch, are_of_two_tables, done_by_table
from .operation import Call, Chooser, Examination, Reading, Result, options_in

_KEY_LIST = "The list of keys in RequestItems for BatchGetItem"


class BatchGetItem(Batch):
    name, tag, kind, read_only = "BatchGetItem", "get", Get, True
    shape: shapes.Structure = {
        TABLES: shapes.MapOf({"Keys": shapes.ListOf(shapes.ITEM), **shapes.SELECTION}),
        "ReturnConsumedCapacity": "String",
    }
    subjects = READING
    areas = ("get.", "wire.null-name", READING.request_size)
    limit = MAX_KEYS
    unprocessed = ("UnprocessedKeys",)
    table_rules = ("get.request-items-missing", "get.request-items-empty", "get.max-tables")
    count_rules = ("get.keys-empty", "get.max-keys-table", "get.max-keys-total")

    def decode(self, body: Object, state: State, objections: Objections) -> Call:
        tables, actions, seen = self.tables_in(body, objections), list[Action](), dict[str, Json]()
        counts = {label: len(entry["Keys"]) for label, entry in tables.items() if entry and "Keys" in entry}
        self.check_counts(counts, "member.Keys", objections)
        objections.add(*check_styles([ReadOptions.decode(entry) for entry in tables.values() if entry]))
        for label, entry in tables.items():
            name = table_name(label)
            if name not in seen:
                seen[name], table = entry, find_table(label, entry, state, objections, "requestItems")
                objections.add(*_check_entry(entry, table), table=label)
                options, keys = ReadOptions.decode(entry or {}), member(entry, "Keys") or ()
                actions += [Get(table, key, options) for key in keys[:ENOUGH] if key is not None]
            elif seen[name] == entry:
                objections.spelling |= {ARN.under(READING.arn), ARN_AND_NAME}
            else:
                objections.add(Objection("write.name-and-arn", NAMED_TWICE))
        return Call(self, tuple(actions), options_in(body, TABLES))

    def encode(self, call: Call) -> Object:
        return {TABLES: _entries(call.actions), **call.options}

    def check(self, call: Call, state: State, objections: Objections) -> list[Action]:
        sound = super().check(call, state, objections)
        distinct = {action.place: action for action in sound}
        if len(distinct) < len(call.actions):
            for table, actions in by_table(call.actions):
                keys = [action.attributes for action in actions]
                if not table.exists and {} in keys:
                    objections.add(Objection("get.key-schema", MISMATCH, Stage.KEYS), table=table.label)
                if len(set(map(fingerprint, keys))) < len(keys):
                    traits = tags("reordered" if len(set(map(str, keys))) == len(keys) else "")
                    objections.add(Objection("get.duplicate-key", DUPLICATES, traits=traits), table=table.label)
                elif len({fingerprint(received_item(key)) for key in keys}) < len(keys):
                    objections.spelling.add(TWO_SPELLINGS)
                    objections.add(Objection(TWO_SPELLINGS.rule, DUPLICATES, certainty="unlikely"), table=table.label)
        if ARN_AND_NAME in objections.spelling and any(key not in state[name].items for name, key in distinct):
            objections.add(Objection("get.arn-and-name-miss", NAMED_TWICE, certainty="open"))
        return list(distinct.values())

    def order(self, first: Objection, second: Objection) -> str | None:
        if are_of_two_tables(first, second):
            return None
        among_counts = Stage.TOTAL in (first.stage, second.stage) and second.stage < Stage.TABLE
        return None if first.stage == second.stage or among_counts else "get.error-order"

    def items_at(self, table: TableRef) -> tuple[str, ...]:
        return "Responses", table.label

    def read(self, exam: Examination, answer: Answer, deviations: Deviations) -> Reading | None:
        document, skipped = answer.document, set[Place]()
        deviations.check("get.response", "get.unprocessed-present")
        deviations.expect(Has(self.unprocessed, {}), "get.unprocessed-present")
        deviations.expect(HandsBack(self.unprocessed), "get.unprocessed-shape", "get.progress")
        _expect_responses(exam, deviations)
        if not is_object(document):
            deviations.add(_malformed(exam, document))
            return None
        left = document.get("UnprocessedKeys")
        if not is_object(left):
            summary = "The reply has no UnprocessedKeys object."
            deviations.note("get.unprocessed-present", Symptom.ABSENT, summary, {}, left)
        else:
            understood = [_note_unprocessed(exam, label, entry, skipped, deviations) for label, entry in left.items()]
            # Of two spellings of a key, one may have been processed and the other not.
            if not all(understood) or (skipped and TWO_SPELLINGS in exam.objections.spelling):
                return None
        if skipped:
            deviations.check("get.unprocessed-shape", "get.progress")
        if len(skipped) == len(exam.actions):
            summary = "A success has processed no key. AWS then answers with a throttling error."
            expected = "fewer keys, or else a throttling error"
            deviations.note("get.progress", Symptom.NO_PROGRESS, summary, expected, left)
            return None
        items = _items_in(exam, document.get("Responses"), skipped, deviations)
        if items is None:
            return None
        return Reading(self.claims(exam, Result.DONE, skipped), items, capacity=document.get("ConsumedCapacity"))

    def answer(self, exam: Examination, effects: Sequence[Effect], choose: Chooser) -> Object:
        answered = done_by_table(effects, choose)
        responses = {
            table.label: [effect.returned for effect in done if effect.returned is not None] for table, done in answered
        }
        left = _entries([effect.action for effect in effects if not effect.done])
        return {"Responses": responses, "UnprocessedKeys": left} | self.capacity(exam, answered, choose)


BATCH_GET = BatchGetItem()


def _check_entry(entry: Object | None, table: TableRef) -> Iterator[Objection]:
    label, path = table.label, f"requestItems.{table.label}.member"
    if entry is None:
        yield Objection("get.entry-null", f"{_KEY_LIST} is required: {label} has empty list", Stage.NULLS)
        return
    if "Keys" not in entry:
        yield constraint("get.keys-missing", f"null at '{path}.keys'", NOT_NULL, Stage.CONSTRAINTS)
    yield from check_selection(ReadOptions.decode(entry), table, f"{path}.attributesToGet")
    if None in entry.get("Keys", ()):
        message = f"{_KEY_LIST} may not contain null or empty values: {label} has one or more empty keys"
        yield Objection("get.key-null", message, Stage.NULLS)


def _options_of(action: Action) -> ReadOptions:
    if not isinstance(action, Get):
        raise ValueError("BatchGetItem cannot carry this action")
    return action.options


def _entries(actions: Sequence[Action]) -> Object:
    """A table's keys share their options."""
    return {
        table.label: {"Keys": [action.attributes for action in group], **_options_of(group[0]).encode()}
        for table, group in by_table(actions)
    }


def _expect_responses(exam: Examination, deviations: Deviations) -> None:
    lists = {table.label: Some("list") for table in exam.tables}
    spellings = {name: AnyOf([Some("list"), None]) for table in exam.tables for name in (table.label, table.name)}
    deviations.expect(Has((), {"Responses": spellings | {"*": None}}), "get.response")
    deviations.expect(Has(("Responses",), lists, "finished"), "get.arn", "get.empty-table-listed")
    deviations.expect(Has(("Responses",), Between(0, len(lists))), "get.arn-and-name")


def _malformed(exam: Examination, actual: Json) -> Deviation:
    summary = "Responses is not a map from the request's tables to lists of items."
    expected = {"Responses": {table.label: "a list of items" for table in exam.tables}}
    return Deviation("get.response", Symptom.MALFORMED, summary, expected, actual)


def _items_in(exam: Examination, responses: Json, skipped: set[Place], deviations: Deviations) -> Object | None:
    """Their lists by the name of their table. None if they cannot be told."""
    if not is_object(responses):
        deviations.add(_malformed(exam, {"Responses": responses}))
        return None
    found: dict[str, list[Json]] = {}
    merged = ARN_AND_NAME in exam.objections.spelling
    for label, items in responses.items():
        table = exam.table(label)
        if not table or not is_array(items):
            deviations.add(_malformed(exam, {"Responses": responses}))
            if table:
                return None
            continue
        if table.name in found and merged:
            summary = "A table named both ways is in Responses twice."
            deviations.note("get.arn-and-name", Symptom.TWO_ENTRIES, summary, {table.label: items}, responses)
        elif label != table.label and not merged:
            summary = "Responses does not spell a table as the request did."
            deviations.note("get.arn", Symptom.OTHER_SPELLING, summary, {table.label: items}, {label: items})
        found[table.name] = items
    for table, actions in by_table(exam.actions):
        if not found.get(table.name) and any(action.place not in skipped for action in actions):
            deviations.check("get.empty-table-listed")
            if table.name not in found and not any(exam.state.item(action.place) for action in actions):
                summary = "A table whose keys all miss is left out of Responses."
                deviations.note("get.empty-table-listed", Symptom.ABSENT, summary, {table.label: []}, responses)
    return found


def _changed(sent: ReadOptions, echoed: ReadOptions, is_valid: bool) -> Iterator[str]:
    """The tags of the options that mean something else now. AWS repeats an explicit false, and may spell out one."""
    if echoed.consistent is not sent.consistent and (sent.consistent, echoed.consistent) != (None, False):
        yield "consistent-read"
    if not is_valid or _selection(echoed) != _selection(sent):
        yield "attributes-to-get" if (sent.attributes or echoed.attributes) is not None else "projection"


def _is_valid(options: ReadOptions, table: TableRef, exam: Examination) -> bool:
    mistyped = Objections(exam.api, exam.objections.limits)
    shapes.read(replace(options, consistent=None).encode(), shapes.SELECTION, mistyped)
    return not mistyped and not any(one.certain for one in check_selection(options, table, ""))


def _selection(options: ReadOptions) -> tuple[bool, bool, set[Path]]:
    """The style counts, since one request cannot mix the two."""
    return options.attributes is None, options.expression is None, set(options.paths or ())


def _note_unprocessed(exam: Examination, label: str, entry: Json, skipped: set[Place], deviations: Deviations) -> bool:
    """Add one table's unprocessed keys to `skipped`. False if they cannot be told."""
    deviate = partial(deviations.note, "get.unprocessed-shape", severity="behaviour")
    table, keys = exam.table(label), member(entry, "Keys")
    if keys == []:
        summary = "UnprocessedKeys lists a table without keys, which cannot be resent."
        deviate(Symptom.EMPTY_LIST, summary, {}, {label: entry})
        return True
    with suppress(ValueError, KeyError):
        if table and is_array(keys):
            requested = {fingerprint(action.canonical): action.place for action in exam.on(table)}
            left = [requested[fingerprint(canonical_item(key))] for key in keys]
            skipped.update(left)
            if len(set(left)) < len(left) and not exam.objections:
                summary = "UnprocessedKeys holds a key twice."
                deviate(Symptom.REPEATED, summary, {label: {"Keys": "each key once"}}, {label: {"Keys": keys}})
            sent, echoed = _options_of(exam.on(table)[0]), ReadOptions.decode(entry)
            if changed := list(_changed(sent, echoed, _is_valid(echoed, table, exam))):
                summary = "UnprocessedKeys does not repeat its table's options, so a retry reads differently."
                deviate(Symptom.NOT_REPEATED, summary, {label: sent.encode()}, {label: echoed.encode()}, tags(*changed))
            return True
    deviate(Symptom.FOREIGN, "UnprocessedKeys holds what the request did not.", "keys of the request", {label: entry})
    return False
