"""The edits of a scenario, in the order in which they are tried."""

from collections.abc import Callable, Container, Iterator
from dataclasses import replace
from functools import partial

from ...reference.actions import Action, Get, Put, ReadOptions, by_table
from ...reference.items.values import Item
from ...reference.operations import Call
from ...reference.operations.searches import Search
from ...reference.tables import changed
from ..distortions import BETWEEN_PAGES
from ..names import Names
from ..recipes import condense
from ..scenario import Scenario
from ..tables import HASH
from . import shared
from .actions import simpler_actions, with_options
from .containers import FEW, smaller, with_one_changed
from .draft import Draft, Edit
from .malformed import of_malformed_steps
from .searches import simpler_searches
from .selections import simpler_options
from .tables import of_tables
from .values import plainer_items, smaller_items

_SHORT_TOKEN = 8  # characters


def edits(scenario: Scenario) -> Iterator[Edit]:
    draft = Draft(scenario)
    selects = any(isinstance(action, Get) and action.options.expression for action in draft.actions)
    yield from _of_steps(scenario)
    if selects:
        yield partial(_with_spare_attribute, partial(draft.with_actions, _selecting_the_key))
    # Items and indexes go early, since every later trial would have to arrange them.
    yield from _of_calls(draft, _shorter_calls)
    if any(call.searched for call in draft.calls.values()):  # a page needs fewer items the less it asks
        yield from _of_calls(draft, _simpler_calls)
        yield from _of_given(draft)
    yield from _of_outline(scenario)
    yield partial(_without_trimmings, draft)
    yield partial(_without_bystanders, draft)
    yield from (partial(_with_spare_attribute, edit) if selects else edit for edit in of_tables(draft))
    yield partial(shared.with_low_indexes, draft)
    yield from _of_calls(draft, _simpler_calls)
    yield from (partial(replace, one) for one in draft.respelled)
    yield from of_malformed_steps(draft)
    yield from _of_given(draft)
    yield partial(_without_unnamed_attributes, draft)
    yield from _of_one_item(draft, smaller_items)
    yield from shared.of_values(draft)
    yield from shared.of_characters(draft)
    yield from shared.of_names(draft)
    yield from _of_one_item(draft, plainer_items)


def consistently(scenario: Scenario) -> Scenario:
    """With every read a consistent one."""
    return Draft(scenario).with_actions(partial(with_options, lambda options: replace(options, consistent=True)))


def without_orphans(edited: Scenario, original: Scenario) -> Scenario:
    """Without the attributes that an edit no longer names. Left in the item, they would be new traits of an update."""
    draft = Draft(edited)
    gone = _needed(Draft(original)) - _needed(draft)
    return draft.with_items(lambda _, item: _with_only(item.keys() - gone, item))


def with_absent_items_stored(scenario: Scenario) -> Scenario:
    """The scenario with an item under each key that its last step reads or deletes."""
    names = Names.of(scenario.tables)
    state, actions = scenario.state(names), scenario.examine()[-1].actions
    absent = [one for one in actions if (one.condition or not isinstance(one, Put)) and not state.item(one.place)]
    keys = {one.place: one.table.definition.attributes_of(one.key) for one in absent}
    return scenario.starting_from(changed(state, keys).stored, names)


def _of_steps(scenario: Scenario) -> Iterator[Edit]:
    steps = scenario.steps
    for width in [2**power for power in reversed(range((len(steps) - 1).bit_length()))]:
        for start in range(0, len(steps) - width, width):
            yield partial(replace, scenario, steps=steps[:start] + steps[start + width :])


def _of_given(draft: Draft) -> Iterator[Edit]:
    for symbol, items in draft.given.items():
        yield from (partial(draft.with_given, symbol, fewer) for fewer in smaller(items))


def _of_outline(scenario: Scenario) -> Iterator[Edit]:
    steps, spare = scenario.steps, scenario.spare_tables
    for gone in [spare, *([symbol] for symbol in spare)]:
        tables = {symbol: table for symbol, table in scenario.tables.items() if symbol not in gone}
        given = {symbol: items for symbol, items in scenario.given.items() if symbol not in gone}
        yield partial(replace, scenario, tables=tables, given=given)
    for old, new in zip(sorted(scenario.tables), ("@a", "@b"), strict=False):
        if new not in scenario.tables:
            yield partial(_with_symbols, scenario, {old: new, f"arn:{old}": f"arn:{new}"})
    for symbol in scenario.tables:
        yield partial(_with_symbols, scenario, {f"arn:{symbol}": symbol})
    yield partial(_with_short_tokens, scenario)
    for at, step in enumerate(steps):
        if step.distortion == BETWEEN_PAGES or (step.distortion and at == len(steps) - 1):
            yield partial(replace, scenario, steps=(*steps[:at], replace(step, distortion=None), *steps[at + 1 :]))


