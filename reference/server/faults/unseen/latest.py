"""Faults of wrong scopes, borrowed limits and leftovers, written by a model that had not seen the strategies."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from decimal import Context, Decimal
from itertools import takewhile
from math import ceil

from ....actions import Action, Check, Delete, Effect, Get, Put, Update, by_table, changes_of
from ....apis import MAX_DEPTH, MB
from ....documents import Object, Path, is_array, member
from ....expressions.evaluate import OPERATORS, Operand, look_up
from ....expressions.trees import PARENTHESES, At, Node, node, nodes, target_of
from ....http import CANCELLED
from ....items.capacity import READ_UNIT, cost, index_cost
from ....items.sizes import item_size, utf8_length
from ....items.values import Item, Value, descend, unwrap
from ....model.keys import DUPLICATES
from ....model.objections import Objection, Stage
from ....model.results import ITEM_LIMIT
from ....operations import Examination
from ....operations.batch_execute import BATCH_EXECUTE
from ....operations.batch_get import BATCH_GET
from ....operations.batch_write import BATCH_WRITE
from ....operations.execute_transaction import EXECUTE_TRANSACTION
from ....operations.single import DELETE_ITEM, GET_ITEM, PUT_ITEM, UPDATE_ITEM
from ....operations.transact import TRANSACT_GET
from ....tables import Index, Key
from ...store import Store, StoredTable
from ..fault import Deferring
from .bases import Confined, Current, Everywhere, Keeping, Misreading, Refusing, Slot, slot_for, slot_of, undo


def _table_of(entry: Object) -> str:
    """The name of the table that an entry of ConsumedCapacity is about."""
    return entry["TableName"].rpartition(":table/")[2]


def _surcharge(entry: Object, units: float) -> None:
    for share in filter(None, [entry, entry.get("Table")]):
        share["CapacityUnits"] += units


def _done_in(effects: list[Effect], table: str) -> list[Effect]:
    return [effect for effect in effects if effect.done and effect.action.table.name == table]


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


# Combinations


class FindsDuplicatesInLocalIndexes(Confined):
    """A batch's duplicate check covers the keys of local indexes too, so it refuses two puts that tie in one."""

    rule, related, operation = "write.distinct-keys", ("write.duplicate-key", "write.effect"), BATCH_WRITE

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        keys = [
            (action.table.name, index.name, *(action.canonical[name][kind] for name, kind in index.key))
            for action in exam.actions
            for index in action.table.definition.indexes
            if index.local and isinstance(action, Put) and action.table.definition.entry(index, action.canonical)
        ]
        is_refused = not exam.invalid and len(set(keys)) < len(keys)
        return [Objection(self.rule, DUPLICATES, Stage.KEYS)] if is_refused else exam.objections


class ReportsOnlyIndexedCollections(Confined):
    """A batch notes a collection as it maintains a local index, so one whose items stay out of those is left out."""

    rule, related, operation = "metrics.size", ("write.index-sparse",), BATCH_WRITE

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        metrics = answer.get("ItemCollectionMetrics", {})
        for table in [one for one in exam.tables if one.label in metrics]:
            definition, (name, kind) = table.definition, table.definition.key[0]
            noted = {
                effect.action.key[0]
                for effect in _done_in(effects, table.name)
                for index in definition.indexes
                if index.local and (definition.entry(index, effect.before) or definition.entry(index, effect.after))
            }
            metrics[table.label] = [
                one for one in metrics[table.label] if one["ItemCollectionKey"][name][kind] in noted
            ]


class KeepsSpellingInGlobalKeys(_Misindexing):
    """A batch takes a global index's own key from the request, so the entry has a number as it was spelled."""

    rule, related = "write.index-contents", ("number.normalise",)

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in [one for one in effects if one.done and exam.operation is BATCH_WRITE]:
            action, table = effect.action, store.tables[effect.action.table.name]
            for index in table.definition.indexes:
                if not index.local and (entry := table.definition.entry(index, effect.after)):
                    own = [one.name for one in index.key if one.type == "N" and one not in table.definition.key]
                    if (spelled := entry | {name: action.attributes[name] for name in own}) != entry:
                        self.wrong(table).setdefault(action.key, {})[index] = spelled


