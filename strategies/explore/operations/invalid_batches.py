"""Drawing invalid batches: a valid one with one flaw planted anywhere in it. There is a planter for each rule."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, lru_cache, partial

from ....reference.apis import MAX_KEYS, MAX_WRITES, Api
from ....reference.documents import Json, Object, is_object
from ....reference.items.sizes import item_size
from ....reference.items.values import Item
from ....reference.rules import holds
from ....reference.tables import Table
from ... import flaws
from ...build import filled, nest, step_of
from ...distortions import BAD_JSON
from ...operations.batches import delete, keys, put, read_from, write_to
from ...recipes import expand
from ...scenario import Step
from ...tables import BINARIES, HASH, INDEXED, NUMBERS, RANGE, index_keys, key
from ..builder import ScenarioBuilder
from .valid_batches import valid_read, valid_write

Planter = Callable[[ScenarioBuilder], Step]

_NEVER_STORED, _MOST_LISTINGS = 500, 3
# A sequence does without these planters. They add to its first items, or may be lawful, or are slow to send.
NOT_IN_SEQUENCES = ("size.", "get.arn-and-name", "get.duplicate-number", "write.condition", "wire.bad-json")


class _Spoiling:
    """A valid batch, and one of its tables."""

    def __init__(self, builder: ScenarioBuilder, reads: bool, symbol: str = "") -> None:
        self.builder, self.step = builder, step_of((valid_read if reads else valid_write)(builder, plain=True))
        self.tables: Object = self.step.body["RequestItems"]
        self.symbol = symbol or builder.pick(list(self.tables))
        self.table = builder.tables[self.symbol]
        self.like = delete if b"PutRequest" not in self.step.text and builder.api == "appsync" else put
        self.step = replace(self.step)  # a copy without the cached text, since the body will change
        self.entry = self.tables.setdefault(self.symbol, keys() if reads else [])
        self.work: list[Json] = self.entry["Keys"] if reads else self.entry

    def insert(self, flaw: Json) -> Step:
        if self.builder.uses("padded flaws", 2):  # some servers check a long list in parts
            self.fill((MAX_KEYS if is_object(self.entry) else MAX_WRITES) - 2)
        last = self.builder.has("one of each")
        self.work.insert(len(self.work) if last else self.builder.number(len(self.work) + 1), flaw)
        return self.step

    def put(self, change: Callable[[Item], Item]) -> Step:
        """Into one of the batch's own puts, which may well be an overwrite."""
        puts = [request["PutRequest"] for request in self.work if "PutRequest" in request]
        if not puts:
            return self.insert(put(change(key(self.table, 99))))
        spoiled = self.builder.pick(puts)
        spoiled["Item"] = change(spoiled["Item"])
        return self.step

    def add_table(self, label: str, content: Json) -> Step:
        entries = [] if self.builder.rarely(3) else list(self.tables.items())
        entries.insert(
            len(entries) if self.builder.has("one of each") else self.builder.number(len(entries) + 1), (label, content)
        )
        return replace(self.step, body=self.step.body | {"RequestItems": dict(entries)})

    def fill(self, count: int) -> Step:
        """To so many requests or keys in all."""
        sent = sum(len(entry["Keys"] if is_object(entry) else entry) for entry in self.tables.values())
        more = self.builder.fillers(self.symbol, max(count - sent, 0))
        self.work += more if is_object(self.entry) else map(self.like, more)
        return self.step


def _of(rule: str, choices: Iterable[tuple[str, Json]]) -> list[Json]:
    return [flaw for own, flaw in choices if own == rule]


