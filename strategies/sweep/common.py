"""What the sweep's generators share."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from ...reference.apis import Limits
from ...reference.values import Item
from ..scenario import Scenario
from ..tables import HASH, key

T = TypeVar("T")
Kind = TypeVar("Kind")
Probes = Iterator[tuple[str, Scenario]]

K0, K1, K2 = (key(HASH, serial) for serial in range(3))
OLD: Item = {"v": {"S": "old"}, "w": {"S": "old"}}
NEW: Item = {"v": {"S": "new"}}


@dataclass(frozen=True)
class Reach:
    """How far a generator goes: to the limits of its API, and through the variations or not."""

    limits: Limits
    varied: bool

    def few(self, choices: Iterable[T], count: int = 1) -> list[T]:
        """The first ones. The others are variations."""
        return list(choices)[: None if self.varied else count]

    def few_of_each(self, choices: Iterable[tuple[Kind, T]], count: int = 1) -> Iterable[tuple[Kind, T]]:
        return choices if self.varied else first_of_each(choices, count)


def first_of_each(choices: Iterable[tuple[Kind, T]], count: int) -> Iterator[tuple[Kind, T]]:
    """The first `count` choices of each kind, which is most often a rule."""
    seen = Counter[Kind]()
    for kind, choice in choices:
        seen[kind] += 1
        if seen[kind] <= count:
            yield kind, choice
