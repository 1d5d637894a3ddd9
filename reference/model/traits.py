"""What is special about a request. Traits count a rule as exercised, and take the blame when a valid request fails."""

import re
from collections.abc import Iterator
from decimal import Decimal

from ..apis import KB, MAX_KEY_BYTES, MAX_KEYS, MAX_WRITES
from ..documents import Json, Path
from ..numbers import normalise, parse
from ..projection import PLACEHOLDER, project
from ..rules import holds
from ..sizes import item_size, scalar_size, utf8_length
from ..tables import Contents, State
from ..values import SETS, TYPE_NAMES, Item, descend
from .batch import Batch, Entry, Part, Trait, Traits
from .lookalikes import likenesses

_LARGE = 32 * KB
_LONG = 200
_JAVASCRIPT_NAMES = {"__proto__", "constructor", "toString", "hasOwnProperty", "valueOf", "length"}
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


def traits_of(batch: Batch, state: State) -> Traits:
    found = batch.traits | set(_of_counts(batch))
    distinct = "get.distinct-keys" if batch.reads else "write.distinct-keys"
    found.update(Trait(likeness, distinct) for likeness in likenesses(batch, state))
    for part in batch.parts:
        contents = state[part.name]
        found.update(_of_selection(part, contents) if batch.reads else _of_table(part))
        for entry in part.entries:
            found.update(_of_key(entry, part, "get" if batch.reads else "write"))
            stored = contents.items.get(entry.key)
            found.update(_of_read(stored) if batch.reads else _of_write(entry, stored, part))
    # Where a trait's own rule does not hold, the trait still describes the request.
    return frozenset(trait if not trait.rule or holds(trait.rule, batch.api) else Trait(trait.tag) for trait in found)


def size_traits(item: Item) -> Traits:
    """Whatever is weighed in another way than by counting characters."""
    found: set[Trait] = set()
    for name, kind, content, _ in descend(item):
        if kind in _SIZE_RULES:
            found.add(Trait(TYPE_NAMES[kind], _SIZE_RULES[kind]))
        if not (name or "").isascii() or (kind in ("S", "SS") and not "".join(content).isascii()):
            found.add(Trait("multibyte", "size.string"))
    return frozenset(found)


def _of_counts(batch: Batch) -> Iterator[Trait]:
    counts = [len(part.entries) for part in batch.parts]
    limit, per_table, total = (
        (MAX_KEYS, "get.max-keys-table", "get.max-keys-total")
        if batch.reads
        else (MAX_WRITES, "write.count-per-table", "write.count-total")
    )
    if sum(counts) >= limit:
        yield Trait("full-batch", per_table if limit in counts else total)
    if batch.reads and batch.invalid:
        yield Trait("read")
    if sum(counts) > 1:
        yield Trait("several-items")
    if len(counts) > 1:
        yield Trait("several-tables", "appsync.scope")
    if batch.capacity != "NONE" and batch.api == "2012-08-10":
        yield Trait(f"asking-{batch.capacity.lower()}", "get.capacity-shape" if batch.reads else "capacity.shape")
    if batch.options.get("ReturnItemCollectionMetrics") == "SIZE":
        yield Trait("asking-size", "metrics.size")


def _of_table(part: Part) -> Iterator[Trait]:
    for index in part.table.indexes:
        yield Trait("indexed")
        for item in filter(None, (entry.item for entry in part.entries)):
            if part.table.entry(index, item) is None:
                yield Trait("absent-index-key", "write.index-sparse")
            elif index.local and item_size(item).bytes > _LARGE:
                yield Trait("large-with-local-index", "size.lsi")
            if any(
                _is_long(item.get(name, {}).get(kind)) for name, kind in index.key if (name, kind) not in part.table.key
            ):
                yield Trait("long-index-key", "write.index-key-size")


def _is_long(text: str | None) -> bool:
    return text is not None and len(text) > _LONG


