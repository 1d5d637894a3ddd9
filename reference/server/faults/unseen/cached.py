"""Faults of stale caches, shared state and fixed capacities, by a model that had not seen the strategies."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

from ....actions import Action, Delete, Effect, Get, Put, Update, changes_of
from ....documents import Json, Object, Path, dump, fingerprint, is_array, member
from ....expressions.evaluate import OPERATORS, Operand
from ....expressions.projection import project
from ....expressions.trees import Constant, Node, Tree, node, target_of, with_leaves
from ....http import NOT_FOUND, Refusal, Reply, Request
from ....items.capacity import index_cost
from ....items.sizes import item_size
from ....items.values import Item, Value, unwrap
from ....model.objections import Objection, Stage
from ....operations import Examination, Operation
from ....operations.batch_get import BATCH_GET
from ....operations.single import GET_ITEM, PUT_ITEM
from ....operations.transact import TRANSACT_GET, TRANSACT_WRITE
from ....operations.transactions import cancellation
from ....tables import Index
from ...store import Store, StoredTable
from .bases import Caching, Current, Everywhere, Keeping, Reselecting, Slot, slot_of

# Combinations


class SharesIndexProjectionsByName(Keeping[tuple[Index, int], tuple[Item, Index]]):
    """A batch looks up projections by index name, so an index gets that of its namesake in an earlier table."""

    rule = "write.index-contents"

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


class ChecksIndexKeysOfOtherTables(Current):
    """A batch pools its tables' index keys, so a plain attribute must have the type that keys another's index."""

    rule, related = "write.index-key-type", ("write.effect",)

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        keys = {key for table in exam.tables for index in table.definition.indexes for key in index.key}
        for put in [one for one in exam.actions if isinstance(one, Put) and not exam.invalid]:
            own = dict(put.table.definition.key)
            for name, kind in sorted(keys):
                if name in put.canonical and name not in own and kind not in put.canonical[name]:
                    return [Objection(self.rule, f"Type mismatch for Index Key {name} Expected: {kind}", Stage.KEYS)]
        return exam.objections


class CarriesProjectionOver(Reselecting):
    """The selection is not reset between tables, so one without any gets that of a table before it."""

    rule, related = "get.projection", ("get.items", "get.attributes-to-get")

    def paths(self, gets: list[Get], get: Get) -> list[Path] | None:
        earlier = [one.options.paths for one in gets[: gets.index(get) + 1] if one.options.paths]
        return earlier[-1] if earlier else None


class CrossesHashAndRangeKeys(Current):
    """Keys are fetched by `hash IN (...) AND range IN (...)`, so items that mix two requested keys come back too."""

    rule, related = "get.items", ("get.distinct-keys", "get.missing-item")

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for table in exam.tables:
            gets = [one for one in exam.on(table) if isinstance(one, Get)]
            keys = {get.key for get in gets}
            for key in sorted({(a[0], *b[1:]) for a in keys for b in keys} - keys):
                if (item := exam.state.item((table.name, key))) and table.label in answer["Responses"]:
                    answer["Responses"][table.label].append(project(item, gets[0].options.paths))


class ReadsDeleteKeysInMemberOrder(Current):
    """A delete tells two key attributes of one type apart by their order, so it swaps them if the range is first."""

    rule, related = "write.effect", ("write.distinct-keys", "write.index-contents")

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        names, kinds = zip(*table.definition.key, strict=True)
        swapped = isinstance(action, Delete) and len(set(kinds)) == 1 and tuple(action.attributes) != names
        table.write(action.key[::-1] if swapped else action.key, item)


class CopiesOldItemShallowly(Current):
    """The old item is a shallow copy, so ALL_OLD shows a map or a list as a nested change has left it."""

    rule = "item.return-all"

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        effect = super().perform(exam, action, before)
        if action.returns == "ALL_OLD" and effect.returned and effect.after:
            entered = {path[0] for path in map(target_of, changes_of(action)) if path[1:]}
            effect.returned = effect.returned | {name: new for name, new in effect.after.items() if name in entered}
        return effect


class GroupsReasonsByTable(Current):
    """A cancellation's reasons are gathered table by table, so they are misplaced where tables alternate."""

    rule, related = "transact.cancel-shape", ("transact.all-reasons", "transact.condition", "transact.old-item")

    def reword(self, exam: Examination, refusal: Refusal) -> Refusal:
        reasons, names = refusal.members.get("CancellationReasons"), [one.table.name for one in exam.call.actions]
        if not reasons or len(reasons) != len(names):
            return refusal
        return cancellation([reasons[at] for at in sorted(range(len(names)), key=lambda at: names.index(names[at]))])


