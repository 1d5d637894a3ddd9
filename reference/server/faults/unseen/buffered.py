"""Faults of mix-ups, fixed buffers and stale bookkeeping, written by a model that had not seen the strategies."""

from base64 import b64encode
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal

from ....actions import Action, Check, Delete, Effect, Get, Put, Update, changes_of, trees_of
from ....documents import Object, Path
from ....expressions.evaluate import OPERATORS, Operand, look_up
from ....expressions.projection import parse, project
from ....expressions.trees import At, Constant, Placeholder, Tree, target_of, with_leaves
from ....http import TOKEN_MISMATCH, Refusal
from ....items.capacity import index_cost
from ....items.sizes import item_size
from ....items.values import SETS, Item, Value, descend, unwrap
from ....model.keys import DUPLICATES
from ....model.objections import Objection, Stage
from ....operations import Examination, Operation
from ....operations.batch_get import BATCH_GET
from ....operations.batch_write import BATCH_WRITE
from ....operations.single import DELETE_ITEM, GET_ITEM, PUT_ITEM
from ....tables import Index, Key
from ...store import Store, StoredTable
from .bases import Current, Everywhere, Keeping, Reselecting, Slot, slot_of, undo


def _slot(store: Store, action: Action) -> Slot:
    return slot_of(store.tables[action.table.name], action.key)


# Combinations


class ChecksNestedNamesakesOfIndexKeys(Current):
    """A batch checks index keys while it walks an item, so a map's member of that name must have the type too."""

    rule, related = "write.index-key-type", ("write.effect", "write.index-sparse", "value.round-trip")

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        for put in [one for one in exam.actions if isinstance(one, Put) and not exam.invalid]:
            types = {name: kind for index in put.table.definition.indexes for name, kind in index.key}
            for name, kind, _, level in descend(put.canonical):
                if level > 1 and name and types.get(name, kind) != kind:
                    message = f"Type mismatch for Index Key {name} Expected: {types[name]} Actual: {kind}"
                    return [Objection(self.rule, message, Stage.KEYS)]
        return exam.objections


class PricesNarrowIndexesByWholeItems(Current):
    """A batch prices an index entry that appears or disappears by its whole item, whatever the index projects."""

    rule, related = "capacity.index", ("capacity.shape", "capacity.put", "capacity.delete")

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for entry in answer.get("ConsumedCapacity", ()):
            for effect in [one for one in effects if one.action.table == exam.table(entry["TableName"])]:
                table, old, new = effect.action.table.definition, effect.before, effect.after
                for index in [
                    one for one in table.indexes if bool(table.entry(one, old)) != bool(table.entry(one, new))
                ]:
                    whole = index_cost(table, replace(index, projected=None), old, new).charged
                    for share in filter(None, [entry, entry.get(index.kind, {}).get(index.name)]):
                        share["CapacityUnits"] += whole - index_cost(table, index, old, new).charged


class EncodesSharedBinaryKeysTwice(Current):
    """A global index encodes its keys and then the table's, so a binary attribute that is both is encoded twice."""

    rule, related = "write.index-contents", ("transact.indexes",)

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        shared = [one.name for one in index.key if one in table.definition.key and one.type == "B" and not index.local]
        return [
            entry | {name: {"B": b64encode(entry[name]["B"].encode()).decode()} for name in shared}
            for entry in super().index(table, index, items)
        ]


class ReplacesPlaceholdersInsideOthers(Reselecting):
    """A batch read replaces placeholders as text, in the map's order, so `#a` also takes the start of `#ab`."""

    rule, related = "get.projection", ("get.names-literal", "get.projection-nested", "get.projection-list")

    def paths(self, gets: list[Get], get: Get) -> list[Path] | None:
        names = get.options.names
        if not names or not get.options.expression:
            return get.options.paths

        def replaced(step: str) -> str:
            return next((name + step[len(own) :] for own, name in names.items() if name and step.startswith(own)), step)

        paths = parse(get.options.expression)
        return [tuple(replaced(step) if isinstance(step, str) else step for step in path) for path in paths]


class IndexesSetsLikeLists(Current):
    """A batch read's projection takes a set for the array that holds it, so `s[0]` selects a member."""

    rule, related = "get.projection-no-match", ("get.projection-list", "get.projection", "get.projection-nested")

    def select(self, item: Item, get: Get) -> Item | None:
        selected, paths = dict(project(item, get.options.paths)), get.options.paths or ()
        for name, value in item.items():
            kind, members = unwrap(value)
            if kind in SETS and (kept := [one for at, one in enumerate(members) if (name, at) in paths]):
                selected[name] = {kind: kept}
        return selected