class StripsBothKeysAfterMatching(Confined):
    """A batch read adds the key to a selection that lacks part of it, and then strips the selected part as well."""

    rule, related, operation = "get.projection", ("get.attributes-to-get",), BATCH_GET

    def select(self, item: Item, get: Get) -> Item | None:
        selected, key = super().select(item, get) or {}, get.canonical.keys()
        return selected if key <= selected.keys() else {name: selected[name] for name in selected if name not in key}


class LosesSelectionUnderArn(Confined):
    """A batch read files selections by the name as sent and seeks them by the table's, so an ARN gets whole items."""

    rule, related, operation = "get.projection", ("get.arn", "get.attributes-to-get"), BATCH_GET

    def select(self, item: Item, get: Get) -> Item | None:
        return super().select(item, get) if get.table.label == get.table.name else item


class MissesNestedChangesOfIncludedAttributes(_Misindexing):
    """An update refreshes an INCLUDE entry if a target is one of its attributes, and not if it lies inside one."""

    rule, related = "write.index-contents", ("transact.indexes",)

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        definition, earlier = table.definition, self.wrong(table).pop(action.key, {})
        targets = set(map(target_of, changes_of(action)))
        for index in definition.indexes if isinstance(action, Update) else ():
            watched = {(name,) for name in (*dict(index.key), *(index.projected or ()))}
            old = earlier.get(index) or definition.entry(index, table.items.get(action.key))
            if index.projected and old and old != definition.entry(index, item) and watched.isdisjoint(targets):
                self.wrong(table).setdefault(action.key, {})[index] = old
        table.write(action.key, item)


class LeavesChecksOutOfDuplicates(Current):
    """A transaction looks for duplicates among its writes alone, so a ConditionCheck may share its item."""

    rule = "transact.duplicate"

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        written = [action.place for action in exam.actions if not isinstance(action, Check)]
        return [one for one in exam.objections if one.rule != self.rule or len(set(written)) < len(written)]


class RollsBackTablesOnCollisions(Current):
    """An INSERT that collides aborts its table's SQL transaction, and with it the batch's earlier writes there."""

    rule, related = "batch-execute.independent", ("batch-execute.responses", "statement.insert")

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        aborted = set[str]()
        for effect in sorted(effects, key=lambda one: -one.action.position):
            if effect.failure and effect.failure.reason == "DuplicateItem":
                aborted.add(effect.action.table.name)
            elif effect.done and not effect.failure and effect.action.table.name in aborted:
                undo(effect, store)


class KeepsOneTestPerPath(Confined):
    """ExecuteTransaction files the tests of a WHERE by their path, so of `a > 1 AND a < 5` only the last counts."""

    rule, related = "statement.condition", ("statement.test", "execute-transaction.exists")
    operation = EXECUTE_TRANSACTION

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        used = action
        if action.condition and action.condition.operator == "AND":
            filed = {
                test.operands[0] if isinstance(test, Node) and isinstance(test.operands[0], At) else at: test
                for at, test in enumerate(action.condition.operands)
            }
            used = replace(action, condition=node("AND", *filed.values()))
        return replace(super().perform(exam, used, before), action=action)


class SortsBoundsOfBetween(Confined):
    """PutItem sorts the bounds of BETWEEN, so it holds although a path among them has put them in reverse."""

    rule, related, operation = "condition.between", ("item.failed",), PUT_ITEM

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def between(value: Operand, first: Operand, second: Operand) -> bool:
            return OPERATORS["BETWEEN"](value, first, second) or OPERATORS["BETWEEN"](value, second, first)

        return exam.operation.perform(action, before, exam.objections, {**OPERATORS, "BETWEEN": between})


# Sizes


class WeighsNarrowLocalEntriesAsItems(Refusing):
    """A batch counts an item twice if it enters a local index, however little that projects, so 200 KB is the most."""

    rule, related, operation = "size.lsi", ("size.item-limit", "write.effect"), BATCH_WRITE

    def complaint(self, action: Action) -> str | None:
        table, item = action.table.definition, action.canonical
        is_indexed = any(index.local and table.entry(index, item) for index in table.indexes)
        is_over = is_indexed and 2 * item_size(item).least > ITEM_LIMIT
        return "Item size has exceeded the maximum allowed size" if is_over else None


