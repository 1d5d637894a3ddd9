"""Long strings stay short in a scenario: "${ab*3}" stands for "ababab", anywhere in a value or a name."""

import re
from collections.abc import Callable
from functools import lru_cache

from ..reference.documents import Json, is_array, is_object

RECIPE = re.compile(r"\$\{([^*{}]{1,16})\*([0-9]{1,9})\}")
_RUN = re.compile(r"([^*{}$]{1,4}?)\1{31,}+")


def repeat(unit: str, count: int) -> str:
    return f"${{{unit}*{count}}}"


def text_of(size: int, character: str = "x") -> str:
    """A string of exactly `size` bytes of UTF-8, as much of it `character` as fits."""
    count, rest = divmod(size, len(character.encode()))
    return repeat(character, count) + "x" * rest


def binary_of(size: int) -> str:
    """Base64 for exactly `size` bytes."""
    count, rest = divmod(size, 3)
    return repeat("AQEB", count) + ("", "AQ==", "AQE=")[rest]


def expand(document: Json) -> Json:
    return map_strings(document, lambda text: _expanded(text) if "${" in text else text)


@lru_cache(maxsize=8)  # so that large items share their filler
def _expanded(text: str) -> str:
    return RECIPE.sub(lambda recipe: recipe[1] * int(recipe[2]), text)


def condense(document: Json) -> Json:
    """The inverse of expand, for showing and saving."""
    return map_strings(document, lambda text: _shortened(text) if len(text) > 60 else text)


@lru_cache(maxsize=16)  # large items repeat their filler, and reduction its items
def _shortened(text: str) -> str:
    return _RUN.sub(lambda run: repeat(run[1], len(run[0]) // len(run[1])), text)


def expanded_size(text: str) -> int:
    return len(text) + sum(len(unit.encode()) * int(count) for unit, count in RECIPE.findall(text))


def map_strings(document: Json, convert: Callable[[str], str]) -> Json:
    if isinstance(document, str):
        return convert(document)
    if is_object(document):
        return {convert(name): map_strings(value, convert) for name, value in document.items()}
    return [map_strings(element, convert) for element in document] if is_array(document) else document
