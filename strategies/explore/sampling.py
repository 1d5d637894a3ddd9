"""Drawing examples that depend on a seed alone."""

from collections.abc import Generator
from contextlib import contextmanager
from typing import Any, TypeVar
from unittest.mock import patch

import hypothesis
from hypothesis import strategies as st
from hypothesis.internal.conjecture import data
from hypothesis.internal.conjecture.engine import ConjectureRunner
from hypothesis.internal.conjecture.providers import HypothesisProvider

T = TypeVar("T")

_HEALTH_CHECKS: Any = list(hypothesis.HealthCheck)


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

    # Hypothesis 6.179 never frees this cache's entry for a test, so a hunt would grow. Older versions have no cache.
    with _independent_examples(), patch.object(data, "_DRAW_CHOICE_DATA", dict[object, object](), create=True):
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
