"""Strategies for text, attribute values and items. Each is built once, to keep drawing cheap.

A large value is made from a few drawn parts and a count, since drawing each of its elements would take too long.
"""

from base64 import b64encode
from functools import cache
from itertools import cycle, islice

from hypothesis import strategies as st

from ....reference.apis import Api
from ....reference.items.values import Item, Value
from ...build import nest
from ...palette import EMPTIES, NAMES, OPERANDS, suits, values_of
from ...recipes import binary_of, repeat
from ...spelling import WORDS, names_around, strings_around
from ...tables import scalar

# First and last code points: letters, all of ASCII, and one block for each way in which text can be mishandled.
_BLOCKS = [
    (0x61, 0x7A), (0x20, 0x7E), (0x20, 0x2F), (0x00, 0x1F), (0x7F, 0xFF), (0x130, 0x131), (0x300, 0x30F),
    (0x5D0, 0x5EA), (0x2000, 0x202F), (0x65E5, 0x65FF), (0xFF01, 0xFF5E), (0xFFFD, 0xFFFF), (0x1F400, 0x1F43F),
]  # fmt: skip
_CHARACTERS = [chr(point) for first, last in _BLOCKS for point in islice(cycle(range(first, last + 1)), 95)]
# What an implementation may call its own columns and fields, and the marks that it may put before them.
_OWN_WORDS = [
    "id", "key", "attrs", "attributes", "data", "value", "item", "json", "hash", "range", "table", "rowid", "version",
    "type", "meta", "ttl", "size",
]  # fmt: skip
_OWN_MARKS = ["", "_", "__", ":", "#", "$"]
_MANY_ELEMENTS, _MOST_ELEMENTS = 300, 1100
_MOST_CHARACTERS, _MOST_LEVELS = 2000, 26


def sizes_up_to(most: int) -> list[int]:
    """Each about a third more than the last, so that small and large ones are equally likely by magnitude."""
    return sorted({min(round(1.3**power), most) for power in range(most.bit_length() * 3)} | {most})


@cache
def sizes(most: int) -> st.SearchStrategy[int]:
    return st.sampled_from(sizes_up_to(most))


def _often_largest(most: int) -> st.SearchStrategy[int]:
    """What breaks past some size breaks at the largest too."""
    return st.sampled_from(sizes_up_to(most) + [most] * 8)


@cache
def texts() -> st.SearchStrategy[str]:
    # Not st.text, which first builds a table of all Unicode and caches it in the working directory.
    return st.lists(st.sampled_from(_CHARACTERS), min_size=1, max_size=6).map("".join)


def _decimal(sign: str, digits: int, scale: int) -> str:
    whole, fraction = divmod(digits, 10**scale)
    return f"{sign if digits else ''}{whole}.{fraction:0{scale}}".rstrip("0").rstrip(".")


def numbers(api: Api = "2012-08-10") -> st.SearchStrategy[str]:
    """In their normal spelling. AppSync's are short, since its precision is not documented."""
    digits, scale = {"appsync": (10**8, 4), "2011-12-05": (10**37, 36)}.get(api, (10**38, 40))
    return st.builds(_decimal, st.sampled_from(["", "-"]), st.integers(0, digits - 1), st.integers(1, scale))


@cache
def scalars(api: Api, kind: str) -> st.SearchStrategy[str]:
    """None is empty, so they suit keys too."""
    binaries = st.binary(min_size=1, max_size=6).map(lambda data: b64encode(data).decode())
    return {"S": texts(), "N": numbers(api), "B": binaries}[kind]


@cache
def values(api: Api = "2012-08-10") -> st.SearchStrategy[Value]:
    """Valid attribute values of every type that the API has."""
    palette = st.sampled_from(values_of(api))
    free = st.one_of([st.fixed_dictionaries({kind: scalars(api, kind)}) for kind in "SNB"])
    members = {kind: st.lists(scalars(api, kind), min_size=1, max_size=3, unique=True) for kind in "SNB"}
    sets = st.one_of([st.fixed_dictionaries({f"{kind}S": content}) for kind, content in members.items()])
    wordy = st.fixed_dictionaries({"S": st.sampled_from([text for word in WORDS for text in strings_around(word)])})
    choices: list[st.SearchStrategy[Value]] = [palette] * 4 + [free, free, sets, wordy]
    if api != "2011-12-05":
        choices += [_containers(palette | free), _containers(palette | _containers(palette))]
    return st.sampled_from(choices).flatmap(lambda choice: choice)


