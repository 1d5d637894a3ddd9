"""Faults of shortcuts, thresholds and leftovers, written by a model that had not seen the strategies."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

from ....actions import Action, Delete, Effect, Get, Put, Update, by_table, changes_of
from ....documents import Object, Path, fingerprint
from ....expressions.evaluate import OPERATORS, Operand, look_up, order_of
from ....expressions.projection import project
from ....expressions.trees import target_of
from ....items.capacity import cost, write_cost
from ....items.sizes import item_size
from ....items.values import Item, Value
from ....model.objections import Objection, Stage
from ....operations import Examination
from ....operations.batch_get import BATCH_GET
from ....operations.batch_write import BATCH_WRITE
from ....tables import INDEX_KINDS, Attribute, Index, Key
from ...store import Store, StoredTable
from .bases import Current, Everywhere, Keeping, Reselecting, Slot, slot_of, undo


def _slot(store: Store, action: Action) -> Slot:
    return slot_of(store.tables[action.table.name], action.key)


# Combinations


class MergesEqualProjections(Current):
    """A batch read removes duplicates after projecting, so items that agree in what is selected come back once."""

    rule, related = "get.projection", ("get.items", "get.attributes-to-get", "get.distinct-keys")

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for items in answer.get("Responses", {}).values():
            items[:] = {fingerprint(item): item for item in items}.values()


class FreezesInvertedIndexes(Everywhere[Item]):
    """An index keyed by the table's own key attributes is taken never to change, so it misses every overwrite."""

    rule, related = "write.index-contents", ("transact.indexes",)

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if item and action.key not in table.items:
            self._kept[slot_of(table, action.key)] = item
        table.write(action.key, item)

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        if set(index.key) <= set(table.definition.key):
            items = [self._kept.get(slot_of(table, table.definition.key_of(item)), item) for item in items]
        return super().index(table, index, items)


class SkipsIndexesUnderArn(Keeping[int, Item]):
    """A batch looks up indexes by the name as sent, so what it puts under a table's ARN enters none."""

    rule, related = "write.index-contents", ("write.table-arn",)

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if item and action.table.label != table.name:
            self._kept[id(item)] = item  # by identity, so the next write heals it
        table.write(action.key, item)

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        return super().index(table, index, [item for item in items if id(item) not in self._kept])


class GroupsOnlyAdjacentPaths(Reselecting):
    """Paths are grouped by attribute without being sorted, so in `a.x, b, a.y` the last replaces the first."""

    rule, related = "get.projection-nested", ("get.projection-list", "get.projection")

    def paths(self, gets: list[Get], get: Get) -> list[Path] | None:
        groups = {name: list(paths) for name, paths in groupby(get.options.paths or (), lambda path: path[0])}
        return get.options.paths and [path for paths in groups.values() for path in paths]


class CarriesIndexChargesOver(Current):
    """A batch's tally of index units is not reset between tables, so a later one reports an earlier one's too."""

    rule, related = "capacity.index", ("capacity.shape", "capacity.index-change")

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for kind in INDEX_KINDS:
            tally: Object = {}
            for entry in answer.get("ConsumedCapacity", ()):
                if kind in entry:
                    entry[kind] = tally = tally | entry[kind]


class NeverUpsertsUnderCondition(Current):
    """A transaction's conditional Update only changes a stored row, so it creates nothing although it passes."""

    rule, related = "transact.upsert", ("transact.commit", "transact.condition", "transact.indexes")

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if not (isinstance(action, Update) and action.condition and action.key not in table.items):
            table.write(action.key, item)


class SharesReturningAmongStatements(Current):
    """A batch has one RETURNING mode, so every UPDATE that has the clause gets that of the first."""

    rule = "batch-execute.returning"

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        asking = [one for one in exam.actions if isinstance(one, Update) and one.returns not in (None, "NONE")]
        used = replace(action, returns=asking[0].returns) if action in asking else action
        return replace(super().perform(exam, used, before), action=action)


