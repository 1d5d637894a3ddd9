"""Reaching a target: its addresses, its process, and signed, bounded HTTP."""

from .endings import NoVerdict, Stopped
from .target import Target

__all__ = ["NoVerdict", "Stopped", "Target"]
