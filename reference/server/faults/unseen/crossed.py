"""Faults that a model wrote without having seen the strategies."""

from base64 import b64decode, b64encode
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import replace

from ....actions import Action, Delete, Effect, Get, Put, Update, changes_of
from ....documents import Object, Path, fingerprint
from ....expressions.evaluate import OPERATORS, Operand, look_up
from ....expressions.trees import Constant, Node, Tree, bare, node, target_of, with_leaves
from ....items.sizes import item_size
from ....items.values import Item
from ....model.keys import MISMATCH
from ....model.objections import Objection, Stage
from ....operations import Examination, Operation
from ....operations.batch_get import BATCH_GET
from ....operations.batch_write import BATCH_WRITE
from ....operations.single import GET_ITEM
from ....tables import Attribute, Index, Key
from ...store import Store, StoredTable
from .bases import Current, Everywhere, Keeping, Reselecting, Slot, slot_of, undo

# Combinations


class MergesNamesOfTables(Reselecting):
    """A batch has one map of placeholders, so where two tables use the same one, the later table's name counts."""

    rule, related = "get.projection", ("get.projection-nested", "get.projection-list", "get.names-literal")

    def paths(self, gets: list[Get], get: Get) -> list[Path] | None:
        merged = {mark: name for one in gets for mark, name in (one.options.names or {}).items()}
        return replace(get.options, names=merged).paths or get.options.paths


class PoolsMembersOfSelectedMaps(Reselecting):
    """The members that a projection selects are pooled across maps, so `a.x, b.y` also returns `a.y` and `b.x`."""

    rule, related = "get.projection-nested", ("get.projection",)

    def paths(self, gets: list[Get], get: Get) -> list[Path] | None:
        nested = [path for path in get.options.paths or () if path[1:] and isinstance(path[1], str)]
        return get.options.paths and get.options.paths + [(a[0], *b[1:]) for a in nested for b in nested]


class CancelsDeletesAgainstOtherTables(Current):
    """A batch's puts supersede its deletes by key alone, so an item that is moved to another table stays in both."""

    rule, related = "write.distinct-keys", ("write.effect", "write.index-contents")

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        put = {effect.action.key for effect in effects if isinstance(effect.action, Put)}
        for effect in effects:
            if effect.done and isinstance(effect.action, Delete) and effect.action.key in put:
                undo(effect, store)


class ClearsHandedOverIndexKeys(Keeping[tuple[Index, int], Item]):
    """A batch clears vacated index keys last, and with them the entry of another item that it gave such a key."""

    rule = "write.index-contents"

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for table, index in [(one, index) for one in exam.tables for index in one.definition.indexes]:
            own = [one for one in effects if one.action.table.name == table.name]
            keys = [[[(item or {}).get(name) for name, _ in index.key] for item in (e.before, e.after)] for e in own]
            for effect, (old, new) in zip(own, keys, strict=True):
                if effect.after and new != old and any(was == new != now for was, now in keys):
                    self._kept[index, id(effect.after)] = effect.after  # by identity, so the next write heals it

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        return super().index(table, index, [item for item in items if (index, id(item)) not in self._kept])


class ReportsCollectionsOncePerBatch(Current):
    """Item collections are told apart by hash key value alone, so one that recurs in a second table is left out."""

    rule = "metrics.size"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        seen: list[object] = []
        for entries in answer.get("ItemCollectionMetrics", {}).values():
            entries[:] = [one for one in entries if [*one["ItemCollectionKey"].values()] not in seen]
            seen += [[*one["ItemCollectionKey"].values()] for one in entries]


class RemovesBeforeReading(Current):
    """REMOVE runs before SET reads its operands, so `SET a = b REMOVE b` cannot rename an attribute."""

    rule, related = "update.old-item", ("update.if-not-exists", "update.missing-operand", "update.remove")

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        gone = [target_of(change) for change in changes_of(action) if change.operator == "REMOVE"]
        if (right := super().perform(exam, action, before)).failure or not gone:
            return right

        def read(item: Item, path: Path) -> Operand:
            return None if any(path[: len(one)] == one for one in gone) else look_up(item, path)

        unconditional = replace(action, condition=None)
        return exam.operation.perform(unconditional, before, exam.objections, {**OPERATORS, "path": read})


