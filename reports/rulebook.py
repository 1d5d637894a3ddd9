"""The old place of `render.rulebook`."""

from .render.rulebook import listing

__all__ = ["listing"]
