"""Faults in consumed capacity and in the metrics of item collections."""

from collections import Counter
from dataclasses import replace
from math import ceil

from dynacheck.reference.actions import Action, Check, Delete, Effect, Get, Put, Update, by_table
from dynacheck.reference.documents import Object, member
from dynacheck.reference.items.capacity import READ_UNIT, cost, index_cost, read_cost, write_cost
from dynacheck.reference.items.sizes import item_size
from dynacheck.reference.items.values import Item
from dynacheck.reference.operations import Examination, Operation
from dynacheck.reference.operations.batch_get import BATCH_GET
from dynacheck.reference.operations.batch_write import BATCH_WRITE
from dynacheck.reference.operations.metering import price, replayed_effects
from dynacheck.reference.operations.single import GET_ITEM
from dynacheck.reference.server.faults import Deferring, Fault
from dynacheck.reference.server.store import Store, StoredTable
from dynacheck.reference.tables import INDEX_KINDS, Index, Place

from .bases import Confined, Current, Everywhere, Keeping, Slot, slot_for, slot_of


class MetersFirstTableOnly(Fault):
    """A write's capacity is reported for its first table only."""

    rule = "capacity.shape"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if "ConsumedCapacity" in answer and not exam.operation.read_only:
            del answer["ConsumedCapacity"][1:]


class NeverMetersReads(Fault):
    """A read never reports its capacity."""

    rule = "get.capacity-shape"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if exam.operation.read_only:
            answer.pop("ConsumedCapacity", None)


class Miscounts(Fault):
    def error(self, effect: Effect) -> float:
        """How much too much is charged for one action."""
        raise NotImplementedError

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        is_shared = self.rule.startswith(("get.", "capacity."))
        if "ConsumedCapacity" not in answer or (is_shared and exam.read_only != self.rule.startswith("get.")):
            return
        reported = answer["ConsumedCapacity"]
        for entry in [reported] if exam.operation.heading == "single" else reported:
            error = sum(self.error(effect) for effect in effects if effect.action.table.label == entry["TableName"])
            for share in filter(None, [entry, entry.get("Table")]):
                share |= {name: units + error for name, units in share.items() if name.endswith("CapacityUnits")}


