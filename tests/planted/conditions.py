"""Faults in testing a condition."""

from bisect import bisect_left
from dataclasses import replace

from dynacheck.reference.actions import Action, Effect, Put, changes_of, trees_of
from dynacheck.reference.documents import Path, fingerprint
from dynacheck.reference.expressions.evaluate import OPERATORS, Operand, equal, evaluate, look_up
from dynacheck.reference.expressions.trees import Constant, Node, Tree, bare, constants_in, node, target_of, with_leaves
from dynacheck.reference.items.values import SETS, Item, Value, canonical, unwrap
from dynacheck.reference.model.objections import Objection
from dynacheck.reference.operations import Examination, Operation
from dynacheck.reference.operations.single import PUT_ITEM
from dynacheck.reference.server.faults import Fault
from dynacheck.reference.server.store import Store

from .bases import Confined, Current, Keeping, Slot, slot_of


class BindsFromTheLeft(Fault):
    """AND binds no tighter than OR, so `a OR b AND c` is `(a OR b) AND c`."""

    rule = "condition.precedence"

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        tree = action.condition
        if tree and tree.operator == "OR":
            left: Tree = tree.operands[0]
            for one in tree.operands[1:]:
                first, *rest = one.operands if isinstance(one, Node) and one.operator == "AND" else [one]
                tree = left = node("AND", node("OR", left, first), *rest)
        effect = super().perform(exam, replace(action, condition=tree), before)
        return replace(effect, action=action)


class SeesTheKeyOfAnAbsentItem(Fault):
    """A condition on an absent item is held against the key of the request."""

    rule = "condition.absent-item"

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        if before is None and action.condition:
            key = action.table.definition.attributes_of(action.key)
            if not evaluate(action.condition, key, OPERATORS):
                return replace(super().perform(exam, action, key), before=None, after=None)
            action = replace(action, condition=None)
        return super().perform(exam, action, before)


class FoldsNotIntoOrderings(Current):
    """`NOT a < b` is simplified to `a >= b`, which is false where an operand is missing or of another type."""

    rule, related = "condition.precedence", ("condition.order", "condition.size-undefined")
    unseen_set = 3

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        folded = replace(action, condition=self._fold(action.condition)) if action.condition else action
        return super().perform(exam, folded, before)

    def _fold(self, tree: Node) -> Node:
        opposite, inner = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}, bare(tree.operands[0])
        if tree.operator == "NOT" and isinstance(inner, Node) and inner.operator in opposite:
            return Node(opposite[inner.operator], inner.operands)
        return node(tree.operator, *(self._fold(one) if isinstance(one, Node) else one for one in tree.operands))


class BisectsLongInLists(Current):
    """An IN list of more than 16 members is searched by bisection, although nothing has sorted it."""

    rule, related = "condition.in", ("condition.in-count",)
    unseen_set = 3

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def is_in(value: Operand, *members: Operand) -> bool:
            at = bisect_left(members, fingerprint(value), key=fingerprint)
            return OPERATORS["IN"](value, *(members[at : at + 1] if members[16:] else members))

        return exam.operation.perform(action, before, exam.objections, {**OPERATORS, "IN": is_in})


class ComparesStringPrefixes(Current):
    """A condition's `=` compares only the 255 characters of a string that are stored in its row."""

    rule = "condition.equal"
    unseen_set = 3

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def equal(*operands: Operand) -> bool:
            return OPERATORS["="](*({"S": one["S"][:255]} if one and "S" in one else one for one in operands))

        return exam.operation.perform(action, before, exam.objections, {**OPERATORS, "=": equal})


class DropsSizeBeforeBetweenAndIn(Current):
    """Only a comparator applies `size`, so BETWEEN and IN test the attribute itself."""

    rule, related = "condition.size", ("condition.between", "condition.in")
    unseen_set = 4

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        tested = replace(action, condition=self._drop(action.condition)) if action.condition else action
        return replace(super().perform(exam, tested, before), action=action)

    def _drop(self, tree: Node) -> Node:
        first, *rest = (self._drop(one) if isinstance(one, Node) else one for one in tree.operands)
        if tree.operator in ("BETWEEN", "IN") and isinstance(first, Node) and first.operator == "size":
            first = first.operands[0]
        return node(tree.operator, first, *rest)


class CachesConditionsWithValues(Keeping[Slot, Node]):
    """An item's last condition is cached with its values, so the same text with other values tests the old ones."""

    rule = "condition.equal"
    unseen_set = 4
    related = ("condition.not-equal", "condition.order", "condition.between", "condition.in", "condition.size")

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        self._slots = {one.place: slot_of(store.tables[one.table.name], one.key) for one in exam.actions}
        return exam.objections

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def blank(leaf: Tree) -> Tree:
            return Constant({unwrap(leaf.canonical)[0]: None}) if isinstance(leaf, Constant) else leaf

        if not (condition := action.condition):
            return super().perform(exam, action, before)
        slot = self._slots[action.place]
        if slot not in self._kept or with_leaves(self._kept[slot], blank) != with_leaves(condition, blank):
            self._kept[slot] = condition
        return replace(super().perform(exam, replace(action, condition=self._kept[slot]), before), action=action)


