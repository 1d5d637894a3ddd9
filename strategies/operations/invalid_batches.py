"""Drawing invalid batches: a valid one with one flaw planted anywhere in it."""

from collections.abc import Callable, Iterable
from functools import cache

from ...reference.apis import MAX_KEYS, MAX_WRITES, Api
from ...reference.documents import Json, Object
from ...reference.rules import RULES, holds
from ...reference.tables import Table
from .. import flaws
from ..build import filled, nest, scenario, translate
from ..builder import ScenarioBuilder
from ..scenario import Step
from ..tables import HASH, key
from .batches import delete, keys, put, read, write
from .valid_batches import valid_read, valid_write

_NEVER_STORED = 500
_BEYOND_ANY_MARGIN = 2000


def invalid_write(builder: ScenarioBuilder) -> Step:
    step = valid_write(builder, plain=True)
    tables: Object = step.body["RequestItems"]
    symbol = builder.pick(list(tables))
    table, requests = builder.tables[symbol], tables[symbol]
    like = put if "PutRequest" in requests[0] else delete
    match builder.pick(["key", "key", "value", "value", "value", "duplicate", "count", "table", "item", "list"]):
        case "item" if like is put:
            spoiled = requests[0]["PutRequest"]
            rule, flaw = builder.pick(flaws.ATTRIBUTES)
            too_large = filled(spoiled["Item"], builder.limits.item + _BEYOND_ANY_MARGIN)
            spoiled["Item"] = (
                spoiled["Item"] | flaw if holds(rule, builder.api) and not builder.rarely(4) else too_large
            )
        case "list" if builder.api != "appsync":
            requests.clear()
        case "key":
            _insert(builder, requests, builder.pick(_bad_writes(table, builder.api)))
        case "value":
            nesting = "" if builder.api == "2011-12-05" else builder.pick(["", "", "L", "M", "ML", "LLM"])
            value = nest(builder.pick(_bad_values(builder.api)), nesting)
            # The flaw goes into one of the batch's own puts, which may well be an overwrite. Its name is
            # plain, since a server that drops an awkward name would seem to accept any value under it.
            if like is delete:
                _insert(builder, requests, put(key(table, 99)))
            spoiled = builder.pick([request["PutRequest"] for request in requests if "PutRequest" in request])
            spoiled["Item"] = spoiled["Item"] | {builder.pick("vwx"): value}
        case "duplicate":
            sent = builder.pick(requests)
            attributes = sent["PutRequest"]["Item"] if "PutRequest" in sent else sent["DeleteRequest"]["Key"]
            again = like if builder.api == "appsync" else builder.pick([put, delete])
            _insert(builder, requests, again({name: attributes[name] for name, _ in table.key}))
        case "count":
            excess = MAX_WRITES + 1 + builder.number(2) - sum(map(len, tables.values()))
            requests += map(like, builder.fillers(symbol, excess))
        case _:
            _add_table(builder, tables, [like(key(table))])
    return step


def invalid_read(builder: ScenarioBuilder) -> Step:
    step = valid_read(builder, plain=True)
    tables: Object = step.body["RequestItems"]
    symbol = builder.pick(list(tables))
    table, entry = builder.tables[symbol], tables[symbol]
    kinds = {
        "2012-08-10": ["duplicate", "selection", "selection", "reserved"],
        "appsync": ["duplicate"],
        "2011-12-05": [],
    }
    match builder.pick(["key", "key", "count", "table", *kinds[builder.api]]):
        case "key":
            _insert(builder, entry["Keys"], builder.pick(_bad_read_keys(table, builder.api)))
        case "duplicate":
            entry["Keys"] += [*builder.fillers(symbol, builder.pick([0, 0, 0, 30])), builder.pick(entry["Keys"])]
        case "selection":
            # On absent items, so that trouble with an awkward value is not put down to the flaw.
            entry |= {"Keys": builder.fillers(symbol, 2, _NEVER_STORED)} | builder.pick(_bad_selections())
        case "reserved":
            spell: Callable[[str], str] = builder.pick([str.lower, str.upper, str.title])
            entry |= {
                "Keys": builder.fillers(symbol, 2, _NEVER_STORED),
                "ProjectionExpression": spell(builder.pick(flaws.RESERVED)),
            }
        case "count":
            excess = MAX_KEYS + 1 + builder.number(2) - sum(len(other["Keys"]) for other in tables.values())
            entry["Keys"] += builder.fillers(symbol, excess)
        case _:
            _add_table(builder, tables, keys(key(table)))
    return step


def _insert(builder: ScenarioBuilder, elements: list[Json], flaw: Json) -> None:
    elements.insert(builder.number(len(elements) + 1), flaw)


def _add_table(builder: ScenarioBuilder, tables: Object, content: Json) -> None:
    entries = list(tables.items())
    labels = ["@missing"] if builder.api == "appsync" else ["@missing", "@missing", "@spaced"]
    _insert(builder, entries, (builder.pick(labels), content))
    tables.clear()
    tables.update(entries)


def _usable(flaws: Iterable[tuple[str, Json]], alone: Callable[[Json], Step], table: Table, api: Api) -> list[Json]:
    """Those that the API can say and has a rule for. Risky ones, and those of --strict, are left to the sweep."""

    def is_usable(rule: str, flaw: Json) -> bool:
        minimal = translate(scenario(alone(flaw), on=table), api)
        if not minimal.steps or minimal.steps[0].risky or not holds(rule, api) or RULES[rule].severity == "wording":
            return False
        # Translation can turn a flaw into something that the other APIs leave open.
        return api == "2012-08-10" or not minimal.examine()[0].unjudged

    return [flaw for rule, flaw in flaws if is_usable(rule, flaw)]


@cache
def _bad_values(api: Api) -> list[Json]:
    return _usable(flaws.VALUES, lambda value: write(put(key(HASH) | {"v": value})), HASH, api)


@cache
def _bad_selections() -> list[Json]:
    return _usable(flaws.SELECTIONS, lambda options: read(key(HASH), **options), HASH, "2012-08-10")


@cache
def _bad_writes(table: Table, api: Api) -> list[Json]:
    return _usable([*flaws.bad_writes(table), *flaws.malformed_writes(table)], write, table, api)


@cache
def _bad_read_keys(table: Table, api: Api) -> list[Json]:
    return _usable(flaws.bad_read_keys(table), read, table, api)