class HoldsBatchesToTransactionPayload(Confined):
    """A batch is run as a transaction without conditions, so it is refused if its items come to over 4 MB."""

    rule, related, operation = "write.effect", ("write.request-size",), BATCH_WRITE

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        if exam.invalid or sum(item_size(action.canonical).bytes for action in exam.actions) <= 4 * MB:
            return exam.objections
        return [Objection(self.rule, "Transaction payload size cannot exceed 4MB.", Stage.DUPLICATES)]


class CutsNamesOfIndexRelations(Current):
    """An index is stored as `table_index`, cut to 63 characters, so under a long table name only the first is made."""

    rule = "write.index-contents"

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        owners = {f"{table.name}_{one.name}"[:63]: one for one in reversed(table.definition.indexes)}
        return super().index(table, index, items) if index in owners.values() else []


class MeasuresProjectionsAfterSubstitution(Refusing):
    """A batch read measures a projection with its names put in, so it refuses a short one that selects long names."""

    rule, related, operation = "get.projection-size", ("get.name-size", "get.projection"), BATCH_GET

    def complaint(self, action: Action) -> str | None:
        if not isinstance(action, Get) or not (names := action.options.names):
            return None
        text = re.sub(r"#\w+", lambda found: names.get(found[0], found[0]), action.options.expression or "")
        message = "Invalid ProjectionExpression: Expression size has exceeded the maximum allowed size;"
        return message if utf8_length(text) > 4096 else None


class PricesCrowdedPartitionsAsQueries(Confined):
    """Ten or more keys of one partition are read by a Query, and so their sizes are added up before the rounding."""

    rule, related, operation = "get.capacity", ("get.capacity-missing",), BATCH_GET

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for entry in answer.get("ConsumedCapacity", ()):
            own = _done_in(effects, _table_of(entry))
            for hash_key in [key for key, count in Counter(one.action.key[0] for one in own).items() if count >= 10]:
                crowd = [one for one in own if one.action.key[0] == hash_key]
                units = max(1, ceil(sum(item_size(one.before or {}).bytes for one in crowd) / READ_UNIT))
                per_unit = cost(Effect(crowd[0].action)).charged
                _surcharge(entry, units * per_unit - sum(cost(one).charged for one in crowd))


class RemovesElementsInTextOrder(Confined):
    """UpdateItem removes list elements from the last index down, sorted as text, so [9] goes before [10]."""

    rule, related, operation = "update.list-positions", ("update.remove",), UPDATE_ITEM

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        if not (before and isinstance(action, Update)):
            return super().perform(exam, action, before)
        removed = [target_of(change) for change in action.changes if change.operator == "REMOVE"]
        left, hit = dict[Path, list[int]](), dict[Path, Path]()
        for path in sorted(removed, key=lambda path: str(path[-1]), reverse=True):
            parent, at = path[:-1], path[-1]
            if isinstance(at, int) and (elements := member(look_up(before, parent), "L")) and at < len(elements):
                positions = left.setdefault(parent, list(range(len(elements))))
                hit[path] = (*parent, positions.pop(at) if at < len(positions) else len(elements))
        changes = [node("REMOVE", At(hit[target_of(one)])) if target_of(one) in hit else one for one in action.changes]
        return replace(super().perform(exam, replace(action, changes=tuple(changes)), before), action=action)


class CountsOperatorsAcrossActions(Current):
    """A transaction's parser never resets its count of operators, so all its conditions together may have 300."""

    rule, related = "transact.expression", ("transact.commit", "transact.condition")

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        tests = nodes(*(action.condition for action in exam.actions if action.condition and not exam.invalid))
        count = sum(
            len(one.operands) - 1 if one.operator in ("AND", "OR") else one.operator != PARENTHESES for one in tests
        )
        message = f"Invalid ConditionExpression: The expression contains too many operators; operator count: {count}"
        return [Objection(self.rule, message)] if count > 300 else exam.objections


