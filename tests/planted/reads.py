"""Faults in which items a read returns."""

from collections import Counter
from decimal import Decimal
from itertools import takewhile

from dynacheck.reference.actions import Action, Delete, Effect, Get, Update, table_name
from dynacheck.reference.documents import Object
from dynacheck.reference.expressions.projection import project
from dynacheck.reference.items.sizes import item_size
from dynacheck.reference.items.values import Item
from dynacheck.reference.model.objections import Objection
from dynacheck.reference.model.traits import ARN_AND_NAME
from dynacheck.reference.operations import Examination
from dynacheck.reference.operations.batch_get import BATCH_GET
from dynacheck.reference.operations.batch_write import BATCH_WRITE
from dynacheck.reference.operations.single import GET_ITEM, UPDATE_ITEM
from dynacheck.reference.server.faults import Fault
from dynacheck.reference.server.store import Store, StoredTable
from dynacheck.reference.tables import ARN_PREFIX, Key

from .bases import Caching, Confined, Current, Everywhere, Keeping, Slot, slot_for, slot_of


class ReadsOldVersions(Fault):
    """A consistent read of an overwritten item returns what it was before."""

    rule = "get.consistent-read"

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        table.past = table.past or {}
        table.write(action.key, item)

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        table = store.tables[get.table.name]
        current, previous = table.items.get(get.key), (table.past or {}).get(get.key, [None])[-1]
        return current and ((get.options.paths is None and previous) or current)


class ReadsWithoutCase(Fault):
    """Keys are looked up under a collation that ignores case."""

    rule = "get.distinct-keys"

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        items, folded = store.tables[get.table.name].items, (get.key[0].lower(), *get.key[1:])
        alike = sorted(key for key in items if (key[0].lower(), *key[1:]) == folded)
        return items.get(alike[0] if alike and get.table.definition.key[0].type == "S" else get.key)


class ReadsByText(Fault):
    """A read's number key is compared as text."""

    rule, related = "get.number-key", ("get.duplicate-number",)

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        return store.tables[get.table.name].items.get(get.table.definition.key_of(get.attributes))


class ReturnsBothSpellings(Fault):
    """Two spellings of one number key return the item twice."""

    rule = "get.duplicate-number"

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        if any(objection.rule == self.rule for objection in exam.objections):
            exam.actions = exam.actions * 2
        return exam.objections


class ReturnsPlaceholders(Fault):
    """A key without an item returns an item of just that key."""

    rule = "get.missing-item"

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        return super().read(store, exam, get) or (get.canonical if get.options.paths is None else None)


class ResolvesArnsInAnswers(Fault):
    """Responses names a table by its name although the request gave its ARN."""

    rule = "get.arn"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if "Responses" in answer:
            answer["Responses"] = {table_name(label): items for label, items in answer["Responses"].items()}


class AnswersNameAndArn(Fault):
    """A table that is named both ways is answered twice."""

    rule = "get.arn-and-name"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if ARN_AND_NAME in exam.objections.spelling:
            for table in exam.tables:
                items = answer["Responses"][table.label]
                answer["Responses"] |= {table.name: items, ARN_PREFIX + table.name: items}


class PrunesStoredMaps(Fault):
    """A projection into a map prunes the stored map in place, so later reads lack its other members."""

    rule, related = "get.items", ("get.consistent-read", "value.round-trip", "write.effect")
    unseen_set = 1
    only = ("2012-08-10",)

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects:
            if effect.before and effect.returned:
                maps = {name: value for name, value in effect.returned.items() if "M" in value}
                store.tables[effect.action.table.name].items[effect.action.key] = effect.before | maps