class SharesOldItemOptionAmongActions(Current):
    """A transaction has one flag for ALL_OLD, so if any action asks, every false condition returns its item."""

    rule, related = "transact.old-item", ("transact.cancel-shape",)

    def reword(self, exam: Examination, refusal: Refusal) -> Refusal:
        reasons = refusal.members.get("CancellationReasons")
        if reasons and any(action.returns_on_failure == "ALL_OLD" for action in exam.actions):
            for action in exam.actions:
                reason = reasons[action.position]
                if reason["Code"] == "ConditionalCheckFailed" and (item := exam.state.item(action.place)):
                    reason["Item"] = item
        return refusal


class PricesStatementsByFirstConsistency(Current):
    """SELECTs on one table are priced together, so each is charged by the ConsistentRead of the first."""

    rule = "batch-execute.capacity"

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        first: dict[str, bool | None] = {}
        for effect in effects:
            if isinstance(get := effect.action, Get):
                consistent = first.setdefault(get.table.name, get.options.consistent)
                effect.action = replace(get, options=replace(get.options, consistent=consistent))


class AppendsInWrittenOrder(Current):
    """Several targets past the end of one list are appended as they are written, not in the order of their indexes."""

    rule, related = "update.list-past-end", ("update.list-positions", "item.return-updated-list")

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def store(item: Value, results: dict[Path, Operand]) -> Operand:
            placed: dict[Path, Operand] = {}
            for turn, (path, result) in enumerate(results.items()):
                parent, last = look_up(item["M"], path[:-1]) or {}, path[-1]
                if "L" in parent and isinstance(last, int) and last >= len(parent["L"]):
                    path = (*path[:-1], 2**31 + turn)
                placed[path] = result
            return OPERATORS["store"](item, placed)

        return exam.operation.perform(action, before, exam.objections, {**OPERATORS, "store": store})


class RequiresItemForExists(Current):
    """EXISTS is run as a SELECT that must find a row, so on an absent item it fails although its factors hold."""

    rule, related = "execute-transaction.exists", ("execute-transaction.cancel", "statement.test")

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        used = replace(action, needs="present") if isinstance(action, Check) else action
        return replace(super().perform(exam, used, before), action=action)


class FillsConditionsFromNewItem(Current):
    """PutItem loads the stored item over the new one, so its condition finds new attributes that the stored lacks."""

    rule, related = "condition.absent-item", ("condition.exists", "condition.path", "condition.equal", "item.failed")

    def affects(self, operation: Operation) -> bool:
        return operation is PUT_ITEM

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def path(item: Item, steps: Path) -> Operand:
            return look_up(item and action.canonical | item, steps)

        return exam.operation.perform(action, before, exam.objections, {**OPERATORS, "path": path})


# Sizes


class RunsOutOfBoundVariables(Current):
    """A batch's puts are one SQL statement with a variable for each attribute, and what needs over 999 is lost."""

    rule, related = "write.effect", ("write.unprocessed", "write.index-contents")

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        bound = 0
        for effect in [one for one in effects if one.after and isinstance(one.action, Put)]:
            bound += len(effect.action.attributes)
            if bound > 999:
                undo(effect, store)


class DecodesLongStringsInPieces(Current):
    """A batch decodes a string attribute 8 KB at a time, which destroys a character that spans two pieces."""

    rule, related = "value.round-trip", ("write.effect", "write.put-replaces", "write.index-contents")

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        long = {name: one["S"] for name, one in (item or {}).items() if len(one.get("S", "")) > 2**11}
        table.write(action.key, item and item | {name: {"S": self._decoded(text)} for name, text in long.items()})

    def _decoded(self, text: str) -> str:
        raw = text.encode(errors="surrogatepass")
        return "".join(raw[at : at + 2**13].decode(errors="replace") for at in range(0, len(raw), 2**13))


class CutsLongIndexKeys(Current):
    """An index's own string keys are columns of 767 characters, so its entries have longer ones cut."""

    rule, related = "write.index-contents", ("write.index-key-size", "transact.indexes")

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        own = [one.name for one in index.key if one.type == "S" and one not in table.definition.key]
        entries = super().index(table, index, items)
        return [entry | {name: {"S": entry[name]["S"][:767]} for name in own} for entry in entries]


class LosesKeyThatOverflowsAnswer(Current):
    """An answer is cut at 2 MB, which is lawful, but the key that did not fit is neither returned nor handed back."""

    rule, related = "get.unprocessed-shape", ("get.items", "get.response-size", "get.capacity")

    def page(self, exam: Examination) -> int:
        return min(super().page(exam), 2**21)

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        room = self.page(exam)
        for effect in [one for one in effects if isinstance(one.action, Get)]:
            room -= item_size(exam.state.item(effect.action.place) or {}).bytes
            if room < 0:
                effect.done = True
                break


