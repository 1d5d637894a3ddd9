"""What to try: Hypothesis strategies for valid and invalid scenarios, and the fixed sweep of every boundary."""

from .explore import invalid_scenarios, sample, scenarios, valid_scenarios
from .names import Names
from .scenario import Scenario, Step
from .sweep import sweep
from .values import attributes, values

__all__ = [
    "Names", "Scenario", "Step", "attributes", "invalid_scenarios", "sample", "scenarios", "sweep", "valid_scenarios",
    "values",
]  # fmt: skip
