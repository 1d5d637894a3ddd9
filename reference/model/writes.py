"""Examining a BatchWriteItem."""

from collections.abc import Iterator

from ..apis import MAX_WRITES
from ..documents import Object, fingerprint
from ..sizes import Size, item_size, total
from ..tables import Key, State, Table
from ..values import Item, canonical_item
from .attributes import SEVERAL_TYPES, check_attributes
from .batch import ENOUGH, Batch, Entry, Objection, Part, Stage, Trait, tags
from .constraints import NOT_NULL, check_counts, constraint, look_up, tables_of
from .keys import DUPLICATES, MISMATCH, check_index_keys, check_key, plain_key
from .shapes import CONDITIONS
from .value_traits import size_traits

_NULL_LIST = "The batch write request list for a table cannot be null or empty"
_KINDS = {"PutRequest": ("put", "Item"), "DeleteRequest": ("delete", "Key")}
_MOST_COPIES = 8  # more than an item and its entries in five local indexes
_FEW_ATTRIBUTES = 30  # so many plain ones are within every item limit
_CONDITION = "A batch cannot have conditions"
_TOO_LARGE = "Item size has exceeded the maximum allowed size"


def examine_write(body: Object, state: State, batch: Batch) -> None:
    tables = tables_of(body, batch, MAX_WRITES)
    check_counts(
        {label: len(requests) for label, requests in tables.items() if requests is not None}, batch, MAX_WRITES
    )
    for label, requests in tables.items():
        part = look_up(label, requests, state, batch)
        if requests is None:
            batch.object(
                Objection("write.member-null", f"{_NULL_LIST}: {label}", Stage.NULLS).tagged("null"), table=label
            )
        elif batch.objections and batch.objections[0].stage < Stage.VALUES:
            requests = requests[: ENOUGH // len(tables)]
        for position, request in enumerate(requests or ()):
            if part and (entry := _plain_put(request, part.table)):
                part.entries.append(entry)
                continue
            for objection in _request(request, label, position, part, batch):
                batch.object(objection, table=label, position=position)
        if part:
            batch.object(*_duplicates(part), table=label)
        elif requests and _has_bad_keys(requests):
            batch.object(Objection("write.key-schema", DUPLICATES, Stage.KEYS), table=label)
    if len({part.name for part in batch.parts}) < len(batch.parts):
        batch.object(Objection("write.name-and-arn", "A table is named both by name and by ARN"))


def _plain_put(request: Object | None, table: Table) -> Entry | None:
    """The commonest request, which nothing can be wrong with."""
    put = request.get("PutRequest") if request and len(request) == 1 else None
    item = put.get("Item") if put and len(put) == 1 else None
    if item and len(item) <= _FEW_ATTRIBUTES and not table.indexes and (key := plain_key(item, table)):
        return Entry(key, item, item)
    return None


def _request(request: Object | None, label: str, position: int, part: Part | None, batch: Batch) -> Iterator[Objection]:
    if request is None:
        yield Objection("write.member-null", _NULL_LIST, Stage.NULLS).tagged("null")
        return
    if len(request) != 1:
        yield Objection("write.both-members" if request else "write.neither-member", SEVERAL_TYPES)
    for kind, (use, member) in _KINDS.items():
        if kind in request:
            if not request[kind].keys().isdisjoint(CONDITIONS):
                batch.traits.add(Trait("condition", "write.condition"))
                yield Objection("write.condition", _CONDITION, wordings=("",), certainty="unlikely")
            if member in request[kind]:
                yield from _operation(request[kind][member], use, part, batch)
            else:
                path = f"null at 'requestItems.{label}.member.{position + 1}.member.{use}Request.{member.lower()}'"
                yield constraint("write.member-null", path, NOT_NULL, Stage.CONSTRAINTS)


def _operation(sent: Object, use: str, part: Part | None, batch: Batch) -> Iterator[Objection]:
    for objection in check_attributes(sent, batch.api):
        yield objection.tagged("delete" * (use == "delete"))
    try:
        item = canonical_item(sent)
    except ValueError:
        if part and any(name not in sent for name, _ in part.table.key):
            yield Objection("write.key-schema", MISMATCH, Stage.KEYS)
        return
    if use == "put" and (size := item_size(item)).most >= batch.limits.item // _MOST_COPIES:
        yield from _too_large(item, size, part and part.table, batch.limits.item)
    if part:
        yield from (misfits := list(check_key(item, part.table, use)))
        if use == "put" and part.table.indexes:
            yield from check_index_keys(item, part.table)
        if not misfits:
            part.entries.append(Entry(part.table.key_of(item), sent, item if use == "put" else None))


def _too_large(item: Item, own: Size, table: Table | None, limit: int) -> Iterator[Objection]:
    indexes = [index for index in table.indexes if index.local] if table else []
    entries = [item_size(entry) for index in indexes if table and (entry := table.entry(index, item))]
    heaviest = total([own, max(entries, default=Size(0))])
    if own.least > limit:
        yield Objection("size.item-limit", _TOO_LARGE, traits=size_traits(item))
    elif heaviest.least > limit:
        yield Objection("size.lsi", _TOO_LARGE, Stage.KEYS)
    elif total([own, *entries]).most > limit:
        yield Objection("size.margin", _TOO_LARGE, certainty="likely" if heaviest.bytes > limit else "unlikely")


def _duplicates(part: Part) -> Iterator[Objection]:
    seen: dict[Key, Entry] = {}
    for entry in part.entries:
        first = seen.setdefault(entry.key, entry)
        if first is entry:
            continue
        puts = (first.item is not None) + (entry.item is not None)
        if part.table.key_of(first.sent) == part.table.key_of(entry.sent) == entry.key:
            kind = tags(("two-deletes", "put-and-delete", "two-puts")[puts])
            differing = "differing" * (puts != 1 and list(first.sent.items()) != list(entry.sent.items()))
            yield Objection("write.duplicate-key", DUPLICATES, Stage.KEYS, traits=kind).tagged(differing)
        else:
            yield Objection("write.duplicate-number-key", DUPLICATES, Stage.KEYS).tagged("delete" * (puts < 2))


def _has_bad_keys(requests: list[Object | None]) -> bool:
    """Whatever the schema, an empty item has no key and a request that stands twice repeats one."""
    keyless = {"PutRequest": {"Item": {}}} in requests or {"DeleteRequest": {"Key": {}}} in requests
    return keyless or len(set(map(fingerprint, requests))) < len(requests)
