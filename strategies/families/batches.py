"""BatchWriteItem and BatchGetItem, in every API."""

from copy import deepcopy
from dataclasses import replace
from functools import cache, lru_cache, partial

from ...reference.actions import Action, Delete, Get, Put, ReadOptions
from ...reference.apis import MAX_KEYS, MAX_WRITES, Api
from ...reference.documents import Json, Object, is_array, is_object
from ...reference.items.sizes import item_size
from ...reference.items.values import Item
from ...reference.operations import Call
from ...reference.operations.batch_get import BATCH_GET
from ...reference.operations.batch_write import BATCH_WRITE
from ...reference.operations.batches import TABLES, Batch
from ...reference.rules import RULES, holds
from ...reference.tables import Table
from .. import flaws
from ..build import filled, nest, step_of
from ..distortions import BAD_JSON
from ..explore.actions import aims, placeholder_styles, projecting, selected_paths
from ..explore.builder import ScenarioBuilder
from ..explore.calls import capacity, filled_up, labelled, metrics, spread
from ..explore.placing import Planter, Planters, among, each, swept, with_action
from ..explore.swarm import COSTLY, switched
from ..operations.batches import delete, keys, put, read_from, write_to
from ..operations.carriers import send
from ..operations.singles import in_transaction, singly
from ..recipes import expand
from ..scenario import Step
from ..sweep import invalid, metering, questions, reads, sizes, values, wire, writes
from ..tables import BINARIES, HASH, INDEXED, NUMBERS, RANGE, SPARE, index_keys, key, key_in
from .family import Family

_AREAS = (writes, values, sizes, reads, metering, invalid, wire, questions)
_NEVER_STORED = 500  # the serial of a key
_MOST_LISTINGS = 3
_FLAWED_TABLES = (RANGE, NUMBERS, BINARIES, INDEXED)  # between them they can have every flaw of a key
# A sequence does without these planters. They add to its first items, or may be lawful, or are slow to send.
_NOT_IN_SEQUENCES = ("size.", "get.arn-and-name", "get.duplicate-number", "write.condition", "wire.bad-json")

# Valid batches


def valid_write(builder: ScenarioBuilder, plain: bool = False, only: type[Action] | None = None) -> Call:
    """A `plain` batch has room for more, and names its tables by name."""
    # A resolver document has `only` puts or `only` deletes.
    kinds = [only or builder.pick([Put, Put, Delete])] if builder.api == "appsync" else [Put, Put, Delete]
    actions: list[Action] = []
    for symbol in spread(builder, list(builder.tables), 3):
        for one in map(builder.spelling, builder.some(builder.keys[symbol], 3)):
            kind = builder.pick(kinds)
            actions.append(kind(builder.ref(symbol), builder.item(symbol, one) if kind is Put else one))
    if not plain:
        actions = filled_up(builder, actions, MAX_WRITES)
    return Call(BATCH_WRITE, labelled(builder, actions, plain), capacity(builder) | metrics(builder))


def valid_read(builder: ScenarioBuilder, plain: bool = False) -> Call:
    styles = {"2011-12-05": [_attributes], "appsync": [_expression]}
    select, gets = builder.pick(styles.get(builder.api, [_expression, _expression, _attributes])), list[Action]()
    for symbol in spread(builder, list(builder.tables), 3):
        options = ReadOptions(builder.pick([True, True, True, False, None]))
        if not plain and builder.has("selections") and builder.mostly(4):
            options = select(builder, symbol, options)
        for one in builder.some(builder.keys[symbol], 4):
            gets.append(Get(builder.ref(symbol), builder.spelling(one), options))
    if not plain:
        gets = filled_up(builder, gets, MAX_KEYS)
    return Call(BATCH_GET, labelled(builder, gets, plain), capacity(builder))


def _attributes(builder: ScenarioBuilder, symbol: str, options: ReadOptions) -> ReadOptions:
    names = [str(path[0]) for path in aims(builder.stored_in(symbol)) if len(path) == 1]
    return replace(options, attributes=builder.some(names, 4))


def _expression(builder: ScenarioBuilder, symbol: str, options: ReadOptions) -> ReadOptions:
    keys = [(name,) for name, _ in builder.tables[symbol].key if builder.api == "appsync"]
    paths = selected_paths(builder, symbol, builder.stored_in(symbol), keys) or [("v",)]
    return projecting(paths, options, placeholder_styles(builder), builder.pick([", ", ","]))