class RemembersMissesOfLaterTables(Fault):
    """A cache of missed keys is cleared for a write batch's first table only, so others' new items stay unseen."""

    rule, related = "get.items", ("get.consistent-read", "write.effect")
    unseen_set = 1
    only = ("2012-08-10",)

    def __init__(self) -> None:
        self._missed: set[tuple[Slot, Key]] = set()
        self._hidden: dict[tuple[Slot, Key], Item | None] = {}

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        item, slot = super().read(store, exam, get), (slot_of(store.tables[get.table.name]), get.key)
        if item is None:
            self._missed.add(slot)
        return None if item is self._hidden.get(slot) else item

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for action in (effect.action for effect in effects if effect.done and not exam.operation.read_only):
            table = store.tables[action.table.name]
            slot = slot_of(table), action.key
            if action.table == exam.tables[0]:
                self._missed.discard(slot)
            elif slot in self._missed:
                self._hidden[slot] = table.items.get(action.key)


class ReadsOnlyFirstAttributes(Current):
    """A read fetches one page of 32 attributes beside an item's keys, and never the next."""

    rule, related = "get.items", ("value.round-trip", "get.projection")
    unseen_set = 2

    def select(self, item: Item, get: Get) -> Item | None:
        lost = [name for name in item if name not in dict(get.table.definition.key)][32:]
        return super().select({name: value for name, value in item.items() if name not in lost}, get)


class SearchesFirstPageOfPartition(Current):
    """A read looks through the first twelve items of a partition only, and misses the rest."""

    rule, related = "get.items", ("get.consistent-read",)
    unseen_set = 2

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        earlier = sum(key[0] == get.key[0] and key < get.key for key in store.tables[get.table.name].items)
        return None if earlier >= 12 else super().read(store, exam, get)


class KeepsHotItemsAfterDelete(Current):
    """An item that was read twice is cached, and a put evicts it but a delete does not."""

    rule, related = "get.consistent-read", ("get.items", "get.missing-item", "write.effect")
    unseen_set = 2

    def __init__(self) -> None:
        self._reads: Counter[Slot] = Counter()
        self._cached: dict[Slot, Item] = {}

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if item:
            self._cached.pop(slot_of(table, action.key), None)
        super().write(table, action, item)

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        slot = slot_of(store.tables[get.table.name], get.key)
        if item := super().read(store, exam, get):
            self._reads[slot] += 1
            if self._reads[slot] > 1:
                self._cached[slot] = item
        return item or self._cached.get(slot)


class ForgetsToRelinkEmptiedPartitions(Current):
    """A partition that a delete emptied is unlinked, so reads miss what is later put there under another range key."""

    rule, related = "get.items", ("get.consistent-read", "write.effect")
    unseen_set = 2

    def __init__(self) -> None:
        self._last: dict[Slot, Key] = {}

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if not item and [key for key in table.items if key[0] == action.key[0]] == [action.key]:
            self._last[slot_of(table, action.key[:1])] = action.key
        super().write(table, action, item)

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        last = self._last.get(slot_of(store.tables[get.table.name], get.key[:1]), get.key)
        return super().read(store, exam, get) if last == get.key else None


class SkipsKeyBetweenChunks(Current):
    """A table's keys are read in chunks of 32, and the key after each full chunk is skipped."""

    rule, related = "get.items", ("get.consistent-read",)
    unseen_set = 3

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        return None if any(get is one for one in exam.on(get.table)[32::33]) else super().read(store, exam, get)


class EvictsOnlyOnPutsAndDeletes(Everywhere[Item]):
    """BatchGetItem caches the items that it finds, and an update of any kind does not evict them."""

    rule, related = "get.consistent-read", ("get.items", "transact.visible")
    unseen_set = 3

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if not isinstance(action, Update):
            self._kept.pop(slot_of(table, action.key), None)
        table.write(action.key, item)

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        item, slot = super().read(store, exam, get), slot_of(store.tables[get.table.name], get.key)
        return self._kept.setdefault(slot, item) if item and exam.operation is BATCH_GET else item


class CrossesHashAndRangeKeys(Current):
    """Keys are fetched by `hash IN (...) AND range IN (...)`, so items that mix two requested keys come back too."""

    rule, related = "get.items", ("get.distinct-keys", "get.missing-item")
    unseen_set = 4

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for table in exam.tables:
            gets = [one for one in exam.on(table) if isinstance(one, Get)]
            keys = {get.key for get in gets}
            for key in sorted({(a[0], *b[1:]) for a in keys for b in keys} - keys):
                if (item := exam.state.item((table.name, key))) and table.label in answer["Responses"]:
                    answer["Responses"][table.label].append(project(item, gets[0].options.paths))