class MemoisesPathsByLastStep(Current):
    """An action remembers nested operands by their last step, so `b.x` reads what `a.x` did."""

    rule, related = "condition.path", ("update.old-item", "condition.equal", "condition.exists")

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        seen: dict[str | int, Operand] = {}

        def path(item: Item, steps: Path) -> Operand:
            return seen.setdefault(steps[-1], look_up(item, steps)) if steps[1:] else look_up(item, steps)

        return exam.operation.perform(action, before, exam.objections, {**OPERATORS, "path": path})


class ReusesProjectionBuffer(Current):
    """A transaction projects into one buffer, so a projected Get of an absent item repeats the one before it."""

    rule, related = "transact-get.absent", ("transact-get.projection", "transact-get.order")

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        buffer: Item | None = None
        for effect in effects:
            if isinstance(effect.action, Get) and effect.action.options.paths:
                buffer = effect.returned = effect.returned if effect.before else buffer


class LosesConsistencyWhenProjecting(Current):
    """A batch's projected reads do not pass ConsistentRead on, so they are charged half."""

    rule, related = "get.capacity", ("get.capacity-projection", "get.capacity-missing")

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects:
            if isinstance(get := effect.action, Get) and get.options.paths and effect.done:
                effect.action = replace(get, options=replace(get.options, consistent=False))


# Sizes


class LosesPutThatFillsBuffer(Current):
    """A batch flushes its buffer at 1 MB, and the put that did not fit is not staged again."""

    rule, related = "write.effect", ("write.unprocessed", "write.index-contents")

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        staged = 0
        for effect in effects:
            if isinstance(effect.action, Put) and effect.after:
                staged += item_size(effect.after).bytes
                if staged > 2**20:
                    undo(effect, store)
                    staged = 0


class MergesReadsByKeyPrefix(Current):
    """A batch read files its results under 255 characters of each key part, so keys that differ later share one."""

    rule, related = "get.distinct-keys", ("get.items", "get.key-size")

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        seen: set[Key] = set()
        for effect in [one for one in effects if isinstance(one.action, Get) and one.before]:
            if (short := (effect.action.table.name, *(part[:255] for part in effect.action.key))) in seen:
                effect.returned = None
            seen.add(short)


class IncludesEightAttributes(Current):
    """An index has eight columns for included attributes, and further ones are not projected."""

    rule = "write.index-contents"

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        return super().index(table, replace(index, projected=index.projected and index.projected[:8]), items)


class SkipsOverflowPagesWhenProjecting(Current):
    """An attribute of over 16 KB is stored outside its row, where a batch read with a projection does not look."""

    rule, related = "get.projection", ("get.attributes-to-get", "get.projection-nested", "get.projection-list")

    def select(self, item: Item, get: Get) -> Item | None:
        if get.options.paths:
            item = {name: value for name, value in item.items() if item_size({name: value}).bytes <= 2**14}
        return project(item, get.options.paths)


class TurnsManyDeletesIntoRange(Current):
    """Eight or more deletes in one partition become a range delete, which takes the items between them too."""

    rule, related = "write.effect", ("write.distinct-keys", "write.index-contents")

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for ref, deletes in by_table(one.action for one in effects if one.done and isinstance(one.action, Delete)):
            table, name = store.tables[ref.name], ref.definition.key[-1].name
            for partition in {one.key[0] for one in deletes}:
                ends = sorted(order_of(one.canonical[name]) for one in deletes if one.key[0] == partition)
                for key, item in list(table.items.items()) if len(ends) >= 8 else ():
                    if key[0] == partition and ends[0] < order_of(item[name]) < ends[-1]:
                        table.write(key, None)


class ExtendsLongListInPlace(Current):
    """`list_append` extends a list of over 50 elements in place, so what should go before it goes after."""

    rule = "update.list-append"

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def append(a: Operand, b: Operand) -> Value:
            first, second = (len((one or {}).get("L", ())) for one in (a, b))
            return OPERATORS["list_append"](*((b, a) if second > max(first, 50) else (a, b)))

        return exam.operation.perform(action, before, exam.objections, {**OPERATORS, "list_append": append})


class ReturnsSixteenTargets(Current):
    """An update marks its targets in 16 bits, so UPDATED_OLD and UPDATED_NEW lack the later ones."""

    rule, related = "item.return-updated", ("item.return-updated-list",)

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        effect, targets = super().perform(exam, action, before), list(map(target_of, changes_of(action)))
        if effect.returned and targets[16:] and action.returns in ("UPDATED_OLD", "UPDATED_NEW"):
            item = before if action.returns == "UPDATED_OLD" else effect.after
            effect.returned = project(item or {}, targets[:16]) or None
        return effect


