"""Faults in the shape of a success, and in its capacity and metrics."""

from ...actions import Effect
from ...documents import Object
from ...items.capacity import cost, index_cost, write_cost
from ...items.sizes import item_size
from ...operations import Examination
from .fault import Deferring, Fault


class ReturnsOldItems(Fault):
    """A write returns the items that it replaced."""

    rule = "write.response"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if "UnprocessedItems" in answer:
            answer["Attributes"] = [effect.before for effect in effects if effect.before]


class WrapsItems(Fault):
    """Each table's items are wrapped in an object."""

    rule = "get.response"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if "Responses" in answer:
            answer["Responses"] = {label: {"Items": items} for label, items in answer["Responses"].items()}


class OmitsEmptyTables(Fault):
    """A table without hits is left out of Responses."""

    rule = "get.empty-table-listed"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if "Responses" in answer:
            answer["Responses"] = {label: items for label, items in answer["Responses"].items() if items}


class OmitsUnprocessedKeys(Fault):
    """UnprocessedKeys is left out when it is empty."""

    rule = "get.unprocessed-present"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if answer.get("UnprocessedKeys") == {}:
            del answer["UnprocessedKeys"]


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
        for entry in [reported] if exam.operation.family == "single" else reported:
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