class FoldsNotIntoOrderings(Current):
    """`NOT a < b` is simplified to `a >= b`, which is false where an operand is missing or of another type."""

    rule, related = "condition.precedence", ("condition.order", "condition.size-undefined")

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        folded = replace(action, condition=self._fold(action.condition)) if action.condition else action
        return super().perform(exam, folded, before)

    def _fold(self, tree: Node) -> Node:
        opposite, inner = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}, bare(tree.operands[0])
        if tree.operator == "NOT" and isinstance(inner, Node) and inner.operator in opposite:
            return Node(opposite[inner.operator], inner.operands)
        return node(tree.operator, *(self._fold(one) if isinstance(one, Node) else one for one in tree.operands))


class TestsConditionsInFirstTable(Current):
    """A transaction loads items by key alone, so a condition sees an earlier table's item that has the same key."""

    rule, related = "transact.condition", ("transact.distinct", "transact.commit", "transact.all-reasons")

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        first = next(one for one in exam.actions if one.key == action.key)
        if action.condition is None or first is action:
            return super().perform(exam, action, before)
        test = Delete(action.table, action.attributes, condition=action.condition, position=action.position)
        if failure := super().perform(exam, test, exam.state.item(first.place)).failure:
            return Effect(action, before, before, failure=failure)
        return super().perform(exam, replace(action, condition=None), before)


class KeepsOneProjectionPerTable(Reselecting):
    """A transaction's reads are grouped by table, and those with a projection all get that table's last one."""

    rule, related = "transact-get.projection", ("transact-get.projection-no-match",)

    def paths(self, gets: list[Get], get: Get) -> list[Path] | None:
        own = [one.options.paths for one in gets if one.table.name == get.table.name and one.options.paths]
        return get.options.paths and own[-1]


class ReusesBoundPlans(Current):
    """UPDATEs of one shape in a call share a plan, which keeps the values that the first one assigns."""

    rule, related = "statement.set", ("statement.parameters", "statement.set-functions")

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def blank(leaf: Tree) -> Tree:
            return Constant({"NULL": True}) if isinstance(leaf, Constant) else leaf

        def shape(one: Action) -> object:
            return one.table.name, [with_leaves(change, blank) for change in changes_of(one)]

        if isinstance(action, Update):
            action = replace(action, changes=next(changes_of(a) for a in exam.actions if shape(a) == shape(action)))
        return super().perform(exam, action, before)


# Sizes


class WritesFourTablesAtMost(Current):
    """A batch gives each table to one of four workers, and the writes to further tables are never started."""

    rule, related = "write.effect", ("write.put-replaces", "write.index-contents")

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects if exam.operation is BATCH_WRITE else ():
            if effect.done and effect.action.table in exam.tables[4:]:
                undo(effect, store)


class WrapsBinaryLengths(Current):
    """A binary attribute's length is stored in 16 bits, so one of 64 KB or more is cut."""

    rule, related = "value.round-trip", ("write.effect", "get.items", "write.index-contents")

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        binaries = {name: b64decode(value["B"]) for name, value in (item or {}).items() if "B" in value}
        cut = {name: {"B": b64encode(data[: len(data) % 2**16]).decode()} for name, data in binaries.items()}
        table.write(action.key, item and item | cut)


class FeedsFiveGlobalIndexes(Current):
    """A table has room for five global indexes, the former limit, and further ones stay empty."""

    rule = "write.index-contents"

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        unfed = [one for one in table.definition.indexes if not one.local][5:]
        return [] if index in unfed else super().index(table, index, items)


class SkipsKeyBetweenChunks(Current):
    """A table's keys are read in chunks of 32, and the key after each full chunk is skipped."""

    rule, related = "get.items", ("get.consistent-read",)

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        return None if any(get is one for one in exam.on(get.table)[32::33]) else super().read(store, exam, get)


