"""Playing one scenario on a target: tables to play on, the steps with their retries, and the checks of stored state."""

from .outcome import Outcome, Sighting
from .session import PlayOptions, Session

__all__ = ["Outcome", "PlayOptions", "Session", "Sighting"]
