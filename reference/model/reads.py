"""Examining a BatchGetItem."""

from collections.abc import Iterator
from dataclasses import replace

from ..apis import MAX_KEYS
from ..documents import Object, fingerprint
from ..tables import State
from ..values import canonical_item
from .attributes import check_attributes
from .batch import ENOUGH, Batch, Entry, Objection, Part, Stage, Trait, tags
from .constraints import NOT_NULL, check_counts, constraint, look_up, table_name, tables_of
from .keys import DUPLICATES, MISMATCH, check_key, plain_key
from .selection import check_paths, check_styles, read_selection

_KEY_LIST = "The list of keys in RequestItems for BatchGetItem"
_NAMED_TWICE = "A table is named both by name and by ARN"


def examine_read(body: Object, state: State, batch: Batch) -> None:
    tables = tables_of(body, batch, MAX_KEYS)
    counts = {label: len(entry["Keys"]) for label, entry in tables.items() if entry and "Keys" in entry}
    check_counts(counts, batch, MAX_KEYS)
    batch.object(*check_styles([entry for entry in tables.values() if entry]))
    seen: dict[str, Object | None] = {}
    for label, entry in tables.items():
        name = table_name(label)
        if name not in seen:
            seen[name] = entry
            batch.object(*list(_table(label, entry, state, batch)), table=label)
        elif seen[name] == entry:
            batch.traits |= {Trait("arn", "get.arn"), Trait("arn-and-name", "get.arn-and-name")}
            if _has_miss(batch.part(name), state):
                batch.object(Objection("get.arn-and-name-miss", _NAMED_TWICE, certainty="unlikely"))
        else:
            batch.object(Objection("write.name-and-arn", _NAMED_TWICE))


def _has_miss(part: Part | None, state: State) -> bool:
    return part is not None and any(entry.key not in state[part.name].items for entry in part.entries)


def _table(label: str, entry: Object | None, state: State, batch: Batch) -> Iterator[Objection]:
    part = look_up(label, entry, state, batch)
    if entry is None:
        yield Objection("get.entry-null", f"{_KEY_LIST} is required: {label} has empty list", Stage.NULLS)
        return
    if "Keys" not in entry:
        yield constraint("get.keys-missing", f"null at 'requestItems.{label}.member.keys'", NOT_NULL, Stage.CONSTRAINTS)
    paths, objections = read_selection(entry, label)
    yield from objections
    keys: list[Object] = [key for key in entry.get("Keys", [])[:ENOUGH] if key is not None]
    if None in entry.get("Keys", ()):
        message = f"{_KEY_LIST} may not contain null or empty values: {label} has one or more empty keys"
        yield Objection("get.key-null", message, Stage.NULLS)
    for key in keys:
        if part and (found := plain_key(key, part.table)) and len(found) == len(key):
            part.entries.append(Entry(found, key))
        else:
            yield from _key(key, part, batch)
    distinct_by_value = part and len({entry.key for entry in part.entries}) == len(keys)
    repeated = not distinct_by_value and len(set(map(fingerprint, keys))) < len(keys)
    if repeated:
        reordered = "reordered" * (len(set(map(str, keys))) == len(keys))
        yield Objection("get.duplicate-key", DUPLICATES, traits=tags(reordered))
    if part:
        part.paths, part.options = paths, {name: value for name, value in entry.items() if name != "Keys"}
        yield from check_paths(paths or (), part.table)
        distinct = list({entry.key: entry for entry in part.entries}.values())
        if len(distinct) < len(part.entries) and not repeated:
            batch.traits.add(Trait("two-spellings", "get.duplicate-number"))
            yield Objection("get.duplicate-number", DUPLICATES, certainty="unlikely")
        part.entries = distinct


def _key(sent: Object, part: Part | None, batch: Batch) -> Iterator[Objection]:
    faults = check_attributes(sent, batch.api)
    for fault in faults:
        if fault.rule == "value.name-empty":
            yield replace(fault, rule="get.empty-attribute-name", traits=tags("in-key"))
        elif fault.rule == "wire.null-value" or not fault.certain:
            yield fault
        else:
            # For an empty number, a read keeps the colon that a write leaves out.
            message = f"{fault.message}: " if fault.message.endswith("numeric value") else fault.message
            kind = "bad-number" if fault.rule.startswith("number.") else "malformed"
            yield replace(fault, rule="get.key-value", message=message, traits=tags(kind))
    if not sent and not part:
        yield Objection("get.key-schema", MISMATCH, Stage.KEYS)
    if part and not (faults and any(fault.certain for fault in faults)):
        key = canonical_item(sent)
        misfits = list(check_key(key, part.table, "get"))
        yield from misfits
        if not misfits:
            part.entries.append(Entry(part.table.key_of(key), sent))
