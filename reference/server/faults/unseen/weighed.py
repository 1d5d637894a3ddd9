"""Faults of misplaced checks, fast paths and wrong tallies, written by a model that had not seen the strategies."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import dropwhile, permutations
from math import ceil

from ....actions import Action, Delete, Effect, Get, Put, Update, by_table, changes_of, trees_of
from ....apis import MAX_DEPTH, MAX_KEY_BYTES
from ....documents import Object, Path, is_array, member
from ....expressions.evaluate import OPERATORS, Operand, equal
from ....expressions.projection import project
from ....expressions.trees import Node, bare, constants_in, node, paths_in, target_of
from ....http import Refusal
from ....items.capacity import READ_UNIT, cost, write_cost
from ....items.sizes import item_size, scalar_bytes, utf8_length
from ....items.values import SETS, Item, Value, canonical, descend, unwrap
from ....model.keys import empty_key
from ....model.objections import Objection, Stage
from ....model.results import ITEM_LIMIT, TOO_LARGE
from ....operations import Examination, Operation
from ....operations.batch_execute import BATCH_EXECUTE
from ....operations.batch_get import BATCH_GET
from ....operations.batch_write import BATCH_WRITE
from ....operations.execute_transaction import EXECUTE_TRANSACTION
from ....operations.single import DELETE_ITEM, GET_ITEM, PUT_ITEM, UPDATE_ITEM
from ....operations.tokens import MAX_TOKEN_LENGTH, TOKEN
from ....operations.transact import TRANSACT_WRITE
from ....partiql.parse import MAX_STATEMENT_LENGTH
from ....tables import Index, Key, Place
from ...store import Store, StoredTable
from ..fault import Deferring
from .bases import (
    Caching,
    Confined,
    Current,
    Everywhere,
    Keeping,
    Misreading,
    Refusing,
    Reselecting,
    Slot,
    slot_for,
    slot_of,
    undo,
)


def _rewritten(tree: Node, change: Callable[[Node], Node]) -> Node:
    """With `change` applied to every node, from the leaves up."""
    operands = (_rewritten(one, change) if isinstance(one, Node) else one for one in tree.operands)
    return change(node(tree.operator, *operands))


# Combinations


class KeepsOneSizeLimitPerIndexKey(Confined):
    """Index keys have one size limit by name, so a range key gets the 2048 bytes of a later index that hashes on it."""

    rule, related, operation = "write.index-key-size", ("write.all-or-nothing",), BATCH_WRITE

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

    def complaint(self, action: Action) -> str | None:
        table = action.table.definition
        entries = [table.entry(index, action.canonical) or {} for index in table.indexes if index.projected]
        values = [unwrap(value) for entry in entries for value in entry.values()]
        return next((empty_key(kind) for kind, content in values if content == ""), None)


class FindsOverlapsAcrossTables(Confined):
    """A batch read gathers all its paths in one tree, so `a` in one table is taken to overlap `a.b` in another."""

    rule, related, operation = "get.projection", ("get.projection-overlap", "get.projection-nested"), BATCH_GET

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        gets = [] if exam.invalid else [group[0] for _, group in by_table(exam.actions)]
        for first, second in permutations([one.options.paths or () for one in gets if isinstance(one, Get)], 2):
            if {path[:steps] for path in first for steps in range(1, len(path))}.intersection(second):
                return [
                    Objection(self.rule, "Invalid ProjectionExpression: Two document paths overlap with each other")
                ]
        return exam.objections


class ShiftsItemsPastTablesWithoutHits(Confined):
    """A batch read pairs its tables with the groups of found items, so a table without hits gets the next one's."""

    rule, related, operation = "get.items", ("get.empty-table-listed", "get.missing-item"), BATCH_GET

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if responses := answer.get("Responses"):
            groups = sorted(responses.values(), key=lambda items: not items)
            answer["Responses"] = dict(zip(responses, groups, strict=True))


class KeepsDeadEndsBesideSelectedElements(Confined):
    """Once a batch read selects something of a list, a dead end in another element leaves an empty map."""

    rule, related, operation = "get.projection-no-match", ("get.projection-list", "get.projection-nested"), BATCH_GET

    def select(self, item: Item, get: Get) -> Item | None:
        selected, paths = dict(project(item, get.options.paths)), get.options.paths or ()
        for name in selected.keys() & {str(path[0]) for path in paths if path[1:]}:
            elements: list[Value] = []
            for at, element in enumerate(item[name].get("L", ())):
                inner: list[Path] = [("element", *path[2:]) for path in paths if path[:2] == (name, at)]
                found = project({"element": element}, inner).get("element")
                if found or (inner and "M" in element):
                    elements.append(found or {"M": {}})
            if elements:
                selected[name] = {"L": elements}
        return selected