class WrapsSizesOfCollections(Current):
    """`size` reads a list's, a map's or a set's count from one byte, so it wraps at 256 members."""

    rule = "condition.size"

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def size(value: Operand) -> Operand:
            count = OPERATORS["size"](value)
            return {"N": str(int(count["N"]) % 256)} if count and not {"S", "B"} & set(value or ()) else count

        return exam.operation.perform(action, before, exam.objections, {**OPERATORS, "size": size})


class JournalsTwelveLevels(Current):
    """A transaction's journal is encoded twelve levels deep, and a list or a map below that is stored empty."""

    rule, related = "transact.commit", ("value.round-trip", "transact.depth", "transact.indexes")

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        table.write(action.key, item and self._cut({"M": item}, 12)["M"])

    def _cut(self, value: Value, room: int) -> Value:
        if "M" in value:
            return {"M": {name: self._cut(one, room - 1) for name, one in value["M"].items() if room}}
        return {"L": [self._cut(one, room - 1) for one in value["L"] if room]} if "L" in value else value


class DropsWritesAfterFiveFailures(Current):
    """A batch of statements stops writing once five have failed, and acknowledges the rest all the same."""

    rule, related = "batch-execute.independent", ("statement.insert", "statement.set")

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        failed = 0
        for effect in effects:
            failed += bool(effect.failure)
            if failed >= 5 and effect.before != effect.after:
                undo(effect, store)


# Histories


class KeepsIndexKeyTypesByName(Keeping[str, set[Attribute]]):
    """Batches collect index key types by table name, so those of a deleted table bind one that is created again."""

    rule, related = "write.index-key-type", ("write.effect",)

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        for put in [one for one in exam.actions if isinstance(one, Put) and not exam.invalid]:
            own = {key for index in put.table.definition.indexes for key in index.key}
            (known := self._kept.setdefault(put.table.name, set())).update(own)
            for name, kind in sorted(known - own):
                if name in put.canonical and kind not in put.canonical[name]:
                    return [Objection(self.rule, f"Type mismatch for Index Key {name} Expected: {kind}", Stage.KEYS)]
        return exam.objections


class BackfillsDeletedRows(Everywhere[dict[Key, tuple[Item, tuple[Index, ...]]]]):
    """A backfill overlooks the marks of deleted rows, so a new index holds items that were deleted before it."""

    rule = "write.index-contents"

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        marked = self._kept.setdefault(slot_of(table), {})
        if item:
            marked.pop(action.key, None)
        elif action.key in table.items:
            marked[action.key] = table.items[action.key], table.definition.indexes
        table.write(action.key, item)

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        ghosts = [item for item, indexes in self._kept.get(slot_of(table), {}).values() if index not in indexes]
        return super().index(table, index, [*items, *ghosts])


class AbandonsOlderIndexes(Everywhere[tuple[tuple[Index, ...], set[Key]]]):
    """UpdateTable replaces the list of indexes to feed, so new items no longer enter a used table's older ones."""

    rule, related = "write.index-contents", ("transact.indexes",)

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        older, missed = self._kept.setdefault(slot_of(table), (table.definition.indexes, set()))
        if action.key not in table.items and set(table.definition.indexes) - set(older):
            missed.add(action.key)
        table.write(action.key, item)

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        older, missed = self._kept.get(slot_of(table), ((), set[Key]()))
        fed = [item for item in items if index not in older or table.definition.key_of(item) not in missed]
        return super().index(table, index, fed)


class SkipsRepeatedBatchPuts(Keeping[Slot, Item | None]):
    """A batch skips a put that equals the last batch's, although another operation has changed the item since."""

    rule, related = "write.effect", ("write.put-replaces", "write.index-contents")

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if item is None or self._kept.get(slot_of(table, action.key)) != item:
            table.write(action.key, item)
        self._kept[slot_of(table, action.key)] = item


