"""Faults in what an index holds."""

from base64 import b64encode
from collections.abc import Iterable
from dataclasses import replace
from itertools import dropwhile

from dynacheck.reference.actions import Action, Effect, Put, Update, changes_of
from dynacheck.reference.documents import fingerprint
from dynacheck.reference.expressions.trees import target_of
from dynacheck.reference.items.sizes import item_size
from dynacheck.reference.items.values import Item, Value
from dynacheck.reference.model.objections import Objection
from dynacheck.reference.operations import Examination
from dynacheck.reference.operations.batch_write import BATCH_WRITE
from dynacheck.reference.operations.single import PUT_ITEM
from dynacheck.reference.server.faults import Fault
from dynacheck.reference.server.store import Store, StoredTable
from dynacheck.reference.tables import Index, Key

from .bases import Confined, Current, Everywhere, Keeping, Remembering, Slot, slot_for, slot_of


class IndexesWholeItems(Fault):
    """An index holds whole items, whatever its projection."""

    rule = "write.index-contents"

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        return super().index(table, replace(index, projected=None), items)


class BypassesIndexes(Fault):
    """What a transaction writes is missing from the indexes."""

    rule = "transact.indexes"

    def __init__(self) -> None:
        self._unindexed: dict[int, Item | None] = {}  # by identity, since a put may store an equal item

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        table.write(action.key, own := item and dict(item))
        self._unindexed[id(own)] = own

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        return super().index(table, index, [item for item in items if id(item) not in self._unindexed])


class KeepsEntryOfDroppedIndexKey(Fault):
    """A put that keeps an index's hash key but drops its range key leaves the old entry in that global index."""

    rule, related = "write.index-contents", ("write.index-sparse",)
    unseen_set = 1
    only = ("2012-08-10",)

    def __init__(self) -> None:
        self._stale: dict[tuple[Slot, str], dict[Key, Item]] = {}

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        for index in (index for index in table.definition.indexes if not index.local):
            stale = self._stale.setdefault((slot_of(table), index.name), {})
            old, new = (table.definition.entry(index, version) for version in (table.items.get(action.key), item))
            stale.pop(action.key, None)
            if old and not new and item and index.key[0].name in item:
                stale[action.key] = old
        super().write(table, action, item)

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        stale = self._stale.get((slot_of(table), index.name), {})
        return super().index(table, index, items) + [entry for key, entry in stale.items() if key in table.items]


class CollapsesLocalIndexTies(Fault):
    """A local index's entries are filed without the table's range key, so items that tie on its key share one."""

    rule = "write.index-contents"
    unseen_set = 1
    only = ("2012-08-10",)

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        entries = super().index(table, index, items)
        filed = {fingerprint([entry[name] for name, _ in index.key]): entry for entry in entries}
        return list(filed.values()) if index.local else entries


class FeedsOneIndexPerHashKey(Current):
    """Global indexes are looked up by hash key name, so the second of two that share one stays empty."""

    rule = "write.index-contents"
    unseen_set = 2

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        peers = [other for other in table.definition.indexes if not other.local and other.key[0] == index.key[0]]
        return [] if index in peers[1:] else super().index(table, index, items)


class AccumulatesIncludedAttributes(Current):
    """One list of included attributes grows from index to index, so a later one also projects an earlier one's."""

    rule = "write.index-contents"
    unseen_set = 2

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        if index.projected:
            indexes = table.definition.indexes
            names = [name for other in indexes[: indexes.index(index) + 1] for name in other.projected or ()]
            index = replace(index, projected=tuple(names))
        return super().index(table, index, items)


class OmitsRangeKeyFromOverlappingIndex(Current):
    """A narrow global index with the table's hash key in its own key is taken to hold the table's range key too."""

    rule = "write.index-contents"
    unseen_set = 2

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        entries, key = super().index(table, index, items), table.definition.key
        if index.local or index.projected is None or key[0] not in index.key:
            return entries
        lost = {attribute.name for attribute in key if attribute not in index.key}
        return [{name: value for name, value in entry.items() if name not in lost} for entry in entries]