class MemoisesPathsByLastStep(Current):
    """An action remembers nested operands by their last step, so `b.x` reads what `a.x` did."""

    rule, related = "condition.path", ("update.old-item", "condition.equal", "condition.exists")
    unseen_set = 5

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        seen: dict[str | int, Operand] = {}

        def path(item: Item, steps: Path) -> Operand:
            return seen.setdefault(steps[-1], look_up(item, steps)) if steps[1:] else look_up(item, steps)

        return exam.operation.perform(action, before, exam.objections, {**OPERATORS, "path": path})


class WrapsSizesOfCollections(Current):
    """`size` reads a list's, a map's or a set's count from one byte, so it wraps at 256 members."""

    rule = "condition.size"
    unseen_set = 5

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def size(value: Operand) -> Operand:
            count = OPERATORS["size"](value)
            return {"N": str(int(count["N"]) % 256)} if count and not {"S", "B"} & set(value or ()) else count

        return exam.operation.perform(action, before, exam.objections, {**OPERATORS, "size": size})


class SeesEmptiedSetsInConditions(Keeping[int, tuple[Item, Item]]):
    """A set that DELETE emptied is only hidden from reads, so the next condition finds that it exists."""

    rule, related = "condition.exists", ("update.delete", "condition.type", "condition.size-undefined")
    unseen_set = 5

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        hidden = self._kept[id(before)][1] if id(before) in self._kept else Item()
        targets = {target_of(change): change.operator for change in changes_of(action)}

        def path(item: Item, steps: Path) -> Operand:
            return look_up(item if steps in targets else hidden | item, steps)

        effect = exam.operation.perform(action, before, exam.objections, {**OPERATORS, "path": path})
        if before and (after := effect.after):
            gone = [name for name in before if targets.get((name,)) == "DELETE" and name not in after]
            if gone:
                self._kept[id(after)] = after, {name: {kind: [] for kind in before[name]} for name in gone}
        return effect


class FillsConditionsFromNewItem(Current):
    """PutItem loads the stored item over the new one, so its condition finds new attributes that the stored lacks."""

    rule, related = "condition.absent-item", ("condition.exists", "condition.path", "condition.equal", "item.failed")
    unseen_set = 6

    def affects(self, operation: Operation) -> bool:
        return operation is PUT_ITEM

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def path(item: Item, steps: Path) -> Operand:
            return look_up(item and action.canonical | item, steps)

        return exam.operation.perform(action, before, exam.objections, {**OPERATORS, "path": path})


class ComparesLargeSetsAsSent(Confined):
    """PutItem compares sets of over 32 members by a digest, and takes that of a literal without sorting it."""

    rule, related, operation = "condition.equal", ("condition.not-equal", "item.failed"), PUT_ITEM
    unseen_set = 7

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        large = [one for one in constants_in(*trees_of(action)) if any(len(one.get(kind, ())) > 32 for kind in SETS)]
        unsorted = [canonical(one) for one in large if canonical(one) != one]

        def same(a: Operand, b: Operand) -> bool:
            return equal(a, b) and a not in unsorted

        def other(a: Operand, b: Operand) -> bool:
            return not same(a, b)

        return exam.operation.perform(action, before, exam.objections, {**OPERATORS, "=": same, "<>": other})


class KeepsLengthsOfAppendedLists(Keeping[int, tuple[Value, Operand]]):
    """`list_append` leaves the length that is stored with its target, so a later condition's `size` is the old one."""

    rule, related = "condition.size", ("update.list-append", "item.failed")
    unseen_set = 7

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


class AcceptsUnchangedPutsUntested(Confined):
    """PutItem returns early if the item is stored already as it was sent, so a repeat passes a false condition."""

    rule, related, operation = "item.failed", ("condition.exists", "item.failed-item"), PUT_ITEM
    unseen_set = 7

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        used = replace(action, condition=None) if isinstance(action, Put) and action.canonical == before else action
        return replace(super().perform(exam, used, before), action=action)


class SortsBoundsOfBetween(Confined):
    """PutItem sorts the bounds of BETWEEN, so it holds although a path among them has put them in reverse."""

    rule, related, operation = "condition.between", ("item.failed",), PUT_ITEM
    unseen_set = 8

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def between(value: Operand, first: Operand, second: Operand) -> bool:
            return OPERATORS["BETWEEN"](value, first, second) or OPERATORS["BETWEEN"](value, second, first)

        return exam.operation.perform(action, before, exam.objections, {**OPERATORS, "BETWEEN": between})
