"""Faults in PutItem, DeleteItem and GetItem. The runner itself uses these, and must not blame a batch for them."""

from dataclasses import replace
from itertools import takewhile

from ...actions import Action, Effect, changes_of
from ...documents import Object
from ...expressions.projection import project
from ...expressions.trees import target_of
from ...http import Refusal
from ...items.values import Item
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


class ReturnsWholeItems(Fault):
    """UPDATED_OLD and UPDATED_NEW return the whole item."""

    rule, related = "item.return-updated", ("item.return-updated-list",)

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        return super().perform(
            exam, replace(action, returns=action.returns and action.returns.replace("UPDATED", "ALL")), before
        )


class ReturnsWholeLists(Fault):
    """Under UPDATED_NEW, a change of one element returns its whole list."""

    rule = "item.return-updated-list"

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        effect = super().perform(exam, action, before)
        if action.returns == "UPDATED_NEW" and effect.after and effect.returned:
            paths = [tuple(takewhile(lambda step: isinstance(step, str), target_of(one))) for one in changes_of(action)]
            effect.returned = project(effect.after, list(dict.fromkeys(paths))) or None
        return effect


class OmitsItemOnFailure(Fault):
    """The error for a false condition never has the stored item."""

    rule = "item.failed-item"

    def reword(self, exam: Examination, refusal: Refusal) -> Refusal:
        return Refusal(str(refusal), refusal.code, refusal.status)


_ALSO_SINGLY = (
    writes.IgnoresDeletes(), writes.MergesPuts(), writes.GarblesBinaries(), writes.StoresFloats(),
    writes.DeletesByText(), reads.ReadsByText(), reads.ReturnsPlaceholders(), reads.NeverCatchesUp(),
    answers.ChargesOneForDeletes(), answers.ChargesOneForReads(), Underweighs("size.string"),
    *map(Lenient, ["value.empty-set", "number.range", "size.item-limit", "write.key-size", "get.key-schema"]),
)  # fmt: skip
VARIANTS = [fault.singly() for fault in _ALSO_SINGLY]
