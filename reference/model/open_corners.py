"""Whether the outcome of an action with expressions is on record, given the item that it meets."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..actions import Action, Put, Update, changes_of, is_false, perform, trees_of
from ..apis import MAX_DEPTH
from ..expressions.doubts import doubts_about_condition, doubts_about_update
from ..expressions.evaluate import creates
from ..expressions.trees import target_of
from ..items.values import Item, descend
from ..tables import State
from .expressions import open_corner
from .objections import Objection, Objections, Stage
from .results import may_be_too_large
from .traits import LOCAL_INDEX, tags

_OF_INDEX_KEYS = ("update.index-key-", "transact.index-key-", "statement.index-key")
_OF_KEYS = ("update.key", "transact.key-update", "statement.key-update", "item.path-into-key")


def note_open_corners(
    actions: Sequence[Action], sound: Sequence[Action], state: State, objections: Objections, alone: bool
) -> None:
    """`alone`: the actions are not in a transaction."""
    for action in sound:
        if trees_of(action):
            questions = dict.fromkeys(doubts_about_action(action, state.item(action.place), alone))
            objections.add(*map(open_corner, questions), position=action.position)
    for one in [one for one in objections if one.rule in _OF_KEYS]:
        if _meets_a_false_condition(actions[one.position], state):
            objections.add(open_corner("item.open-order"), position=one.position)
    for number, objection in enumerate(objections):
        is_of_schema = objection.certain and objection.stage == Stage.KEYS and objection.position < len(actions)
        if is_of_schema and (question := _doubt_about_refusal(objection, actions[objection.position], state)):
            objections[number] = replace(objection, rule=question, certainty="likely")


def doubts_about_action(action: Action, before: Item | None, alone: bool) -> Iterator[str]:
    if action.condition:
        yield from doubts_about_condition(action.condition, before or {})
    if not isinstance(action, Update) or (before is None and action.needs == "present"):
        return
    yield from doubts_about_update(action.changes, before or action.canonical, before is not None)
    if before is None and not creates(action.changes) and (action.condition or not alone):
        yield "update.no-upsert-elsewhere"
    effect = perform(replace(action, condition=None), before)
    if failure := effect.failure:
        is_single = alone and action.needs == "nothing"
        if failure.rule.startswith(_OF_INDEX_KEYS) and _lacks_a_partner(action, before):
            yield "write.index-half-key"
        if failure.rule == "update.item-size" and failure.traits == tags(LOCAL_INDEX.tag) and not is_single:
            yield "transact.put-size-lsi"
        if failure.rule == "size.margin":
            yield "size.margin"
    elif effect.after:
        if may_be_too_large(effect.after, action.table.definition):
            yield "size.margin"
        if any(level == MAX_DEPTH and content in ([], {}) for _, _, content, level in descend(effect.after)):
            yield "value.deep-empty"


def _meets_a_false_condition(action: Action, state: State) -> bool:
    try:
        return is_false(action, state.item(action.place))
    except KeyError:  # its key is wrong too, which is reason enough
        return False


def _doubt_about_refusal(objection: Objection, action: Action, state: State) -> str:
    is_of_index_key = objection.rule.startswith(_OF_INDEX_KEYS) and isinstance(action, Update)
    if not is_of_index_key and not (objection.rule == "size.lsi" and isinstance(action, Put)):
        return ""
    try:
        before = state.item(action.place)
    except KeyError:  # its key is wrong too, which is reason enough
        return ""
    if is_of_index_key and _lacks_a_partner(action, before):
        return "write.index-half-key"
    # Only the type of an index key is on record as being checked before the condition.
    return "item.open-order" if action.condition and "Type mismatch" not in objection.message else ""


def _lacks_a_partner(action: Action, before: Item | None) -> bool:
    """Whether the update writes one attribute of an index's key while the other is absent."""
    verbs = {target_of(change)[0]: change.operator for change in changes_of(action)}
    present = {name for name in [*(before or action.attributes), *verbs] if verbs.get(name) != "REMOVE"}
    keys = [{name for name, _ in index.key} for index in action.table.definition.indexes]
    return any(names & verbs.keys() and names - present for names in keys)
