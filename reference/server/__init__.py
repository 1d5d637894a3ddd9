"""The bundled server: the model's rules, executed over a store in memory."""

from .chaos import Chaos
from .hosting import Server
from .service import Service

__all__ = ["Chaos", "Server", "Service"]
