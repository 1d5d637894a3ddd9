"""Short ways to write scenarios. All are written for API 2012-08-10, and translated for the others."""

from collections.abc import Collection
from dataclasses import replace
from string import ascii_lowercase

from ..reference.apis import Api, Era, Mode
from ..reference.dialects import dialect_of
from ..reference.documents import Json, is_array
from ..reference.items.sizes import item_size
from ..reference.items.values import Item, Value
from ..reference.operations import Call
from ..reference.tables import Table
from .names import Names
from .recipes import binary_of, condense, expand, text_of
from .scenario import Scenario, Step
from .tables import HASH

SYMBOLS = [f"@{letter}" for letter in ascii_lowercase]
PADDING = "f"  # the attribute that brings an item to a size


def scenario(
    *steps: Step, on: Table | tuple[Table, ...] = HASH, given: list[Item] | None = None, mode: Mode = "sequence"
) -> Scenario:
    """`given` is what the first table holds."""
    tables = dict(zip(SYMBOLS, on if isinstance(on, tuple) else (on,), strict=False))
    return Scenario("2012-08-10", tables, steps, {"@a": given} if given else {}, mode)


def on_two(*steps: Step, **given: list[Item]) -> Scenario:
    """A scenario on two plain tables. `a` and `b` are what they hold."""
    held = {f"@{letter}": items for letter, items in given.items() if items}
    return replace(scenario(*steps, on=(HASH, HASH)), given=held)


def step_of(call: Call) -> Step:
    """Its tables are symbols."""
    return Step(call.operation.name, condense(call.operation.encode(call)))


def typed(plain: Json) -> Value:
    """A string, a number, a boolean, None or a list of them. Anything else is a value already."""
    if is_array(plain):
        return {"L": list(map(typed, plain))}
    if isinstance(plain, bool) or plain is None:
        return {"NULL": True} if plain is None else {"BOOL": plain}
    return {"S": plain} if isinstance(plain, str) else {"N": str(plain)} if isinstance(plain, int | float) else plain


def nest(leaf: Json, kinds: str) -> Value:
    """Wrap a value in lists and maps, the outermost first: "LM" is a list of a map of it."""
    for kind in reversed(kinds):
        leaf = {"L": [leaf]} if kind == "L" else {"M": {"a": leaf}}
    return leaf


def without(item: Item, *names: str) -> Item:
    return {name: value for name, value in item.items() if name not in names}


def filled(item: Item, size: int, character: str | None = "x") -> Item:
    """The item with an attribute that brings it to exactly `size` bytes. Without a character, that is a binary."""
    rest = without(item, PADDING)
    missing = max(size - item_size(expand(rest)).bytes - 1, 1)
    return rest | {PADDING: {"S": text_of(missing, character)} if character else {"B": binary_of(missing)}}


def without_spare_tables(scenario: Scenario) -> Scenario:
    """The scenario without the tables that no step needs. At least one table stays."""
    spare = scenario.spare_tables
    kept = [symbol for symbol in scenario.tables if symbol not in spare] or spare[:1]
    tables = {symbol: scenario.tables[symbol] for symbol in kept}
    return replace(scenario, tables=tables, given={one: scenario.given[one] for one in kept if one in scenario.given})


def restricted(scenario: Scenario, operations: Collection[str]) -> Scenario:
    """The scenario with only these operations' steps. What dropped steps at its start would store is given instead."""
    names = [scenario.dialect.operation(step.operation).name for step in scenario.steps]
    kept = [step for at, step in enumerate(scenario.steps) if names[scenario.carrier_of(at)] in operations]
    if len(kept) == len(scenario.steps):
        return scenario
    if not kept or kept[0] is scenario.steps[0]:
        return replace(scenario, steps=tuple(kept))
    before = replace(scenario, steps=scenario.steps[: scenario.steps.index(kept[0])])
    return replace(scenario, steps=tuple(kept)).starting_from(before.end.stored, Names.of(scenario.tables))


def translate(modern: Scenario, api: Api, limits: Era = "documented") -> Scenario:
    """The scenario without the steps that the API has no words for."""
    dialect = dialect_of(api, limits)
    steps: list[Step] = []
    for step in modern.steps:
        try:
            operation, body = dialect.translate(step.operation, step.body, modern.tables)
        except ValueError:
            continue
        steps.append(Step(operation, body, step.distortion))
    return replace(modern, api=api, limits=limits, steps=tuple(steps))
