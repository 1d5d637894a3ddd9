"""Faults in PutItem, DeleteItem and GetItem. The runner itself uses these, and must not blame a batch for them."""

from ...actions import Effect
from ...documents import Object
from ...operations import Examination
from . import answers, reads, writes
from .checks import Lenient, Underweighs
from .fault import Fault


class ReturnsEmptyAttributes(Fault):
    """Under ALL_OLD, a write that replaced nothing returns empty Attributes."""

    rule = "item.return-all"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if any(action.returns == "ALL_OLD" for action in exam.actions):
            answer.setdefault("Attributes", {})


class ListsCapacityOfOneItem(Fault):
    """The capacity of a request for one item is a list, like a batch's."""

    rule = "item.capacity"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if "ConsumedCapacity" in answer:
            answer["ConsumedCapacity"] = [answer["ConsumedCapacity"]]


_ALSO_SINGLY = (
    writes.IgnoresDeletes(), writes.MergesPuts(), writes.GarblesBinaries(), writes.StoresFloats(),
    writes.DeletesByText(), reads.ReadsByText(), reads.ReturnsPlaceholders(), reads.NeverCatchesUp(),
    answers.ChargesOneForDeletes(), answers.ChargesOneForReads(), Underweighs("size.string"),
    *map(Lenient, ["value.empty-set", "number.range", "size.item-limit", "write.key-size", "get.key-schema"]),
)  # fmt: skip
VARIANTS = [fault.singly() for fault in _ALSO_SINGLY]
