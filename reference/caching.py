"""Remembering what was worked out of a text. The same names, numbers and keys come again and again."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

T = TypeVar("T")

_LONGEST, _KEPT = 200, 4096  # so that memory stays flat whatever is sent


def cached_if_short(work: Callable[[str], T]) -> Callable[[str], T]:
    """Its results are shared, and must not be changed."""
    cached = lru_cache(_KEPT)(work)

    @wraps(work)
    def either(text: str) -> T:
        return cached(text) if len(text) <= _LONGEST else work(text)

    return either