class ShiftsItemsPastRefusedStatements(Current):
    """Items are placed by their number among the statements that ran, so a refused one shifts those after it."""

    rule, related = "batch-execute.responses", ("batch-execute.independent", "batch-execute.returning")

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        items = [answer["Responses"][effect.action.position].pop("Item", None) for effect in effects]
        for response, item in zip(answer["Responses"], items, strict=False):
            if item is not None and "Error" not in response:
                response["Item"] = item


class DropsSizeBeforeBetweenAndIn(Current):
    """Only a comparator applies `size`, so BETWEEN and IN test the attribute itself."""

    rule, related = "condition.size", ("condition.between", "condition.in")

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        tested = replace(action, condition=self._drop(action.condition)) if action.condition else action
        return replace(super().perform(exam, tested, before), action=action)

    def _drop(self, tree: Node) -> Node:
        first, *rest = (self._drop(one) if isinstance(one, Node) else one for one in tree.operands)
        if tree.operator in ("BETWEEN", "IN") and isinstance(first, Node) and first.operator == "size":
            first = first.operands[0]
        return node(tree.operator, first, *rest)


class SkipsIndexesOnUpsert(Keeping[int, Item]):
    """A transaction's Update only moves index entries, so an item that it creates enters no index."""

    rule, related = "transact.indexes", ("transact.upsert", "write.index-contents")

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if item and isinstance(action, Update) and action.key not in table.items:
            self._kept[id(item)] = item
        table.write(action.key, item)

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        return super().index(table, index, [item for item in items if id(item) not in self._kept])


# Sizes


class ReadsOnePagePerTable(Current):
    """A table's keys are fetched as one Query page of 1 MB, and the items beyond it are taken for absent."""

    rule, related = "get.items", ("get.response-size", "get.consistent-read", "get.unprocessed-shape")

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        read = Counter[str]()
        for effect in effects if exam.operation is BATCH_GET else ():
            if read[effect.action.table.name] >= 2**20:
                effect.before = effect.returned = None
            elif effect.before:
                read[effect.action.table.name] += item_size(effect.before).bytes


class CutsLongAttributeNames(Current):
    """An attribute that keys nothing is stored in a column of its name, which is cut to 63 characters."""

    rule, related = "value.round-trip", ("value.name-long", "write.effect", "get.items", "write.index-contents")

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        keys = {name for one in (table.definition, *table.definition.indexes) for name, _ in one.key}
        table.write(action.key, item and {name if name in keys else name[:63]: value for name, value in item.items()})


class DropsLargeIndexEntries(Current):
    """An entry of a global index must fit a page of 8 KB, and a larger one is silently left out."""

    rule = "write.index-contents"

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        return [one for one in super().index(table, index, items) if index.local or item_size(one).bytes <= 8192]


class CapsItemsPerIndexKey(Current):
    """The items that share an index key are listed in one block of 16, and further ones are left out."""

    rule = "write.index-contents"

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        blocks: dict[str, list[Item]] = {}
        for entry in super().index(table, index, items):
            blocks.setdefault(fingerprint([entry[name] for name, _ in index.key]), []).append(entry)
        return [entry for block in blocks.values() for entry in block[:16]]


class ReportsTenCollections(Current):
    """The sizes of a table's item collections are fetched in one page of ten, and further ones are not reported."""

    rule = "metrics.size"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for entries in answer.get("ItemCollectionMetrics", {}).values():
            del entries[10:]


