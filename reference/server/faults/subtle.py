"""Subtle faults, written by a model that had not seen the strategies."""

from collections.abc import Callable, Iterable
from itertools import pairwise

from ...apis import MAX_KEY_BYTES
from ...capacity import index_cost, read_cost, write_cost
from ...dialects.typed import plain
from ...documents import Json, Object, Path, fingerprint, member
from ...http import Reply, Request
from ...model.batch import Batch, Entry, Objection, Part, Stage
from ...model.keys import DUPLICATES
from ...projection import project
from ...sizes import item_size
from ...tables import Index, Key
from ...values import SETS, Item, Value, unwrap
from ..conduct import Result
from ..store import Storage, StoredTable
from .fault import Deferring, Fault

_Identity = tuple[str, float]


def _identity(table: StoredTable) -> _Identity:
    """What a fault remembers of a table must not pass to a later one of that name."""
    return table.name, table.active_at


# API 2012-08-10: what is stored


class DeletesByRangePrefix(Fault):
    """A delete is a prefix scan, so it also removes items whose string range key merely starts with the one given."""

    # A later delete in the batch then finds nothing, and is charged too little.
    rule, related = "write.distinct-keys", ("write.effect", "capacity.index")
    only = ("2012-08-10",)

    def write(self, table: StoredTable, entry: Entry) -> None:
        if not entry.item and entry.key[1:] and table.definition.key[1].type == "S":
            for key in [key for key in table.items if key[0] == entry.key[0] and key[1].startswith(entry.key[1])]:
                table.write(key, None)
        super().write(table, entry)


class FindsDuplicatesAsDoubles(Fault):
    """A write's duplicate check reads number keys as doubles, so keys that differ only in late digits are refused."""

    rule, related = "write.distinct-keys", ("number.precision",)
    only = ("2012-08-10",)

    def objections(self, batch: Batch, store: Storage) -> list[Objection]:
        for part in () if batch.reads or batch.invalid else batch.parts:
            keys = {
                tuple(float(text) if kind == "N" else text for (_, kind), text in zip(part.table.key, key, strict=True))
                for key in (entry.key for entry in part.entries)
            }
            if len(keys) < len(part.entries):
                return [Objection("write.duplicate-key", DUPLICATES, Stage.KEYS)]
        return batch.objections


class SkipsPutsThatOnlyRetype(Fault):
    """A put is skipped as unchanged if it differs from the stored item only in types, such as S "1" against N "1"."""

    rule, related = "write.put-replaces", ("write.effect", "value.round-trip")
    only = ("2012-08-10",)

    def write(self, table: StoredTable, entry: Entry) -> None:
        old, new = (
            {name: unwrap(value)[1] for name, value in (item or {}).items()}
            for item in (table.items.get(entry.key), entry.item)
        )
        if not new or old != new:
            super().write(table, entry)


class FlushesRefusedWritesLater(Fault):
    """What a batch refused for duplicates had staged is not discarded, and is stored with the table's next write."""

    rule, related = "write.effect", ("write.all-or-nothing", "capacity.put", "capacity.replace", "capacity.delete")
    only = ("2012-08-10",)

    def __init__(self) -> None:
        self._staged: dict[_Identity, list[Entry]] = {}

    def objections(self, batch: Batch, store: Storage) -> list[Objection]:
        first = next(iter(batch.objections), None)
        if first and first.rule == "write.duplicate-key" and (part := batch.part(first.table)):
            self._staged[_identity(store.tables[part.name])] = part.entries[:1] * (len(batch.objections) == 1)
        return batch.objections

    def write(self, table: StoredTable, entry: Entry) -> None:
        for staged in [*self._staged.pop(_identity(table), ()), entry]:
            super().write(table, staged)


class KeepsSpellingInNestedSets(Fault):
    """A number set inside a list or map is stored as it was spelled."""

    rule = "number.normalise"
    only = ("2012-08-10",)

    def write(self, table: StoredTable, entry: Entry) -> None:
        item = entry.item and {name: self._value(value, entry.sent[name], 1) for name, value in entry.item.items()}
        table.write(entry.key, item)

    def _value(self, value: Value, sent: Value, level: int) -> Value:
        kind, content = unwrap(value)
        if kind == "M":
            return {kind: {name: self._value(child, sent[kind][name], level + 1) for name, child in content.items()}}
        if kind == "L":
            return {kind: [self._value(child, sent[kind][at], level + 1) for at, child in enumerate(content)]}
        return sent if kind == "NS" and level > 1 else value


