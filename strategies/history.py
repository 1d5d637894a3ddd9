"""What happens to a table before a scenario starts, so that a server has something stale to remember.

The replies to these requests are not judged. They are sent by the operations that the scenario uses later.
"""

from contextlib import suppress
from dataclasses import replace

from ..reference.actions import Action, Delete, Get, Put
from ..reference.apis import KB
from ..reference.dialects import dialect_of
from ..reference.http import Request
from ..reference.items.values import Item
from ..reference.tables import Attribute, Index, Table
from .build import filled, scenario, translate
from .names import Names
from .operations.carriers import send, table
from .scenario import Scenario, Step
from .tables import OLD, index_keys, key

_STORED, _WRITTEN, _DELETED, _PASSING, _NEVER_STORED = range(3), 3, 4, 998, 999  # the serials of keys


def predecessor_of(later: Table) -> Table:
    """The table that had its name before."""
    free = next(name for name in "vwx" if name not in dict(later.key))
    match later.predecessor:
        case "same":
            indexes = tuple(replace(index, late=False) for index in later.indexes)
            return Table(later.key, indexes, naming=later.naming)
        case "reindexed":
            return Table(later.key, (Index("gsi", (Attribute(free, "S"),)),), naming=later.naming)
        case _:
            return Table(later.key[:1] if later.key[1:] else (*later.key, Attribute(free, "N")), naming=later.naming)


def former_items(former: Table) -> list[Item]:
    """The first costs more than one unit to read or write."""
    first, *others = (_item(former, serial) for serial in _STORED)
    return [filled(first, 5 * KB), *others]


def former_keys(former: Table) -> list[Item]:
    """The keys of an item that stayed, one that was deleted, and one that the scenario's operations wrote."""
    return [key(former, serial) for serial in (_STORED[0], _DELETED, _WRITTEN)]


def passing_item(definition: Table) -> Item:
    """Stored and deleted again before an index is added."""
    return _item(definition, _PASSING)


def former_use(later: Scenario, name: str, former: Table) -> list[Request]:
    """Reads of the former items, and writes of two more, of which one is deleted again."""
    ref = table("@a", former)
    actions: list[Action] = [
        *(Put(ref, _item(former, serial)) for serial in (_WRITTEN, _DELETED)),
        *(Get(ref, key(former, serial)) for serial in (*_STORED, _WRITTEN)),
        Delete(ref, key(former, _DELETED)),
    ]
    return _requests(later, name, former, actions) + harmless_requests(later, name, former)


def harmless_requests(later: Scenario, name: str, definition: Table) -> list[Request]:
    """Requests that change nothing."""
    ref, absent = table("@a", definition), key(definition, _NEVER_STORED)
    return _requests(later, name, definition, [Get(ref, absent), Delete(ref, absent)])


def _item(definition: Table, serial: int) -> Item:
    return OLD | index_keys(definition) | key(definition, serial)


def _requests(later: Scenario, name: str, definition: Table, actions: list[Action]) -> list[Request]:
    if later.api == "appsync":
        return []
    operations = [dialect_of("2012-08-10").operation(one) for one in dict.fromkeys(s.operation for s in later.steps)]
    steps: list[Step] = []
    for action in actions:
        for operation in operations:
            with suppress(ValueError):  # it cannot carry the action
                steps.append(send(operation, replace(action, spelling=frozenset(["quoted-table"]))))
    own = translate(scenario(*steps, on=definition), later.api, later.limits)
    return [step.request(own.dialect, Names(name, {"@a": name})) for step in own.steps]