class KeepsListIndexesInOneByte(Reselecting):
    """GetItem keeps a path's list index in a signed byte, so an element from the 129th on cannot be selected."""

    rule, related = "get.projection-list", ("get.projection-nested",)

    def affects(self, operation: Operation) -> bool:
        return operation is GET_ITEM

    def paths(self, gets: list[Get], get: Get) -> list[Path] | None:
        paths = get.options.paths
        return paths and [path for path in paths if all(isinstance(step, str) or step < 128 for step in path)]


class DeletesFromFirstBlockOfSet(Current):
    """A set is stored in blocks of 32 members, and DELETE searches only the first."""

    rule = "update.delete"

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def delete(old: Operand, value: Value) -> Operand:
            kind, gone = unwrap(value)
            return OPERATORS["DELETE"](old, {kind: [one for one in gone if one in (old or {}).get(kind, [])[:32]]})

        return exam.operation.perform(action, before, exam.objections, {**OPERATORS, "DELETE": delete})


class RestartsPositionsInEachChunk(Current):
    """A transaction reads 25 items at a time and numbers each chunk from zero, so later ones overwrite the first."""

    rule, related = "transact-get.order", ("transact-get.absent", "transact-get.count", "transact-get.projection")

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        placed = {at % 25: response for at, response in enumerate(answer["Responses"])}
        answer["Responses"] = [placed.get(at, {}) for at in range(len(answer["Responses"]))]


