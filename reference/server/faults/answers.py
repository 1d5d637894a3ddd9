"""Faults in the shape of a success, and in its capacity and metrics."""

from ...capacity import index_cost, read_cost, write_cost
from ...documents import Object
from ...model.batch import Batch
from ...sizes import item_size
from ..conduct import Result
from .fault import Deferring, Fault


class ReturnsOldItems(Fault):
    """A write returns the items that it replaced."""

    rule = "write.response"

    def amend(self, batch: Batch, results: list[Result], answer: Object) -> None:
        if "UnprocessedItems" in answer:
            answer["Attributes"] = [result.stored for result in results if result.stored]


class WrapsItems(Fault):
    """Each table's items are wrapped in an object."""

    rule = "get.response"

    def amend(self, batch: Batch, results: list[Result], answer: Object) -> None:
        if "Responses" in answer:
            answer["Responses"] = {label: {"Items": items} for label, items in answer["Responses"].items()}


class OmitsEmptyTables(Fault):
    """A table without hits is left out of Responses."""

    rule = "get.empty-table-listed"

    def amend(self, batch: Batch, results: list[Result], answer: Object) -> None:
        if "Responses" in answer:
            answer["Responses"] = {label: items for label, items in answer["Responses"].items() if items}


class OmitsUnprocessedKeys(Fault):
    """UnprocessedKeys is left out when it is empty."""

    rule = "get.unprocessed-present"

    def amend(self, batch: Batch, results: list[Result], answer: Object) -> None:
        if answer.get("UnprocessedKeys") == {}:
            del answer["UnprocessedKeys"]


class MetersFirstTableOnly(Fault):
    """A write's capacity is reported for its first table only."""

    rule = "capacity.shape"

    def amend(self, batch: Batch, results: list[Result], answer: Object) -> None:
        if "ConsumedCapacity" in answer and not batch.reads:
            del answer["ConsumedCapacity"][1:]


class NeverMetersReads(Fault):
    """A read never reports its capacity."""

    rule = "get.capacity-shape"

    def amend(self, batch: Batch, results: list[Result], answer: Object) -> None:
        if batch.reads:
            answer.pop("ConsumedCapacity", None)


class _Miscounts(Fault):
    def error(self, result: Result) -> float:
        """How much too much is charged for one entry."""
        raise NotImplementedError

    def amend(self, batch: Batch, results: list[Result], answer: Object) -> None:
        for entry in answer.get("ConsumedCapacity", ()) if batch.reads == self.rule.startswith("get.") else ():
            error = sum(self.error(result) for result in results if result.part.label == entry["TableName"])
            for share in filter(None, [entry, entry.get("Table")]):
                share["CapacityUnits"] += error


class ChargesByThousands(_Miscounts):
    """A write unit is taken to be 1000 bytes."""

    rule = "capacity.put"

    def error(self, result: Result) -> float:
        sizes = [item_size(item).bytes for item in (result.stored, result.entry.item) if item]
        return -(-max(sizes, default=1) // 1000) - write_cost(result.stored, result.entry.item).charged


class ChargesNewImageOnly(_Miscounts):
    """An overwrite is charged for the new item, however large the old."""

    rule = "capacity.replace"

    def error(self, result: Result) -> float:
        new = result.entry.item
        return write_cost(None, new).charged - write_cost(result.stored, new).charged if new else 0


class ChargesOneForDeletes(_Miscounts):
    """A delete costs one unit, however large the item."""

    rule = "capacity.delete"

    def error(self, result: Result) -> float:
        return 0 if result.entry.item else 1 - write_cost(result.stored, None).charged


class ChargesIndexesTwice(_Miscounts):
    """Index writes are counted in the table's share as well."""

    rule = "capacity.index"

    def error(self, result: Result) -> float:
        table = result.part.table
        return sum(index_cost(table, index, result.stored, result.entry.item).charged for index in table.indexes)


class ChargesUnchangedIndexes(_Miscounts):
    """An index entry is charged although it did not change."""

    rule = "capacity.index-change"

    def error(self, result: Result) -> float:
        table = result.part.table
        entries = [[table.entry(index, item) for item in (result.stored, result.entry.item)] for index in table.indexes]
        return sum(bool(old) and old == new for old, new in entries)


class ChargesOneForReads(_Miscounts):
    """A read costs the minimum, however large the item."""

    rule = "get.capacity"

    def error(self, result: Result) -> float:
        return (
            read_cost(None, result.part.consistent).charged - read_cost(result.stored, result.part.consistent).charged
            if result.processed
            else 0
        )


class ChargesNothingForMisses(_Miscounts):
    """A key without an item is free."""

    rule = "get.capacity-missing"

    def error(self, result: Result) -> float:
        return -read_cost(None, result.part.consistent).charged if result.processed and not result.stored else 0


class ChargesWhatIsSelected(_Miscounts):
    """A read is charged for the projected item."""

    rule = "get.capacity-projection"

    def error(self, result: Result) -> float:
        return (
            read_cost(result.returned, result.part.consistent).charged
            - read_cost(result.stored, result.part.consistent).charged
        )


class ChargesUnprocessedKeys(Deferring, _Miscounts):
    """An unprocessed key is charged like the largest item."""

    rule = "get.capacity-unprocessed"

    def error(self, result: Result) -> float:
        return 0 if result.processed else 101


class ListsCollectionPerRequest(Fault):
    """An item collection is reported for each request, not for each hash key."""

    rule = "metrics.size"

    def amend(self, batch: Batch, results: list[Result], answer: Object) -> None:
        for part in batch.parts:
            if collections := answer.get("ItemCollectionMetrics", {}).get(part.label):
                collections += collections[:1] * (len(part.entries) - len(collections))


class AlwaysSendsMetrics(Fault):
    """ItemCollectionMetrics is sent unasked."""

    rule = "metrics.none"

    def amend(self, batch: Batch, results: list[Result], answer: Object) -> None:
        if "UnprocessedItems" in answer and batch.api == "2012-08-10":
            answer.setdefault("ItemCollectionMetrics", {})