def _bad_value(rule: str, builder: ScenarioBuilder) -> Step:
    value = builder.pick(_of(rule, flaws.VALUES))
    if is_object(value) and value.keys() in ({"N"}, {"B"}) and rule != "value.empty-refused" and builder.rarely(2):
        like = NUMBERS if "N" in value else BINARIES
        batch = _Spoiling(builder, False, builder.table_with(lambda table: table.key[-1].type in value, like))
        return batch.insert(builder.pick([put, delete])(key(batch.table, 99) | {batch.table.key[-1].name: value}))
    nesting = "" if builder.api == "2011-12-05" or value is None else builder.pick(["", "", "L", "M", "ML", "LLM"])
    # Its name is plain, since a server that drops an awkward name would seem to accept any value under it.
    return _Spoiling(builder, False).put(lambda item: item | {builder.pick("vwx"): nest(value, nesting)})


def _bad_attribute(rule: str, builder: ScenarioBuilder) -> Step:
    return _Spoiling(builder, False).put(lambda item: item | builder.pick(_of(rule, flaws.ATTRIBUTES)))


def _sized(rule: str, builder: ScenarioBuilder) -> Step:
    """An item just within its limit, or just over it."""
    local = rule == "size.lsi"
    symbol = builder.table_with(
        lambda table: table == INDEXED if local else not table.indexes, INDEXED if local else HASH
    )
    item = key(builder.tables[symbol], 99) | (index_keys(INDEXED) if local else builder.pick(_of(rule, flaws.WEIGHTS)))
    limit, margin = builder.limits.item // (2 if local else 1), item_size(expand(item)).margin
    return _Spoiling(builder, False, symbol).insert(
        put(filled(item, builder.pick([limit + margin + 1] * 2 + [limit - margin])))
    )


def _table_for(rule: str, builder: ScenarioBuilder, flaws_on: Callable[[Table], Iterable[tuple[str, Json]]]) -> str:
    fitting = [table for table in (RANGE, NUMBERS, BINARIES, INDEXED) if _of(rule, flaws_on(table))]
    return builder.table_with(lambda table: _of(rule, flaws_on(table)), fitting[0])


@lru_cache(maxsize=32)  # a hunt draws ever more tables
def _bad_writes(table: Table) -> list[tuple[str, Json]]:
    return [*flaws.bad_writes(table), *flaws.malformed_writes(table)]


@lru_cache(maxsize=32)
def _bad_keys(table: Table) -> list[tuple[str, Json]]:
    return list(flaws.bad_read_keys(table))


def _bad_request(rule: str, builder: ScenarioBuilder) -> Step:
    batch = _Spoiling(builder, False, _table_for(rule, builder, _bad_writes))
    flaw = builder.pick(_of(rule, _bad_writes(batch.table)))
    if rule.startswith("write.index-key") and builder.mostly(3):
        spoiled = {name: value for name, value in flaw["PutRequest"]["Item"].items() if name in index_keys(batch.table)}
        return batch.put(lambda item: item | spoiled)
    return batch.insert(flaw)


def _bad_key(rule: str, builder: ScenarioBuilder) -> Step:
    batch = _Spoiling(builder, True, _table_for(rule, builder, _bad_keys))
    return batch.insert(builder.pick(_of(rule, _bad_keys(batch.table))))


def _bad_selection(rule: str, builder: ScenarioBuilder) -> Step:
    batch = _Spoiling(builder, True)
    if not builder.rarely(2):  # on absent items, so that trouble with an awkward value is not put down to the flaw
        batch.entry["Keys"] = builder.fillers(batch.symbol, 2, _NEVER_STORED)
    batch.entry |= builder.pick(_of(rule, flaws.SELECTIONS))
    return batch.step


def _into_key(builder: ScenarioBuilder) -> Step:
    batch = _Spoiling(builder, True)
    name = builder.pick([*dict(batch.table.key), *index_keys(batch.table)])
    batch.entry |= {"ProjectionExpression": builder.pick(["#k.v", "#k[0]"]), "ExpressionAttributeNames": {"#k": name}}
    return batch.step