class LosesProtoMembers(Fault):
    """Items are copied into plain JavaScript objects, so an attribute or map member named __proto__ is lost."""

    rule = "value.round-trip"
    only = ("2012-08-10",)

    def write(self, table: StoredTable, entry: Entry) -> None:
        key = table.definition.attributes_of(entry.key)
        table.write(entry.key, entry.item and self._value({"M": entry.item})["M"] | key)

    def _value(self, value: Value) -> Value:
        kind, content = unwrap(value)
        if kind == "M":
            return {kind: {name: self._value(child) for name, child in content.items() if name != "__proto__"}}
        return {kind: [self._value(child) for child in content]} if kind == "L" else value


# API 2012-08-10: validation


class WeighsSurrogatesInKeys(Fault):
    """A written key is measured in CESU-8, with six bytes for a character beyond U+FFFF, so a lawful one fails."""

    rule, related = "write.key-size", ("size.string",)
    only = ("2012-08-10",)

    def objections(self, batch: Batch, store: Storage) -> list[Objection]:
        for part, entry in () if batch.reads or batch.invalid else batch.entries():
            for (name, kind), text, limit in zip(part.table.key, entry.key, MAX_KEY_BYTES, strict=False):
                size = len(text.encode(errors="surrogatepass")) + 2 * sum(letter > "\uffff" for letter in text)
                if kind == "S" and size > limit:
                    return [Objection(self.rule, f"Size of key {name} has exceeded {limit} bytes", Stage.KEYS)]
        return batch.objections


class ChecksIndexKeysOnInsertOnly(Fault):
    """The type of an index key is checked for new items only, so an overwrite may have the wrong one."""

    rule = "write.index-key-type"
    only = ("2012-08-10",)

    def objections(self, batch: Batch, store: Storage) -> list[Objection]:
        def overwrites(objection: Objection) -> bool:
            part = batch.part(objection.table)
            entries = part.entries[objection.position :] if part else []
            return bool(part and entries and entries[0].key in store.tables[part.name].items)

        waived = all(objection.rule == self.rule and overwrites(objection) for objection in batch.objections)
        return [] if waived else batch.objections

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        return super().index(table, index, (i for i in items if all(kind in i.get(n, {}) for n, kind in index.key)))