class BindsWholeKeysAsLongs(Current):
    """A batch read binds a whole number in a key as a 64-bit integer, so it misses the item of a larger one."""

    rule, related = "get.items", ("get.number-key", "get.consistent-read")

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        numbers = [value["N"] for value in get.canonical.values() if "N" in value]
        overflows = any("." not in text and not -(2**63) <= Decimal(text) < 2**63 for text in numbers)
        return None if overflows else super().read(store, exam, get)


class AppendsToLargeSets(Current):
    """ADD appends to a set of over 64 members without looking for them, so one that is there already is repeated."""

    rule = "update.add"

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def add(old: Operand, value: Value) -> Value:
            kind, more = unwrap(value)
            if old and kind in SETS and len(old.get(kind, ())) > 64:
                return {kind: sorted([*old[kind], *more])}
            return OPERATORS["ADD"](old, value)

        return exam.operation.perform(action, before, exam.objections, {**OPERATORS, "ADD": add})


class OmitsLargeItemsFromErrors(Current):
    """DeleteItem writes its error into a buffer of 32 KB, and leaves out a stored item that does not fit."""

    rule = "item.failed-item"

    def affects(self, operation: Operation) -> bool:
        return operation is DELETE_ITEM

    def reword(self, exam: Examination, refusal: Refusal) -> Refusal:
        if item_size(refusal.members.get("Item", {})).bytes > 2**15:
            return Refusal(str(refusal), refusal.code)
        return refusal


class MarksConditionsInOneWord(Current):
    """A transaction marks its conditional writes in 64 bits, so the conditions of later ones are not tested."""

    rule, related = "transact.condition", ("transact.atomic", "transact.all-reasons", "transact.commit")

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        used = replace(action, condition=None) if action.position >= 64 and not isinstance(action, Check) else action
        return replace(super().perform(exam, used, before), action=action)


class ReadsOneDigitOfListIndexes(Current):
    """In the clauses of a batch's UPDATE only the first digit of a list index is read, so `l[12]` means `l[1]`."""

    rule, related = "statement.set", ("batch-execute.returning", "statement.set-on-item")

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def cut(leaf: Tree) -> Tree:
            if not isinstance(leaf, At):
                return leaf
            return At(tuple(int(str(step)[0]) if isinstance(step, int) else step for step in leaf.path))

        if exam.operation.atomic or not isinstance(action, Update):
            return super().perform(exam, action, before)
        used = replace(action, changes=tuple(with_leaves(change, cut) for change in action.changes))
        return replace(super().perform(exam, used, before), action=action)


# Histories


class FollowsReusedRowIds(Everywhere[Key | None]):
    """BatchGetItem remembers an item's row, so once that is freed and reused, the old key returns the new item."""

    rule, related = "get.missing-item", ("get.items", "get.consistent-read")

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
        found, own = super().read(store, exam, get), _slot(store, get)
        if exam.operation is not BATCH_GET:
            return found
        if found:
            self._kept[own] = get.key
        return found or store.tables[get.table.name].items.get(self._kept.get(own) or ())


class KeepsSeenKeysOfRefusedReads(Keeping[Slot, set[Key]]):
    """A read that is refused for duplicates leaves its set of seen keys, so the next refuses any of them as well."""

    rule, related = "get.duplicate-key", ("get.items", "get.distinct-keys")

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


class RemembersTablesWithoutCollections(Keeping[str, bool]):
    """Batches note by name that a table has no local index, so one created again with one reports no collections."""

    rule = "metrics.size"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for table in exam.tables if exam.operation is BATCH_WRITE else ():
            if not self._kept.setdefault(table.name, table.definition.has_local_index):
                answer.get("ItemCollectionMetrics", {}).pop(table.label, None)


class BackfillsOneItemPerPartition(Everywhere[tuple[Index, ...]]):
    """A backfill resumes after the last hash key, so a new index gets one older item of each partition."""

    rule = "write.index-contents"

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        self._kept[slot_of(table, action.key)] = table.definition.indexes
        table.write(action.key, item)

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        older = sorted(key for key in table.items if index not in self._kept.get(slot_of(table, key), (index,)))
        missed = set(older) - set({key[0]: key for key in reversed(older)}.values())
        return super().index(table, index, [item for item in items if table.definition.key_of(item) not in missed])


