"""Faults that need a combination, a size or a history, written by a model that had not seen the strategies."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from ....actions import Action, Delete, Effect, Get, Put
from ....expressions.projection import project
from ....items.values import SETS, Item, Value, unwrap
from ....model.objections import Objection, Stage
from ....operations import Examination
from ....tables import Index, Key
from ...store import Store, StoredTable
from .bases import Current, Slot, slot_of


class _Rewriting(Current):
    """Passes each value beside the keys, at any depth, through `rewrite` as it is stored."""

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        key = table.definition.attributes_of(action.key)
        table.write(action.key, item and {name: self._walk(value) for name, value in item.items()} | key)

    def _walk(self, value: Value) -> Value:
        kind, content = unwrap(value)
        if kind == "M":
            value = {kind: {name: self._walk(child) for name, child in content.items()}}
        elif kind == "L":
            value = {kind: [self._walk(child) for child in content]}
        return self.rewrite(value)

    def rewrite(self, value: Value) -> Value:
        return value


class _Remembering(Current):
    """Knows what each write has left under each key, the oldest first."""

    def __init__(self) -> None:
        self._versions: dict[Slot, list[Item | None]] = {}

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        past = self._versions.setdefault(slot_of(table, action.key), [])
        table.write(action.key, self.stored(table, past, item))
        past.append(item)

    def stored(self, table: StoredTable, past: list[Item | None], item: Item | None) -> Item | None:
        return item

    def versions(self, table: StoredTable, item: Item) -> list[Item | None]:
        return self._versions.get(slot_of(table, table.definition.key_of(item)), [])


# Combinations


class FeedsOneIndexPerHashKey(Current):
    """Global indexes are looked up by hash key name, so the second of two that share one stays empty."""

    rule = "write.index-contents"

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        peers = [other for other in table.definition.indexes if not other.local and other.key[0] == index.key[0]]
        return [] if index in peers[1:] else super().index(table, index, items)


class AccumulatesIncludedAttributes(Current):
    """One list of included attributes grows from index to index, so a later one also projects an earlier one's."""

    rule = "write.index-contents"

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        if index.projected:
            indexes = table.definition.indexes
            names = [name for other in indexes[: indexes.index(index) + 1] for name in other.projected or ()]
            index = replace(index, projected=tuple(names))
        return super().index(table, index, items)


class OmitsRangeKeyFromOverlappingIndex(Current):
    """A narrow global index with the table's hash key in its own key is taken to hold the table's range key too."""

    rule = "write.index-contents"

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        entries, key = super().index(table, index, items), table.definition.key
        if index.local or index.projected is None or key[0] not in index.key:
            return entries
        lost = {attribute.name for attribute in key if attribute not in index.key}
        return [{name: value for name, value in entry.items() if name not in lost} for entry in entries]


class ReadsDottedIndexKeysAsPaths(Current):
    """An index key's name is read as a document path, so no item enters an index whose key has a dot in its name."""

    rule = "write.index-contents"

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        return [] if any("." in name for name, _ in index.key) else super().index(table, index, items)


class IncludesOnlyTruthyAttributes(Current):
    """An INCLUDE projection copies an attribute only if it is truthy, so false, null and the empty string are lost."""

    rule = "write.index-contents"

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        falsy: list[Value] = [{"BOOL": False}, {"NULL": True}, {"S": ""}]
        return [
            {name: value for name, value in entry.items() if not (index.projected and value in falsy)}
            for entry in super().index(table, index, items)
        ]


class StripsKeysOfOtherIndexes(Current):
    """Other indexes' keys are stripped from an INCLUDE projection, even where it names them."""

    rule = "write.index-contents"

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        keys = {name for other in table.definition.indexes for name, _ in other.key}
        projected = index.projected and tuple(name for name in index.projected if name not in keys)
        return super().index(table, replace(index, projected=projected), items)


class UndoesDeletesBesideCollectionPuts(Current):
    """With a local index, a put saves its collection as it was before the batch, undoing the batch's deletes in it."""

    rule, related = "write.effect", ("write.index-contents",)

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        saved = {(one.action.table.name, one.action.key[0]) for one in effects if isinstance(one.action, Put)}
        for effect in effects:
            action, table = effect.action, store.tables[effect.action.table.name]
            lost = isinstance(action, Delete) and (table.name, action.key[0]) in saved
            if lost and effect.before and table.definition.has_local_index:
                table.write(action.key, effect.before)


