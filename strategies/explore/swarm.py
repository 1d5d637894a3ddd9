"""The random choices of one scenario.

Each scenario has a random half of the features, and leaves the others out altogether. That is swarm testing: the
features that it has can then be common, so rare combinations meet.
"""

from collections.abc import Sequence
from typing import TypeVar, get_args

from .chance import Chance, Source
from .features import Feature, Features

T = TypeVar("T")


class Swarm(Chance):
    """The `fixed` features are on or off from the start. The others are drawn before anything else,
    so that a step can be shrunk away without changing what the later ones mean.
    """

    def __init__(self, source: Source, fixed: Features) -> None:
        super().__init__(source)
        self._fixed = fixed
        self._features = {feature: self.rarely(2) for feature in get_args(Feature) if feature not in fixed} | dict(
            fixed
        )

    def is_about(self, feature: Feature) -> bool:
        """Whether it was switched on from the start."""
        return self._fixed.get(feature, False)

    def has(self, feature: Feature) -> bool:
        return self._features[feature]

    def uses(self, feature: Feature, one_in: int) -> bool:
        """True once in so many calls if the scenario has the feature, and otherwise never."""
        return self.has(feature) and self.rarely(one_in)

    def some(self, choices: Sequence[T], most: int) -> list[T]:
        """From one to `most` of the choices, in any order."""
        return self.distinct(choices, 1, 1 if self.has("one of each") else most)