class ChargesByThousands(Miscounts):
    """A write unit is taken to be 1000 bytes."""

    rule = "capacity.put"

    def error(self, effect: Effect) -> float:
        sizes = [item_size(item).bytes for item in (effect.before, effect.after) if item]
        return -(-max(sizes, default=1) // 1000) - write_cost(effect.before, effect.after).charged


class ChargesNewImageOnly(Miscounts):
    """An overwrite is charged for the new item, however large the old."""

    rule = "capacity.replace"

    def error(self, effect: Effect) -> float:
        new = effect.after
        return write_cost(None, new).charged - write_cost(effect.before, new).charged if new else 0


class ChargesOneForDeletes(Miscounts):
    """A delete costs one unit, however large the item."""

    rule = "capacity.delete"

    def error(self, effect: Effect) -> float:
        return 0 if effect.after else 1 - write_cost(effect.before, None).charged


class ChargesIndexesTwice(Miscounts):
    """Index writes are counted in the table's share as well."""

    rule = "capacity.index"

    def error(self, effect: Effect) -> float:
        table = effect.action.table.definition
        return sum(index_cost(table, index, effect.before, effect.after).charged for index in table.indexes)


class ChargesUnchangedIndexes(Miscounts):
    """An index entry is charged although it did not change."""

    rule = "capacity.index-change"

    def error(self, effect: Effect) -> float:
        table = effect.action.table.definition
        entries = [[table.entry(index, item) for item in (effect.before, effect.after)] for index in table.indexes]
        return sum(bool(old) and old == new for old, new in entries)


class ChargesOneForReads(Miscounts):
    """A read costs the minimum, however large the item."""

    rule = "get.capacity"

    def error(self, effect: Effect) -> float:
        return cost(Effect(effect.action)).charged - cost(effect).charged


class ChargesNothingForMisses(Miscounts):
    """A key without an item is free."""

    rule = "get.capacity-missing"

    def error(self, effect: Effect) -> float:
        return -cost(effect).charged if effect.done and not effect.before else 0


class ChargesWhatIsSelected(Miscounts):
    """A read is charged for the projected item."""

    rule = "get.capacity-projection"

    def error(self, effect: Effect) -> float:
        return cost(Effect(effect.action, effect.returned)).charged - cost(effect).charged


class ChargesUnprocessedKeys(Deferring, Miscounts):
    """An unprocessed key is charged like the largest item."""

    rule = "get.capacity-unprocessed"

    def error(self, effect: Effect) -> float:
        return 0 if effect.done else 101


class ListsCollectionPerRequest(Fault):
    """An item collection is reported for each request, not for each hash key."""

    rule = "metrics.size"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for table in exam.tables:
            if collections := answer.get("ItemCollectionMetrics", {}).get(table.label):
                collections += collections[:1] * (len(exam.on(table)) - len(collections))


class AlwaysSendsMetrics(Fault):
    """ItemCollectionMetrics is sent unasked."""

    rule = "metrics.none"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if "UnprocessedItems" in answer and exam.api == "2012-08-10":
            answer.setdefault("ItemCollectionMetrics", {})


class ListsCapacityOfOneItem(Fault):
    """The capacity of a request for one item is a list, like a batch's."""

    rule = "item.capacity"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if "ConsumedCapacity" in answer:
            answer["ConsumedCapacity"] = [answer["ConsumedCapacity"]]


class NeverReportsCollections(Fault):
    """A transaction never reports its item collections."""

    rule = "transact.metrics"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        answer.pop("ItemCollectionMetrics", None)


class ChargesOnce(Miscounts):
    """An action in a transaction costs what it does singly."""

    rule, related = "transact.capacity", ("transact.capacity-check",)

    def error(self, effect: Effect) -> float:
        return -cost(effect).charged


class ChargesNothingForChecks(Miscounts):
    """A ConditionCheck is free."""

    rule = "transact.capacity-check"

    def error(self, effect: Effect) -> float:
        return -2 * cost(effect).charged if isinstance(effect.action, Check) else 0


class DoublesIndexCharges(ChargesIndexesTwice):
    """A transaction pays twice for index entries too."""

    rule = "transact.capacity-index"


class ChargesReplaysAsWrites(Fault):
    """A replay costs as many units as the commit did."""

    rule = "transact.capacity-replay"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for entry in answer.get("ConsumedCapacity", ()) if exam.replays else ():
            own = [one for one in replayed_effects(exam) if one.action.table.label == entry["TableName"]]
            units = float(sum(price(replace(exam, replays=None), one).charged for one in own))
            for share in filter(None, [entry, entry.get("Table")]):
                share |= {"CapacityUnits": units, "ReadCapacityUnits": units}


class ChargesOneForStatements(Miscounts):
    """A statement that succeeds costs one unit."""

    rule = "batch-execute.capacity"

    def error(self, effect: Effect) -> float:
        return 0 if effect.failure else 1 - cost(effect).charged


class ChargesNothingForFailures(Fault):
    """A statement that fails on its item is free."""

    rule = "batch-execute.capacity-failed"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for entry in answer.get("ConsumedCapacity", ()):
            own = [one for one in effects if one.failure and one.action.table.label == entry["TableName"]]
            entry["CapacityUnits"] -= sum(cost(one).charged for one in own)


class CarriesConsistentPriceOver(Fault):
    """ConsistentRead is not reset between tables, so one that leaves it out is charged as the table before it."""

    rule, related = "get.capacity", ("get.capacity-missing", "get.capacity-projection")
    unseen_set = 1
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
    unseen_set = 1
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
    unseen_set = 1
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


class ReportsCollectionsOncePerBatch(Current):
    """Item collections are told apart by hash key value alone, so one that recurs in a second table is left out."""

    rule = "metrics.size"
    unseen_set = 3

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        seen: list[object] = []
        for entries in answer.get("ItemCollectionMetrics", {}).values():
            entries[:] = [one for one in entries if [*one["ItemCollectionKey"].values()] not in seen]
            seen += [[*one["ItemCollectionKey"].values()] for one in entries]


class ChargesReadsForLargestVersion(Everywhere[Item]):
    """An item's recorded size only grows, so a batch read is charged for a larger version that was overwritten."""

    rule = "get.capacity"
    unseen_set = 3

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        slot = slot_of(table, action.key)
        self._kept[slot] = max(item, self._kept.get(slot, {}), key=lambda one: item_size(one).bytes) if item else {}
        table.write(action.key, item)

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for one in effects if exam.operation is BATCH_GET else ():  # `before` now only sets the price
            one.before = one.before and self._kept.get(slot_of(store.tables[one.action.table.name], one.action.key))


class ReportsTenCollections(Current):
    """The sizes of a table's item collections are fetched in one page of ten, and further ones are not reported."""

    rule = "metrics.size"
    unseen_set = 4

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for entries in answer.get("ItemCollectionMetrics", {}).values():
            del entries[10:]


class PricesByFirstIndexes(Keeping[Slot, tuple[Index, ...]]):
    """A table's price list is made for its first batch, so writes to an index that is added later are free."""

    rule, related = "capacity.index", ("capacity.index-change", "capacity.shape")
    unseen_set = 4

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


class CarriesIndexChargesOver(Current):
    """A batch's tally of index units is not reset between tables, so a later one reports an earlier one's too."""

    rule, related = "capacity.index", ("capacity.shape", "capacity.index-change")
    unseen_set = 5

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for kind in INDEX_KINDS:
            tally: Object = {}
            for entry in answer.get("ConsumedCapacity", ()):
                if kind in entry:
                    entry[kind] = tally = tally | entry[kind]


class LosesConsistencyWhenProjecting(Current):
    """A batch's projected reads do not pass ConsistentRead on, so they are charged half."""

    rule, related = "get.capacity", ("get.capacity-projection", "get.capacity-missing")
    unseen_set = 5

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects:
            if isinstance(get := effect.action, Get) and get.options.paths and effect.done:
                effect.action = replace(get, options=replace(get.options, consistent=False))


class ChargesDeletesForSizeAtPut(Everywhere[Item]):
    """Only a put records an item's size, so a batch's delete is charged as if no update had changed it."""

    rule, related = "capacity.delete", ("capacity.shape",)
    unseen_set = 5

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if item and (isinstance(action, Put) or action.key not in table.items):
            self._kept[slot_of(table, action.key)] = item
        table.write(action.key, item)

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        deletes = [one for one in effects if isinstance(one.action, Delete) and one.before]
        self._sized = [(one, self._kept.get(slot_for(store, one.action), one.before)) for one in deletes]

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for entry in answer.get("ConsumedCapacity", ()) if exam.operation is BATCH_WRITE else ():
            for effect, recorded in self._sized:
                if effect.action.table == exam.table(entry["TableName"]):
                    for share in filter(None, [entry, entry.get("Table")]):
                        share["CapacityUnits"] += write_cost(recorded, None).charged - cost(effect).charged


class PricesNarrowIndexesByWholeItems(Current):
    """A batch prices an index entry that appears or disappears by its whole item, whatever the index projects."""

    rule, related = "capacity.index", ("capacity.shape", "capacity.put", "capacity.delete")
    unseen_set = 6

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


class PricesStatementsByFirstConsistency(Current):
    """SELECTs on one table are priced together, so each is charged by the ConsistentRead of the first."""

    rule = "batch-execute.capacity"
    unseen_set = 6

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        first: dict[str, bool | None] = {}
        for effect in effects:
            if isinstance(get := effect.action, Get):
                consistent = first.setdefault(get.table.name, get.options.consistent)
                effect.action = replace(get, options=replace(get.options, consistent=consistent))


class RemembersTablesWithoutCollections(Keeping[str, bool]):
    """Batches note by name that a table has no local index, so one created again with one reports no collections."""

    rule = "metrics.size"
    unseen_set = 6

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for table in exam.tables if exam.operation is BATCH_WRITE else ():
            if not self._kept.setdefault(table.name, table.definition.has_local_index):
                answer.get("ItemCollectionMetrics", {}).pop(table.label, None)


class DoublesReadsBeforeRounding(Current):
    """TransactGetItems doubles an item's size and then rounds it, so one of 5 KB costs three units and not four."""

    rule = "transact-get.capacity"
    unseen_set = 7

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for entry in answer.get("ConsumedCapacity", ()):
            own = [one for one in effects if one.action.table.name == entry["TableName"].rpartition(":table/")[2]]
            units = float(sum(max(2, ceil(2 * item_size(one.before or {}).bytes / READ_UNIT)) for one in own))
            for share in filter(None, [entry, entry.get("Table")]):
                share.update(CapacityUnits=units, ReadCapacityUnits=units)


class ChargesForItemsOfDeletedTables(Keeping[Place, tuple[Slot, float]]):
    """DeleteTable leaves the recorded sizes, so in a table created again a batch pays for replacing the old items."""

    rule, related = "capacity.put", ("capacity.delete", "capacity.replace", "capacity.shape")
    unseen_set = 7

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


def _table_of(entry: Object) -> str:
    """The name of the table that an entry of ConsumedCapacity is about."""
    return entry["TableName"].rpartition(":table/")[2]


def _surcharge(entry: Object, units: float) -> None:
    for share in filter(None, [entry, entry.get("Table")]):
        share["CapacityUnits"] += units


def _done_in(effects: list[Effect], table: str) -> list[Effect]:
    return [effect for effect in effects if effect.done and effect.action.table.name == table]


class ReportsOnlyIndexedCollections(Confined):
    """A batch notes a collection as it maintains a local index, so one whose items stay out of those is left out."""

    rule, related, operation = "metrics.size", ("write.index-sparse",), BATCH_WRITE
    unseen_set = 8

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


class PricesCrowdedPartitionsAsQueries(Confined):
    """Ten or more keys of one partition are read by a Query, and so their sizes are added up before the rounding."""

    rule, related, operation = "get.capacity", ("get.capacity-missing",), BATCH_GET
    unseen_set = 8

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for entry in answer.get("ConsumedCapacity", ()):
            own = _done_in(effects, _table_of(entry))
            for hash_key in [key for key, count in Counter(one.action.key[0] for one in own).items() if count >= 10]:
                crowd = [one for one in own if one.action.key[0] == hash_key]
                units = max(1, ceil(sum(item_size(one.before or {}).bytes for one in crowd) / READ_UNIT))
                per_unit = cost(Effect(crowd[0].action)).charged
                _surcharge(entry, units * per_unit - sum(cost(one).charged for one in crowd))


class ChargesFullUnitsOneMore(Confined):
    """GetItem rounds up by dividing and adding one, so an item of exactly 4 KB, or a multiple, costs a unit more."""

    rule, related, operation = "get.capacity", ("item.capacity",), GET_ITEM
    unseen_set = 8

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for effect in effects if "ConsumedCapacity" in answer else ():
            if effect.before and item_size(effect.before).bytes % READ_UNIT == 0:
                _surcharge(answer["ConsumedCapacity"], cost(Effect(effect.action)).charged)


class PricesDeletesByRecordedIndexes(Everywhere[tuple[Index, ...]]):
    """A row lists the indexes of its last write, so a batch deletes its entry in an index added since for free."""

    rule, related = "capacity.index", ("capacity.delete", "capacity.shape")
    unseen_set = 8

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


class ResetsTalliesOnlyWhenReporting(Keeping[Slot, float], Confined):
    """A table's tally of units is reset when a batch reports it, so it includes the batches that did not ask."""

    rule, related, operation = "capacity.put", ("capacity.delete", "capacity.replace", "capacity.shape"), BATCH_WRITE
    unseen_set = 8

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
