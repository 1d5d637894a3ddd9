"""The random choices of one scenario.

Each scenario has a random half of the features, and leaves the others out altogether. That is swarm testing: the
features that it has can then be common, so rare combinations meet.
"""

from collections.abc import Sequence
from functools import cache
from typing import TypeVar

from hypothesis import strategies as st

from .data.items import sizes
from .features import Feature, Features

T = TypeVar("T")

_MOST_CHOICES = 2000  # Hypothesis discards an example that has about twice as many


@cache
def _below(count: int) -> st.SearchStrategy[int]:
    return st.integers(0, count - 1)


class Swarm:
    """The `fixed` features are on or off from the start. Any other is drawn when it is first asked for."""

    def __init__(self, draw: st.DrawFn, fixed: Features) -> None:
        self.draw, self._fixed, self._features = draw, fixed, dict(fixed)
        self._choices = 0

    @property
    def is_spent(self) -> bool:
        return self._choices > _MOST_CHOICES

    def is_about(self, feature: Feature) -> bool:
        """Whether it was switched on from the start."""
        return self._fixed.get(feature, False)

    def has(self, feature: Feature) -> bool:
        if feature not in self._features:
            self._features[feature] = self.rarely(2)
        return self._features[feature]

    def uses(self, feature: Feature, one_in: int) -> bool:
        """True once in so many calls if the scenario has the feature, and otherwise never."""
        return self.has(feature) and self.rarely(one_in)

    def size(self, most: int) -> int:
        return self.draw(sizes(most))

    def number(self, count: int) -> int:
        self._choices += 1
        return self.draw(_below(count)) if count > 1 else 0

    def rarely(self, one_in: int) -> bool:
        return self.number(one_in) == one_in - 1

    def mostly(self, except_one_in: int) -> bool:
        return self.number(except_one_in) > 0

    def pick(self, choices: Sequence[T]) -> T:
        return choices[self.number(len(choices))]

    def some(self, choices: Sequence[T], most: int) -> list[T]:
        """From one to `most` of the choices, in any order."""
        left, most = list(choices), 1 if self.has("one of each") else most
        return [left.pop(self.number(len(left))) for _ in range(1 + self.number(min(most, len(left))))]
