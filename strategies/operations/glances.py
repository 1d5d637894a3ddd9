"""Requests that change nothing, for each stage of a table's history. A server may cache what it then sees."""

from contextlib import suppress
from dataclasses import replace

from ...reference.actions import Delete, Get
from ...reference.dialects import dialect_of
from ...reference.http import Request
from ...reference.tables import Table
from ..build import scenario, translate
from ..names import Names
from ..scenario import Scenario, Step
from ..tables import key
from .carriers import send, table

_NEVER_STORED = 999


def glances(later: Scenario, name: str, definition: Table) -> list[Request]:
    """One by each operation of the later scenario that can read or delete an item."""
    if later.api == "appsync":
        return []
    modern, steps = dialect_of("2012-08-10"), list[Step]()
    for operation in map(modern.operation, dict.fromkeys(step.operation for step in later.steps)):
        kind = Get if operation.read_only else Delete
        action = kind(table("@a", definition), key(definition, _NEVER_STORED))
        with suppress(ValueError):
            steps.append(send(operation, replace(action, spelling=frozenset(["quoted-table"]))))
    own = translate(scenario(*steps, on=definition), later.api, later.limits)
    return [step.request(own.dialect, Names(name, {"@a": name})) for step in own.steps]
