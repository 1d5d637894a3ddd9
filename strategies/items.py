"""Strategies for attribute values and items. They are built once, with a fixed depth, to keep drawing cheap."""

from base64 import b64encode
from functools import cache

from hypothesis import strategies as st

from ..reference.apis import Api
from ..reference.items.values import Item, Value
from .palette import NAMES, values_of

_CHARACTERS = "abAB01 .#|\"\\'%\0\néß日🐢"


def _decimal(sign: str, digits: int, scale: int) -> str:
    whole, fraction = divmod(digits, 10**scale)
    return f"{sign * bool(digits)}{whole}.{fraction:0{scale}}".rstrip("0").rstrip(".")


def texts() -> st.SearchStrategy[str]:
    # Not st.text, which first builds a table of all Unicode and caches it in the working directory.
    return st.lists(st.sampled_from(_CHARACTERS), min_size=1, max_size=5).map("".join)


def numbers(api: Api = "2012-08-10") -> st.SearchStrategy[str]:
    """In their normal spelling. AppSync's are short, since its precision is not documented."""
    digits, scale = {"appsync": (10**8, 4), "2011-12-05": (10**37, 36)}.get(api, (10**38, 40))
    return st.builds(_decimal, st.sampled_from(["", "-"]), st.integers(0, digits - 1), st.integers(1, scale))


@cache
def values(api: Api = "2012-08-10") -> st.SearchStrategy[Value]:
    """Valid attribute values of every type that the API has."""
    binaries = st.binary(min_size=1, max_size=6).map(lambda data: b64encode(data).decode())
    scalars = {"S": texts(), "N": numbers(api), "B": binaries}
    palette = st.sampled_from(values_of(api))
    free = st.one_of([st.fixed_dictionaries({kind: content}) for kind, content in scalars.items()])
    sets = st.one_of(
        [
            st.fixed_dictionaries({f"{kind}S": st.lists(content, min_size=1, max_size=3, unique=True)})
            for kind, content in scalars.items()
        ]
    )
    choices: list[st.SearchStrategy[Value]] = [palette] * 5 + [free, free, sets]
    if api != "2011-12-05":
        inner = palette | _containers(palette)
        choices += [_containers(palette), _containers(inner)]
    return st.sampled_from(choices).flatmap(lambda choice: choice)


@cache
def attributes(api: Api = "2012-08-10") -> st.SearchStrategy[Item]:
    """An item without its key."""
    return st.lists(st.tuples(names(), values(api)), max_size=3).map(dict)


@cache
def names() -> st.SearchStrategy[str]:
    return st.sampled_from(["v", "w", "x"] * len(NAMES) + NAMES)


def _containers(element: st.SearchStrategy[Value]) -> st.SearchStrategy[Value]:
    lists = st.fixed_dictionaries({"L": st.lists(element, max_size=3)})
    return lists | st.fixed_dictionaries({"M": st.lists(st.tuples(names(), element), max_size=3).map(dict)})
