"""Faults in carrying out an update."""

from dataclasses import replace

from dynacheck.reference.actions import Action, Effect, Update, changes_of
from dynacheck.reference.documents import Path, member
from dynacheck.reference.expressions.evaluate import OPERATORS, Operand, creates, look_up
from dynacheck.reference.expressions.projection import project
from dynacheck.reference.expressions.trees import At, Node, Tree, node, target_of, with_leaves
from dynacheck.reference.items.sizes import item_size
from dynacheck.reference.items.values import SETS, Item, Value, unwrap
from dynacheck.reference.model.objections import Objection, Stage
from dynacheck.reference.model.results import ITEM_LIMIT, TOO_LARGE
from dynacheck.reference.operations import Examination
from dynacheck.reference.operations.single import UPDATE_ITEM
from dynacheck.reference.server.faults import Fault
from dynacheck.reference.server.store import StoredTable

from .bases import Confined, Current, Keeping, rewritten


class ChangesInTurn(Fault):
    """Each SET of a whole attribute sees what the ones before it have left."""

    rule = "update.old-item"

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        effect, item = super().perform(exam, action, before), before
        if effect.failure or not isinstance(action, Update) or any(one.operator != "SET" for one in action.changes):
            return effect
        for change in action.changes:
            item = super().perform(exam, replace(action, changes=(change,), condition=None), item).after
        return replace(effect, after=item) if action.changes else effect


class NeverUpserts(Fault):
    """An update of an absent item succeeds and creates nothing."""

    rule = "update.upsert"

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        effect = super().perform(exam, action, before)
        return replace(effect, after=None) if isinstance(action, Update) and before is None else effect


class AlwaysUpserts(Fault):
    """An update of only REMOVE or DELETE creates an item of just its key."""

    rule = "update.no-upsert"

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        effect = super().perform(exam, action, before)
        is_idle = isinstance(action, Update) and not (before or effect.failure or creates(action.changes))
        return replace(effect, after=action.canonical) if is_idle else effect


class RemovesBeforeReading(Current):
    """REMOVE runs before SET reads its operands, so `SET a = b REMOVE b` cannot rename an attribute."""

    rule, related = "update.old-item", ("update.if-not-exists", "update.missing-operand", "update.remove")
    unseen_set = 3

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        gone = [target_of(change) for change in changes_of(action) if change.operator == "REMOVE"]
        if (right := super().perform(exam, action, before)).failure or not gone:
            return right

        def read(item: Item, path: Path) -> Operand:
            return None if any(path[: len(one)] == one for one in gone) else look_up(item, path)

        unconditional = replace(action, condition=None)
        return exam.operation.perform(unconditional, before, exam.objections, {**OPERATORS, "path": read})


class AliasesCopiedDocuments(Current):
    """`SET a = b` shares a map or a list between the two, so a later update inside one of them changes both."""

    rule, related = "update.old-item", ("update.remove", "update.add", "update.list-positions")
    unseen_set = 3

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        old, targets, shared = table.items.get(action.key, {}), [*map(target_of, changes_of(action))], Item()
        for name in [name for name in old if any(path[0] == name and path[1:] for path in targets)]:
            twins = [other for other in old if old[other] is old[name] and all(path[0] != other for path in targets)]
            shared |= {twin: item[name] for twin in twins if item}
        table.write(action.key, item and item | shared)


class ResumesRemovedAttributes(Keeping[int, tuple[Item, Item]]):
    """REMOVE only hides an attribute, so a later ADD goes on from the number or the set that it held."""

    rule, related = "update.add", ("update.remove",)
    unseen_set = 3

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


class DeletesFromFirstBlockOfSet(Current):
    """A set is stored in blocks of 32 members, and DELETE searches only the first."""

    rule = "update.delete"
    unseen_set = 4

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def delete(old: Operand, value: Value) -> Operand:
            kind, gone = unwrap(value)
            return OPERATORS["DELETE"](old, {kind: [one for one in gone if one in (old or {}).get(kind, [])[:32]]})

        return exam.operation.perform(action, before, exam.objections, {**OPERATORS, "DELETE": delete})


