"""Whole scenarios as Hypothesis strategies, and a way to draw them that depends on the seed alone."""

from collections.abc import Generator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar
from unittest.mock import patch

import hypothesis
from hypothesis import strategies as st
from hypothesis.internal.conjecture.engine import ConjectureRunner
from hypothesis.internal.conjecture.providers import HypothesisProvider

from ..reference.apis import Api, Era, limits_of
from ..reference.tables import Table
from .build import translate
from .builder import ScenarioBuilder
from .operations.invalid_batches import invalid_read, invalid_write
from .operations.valid_batches import valid_read, valid_write
from .scenario import Scenario, Step
from .tables import HASH, PLAIN, RANGE, WITH_INDEXES

T = TypeVar("T")
_HEALTH_CHECKS: Any = list(hypothesis.HealthCheck)
_MEAN_STEPS, _MAX_STEPS = 15, 60  # enough to spread the cost of filling and emptying tables


@st.composite
def scenarios(
    draw: st.DrawFn,
    api: Api = "2012-08-10",
    limits: Era = "documented",
    invalid: bool | None = None,
    tables: Sequence[Table] = (),
) -> Scenario:
    """Up to three tables, some stored items, and a sequence of batches on colliding keys.

    With `invalid` False every step is valid; with True, the last step has a flaw; by default any step may.
    `tables` are used beside the sweep's.
    """
    shapes = [*PLAIN, HASH, RANGE, *(() if api == "2011-12-05" else WITH_INDEXES), *tables]
    builder = ScenarioBuilder(draw, api, limits_of(api, limits), shapes)
    given = {symbol: items for symbol in builder.tables if (items := builder.stored(symbol))}
    kinds = [valid_write, valid_read, valid_read] * 2
    if invalid is None and builder.has("flaws"):
        kinds += [valid_write, invalid_write, invalid_write, invalid_read, invalid_read, invalid_read]
    steps: list[Step] = []
    while len(steps) < _MAX_STEPS and builder.number(_MEAN_STEPS):
        # The same request on another state shows what a server has cached, and is cheap to draw.
        steps.append(builder.pick(steps) if steps and builder.rarely(4) else builder.pick(kinds)(builder))
    # A target that accepts an invalid write ends the scenario, so most of them come last.
    if invalid or (invalid is None and builder.rarely(2)):
        steps.append(builder.pick([invalid_write, invalid_write, invalid_read])(builder))
    modern = Scenario("2012-08-10", builder.tables, tuple(steps or [valid_write(builder)]), given)
    hypothesis.assume(translate(replace(modern, steps=modern.steps[-1:]), api, limits).steps)
    return translate(modern, api, limits)


def valid_scenarios(api: Api = "2012-08-10", limits: Era = "documented") -> st.SearchStrategy[Scenario]:
    return scenarios(api, limits, invalid=False)


def invalid_scenarios(api: Api = "2012-08-10", limits: Era = "documented") -> st.SearchStrategy[Scenario]:
    return scenarios(api, limits, invalid=True)


def sample(strategy: st.SearchStrategy[T], count: int, seed: int) -> list[T]:
    """The same examples for the same seed and version of Hypothesis, wherever it runs."""
    examples: list[T] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count + 1, phases=[hypothesis.Phase.generate], database=None, deadline=None, derandomize=False,
        suppress_health_check=_HEALTH_CHECKS, verbosity=hypothesis.Verbosity.quiet, backend="hypothesis",
    )  # fmt: skip
    @hypothesis.given(strategy)
    def collect(example: T) -> None:
        examples.append(example)

    with _independent_examples():
        collect()
    return examples[1:]  # the first is the simplest there is, whatever the seed


@contextmanager
def _independent_examples() -> Generator[None]:
    """Hypothesis has no setting against two of its habits. It mixes in constants from whichever modules are
    imported, and it makes most examples by copying an earlier one, which a target would only be sent again."""
    with (
        patch.object(HypothesisProvider, "_maybe_draw_constant", _nothing),
        patch.object(ConjectureRunner, "generate_mutations_from", _nothing),
    ):
        yield


def _nothing(*_: object, **__: object) -> None:
    return