class DefaultsByTarget(Current):
    """`if_not_exists` is taken to be about the target of its SET, so `a = if_not_exists(b, :v)` never reads `b`."""

    rule, related = "update.if-not-exists", ("update.old-item", "update.stored-type", "update.missing-operand")

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def retargeted(change: Node) -> Node:
            def on_target(call: Node) -> Node:
                is_default = call.operator == "if_not_exists"
                return node(call.operator, change.operands[0], call.operands[1]) if is_default else call

            return _rewritten(change, on_target)

        used = replace(action, changes=tuple(map(retargeted, action.changes))) if isinstance(action, Update) else action
        return replace(super().perform(exam, used, before), action=action)


class ReturnsWhatConditionLoaded(Confined):
    """A conditional DeleteItem loads only the key and what its condition names, and that is all that ALL_OLD has."""

    rule, operation = "item.return-all", DELETE_ITEM

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        effect = super().perform(exam, action, before)
        if action.condition and effect.returned:
            loaded = {path[0] for path in paths_in(action.condition)}.union(action.attributes)
            effect.returned = {name: value for name, value in effect.returned.items() if name in loaded}
        return effect


class AttachesItemsToFaultyUpdates(Current):
    """Under ALL_OLD a transaction adds the stored item to any failure, also to an Update's ValidationError."""

    rule, related = "transact.old-item", ("transact.update-fault", "transact.cancel-shape")

    def reword(self, exam: Examination, refusal: Refusal) -> Refusal:
        if reasons := refusal.members.get("CancellationReasons"):
            for action in [one for one in exam.actions if one.returns_on_failure == "ALL_OLD"]:
                reason = reasons[action.position]
                if reason["Code"] == "ValidationError" and (item := exam.state.item(action.place)):
                    reason["Item"] = item
        return refusal


class PushesNotIntoGroups(Confined):
    """ExecuteTransaction moves NOT onto each test of a group and keeps the connective, so AND is not turned into OR."""

    rule, related = "statement.test", ("statement.condition", "execute-transaction.exists")
    operation = EXECUTE_TRANSACTION

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def pushed(test: Node) -> Node:
            group = bare(test.operands[0])
            if test.operator == "NOT" and isinstance(group, Node) and group.operator in ("AND", "OR"):
                return node(group.operator, *(node("NOT", one) for one in group.operands))
            return test

        used = replace(action, condition=action.condition and _rewritten(action.condition, pushed))
        return replace(super().perform(exam, used, before), action=action)


class LeavesRemovalsOutOfModified(Current):
    """A batch's MODIFIED OLD is made from the assignments alone, so it lacks what the statement removed."""

    rule = "batch-execute.returning"

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        effect = super().perform(exam, action, before)
        if before and effect.returned and action.returns == "UPDATED_OLD":
            assigned = [target_of(change) for change in changes_of(action) if change.operator != "REMOVE"]
            effect.returned = project(before, assigned) or None
        return effect


# Sizes


class WeighsGlobalEntriesWithItems(Refusing):
    """A batch counts an item's entries in global indexes towards its 400 KB, as if they were local ones."""

    rule, related, operation = "size.item-limit", ("size.lsi", "write.effect"), BATCH_WRITE

    def complaint(self, action: Action) -> str | None:
        table, item = action.table.definition, action.canonical
        entries = [table.entry(index, item) or {} for index in table.indexes if not index.local]
        is_over = sum(item_size(one).bytes for one in (item, *entries)) > ITEM_LIMIT
        return "Item size has exceeded the maximum allowed size" if is_over else None


class NeverLeavesNestingLevels(Refusing):
    """A batch's depth counter never goes down within an attribute, so 32 lists or maps side by side are too deep."""

    rule, related, operation = "value.depth", ("value.round-trip", "write.effect"), BATCH_WRITE

    def complaint(self, action: Action) -> str | None:
        for name, value in action.canonical.items():
            if sum(kind in ("L", "M") for _, kind, _, _ in descend({name: value})) >= MAX_DEPTH:
                return "Nesting Levels have exceeded supported limits"
        return None


class OverflowsQueueOfNewEntries(Everywhere[set[Index]]):
    """A batch queues its new entries for all global indexes in 50 places, and those that do not fit are never made."""

    rule = "write.index-contents"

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


