"""Whole scenarios as Hypothesis strategies, and a way to draw them that depends on the seed alone."""

from collections.abc import Generator
from contextlib import contextmanager
from typing import Any, TypeVar
from unittest.mock import patch

import hypothesis
from hypothesis import strategies as st
from hypothesis.internal.conjecture.engine import ConjectureRunner
from hypothesis.internal.conjecture.providers import HypothesisProvider

from ..reference.apis import Api, Era
from .build import translate
from .builder import ScenarioBuilder
from .operations.invalid_batches import invalid_read, invalid_write
from .operations.valid_batches import valid_read, valid_write
from .scenario import Scenario, Step

T = TypeVar("T")
_HEALTH_CHECKS: Any = list(hypothesis.HealthCheck)
MAX_STEPS = 28  # enough to spread the cost of filling and emptying tables


@st.composite
def scenarios(
    draw: st.DrawFn, api: Api = "2012-08-10", limits: Era = "documented", invalid: bool | None = None
) -> Scenario:
    """Up to three tables, a few stored items, and a sequence of batches on colliding keys.

    With `invalid` False every step is valid; with True, the last step has a flaw; by default any step may.
    """
    builder = ScenarioBuilder(draw, api)
    given = {
        symbol: [builder.item(symbol, key) for key in builder.some(keys, 2)]
        for symbol, keys in builder.keys.items()
        if builder.rarely(3)
    }
    kinds = [valid_write, valid_read, valid_read] * 2
    if invalid is None:
        kinds += [valid_write, invalid_write, invalid_read, invalid_read]
    steps: list[Step] = []
    for _ in range(MAX_STEPS - builder.number(MAX_STEPS)):
        # The same request on another state shows what a server has cached, and is cheap to draw.
        steps.append(builder.pick(steps) if steps and builder.rarely(4) else builder.pick(kinds)(builder))
    # A target that accepts an invalid write ends the scenario, so most of them come last.
    if invalid or (invalid is None and builder.rarely(2)):
        steps.append(builder.pick([invalid_write, invalid_write, invalid_read])(builder))
    scenario = translate(Scenario("2012-08-10", builder.tables, tuple(steps), given), api, limits)
    hypothesis.assume(scenario.steps and not (invalid and not scenario.examine()[-1].invalid))
    return scenario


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
        patch.object(HypothesisProvider, "_maybe_draw_constant", _nothing, create=True),
        patch.object(ConjectureRunner, "generate_mutations_from", _nothing, create=True),
    ):
        yield


def _nothing(*_: object, **__: object) -> None:
    return
