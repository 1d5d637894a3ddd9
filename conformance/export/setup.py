"""What an export arranges as the runner does: names and tokens of its own, and each table's history and items."""

from collections.abc import Iterator
from dataclasses import replace

from ...reference.documents import Object, load, member
from ...reference.http import Request
from ...reference.operations.tokens import TOKEN
from ...strategies import Scenario, Step
from ...strategies.history import former_items, former_use, harmless_requests, passing_item, predecessor_of
from ...strategies.names import OWN_TOKEN_LENGTH, own_name
from ...strategies.recipes import condense, expand
from ..runner.client import addition_of, definition_of
from .client import PLACEHOLDER

APPSYNC_VARIABLES = "APPSYNC_ENDPOINT=http://127.0.0.1:8000/graphql APPSYNC_API_KEY=da2-dummy "

Setup = tuple[str, str, Object]  # an operation, its table, and the other members


def table_names(scenario: Scenario) -> dict[str, str]:
    """By symbol. They are named like a run's, so that `dynacheck cleanup` finds what a killed export leaves."""
    tables = enumerate(scenario.tables_to_make.items(), 1)
    return {symbol: own_name(PLACEHOLDER, serial, table) for serial, (symbol, table) in tables}


def with_own_tokens(scenario: Scenario) -> Scenario:
    """A server remembers a token for ten minutes, so each has the run's name. They are as long as the runner's."""
    serials: dict[str, int] = {}

    def own(step: Step) -> Step:
        token = expand(member(step.body, TOKEN))
        if not (token and isinstance(token, str)):
            return step
        start, end = token[:OWN_TOKEN_LENGTH], token[OWN_TOKEN_LENGTH:]
        serial = str(serials.setdefault(start, len(serials))).zfill(OWN_TOKEN_LENGTH - len(PLACEHOLDER))
        return replace(step, body=step.body | {TOKEN: PLACEHOLDER + serial + condense(end)})

    return replace(scenario, steps=tuple(map(own, scenario.steps)))


def setup_of(scenario: Scenario, symbol: str, name: str) -> Iterator[Setup]:
    table, older = scenario.tables[symbol], scenario.api == "2011-12-05"
    if table.predecessor != "none":
        former = predecessor_of(table)
        yield "CreateTable", symbol, definition_of(former, older, on_demand=False)
        yield from (("PutItem", symbol, {"Item": item}) for item in former_items(former))
        yield from map(_with_any_reply, former_use(scenario, name, former))
        yield "DeleteTable", symbol, {}
        yield from map(_with_any_reply, harmless_requests(scenario, name, table))
    yield "CreateTable", symbol, definition_of(table.as_created, older, on_demand=False)
    if table.late_indexes:
        yield "PutItem", symbol, {"Item": (passing := passing_item(table))}
        yield "DeleteItem", symbol, {"Key": table.attributes_of(table.key_of(passing))}
    yield from (("PutItem", symbol, {"Item": item}) for item in scenario.given.get(symbol, ()))
    if table.late_indexes:
        yield from map(_with_any_reply, harmless_requests(scenario, name, table))
        yield from (("UpdateTable", symbol, addition_of(one, table, on_demand=False)) for one in table.late_indexes)


def _with_any_reply(request: Request) -> Setup:
    """An empty table tells the export to send the members as they are, and to ignore the reply."""
    return request.operation, "", load(request.body)