class StopsProjectingAtFourLevels(Reselecting):
    """A projection follows four steps of a path, and returns the whole of what it has reached by then."""

    rule, related = "get.projection-nested", ("get.projection-list", "get.projection-no-match")

    def affects(self, operation: Operation) -> bool:
        return operation in (GET_ITEM, BATCH_GET)

    def paths(self, gets: list[Get], get: Get) -> list[Path] | None:
        return get.options.paths and [path[:4] for path in get.options.paths]


class BisectsLongInLists(Current):
    """An IN list of more than 16 members is searched by bisection, although nothing has sorted it."""

    rule, related = "condition.in", ("condition.in-count",)

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def is_in(value: Operand, *members: Operand) -> bool:
            at = bisect_left(members, fingerprint(value), key=fingerprint)
            return OPERATORS["IN"](value, *(members[at : at + 1] if members[16:] else members))

        return exam.operation.perform(action, before, exam.objections, {**OPERATORS, "IN": is_in})


class ComparesStringPrefixes(Current):
    """A condition's `=` compares only the 255 characters of a string that are stored in its row."""

    rule = "condition.equal"

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def equal(*operands: Operand) -> bool:
            return OPERATORS["="](*({"S": one["S"][:255]} if one and "S" in one else one for one in operands))

        return exam.operation.perform(action, before, exam.objections, {**OPERATORS, "=": equal})