class ReadsDottedIndexKeysAsPaths(Current):
    """An index key's name is read as a document path, so no item enters an index whose key has a dot in its name."""

    rule = "write.index-contents"
    unseen_set = 2

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        return [] if any("." in name for name, _ in index.key) else super().index(table, index, items)


class IncludesOnlyTruthyAttributes(Current):
    """An INCLUDE projection copies an attribute only if it is truthy, so false, null and the empty string are lost."""

    rule = "write.index-contents"
    unseen_set = 2

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        falsy: list[Value] = [{"BOOL": False}, {"NULL": True}, {"S": ""}]
        return [
            {name: value for name, value in entry.items() if not (index.projected and value in falsy)}
            for entry in super().index(table, index, items)
        ]


class StripsKeysOfOtherIndexes(Current):
    """Other indexes' keys are stripped from an INCLUDE projection, even where it names them."""

    rule = "write.index-contents"
    unseen_set = 2

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        keys = {name for other in table.definition.indexes for name, _ in other.key}
        projected = index.projected and tuple(name for name in index.projected if name not in keys)
        return super().index(table, replace(index, projected=projected), items)


class NeverReadmitsToSparseIndex(Remembering):
    """An item that a put took out of an index does not enter it again when a later put restores its keys."""

    rule, related = "write.index-contents", ("write.index-sparse",)
    unseen_set = 2

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        def left(item: Item) -> bool:
            past = self.versions(table, item)
            held = [table.definition.entry(index, version) for version in past]
            return any(held[at - 1] and past[at] and not held[at] for at in range(1, len(past)))

        return super().index(table, index, (item for item in items if not left(item)))


class RemovesEntriesByFirstIndexKey(Remembering):
    """An entry is removed under the index key that its item first had, so a second move leaves one behind."""

    rule = "write.index-contents"
    unseen_set = 2

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        entries = super().index(table, index, items)
        for entry in list(entries):
            held = super().index(table, index, filter(None, self.versions(table, entry)))
            keys = [[version[name] for name, _ in index.key] for version in held[-3:]]
            if keys[2:] and keys[0] != keys[1] != keys[2]:
                entries.append(held[-2])
        return entries


class RefreshesIncludedAttributesOnMoveOnly(Remembering):
    """An INCLUDE index's entry is rewritten only if its key changes, so an overwrite leaves old attributes in it."""

    rule = "write.index-contents"
    unseen_set = 2

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        entries = super().index(table, index, items)
        for at, entry in enumerate(entries if index.projected else ()):
            for version in reversed(self.versions(table, entry)):
                old = table.definition.entry(index, version)
                if not old or any(old[name] != entry[name] for name, _ in index.key):
                    break
                entries[at] = old
        return entries


class ClearsHandedOverIndexKeys(Keeping[tuple[Index, int], Item]):
    """A batch clears vacated index keys last, and with them the entry of another item that it gave such a key."""

    rule = "write.index-contents"
    unseen_set = 3

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for table, index in [(one, index) for one in exam.tables for index in one.definition.indexes]:
            own = [one for one in effects if one.action.table.name == table.name]
            keys = [[[(item or {}).get(name) for name, _ in index.key] for item in (e.before, e.after)] for e in own]
            for effect, (old, new) in zip(own, keys, strict=True):
                if effect.after and new != old and any(was == new != now for was, now in keys):
                    self._kept[index, id(effect.after)] = effect.after  # by identity, so the next write heals it

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        return super().index(table, index, [item for item in items if (index, id(item)) not in self._kept])


class FeedsFiveGlobalIndexes(Current):
    """A table has room for five global indexes, the former limit, and further ones stay empty."""

    rule = "write.index-contents"
    unseen_set = 3

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        unfed = [one for one in table.definition.indexes if not one.local][5:]
        return [] if index in unfed else super().index(table, index, items)


