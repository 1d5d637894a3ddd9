"""Judging the item that a reply has at each action's position: what was read, or what a write was asked to return."""

from collections.abc import Sequence

from ..actions import Action, Effect, Get, changes_of, perform
from ..assertions import AnyOf, Exactly, Has
from ..deviations import Deviation, Symptom
from ..documents import Json
from ..expressions.trees import target_of
from ..items.values import received_item
from ..model.traits import NEW, Trait
from ..model.traits.effects import target_traits
from ..operations.operation import Result
from .audit import judge_spelling
from .verdict import Verdict


def judge_returned(verdict: Verdict, returned: Sequence[Json]) -> bool:
    """Judge the item returned for each action that was done, and say whether all are right."""
    if not returned:
        return True
    right = [_judge_one(verdict, action, returned[action.position]) for action in verdict.actions(Result.DONE)]
    return all(right)


def _judge_one(verdict: Verdict, action: Action, found: Json) -> bool:
    operation, effect = verdict.exam.operation, verdict.exam.effect_of(action)
    lawful, canonical = operation.images(effect), received_item(found)
    is_partial = (action.returns or "").startswith("UPDATED_")
    rule = "get.items" if isinstance(action, Get) else "item.return-updated" if is_partial else "item.return-all"
    if _is_open(effect):
        return True
    pattern = AnyOf([None if item is None else Exactly(item) for item in lawful])
    assertion = Has((), operation.at_position(action.position, verdict.exam.call.entries, pattern))
    suspects = frozenset(target_traits(effect)) if is_partial else frozenset[Trait]()
    verdict.deviations.check(rule, *(trait.rule for trait in suspects))
    verdict.deviations.expect(assertion, rule)
    if canonical in lawful:
        if isinstance(action, Get) and canonical:
            judge_spelling(verdict, [(found, canonical)])
        return True
    expected, actual = ({"Item" if operation.by_position else "Attributes": item} for item in (lawful[0], found))
    if not isinstance(action, Get):
        symptom = Symptom.WRONG if lawful[0] and found else Symptom.ABSENT if lawful[0] else Symptom.UNASKED
        suspects = frozenset[Trait]() if symptom is Symptom.UNASKED else suspects
        suspects |= verdict.odd_key(action)
        if action.returns == "ALL_NEW":
            suspects |= {NEW}
        summary = "A write does not return what was asked for, or nothing where there is nothing to return."
        verdict.deviations.note(rule, symptom, summary, expected, actual, suspects)
        return False
    symptom = Symptom.NOT_RETURNED if found is None else Symptom.SURPLUS if lawful[0] is None else Symptom.MISREAD
    summary = "The response at an item's position is not what is stored, as selected."
    deviation = Deviation(rule, symptom, summary, expected, actual, verdict.suspects([action.place]), "data")
    earlier = () if action.options.consistent else verdict.before[action.table.name].versions(action.key)
    if is_stale := any(canonical in operation.images(perform(action, item)) for item in earlier):
        verdict.lag(deviation, [action.place])
    else:
        verdict.deviations.add(deviation)
    return is_stale


def _is_open(effect: Effect) -> bool:
    """Under UPDATED_NEW, no record has a list that loses an element and holds another target too."""
    if effect.action.returns != "UPDATED_NEW":
        return False
    changes = changes_of(effect.action)
    targets = list(map(target_of, changes))
    removed = (target_of(one) for one in changes if one.operator in ("REMOVE", "DELETE"))
    losing = [path for path in removed if isinstance(path[-1], int)]
    return any(other is not path and other[: len(path) - 1] == path[:-1] for path in losing for other in targets)
