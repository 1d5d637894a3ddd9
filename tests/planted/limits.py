"""Faults in what is refused for its size, its type or its keys."""

import re
from collections.abc import Callable, Iterable

from dynacheck.reference.actions import Action, Get, Put
from dynacheck.reference.apis import MAX_DEPTH, MAX_KEY_BYTES
from dynacheck.reference.documents import fingerprint, member
from dynacheck.reference.http import NOT_FOUND, Reply, Request
from dynacheck.reference.items.sizes import item_size, scalar_bytes, utf8_length
from dynacheck.reference.items.values import Item, descend, unwrap
from dynacheck.reference.model.keys import DUPLICATES, MISMATCH, empty_key
from dynacheck.reference.model.objections import Objection, Stage
from dynacheck.reference.model.results import ITEM_LIMIT
from dynacheck.reference.operations import Examination
from dynacheck.reference.operations.batch_get import BATCH_GET
from dynacheck.reference.operations.batch_write import BATCH_WRITE
from dynacheck.reference.server.faults import Fault
from dynacheck.reference.server.store import Store, StoredTable
from dynacheck.reference.tables import Attribute, Index, Key

from .bases import Confined, Current, Keeping, Refusing, Slot, slot_of


class WeighsSurrogatesInKeys(Fault):
    """A written key is measured in CESU-8, with six bytes for a character beyond U+FFFF, so a lawful one fails."""

    rule, related = "write.key-size", ("size.string",)
    unseen_set = 1
    only = ("2012-08-10",)

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        if exam.operation.read_only or exam.invalid:
            return exam.objections
        for action in exam.actions:
            for (name, kind), text, limit in zip(action.table.definition.key, action.key, MAX_KEY_BYTES, strict=False):
                size = len(text.encode(errors="surrogatepass")) + 2 * sum(letter > "\uffff" for letter in text)
                if kind == "S" and size > limit:
                    return [Objection(self.rule, f"Size of key {name} has exceeded {limit} bytes", Stage.KEYS)]
        return exam.objections


class ChecksIndexKeysOnInsertOnly(Fault):
    """The type of an index key is checked for new items only, so an overwrite may have the wrong one."""

    rule = "write.index-key-type"
    unseen_set = 1
    only = ("2012-08-10",)

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        def overwrites(objection: Objection) -> bool:
            action = exam.call.actions[objection.position]
            return action in exam.actions and action.key in store.tables[action.table.name].items

        waived = all(objection.rule == self.rule and overwrites(objection) for objection in exam.objections)
        return [] if waived else exam.objections

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        return super().index(table, index, (i for i in items if all(kind in i.get(n, {}) for n, kind in index.key)))


