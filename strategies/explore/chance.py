"""Every random choice is a number below some count. A seed supplies those in a run, and Hypothesis in a user's test.

The choice 0 is always the plainest, since Hypothesis shrinks towards it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import call
from random import Random
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Source:
    below: Callable[[int], int]
    # Calls the function. Hypothesis learns from it which choices it may shrink away together.
    together: Callable[[Callable[[], bool]], bool] = call


def seeded(seed: object) -> Source:
    """Python promises the same numbers in every release only of `random` itself."""
    random = Random(str(seed)).random
    return Source(lambda count: int(random() * count))


@lru_cache(maxsize=256)
def sizes_up_to(most: int) -> list[int]:
    """Each about a third more than the last, so that small and large ones are equally likely by magnitude."""
    return sorted({min(round(1.3**power), most) for power in range(most.bit_length() * 3)} | {most})


class Chance:
    def __init__(self, source: Source) -> None:
        self._below = source.below
        self.choices = 0  # so far

    def number(self, count: int) -> int:
        self.choices += 1
        return self._below(count) if count > 1 else 0

    def rarely(self, one_in: int) -> bool:
        return self.number(one_in) == one_in - 1

    def mostly(self, except_one_in: int) -> bool:
        return self.number(except_one_in) > 0

    def pick(self, choices: Sequence[T]) -> T:
        return choices[self.number(len(choices))]

    def size(self, most: int) -> int:
        return self.pick(sizes_up_to(most))

    def times(self, least: int, most: int) -> range:
        return range(least + self.number(most - least + 1))

    def distinct(self, choices: Sequence[T], least: int, most: int) -> list[T]:
        """From `least` to `most` of the choices, in any order."""
        left = list(choices)
        return [left.pop(self.number(len(left))) for _ in self.times(least, min(most, len(left)))]