def _of_key(entry: Entry, part: Part, area: str) -> Iterator[Trait]:
    for position, (name, kind) in enumerate(part.table.key):
        text = entry.sent[name][kind]
        if position:
            yield Trait("range-key")
        if kind != "S":
            yield Trait(f"{TYPE_NAMES[kind]}-key")
        if kind == "N" and text != entry.key[position]:
            yield Trait("respelled-key", f"{area}.number-key")
        if scalar_size(kind, text).bytes > MAX_KEY_BYTES[position] // 8:
            yield Trait("long-key", f"{area}.key-size")
    yield from _of_values({name: entry.sent[name] for name, _ in part.table.key}, keys=True)


def _of_write(entry: Entry, stored: Item | None, part: Part) -> Iterator[Trait]:
    if entry.item is None:
        yield Trait("delete")
        if stored is None:
            yield Trait("absent-item", "write.delete-missing")
        return
    if stored is not None:
        yield Trait("overwrite", "write.put-replaces")
    keys = dict(part.table.key)
    yield from _of_values({name: value for name, value in entry.sent.items() if name not in keys})
    if item_size(entry.item).bytes > _LARGE:
        yield Trait("large-item", "size.item-limit")
        yield from size_traits(entry.item)


def _of_read(stored: Item | None) -> Iterator[Trait]:
    yield from _of_values(stored) if stored else [Trait("absent-item", "get.missing-item")]


def _of_values(item: Item, keys: bool = False) -> Iterator[Trait]:
    for name, kind, content, level in descend(item):
        if name is not None and (name in _JAVASCRIPT_NAMES or name in TYPE_NAMES or not _PLAIN_TEXT.fullmatch(name)):
            yield _of_name(name)
        if name and len(name) > _LONG:
            yield Trait("long-name", "value.name-long")
        if level > 8:
            yield Trait("deep", "value.depth")
        if kind != "S" and not keys:
            yield Trait(TYPE_NAMES[kind], "value.round-trip")
        yield from _of_content(kind, content)


def _of_name(name: str) -> Trait:
    if name in _JAVASCRIPT_NAMES or name in TYPE_NAMES:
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


def _of_selection(part: Part, contents: Contents) -> Iterator[Trait]:
    found = [contents.items[entry.key] for entry in part.entries if entry.key in contents.items]
    if sum(item_size(item).bytes for item in found) > 512 * KB:
        yield Trait("large-answer", "get.response-size")
    if part.paths is None:
        return
    if any(not project(item, part.paths) for item in found):
        yield Trait("nothing-selected", "get.projection-no-match")
    if any(isinstance(step, str) and utf8_length(step) > 4 * KB for path in part.paths for step in path):
        yield Trait("long-name", "get.name-size")
    legacy = "ProjectionExpression" not in part.options
    if any(step in _JAVASCRIPT_NAMES for path in part.paths for step in path):
        yield Trait("selecting-javascript-name", "get.attributes-to-get" if legacy else "get.names-literal")
    elif any(isinstance(step, str) and re.search(r"[.\[]", step) for path in part.paths for step in path):
        yield Trait("selecting-path-like-name", "get.attributes-to-get" if legacy else "get.names-literal")
    if legacy:
        yield Trait("attributes-to-get", "get.attributes-to-get")
        return
    yield Trait("projection", "get.projection")
    yield from _of_expression(part.options["ProjectionExpression"], part.paths)
    if any(not project(item, [path]) for item in found[:5] for path in part.paths if len(path) > 1 and path[0] in item):
        yield Trait("dead-end", "get.projection-no-match")


def _of_expression(expression: str, paths: list[Path]) -> Iterator[Trait]:
    if len(expression) > KB:
        yield Trait("long-expression", "get.projection-size")
    if re.search(r"^ | $| ,|  ", expression):
        yield Trait("spaces", "get.projection-syntax")
    for placeholder in PLACEHOLDER.findall(expression):
        yield Trait("placeholder", "get.names-literal")
        if len(placeholder) > _LONG:
            yield Trait("long-placeholder", "get.names-key-size")
    for path in paths:
        if len(path) > 8:
            yield Trait("long-path", "get.projection-depth")
        for step in path[1:]:
            yield (
                Trait("nested-path", "get.projection-nested")
                if isinstance(step, str)
                else Trait("list-index", "get.projection-list")
            )
            if isinstance(step, int) and step > 99:
                yield Trait("high-index", "get.projection-index-range")