class ScansWholeItemsForManyKeys(Reselecting):
    """More than 50 keys of one table are read by a filtered scan, to which the selection is not passed on."""

    rule, related = "get.projection", ("get.attributes-to-get", "get.projection-no-match", "get.projection-nested")

    def paths(self, gets: list[Get], get: Get) -> list[Path] | None:
        return None if sum(one.table.name == get.table.name for one in gets) > 50 else get.options.paths


class MeasuresReadKeysInBase64(Refusing):
    """A batch read measures a binary key before decoding it, so it refuses one of over three quarters of the limit."""

    rule, related, operation = "get.key-size", ("get.items",), BATCH_GET

    def complaint(self, action: Action) -> str | None:
        parts = zip(action.table.definition.key, action.key, MAX_KEY_BYTES, strict=False)
        is_over = any(attribute.type == "B" and len(text) > limit for attribute, text, limit in parts)
        return "One or more parameter values were invalid: Size of key has exceeded the limit" if is_over else None


class WeighsReplacedValuesToo(Current):
    """UpdateItem adds what it writes to the stored size and subtracts nothing, so a large value cannot be replaced."""

    rule = "update.item-size"

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        effect = super().perform(exam, action, before)
        if before and effect.after and not effect.failure:
            written = project(effect.after, [target_of(one) for one in changes_of(action) if one.operator == "SET"])
            if item_size(before).bytes + item_size(written).bytes > ITEM_LIMIT:
                return Effect(action, before, before, failure=Objection(self.rule, TOO_LARGE, Stage.UPDATE))
        return effect


class ComparesLargeSetsAsSent(Confined):
    """PutItem compares sets of over 32 members by a digest, and takes that of a literal without sorting it."""

    rule, related, operation = "condition.equal", ("condition.not-equal", "item.failed"), PUT_ITEM

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        large = [one for one in constants_in(*trees_of(action)) if any(len(one.get(kind, ())) > 32 for kind in SETS)]
        unsorted = [canonical(one) for one in large if canonical(one) != one]

        def same(a: Operand, b: Operand) -> bool:
            return equal(a, b) and a not in unsorted

        def other(a: Operand, b: Operand) -> bool:
            return not same(a, b)

        return exam.operation.perform(action, before, exam.objections, {**OPERATORS, "=": same, "<>": other})


class CutsTokensToThirtyTwo(Misreading):
    """A token is filed under 32 characters, a UUID without its dashes, so longer ones that end differently are one."""

    rule, related = "transact.token-replay", ("transact.token-length", "transact.token-mismatch", "transact.commit")
    operation = TRANSACT_WRITE

    def misread(self, body: Object) -> Object:
        token = body.get(TOKEN)
        return body | {TOKEN: token[:32]} if isinstance(token, str) and len(token) <= MAX_TOKEN_LENGTH else body


class DoublesReadsBeforeRounding(Current):
    """TransactGetItems doubles an item's size and then rounds it, so one of 5 KB costs three units and not four."""

    rule = "transact-get.capacity"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for entry in answer.get("ConsumedCapacity", ()):
            own = [one for one in effects if one.action.table.name == entry["TableName"].rpartition(":table/")[2]]
            units = float(sum(max(2, ceil(2 * item_size(one.before or {}).bytes / READ_UNIT)) for one in own))
            for share in filter(None, [entry, entry.get("Table")]):
                share.update(CapacityUnits=units, ReadCapacityUnits=units)


class MeasuresStatementsInBytes(Misreading):
    """A batch holds a statement's UTF-8 bytes against the 8192 characters, so it refuses a long one beyond ASCII."""

    rule, related, operation = "batch-execute.members", ("statement.string", "batch-execute.responses"), BATCH_EXECUTE

    def misread(self, body: Object) -> Object:
        def padded(entry: Object) -> Object:
            text = member(entry, "Statement")
            is_over = isinstance(text, str) and utf8_length(text) > MAX_STATEMENT_LENGTH
            return entry | {"Statement": text.ljust(MAX_STATEMENT_LENGTH + 1)} if is_over else entry

        entries = body.get("Statements")
        return body | {"Statements": list(map(padded, entries))} if is_array(entries) else body


# Histories


class EndsBackfillAtSparseItem(Everywhere[dict[Index, set[Key]]]):
    """A backfill ends at the first item that lacks the new index's key, so the older items after it stay out."""

    rule, related = "write.index-contents", ("write.index-sparse",)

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


