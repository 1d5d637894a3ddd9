"""The requests that give a table its history and its items, as the runner does."""

from collections.abc import Iterator

from ...reference.documents import load
from ...reference.http import Request
from ...strategies import Scenario
from ...strategies.history import former_items, former_use, harmless_requests, passing_item, predecessor_of
from ..runner.client import addition_of, definition_of
from .client import Setup


def setup_of(scenario: Scenario, symbol: str, name: str) -> Iterator[Setup]:
    table, older = scenario.tables[symbol], scenario.api == "2011-12-05"
    if table.predecessor != "none":
        former = predecessor_of(table)
        yield "CreateTable", name, definition_of(former, older, on_demand=False)
        yield from (("PutItem", name, {"Item": item}) for item in former_items(former))
        yield from map(_with_any_reply, former_use(scenario, name, former))
        yield "DeleteTable", name, {}
        yield from map(_with_any_reply, harmless_requests(scenario, name, table))
    yield "CreateTable", name, definition_of(table.as_created, older, on_demand=False)
    if table.late_indexes:
        yield "PutItem", name, {"Item": (passing := passing_item(table))}
        yield "DeleteItem", name, {"Key": table.attributes_of(table.key_of(passing))}
    yield from (("PutItem", name, {"Item": item}) for item in scenario.given.get(symbol, ()))
    if table.late_indexes:
        yield from map(_with_any_reply, harmless_requests(scenario, name, table))
        yield from (("UpdateTable", name, addition_of(one, table, on_demand=False)) for one in table.late_indexes)


def _with_any_reply(request: Request) -> Setup:
    """An empty table tells the export to send the members as they are, and to ignore the reply."""
    return request.operation, "", load(request.body)
