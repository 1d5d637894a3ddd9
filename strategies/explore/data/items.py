"""Drawing text, attribute values and items.

A large value is made from a few drawn parts and a count, since drawing each of its elements would take too long.
"""

from base64 import b64encode
from collections.abc import Callable
from functools import cache
from itertools import cycle, islice

from ....reference.apis import Api
from ....reference.items.values import Item, Value
from ...build import nest
from ...palette import EMPTIES, NAMES, OPERANDS, suits, values_of
from ...recipes import binary_of, repeat
from ...spelling import WORDS, names_around, strings_around
from ...tables import scalar
from ..chance import Chance, sizes_up_to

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
_OWN_NAMES = [mark + word for word in _OWN_WORDS for mark in _OWN_MARKS]
_WORDY_NAMES = [name for word in WORDS for name in [*names_around(word), f"a {word} b"]]
_WORDY_TEXTS = [text for word in WORDS for text in strings_around(word)]
_MANY_ELEMENTS, _MOST_ELEMENTS = 300, 1100
_MOST_CHARACTERS, _MOST_LEVELS = 2000, 26


def _often_largest(chance: Chance, most: int) -> int:
    """What breaks past some size breaks at the largest too."""
    return chance.pick(sizes_up_to(most) + [most] * 8)


def _text(chance: Chance) -> str:
    return "".join(chance.pick(_CHARACTERS) for _ in chance.times(1, 6))


def _number(chance: Chance, api: Api) -> str:
    """In its normal spelling. AppSync's are short, since its precision is not documented."""
    most_digits, most_places = {"appsync": (8, 4), "2011-12-05": (37, 36)}.get(api, (38, 40))
    choices = "9" if chance.rarely(32) else "0123456789"
    digits = int("".join(chance.pick(choices) for _ in range(chance.size(most_digits))))
    sign, places = chance.pick(["", "-"]) if digits else "", 1 + chance.number(most_places)
    whole, fraction = divmod(digits, 10**places)
    return f"{sign}{whole}.{fraction:0{places}}".rstrip("0").rstrip(".")


def content(chance: Chance, api: Api, kind: str) -> str:
    """Of a string, a number or a binary. None is empty, so they suit keys too."""
    if kind == "B":
        return b64encode(bytes(chance.number(256) for _ in chance.times(1, 6))).decode()
    return _text(chance) if kind == "S" else _number(chance, api)


def any_value(chance: Chance, api: Api) -> Value:
    """A valid one, of any type that the API has."""

    def known() -> Value:
        return chance.pick(values_of(api))

    def free() -> Value:
        return {(kind := chance.pick("SNB")): content(chance, api, kind)}

    def container(element: Callable[[], Value]) -> Value:
        if chance.rarely(2):
            return {"M": {_name(chance): element() for _ in chance.times(0, 3)}}
        return {"L": [element() for _ in chance.times(0, 3)]}

    containers = [] if api == "2011-12-05" else ["flat", "nested"]
    match chance.pick(["known"] * 4 + ["free", "free", "set", "wordy", *containers]):
        case "known":
            return known()
        case "free":
            return free()
        case "set":
            kind = chance.pick("SNB")
            return {f"{kind}S": list(dict.fromkeys(content(chance, api, kind) for _ in chance.times(1, 3)))}
        case "wordy":
            return {"S": chance.pick(_WORDY_TEXTS)}
        case "flat":
            return container(lambda: free() if chance.mostly(4) else known())
        case _:
            return container(lambda: container(known) if chance.mostly(3) else known())


def large_value(chance: Chance, api: Api) -> Value:
    """Long, wide or deep, and none over about 20 KB."""
    count = chance.pick([*sizes_up_to(_MANY_ELEMENTS), *[_MANY_ELEMENTS] * 7, _MOST_ELEMENTS])
    containers = [] if api == "2011-12-05" else ["L", "L", "M", "deep"]
    match shape := chance.pick(["long", "long member", "SS", "NS", "BS", *containers]):
        case "long":
            return _long(chance)
        case "long member":
            return {f"{kind}S": [text] for kind, text in _long(chance).items()}
        case "L" | "M":
            members = wide([chance.pick(values_of(api)) for _ in chance.times(1, 3)], count)
            return {shape: members if shape == "M" else list(members.values())}
        case "deep":
            kinds = (chance.pick(["L", "M", "LM", "MML"]) * _MOST_LEVELS)[: _often_largest(chance, _MOST_LEVELS)]
            return nest(_long(chance) if chance.mostly(3) else chance.pick(values_of(api)), kinds)
        case _:
            return wide_set(shape[0], count)


def _long(chance: Chance) -> Value:
    count = _often_largest(chance, _MOST_CHARACTERS)
    if chance.rarely(2):
        return {"B": binary_of(count + 2)}
    ends = _text(chance)
    return {"S": ends + repeat(chance.pick("xé🐢"), count) + ends}


@cache
def leaves(api: Api) -> list[Value]:
    """Small values, of which half are what a careless test takes for nothing."""
    falsy: list[Value] = [*EMPTIES[:4], {"BOOL": False}, {"NULL": True}, {"N": "0"}]
    return [value for value in [*falsy * 6, *OPERANDS] if suits({"v": value}, api)]


def record(kinds: str, mark: str, leaf: Value) -> Value:
    """A document with leaves beside the way down at each level. Those with the same `kinds` have the same paths."""
    inner: Value = {"S": mark}
    for level, kind in enumerate(reversed(kinds)):
        members: Item = {"a": inner, "b": {"S": f"{mark}{level}"}, "n": {"N": str(level)}, "v": leaf}
        inner = {"M": members} if kind == "M" else {"L": list(members.values())}
    return inner


def wide(few: list[Value], count: int) -> Item:
    """So many attributes: distinct strings, and at the end these values."""
    return {f"e{serial}": value for serial, value in enumerate([*(scalar("S", n) for n in range(count)), *few])}


def wide_set(kind: str, count: int) -> Value:
    return {f"{kind}S": [scalar(kind, serial)[kind] for serial in range(count)]}


def attributes(chance: Chance, api: Api) -> Item:
    """An item without its key."""
    return {_name(chance): any_value(chance, api) for _ in chance.times(0, 3)}


def _name(chance: Chance) -> str:
    if not chance.rarely(3):
        return chance.pick("vwx")
    if chance.mostly(5) and chance.mostly(4):
        return chance.pick(chance.pick([NAMES, _OWN_NAMES, _WORDY_NAMES]))
    return chance.pick(["", "", "n" * 70, "n" * 230]) + _text(chance)