class ReadsOnePagePerTable(Current):
    """A table's keys are fetched as one Query page of 1 MB, and the items beyond it are taken for absent."""

    rule, related = "get.items", ("get.response-size", "get.consistent-read", "get.unprocessed-shape")
    unseen_set = 4

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        read = Counter[str]()
        for effect in effects if exam.operation is BATCH_GET else ():
            if read[effect.action.table.name] >= 2**20:
                effect.before = effect.returned = None
            elif effect.before:
                read[effect.action.table.name] += item_size(effect.before).bytes


class CachesProjectedItems(Caching):
    """BatchGetItem caches an item as it was projected, so until the next write a wider read gets only that part."""

    rule, related = "get.items", ("get.projection", "get.attributes-to-get", "get.consistent-read")
    unseen_set = 4

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects if exam.operation is BATCH_GET else ():
            slot = slot_of(store.tables[effect.action.table.name], effect.action.key)
            if isinstance(effect.action, Get) and effect.before and slot in self._kept:
                effect.returned = project(self._kept[slot], effect.action.options.paths)
            elif effect.returned:
                self._kept[slot] = effect.returned


class MergesReadsByKeyPrefix(Current):
    """A batch read files its results under 255 characters of each key part, so keys that differ later share one."""

    rule, related = "get.distinct-keys", ("get.items", "get.key-size")
    unseen_set = 5

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        seen: set[Key] = set()
        for effect in [one for one in effects if isinstance(one.action, Get) and one.before]:
            if (short := (effect.action.table.name, *(part[:255] for part in effect.action.key))) in seen:
                effect.returned = None
            seen.add(short)


class LeavesLockRowsOfFailedWrites(Everywhere[Item]):
    """A single write that fails on an absent item leaves its lock row, which a batch read returns as a bare key."""

    rule, related = "get.missing-item", ("get.items", "item.failed")
    unseen_set = 5

    def failures(self, exam: Examination, effects: list[Effect], store: Store) -> list[Objection]:
        for action in [one.action for one in effects if one.failure and not one.before]:
            if exam.operation.heading == "single":
                self._kept[slot_for(store, action)] = action.table.definition.attributes_of(action.key)
        return super().failures(exam, effects, store)

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        self._kept.pop(slot_of(table, action.key), None)
        table.write(action.key, item)

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        left = self._kept.get(slot_for(store, get)) if exam.operation is BATCH_GET else None
        return super().read(store, exam, get) or left


class KeepsTombstonesByName(Everywhere[bool]):
    """DeleteTable leaves the tombstones, so batch reads miss those keys in a table that is created again."""

    rule, related = "get.items", ("get.consistent-read",)
    unseen_set = 5

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if item:
            self._kept.pop(slot_of(table, action.key), None)
        elif action.key in table.items:
            self._kept[slot_of(table, action.key)] = True
        table.write(action.key, item)

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        own = slot_for(store, get)
        hidden = exam.operation is BATCH_GET and any(one != own and one[::2] == own[::2] for one in self._kept)
        return None if hidden else super().read(store, exam, get)


class BindsWholeKeysAsLongs(Current):
    """A batch read binds a whole number in a key as a 64-bit integer, so it misses the item of a larger one."""

    rule, related = "get.items", ("get.number-key", "get.consistent-read")
    unseen_set = 6

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        numbers = [value["N"] for value in get.canonical.values() if "N" in value]
        overflows = any("." not in text and not -(2**63) <= Decimal(text) < 2**63 for text in numbers)
        return None if overflows else super().read(store, exam, get)