class FindsDuplicateKeysPerChunk(Fault):
    """A table's keys are checked 25 at a time, so a key that is repeated in another chunk is not refused."""

    rule = "get.duplicate-key"
    only = ("2012-08-10",)

    _body = b""

    def exchange(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        self._body = request.body
        return proceed(request)

    def objections(self, batch: Batch, store: Storage) -> list[Objection]:
        return [objection for objection in batch.objections if objection.rule != self.rule or self._seen(objection)]

    def _seen(self, objection: Objection) -> bool:
        keys = member(Reply(200, self._body).document, "RequestItems", objection.table, "Keys")
        return not keys or len({(at // 25, fingerprint(key)) for at, key in enumerate(keys)}) < len(keys)


class FindsOverlapsByText(Fault):
    """Nested paths are tested for overlap as text, so m.a and m.ab are refused."""

    rule, related = "get.projection-nested", ("get.projection-overlap", "get.projection")
    only = ("2012-08-10",)

    def objections(self, batch: Batch, store: Storage) -> list[Objection]:
        for part in () if batch.invalid else batch.parts:
            nested = [path for path in part.paths or () if path[1:]]
            texts = sorted("".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in path) for path in nested)
            if any(longer.startswith(shorter) for shorter, longer in pairwise(texts)):
                message = "Invalid ProjectionExpression: Two document paths overlap with each other;"
                return [Objection("get.projection-overlap", message)]
        return batch.objections


# API 2012-08-10: indexes


class KeepsEntryOfDroppedIndexKey(Fault):
    """A put that keeps an index's hash key but drops its range key leaves the old entry in that global index."""

    rule, related = "write.index-contents", ("write.index-sparse",)
    only = ("2012-08-10",)

    def __init__(self) -> None:
        self._stale: dict[tuple[_Identity, str], dict[Key, Item]] = {}

    def write(self, table: StoredTable, entry: Entry) -> None:
        for index in (index for index in table.definition.indexes if not index.local):
            stale = self._stale.setdefault((_identity(table), index.name), {})
            old, new = (table.definition.entry(index, item) for item in (table.items.get(entry.key), entry.item))
            stale.pop(entry.key, None)
            if old and not new and entry.item and index.key[0].name in entry.item:
                stale[entry.key] = old
        super().write(table, entry)

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        stale = self._stale.get((_identity(table), index.name), {})
        return super().index(table, index, items) + [entry for key, entry in stale.items() if key in table.items]


class CollapsesLocalIndexTies(Fault):
    """A local index's entries are filed without the table's range key, so items that tie on its key share one."""

    rule = "write.index-contents"
    only = ("2012-08-10",)

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        entries = super().index(table, index, items)
        filed = {fingerprint([entry[name] for name, _ in index.key]): entry for entry in entries}
        return list(filed.values()) if index.local else entries


# API 2012-08-10: reads


class CachesProjectionsByText(Fault):
    """A table caches its last parsed expression by text, so other ExpressionAttributeNames select the old names."""

    rule, related = "get.names-literal", ("get.projection", "get.projection-nested", "get.items")
    only = ("2012-08-10",)

    def __init__(self) -> None:
        self._last: dict[_Identity, tuple[str, list[Path]]] = {}

    def read(self, store: Storage, part: Part, entry: Entry) -> Item | None:
        table = _identity(store.tables[part.name])
        if part.paths and (text := part.options.get("ProjectionExpression")):
            if table not in self._last or self._last[table][0] != text:
                self._last[table] = text, part.paths
            part.paths = self._last[table][1]
        return super().read(store, part, entry)


class OrdersListIndexesAsText(Fault):
    """Selected list elements are ordered by their indexes as text, so [10] comes before [2]."""

    rule = "get.projection-list"
    only = ("2012-08-10",)

    def select(self, item: Item, part: Part) -> Item:
        selected = dict(super().select(item, part))
        for name, value in selected.items() if part.paths else ():
            paths = [path for path in part.paths or () if path[0] == name and path[1:]]
            if "L" in value and paths:
                groups = ([path for path in paths if path[1] == at] for at in sorted({p[1] for p in paths}, key=str))
                chosen = [project(item, group) for group in groups]
                selected[name] = {"L": [found[name]["L"][0] for found in chosen if found]}
        return selected


class PrunesStoredMaps(Fault):
    """A projection into a map prunes the stored map in place, so later reads lack its other members."""

    rule, related = "get.items", ("get.consistent-read", "value.round-trip", "write.effect")
    only = ("2012-08-10",)

    def settle(self, batch: Batch, results: list[Result], store: Storage) -> None:
        for result in results:
            if result.stored and result.returned:
                maps = {name: value for name, value in result.returned.items() if "M" in value}
                store.tables[result.part.name].items[result.entry.key] = result.stored | maps


class RemembersMissesOfLaterTables(Fault):
    """A cache of missed keys is cleared for a write batch's first table only, so others' new items stay unseen."""

    rule, related = "get.items", ("get.consistent-read", "write.effect")
    only = ("2012-08-10",)

    def __init__(self) -> None:
        self._missed: set[tuple[_Identity, Key]] = set()
        self._hidden: dict[tuple[_Identity, Key], Item | None] = {}

    def read(self, store: Storage, part: Part, entry: Entry) -> Item | None:
        item, slot = super().read(store, part, entry), (_identity(store.tables[part.name]), entry.key)
        if item is None:
            self._missed.add(slot)
        return None if item is self._hidden.get(slot) else item

    def settle(self, batch: Batch, results: list[Result], store: Storage) -> None:
        for result in (result for result in results if result.processed and not batch.reads):
            table = store.tables[result.part.name]
            slot = _identity(table), result.entry.key
            if result.part is batch.parts[0]:
                self._missed.discard(slot)
            elif slot in self._missed:
                self._hidden[slot] = table.items.get(result.entry.key)


class PrunesSelectedEmptyContainers(Fault):
    """Empty parents are pruned after projecting, and with them an empty list or map that a nested path selected."""

    rule, related = "get.projection-nested", ("get.projection-list", "get.projection")
    only = ("2012-08-10",)

    def select(self, item: Item, part: Part) -> Item:
        return project(item, part.paths and [path for path in part.paths if not (path[1:] and self._empty(item, path))])

    def _empty(self, item: Item, path: Path) -> bool:
        value: Json = {"M": project(item, [path])}
        for step in path:
            value = member(value, "M", step) if isinstance(step, str) else (member(value, "L") or [None])[0]
        return value in ({"M": {}}, {"L": []})


# API 2012-08-10: what is left unprocessed, capacity and metrics


class OmitsFalseConsistentRead(Deferring):
    """UnprocessedKeys is serialised without zero values, so an explicit ConsistentRead of false is not repeated."""

    rule = "get.unprocessed-shape"
    only = ("2012-08-10",)

    def amend(self, batch: Batch, results: list[Result], answer: Object) -> None:
        for entry in answer.get("UnprocessedKeys", {}).values():
            if entry.get("ConsistentRead") is False:
                del entry["ConsistentRead"]


class OmitsEmptyValuesFromUnprocessed(Deferring):
    """UnprocessedItems is serialised without empty collections, so an empty binary, list or map loses its type."""

    rule = "write.unprocessed"
    only = ("2012-08-10",)

    def amend(self, batch: Batch, results: list[Result], answer: Object) -> None:
        empty: list[Value] = [{"B": ""}, {"L": []}, {"M": {}}]
        for requests in answer.get("UnprocessedItems", {}).values():
            for put in filter(None, (request.get("PutRequest") for request in requests)):
                put["Item"] = {name: Value() if value in empty else value for name, value in put["Item"].items()}


class CarriesConsistentPriceOver(Fault):
    """ConsistentRead is not reset between tables, so one that leaves it out is charged as the table before it."""

    rule, related = "get.capacity", ("get.capacity-missing", "get.capacity-projection")
    only = ("2012-08-10",)

    def amend(self, batch: Batch, results: list[Result], answer: Object) -> None:
        consistent = False
        for part in batch.parts if batch.reads else ():
            consistent = part.options.get("ConsistentRead", consistent)
            done = [result for result in results if result.part is part and result.processed]
            for entry in answer.get("ConsumedCapacity", ()) if consistent != part.consistent else ():
                for share in filter(None, [entry, entry.get("Table")]) if entry["TableName"] == part.label else ():
                    share["CapacityUnits"] = sum(read_cost(result.stored, True).charged for result in done)


class ChargesMovedLocalEntriesOnce(Fault):
    """A local index's entry whose key changes is charged as one update, not as a removal and an insertion."""

    rule, related = "capacity.index-change", ("capacity.index",)
    only = ("2012-08-10",)

    def amend(self, batch: Batch, results: list[Result], answer: Object) -> None:
        for entry in () if batch.reads else answer.get("ConsumedCapacity", ()):
            for result in (r for r in results if r.processed and r.part is batch.part(entry["TableName"])):
                table, old, new = result.part.table, result.stored, result.entry.item
                for index in (index for index in table.indexes if index.local):
                    once = write_cost(table.entry(index, old), table.entry(index, new)).charged
                    saved = max(index_cost(table, index, old, new).charged - once, 0)
                    for share in filter(None, [entry, member(entry, "LocalSecondaryIndexes", index.name)]):
                        share["CapacityUnits"] -= saved


class OmitsEmptiedCollections(Fault):
    """Metrics come from grouping the stored items, so a collection whose last item the batch deleted is left out."""

    rule = "metrics.size"
    only = ("2012-08-10",)

    def __init__(self) -> None:
        self._emptied: list[tuple[str, Item]] = []

    def settle(self, batch: Batch, results: list[Result], store: Storage) -> None:
        self._emptied = [
            (r.part.label, {r.part.table.key[0].name: r.stored[r.part.table.key[0].name]})
            for r in (results if batch.options.get("ReturnItemCollectionMetrics") == "SIZE" else ())
            if r.stored and all(key[0] != r.entry.key[0] for key in store.tables[r.part.name].items)
        ]

    def amend(self, batch: Batch, results: list[Result], answer: Object) -> None:
        for label, collections in answer.get("ItemCollectionMetrics", {}).items():
            collections[:] = [c for c in collections if (label, c["ItemCollectionKey"]) not in self._emptied]


# API 2011-12-05


class PagesEachTableByItself(Fault):
    """The 1 MB of an answer is allowed once for each table of the read."""

    rule = "get.response-size"
    only = ("2011-12-05",)

    def page(self, batch: Batch) -> int:
        return batch.limits.page * len(batch.parts)

    def settle(self, batch: Batch, results: list[Result], store: Storage) -> None:
        room = {part.label: batch.limits.page for part in batch.parts}
        for result in results if batch.reads else ():
            room[result.part.label] -= item_size(result.stored).bytes if result.stored else 0
            if room[result.part.label] < 0:
                result.processed, result.stored, result.returned = False, None, None


class SortsUnprocessedKeyElements(Deferring):
    """An unprocessed delete's key elements are filled in order of attribute name, which may swap hash and range."""

    rule = "write.unprocessed"
    only = ("2011-12-05",)

    def amend(self, batch: Batch, results: list[Result], answer: Object) -> None:
        for part in batch.parts:
            names = [name for name, _ in part.table.key]
            for request in member(answer, "UnprocessedItems", part.label) or ():
                if key := member(request, "DeleteRequest", "Key"):
                    request["DeleteRequest"]["Key"] = {n: key[o] for n, o in zip(names, sorted(names), strict=True)}


class LeavesRangeKeyOutOfSize(Fault):
    """The range key is stored in a column of its own and does not count towards the 64 KB of an item."""

    rule, related = "size.item-limit", ("size.string", "size.binary")
    only = ("2011-12-05",)

    def objections(self, batch: Batch, store: Storage) -> list[Objection]:
        def fits(objection: Objection) -> bool:
            part = batch.part(objection.table)
            if not part or not part.entries[objection.position :]:
                return False
            item, skipped = part.entries[objection.position].item or {}, dict(part.table.key[1:])
            return item_size({n: value for n, value in item.items() if n not in skipped}).bytes <= batch.limits.item

        waived = all(objection.rule == self.rule and fits(objection) for objection in batch.objections)
        return [] if waived else batch.objections


class FoldsCaseOfAttributesToGet(Fault):
    """AttributesToGet is matched under a collation that ignores case, so it also selects names in another case."""

    rule = "get.attributes-to-get"
    only = ("2011-12-05",)

    def select(self, item: Item, part: Part) -> Item:
        wanted = {name.lower() for name in part.options.get("AttributesToGet", ())}
        return {n: value for n, value in item.items() if n.lower() in wanted} if wanted else super().select(item, part)


# AppSync


class MatchesResultsByHashKey(Fault):
    """Found items are put back in request order by hash key alone, so those that share one come in range order."""

    rule, related = "appsync.order", ("get.items", "get.distinct-keys")
    only = ("appsync",)

    def settle(self, batch: Batch, results: list[Result], store: Storage) -> None:
        groups: dict[tuple[str, str], list[Result]] = {}
        for result in (result for result in results if batch.api == "appsync" and result.returned):
            groups.setdefault((result.part.label, result.entry.key[0]), []).append(result)
        for group in groups.values():
            items = [result.returned for result in sorted(group, key=lambda result: result.entry.key)]
            for result, item in zip(group, items, strict=True):
                result.returned = item


class LeavesSetsInListsTyped(Fault):
    """In a put's echo, a set that is an element of a list keeps its type tag."""

    rule, related = "value.round-trip", ("appsync.echo",)
    only = ("appsync",)

    def amend(self, batch: Batch, results: list[Result], answer: Object) -> None:
        for part in batch.parts if batch.operation == "BatchPutItem" else ():
            echoes = zip(answer["result"]["data"][part.label], part.entries, strict=True)
            answer["result"]["data"][part.label] = [echo and self._plain({"M": entry.item}) for echo, entry in echoes]

    def _plain(self, value: Value, listed: bool = False) -> Json:
        kind, content = unwrap(value)
        if kind == "M":
            return {name: self._plain(child) for name, child in content.items()}
        if kind == "L":
            return [self._plain(child, listed=True) for child in content]
        return {kind: plain(value)} if listed and kind in SETS else plain(value)


class SetsErrorForFirstTableOnly(Deferring):
    """Only the first table's unprocessed list is looked at to decide whether ctx.error is set."""

    rule = "appsync.error"
    only = ("appsync",)

    def amend(self, batch: Batch, results: list[Result], answer: Object) -> None:
        if batch.api == "appsync" and all(result.processed for result in results if result.part is batch.parts[0]):
            answer["error"] = None


class MovesUnprocessedNullsLast(Fault):
    """A write's nulls are appended after its table's processed entries instead of standing at their own positions."""

    rule, related = "appsync.order", ("appsync.null",)
    only = ("appsync",)

    def defers(self, batch: Batch, part: Part, entry: Entry) -> bool:
        return not batch.reads and len(part.entries) > 4 and entry is part.entries[3]

    def amend(self, batch: Batch, results: list[Result], answer: Object) -> None:
        for part in batch.parts if batch.api == "appsync" and not batch.reads else ():
            data: list[Json] = answer["result"]["data"][part.label]
            data.sort(key=lambda echo: echo is None)
