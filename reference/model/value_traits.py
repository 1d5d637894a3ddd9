"""What is special about names and values."""

import re
from collections.abc import Iterator
from decimal import Decimal

from ..documents import Json
from ..numbers import normalise, parse
from ..values import SETS, TYPE_NAMES, Item, descend
from .batch import Trait, Traits

LONG = 200
JAVASCRIPT_NAMES = {"__proto__", "constructor", "toString", "hasOwnProperty", "valueOf", "length"}
_PLAIN_TEXT = re.compile(r"[A-Za-z][A-Za-z0-9]*")
# The first that matches describes a text.
_TEXTS = {
    "control-character": re.compile(r"[\x00-\x1f\x7f]"),
    "astral": re.compile(r"[\U00010000-\U0010ffff]"),
    "non-ascii": re.compile(r"[^\x00-\x7f]"),
    "padded": re.compile(r"\A | \Z"),
    "numeric": re.compile(r"\A[-+.0-9]+(e[0-9]+)?\Z"),
    "punctuated": re.compile(r"[^A-Za-z0-9]"),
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
            found.add(Trait(TYPE_NAMES[kind], _SIZE_RULES[kind]))
        texts = content if kind == "SS" else [content] if kind == "S" else []
        if not all(text.isascii() for text in [name or "", *texts]):
            found.add(Trait("multibyte", "size.string"))
    return frozenset(found)


def value_traits(item: Item, keys: bool = False) -> Iterator[Trait]:
    for name, kind, content, level in descend(item):
        if name is not None and (name in JAVASCRIPT_NAMES or name in TYPE_NAMES or not _PLAIN_TEXT.fullmatch(name)):
            yield _of_name(name)
        if name and len(name) > LONG:
            yield Trait("long-name", "value.name-long")
        if level > 8:
            yield Trait("deep", "value.depth")
        if kind != "S" and not keys:
            yield Trait(TYPE_NAMES[kind], "value.round-trip")
        yield from _of_content(kind, content)


def _of_name(name: str) -> Trait:
    if name in JAVASCRIPT_NAMES or name in TYPE_NAMES:
        return Trait("type-as-name" if name in TYPE_NAMES else "javascript-name", "value.round-trip")
    return Trait(f"{_describe(name) or 'numeric'}-name", "value.round-trip")


def _describe(text: str) -> str:
    return next((tag for tag, pattern in _TEXTS.items() if pattern.search(text)), "")


def _of_content(kind: str, content: Json) -> Iterator[Trait]:
    if kind in ("BOOL", "NULL"):
        if not content:
            yield Trait("false", "value.round-trip")
    elif not content:
        yield Trait(f"empty-{TYPE_NAMES[kind]}", "value.empty-allowed")
    elif kind in SETS:
        for element in content:
            yield from _of_content(SETS[kind], element)
    elif kind == "L" and len(set(map(str, content))) < len(content):
        yield Trait("repeats-in-list", "value.round-trip")
    elif kind == "S" and not _PLAIN_TEXT.fullmatch(content) and (tag := _describe(content)):
        yield Trait(f"{tag}-text", "value.round-trip")
    elif kind == "N":
        yield from _of_number(content)


def _of_number(text: str) -> Iterator[Trait]:
    number = parse(text)
    if not text.isascii():
        yield Trait("foreign-digit", "number.unicode-digit")
    elif not number.digits and abs(Decimal(text).adjusted()) > 38:
        yield Trait("zero-with-exponent", "number.zero-exponent")
    elif text.startswith("+"):
        yield Trait("plus-sign", "number.syntax")
    elif re.search(r"(?<!\d)\.|\.(?!\d)", text):
        yield Trait("bare-point", "number.syntax")
    elif "e" in text.lower():
        yield Trait("exponent", "number.syntax")
    elif text != normalise(text):
        yield Trait("spare-zeros", "number.normalise")
    if len(number.digits) > 15:
        yield Trait("many-digits", "number.precision")
    if number.digits and abs(number.magnitude) > 38:
        yield Trait("extreme-magnitude", "number.range")
    if number.digits and (number.negative or len(number.digits) > number.magnitude):
        yield Trait("negative" if number.negative else "fraction", "value.round-trip")
    if not number.digits:
        yield Trait("zero", "value.round-trip")
