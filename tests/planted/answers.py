"""Faults in the shape of a success, and in what a write returns of its item."""

from dataclasses import replace
from itertools import takewhile

from dynacheck.reference.actions import Action, Effect, changes_of
from dynacheck.reference.documents import Object
from dynacheck.reference.expressions.projection import project
from dynacheck.reference.expressions.trees import paths_in, target_of
from dynacheck.reference.http import Refusal
from dynacheck.reference.items.sizes import item_size
from dynacheck.reference.items.values import Item
from dynacheck.reference.model.objections import Objection
from dynacheck.reference.operations import Examination, Operation
from dynacheck.reference.operations.single import DELETE_ITEM
from dynacheck.reference.server.faults import Fault
from dynacheck.reference.server.store import Store, StoredTable

from .bases import Confined, Current, Everywhere, Keeping, Slot, slot_for, slot_of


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


class ReturnsEmptyAttributes(Fault):
    """Under ALL_OLD, a write that replaced nothing returns empty Attributes."""

    rule = "item.return-all"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if any(action.returns == "ALL_OLD" for action in exam.actions):
            answer.setdefault("Attributes", {})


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


class CopiesOldItemShallowly(Current):
    """The old item is a shallow copy, so ALL_OLD shows a map or a list as a nested change has left it."""

    rule = "item.return-all"
    unseen_set = 4

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        effect = super().perform(exam, action, before)
        if action.returns == "ALL_OLD" and effect.returned and effect.after:
            entered = {path[0] for path in map(target_of, changes_of(action)) if path[1:]}
            effect.returned = effect.returned | {name: new for name, new in effect.after.items() if name in entered}
        return effect


class ReturnsSixteenTargets(Current):
    """An update marks its targets in 16 bits, so UPDATED_OLD and UPDATED_NEW lack the later ones."""

    rule, related = "item.return-updated", ("item.return-updated-list",)
    unseen_set = 5

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        effect, targets = super().perform(exam, action, before), list(map(target_of, changes_of(action)))
        if effect.returned and targets[16:] and action.returns in ("UPDATED_OLD", "UPDATED_NEW"):
            item = before if action.returns == "UPDATED_OLD" else effect.after
            effect.returned = project(item or {}, targets[:16]) or None
        return effect


class OmitsLargeItemsFromErrors(Current):
    """DeleteItem writes its error into a buffer of 32 KB, and leaves out a stored item that does not fit."""

    rule = "item.failed-item"
    unseen_set = 6

    def affects(self, operation: Operation) -> bool:
        return operation is DELETE_ITEM

    def reword(self, exam: Examination, refusal: Refusal) -> Refusal:
        if item_size(refusal.members.get("Item", {})).bytes > 2**15:
            return Refusal(str(refusal), refusal.code)
        return refusal


class ReusesItemsOfEarlierErrors(Keeping[Slot, Item]):
    """A table reuses its error for false conditions, so one that is to have no item has that of the one before."""

    rule, related = "item.failed-item", ("item.failed",)
    unseen_set = 6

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


class ReturnsWhatConditionLoaded(Confined):
    """A conditional DeleteItem loads only the key and what its condition names, and that is all that ALL_OLD has."""

    rule, operation = "item.return-all", DELETE_ITEM
    unseen_set = 7

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        effect = super().perform(exam, action, before)
        if action.condition and effect.returned:
            loaded = {path[0] for path in paths_in(action.condition)}.union(action.attributes)
            effect.returned = {name: value for name, value in effect.returned.items() if name in loaded}
        return effect


class ReturnsDeletedItemsAgain(Everywhere[Item]):
    """A delete only marks the row and ALL_OLD overlooks the mark, so DeleteItem returns an item that was gone."""

    rule, related = "item.return-all", ("write.delete-missing",)
    unseen_set = 8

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
