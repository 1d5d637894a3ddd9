"""What to try: Hypothesis strategies for valid and invalid scenarios, and the fixed sweep of every boundary."""

from importlib import import_module
from typing import TYPE_CHECKING

from .names import Names
from .scenario import Scenario, Step
from .sweep import sweep

if TYPE_CHECKING:
    from .drawn import attributes, invalid_scenarios, sample, scenarios, valid_scenarios, values

__all__ = [
    "Names", "Scenario", "Step", "attributes", "invalid_scenarios", "sample", "scenarios", "sweep", "valid_scenarios",
    "values",
]  # fmt: skip


def __getattr__(name: str) -> object:
    """Hypothesis is slow to import, and a run does not need it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".drawn", __name__), name)
