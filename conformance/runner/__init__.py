"""Playing one scenario on a target: tables to play on, the steps with their retries, and the checks of stored state."""

from .outcome import Outcome, Sighting
from .patience import Pace
from .session import Session

__all__ = ["Outcome", "Pace", "Session", "Sighting"]