class CommitsInChunks(Current):
    """A transaction is committed 25 actions at a time, the former limit, so a late failure leaves earlier chunks."""

    rule = "transact.atomic"

    def failures(self, exam: Examination, effects: list[Effect], store: Store) -> list[Objection]:
        failures = super().failures(exam, effects, store)
        for effect in effects[: failures[0].position // 25 * 25] if failures else ():
            store.tables[effect.action.table.name].write(effect.action.key, effect.after)
        return failures


class OrdersResponsesAsText(Current):
    """Statements' results are collected under their positions as text, so more than ten come back out of order."""

    rule, related = "batch-execute.responses", ("batch-execute.error-entry", "batch-execute.returning")

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        answer["Responses"] = [answer["Responses"][at] for at in sorted(range(exam.call.entries), key=str)]


class DigestsTenActions(Keeping[str, list[Action]]):
    """A token's digest covers ten actions, the first limit, so a request that differs later is taken for a replay."""

    rule = "transact.token-mismatch"

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        if exam.token and len(exam.actions) >= 10:
            self._kept[exam.token.token] = exam.actions[:10]

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        rules = [one.rule for one in exam.objections]
        if exam.token and rules == [self.rule] and self._kept.get(exam.token.token) == exam.actions[:10]:
            exam.replays = store.tokens[exam.token.token]
            return []
        return exam.objections


# Histories


class CachesKeySchemasByName(Keeping[str, tuple[Attribute, ...]]):
    """Batches cache a key schema by table name, so they refuse a table that is created again with another key."""

    rule, related = "write.key-schema", ("get.key-schema", "write.effect", "get.items")

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        stale = [t for t in exam.tables if self._kept.setdefault(t.name, t.definition.key) != t.definition.key]
        return [Objection(self.rule, MISMATCH, Stage.KEYS)] if stale and not exam.invalid else exam.objections


class KeepsBackfilledEntries(Everywhere[tuple[Item, tuple[Index, ...]]]):
    """A backfill does not link an item to its entry in the new index, so deleting the item leaves the entry."""

    rule, related = "write.index-contents", ("transact.indexes",)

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


class ValidatesByFirstIndexes(Keeping[Slot, tuple[Index, ...]]):
    """A table's validator is built for its first batch, so the key of an index added later may have any type."""

    rule = "write.index-key-type"

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        unchecked: list[str] = []
        for table in exam.tables:
            known = self._kept.setdefault(slot_of(store.tables[table.name]), table.definition.indexes)
            unchecked += [f"IndexName: {index.name}" for index in table.definition.indexes if index not in known]
        if exam.objections and all(o.rule == self.rule and o.message.endswith((*unchecked,)) for o in exam.objections):
            exam.actions = list(exam.call.actions)
            return []
        return exam.objections


class ChargesReadsForLargestVersion(Everywhere[Item]):
    """An item's recorded size only grows, so a batch read is charged for a larger version that was overwritten."""

    rule = "get.capacity"

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        slot = slot_of(table, action.key)
        self._kept[slot] = max(item, self._kept.get(slot, {}), key=lambda one: item_size(one).bytes) if item else {}
        table.write(action.key, item)

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for one in effects if exam.operation is BATCH_GET else ():  # `before` now only sets the price
            one.before = one.before and self._kept.get(slot_of(store.tables[one.action.table.name], one.action.key))


class EvictsOnlyOnPutsAndDeletes(Everywhere[Item]):
    """BatchGetItem caches the items that it finds, and an update of any kind does not evict them."""

    rule, related = "get.consistent-read", ("get.items", "transact.visible")

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if not isinstance(action, Update):
            self._kept.pop(slot_of(table, action.key), None)
        table.write(action.key, item)

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        item, slot = super().read(store, exam, get), slot_of(store.tables[get.table.name], get.key)
        return self._kept.setdefault(slot, item) if item and exam.operation is BATCH_GET else item


class KeepsDraftsOfCancellations(Keeping[tuple[str, Key], Effect]):
    """A cancelled transaction's drafts are kept, and the next one that comes to such an item starts from the draft."""

    rule, related = "transact.atomic", ("transact.condition", "transact.commit", "transact.token-after-cancel")

    def failures(self, exam: Examination, effects: list[Effect], store: Store) -> list[Objection]:
        if failures := super().failures(exam, effects, store):
            self._kept |= {one.action.place: one for one in effects if one.before and not one.failure}
        return failures

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        draft = self._kept.pop(action.place, None)
        return super().perform(exam, action, draft.after if draft and draft.before is before else before)


class AliasesCopiedDocuments(Current):
    """`SET a = b` shares a map or a list between the two, so a later update inside one of them changes both."""

    rule, related = "update.old-item", ("update.remove", "update.add", "update.list-positions")

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        old, targets, shared = table.items.get(action.key, {}), [*map(target_of, changes_of(action))], Item()
        for name in [name for name in old if any(path[0] == name and path[1:] for path in targets)]:
            twins = [other for other in old if old[other] is old[name] and all(path[0] != other for path in targets)]
            shared |= {twin: item[name] for twin in twins if item}
        table.write(action.key, item and item | shared)


class ResumesRemovedAttributes(Keeping[int, tuple[Item, Item]]):
    """REMOVE only hides an attribute, so a later ADD goes on from the number or the set that it held."""

    rule, related = "update.add", ("update.remove",)

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        _, hidden = self._kept.get(id(before), (before, Item()))
        names = {str(target_of(one)[0]): one for one in changes_of(action) if not target_of(one)[1:]}
        right = effect = super().perform(exam, action, before)
        back = {name: hidden[name] for name, one in names.items() if name in hidden and one.operator == "ADD"}
        if before and back and not right.failure:
            effect = super().perform(exam, replace(action, condition=None), before | back)
        if effect.failure:
            return right
        if effect.after:
            left = {name: value for name, value in (hidden | (before or {})).items() if name not in effect.after}
            self._kept[id(effect.after)] = effect.after, left  # holding the item keeps its id from being reused
        return effect


class RemembersInsertedKeys(Keeping[Slot, bool]):
    """Statements keep their own list of the keys they wrote, so INSERT refuses one that another call has deleted."""

    rule, related = "statement.insert", ("batch-execute.independent", "execute-transaction.cancel")

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        self._kept[slot_of(table, action.key)] = item is not None
        table.write(action.key, item)

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        self._taken = [one for one in exam.actions if self._kept.get(slot_of(store.tables[one.table.name], one.key))]
        return exam.objections

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        if action.needs == "absent" and action in self._taken:
            return replace(super().perform(exam, action, action.canonical), before=before, after=before)
        return super().perform(exam, action, before)


class RepairsOnReplay(Current):
    """A replay stores the first call's results again, which undoes whatever was written to its items since."""

    rule, related = "transact.token-replay", ("transact.token-window",)

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        items = (exam.replays and not exam.objections and exam.replays.items) or {}
        for (name, key), (before, after) in items.items():
            if before != after:
                store.tables[name].write(key, after)
        return exam.objections
