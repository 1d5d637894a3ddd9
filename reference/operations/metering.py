"""The capacity and the item collections that the bundled server reports."""

from collections.abc import Sequence

from ..actions import Effect, TableRef
from ..apis import KB
from ..documents import Object
from ..items.capacity import READ_UNIT, Units, cost, index_cost, replay_cost
from ..lists import by_key
from .operation import Chooser, Examination


def price(exam: Examination, effect: Effect, read_unit: int = READ_UNIT) -> Units:
    """In its table, without the indexes."""
    units = replay_cost(effect) if exam.replays else cost(effect, read_unit)
    return Units(*(exam.operation.price_factor * one for one in units))


def replayed_effects(exam: Examination) -> list[Effect]:
    """A replay is priced by the items as the first call found and left them."""
    items = (exam.replays and exam.replays.items) or {}
    return [Effect(action, *items[action.place]) for action in exam.actions if action.place in items]


def consumed(exam: Examination, table: TableRef, effects: Sequence[Effect], choose: Chooser) -> Object:
    unit = KB if exam.api == "2011-12-05" and choose() else READ_UNIT
    done, in_units = [one for one in effects if not one.failure], exam.operation.in_units
    own = sum(units.most if choose() else units.charged for units in (price(exam, effect, unit) for effect in done))
    total, shares = own + sum(price(exam, effect).charged for effect in effects if effect.failure), Object()
    for index in table.definition.indexes:
        units = sum(index_cost(table.definition, index, one.before, one.after).charged for one in done)
        if units and not exam.replays:
            shares.setdefault(index.kind, {})[index.name] = in_units(exam, float(units))
            total += units
    whole = {"TableName": table.name if choose() else table.label} | in_units(exam, float(total))
    return whole | {"Table": in_units(exam, float(own))} | shares if exam.call.capacity == "INDEXES" else whole


def consumed_by_table(exam: Examination, effects: Sequence[Effect], choose: Chooser) -> Object:
    """A table in which nothing succeeded has no entry."""
    if exam.call.capacity == "NONE":
        return {}
    groups = _by_table(replayed_effects(exam) if exam.replays else effects)
    entries = [consumed(exam, table, own, choose) for table, own in groups if not all(one.failure for one in own)]
    return {"ConsumedCapacity": entries} if entries else {}


def collections(exam: Examination, effects: Sequence[Effect], choose: Chooser) -> Object:
    if not exam.call.asks_for_metrics:
        return {}
    found = {
        table.label: _collections(table, own) for table, own in _by_table(effects) if table.definition.has_local_index
    }
    return {"ItemCollectionMetrics": found} if found or choose() else {}


def _collections(table: TableRef, effects: list[Effect]) -> list[Object]:
    name, kind = table.definition.key[0]
    hash_keys = dict.fromkeys(effect.action.key[0] for effect in effects)
    return [{"ItemCollectionKey": {name: {kind: text}}, "SizeEstimateRangeGB": [0.0, 1.0]} for text in hash_keys]


def _by_table(effects: Sequence[Effect]) -> list[tuple[TableRef, list[Effect]]]:
    """The effects that were done, grouped by table name, since a request may also name a table by its ARN."""
    groups = by_key((effect for effect in effects if effect.done), lambda effect: effect.action.table.name)
    return [(group[0].action.table, group) for group in groups.values()]