class ChargesForItemsOfDeletedTables(Keeping[Place, tuple[Slot, float]]):
    """DeleteTable leaves the recorded sizes, so in a table created again a batch pays for replacing the old items."""

    rule, related = "capacity.put", ("capacity.delete", "capacity.replace", "capacity.shape")

    def affects(self, operation: Operation) -> bool:
        return True

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        self._surcharges = Counter[str]()
        for effect in [one for one in effects if one.done and not one.failure and not exam.read_only]:
            action, slot = effect.action, slot_for(store, effect.action)
            recorded_in, units = self._kept.pop(action.place, (slot, 0.0))
            if recorded_in != slot:
                self._surcharges[action.table.name] += int(max(0, units - cost(effect).charged))
            if effect.after:
                self._kept[action.place] = slot, write_cost(None, effect.after).charged

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for entry in answer.get("ConsumedCapacity", ()) if exam.operation is BATCH_WRITE else ():
            for share in filter(None, [entry, entry.get("Table")]):
                share["CapacityUnits"] += self._surcharges[entry["TableName"].rpartition(":table/")[2]]


class TakesResentWritesForDone(Keeping[Slot, Action], Deferring):
    """A write that is handed back, which is lawful, is logged as done, so it is skipped when it is sent again."""

    rule, related = "write.unprocessed", ("write.effect", "write.put-replaces", "write.index-contents")

    def affects(self, operation: Operation) -> bool:
        return operation is BATCH_WRITE

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects:
            if not effect.done:
                self._kept[slot_for(store, effect.action)] = effect.action
            elif self._kept.pop(slot_for(store, effect.action), None) == effect.action:
                undo(effect, store)


class ClearsResultsAtFirstHit(Keeping[Slot, list[Item]]):
    """A table's list of results is cleared by the first hit, so a batch read without one has items of the last."""

    rule, related = "get.missing-item", ("get.items", "get.empty-table-listed", "get.consistent-read")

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


class TestsConditionsBeforeTokens(Current):
    """Conditions are tested before the token is looked up, so a replay is cancelled if one has ceased to hold."""

    rule, related = "transact.token-replay", ("transact.token-window", "transact.token-same-request")

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        actions = exam.actions if exam.replays and not exam.invalid else ()
        failures = [self.perform(exam, action, exam.state.item(action.place)).failure for action in actions]
        return [one for one in failures if one and one.stage == Stage.CONDITION] or exam.objections


class ExpandsStarOnce(Keeping[Slot, set[str]], Confined):
    """A transaction's `SELECT *` is prepared with the attributes that its item first had, and later ones are missed."""

    rule, related = "execute-transaction.responses", ("execute-transaction.projection",)
    operation = EXECUTE_TRANSACTION

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects:
            if isinstance(get := effect.action, Get) and get.options.paths is None and effect.returned:
                names = self._kept.setdefault(slot_for(store, get), set(effect.returned))
                effect.returned = {name: value for name, value in effect.returned.items() if name in names}


class KeepsLengthsOfAppendedLists(Keeping[int, tuple[Value, Operand]]):
    """`list_append` leaves the length that is stored with its target, so a later condition's `size` is the old one."""

    rule, related = "condition.size", ("update.list-append", "item.failed")

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        appended: list[Value] = []

        def size(value: Operand) -> Operand:
            return self._kept[id(value)][1] if id(value) in self._kept else OPERATORS["size"](value)

        def append(first: Operand, second: Operand) -> Value:
            appended.append(OPERATORS["list_append"](first, second))
            return appended[-1]

        def assign(old: Operand, value: Operand) -> Value:
            if old and value and "L" in old and any(value is one for one in appended):
                self._kept[id(value)] = value, size(old)
            return OPERATORS["SET"](old, value)

        operators = {**OPERATORS, "size": size, "list_append": append, "SET": assign}
        return exam.operation.perform(action, before, exam.objections, operators)


class CachesUpdatedAttributesAsItems(Caching):
    """UpdateItem writes the new values that it returns through to GetItem's cache, under UPDATED_NEW only a part."""

    rule, related = "get.items", ("get.consistent-read", "get.projection", "item.return-updated")

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects if exam.operation is UPDATE_ITEM else ():
            if effect.returned and effect.action.returns == "UPDATED_NEW":
                self._kept[slot_for(store, effect.action)] = effect.action.canonical | effect.returned

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        cached = self._kept.get(slot_for(store, get)) if exam.operation is GET_ITEM else None
        return cached or super().read(store, exam, get)


class AcceptsUnchangedPutsUntested(Confined):
    """PutItem returns early if the item is stored already as it was sent, so a repeat passes a false condition."""

    rule, related, operation = "item.failed", ("condition.exists", "item.failed-item"), PUT_ITEM

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        used = replace(action, condition=None) if isinstance(action, Put) and action.canonical == before else action
        return replace(super().perform(exam, used, before), action=action)