class SharesKeyTypesAcrossTables(Current):
    """A batch has one map of key types by name, so tables that give one key name different types are refused."""

    rule, related = "get.key-schema", ("get.items",)

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        keys = {attribute for table in exam.tables for attribute in table.definition.key}
        if exam.operation.read_only and not exam.invalid and len(dict(keys)) < len(keys):
            return [Objection(self.rule, "The provided key element does not match the schema", Stage.KEYS)]
        return exam.objections


class SplitsSharedListElements(Current):
    """Two paths into one element of a list each append an element of their own."""

    rule, related = "get.projection-list", ("get.projection-nested",)

    def select(self, item: Item, get: Get) -> Item | None:
        selected = dict(project(item, get.options.paths))
        for name, value in selected.items():
            paths = [path for path in get.options.paths or () if path[0] == name and path[1:]]
            if "L" in value and paths:
                paths = sorted((path for path in paths if isinstance(path[1], int)), key=lambda path: int(path[1]))
                selected[name] = {"L": [found[name]["L"][0] for path in paths if (found := project(item, [path]))]}
        return selected


class LeaksBinaryRangeKeyIntoProjections(Current):
    """A binary range key is decoded after projecting and put back, although only the hash key was selected."""

    rule, related = "get.projection", ("get.attributes-to-get",)

    def select(self, item: Item, get: Get) -> Item | None:
        selected, key = project(item, get.options.paths), get.table.definition.key
        if key[0].name not in selected:
            return selected
        return selected | {name: item[name] for name, kind in key[1:] if kind == "B"}


# Sizes


class LosesMemberWhenSetGrows(_Rewriting):
    """A set's buffer grows at 16 members, and the member that made it grow is lost."""

    rule, related = "value.round-trip", ("write.effect", "get.items", "write.index-contents")

    def rewrite(self, value: Value) -> Value:
        kind, content = unwrap(value)
        return {kind: content[:16] + content[17:]} if kind in SETS else value


class StoresListsUnderTextIndexes(_Rewriting):
    """List elements are stored under their indexes as text, so a list of more than ten is reordered."""

    rule, related = "value.round-trip", ("write.effect", "get.items", "write.index-contents")

    def rewrite(self, value: Value) -> Value:
        kind, content = unwrap(value)
        return {kind: [content[at] for at in sorted(range(len(content)), key=str)]} if kind == "L" else value


class CountsMapMembersInFourBits(_Rewriting):
    """A map is always written in the short form, so members after the fifteenth are lost."""

    rule, related = "value.round-trip", ("write.effect", "get.items", "write.index-contents")

    def rewrite(self, value: Value) -> Value:
        kind, content = unwrap(value)
        return {kind: {name: content[name] for name in list(content)[:15]}} if kind == "M" else value


class CutsLongSetMembers(_Rewriting):
    """The members of a string set are kept in a column of 255 characters, and longer ones are cut."""

    rule, related = "value.round-trip", ("write.effect", "get.items", "write.index-contents")

    def rewrite(self, value: Value) -> Value:
        kind, content = unwrap(value)
        return {kind: sorted({text[:255] for text in content})} if kind == "SS" else value


class ReadsOnlyFirstAttributes(Current):
    """A read fetches one page of 32 attributes beside an item's keys, and never the next."""

    rule, related = "get.items", ("value.round-trip", "get.projection")

    def select(self, item: Item, get: Get) -> Item | None:
        lost = [name for name in item if name not in dict(get.table.definition.key)][32:]
        return super().select({name: value for name, value in item.items() if name not in lost}, get)


class FilesRangeKeysByPrefix(Current):
    """Only 64 characters of a range key are compared, so a write displaces an item whose key differs later."""

    rule, related = "write.distinct-keys", ("write.effect",)

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if action.key[1:] and len(action.key[1]) >= 64:
            for key in [key for key in table.items if (key[0], key[1][:64]) == (action.key[0], action.key[1][:64])]:
                table.write(key, None)
        super().write(table, action, item)


class SearchesFirstPageOfPartition(Current):
    """A read looks through the first twelve items of a partition only, and misses the rest."""

    rule, related = "get.items", ("get.consistent-read",)

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        earlier = sum(key[0] == get.key[0] and key < get.key for key in store.tables[get.table.name].items)
        return None if earlier >= 12 else super().read(store, exam, get)


class SparesFlushedItemsFromDeletes(Current):
    """A table keeps its latest 40 items in memory, and a delete does not reach those that were flushed."""

    rule, related = "write.effect", ("write.index-contents",)

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if item or action.key not in list(table.items)[:-40]:
            super().write(table, action, item)