def with_unknown_member(builder: ScenarioBuilder, step: Step) -> Step:
    """Now and then, add a member that DynamoDB does not know to a batch."""
    if TABLES not in step.body or not builder.uses("unknown members", 16):
        return step
    body = deepcopy(step.body)
    entry = builder.pick(list(body[TABLES].values()))
    places = [body, entry[-1] if is_array(entry) else entry]
    if is_array(entry) and "PutRequest" in entry[-1]:
        places += list(entry[-1]["PutRequest"]["Item"].values())[-1:]
    builder.pick(places)["Unknown"] = builder.pick([[1], "a"])
    return replace(step, body=body)


# Flaws in the smallest request, which is then placed in a valid one


def _plain(builder: ScenarioBuilder, operation: Batch) -> Call:
    return (valid_read if operation is BATCH_GET else valid_write)(builder, plain=True)


def _filled(builder: ScenarioBuilder, call: Call, symbol: str, count: int) -> Call:
    """To so many actions in all."""
    fillers = builder.fillers(symbol, max(count - len(call.actions), 0))
    more = (replace(call.actions[0], table=builder.ref(symbol), attributes=one) for one in fillers)
    return replace(call, actions=(*call.actions, *more))


def _place(builder: ScenarioBuilder, symbol: str, alone: Step) -> Step:
    if alone.operation == BATCH_GET.name:
        valid, limit = valid_read(builder, plain=True), MAX_KEYS
    else:
        valid, limit = valid_write(builder, True, only=Delete if b"DeleteRequest" in alone.text else Put), MAX_WRITES
    if builder.uses("padded flaws", 2):  # some servers check a long list in parts
        valid = _filled(builder, valid, symbol, limit - 2)
    return among(builder, valid, alone)


def _writing(builder: ScenarioBuilder, symbol: str, *requests: Json) -> Step:
    return _place(builder, symbol, write_to({symbol: list(requests)}))


@lru_cache(maxsize=32)  # a hunt draws ever more tables
def _flaws_on(table: Table, reading: bool) -> list[tuple[str, Json]]:
    return list(flaws.bad_read_keys(table)) if reading else [*flaws.bad_writes(table), *flaws.malformed_writes(table)]


def _bad_entry(reading: bool, builder: ScenarioBuilder, rule: str) -> Step:
    """A key or a write with a flaw of this rule, on a table that can have one."""

    def of_rule(table: Table) -> list[Json]:
        return [flaw for own, flaw in _flaws_on(table, reading) if own == rule]

    symbol = builder.table_with(of_rule, next(filter(of_rule, _FLAWED_TABLES)))
    flaw = builder.pick(of_rule(builder.tables[symbol]))
    if reading:
        return _place(builder, symbol, read_from({symbol: {"Keys": [flaw]}}))
    if rule.startswith("write.index-key") and builder.mostly(3):
        item = flaw["PutRequest"]["Item"]
        return _in_a_put(builder, {name: item[name] for name in index_keys(builder.tables[symbol])}, symbol)
    return _writing(builder, symbol, flaw)


def _sized(builder: ScenarioBuilder, attributes: Item, local: bool = False) -> Step:
    """An item just within its limit, or just over it. The entry in a `local` index counts too."""
    suitable = INDEXED if local else HASH
    symbol = builder.table_with(lambda table: table == INDEXED if local else not table.indexes, suitable)
    item = key(builder.tables[symbol], SPARE) | attributes
    limit, margin = builder.limits.item // (2 if local else 1), item_size(expand(item)).margin
    return _writing(builder, symbol, put(filled(item, builder.pick([limit + margin + 1] * 2 + [limit - margin]))))


def _duplicate_number(builder: ScenarioBuilder) -> Step:
    symbol = builder.table_with(lambda table: table.key[-1].type == "N", NUMBERS)
    table, spellings = builder.tables[symbol], ("700", builder.pick(["7e2", "700.0"]))
    first, second = (key(table, SPARE) | {table.key[-1].name: {"N": text}} for text in spellings)
    return _writing(builder, symbol, put(first), builder.pick([put, delete])(second))


# Flaws in what a valid batch already has


def _in_a_put(builder: ScenarioBuilder, attributes: Item, symbol: str = "") -> Step:
    """In one of the batch's own puts, which may well be an overwrite."""
    step = step_of(valid_write(builder, plain=True, only=Put))
    symbol = symbol or builder.pick(list(step.body[TABLES]))
    puts = [request["PutRequest"] for request in step.body[TABLES].get(symbol, []) if "PutRequest" in request]
    if not puts:
        return _writing(builder, symbol, put(key(builder.tables[symbol], SPARE) | attributes))
    builder.pick(puts)["Item"] |= attributes
    return step


