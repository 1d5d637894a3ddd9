"""What can be wrong with one action, whichever operation carries it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import assert_never

from ..actions import Action, Check, Delete, Get, Put, Update, trees_of
from ..apis import Api
from ..items.sizes import Size, total
from ..items.values import Item, canonical_item
from ..rules.values import ACCIDENTS
from ..tables import Table
from .attributes import check_attributes
from .expressions import check_against_schema
from .keys import MISMATCH, check_index_keys, check_key
from .objections import Objection, Objections, Stage
from .results import local_entry_sizes
from .traits import tags
from .traits.values import size_traits

_MOST_COPIES = 8  # more than an item and its entries in five local indexes
_TOO_LARGE = "Item size has exceeded the maximum allowed size"


def check_actions(actions: Iterable[Action], objections: Objections) -> list[Action]:
    """Object to each. Returns the sound ones: those that can be performed, whatever else is wrong."""
    sound: list[Action] = []
    flawed = objections.unreadable
    for position, action in enumerate(actions):
        found = _value_flaws(action, objections.api)
        if not (found and _is_unreadable(action, found)):
            misfits = list(check_key(action)) if action.table.exists else []
            found += _item_flaws(action, misfits, objections.limits.item)
            if action.table.exists and position not in flawed:
                found += (unfit := list(check_against_schema(action)) if trees_of(action) else [])
                if not misfits and not any(one.certain for one in unfit):
                    sound.append(action)
        elif not isinstance(action, Get) and any(n not in action.attributes for n, _ in action.table.definition.key):
            found.append(Objection("write.key-schema", MISMATCH, Stage.KEYS))
        if found:
            objections.add(*found, table=action.table.label, position=position)
    return sound


def _value_flaws(action: Action, api: Api) -> list[Objection]:
    flaws = check_attributes(action.attributes, api)
    match action:
        case Put() | Update() | Check():
            return flaws
        case Delete():
            return [flaw.tagged("delete") for flaw in flaws]
        case Get():
            return list(map(_in_a_read, flaws))
        case _:
            assert_never(action)


def _in_a_read(flaw: Objection) -> Objection:
    if flaw.rule == "value.name-empty":
        return replace(flaw, rule="get.empty-attribute-name", traits=tags("in-key"))
    if flaw.rule == "wire.null-value" or flaw.rule in ACCIDENTS or not flaw.certain:
        return flaw
    # For an empty number, a read keeps the colon that a write leaves out.
    message = f"{flaw.message}: " if flaw.message.endswith("numeric value") else flaw.message
    kind = "bad-number" if flaw.rule.startswith("number.") else "malformed"
    return replace(flaw, rule="get.key-value", message=message, traits=tags(kind))


def _is_unreadable(action: Action, flaws: list[Objection]) -> bool:
    if isinstance(action, Get):
        return any(flaw.certain for flaw in flaws)
    try:
        canonical_item(action.attributes)
    except ValueError:
        return True
    return False


def _item_flaws(action: Action, misfits: list[Objection], limit: int) -> list[Objection]:
    if not isinstance(action, Put):
        return misfits
    item, size, table = action.canonical, action.size, action.table.definition
    too_large = _too_large(item, size, table, limit) if size.most >= limit // _MOST_COPIES else ()
    return [*too_large, *misfits, *(check_index_keys(item, table) if table.indexes else ())]


def _too_large(item: Item, own: Size, table: Table, limit: int) -> Iterator[Objection]:
    entries = local_entry_sizes(item, table)
    heaviest = total([own, max(entries, default=Size(0))])
    if own.least > limit:
        yield Objection("size.item-limit", _TOO_LARGE, traits=size_traits(item))
    elif heaviest.least > limit:
        yield Objection("size.lsi", _TOO_LARGE, Stage.KEYS)
    elif total([own, *entries]).most > limit:
        yield Objection("size.margin", _TOO_LARGE, certainty="likely" if heaviest.bytes > limit else "unlikely")
