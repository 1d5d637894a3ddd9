"""Subtle faults, written by a model that had not seen the strategies."""

from collections.abc import Callable, Iterable
from itertools import pairwise

from ....actions import Action, Effect, Get, ReadOptions, by_table, perform
from ....apis import MAX_KEY_BYTES
from ....documents import Json, Object, Path, fingerprint, member
from ....expressions.projection import project
from ....http import Reply, Request
from ....items.capacity import index_cost, read_cost, write_cost
from ....items.sizes import item_size
from ....items.typed import plain
from ....items.values import SETS, Item, Value, unwrap
from ....model.keys import DUPLICATES
from ....model.objections import Objection, Stage
from ....operations import Examination
from ....tables import Index, Key
from ...store import Store, StoredTable
from ..fault import Deferring, Fault
from .bases import Slot, slot_of

# API 2012-08-10: what is stored


class DeletesByRangePrefix(Fault):
    """A delete is a prefix scan, so it also removes items whose string range key merely starts with the one given."""

    # A later delete in the batch then finds nothing, and is charged too little.
    rule, related = "write.distinct-keys", ("write.effect", "capacity.index")
    only = ("2012-08-10",)

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if not item and action.key[1:] and table.definition.key[1].type == "S":
            for key in [key for key in table.items if key[0] == action.key[0] and key[1].startswith(action.key[1])]:
                table.write(key, None)
        super().write(table, action, item)


class FindsDuplicatesAsDoubles(Fault):
    """A write's duplicate check reads number keys as doubles, so keys that differ only in late digits are refused."""

    rule, related = "write.distinct-keys", ("number.precision",)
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


class KeepsSpellingInNestedSets(Fault):
    """A number set inside a list or map is stored as it was spelled."""

    rule = "number.normalise"
    only = ("2012-08-10",)

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        item = item and {name: self._value(value, action.attributes[name], 1) for name, value in item.items()}
        table.write(action.key, item)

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

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        key = table.definition.attributes_of(action.key)
        table.write(action.key, item and self._value({"M": item})["M"] | key)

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


class FindsOverlapsByText(Fault):
    """Nested paths are tested for overlap as text, so m.a and m.ab are refused."""

    rule, related = "get.projection-nested", ("get.projection-overlap", "get.projection")
    only = ("2012-08-10",)

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        for get in [action for action in exam.actions if isinstance(action, Get) and not exam.invalid]:
            nested = [path for path in get.options.paths or () if path[1:]]
            texts = sorted("".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in path) for path in nested)
            if any(longer.startswith(shorter) for shorter, longer in pairwise(texts)):
                message = "Invalid ProjectionExpression: Two document paths overlap with each other;"
                return [Objection("get.projection-overlap", message)]
        return exam.objections


# API 2012-08-10: indexes


class KeepsEntryOfDroppedIndexKey(Fault):
    """A put that keeps an index's hash key but drops its range key leaves the old entry in that global index."""

    rule, related = "write.index-contents", ("write.index-sparse",)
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
        self._last: dict[Slot, ReadOptions] = {}

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects:
            if isinstance(get := effect.action, Get) and get.options.expression and effect.done:
                table = slot_of(store.tables[get.table.name])
                if table not in self._last or self._last[table].expression != get.options.expression:
                    self._last[table] = get.options
                effect.returned = effect.before and project(effect.before, self._last[table].paths)


class OrdersListIndexesAsText(Fault):
    """Selected list elements are ordered by their indexes as text, so [10] comes before [2]."""

    rule = "get.projection-list"
    only = ("2012-08-10",)

    def select(self, item: Item, get: Get) -> Item | None:
        selected = dict(project(item, get.options.paths))
        for name, value in selected.items():
            paths = [path for path in get.options.paths or () if path[0] == name and path[1:]]
            if "L" in value and paths:
                groups = ([path for path in paths if path[1] == at] for at in sorted({p[1] for p in paths}, key=str))
                chosen = [project(item, group) for group in groups]
                selected[name] = {"L": [found[name]["L"][0] for found in chosen if found]}
        return selected


class PrunesStoredMaps(Fault):
    """A projection into a map prunes the stored map in place, so later reads lack its other members."""

    rule, related = "get.items", ("get.consistent-read", "value.round-trip", "write.effect")
    only = ("2012-08-10",)

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects:
            if effect.before and effect.returned:
                maps = {name: value for name, value in effect.returned.items() if "M" in value}
                store.tables[effect.action.table.name].items[effect.action.key] = effect.before | maps


class RemembersMissesOfLaterTables(Fault):
    """A cache of missed keys is cleared for a write batch's first table only, so others' new items stay unseen."""

    rule, related = "get.items", ("get.consistent-read", "write.effect")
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


class PrunesSelectedEmptyContainers(Fault):
    """Empty parents are pruned after projecting, and with them an empty list or map that a nested path selected."""

    rule, related = "get.projection-nested", ("get.projection-list", "get.projection")
    only = ("2012-08-10",)

    def select(self, item: Item, get: Get) -> Item | None:
        paths = get.options.paths
        return project(item, paths and [path for path in paths if not (path[1:] and self._empty(item, path))])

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

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for entry in answer.get("UnprocessedKeys", {}).values():
            if entry.get("ConsistentRead") is False:
                del entry["ConsistentRead"]


class OmitsEmptyValuesFromUnprocessed(Deferring):
    """UnprocessedItems is serialised without empty collections, so an empty binary, list or map loses its type."""

    rule = "write.unprocessed"
    only = ("2012-08-10",)

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        empty: list[Value] = [{"B": ""}, {"L": []}, {"M": {}}]
        for requests in answer.get("UnprocessedItems", {}).values():
            for put in filter(None, (request.get("PutRequest") for request in requests)):
                put["Item"] = {name: Value() if value in empty else value for name, value in put["Item"].items()}