class PrefetchesTenStoredItems(Current):
    """A write batch looks up at most ten stored items, and drops its writes to further ones as conflicts."""

    rule, related = "write.effect", ("write.put-replaces", "write.index-contents")

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in [effect for effect in effects if effect.before and not exam.operation.read_only][10:]:
            store.tables[effect.action.table.name].write(effect.action.key, effect.before)


class MarksPathsInOneByte(Current):
    """The paths of a projection are marked in one byte, so those after the eighth select nothing."""

    rule, related = "get.projection", ("get.attributes-to-get", "get.projection-nested", "get.projection-list")

    def select(self, item: Item, get: Get) -> Item | None:
        return project(item, get.options.paths and get.options.paths[:8])


# Histories


class RevivesAttributesOfDeletedItems(_Remembering):
    """A delete only marks the row, so a later put brings back the attributes that it does not set."""

    rule, related = "write.put-replaces", ("write.effect", "get.items")

    def stored(self, table: StoredTable, past: list[Item | None], item: Item | None) -> Item | None:
        return past[-2] | item if item and past[1:] and past[-2] and not past[-1] else item


class SkipsPutsSeenBefore(_Remembering):
    """A put is taken for a retry if it equals the one before last, so an item cannot be changed back."""

    rule, related = "write.put-replaces", ("write.effect", "get.items")

    def stored(self, table: StoredTable, past: list[Item | None], item: Item | None) -> Item | None:
        return past[-1] if item and past[1:] and past[-1] and past[-2] == item else item


class KeepsOneTombstonePerKey(_Remembering):
    """A key's tombstone is never renewed, so an item that was deleted and put again cannot be deleted."""

    rule, related = "write.effect", ("get.missing-item",)

    def stored(self, table: StoredTable, past: list[Item | None], item: Item | None) -> Item | None:
        return past[-1] if not item and past[2:] and past[-3] and not past[-2] else item


class CountsDeletesBelowZero(_Remembering):
    """Deleting an item twice takes its reference count below zero, so the next put does not make it exist."""

    rule, related = "write.effect", ("write.delete-missing", "get.items")

    def stored(self, table: StoredTable, past: list[Item | None], item: Item | None) -> Item | None:
        return None if past[2:] and past[-3] and not past[-2] and not past[-1] else item


class WrapsVersionsAtFour(_Remembering):
    """An item's version has two bits, so its fifth put in a row looks older than the fourth and is dropped."""

    rule, related = "write.put-replaces", ("write.effect", "get.items")

    def stored(self, table: StoredTable, past: list[Item | None], item: Item | None) -> Item | None:
        return past[-1] if item and len(past) == 4 and all(past) else item


class NeverReadmitsToSparseIndex(_Remembering):
    """An item that a put took out of an index does not enter it again when a later put restores its keys."""

    rule, related = "write.index-contents", ("write.index-sparse",)

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        def left(item: Item) -> bool:
            past = self.versions(table, item)
            held = [table.definition.entry(index, version) for version in past]
            return any(held[at - 1] and past[at] and not held[at] for at in range(1, len(past)))

        return super().index(table, index, (item for item in items if not left(item)))


class RemovesEntriesByFirstIndexKey(_Remembering):
    """An entry is removed under the index key that its item first had, so a second move leaves one behind."""

    rule = "write.index-contents"

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        entries = super().index(table, index, items)
        for entry in list(entries):
            held = super().index(table, index, filter(None, self.versions(table, entry)))
            keys = [[version[name] for name, _ in index.key] for version in held[-3:]]
            if keys[2:] and keys[0] != keys[1] != keys[2]:
                entries.append(held[-2])
        return entries


class RefreshesIncludedAttributesOnMoveOnly(_Remembering):
    """An INCLUDE index's entry is rewritten only if its key changes, so an overwrite leaves old attributes in it."""

    rule = "write.index-contents"

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        entries = super().index(table, index, items)
        for at, entry in enumerate(entries if index.projected else ()):
            for version in reversed(self.versions(table, entry)):
                old = table.definition.entry(index, version)
                if not old or any(old[name] != entry[name] for name, _ in index.key):
                    break
                entries[at] = old
        return entries


class KeepsHotItemsAfterDelete(Current):
    """An item that was read twice is cached, and a put evicts it but a delete does not."""

    rule, related = "get.consistent-read", ("get.items", "get.missing-item", "write.effect")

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

    def __init__(self) -> None:
        self._last: dict[Slot, Key] = {}

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if not item and [key for key in table.items if key[0] == action.key[0]] == [action.key]:
            self._last[slot_of(table, action.key[:1])] = action.key
        super().write(table, action, item)

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        last = self._last.get(slot_of(store.tables[get.table.name], get.key[:1]), get.key)
        return super().read(store, exam, get) if last == get.key else None