class LeavesLockRowsOfFailedWrites(Everywhere[Item]):
    """A single write that fails on an absent item leaves its lock row, which a batch read returns as a bare key."""

    rule, related = "get.missing-item", ("get.items", "item.failed")

    def failures(self, exam: Examination, effects: list[Effect], store: Store) -> list[Objection]:
        for action in [one.action for one in effects if one.failure and not one.before]:
            if exam.operation.family == "single":
                self._kept[_slot(store, action)] = action.table.definition.attributes_of(action.key)
        return super().failures(exam, effects, store)

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        self._kept.pop(slot_of(table, action.key), None)
        table.write(action.key, item)

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        left = self._kept.get(_slot(store, get)) if exam.operation is BATCH_GET else None
        return super().read(store, exam, get) or left


class ChargesDeletesForSizeAtPut(Everywhere[Item]):
    """Only a put records an item's size, so a batch's delete is charged as if no update had changed it."""

    rule, related = "capacity.delete", ("capacity.shape",)

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if item and (isinstance(action, Put) or action.key not in table.items):
            self._kept[slot_of(table, action.key)] = item
        table.write(action.key, item)

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        deletes = [one for one in effects if isinstance(one.action, Delete) and one.before]
        self._sized = [(one, self._kept.get(_slot(store, one.action), one.before)) for one in deletes]

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for entry in answer.get("ConsumedCapacity", ()) if exam.operation is BATCH_WRITE else ():
            for effect, recorded in self._sized:
                if effect.action.table == exam.table(entry["TableName"]):
                    for share in filter(None, [entry, entry.get("Table")]):
                        share["CapacityUnits"] += write_cost(recorded, None).charged - cost(effect).charged


class KeepsStringColumns(Current):
    """An overwrite keeps an attribute's column, so a number that a batch puts over a string is stored as a string."""

    rule, related = "write.put-replaces", ("write.effect", "value.round-trip", "write.index-contents")

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        old = table.items.get(action.key, {})
        cast = {name: {"S": new["N"]} for name, new in (item or {}).items() if "N" in new and "S" in old.get(name, ())}
        table.write(action.key, item and item | cast)


class KeepsLocksOfCancellations(Everywhere[bool]):
    """A cancelled transaction leaves its blameless items locked, so the next batch's write to one of them is lost."""

    rule, related = "write.effect", ("transact.atomic", "write.unprocessed", "write.index-contents")

    def failures(self, exam: Examination, effects: list[Effect], store: Store) -> list[Objection]:
        if failures := super().failures(exam, effects, store):
            self._kept |= {_slot(store, effect.action): True for effect in effects if not effect.failure}
        return failures

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in [one for one in effects if one.done and not exam.read_only]:
            if self._kept.pop(_slot(store, effect.action), False) and exam.operation is BATCH_WRITE:
                undo(effect, store)


class SeesEmptiedSetsInConditions(Keeping[int, tuple[Item, Item]]):
    """A set that DELETE emptied is only hidden from reads, so the next condition finds that it exists."""

    rule, related = "condition.exists", ("update.delete", "condition.type", "condition.size-undefined")

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        hidden = self._kept[id(before)][1] if id(before) in self._kept else Item()
        targets = {target_of(change): change.operator for change in changes_of(action)}

        def path(item: Item, steps: Path) -> Operand:
            return look_up(item if steps in targets else hidden | item, steps)

        effect = exam.operation.perform(action, before, exam.objections, {**OPERATORS, "path": path})
        if before and (after := effect.after):
            gone = [name for name in before if targets.get((name,)) == "DELETE" and name not in after]
            if gone:
                self._kept[id(after)] = after, {name: {kind: [] for kind in before[name]} for name in gone}
        return effect


class KeepsTombstonesByName(Everywhere[bool]):
    """DeleteTable leaves the tombstones, so batch reads miss those keys in a table that is created again."""

    rule, related = "get.items", ("get.consistent-read",)

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if item:
            self._kept.pop(slot_of(table, action.key), None)
        elif action.key in table.items:
            self._kept[slot_of(table, action.key)] = True
        table.write(action.key, item)

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        own = _slot(store, get)
        hidden = exam.operation is BATCH_GET and any(one != own and one[::2] == own[::2] for one in self._kept)
        return None if hidden else super().read(store, exam, get)