def _with_symbols(scenario: Scenario, symbols: dict[str, str]) -> Scenario:
    def new(symbol: str) -> str:
        return symbols.get(symbol, symbol)

    steps = tuple(
        replace(step, body=scenario.dialect.operation(step.operation).rename(step.body, new)) for step in scenario.steps
    )
    tables = {new(symbol): table for symbol, table in scenario.tables.items()}
    return replace(scenario, steps=steps, tables=tables, given={new(s): items for s, items in scenario.given.items()})


def _with_short_tokens(scenario: Scenario) -> Scenario:
    short: dict[str, str] = {}
    return scenario.with_tokens(
        lambda token: token if len(token) <= _SHORT_TOKEN else short.setdefault(token, f"short{len(short)}")
    )


def _of_calls(draft: Draft, simpler: Callable[[Call], Iterator[Call]]) -> Iterator[Edit]:
    for position, call in draft.calls.items():
        yield from (partial(draft.with_calls, {position: one}) for one in simpler(call))


def _shorter_calls(call: Call) -> Iterator[Call]:
    for table, _ in by_table(call.actions)[:FEW]:
        yield replace(call, actions=tuple(action for action in call.actions if action.table != table))
    yield from (replace(call, actions=tuple(fewer)) for fewer in smaller(list(call.actions)))


def _simpler_calls(call: Call) -> Iterator[Call]:
    yield from (replace(call, options=fewer) for fewer in smaller(dict(call.options)))
    if isinstance(call, Search):
        yield from simpler_searches(call)
    if call.operation.has_expressions:
        yield from (replace(call, actions=tuple(own)) for own in with_one_changed(list(call.actions), simpler_actions))
        return
    for table, (first, *_) in by_table(call.actions)[:FEW]:
        if isinstance(first, Get):
            for options in simpler_options(first.options):
                actions = (replace(one, options=options) if one.table == table else one for one in call.actions)
                yield replace(call, actions=tuple(actions))


def _without_trimmings(draft: Draft) -> Scenario:
    """Without all that seldom matters, at one go."""

    def plain(action: Action) -> Action:
        action = with_options(lambda options: replace(options, consistent=None), action)
        return replace(action, returns=None, returns_on_failure=None, spelling=frozenset())

    calls = {at: replace(call, options={}, actions=tuple(map(plain, call.actions))) for at, call in draft.calls.items()}
    kept = _needed(draft)
    named = dict[str, list[Item]]() if draft.ends_invalid else _without_bystanders(draft).given
    given = {symbol: [_with_only(kept, item) for item in items] for symbol, items in named.items()}
    return replace(draft.with_calls(calls), given=given)


def _without_bystanders(draft: Draft) -> Scenario:
    """With only those given items that an action names."""

    def is_named(symbol: str, item: Item) -> bool:
        key = [name for name, _ in draft.scenario.tables[symbol].key]
        own = (action.attributes for action in draft.actions if draft.symbol(action.table) == symbol)
        return any(all(attributes.get(name) == item.get(name) for name in key) for attributes in own)

    given = {symbol: [item for item in items if is_named(symbol, item)] for symbol, items in draft.given.items()}
    return replace(draft.scenario, given={symbol: condense(items) for symbol, items in given.items() if items})


def _without_unnamed_attributes(draft: Draft) -> Scenario:
    """With only the keys, and the attributes that an expression names."""
    kept = _needed(draft)
    return draft.with_items(lambda _, item: _with_only(kept, item))


def _with_only(names: Container[str], item: Item) -> Item:
    return {name: value for name, value in item.items() if name in names}


def _needed(draft: Draft) -> set[str | int]:
    keys = {name for table in draft.scenario.tables.values() for name, _ in table.key}
    return {path[0] for path in draft.paths} | keys


def _of_one_item(draft: Draft, simpler: Callable[[Item], Iterator[Item]]) -> Iterator[Edit]:
    for position, call in draft.calls.items():
        for items in with_one_changed([action.attributes for action in call.actions], simpler):
            yield partial(_with_attributes, draft, position, items)
    for symbol, given in draft.given.items():
        yield from (partial(draft.with_given, symbol, items) for items in with_one_changed(given, simpler))


def _with_attributes(draft: Draft, position: int, items: list[Item]) -> Scenario:
    call = draft.calls[position]
    actions = tuple(replace(action, attributes=item) for action, item in zip(call.actions, items, strict=True))
    return draft.with_calls({position: replace(call, actions=actions)})


def _selecting_the_key(action: Action) -> Action:
    def change(options: ReadOptions) -> ReadOptions:
        return replace(options, expression=HASH.key[0].name, names=None) if options.expression else options

    return with_options(change, action)


def _with_spare_attribute(edit: Edit) -> Scenario:
    """So that a selection of the key has something to leave out."""
    scenario = edit()
    given = {
        symbol: [item | {"v": item.get("v", {"S": "a"})} for item in items] for symbol, items in scenario.given.items()
    }
    return replace(scenario, given=given)
