"""Faults in which items a write stores or deletes."""

import time
from collections.abc import Callable

from dynacheck.reference.actions import Action, Delete, Effect, Put, Update, by_table, perform
from dynacheck.reference.apis import MB
from dynacheck.reference.expressions.evaluate import order_of
from dynacheck.reference.http import Reply, Request
from dynacheck.reference.items.sizes import item_size
from dynacheck.reference.items.values import Item, unwrap
from dynacheck.reference.model.keys import DUPLICATES
from dynacheck.reference.model.objections import Objection, Stage
from dynacheck.reference.model.traits import CONDITION
from dynacheck.reference.operations import Examination, Operation
from dynacheck.reference.operations.batch_write import BATCH_WRITE
from dynacheck.reference.operations.single import PUT_ITEM
from dynacheck.reference.server.faults import Fault
from dynacheck.reference.server.store import Store, StoredTable
from dynacheck.reference.tables import Key

from .bases import Confined, Current, Everywhere, Keeping, Remembering, Slot, slot_for, slot_of, undo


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


class DeletesByRangePrefix(Fault):
    """A delete is a prefix scan, so it also removes items whose string range key merely starts with the one given."""

    # A later delete in the batch then finds nothing, and is charged too little.
    rule, related = "write.distinct-keys", ("write.effect", "capacity.index")
    unseen_set = 1
    only = ("2012-08-10",)

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if not item and action.key[1:] and table.definition.key[1].type == "S":
            for key in [key for key in table.items if key[0] == action.key[0] and key[1].startswith(action.key[1])]:
                table.write(key, None)
        super().write(table, action, item)


class FindsDuplicatesAsDoubles(Fault):
    """A write's duplicate check reads number keys as doubles, so keys that differ only in late digits are refused."""

    rule, related = "write.distinct-keys", ("number.precision",)
    unseen_set = 1
    only = ("2012-08-10",)

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        if exam.operation.read_only or exam.invalid:
            return exam.objections
        for table, actions in by_table(exam.actions):
            kinds = [kind for _, kind in table.definition.key]
            keys = {
                tuple(float(text) if kind == "N" else text for kind, text in zip(kinds, action.key, strict=True))
                for action in actions
            }
            if len(keys) < len(actions):
                return [Objection("write.duplicate-key", DUPLICATES, Stage.KEYS)]
        return exam.objections


class SkipsPutsThatOnlyRetype(Fault):
    """A put is skipped as unchanged if it differs from the stored item only in types, such as S "1" against N "1"."""

    rule, related = "write.put-replaces", ("write.effect", "value.round-trip")
    unseen_set = 1
    only = ("2012-08-10",)

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        old, new = (
            {name: unwrap(value)[1] for name, value in (version or {}).items()}
            for version in (table.items.get(action.key), item)
        )
        if not new or old != new:
            super().write(table, action, item)


class FlushesRefusedWritesLater(Fault):
    """What a batch refused for duplicates had staged is not discarded, and is stored with the table's next write."""

    rule, related = "write.effect", ("write.all-or-nothing", "capacity.put", "capacity.replace", "capacity.delete")
    unseen_set = 1
    only = ("2012-08-10",)

    def __init__(self) -> None:
        self._staged: dict[Slot, Action] = {}

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        rules = [objection.rule for objection in exam.objections]
        if rules == ["write.duplicate-key"] and (table := exam.table(exam.objections[0].table)):
            self._staged[slot_of(store.tables[table.name])] = exam.on(table)[0]
        return exam.objections

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if staged := self._staged.pop(slot_of(table), None):
            table.write(staged.key, perform(staged, None).after)
        super().write(table, action, item)


class UndoesDeletesBesideCollectionPuts(Current):
    """With a local index, a put saves its collection as it was before the batch, undoing the batch's deletes in it."""

    rule, related = "write.effect", ("write.index-contents",)
    unseen_set = 2

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        saved = {(one.action.table.name, one.action.key[0]) for one in effects if isinstance(one.action, Put)}
        for effect in effects:
            action, table = effect.action, store.tables[effect.action.table.name]
            lost = isinstance(action, Delete) and (table.name, action.key[0]) in saved
            if lost and effect.before and table.definition.has_local_index:
                table.write(action.key, effect.before)


class FilesRangeKeysByPrefix(Current):
    """Only 64 characters of a range key are compared, so a write displaces an item whose key differs later."""

    rule, related = "write.distinct-keys", ("write.effect",)
    unseen_set = 2

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if action.key[1:] and len(action.key[1]) >= 64:
            for key in [key for key in table.items if (key[0], key[1][:64]) == (action.key[0], action.key[1][:64])]:
                table.write(key, None)
        super().write(table, action, item)


class SparesFlushedItemsFromDeletes(Current):
    """A table keeps its latest 40 items in memory, and a delete does not reach those that were flushed."""

    rule, related = "write.effect", ("write.index-contents",)
    unseen_set = 2

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if item or action.key not in list(table.items)[:-40]:
            super().write(table, action, item)


