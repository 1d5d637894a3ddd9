"""What is special about a request. Traits count a rule as exercised, and take the blame when a valid request fails."""

import re
from collections.abc import Iterator

from ..apis import KB, MAX_KEY_BYTES, MAX_KEYS, MAX_WRITES
from ..documents import Path
from ..projection import PLACEHOLDER, project
from ..sizes import item_size, scalar_bytes, utf8_length
from ..tables import Contents, State
from ..values import TYPE_NAMES, Item
from .batch import Batch, Entry, Part, Trait, Traits, in_force
from .lookalikes import likenesses
from .value_traits import JAVASCRIPT_NAMES, LONG, size_traits, value_traits

_LARGE = 32 * KB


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
    return in_force(found, batch.api)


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
    return text is not None and len(text) > LONG


def _of_key(entry: Entry, part: Part, area: str) -> Iterator[Trait]:
    for position, (name, kind) in enumerate(part.table.key):
        text = entry.sent[name][kind]
        if position:
            yield Trait("range-key")
        if kind != "S":
            yield Trait(f"{TYPE_NAMES[kind]}-key")
        if kind == "N" and text != entry.key[position]:
            yield Trait("respelled-key", f"{area}.number-key")
        if scalar_bytes(kind, text) > MAX_KEY_BYTES[position] // 8:
            yield Trait("long-key", f"{area}.key-size")
    yield from value_traits({name: entry.sent[name] for name, _ in part.table.key}, keys=True)


def _of_write(entry: Entry, stored: Item | None, part: Part) -> Iterator[Trait]:
    if entry.item is None:
        yield Trait("delete")
        if stored is None:
            yield Trait("absent-item", "write.delete-missing")
        return
    if stored is not None:
        yield Trait("overwrite", "write.put-replaces")
    keys = dict(part.table.key)
    yield from value_traits({name: value for name, value in entry.sent.items() if name not in keys})
    if item_size(entry.item).bytes > _LARGE:
        yield Trait("large-item", "size.item-limit")
        yield from size_traits(entry.item)


def _of_read(stored: Item | None) -> Iterator[Trait]:
    yield from value_traits(stored) if stored else [Trait("absent-item", "get.missing-item")]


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
    naming = "get.attributes-to-get" if legacy else "get.names-literal"
    if any(step in JAVASCRIPT_NAMES for path in part.paths for step in path):
        yield Trait("selecting-javascript-name", naming)
    if any(isinstance(step, str) and re.search(r"[.\[]", step) for path in part.paths for step in path):
        yield Trait("selecting-path-like-name", naming)
    if legacy:
        yield Trait("attributes-to-get", "get.attributes-to-get")
        return
    yield Trait("projection", "get.projection")
    yield from _of_expression(part.options["ProjectionExpression"], part.paths)
    if any(not project(item, [path]) for item in found for path in part.paths if len(path) > 1 and path[0] in item):
        yield Trait("dead-end", "get.projection-no-match")


def _of_expression(expression: str, paths: list[Path]) -> Iterator[Trait]:
    if len(expression) > KB:
        yield Trait("long-expression", "get.projection-size")
    if re.search(r"^ | $| ,|  ", expression):
        yield Trait("spaces", "get.projection-syntax")
    for placeholder in PLACEHOLDER.findall(expression):
        yield Trait("placeholder", "get.names-literal")
        if len(placeholder) > LONG:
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
