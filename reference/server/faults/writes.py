"""Faults in what a write stores."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace

from ...actions import Action, Effect
from ...documents import Json, Object, dump, member
from ...http import Reply, Request
from ...items.numbers import normalise
from ...items.values import Item
from ...model.objections import Objection
from ...model.traits import CONDITION
from ...operations import Examination
from ...tables import Index, Key
from ..store import Store, StoredTable
from .fault import Deferring, Fault


class IgnoresDeletes(Fault):
    """A delete is acknowledged and does nothing."""

    rule = "write.effect"

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if item:
            table.write(action.key, item)


class MergesPuts(Fault):
    """A put is merged into the stored item."""

    rule = "write.put-replaces"

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        table.write(action.key, item and table.items.get(action.key, {}) | item)


class WritesWhileValidating(Fault):
    """Keys are checked in the loop that writes, so what comes before a bad one is stored."""

    rule = "write.all-or-nothing"

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        first = next(iter(exam.objections), None)
        if first and first.rule == "write.key-schema":
            for action in exam.call.actions[: first.position]:
                if action.table.label == first.table and action in exam.actions:
                    store.apply(action)
        return exam.objections


class JoinsKeys(Fault):
    """Items are filed under their hash and range keys joined by a #."""

    rule = "write.distinct-keys"

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        for key in [key for key in table.items if "#".join(key) == "#".join(action.key)]:
            table.write(key, None)
        table.write(action.key, item)


class DeletesByText(Fault):
    """A delete's number key is compared as text."""

    rule = "write.number-key"

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if item or table.definition.key_of(action.attributes) == action.key:
            table.write(action.key, item)


class EvaluatesConditions(Fault):
    """A condition in a batch is taken to fail if the item exists, and the write is skipped."""

    rule = "write.condition"

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects:
            if effect.before and CONDITION in exam.objections.spelling:
                store.tables[effect.action.table.name].write(effect.action.key, effect.before)


class IndexesWholeItems(Fault):
    """An index holds whole items, whatever its projection."""

    rule = "write.index-contents"

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        return super().index(table, replace(index, projected=None), items)


class _Mangles(Fault):
    def mangle(self, kind: str, content: Json) -> Json:
        raise NotImplementedError

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        keys = dict(
            table.definition.key + tuple(attribute for index in table.definition.indexes for attribute in index.key)
        )
        table.write(action.key, item and {n: v if n in keys else self._value(v) for n, v in item.items()})

    def _value(self, value: Object) -> Object:
        ((kind, content),) = value.items()
        if kind == "M":
            return {kind: {name: self._value(child) for name, child in content.items()}}
        return {kind: self.mangle(kind, list(map(self._value, content)) if kind == "L" else content)}


class GarblesBinaries(_Mangles):
    """Binary values pass through a URL-safe codec that loses bits."""

    rule = "value.round-trip"

    def mangle(self, kind: str, content: Json) -> Json:
        return content.replace("/", "A").replace("+", "A") if kind == "B" else content


class DropsRepeatsInLists(_Mangles):
    """A list is stored like a set."""

    rule = "value.round-trip"
    only = ("2012-08-10", "appsync")

    def mangle(self, kind: str, content: Json) -> Json:
        return list({dump(element): element for element in content}.values()) if kind == "L" else content


class StoresFloats(_Mangles):
    """Numbers are stored as doubles."""

    rule = "number.precision"

    def mangle(self, kind: str, content: Json) -> Json:
        return normalise(repr(min(max(float(content), -9e125), 9e125))) if kind == "N" else content


class KeepsSpelling(Fault):
    """Numbers are stored as they were spelled."""

    rule = "number.normalise"

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        table.write(action.key, item and action.attributes | table.definition.attributes_of(action.key))


class AppliesUnprocessed(Deferring):
    """A write that is reported as unprocessed is carried out all the same."""

    rule = "write.unprocessed"

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects:
            if not effect.done and not exam.operation.read_only:
                store.apply(effect.action)


class StripsUnprocessedItems(Deferring):
    """An unprocessed put comes back with only its key."""

    rule = "write.unprocessed"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for table in exam.tables:
            for request in member(answer, "UnprocessedItems", table.label) or ():
                if put := request.get("PutRequest"):
                    put["Item"] = {name: put["Item"][name] for name, _ in table.definition.key}


class SucceedsWithoutWriting(Fault):
    """A full batch is handed back whole, in a success."""

    rule = "write.none-processed"

    def exchange(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        reply = proceed(request)
        if reply.code != "ProvisionedThroughputExceededException" or request.operation != "BatchWriteItem":
            return reply
        body = dump({"UnprocessedItems": Reply(200, request.body).document["RequestItems"]})
        return Reply(200, body, reply.headers).checksummed()

    def defers(self, exam: Examination, action: Action) -> bool:
        return not exam.operation.read_only and len(exam.on(action.table)) == 25


class TearsWrites(Fault):
    """Half of an item's attributes are stored before the others, and readers are let in between."""

    rule, threaded = "write.atomic", True

    def __init__(self) -> None:
        self._rest: list[tuple[StoredTable, Key, Item]] = []

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        old, new = table.items.get(action.key), item
        table.write(action.key, old | dict(list(new.items())[::2]) if old and new else new)
        if old and new:
            self._rest.append((table, action.key, new))

    def exchange(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        reply = proceed(request)
        if self._rest and b"BatchGetItem" not in request.body[:120] and request.operation != "BatchGetItem":
            rest, self._rest = self._rest, []
            time.sleep(0.003)
            for table, key, item in rest:
                table.items[key] = item
        return reply
