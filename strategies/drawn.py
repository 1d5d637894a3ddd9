"""The Hypothesis strategies, for properties of your own. A run draws the same things without Hypothesis."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from random import Random
from typing import TypeVar

import hypothesis
from hypothesis import strategies as st

from ..reference.apis import Api, Era
from ..reference.items.values import Item, Value
from ..reference.tables import Table
from .explore.chance import Chance, Source
from .explore.data import items
from .explore.sequences import sequence, shapes_of
from .explore.swarm import Features
from .families import FAMILIES
from .scenario import Scenario

T = TypeVar("T")

_BYTES = 64 * 1024  # for one example, which is more than Hypothesis will take
_TRIES = 1000  # for each example


@cache
def _below(count: int) -> st.SearchStrategy[int]:
    return st.integers(0, count - 1)


def strategy_of(make: Callable[[Source], T]) -> st.SearchStrategy[T]:
    @st.composite
    def drawn(draw: st.DrawFn) -> T:  # it has no arguments, since Hypothesis prints them and tables are long
        return make(Source(lambda count: draw(_below(count)), lambda part: draw(st.builds(part))))

    return drawn()


def values(api: Api = "2012-08-10") -> st.SearchStrategy[Value]:
    """Valid attribute values of every type that the API has."""
    return strategy_of(lambda source: items.any_value(Chance(source), api))


def attributes(api: Api = "2012-08-10") -> st.SearchStrategy[Item]:
    """An item without its key."""
    return strategy_of(lambda source: items.attributes(Chance(source), api))


def scenarios(
    api: Api = "2012-08-10",
    limits: Era = "documented",
    invalid: bool | None = None,
    tables: Sequence[Table] = (),
    families: Sequence[str] = ("batch",),
    only_these_tables: bool = False,
    features: Features | None = None,
    least_steps: int = 0,
) -> st.SearchStrategy[Scenario]:
    """Up to three tables, some stored items, and a sequence of requests on colliding keys.

    With `invalid` False every step is valid; with True, the last step is a batch with a flaw; by default any may be.
    `tables` are used beside the sweep's. `families` are kinds of operation; all but the batches need API 2012-08-10.
    `features` are switched on or off, and no longer drawn. With `least_steps` it no longer shrinks to one step.
    """
    shapes = tables if only_these_tables else shapes_of(api, tables)
    make = partial(
        sequence, api, limits, shapes, [FAMILIES[name] for name in families], features or {}, least_steps, invalid
    )
    return strategy_of(make).filter(lambda scenario: scenario.steps)


def valid_scenarios(api: Api = "2012-08-10", limits: Era = "documented") -> st.SearchStrategy[Scenario]:
    return scenarios(api, limits, invalid=False)


def invalid_scenarios(api: Api = "2012-08-10", limits: Era = "documented") -> st.SearchStrategy[Scenario]:
    return scenarios(api, limits, invalid=True)


def sample(strategy: st.SearchStrategy[T], count: int, seed: int) -> list[T]:
    """The same examples for the same seed and version of Hypothesis, wherever it runs.

    They are read from seeded bytes. Hypothesis's own search would mix in constants from whichever modules are imported.
    """
    examples: list[T] = []

    @hypothesis.settings(database=None, deadline=None)
    @hypothesis.given(strategy)
    def collect(example: T) -> None:
        examples.append(example)

    random, read = Random(seed), collect.hypothesis.fuzz_one_input  # pyright: ignore[reportFunctionMemberAccess]
    for _ in range(count * _TRIES):
        read(random.randbytes(_BYTES))
        if len(examples) == count:
            break
    return examples
