"""What to try: Hypothesis strategies for valid and invalid scenarios, and the fixed sweep of every boundary."""

from importlib import import_module
from typing import TYPE_CHECKING

from .names import Names
from .scenario import Scenario, Step
from .sweep import sweep

if TYPE_CHECKING:
    from .explore import invalid_scenarios, scenarios, valid_scenarios
    from .items import attributes, values
    from .sampling import sample

__all__ = [
    "Names", "Scenario", "Step", "attributes", "invalid_scenarios", "sample", "scenarios", "sweep", "valid_scenarios",
    "values",
]  # fmt: skip


def __getattr__(name: str) -> object:
    """Hypothesis is slow to import, and neither the sweep nor a saved case needs it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = {"attributes": ".items", "values": ".items", "sample": ".sampling"}.get(name, ".explore")
    return getattr(import_module(module, __name__), name)