class PrefetchesTenStoredItems(Current):
    """A write batch looks up at most ten stored items, and drops its writes to further ones as conflicts."""

    rule, related = "write.effect", ("write.put-replaces", "write.index-contents")
    unseen_set = 2

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in [effect for effect in effects if effect.before and not exam.operation.read_only][10:]:
            store.tables[effect.action.table.name].write(effect.action.key, effect.before)


class RevivesAttributesOfDeletedItems(Remembering):
    """A delete only marks the row, so a later put brings back the attributes that it does not set."""

    rule, related = "write.put-replaces", ("write.effect", "get.items")
    unseen_set = 2

    def stored(self, table: StoredTable, past: list[Item | None], item: Item | None) -> Item | None:
        return past[-2] | item if item and past[1:] and past[-2] and not past[-1] else item


class SkipsPutsSeenBefore(Remembering):
    """A put is taken for a retry if it equals the one before last, so an item cannot be changed back."""

    rule, related = "write.put-replaces", ("write.effect", "get.items")
    unseen_set = 2

    def stored(self, table: StoredTable, past: list[Item | None], item: Item | None) -> Item | None:
        return past[-1] if item and past[1:] and past[-1] and past[-2] == item else item


class KeepsOneTombstonePerKey(Remembering):
    """A key's tombstone is never renewed, so an item that was deleted and put again cannot be deleted."""

    rule, related = "write.effect", ("get.missing-item",)
    unseen_set = 2

    def stored(self, table: StoredTable, past: list[Item | None], item: Item | None) -> Item | None:
        return past[-1] if not item and past[2:] and past[-3] and not past[-2] else item


class CountsDeletesBelowZero(Remembering):
    """Deleting an item twice takes its reference count below zero, so the next put does not make it exist."""

    rule, related = "write.effect", ("write.delete-missing", "get.items")
    unseen_set = 2

    def stored(self, table: StoredTable, past: list[Item | None], item: Item | None) -> Item | None:
        return None if past[2:] and past[-3] and not past[-2] and not past[-1] else item


class WrapsVersionsAtFour(Remembering):
    """An item's version has two bits, so its fifth put in a row looks older than the fourth and is dropped."""

    rule, related = "write.put-replaces", ("write.effect", "get.items")
    unseen_set = 2

    def stored(self, table: StoredTable, past: list[Item | None], item: Item | None) -> Item | None:
        return past[-1] if item and len(past) == 4 and all(past) else item


class CancelsDeletesAgainstOtherTables(Current):
    """A batch's puts supersede its deletes by key alone, so an item that is moved to another table stays in both."""

    rule, related = "write.distinct-keys", ("write.effect", "write.index-contents")
    unseen_set = 3

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        put = {effect.action.key for effect in effects if isinstance(effect.action, Put)}
        for effect in effects:
            if effect.done and isinstance(effect.action, Delete) and effect.action.key in put:
                undo(effect, store)


class WritesFourTablesAtMost(Current):
    """A batch gives each table to one of four workers, and the writes to further tables are never started."""

    rule, related = "write.effect", ("write.put-replaces", "write.index-contents")
    unseen_set = 3

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects if exam.operation is BATCH_WRITE else ():
            if effect.done and effect.action.table in exam.tables[4:]:
                undo(effect, store)


class ReadsDeleteKeysInMemberOrder(Current):
    """A delete tells two key attributes of one type apart by their order, so it swaps them if the range is first."""

    rule, related = "write.effect", ("write.distinct-keys", "write.index-contents")
    unseen_set = 4

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        names, kinds = zip(*table.definition.key, strict=True)
        swapped = isinstance(action, Delete) and len(set(kinds)) == 1 and tuple(action.attributes) != names
        table.write(action.key[::-1] if swapped else action.key, item)


class KeepsTailOfLongerList(Current):
    """PutItem overwrites a list element by element, so a shorter one keeps the tail of the list that it replaces."""

    rule, related = "write.put-replaces", ("write.effect", "value.round-trip")
    unseen_set = 4

    def affects(self, operation: Operation) -> bool:
        return operation is PUT_ITEM

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        old = table.items.get(action.key, {})
        lists = {
            name: value["L"] for name, value in (item or {}).items() if value.get("L") and "L" in old.get(name, ())
        }
        table.write(action.key, item and item | {n: {"L": new + old[n]["L"][len(new) :]} for n, new in lists.items()})


class LosesPutThatFillsBuffer(Current):
    """A batch flushes its buffer at 1 MB, and the put that did not fit is not staged again."""

    rule, related = "write.effect", ("write.unprocessed", "write.index-contents")
    unseen_set = 5

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        staged = 0
        for effect in effects:
            if isinstance(effect.action, Put) and effect.after:
                staged += item_size(effect.after).bytes
                if staged > 2**20:
                    undo(effect, store)
                    staged = 0