class FollowsReusedRowIds(Everywhere[Key | None]):
    """BatchGetItem remembers an item's row, so once that is freed and reused, the old key returns the new item."""

    rule, related = "get.missing-item", ("get.items", "get.consistent-read")
    unseen_set = 6

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        own, free = slot_of(table, action.key), slot_of(table)
        if item is None and action.key in table.items:
            self._kept[free] = action.key if own in self._kept else None
        elif item and action.key not in table.items:
            self._kept.pop(own, None)
            if (freed := self._kept.pop(free, None)) and freed != action.key:
                self._kept[slot_of(table, freed)] = action.key
        table.write(action.key, item)

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        found, own = super().read(store, exam, get), slot_for(store, get)
        if exam.operation is not BATCH_GET:
            return found
        if found:
            self._kept[own] = get.key
        return found or store.tables[get.table.name].items.get(self._kept.get(own) or ())


class ShiftsItemsPastTablesWithoutHits(Confined):
    """A batch read pairs its tables with the groups of found items, so a table without hits gets the next one's."""

    rule, related, operation = "get.items", ("get.empty-table-listed", "get.missing-item"), BATCH_GET
    unseen_set = 7

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if responses := answer.get("Responses"):
            groups = sorted(responses.values(), key=lambda items: not items)
            answer["Responses"] = dict(zip(responses, groups, strict=True))


class ClearsResultsAtFirstHit(Keeping[Slot, list[Item]]):
    """A table's list of results is cleared by the first hit, so a batch read without one has items of the last."""

    rule, related = "get.missing-item", ("get.items", "get.empty-table-listed", "get.consistent-read")
    unseen_set = 7

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for table in exam.tables if exam.operation is BATCH_GET else ():
            own = [one for one in effects if one.done and one.action.table.name == table.name]
            slot = slot_of(store.tables[table.name])
            if hits := [one.returned for one in own if one.returned is not None]:
                self._kept[slot] = hits
            else:
                for effect, item in zip(own, self._kept.pop(slot, ()), strict=False):
                    effect.returned = item


class CountsTablesDownToEmpty(Everywhere[int]):
    """A batch's delete of nothing lowers the item count too, and a batch read skips a table whose count is zero."""

    rule, related = "get.items", ("write.delete-missing", "get.consistent-read")
    unseen_set = 7

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        self._count(table, (item is not None) - (action.key in table.items))
        table.write(action.key, item)

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects if exam.operation is BATCH_WRITE else ():
            if effect.done and isinstance(effect.action, Delete) and not effect.before:
                self._count(store.tables[effect.action.table.name], -1)

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        is_skipped = exam.operation is BATCH_GET and self._kept.get(slot_of(store.tables[get.table.name])) == 0
        return None if is_skipped else super().read(store, exam, get)

    def _count(self, table: StoredTable, change: int) -> None:
        self._kept[slot_of(table)] = max(0, self._kept.get(slot_of(table), len(table.items)) + change)


class CachesUpdatedAttributesAsItems(Caching):
    """UpdateItem writes the new values that it returns through to GetItem's cache, under UPDATED_NEW only a part."""

    rule, related = "get.items", ("get.consistent-read", "get.projection", "item.return-updated")
    unseen_set = 7

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects if exam.operation is UPDATE_ITEM else ():
            if effect.returned and effect.action.returns == "UPDATED_NEW":
                self._kept[slot_for(store, effect.action)] = effect.action.canonical | effect.returned

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        cached = self._kept.get(slot_for(store, get)) if exam.operation is GET_ITEM else None
        return cached or super().read(store, exam, get)


class KeepsResultsOfRefusedReads(Keeping[Slot, list[Item]], Confined):
    """A batch read that meets an absent table leaves what it had found, and the next read returns that as well."""

    rule, related, operation = "get.items", ("get.missing-table", "get.missing-item"), BATCH_GET
    unseen_set = 8

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        if {one.rule for one in exam.objections} == {"get.missing-table"}:
            for get in takewhile(lambda action: action.table.exists, exam.call.actions):
                if isinstance(get, Get) and (item := exam.state.item(get.place)):
                    found = self._kept.setdefault(slot_of(store.tables[get.table.name]), [])
                    found.append(self.select(item, get) or {})
        return exam.objections

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        self._left = {one.label: self._kept.pop(slot_of(store.tables[one.name]), []) for one in exam.tables}

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for label, items in answer["Responses"].items():
            items += self._left.get(label, [])
