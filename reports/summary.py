"""The old place of `render.summary`."""

from .render.summary import remarks, scores

__all__ = ["remarks", "scores"]