def _bad_value(builder: ScenarioBuilder, value: Json) -> Step:
    is_of_a_key = is_object(value) and value.keys() in ({"N"}, {"B"}) and value != {"B": ""}  # that is another flaw
    if is_of_a_key and builder.rarely(2):
        symbol = builder.table_with(lambda table: table.key[-1].type in value, NUMBERS if "N" in value else BINARIES)
        table = builder.tables[symbol]
        return _writing(builder, symbol, builder.pick([put, delete])(key(table, SPARE) | {table.key[-1].name: value}))
    nesting = "" if builder.api == "2011-12-05" or value is None else builder.pick(["", "", "L", "M", "ML", "LLM"])
    # Its name is plain, since a server that drops an awkward name would seem to accept any value under it.
    return _in_a_put(builder, {builder.pick("vwx"): nest(value, nesting)})


def _with_an_entry(builder: ScenarioBuilder, operation: Batch) -> tuple[Step, str, Json]:
    """A valid batch, one of its tables, and that table's entry."""
    step = step_of(_plain(builder, operation))
    symbol = builder.pick(list(step.body[TABLES]))
    return step, symbol, step.body[TABLES][symbol]


def _bad_selection(builder: ScenarioBuilder, options: Object) -> Step:
    step, symbol, entry = _with_an_entry(builder, BATCH_GET)
    if not builder.rarely(2):  # on absent items, so that trouble with an awkward value is not put down to the flaw
        entry["Keys"] = builder.fillers(symbol, 2, _NEVER_STORED)
    entry |= options
    return step


def _into_key(builder: ScenarioBuilder) -> Step:
    step, symbol, entry = _with_an_entry(builder, BATCH_GET)
    name = builder.pick([*dict(builder.tables[symbol].key), *index_keys(builder.tables[symbol])])
    entry |= {"ProjectionExpression": builder.pick(["#k.v", "#k[0]"]), "ExpressionAttributeNames": {"#k": name}}
    return step


def _with_a_condition(builder: ScenarioBuilder) -> Step:
    """This one may be refused or ignored, but it is never evaluated."""
    step, _, requests = _with_an_entry(builder, BATCH_WRITE)
    [members] = builder.pick(requests).values()
    members |= builder.pick(flaws.CONDITIONS_IN_BATCHES)
    return step


