"""The kinds of sequence that exploration draws.

Each has some features always or never, so that what is rare among all the others is common there.
"""

from collections.abc import Sequence
from typing import NamedTuple

from .sequences import MAX_STEPS
from .swarm import COSTLY, Feature, Features, switched


class Kind(NamedTuple):
    on: Sequence[Feature] = ()
    off: Sequence[Feature] = ()
    least_steps: int = 0

    @property
    def features(self) -> Features:
        return switched(self.on, self.off)


def _costly_but(feature: Feature) -> list[Feature]:
    return [other for other in COSTLY if other != feature]


_ASKING: list[Feature] = ["capacity", "metrics", "selections", "return values", "items on failure"]
_CLOSE: list[Feature] = [*_ASKING, "one table", "few keys", "edits", "look-alike requests", "follow-ups", "rereads"]
_DISTRACTING: list[Feature] = [
    "drawn keys",
    "twins",
    "records",
    "edits",
    "flaws",
    "flawed updates",
    "many changes",
    "rereads",
]

KINDS = {
    "usual": Kind(["misused tokens"]),
    # Items with a value of every type, under long conditions.
    "dense": Kind(["dense", "conditions"], ["large items", "long lists"]),
    # Deep documents, under long projections.
    "nested": Kind([*_ASKING, "dense", "records"], [*COSTLY, "flaws"]),
    # Full lists of actions, on tables with a hundred items.
    "long": Kind(
        [*_ASKING, "long lists", "many changes", "conditions", "misused tokens"], ["large items", "large values"], 4
    ),
    # Items up to the size limit.
    "large": Kind([*_CLOSE, "large items", "conditions"], [*_costly_but("large items"), "flaws"], 12),
    # Values with hundreds of members.
    "bulky": Kind([*_ASKING, "bulky", "full tables", "one table"], [*COSTLY, "records"], 6),
    # Requests and replies of over 1 MB.
    "heavy": Kind([*_ASKING, "heavy", "long lists", "one table"], [*_costly_but("long lists"), *_DISTRACTING], 3),
    # Many requests on two items, so that each meets what the others left.
    "close": Kind(_CLOSE, COSTLY, 25),
    # The same, with updates of a few attributes.
    "narrow": Kind([*_CLOSE, "few attributes", "several changes", "conditions"], [*COSTLY, *_DISTRACTING], 30),
    # The same keys in two tables that are alike.
    "crossed": Kind(["twin tables", "full tables", "few keys", "conditions"], COSTLY, 6),
    # Transactions that are sent again under their tokens, between others on the same items.
    "replays": Kind(["repeats", "one table", "few keys", "few attributes"], [*COSTLY, *_DISTRACTING], 8),
    "history": Kind([*_ASKING, "one table", "full tables", "flaws"], COSTLY, 16),
    "many tables": Kind(["many tables"], [*COSTLY, "flaws"], 8),
    "many indexes": Kind([*_ASKING, "flaws"], COSTLY, 6),
    "marathon": Kind(["repeats"], [*COSTLY, "flaws"], MAX_STEPS),
}

# How many an exploration has of each kind in all families together.
MIXED = {"usual": 4, "close": 3, "narrow": 1, "large": 1}
