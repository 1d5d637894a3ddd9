"""What can be wrong with a table key or an index key, once the table is known."""

from collections.abc import Iterator
from dataclasses import replace

from ..apis import MAX_KEY_BYTES
from ..sizes import scalar_size
from ..tables import Index, Table
from ..values import TYPE_NAMES, Item, unwrap
from .attributes import INVALID, multibyte
from .batch import Objection, Stage, tags

DUPLICATES = "Provided list of item keys contains duplicates"
MISMATCH = "The provided key element does not match the schema"
_NOT_VALID = "One or more parameter values are not valid. "
_TOO_LONG = (
    "Size of hashkey has exceeded the maximum size limit of2048 bytes",
    "Aggregated size of all range keys has exceeded the size limit of 1024 bytes",
)


def check_key(attributes: Item, table: Table, use: str) -> Iterator[Objection]:
    """`use` is "put", "delete" or "get"."""
    area, delete = "get" if use == "get" else "write", "delete" * (use == "delete")
    for position, (name, kind) in enumerate(table.key):
        context = tags(delete, "range-key" * position)
        text = attributes.get(name, {}).get(kind)
        if text is None:
            problem = tags("wrong-type" if name in attributes else "missing")
            yield Objection(f"{area}.key-schema", MISMATCH, Stage.KEYS, traits=context | problem)
            return
        if not text:
            rule, problem = "get.key-empty-value" if use == "get" else "write.key-empty", f"{_empty(kind)} Key: {name}"
            yield Objection(rule, _NOT_VALID + problem, Stage.KEYS, traits=context, wordings=(problem,)).tagged(
                "binary" * (kind == "B")
            )
        elif scalar_size(kind, text).bytes > MAX_KEY_BYTES[position]:
            objection = Objection(f"{area}.key-size", INVALID + _TOO_LONG[position], Stage.KEYS, traits=context)
            yield objection.tagged("binary" * (kind == "B"), multibyte(text))
    if use != "put" and len(attributes) > len(table.key):
        rule, tag = ("get.key-schema", "extra") if use == "get" else ("write.key-extra", "")
        yield Objection(rule, MISMATCH, Stage.KEYS, traits=tags(tag))


def check_index_keys(item: Item, table: Table) -> Iterator[Objection]:
    for index in sorted(table.indexes, key=lambda index: index.local):
        whole = all(name in item for name, _ in index.key)
        for position, attribute in enumerate(index.key):
            if attribute.name in item and attribute not in table.key:
                for objection in _index_key(item, index, position):
                    yield objection if whole else replace(objection, rule="write.index-half-key")


def _index_key(item: Item, index: Index, position: int) -> Iterator[Objection]:
    name, kind = index.key[position]
    found, text = unwrap(item[name])
    traits = tags("local" if index.local else "range-key" * position)
    if found != kind:
        message = f"Type mismatch for Index Key {name} Expected: {kind} Actual: {found} IndexName: {index.name}"
        objection = Objection("write.index-key-type", INVALID + message, Stage.KEYS, traits=traits)
        yield objection.tagged("null" * (found == "NULL"))
    elif not text:
        message = (
            f"{_NOT_VALID}A value specified for a secondary index key is not supported. "
            f"{_empty(kind)} IndexName: {index.name}, IndexKey: {name}"
        )
        yield Objection("write.index-key-empty", message, Stage.KEYS, traits=traits).tagged("binary" * (kind == "B"))
    elif (size := scalar_size(kind, text).bytes) > MAX_KEY_BYTES[position]:
        message = (
            f"{INVALID}Size limit exceeded for Index Key {name} Actual Size: {size} bytes "
            f"Max Size: {MAX_KEY_BYTES[position]} bytes IndexName: {index.name}"
        )
        wordings = ("",) if position else ()  # the wording for a range key is not on record
        objection = Objection("write.index-key-size", message, Stage.KEYS, traits=traits, wordings=wordings)
        yield objection.tagged("binary" * (kind == "B"), multibyte(text))


def _empty(kind: str) -> str:
    return f"The AttributeValue for a key attribute cannot contain an empty {TYPE_NAMES[kind]} value."