class PrintsLongNumbersWithExponents(Confined):
    """TransactGetItems prints numbers as JavaScript's decimal libraries do, with an exponent from 1e21 on."""

    rule, related, operation = "transact-get.order", ("number.normalise", "transact-get.projection"), TRANSACT_GET

    def select(self, item: Item, get: Get) -> Item | None:
        return self._printed({"M": super().select(item, get) or {}})["M"]

    def _printed(self, value: Value) -> Value:
        kind, content = unwrap(value)
        if kind == "M":
            return {kind: {name: self._printed(one) for name, one in content.items()}}
        if kind == "L":
            return {kind: [self._printed(one) for one in content]}
        if kind == "N" and Decimal(content).adjusted() >= 21:
            return {kind: format(Decimal(content).normalize(Context(prec=38)), "e")}
        return value


class ChargesFullUnitsOneMore(Confined):
    """GetItem rounds up by dividing and adding one, so an item of exactly 4 KB, or a multiple, costs a unit more."""

    rule, related, operation = "get.capacity", ("item.capacity",), GET_ITEM

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for effect in effects if "ConsumedCapacity" in answer else ():
            if effect.before and item_size(effect.before).bytes % READ_UNIT == 0:
                _surcharge(answer["ConsumedCapacity"], cost(Effect(effect.action)).charged)


class CountsInsertedTupleAsLevel(Refusing):
    """ExecuteTransaction checks an INSERT's tuple as one more map, so it refuses an item of the full 32 levels."""

    rule, related = "statement.literal-depth", ("statement.parameter-value", "value.depth")
    operation = EXECUTE_TRANSACTION

    def complaint(self, action: Action) -> str | None:
        is_over = any(level >= MAX_DEPTH for *_, level in descend(action.canonical))
        return "Nesting Levels have exceeded supported limits" if is_over else None


# Histories


class PricesDeletesByRecordedIndexes(Everywhere[tuple[Index, ...]]):
    """A row lists the indexes of its last write, so a batch deletes its entry in an index added since for free."""

    rule, related = "capacity.index", ("capacity.delete", "capacity.shape")

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        self._waived = Counter[tuple[str, str]]()
        for effect in [one for one in effects if one.done and not one.failure]:
            action, table = effect.action, effect.action.table.definition
            if isinstance(action, Put | Update):
                self._kept[slot_for(store, action)] = table.indexes
            elif isinstance(action, Delete):
                for index in set(table.indexes) - set(self._kept.pop(slot_for(store, action), table.indexes)):
                    units = index_cost(table, index, effect.before, None).charged
                    self._waived[action.table.name, index.name] += int(units)

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for entry in answer.get("ConsumedCapacity", ()) if exam.operation is BATCH_WRITE else ():
            shares = entry.get("GlobalSecondaryIndexes", {})
            for table, index in [one for one in self._waived if one[0] == _table_of(entry)]:
                for share in filter(None, [entry, shares.get(index)]):
                    share["CapacityUnits"] -= self._waived[table, index]
                if index in shares and not shares[index]["CapacityUnits"]:
                    del shares[index]
            if not shares:
                entry.pop("GlobalSecondaryIndexes", None)


class KeepsProjectionsOfDeletedIndexes(Keeping[tuple[str, str], tuple[str, ...] | None], Confined):
    """Batches cache a projection by table and index name, so an index that is created again projects as before."""

    rule, operation = "write.index-contents", BATCH_WRITE

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        for index in table.definition.indexes:
            self._kept.setdefault((table.name, index.name), index.projected)
        table.write(action.key, item)

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        projected = self._kept.get((table.name, index.name), index.projected)
        return super().index(table, replace(index, projected=projected), items)


class ResetsTalliesOnlyWhenReporting(Keeping[Slot, float], Confined):
    """A table's tally of units is reset when a batch reports it, so it includes the batches that did not ask."""

    rule, related, operation = "capacity.put", ("capacity.delete", "capacity.replace", "capacity.shape"), BATCH_WRITE

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        self._arrears = dict[str, float]()
        for name in {table.name for table in exam.tables}:
            slot = slot_of(store.tables[name])
            self._arrears[name] = self._kept.pop(slot, 0.0)
            if exam.call.capacity == "NONE":
                self._kept[slot] = self._arrears[name] + sum(cost(one).charged for one in _done_in(effects, name))

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for entry in answer.get("ConsumedCapacity", ()):
            _surcharge(entry, self._arrears[_table_of(entry)])