class DeletesOnlyWhatWasPut(Everywhere[bool]):
    """A batch's delete first asks a filter of keys that only puts feed, so it spares what an update created."""

    rule, related = "write.effect", ("write.delete-missing", "write.index-contents")

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if isinstance(action, Put):
            self._kept[slot_of(table, action.key)] = True
        elif isinstance(action, Update):
            self._kept.setdefault(slot_of(table, action.key), action.key in table.items)
        table.write(action.key, item)

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects if exam.operation is BATCH_WRITE else ():
            is_known = self._kept.get(_slot(store, effect.action), True)
            if isinstance(effect.action, Delete) and effect.before and not is_known:
                undo(effect, store)


class ForgetsTokensOnUpdateTable(Keeping[str, dict[str, tuple[Index, ...]]]):
    """Tokens are kept with a table's metadata, which a new index replaces, so a replay is then applied again."""

    rule, related = "transact.token-replay", ("transact.token-window", "transact.capacity-replay")

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        if exam.replays and self._kept.get(exam.replays.token) != self._indexes(exam):
            exam.replays = None
        return exam.objections

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        if exam.token:
            self._kept[exam.token.token] = self._indexes(exam)

    def _indexes(self, exam: Examination) -> dict[str, tuple[Index, ...]]:
        return {table.name: table.definition.indexes for table in exam.tables}


class DigestsPlansWithoutValues(Keeping[str, str]):
    """A token's digest is of the statements' plans, so the same statements with other values count as a replay."""

    rule = "execute-transaction.token"

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        others = [one for one in exam.objections if not (one.certain and one.code == TOKEN_MISMATCH)]
        if exam.token and len(others) < len(exam.objections) and self._kept.get(exam.token.token) == self._plans(exam):
            exam.replays = store.tokens[exam.token.token]
            return others
        return exam.objections

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        if exam.token:
            self._kept[exam.token.token] = self._plans(exam)

    def _plans(self, exam: Examination) -> str:
        def blank(leaf: Tree) -> Tree:
            return Placeholder("?") if isinstance(leaf, Constant) else leaf

        trees = [[with_leaves(tree, blank) for tree in trees_of(one)] for one in exam.actions]
        return repr([trees, [(type(one), one.table.name, sorted(one.attributes)) for one in exam.actions]])


class KeepsMissesPastTransactions(Everywhere[bool]):
    """GetItem caches its misses, and a transaction's writes do not clear them, so what it creates stays unseen."""

    rule, related = "transact.visible", ("get.items", "get.consistent-read", "transact.commit")

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        found = super().read(store, exam, get)
        if exam.operation is GET_ITEM and get.key not in store.tables[get.table.name].items:
            self._kept[_slot(store, get)] = True
        return None if exam.operation is GET_ITEM and _slot(store, get) in self._kept else found

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects if not exam.read_only and exam.operation.family != "transaction" else ():
            self._kept.pop(_slot(store, effect.action), None)


class CountsHolesOfRemovedElements(Keeping[int, tuple[Item, list[Path]]]):
    """REMOVE leaves a hole in a list, which reads skip but the next update's indexes still count."""

    rule, related = "update.list-positions", ("update.remove", "update.list-past-end", "update.old-item")

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        holes = self._kept[id(before)][1] if id(before) in self._kept else list[Path]()

        def shifted(leaf: Tree) -> Tree:
            match leaf:
                case At((name, int(index), *rest)):
                    below = sum(hole[0] == name and int(hole[1]) < index for hole in holes)
                    return At((name, index - below, *rest))
                case _:
                    return leaf

        if not isinstance(action, Update):
            return super().perform(exam, action, before)
        used = replace(action, changes=tuple(with_leaves(change, shifted) for change in action.changes))
        effect = replace(super().perform(exam, used, before), action=action)
        removed = [target_of(change) for change in changes_of(used) if change.operator == "REMOVE"]
        made = [one for one in removed if len(one) == 2 and isinstance(one[1], int) and look_up(before or {}, one)]
        if made and effect.after and not effect.failure:
            self._kept[id(effect.after)] = effect.after, made
        return effect


class ReusesItemsOfEarlierErrors(Keeping[Slot, Item]):
    """A table reuses its error for false conditions, so one that is to have no item has that of the one before."""

    rule, related = "item.failed-item", ("item.failed",)

    def failures(self, exam: Examination, effects: list[Effect], store: Store) -> list[Objection]:
        self._table = slot_of(store.tables[exam.actions[0].table.name])
        return super().failures(exam, effects, store)

    def reword(self, exam: Examination, refusal: Refusal) -> Refusal:
        if refusal.code != "ConditionalCheckFailedException":
            return refusal
        if "Item" in refusal.members:
            self._kept[self._table] = refusal.members["Item"]
        elif item := self._kept.pop(self._table, None):
            return Refusal(str(refusal), refusal.code, members={"Item": item})
        return refusal