class KeepsBackfilledEntries(Everywhere[tuple[Item, tuple[Index, ...]]]):
    """A backfill does not link an item to its entry in the new index, so deleting the item leaves the entry."""

    rule, related = "write.index-contents", ("transact.indexes",)
    unseen_set = 3

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        slot, indexes = slot_of(table, action.key), table.definition.indexes
        if item:  # with the indexes that it is linked to, and once deleted with those that it is left in
            self._kept[slot] = item, indexes
        elif action.key in table.items and slot in self._kept:
            self._kept[slot] = table.items[action.key], tuple(set(indexes) - set(self._kept[slot][1]))
        table.write(action.key, item)

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        gone = [kept for at, kept in self._kept.items() if at == slot_of(table, at[2]) and at[2] not in table.items]
        return super().index(table, index, [*items, *(item for item, indexes in gone if index in indexes)])


class SharesIndexProjectionsByName(Keeping[tuple[Index, int], tuple[Item, Index]]):
    """A batch looks up projections by index name, so an index gets that of its namesake in an earlier table."""

    rule = "write.index-contents"
    unseen_set = 4

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        first = {index.name: index for table in reversed(exam.tables) for index in table.definition.indexes}
        for effect in effects:
            for index in effect.action.table.definition.indexes:
                if isinstance(effect.action, Put) and effect.after and first[index.name].projected != index.projected:
                    wrong = replace(index, projected=first[index.name].projected)
                    self._kept[index, id(effect.after)] = effect.after, wrong  # by identity, so the next write heals it

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        filed = [self._kept.get((index, id(item)), (item, index)) for item in items]
        return [entry for item, used in filed if (entry := table.definition.entry(used, item))]


class SkipsIndexesOnUpsert(Keeping[int, Item]):
    """A transaction's Update only moves index entries, so an item that it creates enters no index."""

    rule, related = "transact.indexes", ("transact.upsert", "write.index-contents")
    unseen_set = 4

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if item and isinstance(action, Update) and action.key not in table.items:
            self._kept[id(item)] = item
        table.write(action.key, item)

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        return super().index(table, index, [item for item in items if id(item) not in self._kept])


class DropsLargeIndexEntries(Current):
    """An entry of a global index must fit a page of 8 KB, and a larger one is silently left out."""

    rule = "write.index-contents"
    unseen_set = 4

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        return [one for one in super().index(table, index, items) if index.local or item_size(one).bytes <= 8192]


class CapsItemsPerIndexKey(Current):
    """The items that share an index key are listed in one block of 16, and further ones are left out."""

    rule = "write.index-contents"
    unseen_set = 4

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        blocks: dict[str, list[Item]] = {}
        for entry in super().index(table, index, items):
            blocks.setdefault(fingerprint([entry[name] for name, _ in index.key]), []).append(entry)
        return [entry for block in blocks.values() for entry in block[:16]]


class BackfillsKeysOnly(Everywhere[tuple[Index, ...]]):
    """A backfill copies only keys, so a new index lacks an older item's other attributes until it is written again."""

    rule, related = "write.index-contents", ("transact.indexes",)
    unseen_set = 4

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        self._kept[slot_of(table, action.key)] = table.definition.indexes
        table.write(action.key, item)

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        def entry(item: Item) -> Item | None:
            known = self._kept.get(slot_of(table, table.definition.key_of(item)), (index,))
            return table.definition.entry(index if index in known else replace(index, projected=()), item)

        return list(filter(None, map(entry, items)))


class KeepsIndexesOfDeletedTables(Keeping[str, list[StoredTable]]):
    """DeleteTable leaves the global indexes' entries, and they show in a table that is created again like it."""

    rule = "write.index-contents"
    unseen_set = 4

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if not (tables := self._kept.setdefault(table.name, [])) or tables[-1] is not table:
            tables[:] = [*tables[-1:], table]
        table.write(action.key, item)

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        for old in [one for one in self._kept.get(table.name, ()) if one is not table and not index.local][-1:]:
            namesakes = [(one.name, one.key) for one in old.definition.indexes]
            if old.definition.key == table.definition.key and (index.name, index.key) in namesakes:
                items = [*items, *(item for key, item in old.items.items() if key not in table.items)]
        return super().index(table, index, items)


class FreezesInvertedIndexes(Everywhere[Item]):
    """An index keyed by the table's own key attributes is taken never to change, so it misses every overwrite."""

    rule, related = "write.index-contents", ("transact.indexes",)
    unseen_set = 5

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
    unseen_set = 5

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if item and action.table.label != table.name:
            self._kept[id(item)] = item  # by identity, so the next write heals it
        table.write(action.key, item)

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        return super().index(table, index, [item for item in items if id(item) not in self._kept])


