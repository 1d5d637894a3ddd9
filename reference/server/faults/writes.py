"""Faults in what a write stores."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace

from ...documents import Json, Object, dump, member
from ...http import Reply, Request
from ...model.batch import Batch, Entry, Objection, Part, Trait
from ...numbers import normalise
from ...tables import Index
from ...values import Item
from ..conduct import Result
from ..store import Storage, StoredTable
from .fault import Deferring, Fault


class IgnoresDeletes(Fault):
    """A delete is acknowledged and does nothing."""

    rule = "write.effect"

    def write(self, table: StoredTable, entry: Entry) -> None:
        if entry.item:
            table.write(entry.key, entry.item)


class MergesPuts(Fault):
    """A put is merged into the stored item."""

    rule = "write.put-replaces"

    def write(self, table: StoredTable, entry: Entry) -> None:
        table.write(entry.key, entry.item and table.items.get(entry.key, {}) | entry.item)


class WritesWhileValidating(Fault):
    """Keys are checked in the loop that writes, so what comes before a bad one is stored."""

    rule = "write.all-or-nothing"

    def objections(self, batch: Batch, store: Storage) -> list[Objection]:
        first = next(iter(batch.objections), None)
        if first and first.rule == "write.key-schema" and (part := batch.part(first.table)):
            for entry in part.entries[: first.position]:
                store.tables[part.name].write(entry.key, entry.item)
        return batch.objections


class JoinsKeys(Fault):
    """Items are filed under their hash and range keys joined by a #."""

    rule = "write.distinct-keys"

    def write(self, table: StoredTable, entry: Entry) -> None:
        for key in [key for key in table.items if "#".join(key) == "#".join(entry.key)]:
            table.write(key, None)
        table.write(entry.key, entry.item)


class DeletesByText(Fault):
    """A delete's number key is compared as text."""

    rule = "write.number-key"

    def write(self, table: StoredTable, entry: Entry) -> None:
        if entry.item or table.definition.key_of(entry.sent) == entry.key:
            table.write(entry.key, entry.item)


class EvaluatesConditions(Fault):
    """A condition in a batch is taken to fail if the item exists, and the write is skipped."""

    rule = "write.condition"

    def settle(self, batch: Batch, results: list[Result], store: Storage) -> None:
        for result in results if Trait("condition", self.rule) in batch.traits and not batch.reads else ():
            if result.stored:
                store.tables[result.part.name].write(result.entry.key, result.stored)


class IndexesWholeItems(Fault):
    """An index holds whole items, whatever its projection."""

    rule = "write.index-contents"

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        return super().index(table, replace(index, projected=None), items)


class _Mangles(Fault):
    def mangle(self, kind: str, content: Json) -> Json:
        raise NotImplementedError

    def write(self, table: StoredTable, entry: Entry) -> None:
        keys = dict(
            table.definition.key + tuple(attribute for index in table.definition.indexes for attribute in index.key)
        )
        table.write(entry.key, entry.item and {n: v if n in keys else self._value(v) for n, v in entry.item.items()})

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

    def write(self, table: StoredTable, entry: Entry) -> None:
        table.write(entry.key, entry.item and entry.sent | table.definition.attributes_of(entry.key))


class AppliesUnprocessed(Deferring):
    """A write that is reported as unprocessed is carried out all the same."""

    rule = "write.unprocessed"

    def settle(self, batch: Batch, results: list[Result], store: Storage) -> None:
        for result in results if not batch.reads else ():
            if not result.processed:
                store.tables[result.part.name].write(result.entry.key, result.entry.item)


class StripsUnprocessedItems(Deferring):
    """An unprocessed put comes back with only its key."""

    rule = "write.unprocessed"

    def amend(self, batch: Batch, results: list[Result], answer: Object) -> None:
        for part in batch.parts:
            for put in filter(
                None, (r.get("PutRequest") for r in member(answer, "UnprocessedItems", part.label) or ())
            ):
                put["Item"] = {name: put["Item"][name] for name, _ in part.table.key}


class SucceedsWithoutWriting(Fault):
    """A full batch is handed back whole, in a success."""

    rule = "write.none-processed"

    def exchange(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        reply = proceed(request)
        if reply.code != "ProvisionedThroughputExceededException" or request.operation != "BatchWriteItem":
            return reply
        body = dump({"UnprocessedItems": Reply(200, request.body).document["RequestItems"]})
        return Reply(200, body, reply.headers).checksummed()

    def defers(self, batch: Batch, part: Part, entry: Entry) -> bool:
        return not batch.reads and len(part.entries) == 25


class TearsWrites(Fault):
    """Half of an item's attributes are stored before the others, and readers are let in between."""

    rule, threaded = "write.atomic", True

    def __init__(self) -> None:
        self._rest: list[tuple[StoredTable, Entry]] = []

    def write(self, table: StoredTable, entry: Entry) -> None:
        old, new = table.items.get(entry.key), entry.item
        table.write(entry.key, old | dict(list(new.items())[::2]) if old and new else new)
        self._rest += [(table, entry)] * bool(old and new)

    def exchange(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        reply = proceed(request)
        if self._rest and b"BatchGetItem" not in request.body[:120] and request.operation != "BatchGetItem":
            rest, self._rest = self._rest, []
            time.sleep(0.003)
            for table, entry in rest:
                table.items[entry.key] = entry.item or {}
        return reply
