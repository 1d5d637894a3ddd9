"""A proxy that judges an application's own traffic, and can give it the setbacks that AWS may."""

from .session import Trial, Watch

__all__ = ["Trial", "Watch"]
