"""Playing one scenario on a target: tables to play on, the steps with their retries, and the checks of stored state."""

from .outcome import Outcome, Sighting
from .session import Manner, Session

__all__ = ["Manner", "Outcome", "Session", "Sighting"]