@cache
def large_values(api: Api = "2012-08-10") -> st.SearchStrategy[Value]:
    """Long, wide or deep, and none over about 20 KB."""
    counts = st.sampled_from([*sizes_up_to(_MANY_ELEMENTS), *[_MANY_ELEMENTS] * 7, _MOST_ELEMENTS])
    few = st.lists(st.sampled_from(values_of(api)), min_size=1, max_size=3)
    long = st.one_of(
        st.builds(_long_string, texts(), st.sampled_from("xé🐢"), _often_largest(_MOST_CHARACTERS)),
        _often_largest(_MOST_CHARACTERS).map(lambda size: {"B": binary_of(size + 2)}),
    )
    choices = [
        long,
        long.map(lambda value: {f"{kind}S": [text] for kind, text in value.items()}),
        *(st.builds(wide_set, st.just(kind), counts) for kind in "SNB"),
    ]
    if api != "2011-12-05":
        levels = _often_largest(_MOST_LEVELS)
        choices += [
            *[st.builds(wide, few, counts).map(lambda members: {"L": list(members.values())})] * 2,
            st.builds(wide, few, counts).map(lambda members: {"M": members}),
            st.builds(_deep, st.sampled_from(values_of(api)) | long, st.sampled_from(["L", "M", "LM", "MML"]), levels),
        ]
    return st.sampled_from(choices).flatmap(lambda choice: choice)


@cache
def leaves(api: Api) -> list[Value]:
    """Small values, of which half are what a careless test takes for nothing."""
    falsy: list[Value] = [*EMPTIES[:4], {"BOOL": False}, {"NULL": True}, {"N": "0"}]
    return [value for value in [*falsy * 6, *OPERANDS] if suits({"v": value}, api)]


def record(kinds: str, mark: str, leaf: Value) -> Value:
    """A document with leaves beside the way down at each level. Those with the same `kinds` have the same paths."""
    value: Value = {"S": mark}
    for level, kind in enumerate(reversed(kinds)):
        members: Item = {"a": value, "b": {"S": f"{mark}{level}"}, "n": {"N": str(level)}, "v": leaf}
        value = {"M": members} if kind == "M" else {"L": list(members.values())}
    return value


def wide(few: list[Value], count: int) -> Item:
    """So many attributes: distinct strings, and at the end these values."""
    return {f"e{serial}": value for serial, value in enumerate([*(scalar("S", n) for n in range(count)), *few])}


def _long_string(ends: str, middle: str, count: int) -> Value:
    return {"S": ends + repeat(middle, count) + ends}


def wide_set(kind: str, count: int) -> Value:
    return {f"{kind}S": [scalar(kind, serial)[kind] for serial in range(count)]}


def _deep(leaf: Value, kinds: str, levels: int) -> Value:
    return nest(leaf, (kinds * levels)[:levels])


@cache
def attributes(api: Api = "2012-08-10") -> st.SearchStrategy[Item]:
    """An item without its key."""
    return st.lists(st.tuples(names(), values(api)), max_size=3).map(dict)


@cache
def names() -> st.SearchStrategy[str]:
    plain = st.sampled_from("vwx")
    return st.sampled_from([plain] * 6 + [odd_names()] * 3).flatmap(lambda choice: choice)


@cache
def odd_names() -> st.SearchStrategy[str]:
    own = [mark + word for word in _OWN_WORDS for mark in _OWN_MARKS]
    long = st.builds(str.__add__, st.sampled_from(["n" * 70, "n" * 230]), texts())
    wordy = [name for word in WORDS for name in [*names_around(word), f"a {word} b"]]
    return st.one_of(st.sampled_from(NAMES), st.sampled_from(own), st.sampled_from(wordy), texts(), long)


def _containers(element: st.SearchStrategy[Value]) -> st.SearchStrategy[Value]:
    lists = st.fixed_dictionaries({"L": st.lists(element, max_size=3)})
    return lists | st.fixed_dictionaries({"M": st.lists(st.tuples(names(), element), max_size=3).map(dict)})
