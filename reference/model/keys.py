"""What can be wrong with a table key or an index key, once the table is known."""

from collections.abc import Iterator
from dataclasses import replace

from ..actions import Action, Delete, Get, Put
from ..apis import MAX_KEY_BYTES
from ..items.sizes import scalar_bytes
from ..items.values import TYPE_NAMES, Item, unwrap
from ..tables import Index, Table
from .attributes import INVALID, multibyte
from .objections import Objection, Stage
from .traits import tags

DUPLICATES = "Provided list of item keys contains duplicates"
MISMATCH = "The provided key element does not match the schema"
NOT_VALID = "One or more parameter values are not valid. "
TOO_LONG = (
    "Size of hashkey has exceeded the maximum size limit of2048 bytes",
    "Aggregated size of all range keys has exceeded the size limit of 1024 bytes",
)


def check_key(action: Action) -> Iterator[Objection]:
    table, attributes, reads = action.table.definition, action.canonical, isinstance(action, Get)
    for position, (name, kind) in enumerate(table.key):
        text = attributes.get(name, {}).get(kind)
        if text is None or not 0 < scalar_bytes(kind, text) <= MAX_KEY_BYTES[position]:
            objection = _bad_part(attributes, table, position, "get" if reads else "write")
            yield objection.tagged("delete" if isinstance(action, Delete) else "", "range-key" if position else "")
            if text is None:
                return
    if not isinstance(action, Put) and len(attributes) > len(table.key):
        rule, tag = ("get.key-schema", "extra") if reads else ("write.key-extra", "")
        yield Objection(rule, MISMATCH, Stage.KEYS, traits=tags(tag))


def _bad_part(attributes: Item, table: Table, position: int, area: str) -> Objection:
    name, kind = table.key[position]
    text, binary = attributes.get(name, {}).get(kind), _binary(kind)
    if text is None:
        problem = "wrong-type" if name in attributes else "missing"
        return Objection(f"{area}.key-schema", MISMATCH, Stage.KEYS).tagged(problem)
    if text:
        return Objection(f"{area}.key-size", INVALID + TOO_LONG[position], Stage.KEYS).tagged(binary, multibyte(text))
    rule, problem = "get.key-empty-value" if area == "get" else "write.key-empty", f"{empty_key(kind)} Key: {name}"
    return Objection(rule, NOT_VALID + problem, Stage.KEYS, wordings=(problem,)).tagged(binary)


def in_words_of_a_put(objection: Objection, action: Action) -> Objection:
    """Outside a batch, an item that does not fit its table's key has a message of its own."""
    if objection.message != MISMATCH or not isinstance(action, Put):
        return objection
    key, item = action.table.definition.key, action.attributes
    if missing := [name for name, _ in key if name not in item]:
        return replace(objection, message=f"{INVALID}Missing the key {missing[0]} in the item")
    name, kind = next((name, kind) for name, kind in key if kind not in item[name])
    problem = f"Type mismatch for key {name} expected: {kind} actual: {unwrap(item[name])[0]}"
    return replace(objection, message=INVALID + problem)


def check_index_keys(item: Item, table: Table) -> Iterator[Objection]:
    for index in sorted(table.indexes, key=lambda index: index.local):
        whole = all(name in item for name, _ in index.key)
        for position, attribute in enumerate(index.key):
            if attribute.name in item and attribute not in table.key:
                for objection in check_index_key(item, index, position):
                    yield objection if whole else replace(objection, rule="write.index-half-key")


def check_index_key(item: Item, index: Index, position: int) -> Iterator[Objection]:
    name, kind = index.key[position]
    found, text = unwrap(item[name])
    traits = tags("local" if index.local else "range-key" if position else "")
    if found != kind:
        message = f"Type mismatch for Index Key {name} Expected: {kind} Actual: {found} IndexName: {index.name}"
        objection = Objection("write.index-key-type", INVALID + message, Stage.KEYS, traits=traits)
        yield objection.tagged("null" if found == "NULL" else "")
    elif not text:
        problem = f"{NOT_VALID}A value specified for a secondary index key is not supported. {empty_key(kind)}"
        message = f"{problem} IndexName: {index.name}, IndexKey: {name}"
        yield Objection("write.index-key-empty", message, Stage.KEYS, traits=traits).tagged(_binary(kind))
    elif (size := scalar_bytes(kind, text)) > MAX_KEY_BYTES[position]:
        sizes = f"Actual Size: {size} bytes Max Size: {MAX_KEY_BYTES[position]} bytes"
        message = f"{INVALID}Size limit exceeded for Index Key {name} {sizes} IndexName: {index.name}"
        wordings = ("",) if position else ()  # the wording for a range key is not on record
        objection = Objection("write.index-key-size", message, Stage.KEYS, traits=traits, wordings=wordings)
        yield objection.tagged(_binary(kind), multibyte(text))


def empty_key(kind: str) -> str:
    return f"The AttributeValue for a key attribute cannot contain an empty {TYPE_NAMES[kind]} value."


def _binary(kind: str) -> str:
    return "binary" if kind == "B" else ""