class CarriesConsistentPriceOver(Fault):
    """ConsistentRead is not reset between tables, so one that leaves it out is charged as the table before it."""

    rule, related = "get.capacity", ("get.capacity-missing", "get.capacity-projection")
    only = ("2012-08-10",)

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        entries, consistent = {entry["TableName"]: entry for entry in answer.get("ConsumedCapacity", ())}, False
        for table, gets in by_table(action for action in exam.actions if isinstance(action, Get)):
            if gets[0].options.consistent is not None:
                consistent = gets[0].options.consistent
            elif consistent and (entry := entries.get(table.label)):
                done = [effect for effect in effects if effect.action.table == table and effect.done]
                for share in filter(None, [entry, entry.get("Table")]):
                    share["CapacityUnits"] = sum(read_cost(effect.before, True).charged for effect in done)


class ChargesMovedLocalEntriesOnce(Fault):
    """A local index's entry whose key changes is charged as one update, not as a removal and an insertion."""

    rule, related = "capacity.index-change", ("capacity.index",)
    only = ("2012-08-10",)

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for entry in answer.get("ConsumedCapacity", ()):
            for effect in (one for one in effects if one.action.table == exam.table(entry["TableName"])):
                table, old, new = effect.action.table.definition, effect.before, effect.after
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

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        self._emptied = []
        for action in (effect.action for effect in effects if effect.before and exam.call.asks_for_metrics):
            if all(key[0] != action.key[0] for key in store.tables[action.table.name].items):
                name = action.table.definition.key[0].name
                self._emptied.append((action.table.label, {name: action.canonical[name]}))

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for label, collections in answer.get("ItemCollectionMetrics", {}).items():
            collections[:] = [c for c in collections if (label, c["ItemCollectionKey"]) not in self._emptied]


# API 2011-12-05


class PagesEachTableByItself(Fault):
    """The 1 MB of an answer is allowed once for each table of the read."""

    rule = "get.response-size"
    only = ("2011-12-05",)

    def page(self, exam: Examination) -> int:
        return super().page(exam) * len(exam.tables)

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        room = {table.label: exam.objections.limits.page for table in exam.tables}
        for effect in effects:
            if effect.before and exam.operation.read_only:
                room[effect.action.table.label] -= item_size(effect.before).bytes
            if room[effect.action.table.label] < 0:
                effect.done, effect.before, effect.returned = False, None, None


class SortsUnprocessedKeyElements(Deferring):
    """An unprocessed delete's key elements are filled in order of attribute name, which may swap hash and range."""

    rule = "write.unprocessed"
    only = ("2011-12-05",)

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for table in exam.tables:
            names = [name for name, _ in table.definition.key]
            for request in member(answer, "UnprocessedItems", table.label) or ():
                if key := member(request, "DeleteRequest", "Key"):
                    request["DeleteRequest"]["Key"] = {n: key[o] for n, o in zip(names, sorted(names), strict=True)}


class LeavesRangeKeyOutOfSize(Fault):
    """The range key is stored in a column of its own and does not count towards the 64 KB of an item."""

    rule, related = "size.item-limit", ("size.string", "size.binary")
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


class FoldsCaseOfAttributesToGet(Fault):
    """AttributesToGet is matched under a collation that ignores case, so it also selects names in another case."""

    rule = "get.attributes-to-get"
    only = ("2011-12-05",)

    def select(self, item: Item, get: Get) -> Item | None:
        wanted = {name.lower() for name in get.options.attributes or ()}
        return {n: value for n, value in item.items() if n.lower() in wanted} if wanted else super().select(item, get)


# AppSync


class MatchesResultsByHashKey(Fault):
    """Found items are put back in request order by hash key alone, so those that share one come in range order."""

    rule, related = "appsync.order", ("get.items", "get.distinct-keys")
    only = ("appsync",)

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        groups: dict[tuple[str, str], list[Effect]] = {}
        for effect in (effect for effect in effects if exam.api == "appsync" and effect.returned):
            groups.setdefault((effect.action.table.label, effect.action.key[0]), []).append(effect)
        for group in groups.values():
            items = [effect.returned for effect in sorted(group, key=lambda effect: effect.action.key)]
            for effect, item in zip(group, items, strict=True):
                effect.returned = item


class LeavesSetsInListsTyped(Fault):
    """In a put's echo, a set that is an element of a list keeps its type tag."""

    rule, related = "value.round-trip", ("appsync.echo",)
    only = ("appsync",)

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if exam.operation.name == "BatchPutItem":
            for table in exam.tables:
                echoes = zip(answer["result"]["data"][table.label], exam.on(table), strict=True)
                answer["result"]["data"][table.label] = [
                    echo and self._plain({"M": put.canonical}) for echo, put in echoes
                ]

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

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if exam.api == "appsync" and all(effect.done for effect in effects if effect.action.table == exam.tables[0]):
            answer["error"] = None


class MovesUnprocessedNullsLast(Fault):
    """A write's nulls are appended after its table's processed entries instead of standing at their own positions."""

    rule, related = "appsync.order", ("appsync.null",)
    only = ("appsync",)

    def defers(self, exam: Examination, action: Action) -> bool:
        siblings = exam.on(action.table)
        return not exam.operation.read_only and len(siblings) > 4 and action is siblings[3]

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if exam.api == "appsync" and not exam.operation.read_only:
            for table in exam.tables:
                data: list[Json] = answer["result"]["data"][table.label]
                data.sort(key=lambda echo: echo is None)
