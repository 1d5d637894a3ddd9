"""Reaching a target: its addresses, its process, and signed, bounded HTTP."""

from .target import NoVerdict, Stopped, Target

__all__ = ["NoVerdict", "Stopped", "Target"]