def duplicate_write(builder: ScenarioBuilder) -> Step:
    batch = _Spoiling(builder, False)
    [attributes] = next(iter(builder.pick(batch.work).values())).values()
    again = batch.like if builder.api == "appsync" else builder.pick([put, delete])
    return batch.insert(again({name: attributes[name] for name, _ in batch.table.key}))


def _duplicate_number(builder: ScenarioBuilder) -> Step:
    batch = _Spoiling(builder, False, builder.table_with(lambda table: table.key[-1].type == "N", NUMBERS))
    first, second = (
        key(batch.table, 99) | {batch.table.key[-1].name: {"N": text}}
        for text in ("700", builder.pick(["7e2", "700.0"]))
    )
    batch.insert(put(first))
    return batch.insert(builder.pick([put, delete])(second))


def _duplicate_read(builder: ScenarioBuilder) -> Step:
    batch = _Spoiling(builder, True)
    batch.work += [*builder.fillers(batch.symbol, builder.pick([0, 0, 30, 80])), builder.pick(batch.work)]
    return batch.step


def _read_in_two_spellings(builder: ScenarioBuilder) -> Step:
    """This one may be refused or answered, but its item comes back at most once."""
    symbol = builder.table_with(lambda table: table.key[-1].type == "N", NUMBERS)
    stored, name = builder.pick(builder.keys[symbol]), builder.tables[symbol].key[-1].name
    builder.give(symbol, [stored])
    return read_from({symbol: keys(stored, stored | {name: {"N": f"{stored[name]['N']}e0"}})})


def _with_a_condition(builder: ScenarioBuilder) -> Step:
    """This one may be refused or ignored, but it is never evaluated."""
    batch = _Spoiling(builder, False)
    [members] = builder.pick(batch.work).values()
    members |= builder.pick(flaws.CONDITIONS_IN_BATCHES)
    return batch.step


def _too_many(reads: bool, in_one_table: bool, builder: ScenarioBuilder) -> Step:
    batch, count = _Spoiling(builder, reads), (MAX_KEYS if reads else MAX_WRITES) + 1
    other = builder.table_with(lambda _: True, HASH, other_than=batch.symbol) if not in_one_table else ""
    if other:
        batch.tables.setdefault(
            other, keys(key(builder.tables[other])) if reads else [batch.like(key(builder.tables[other]))]
        )
    else:
        batch.step.body["RequestItems"] = batch.tables = {batch.symbol: batch.entry}
    extra = builder.number(2)
    return batch.fill(count + extra if in_one_table else count)


def _too_many_tables(reads: bool, builder: ScenarioBuilder) -> Step:
    count = (MAX_KEYS if reads else MAX_WRITES) + 1 + builder.number(3)
    tables = {f"@missing-{n}": {"Keys": [key(HASH)]} if reads else [put(key(HASH))] for n in range(count)}
    return read_from(tables) if reads else write_to(tables)


def _bad_label(reads: bool, labels: list[str], builder: ScenarioBuilder) -> Step:
    batch = _Spoiling(builder, reads)
    return batch.add_table(builder.pick(labels), keys(key(batch.table)) if reads else [batch.like(key(batch.table))])


def _bad_entry(reads: bool, contents: list[Json], builder: ScenarioBuilder) -> Step:
    batch = _Spoiling(builder, reads)
    batch.tables[batch.symbol] = builder.pick(contents)
    return batch.step


def _bad_member(reads: bool, changes: list[Object], builder: ScenarioBuilder) -> Step:
    """An empty change leaves no member at all."""
    step, change = _Spoiling(builder, reads).step, builder.pick(changes)
    return replace(step, body=change and step.body | change)


def _bad_envelope(reads: bool, distortions: list[str], builder: ScenarioBuilder) -> Step:
    return replace(_Spoiling(builder, reads).step, distortion=builder.pick(distortions))


