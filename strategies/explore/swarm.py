"""The random choices of one scenario.

Each scenario has a random half of the features, and leaves the others out altogether. That is swarm testing: the
features that it has can then be common, so rare combinations meet.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypeVar, get_args

from .chance import Chance, Source

T = TypeVar("T")

# fmt: off
Feature = Literal[
    # Tables and keys
    "one table", "twin tables", "many tables", "full tables", "one partition",
    "few keys", "drawn keys", "long keys", "respelled keys", "drawn index keys",
    # Items
    "operands", "dense", "few attributes", "many attributes", "records", "twins", "edits",
    "sizes near a unit", "large items", "large values", "bulky", "heavy",
    # Conditions
    "conditions", "connectives", "negations", "two paths", "values first", "long IN lists",
    # Updates
    "several changes", "many changes", "one list", "defaults", "wide operands", "follow-ups", "flawed updates",
    # Projections
    "selections", "inner paths", "many paths",
    # What a request asks for
    "one of each", "long lists", "capacity", "metrics", "return values", "items on failure",
    # How it is written
    "spellings", "spacings", "spare parentheses", "bracketed operands", "placeholders", "prefix-placeholders",
    "numbered-placeholders", "ARNs", "headers", "unknown members", "long tokens",
    # How one request follows another
    "repeats", "rereads", "look-alike requests", "other values", "misused tokens", "flaws", "padded flaws",
]
# fmt: on
Features = Mapping[Feature, bool]

COSTLY: list[Feature] = ["large items", "large values", "many attributes", "long lists"]  # slow to send or scan
# Trouble with these would be put down to a flaw beside them.
AWKWARD: list[Feature] = [
    "bracketed operands", "spare parentheses", "negations", "spellings", "drawn keys", "respelled keys",
]  # fmt: skip


def switched(on: Iterable[Feature] = (), off: Iterable[Feature] = ()) -> dict[Feature, bool]:
    return dict.fromkeys(on, True) | dict.fromkeys(off, False)


class Swarm(Chance):
    """The `fixed` features are on or off from the start. The others are drawn before anything else,
    so that a step can be shrunk away without changing what the later ones mean.
    """

    def __init__(self, source: Source, fixed: Features) -> None:
        super().__init__(source)
        self._fixed = fixed
        drawn = {feature: self.rarely(2) for feature in get_args(Feature) if feature not in fixed}
        self._features = {**drawn, **fixed}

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