class HandsKeysBackTwice(Keeping[Slot, list[Action]], Confined, Deferring):
    """The keys that a read hands back, which is lawful, stay listed, so the table's next read hands them back too."""

    rule, related, operation = "get.unprocessed-shape", ("get.items", "get.progress"), BATCH_GET

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for table, actions in by_table(exam.actions):
            slot = slot_of(store.tables[table.name])
            earlier = self._kept.get(slot, [])
            self._kept[slot] = [one.action for one in effects if not one.done and one.action.table == table]
            effects += [Effect(replace(actions[0], attributes=one.attributes), done=False) for one in earlier]


class KeepsResultsOfRefusedReads(Keeping[Slot, list[Item]], Confined):
    """A batch read that meets an absent table leaves what it had found, and the next read returns that as well."""

    rule, related, operation = "get.items", ("get.missing-table", "get.missing-item"), BATCH_GET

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


class KeepsSnapshotsOfCancelledReads(Keeping[Slot, dict[Key, Item]]):
    """A TransactGetItems that a bad key cancels leaves its snapshot open, and the next reads the tables as of then."""

    rule, related = "transact-get.order", ("transact-get.key", "transact-get.absent", "transact.visible")

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        if exam.invalid and all(one.code == CANCELLED for one in exam.objections):
            for table in [store.tables[one.name] for one in exam.tables]:
                self._kept.setdefault(slot_of(table), dict(table.items))
        return exam.objections

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        snapshot = self._kept.get(slot_of(store.tables[get.table.name]))
        return super().read(store, exam, get) if snapshot is None else snapshot.get(get.key)

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for table in exam.tables:
            self._kept.pop(slot_of(store.tables[table.name]), None)


class SpendsTokensOnReplay(Current):
    """A replay takes its token's record out of the cache, so a third copy of the request is applied again."""

    rule, related = "transact.token-replay", ("transact.token-window", "transact.token-mismatch")

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        if exam.replays and not exam.invalid:
            store.tokens.pop(exam.replays.token, None)
        return exam.objections


class IndexesRefusedPuts(_Misindexing):
    """PutItem feeds the global indexes before it tests its condition, so they keep an item that was refused."""

    rule, related = "write.index-contents", ("item.failed",)

    def failures(self, exam: Examination, effects: list[Effect], store: Store) -> list[Objection]:
        for action in [one.action for one in effects if one.failure and exam.operation is PUT_ITEM]:
            table = store.tables[action.table.name]
            for index in table.definition.indexes:
                if not index.local and (entry := table.definition.entry(index, action.canonical)):
                    self.wrong(table).setdefault(action.key, {})[index] = entry
        return super().failures(exam, effects, store)


class CachesStatementsWithoutCase(Keeping[str, str], Misreading):
    """A batch caches plans by text in lower case, so a name or a string takes the case of an earlier statement's."""

    rule, related = "statement.case", ("statement.string", "batch-execute.responses", "batch-execute.duplicate")
    operation = BATCH_EXECUTE

    def misread(self, body: Object) -> Object:
        def cached(entry: Object) -> Object:
            text = member(entry, "Statement")
            return entry | {"Statement": self._kept.setdefault(text.lower(), text)} if isinstance(text, str) else entry

        if len(self._kept) > 1000:
            self._kept.clear()
        entries = body.get("Statements")
        return body | {"Statements": list(map(cached, entries))} if is_array(entries) else body


class ReturnsDeletedItemsAgain(Everywhere[Item]):
    """A delete only marks the row and ALL_OLD overlooks the mark, so DeleteItem returns an item that was gone."""

    rule, related = "item.return-all", ("write.delete-missing",)

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if item is not None:
            self._kept.pop(slot_of(table, action.key), None)
        elif action.key in table.items:
            self._kept[slot_of(table, action.key)] = table.items[action.key]
        table.write(action.key, item)

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects if exam.operation is DELETE_ITEM else ():
            if effect.action.returns == "ALL_OLD" and not effect.before:
                effect.returned = self._kept.get(slot_for(store, effect.action))