class BindsParametersInTextOrder(Current):
    """Parameters are named $1, $2 and so on and bound in the order of those names, so ten or more are mixed up."""

    rule, related = "statement.parameters", ("statement.insert", "statement.set", "statement.condition")

    def exchange(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        name = {"BatchExecuteStatement": "Statements", "ExecuteTransaction": "TransactStatements"}.get(
            request.operation
        )
        body: Json = Reply(200, request.body).document if name else None
        entries = member(body, name) if name else None
        lists = [member(entry, "Parameters") for entry in entries] if is_array(entries) else []
        long = [values for values in lists if is_array(values) and len(values) >= 10]
        for values in long:
            values[:] = [values[at] for at in sorted(range(len(values)), key=lambda at: f"${at + 1}")]
        return proceed(replace(request, body=dump(body)) if long else request)


class GivesUpAfterEightFailures(Current):
    """A transaction collects at most eight failures, and the actions that fail after them look blameless."""

    rule, related = "transact.all-reasons", ("transact.condition", "transact.update-fault")

    def failures(self, exam: Examination, effects: list[Effect], store: Store) -> list[Objection]:
        return super().failures(exam, effects, store)[:8]


# Histories


class BackfillsKeysOnly(Everywhere[tuple[Index, ...]]):
    """A backfill copies only keys, so a new index lacks an older item's other attributes until it is written again."""

    rule, related = "write.index-contents", ("transact.indexes",)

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


class CachesProjectedItems(Caching):
    """BatchGetItem caches an item as it was projected, so until the next write a wider read gets only that part."""

    rule, related = "get.items", ("get.projection", "get.attributes-to-get", "get.consistent-read")

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects if exam.operation is BATCH_GET else ():
            slot = slot_of(store.tables[effect.action.table.name], effect.action.key)
            if isinstance(effect.action, Get) and effect.before and slot in self._kept:
                effect.returned = project(self._kept[slot], effect.action.options.paths)
            elif effect.returned:
                self._kept[slot] = effect.returned


class RemembersMissingTables(Keeping[str, bool]):
    """Batches cache that a table is absent, and CreateTable does not clear that."""

    rule, related = "write.missing-table", ("get.missing-table", "write.effect", "get.items")

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        if exam.objections and exam.objections[0].code == NOT_FOUND:
            self._kept |= {one.table.name: True for one in exam.call.actions if one.table.name not in store.tables}
        if not exam.invalid and any(table.name in self._kept for table in exam.tables):
            return [Objection(self.rule, "Requested resource not found", Stage.TABLE, NOT_FOUND)]
        return exam.objections


class PricesByFirstIndexes(Keeping[Slot, tuple[Index, ...]]):
    """A table's price list is made for its first batch, so writes to an index that is added later are free."""

    rule, related = "capacity.index", ("capacity.index-change", "capacity.shape")

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        slots = {table: slot_of(store.tables[table.name]) for table in exam.tables}
        self._priced = {one.name: self._kept.setdefault(slot, one.definition.indexes) for one, slot in slots.items()}

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for entry in answer.get("ConsumedCapacity", ()):
            for effect in [one for one in effects if one.action.table == exam.table(entry["TableName"])]:
                table = effect.action.table
                for index in set(table.definition.indexes) - set(self._priced[table.name]):
                    entry["CapacityUnits"] -= index_cost(table.definition, index, effect.before, effect.after).charged
                    entry.get(index.kind, {}).pop(index.name, None)
            if entry.get("GlobalSecondaryIndexes") == {}:
                del entry["GlobalSecondaryIndexes"]


class KeepsTailOfLongerList(Current):
    """PutItem overwrites a list element by element, so a shorter one keeps the tail of the list that it replaces."""

    rule, related = "write.put-replaces", ("write.effect", "value.round-trip")

    def affects(self, operation: Operation) -> bool:
        return operation is PUT_ITEM

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        old = table.items.get(action.key, {})
        lists = {
            name: value["L"] for name, value in (item or {}).items() if value.get("L") and "L" in old.get(name, ())
        }
        table.write(action.key, item and item | {n: {"L": new + old[n]["L"][len(new) :]} for n, new in lists.items()})


class CachesConditionsWithValues(Keeping[Slot, Node]):
    """An item's last condition is cached with its values, so the same text with other values tests the old ones."""

    rule = "condition.equal"
    related = ("condition.not-equal", "condition.order", "condition.between", "condition.in", "condition.size")

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        self._slots = {one.place: slot_of(store.tables[one.table.name], one.key) for one in exam.actions}
        return exam.objections

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def blank(leaf: Tree) -> Tree:
            return Constant({unwrap(leaf.canonical)[0]: None}) if isinstance(leaf, Constant) else leaf

        if not (condition := action.condition):
            return super().perform(exam, action, before)
        slot = self._slots[action.place]
        if slot not in self._kept or with_leaves(self._kept[slot], blank) != with_leaves(condition, blank):
            self._kept[slot] = condition
        return replace(super().perform(exam, replace(action, condition=self._kept[slot]), before), action=action)


class ForgetsTokenAfterMismatch(Current):
    """A mismatch drops the token's record, so the original request is then applied a second time."""

    rule, related = "transact.token-mismatch", ("transact.token-replay", "transact.token-window")

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        if exam.token and [one.rule for one in exam.objections] == [self.rule]:
            store.tokens.pop(exam.token.token, None)
        return exam.objections


class ReadsLastTransactionalVersion(Everywhere[Item]):
    """TransactGetItems reads the version that TransactWriteItems last left, although another call has changed it."""

    rule, related = "transact-get.order", ("transact-get.projection", "transact.serializable")

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects:
            slot = slot_of(store.tables[effect.action.table.name], effect.action.key)
            if effect.after and exam.operation is TRANSACT_WRITE:
                self._kept[slot] = effect.after
            elif effect.before and not effect.after:
                self._kept.pop(slot, None)

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        item, slot = super().read(store, exam, get), slot_of(store.tables[get.table.name], get.key)
        return self._kept.get(slot, item) if item and exam.operation is TRANSACT_GET else item


class UpdatesDeletedRows(Everywhere[Item]):
    """A delete only marks the row and UPDATE overlooks the mark, so it brings the item back instead of failing."""

    rule, related = "statement.update-missing", ("batch-execute.independent", "execute-transaction.cancel")

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if not item and action.key in table.items:
            self._kept[slot_of(table, action.key)] = table.items[action.key]
        table.write(action.key, item)

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        updates = [one for one in exam.actions if one.needs == "present"]
        self._marked = {one.place: self._kept.get(slot_of(store.tables[one.table.name], one.key)) for one in updates}
        return exam.objections

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        revived = super().perform(exam, action, before or self._marked.get(action.place))
        return super().perform(exam, action, before) if revived.failure else revived
