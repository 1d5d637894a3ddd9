"""How long a search may take. It is counted in work, so that a verdict does not depend on the machine."""

from collections.abc import Callable
from dataclasses import dataclass


class Undecided(Exception):
    """The budget ran out. That is neither a pass nor a finding."""


def never_stop() -> None:
    pass


@dataclass
class Budget:
    """A unit is one look at an event. A million take about a second."""

    left: int
    raise_if_stopped: Callable[[], object] = never_stop
    whole: "Budget | None" = None

    def spend(self, units: int) -> None:
        self.raise_if_stopped()
        if self.whole:
            self.whole.spend(units)
        self.left -= units
        if self.left < 0:
            raise Undecided

    def part(self, units: int) -> "Budget":
        """It is used up after so many units, or when this one is."""
        return Budget(units, whole=self)