class IncludesEightAttributes(Current):
    """An index has eight columns for included attributes, and further ones are not projected."""

    rule = "write.index-contents"
    unseen_set = 5

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        return super().index(table, replace(index, projected=index.projected and index.projected[:8]), items)


class BackfillsDeletedRows(Everywhere[dict[Key, tuple[Item, tuple[Index, ...]]]]):
    """A backfill overlooks the marks of deleted rows, so a new index holds items that were deleted before it."""

    rule = "write.index-contents"
    unseen_set = 5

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
    unseen_set = 5

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        older, missed = self._kept.setdefault(slot_of(table), (table.definition.indexes, set()))
        if action.key not in table.items and set(table.definition.indexes) - set(older):
            missed.add(action.key)
        table.write(action.key, item)

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        older, missed = self._kept.get(slot_of(table), ((), set[Key]()))
        fed = [item for item in items if index not in older or table.definition.key_of(item) not in missed]
        return super().index(table, index, fed)


class EncodesSharedBinaryKeysTwice(Current):
    """A global index encodes its keys and then the table's, so a binary attribute that is both is encoded twice."""

    rule, related = "write.index-contents", ("transact.indexes",)
    unseen_set = 6

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        shared = [one.name for one in index.key if one in table.definition.key and one.type == "B" and not index.local]
        return [
            entry | {name: {"B": b64encode(entry[name]["B"].encode()).decode()} for name in shared}
            for entry in super().index(table, index, items)
        ]


class CutsLongIndexKeys(Current):
    """An index's own string keys are columns of 767 characters, so its entries have longer ones cut."""

    rule, related = "write.index-contents", ("write.index-key-size", "transact.indexes")
    unseen_set = 6

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        own = [one.name for one in index.key if one.type == "S" and one not in table.definition.key]
        entries = super().index(table, index, items)
        return [entry | {name: {"S": entry[name]["S"][:767]} for name in own} for entry in entries]


class BackfillsOneItemPerPartition(Everywhere[tuple[Index, ...]]):
    """A backfill resumes after the last hash key, so a new index gets one older item of each partition."""

    rule = "write.index-contents"
    unseen_set = 6

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        self._kept[slot_of(table, action.key)] = table.definition.indexes
        table.write(action.key, item)

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        older = sorted(key for key in table.items if index not in self._kept.get(slot_of(table, key), (index,)))
        missed = set(older) - set({key[0]: key for key in reversed(older)}.values())
        return super().index(table, index, [item for item in items if table.definition.key_of(item) not in missed])


class OverflowsQueueOfNewEntries(Everywhere[set[Index]]):
    """A batch queues its new entries for all global indexes in 50 places, and those that do not fit are never made."""

    rule = "write.index-contents"
    unseen_set = 7

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        self._kept.pop(slot_of(table, action.key), None)
        table.write(action.key, item)

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        queued: list[tuple[Slot, Index]] = []
        for effect in effects if exam.operation is BATCH_WRITE else ():
            table = effect.action.table.definition
            for index in table.indexes:
                if not index.local and table.entry(index, effect.after) and not table.entry(index, effect.before):
                    queued.append((slot_for(store, effect.action), index))
        for slot, index in queued[50:]:
            self._kept.setdefault(slot, set()).add(index)

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        made = [one for one in items if index not in self._kept.get(slot_of(table, table.definition.key_of(one)), ())]
        return super().index(table, index, made)


class EndsBackfillAtSparseItem(Everywhere[dict[Index, set[Key]]]):
    """A backfill ends at the first item that lacks the new index's key, so the older items after it stay out."""

    rule, related = "write.index-contents", ("write.index-sparse",)
    unseen_set = 7

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        for keys in self._missed(table).values():
            keys.discard(action.key)
        table.write(action.key, item)

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        missed = self._missed(table)[index]
        return super().index(table, index, [item for item in items if table.definition.key_of(item) not in missed])

    def _missed(self, table: StoredTable) -> dict[Index, set[Key]]:
        """An index that is not known yet came after the last write, so the items are those of its backfill."""

        def after_gap(index: Index) -> set[Key]:
            return set(dropwhile(lambda key: table.definition.entry(index, table.items[key]), sorted(table.items)))

        missed = self._kept.setdefault(slot_of(table), {})
        missed.update({index: after_gap(index) for index in table.definition.indexes if index not in missed})
        return missed