class ExtendsLongListInPlace(Current):
    """`list_append` extends a list of over 50 elements in place, so what should go before it goes after."""

    rule = "update.list-append"
    unseen_set = 5

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def append(a: Operand, b: Operand) -> Value:
            first, second = (len((one or {}).get("L", ())) for one in (a, b))
            return OPERATORS["list_append"](*((b, a) if second > max(first, 50) else (a, b)))

        return exam.operation.perform(action, before, exam.objections, {**OPERATORS, "list_append": append})


class AppendsInWrittenOrder(Current):
    """Several targets past the end of one list are appended as they are written, not in the order of their indexes."""

    rule, related = "update.list-past-end", ("update.list-positions", "item.return-updated-list")
    unseen_set = 6

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def store(item: Value, results: dict[Path, Operand]) -> Operand:
            placed: dict[Path, Operand] = {}
            for turn, (path, result) in enumerate(results.items()):
                parent, last = look_up(item["M"], path[:-1]) or {}, path[-1]
                if "L" in parent and isinstance(last, int) and last >= len(parent["L"]):
                    path = (*path[:-1], 2**31 + turn)
                placed[path] = result
            return OPERATORS["store"](item, placed)

        return exam.operation.perform(action, before, exam.objections, {**OPERATORS, "store": store})


class AppendsToLargeSets(Current):
    """ADD appends to a set of over 64 members without looking for them, so one that is there already is repeated."""

    rule = "update.add"
    unseen_set = 6

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def add(old: Operand, value: Value) -> Value:
            kind, more = unwrap(value)
            if old and kind in SETS and len(old.get(kind, ())) > 64:
                return {kind: sorted([*old[kind], *more])}
            return OPERATORS["ADD"](old, value)

        return exam.operation.perform(action, before, exam.objections, {**OPERATORS, "ADD": add})


class CountsHolesOfRemovedElements(Keeping[int, tuple[Item, list[Path]]]):
    """REMOVE leaves a hole in a list, which reads skip but the next update's indexes still count."""

    rule, related = "update.list-positions", ("update.remove", "update.list-past-end", "update.old-item")
    unseen_set = 6

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        holes = self._kept[id(before)][1] if id(before) in self._kept else list[Path]()

        def shifted(leaf: Tree) -> Tree:
            match leaf:
                case At((name, int(index), *rest)):
                    below = sum(hole[0] == name and int(hole[1]) < index for hole in holes)
                    return At((name, index - below, *rest))
                case _:
                    return leaf

        if not isinstance(action, Update):
            return super().perform(exam, action, before)
        used = replace(action, changes=tuple(with_leaves(change, shifted) for change in action.changes))
        effect = replace(super().perform(exam, used, before), action=action)
        removed = [target_of(change) for change in changes_of(used) if change.operator == "REMOVE"]
        made = [one for one in removed if len(one) == 2 and isinstance(one[1], int) and look_up(before or {}, one)]
        if made and effect.after and not effect.failure:
            self._kept[id(effect.after)] = effect.after, made
        return effect


class DefaultsByTarget(Current):
    """`if_not_exists` is taken to be about the target of its SET, so `a = if_not_exists(b, :v)` never reads `b`."""

    rule, related = "update.if-not-exists", ("update.old-item", "update.stored-type", "update.missing-operand")
    unseen_set = 7

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def retargeted(change: Node) -> Node:
            def on_target(call: Node) -> Node:
                is_default = call.operator == "if_not_exists"
                return node(call.operator, change.operands[0], call.operands[1]) if is_default else call

            return rewritten(change, on_target)

        used = replace(action, changes=tuple(map(retargeted, action.changes))) if isinstance(action, Update) else action
        return replace(super().perform(exam, used, before), action=action)


class WeighsReplacedValuesToo(Current):
    """UpdateItem adds what it writes to the stored size and subtracts nothing, so a large value cannot be replaced."""

    rule = "update.item-size"
    unseen_set = 7

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        effect = super().perform(exam, action, before)
        if before and effect.after and not effect.failure:
            written = project(effect.after, [target_of(one) for one in changes_of(action) if one.operator == "SET"])
            if item_size(before).bytes + item_size(written).bytes > ITEM_LIMIT:
                return Effect(action, before, before, failure=Objection(self.rule, TOO_LARGE, Stage.UPDATE))
        return effect


class RemovesElementsInTextOrder(Confined):
    """UpdateItem removes list elements from the last index down, sorted as text, so [9] goes before [10]."""

    rule, related, operation = "update.list-positions", ("update.remove",), UPDATE_ITEM
    unseen_set = 8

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