def _name_and_arn(builder: ScenarioBuilder) -> Step:
    """This one is valid, and is open unless both entries are the same and find their items."""
    symbol = builder.pick(list(builder.tables))
    builder.give(symbol, wanted := builder.some(builder.keys[symbol], 3))
    return read_from(dict.fromkeys(builder.pick([[symbol, f"arn:{symbol}"], [f"arn:{symbol}", symbol]]), keys(*wanted)))


@cache
def planters(api: Api) -> list[tuple[str, Planter]]:
    """Each with the rule that forbids its flaw. One that has many flaws to choose from is listed several times."""

    def each(
        plant: Callable[[str, ScenarioBuilder], Step], choices: Iterable[tuple[str, Json]]
    ) -> list[tuple[str, Planter]]:
        counts = Counter(rule for rule, _ in choices)
        return [
            (rule, partial(plant, rule)) for rule in counts for _ in range(min(1 + counts[rule] // 5, _MOST_LISTINGS))
        ]

    tables = (RANGE, NUMBERS, BINARIES, *(() if api == "2011-12-05" else [INDEXED]))
    found: list[tuple[str, Planter]] = [
        *each(_bad_value, flaws.VALUES),
        *each(_bad_attribute, flaws.ATTRIBUTES),
        *each(_sized, [*flaws.WEIGHTS, ("size.lsi", None)]),
        *each(_bad_request, (flaw for table in tables for flaw in _bad_writes(table))),
        *each(_bad_key, (flaw for table in tables for flaw in _bad_keys(table))),
        *each(_bad_selection, flaws.SELECTIONS),
        ("get.projection-into-key", _into_key),
        ("write.duplicate-key", duplicate_write),
        ("write.duplicate-number-key", _duplicate_number),
        ("write.condition", _with_a_condition),
        ("get.duplicate-key", _duplicate_read),
        ("get.duplicate-number", _read_in_two_spellings),
        ("write.count-per-table", partial(_too_many, False, True)),
        ("write.count-total", partial(_too_many, False, False)),
        ("write.count-tables", partial(_too_many_tables, False)),
        ("get.max-keys-table", partial(_too_many, True, True)),
        ("get.max-keys-total", partial(_too_many, True, False)),
        ("get.max-tables", partial(_too_many_tables, True)),
        ("get.arn-and-name", _name_and_arn),
        ("write.bad-arn", partial(_bad_label, False, ["arn:@spaced"])),
        ("get.arn-invalid", partial(_bad_label, True, ["arn:@spaced", "index-arn:@a"])),
    ]
    for area, reads in [("write", False), ("get", True)]:
        if api != "appsync":
            found += [("wire.bad-json", partial(_bad_envelope, reads, BAD_JSON))] * _MOST_LISTINGS
        found += [
            (f"{area}.{rule}", partial(_bad_label, reads, _of(rule, flaws.LABELS))) for rule in dict(flaws.LABELS)
        ]
        entries, members = flaws.ENTRIES[area], flaws.MEMBERS[area]
        found += [(rule, partial(_bad_entry, reads, _of(rule, entries))) for rule in dict(entries)]
        found += [(rule, partial(_bad_member, reads, _of(rule, members))) for rule in dict(members)]
    return [(rule, plant) for rule, plant in found if holds(rule, api)]


def on_a_missing_table(step: Step) -> Step:
    """With a second flaw, to show which is reported."""
    tables = step.body.get("RequestItems")
    return (
        replace(step, body=step.body | {"RequestItems": {"@missing": [*tables.values()][-1]}})
        if tables and is_object(tables)
        else step
    )


def joined(first: Step, second: Step) -> Step:
    """Two flawed writes as one, to show whose flaw is reported."""
    tables = [step.body.get("RequestItems") for step in (first, second)]
    if not all(is_object(one) and all(isinstance(requests, list) for requests in one.values()) for one in tables):
        return second
    return write_to({label: tables[0].get(label, []) + tables[1].get(label, []) for label in tables[0] | tables[1]})
