"""What is special about names and values."""

import re
from collections.abc import Iterator
from decimal import Decimal

from ...caching import cached_if_short
from ...documents import Json
from ...items.numbers import normalise, parse
from ...items.values import SETS, TYPE_NAMES, Item, descend
from .. import traits
from . import Kind, Trait, Traits

LONG = 200
JAVASCRIPT_NAMES = {"__proto__", "constructor", "toString", "hasOwnProperty", "valueOf", "length"}
_PLAIN_TEXT = re.compile(r"[A-Za-z][A-Za-z0-9]*")
_NUMERIC_TEXT = re.compile(r"[-+.0-9]+(e[0-9]+)?")
# No character counts for two of these. So a text that loses characters loses traits, and the one that matters is left.
_TEXTS = {
    "control-character": re.compile(r"[\x00-\x1f\x7f]"),
    "astral": re.compile(r"[\U00010000-\U0010ffff]"),
    "non-ascii": re.compile(r"[\x80-\uffff]"),
    "padded": re.compile(r"\A | \Z"),
    "punctuated": re.compile(r"[!-/:-@\[-`{-~]|[^ ] +[^ ]"),
}
_MANIFOLD = ("L", "M", "N", "BOOL")  # what these hold has traits of its own
_OF_TYPE = {
    kind: Trait(tag, "value.round-trip", Kind.TYPE if kind in _MANIFOLD else Kind.VALUE)
    for kind, tag in TYPE_NAMES.items()
}
_SIZE_RULES = {
    "B": "size.binary", "N": "size.number", "BOOL": "size.bool-null", "NULL": "size.bool-null",
    "L": "size.list-map", "M": "size.list-map", "SS": "size.set", "NS": "size.set", "BS": "size.set",
}  # fmt: skip


def size_traits(item: Item) -> Traits:
    """Whatever is weighed in another way than by counting characters."""
    found: set[Trait] = set()
    for name, kind, content, _ in descend(item):
        if kind in _SIZE_RULES:
            found.add(Trait(TYPE_NAMES[kind], _SIZE_RULES[kind], Kind.LIMIT))
        texts = content if kind == "SS" else [content] if kind == "S" else []
        if not all(text.isascii() for text in [name or "", *texts]):
            found.add(traits.MULTIBYTE)
    return frozenset(found)


def value_traits(item: Item, keys: bool = False) -> Iterator[Trait]:
    for name, kind, content, level in descend(item):
        if name is not None:
            yield from _of_name(name)
        if level > 8:
            yield traits.DEEP
        if kind != "S" and not keys:
            yield _OF_TYPE[kind]
        yield from _of_content(kind, content)


@cached_if_short
def _of_name(name: str) -> list[Trait]:
    if name in JAVASCRIPT_NAMES or name in TYPE_NAMES:
        return [traits.TYPE_AS_NAME if name in TYPE_NAMES else traits.JAVASCRIPT_NAME]
    oddities = [] if _PLAIN_TEXT.fullmatch(name) else _describe(name) or ["numeric"]
    found = [Trait(f"{tag}-name", "value.round-trip", Kind.VALUE) for tag in oddities]
    return [*found, traits.LONG_NAME] if len(name) > LONG else found


@cached_if_short
def _of_text(text: str) -> list[Trait]:
    oddities = [] if _PLAIN_TEXT.fullmatch(text) else _describe(text)
    return [Trait(f"{tag}-text", "value.round-trip", Kind.VALUE) for tag in oddities]


def _describe(text: str) -> list[str]:
    if _NUMERIC_TEXT.fullmatch(text):
        return ["numeric"]
    return [tag for tag, pattern in _TEXTS.items() if pattern.search(text)]


def _of_content(kind: str, content: Json) -> Iterator[Trait]:
    if kind in ("BOOL", "NULL"):
        if not content:
            yield traits.FALSE
    elif not content:
        yield Trait(f"empty-{TYPE_NAMES[kind]}", "value.empty-allowed", Kind.ODDITY)
    elif kind in SETS:
        for element in content:
            yield from _of_content(SETS[kind], element)
    elif kind == "L" and len(set(map(str, content))) < len(content):
        yield traits.REPEATS_IN_LIST
    elif kind == "S":
        yield from _of_text(content)
    elif kind == "N":
        yield from _of_number(content)


@cached_if_short
def _of_number(text: str) -> list[Trait]:
    return list(_number_traits(text))


def _number_traits(text: str) -> Iterator[Trait]:
    number = parse(text)
    if not text.isascii():
        yield traits.FOREIGN_DIGIT
    elif not number.digits and abs(Decimal(text).adjusted()) > 38:
        yield traits.ZERO_WITH_EXPONENT
    elif text.startswith("+"):
        yield traits.PLUS_SIGN
    elif re.search(r"(?<!\d)\.|\.(?!\d)", text):
        yield traits.BARE_POINT
    elif "e" in text.lower():
        yield traits.EXPONENT
    elif text != normalise(text):
        yield traits.SPARE_ZEROS
    if len(number.digits) > 15:
        yield traits.MANY_DIGITS
    if number.digits and abs(number.magnitude) > 38:
        yield traits.EXTREME_MAGNITUDE
    if number.digits and (number.negative or len(number.digits) > number.magnitude):
        yield traits.NEGATIVE if number.negative else traits.FRACTION
    if not number.digits:
        yield traits.ZERO