class FindsDuplicateKeysPerChunk(Fault):
    """A table's keys are checked 25 at a time, so a key that is repeated in another chunk is not refused."""

    rule = "get.duplicate-key"
    unseen_set = 1
    only = ("2012-08-10",)

    _body = b""

    def exchange(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        self._body = request.body
        return proceed(request)

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        return [objection for objection in exam.objections if objection.rule != self.rule or self._seen(objection)]

    def _seen(self, objection: Objection) -> bool:
        keys = member(Reply(200, self._body).document, "RequestItems", objection.table, "Keys")
        return not keys or len({(at // 25, fingerprint(key)) for at, key in enumerate(keys)}) < len(keys)


class LeavesRangeKeyOutOfSize(Fault):
    """The range key is stored in a column of its own and does not count towards the 64 KB of an item."""

    rule, related = "size.item-limit", ("size.string", "size.binary")
    unseen_set = 1
    only = ("2011-12-05",)

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        def fits(objection: Objection) -> bool:
            action = exam.call.actions[objection.position]
            item, skipped = action.canonical, dict(action.table.definition.key[1:])
            return (
                item_size({n: value for n, value in item.items() if n not in skipped}).bytes
                <= exam.objections.limits.item
            )

        waived = all(objection.rule == self.rule and fits(objection) for objection in exam.objections)
        return [] if waived else exam.objections


class SharesKeyTypesAcrossTables(Current):
    """A batch has one map of key types by name, so tables that give one key name different types are refused."""

    rule, related = "get.key-schema", ("get.items",)
    unseen_set = 2

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        keys = {attribute for table in exam.tables for attribute in table.definition.key}
        if exam.operation.read_only and not exam.invalid and len(dict(keys)) < len(keys):
            return [Objection(self.rule, "The provided key element does not match the schema", Stage.KEYS)]
        return exam.objections


class CachesKeySchemasByName(Keeping[str, tuple[Attribute, ...]]):
    """Batches cache a key schema by table name, so they refuse a table that is created again with another key."""

    rule, related = "write.key-schema", ("get.key-schema", "write.effect", "get.items")
    unseen_set = 3

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        stale = [t for t in exam.tables if self._kept.setdefault(t.name, t.definition.key) != t.definition.key]
        return [Objection(self.rule, MISMATCH, Stage.KEYS)] if stale and not exam.invalid else exam.objections


class ValidatesByFirstIndexes(Keeping[Slot, tuple[Index, ...]]):
    """A table's validator is built for its first batch, so the key of an index added later may have any type."""

    rule = "write.index-key-type"
    unseen_set = 3

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        unchecked: list[str] = []
        for table in exam.tables:
            known = self._kept.setdefault(slot_of(store.tables[table.name]), table.definition.indexes)
            unchecked += [f"IndexName: {index.name}" for index in table.definition.indexes if index not in known]
        if exam.objections and all(o.rule == self.rule and o.message.endswith((*unchecked,)) for o in exam.objections):
            exam.actions = list(exam.call.actions)
            return []
        return exam.objections


class ChecksIndexKeysOfOtherTables(Current):
    """A batch pools its tables' index keys, so a plain attribute must have the type that keys another's index."""

    rule, related = "write.index-key-type", ("write.effect",)
    unseen_set = 4

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        keys = {key for table in exam.tables for index in table.definition.indexes for key in index.key}
        for put in [one for one in exam.actions if isinstance(one, Put) and not exam.invalid]:
            own = dict(put.table.definition.key)
            for name, kind in sorted(keys):
                if name in put.canonical and name not in own and kind not in put.canonical[name]:
                    return [Objection(self.rule, f"Type mismatch for Index Key {name} Expected: {kind}", Stage.KEYS)]
        return exam.objections


class RemembersMissingTables(Keeping[str, bool]):
    """Batches cache that a table is absent, and CreateTable does not clear that."""

    rule, related = "write.missing-table", ("get.missing-table", "write.effect", "get.items")
    unseen_set = 4

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        if exam.objections and exam.objections[0].code == NOT_FOUND:
            self._kept |= {one.table.name: True for one in exam.call.actions if one.table.name not in store.tables}
        if not exam.invalid and any(table.name in self._kept for table in exam.tables):
            return [Objection(self.rule, "Requested resource not found", Stage.TABLE, NOT_FOUND)]
        return exam.objections


class KeepsIndexKeyTypesByName(Keeping[str, set[Attribute]]):
    """Batches collect index key types by table name, so those of a deleted table bind one that is created again."""

    rule, related = "write.index-key-type", ("write.effect",)
    unseen_set = 5

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        for put in [one for one in exam.actions if isinstance(one, Put) and not exam.invalid]:
            own = {key for index in put.table.definition.indexes for key in index.key}
            (known := self._kept.setdefault(put.table.name, set())).update(own)
            for name, kind in sorted(known - own):
                if name in put.canonical and kind not in put.canonical[name]:
                    return [Objection(self.rule, f"Type mismatch for Index Key {name} Expected: {kind}", Stage.KEYS)]
        return exam.objections


class ChecksNestedNamesakesOfIndexKeys(Current):
    """A batch checks index keys while it walks an item, so a map's member of that name must have the type too."""

    rule, related = "write.index-key-type", ("write.effect", "write.index-sparse", "value.round-trip")
    unseen_set = 6

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        for put in [one for one in exam.actions if isinstance(one, Put) and not exam.invalid]:
            types = {name: kind for index in put.table.definition.indexes for name, kind in index.key}
            for name, kind, _, level in descend(put.canonical):
                if level > 1 and name and types.get(name, kind) != kind:
                    message = f"Type mismatch for Index Key {name} Expected: {types[name]} Actual: {kind}"
                    return [Objection(self.rule, message, Stage.KEYS)]
        return exam.objections


class KeepsSeenKeysOfRefusedReads(Keeping[Slot, set[Key]]):
    """A read that is refused for duplicates leaves its set of seen keys, so the next refuses any of them as well."""

    rule, related = "get.duplicate-key", ("get.items", "get.distinct-keys")
    unseen_set = 6

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        if exam.operation is not BATCH_GET:
            return exam.objections
        left = {table.name: self._kept.pop(slot_of(store.tables[table.name]), set[Key]()) for table in exam.tables}
        if (first := exam.objections.first_certain) and first.rule == self.rule:
            for action in exam.actions:
                self._kept.setdefault(slot_of(store.tables[action.table.name]), set()).add(action.key)
        elif not first and any(action.key in left[action.table.name] for action in exam.actions):
            return [Objection(self.rule, DUPLICATES)]
        return exam.objections


class KeepsOneSizeLimitPerIndexKey(Confined):
    """Index keys have one size limit by name, so a range key gets the 2048 bytes of a later index that hashes on it."""

    rule, related, operation = "write.index-key-size", ("write.all-or-nothing",), BATCH_WRITE
    unseen_set = 7

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        if {one.rule for one in exam.objections} != {self.rule} or not all(map(self._fits, exam.call.actions)):
            return exam.objections
        exam.actions = list(exam.call.actions)
        return []

    def _fits(self, action: Action) -> bool:
        indexes, item = action.table.definition.indexes, action.canonical
        limits = {one.name: MAX_KEY_BYTES[at] for index in indexes for at, one in enumerate(index.key)}
        return all(scalar_bytes(*unwrap(item[name])) <= limit for name, limit in limits.items() if name in item)


class ChecksIncludedAttributesAsKeys(Refusing):
    """A batch checks all of an INCLUDE entry as index keys, so it refuses an included empty string or binary."""

    rule, related, operation = "value.empty-allowed", ("write.index-key-empty", "write.effect"), BATCH_WRITE
    unseen_set = 7

    def complaint(self, action: Action) -> str | None:
        table = action.table.definition
        entries = [table.entry(index, action.canonical) or {} for index in table.indexes if index.projected]
        values = [unwrap(value) for entry in entries for value in entry.values()]
        return next((empty_key(kind) for kind, content in values if content == ""), None)


class WeighsGlobalEntriesWithItems(Refusing):
    """A batch counts an item's entries in global indexes towards its 400 KB, as if they were local ones."""

    rule, related, operation = "size.item-limit", ("size.lsi", "write.effect"), BATCH_WRITE
    unseen_set = 7

    def complaint(self, action: Action) -> str | None:
        table, item = action.table.definition, action.canonical
        entries = [table.entry(index, item) or {} for index in table.indexes if not index.local]
        is_over = sum(item_size(one).bytes for one in (item, *entries)) > ITEM_LIMIT
        return "Item size has exceeded the maximum allowed size" if is_over else None


class NeverLeavesNestingLevels(Refusing):
    """A batch's depth counter never goes down within an attribute, so 32 lists or maps side by side are too deep."""

    rule, related, operation = "value.depth", ("value.round-trip", "write.effect"), BATCH_WRITE
    unseen_set = 7

    def complaint(self, action: Action) -> str | None:
        for name, value in action.canonical.items():
            if sum(kind in ("L", "M") for _, kind, _, _ in descend({name: value})) >= MAX_DEPTH:
                return "Nesting Levels have exceeded supported limits"
        return None


class MeasuresReadKeysInBase64(Refusing):
    """A batch read measures a binary key before decoding it, so it refuses one of over three quarters of the limit."""

    rule, related, operation = "get.key-size", ("get.items",), BATCH_GET
    unseen_set = 7

    def complaint(self, action: Action) -> str | None:
        parts = zip(action.table.definition.key, action.key, MAX_KEY_BYTES, strict=False)
        is_over = any(attribute.type == "B" and len(text) > limit for attribute, text, limit in parts)
        return "One or more parameter values were invalid: Size of key has exceeded the limit" if is_over else None


class WeighsNarrowLocalEntriesAsItems(Refusing):
    """A batch counts an item twice if it enters a local index, however little that projects, so 200 KB is the most."""

    rule, related, operation = "size.lsi", ("size.item-limit", "write.effect"), BATCH_WRITE
    unseen_set = 8

    def complaint(self, action: Action) -> str | None:
        table, item = action.table.definition, action.canonical
        is_indexed = any(index.local and table.entry(index, item) for index in table.indexes)
        is_over = is_indexed and 2 * item_size(item).least > ITEM_LIMIT
        return "Item size has exceeded the maximum allowed size" if is_over else None


class MeasuresProjectionsAfterSubstitution(Refusing):
    """A batch read measures a projection with its names put in, so it refuses a short one that selects long names."""

    rule, related, operation = "get.projection-size", ("get.name-size", "get.projection"), BATCH_GET
    unseen_set = 8

    def complaint(self, action: Action) -> str | None:
        if not isinstance(action, Get) or not (names := action.options.names):
            return None
        text = re.sub(r"#\w+", lambda found: names.get(found[0], found[0]), action.options.expression or "")
        message = "Invalid ProjectionExpression: Expression size has exceeded the maximum allowed size;"
        return message if utf8_length(text) > 4096 else None