class TurnsManyDeletesIntoRange(Current):
    """Eight or more deletes in one partition become a range delete, which takes the items between them too."""

    rule, related = "write.effect", ("write.distinct-keys", "write.index-contents")
    unseen_set = 5

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for ref, deletes in by_table(one.action for one in effects if one.done and isinstance(one.action, Delete)):
            table, name = store.tables[ref.name], ref.definition.key[-1].name
            for partition in {one.key[0] for one in deletes}:
                ends = sorted(order_of(one.canonical[name]) for one in deletes if one.key[0] == partition)
                for key, item in list(table.items.items()) if len(ends) >= 8 else ():
                    if key[0] == partition and ends[0] < order_of(item[name]) < ends[-1]:
                        table.write(key, None)


class SkipsRepeatedBatchPuts(Keeping[Slot, Item | None]):
    """A batch skips a put that equals the last batch's, although another operation has changed the item since."""

    rule, related = "write.effect", ("write.put-replaces", "write.index-contents")
    unseen_set = 5

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if item is None or self._kept.get(slot_of(table, action.key)) != item:
            table.write(action.key, item)
        self._kept[slot_of(table, action.key)] = item


class KeepsStringColumns(Current):
    """An overwrite keeps an attribute's column, so a number that a batch puts over a string is stored as a string."""

    rule, related = "write.put-replaces", ("write.effect", "value.round-trip", "write.index-contents")
    unseen_set = 5

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        old = table.items.get(action.key, {})
        cast = {name: {"S": new["N"]} for name, new in (item or {}).items() if "N" in new and "S" in old.get(name, ())}
        table.write(action.key, item and item | cast)


class KeepsLocksOfCancellations(Everywhere[bool]):
    """A cancelled transaction leaves its blameless items locked, so the next batch's write to one of them is lost."""

    rule, related = "write.effect", ("transact.atomic", "write.unprocessed", "write.index-contents")
    unseen_set = 5

    def failures(self, exam: Examination, effects: list[Effect], store: Store) -> list[Objection]:
        if failures := super().failures(exam, effects, store):
            self._kept |= {slot_for(store, effect.action): True for effect in effects if not effect.failure}
        return failures

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in [one for one in effects if one.done and not exam.read_only]:
            if self._kept.pop(slot_for(store, effect.action), False) and exam.operation is BATCH_WRITE:
                undo(effect, store)


class RunsOutOfBoundVariables(Current):
    """A batch's puts are one SQL statement with a variable for each attribute, and what needs over 999 is lost."""

    rule, related = "write.effect", ("write.unprocessed", "write.index-contents")
    unseen_set = 6

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        bound = 0
        for effect in [one for one in effects if one.after and isinstance(one.action, Put)]:
            bound += len(effect.action.attributes)
            if bound > 999:
                undo(effect, store)


class DeletesOnlyWhatWasPut(Everywhere[bool]):
    """A batch's delete first asks a filter of keys that only puts feed, so it spares what an update created."""

    rule, related = "write.effect", ("write.delete-missing", "write.index-contents")
    unseen_set = 6

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if isinstance(action, Put):
            self._kept[slot_of(table, action.key)] = True
        elif isinstance(action, Update):
            self._kept.setdefault(slot_of(table, action.key), action.key in table.items)
        table.write(action.key, item)

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects if exam.operation is BATCH_WRITE else ():
            is_known = self._kept.get(slot_for(store, effect.action), True)
            if isinstance(effect.action, Delete) and effect.before and not is_known:
                undo(effect, store)


class FindsDuplicatesInLocalIndexes(Confined):
    """A batch's duplicate check covers the keys of local indexes too, so it refuses two puts that tie in one."""

    rule, related, operation = "write.distinct-keys", ("write.duplicate-key", "write.effect"), BATCH_WRITE
    unseen_set = 8

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        keys = [
            (action.table.name, index.name, *(action.canonical[name][kind] for name, kind in index.key))
            for action in exam.actions
            for index in action.table.definition.indexes
            if index.local and isinstance(action, Put) and action.table.definition.entry(index, action.canonical)
        ]
        is_refused = not exam.invalid and len(set(keys)) < len(keys)
        return [Objection(self.rule, DUPLICATES, Stage.KEYS)] if is_refused else exam.objections


class HoldsBatchesToTransactionPayload(Confined):
    """A batch is run as a transaction without conditions, so it is refused if its items come to over 4 MB."""

    rule, related, operation = "write.effect", ("write.request-size",), BATCH_WRITE
    unseen_set = 8

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        if exam.invalid or sum(item_size(action.canonical).bytes for action in exam.actions) <= 4 * MB:
            return exam.objections
        return [Objection(self.rule, "Transaction payload size cannot exceed 4MB.", Stage.DUPLICATES)]
