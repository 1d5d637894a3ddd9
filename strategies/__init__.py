"""What to try: Hypothesis strategies for valid and invalid scenarios, and the fixed sweep of every boundary."""

from importlib import import_module
from typing import TYPE_CHECKING

from .names import Names
from .scenario import Scenario, Step
from .sweep import sweep

if TYPE_CHECKING:
    from .explore.data.items import attributes, values
    from .explore.sampling import sample
    from .explore.sequences import invalid_scenarios, scenarios, valid_scenarios

__all__ = [
    "Names", "Scenario", "Step", "attributes", "invalid_scenarios", "sample", "scenarios", "sweep", "valid_scenarios",
    "values",
]  # fmt: skip


def __getattr__(name: str) -> object:
    """Hypothesis is slow to import, and neither the sweep nor a saved case needs it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = {"attributes": "data.items", "values": "data.items", "sample": "sampling"}.get(name, "sequences")
    return getattr(import_module(f".explore.{module}", __name__), name)