def _duplicate(operation: Batch, builder: ScenarioBuilder) -> Step:
    call, limit = _plain(builder, operation), operation.limit
    again = builder.pick(call.actions)
    if not isinstance(again, Get):
        kind = type(again) if builder.api == "appsync" else builder.pick([Put, Delete])
        again = kind(again.table, key_in(again.table.definition, again.attributes))
    padded = _filled(builder, call, again.table.name, builder.pick([0, 0, limit // 3, limit - 1]))
    return with_action(builder, padded, again)


def _too_many(operation: Batch, in_one_table: bool, builder: ScenarioBuilder) -> Step:
    """By one, in all or in one table."""
    call = _plain(builder, operation)
    symbol = call.actions[0].table.name
    if in_one_table:
        call = replace(call, actions=call.actions[:1])
    else:
        symbol = builder.table_with(lambda _: True, HASH, other_than=symbol)
    return step_of(_filled(builder, call, symbol, operation.limit + 1))


def _bad_json(operation: Batch, builder: ScenarioBuilder) -> Step:
    return replace(step_of(_plain(builder, operation)), distortion=builder.pick(BAD_JSON))


def _read_in_two_spellings(builder: ScenarioBuilder) -> Step:
    """This one may be refused or answered, but its item comes back at most once."""
    symbol = builder.table_with(lambda table: table.key[-1].type == "N", NUMBERS)
    stored, name = builder.pick(builder.keys[symbol]), builder.tables[symbol].key[-1].name
    builder.give(symbol, [stored])
    return read_from({symbol: keys(stored, stored | {name: {"N": f"{stored[name]['N']}e0"}})})


def _name_and_arn(builder: ScenarioBuilder) -> Step:
    """This one is valid, and is open unless both entries are the same and find their items."""
    symbol = builder.pick(list(builder.tables))
    builder.give(symbol, wanted := builder.some(builder.keys[symbol], 3))
    return read_from(dict.fromkeys(builder.pick([[symbol, f"arn:{symbol}"], [f"arn:{symbol}", symbol]]), keys(*wanted)))


@cache
def _planters(api: Api) -> Planters:
    tables = [table for table in _FLAWED_TABLES if api != "2011-12-05" or not table.indexes]

    def entries(reading: bool) -> Planters:
        rules = ((rule, rule) for table in tables for rule, _ in _flaws_on(table, reading))
        return each(rules, partial(_bad_entry, reading), _MOST_LISTINGS)

    found: Planters = [
        *each(flaws.VALUES, _bad_value, _MOST_LISTINGS),
        *each(flaws.ATTRIBUTES, _in_a_put, _MOST_LISTINGS),
        *each(flaws.WEIGHTS, _sized, _MOST_LISTINGS),
        *each(flaws.SELECTIONS, _bad_selection, _MOST_LISTINGS),
        *entries(reading=False),
        *entries(reading=True),
        *swept([invalid.frames_of_writes, invalid.frames_of_reads, invalid.counts], _place, BATCH_WRITE, BATCH_GET),
        ("size.lsi", partial(_sized, attributes=index_keys(INDEXED), local=True)),
        ("get.projection-into-key", _into_key),
        ("write.duplicate-key", partial(_duplicate, BATCH_WRITE)),
        ("write.duplicate-number-key", _duplicate_number),
        ("write.condition", _with_a_condition),
        ("get.duplicate-key", partial(_duplicate, BATCH_GET)),
        ("get.duplicate-number", _read_in_two_spellings),
        ("write.count-per-table", partial(_too_many, BATCH_WRITE, True)),
        ("write.count-total", partial(_too_many, BATCH_WRITE, False)),
        ("get.max-keys-table", partial(_too_many, BATCH_GET, True)),
        ("get.max-keys-total", partial(_too_many, BATCH_GET, False)),
        ("get.arn-and-name", _name_and_arn),
    ]
    if api != "appsync":
        found += [("wire.bad-json", partial(_bad_json, one)) for one in (BATCH_WRITE, BATCH_GET)] * _MOST_LISTINGS
    return [(rule, plant) for rule, plant in found if holds(rule, api)]


# What is sent with a flaw


@cache
def _harmless_planters(api: Api) -> tuple[list[Planter], list[Planter]]:
    """Those whose flaws are judged by default and quick to send, and those of index keys."""
    every = [(rule, plant) for rule, plant in _planters(api) if not rule.startswith(_NOT_IN_SEQUENCES)]
    usual = [plant for rule, plant in every if RULES[rule].severity != "wording"]
    return usual, [plant for rule, plant in every if rule.startswith("write.index-key")]


def harmless_flaw(builder: ScenarioBuilder) -> Step:
    """One that kills no server. The others get short scenarios of their own."""
    usual, of_indexes = _harmless_planters(builder.api)
    has_indexes = of_indexes and any(table.indexes for table in builder.tables.values())
    step = builder.pick(of_indexes if has_indexes and builder.rarely(3) else usual)(builder)
    return _duplicate(BATCH_WRITE, builder) if step.risky else step


def _round_a_flaw(builder: ScenarioBuilder, step: Step) -> list[list[Step]]:
    """Of two flaws each is sent alone first, so that a target which misses one is not blamed for their order too."""
    if step.distortion:
        return [[step]]
    is_modern = builder.api == "2012-08-10"
    if is_modern and builder.has("one of each"):  # so the flaw is in the last action, which is the one sent singly
        return [[one] for one in (step, singly(step), in_transaction(step)) if one]
    match builder.pick(["transaction", "missing table", "two flaws", "aftermath"]):
        case "transaction" if is_modern:
            return [[one] for one in (step, in_transaction(step)) if one]
        case "missing table":
            return [[step, _on_a_missing_table(step)]]
        case "two flaws" if not step.risky:
            second = harmless_flaw(builder)
            is_alike = step.operation == second.operation
            return [[step, second, _joined(step, second), _joined(second, step)] if is_alike else [step]]
        case _:
            return [[step, step_of(valid_write(builder))]]


def _on_a_missing_table(step: Step) -> Step:
    """With a second flaw, to show which is reported."""
    tables = step.body.get(TABLES)
    if not tables or not is_object(tables):
        return step
    return replace(step, body=step.body | {TABLES: {"@missing": [*tables.values()][-1]}})


def _joined(first: Step, second: Step) -> Step:
    """Two flawed writes as one, to show whose flaw is reported."""
    tables = [step.body.get(TABLES) for step in (first, second)]
    if not all(is_object(one) and all(isinstance(requests, list) for requests in one.values()) for one in tables):
        return second
    return write_to({label: tables[0].get(label, []) + tables[1].get(label, []) for label in tables[0] | tables[1]})


BATCHES = Family(
    sweep=[generator for area in _AREAS for generator in area.GENERATORS],
    calls=[valid_write, valid_read] * 2,
    read=lambda gets: [send(BATCH_GET, *gets)],
    mean_steps=15,
    kinds={"usual": 8, "nested": 2, "crossed": 1, "long": 2, "bulky": 2, "close": 1, "large": 1},
    planters=_planters,
    passing_flaw=harmless_flaw,
    turns=1,
    round_a_flaw=_round_a_flaw,
    beside_flaws=switched(on=["few keys", "full tables"], off=["operands", *COSTLY]),
    has_expressions=False,
)