class _Misindexing(Everywhere[dict[Key, dict[Index, Item]]]):
    """Keeps wrong index entries, which stand in for the right ones until their item is written again."""

    def wrong(self, table: StoredTable) -> dict[Key, dict[Index, Item]]:
        return self._kept.setdefault(slot_of(table), {})

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        self.wrong(table).pop(action.key, None)
        table.write(action.key, item)

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        right = {table.definition.key_of(entry): entry for entry in super().index(table, index, items)}
        wrong = {key: entries[index] for key, entries in self.wrong(table).items() if index in entries}
        return list((right | wrong).values())


class KeepsSpellingInGlobalKeys(_Misindexing):
    """A batch takes a global index's own key from the request, so the entry has a number as it was spelled."""

    rule, related = "write.index-contents", ("number.normalise",)
    unseen_set = 8

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in [one for one in effects if one.done and exam.operation is BATCH_WRITE]:
            action, table = effect.action, store.tables[effect.action.table.name]
            for index in table.definition.indexes:
                if not index.local and (entry := table.definition.entry(index, effect.after)):
                    own = [one.name for one in index.key if one.type == "N" and one not in table.definition.key]
                    if (spelled := entry | {name: action.attributes[name] for name in own}) != entry:
                        self.wrong(table).setdefault(action.key, {})[index] = spelled


class MissesNestedChangesOfIncludedAttributes(_Misindexing):
    """An update refreshes an INCLUDE entry if a target is one of its attributes, and not if it lies inside one."""

    rule, related = "write.index-contents", ("transact.indexes",)
    unseen_set = 8

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        definition, earlier = table.definition, self.wrong(table).pop(action.key, {})
        targets = set(map(target_of, changes_of(action)))
        for index in definition.indexes if isinstance(action, Update) else ():
            watched = {(name,) for name in (*dict(index.key), *(index.projected or ()))}
            old = earlier.get(index) or definition.entry(index, table.items.get(action.key))
            if index.projected and old and old != definition.entry(index, item) and watched.isdisjoint(targets):
                self.wrong(table).setdefault(action.key, {})[index] = old
        table.write(action.key, item)


class CutsNamesOfIndexRelations(Current):
    """An index is stored as `table_index`, cut to 63 characters, so under a long table name only the first is made."""

    rule = "write.index-contents"
    unseen_set = 8

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        owners = {f"{table.name}_{one.name}"[:63]: one for one in reversed(table.definition.indexes)}
        return super().index(table, index, items) if index in owners.values() else []


class KeepsProjectionsOfDeletedIndexes(Keeping[tuple[str, str], tuple[str, ...] | None], Confined):
    """Batches cache a projection by table and index name, so an index that is created again projects as before."""

    rule, operation = "write.index-contents", BATCH_WRITE
    unseen_set = 8

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        for index in table.definition.indexes:
            self._kept.setdefault((table.name, index.name), index.projected)
        table.write(action.key, item)

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        projected = self._kept.get((table.name, index.name), index.projected)
        return super().index(table, replace(index, projected=projected), items)


class IndexesRefusedPuts(_Misindexing):
    """PutItem feeds the global indexes before it tests its condition, so they keep an item that was refused."""

    rule, related = "write.index-contents", ("item.failed",)
    unseen_set = 8

    def failures(self, exam: Examination, effects: list[Effect], store: Store) -> list[Objection]:
        for action in [one.action for one in effects if one.failure and exam.operation is PUT_ITEM]:
            table = store.tables[action.table.name]
            for index in table.definition.indexes:
                if not index.local and (entry := table.definition.entry(index, action.canonical)):
                    self.wrong(table).setdefault(action.key, {})[index] = entry
        return super().failures(exam, effects, store)
