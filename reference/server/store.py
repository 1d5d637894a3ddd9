"""The server's tables, shared by all three APIs."""

import time
from dataclasses import dataclass, field
from random import Random

from ..actions import Action, perform, table_name
from ..documents import Object
from ..http import NOT_FOUND, VALIDATION
from ..items.values import Item
from ..model.constraints import message_for
from ..model.objections import Objection
from ..tables import Contents, Key, State, Table
from .chaos import Chaos

_BURST_SECONDS = 300  # for which DynamoDB keeps unused capacity
_VERSIONS_KEPT = 4


class Refusal(Exception):
    def __init__(self, message: str, code: str = VALIDATION, status: int = 400) -> None:
        super().__init__(message)
        self.code, self.status = code, status


def refuse_for(objections: list[Objection]) -> None:
    if objections:
        raise Refusal(message_for(objections), objections[0].code, objections[0].status)


class Allowance:
    """Provisioned throughput as a token bucket. A request may overdraw it."""

    def __init__(self, per_second: int) -> None:
        self._rate, self._units, self._counted = per_second, float(per_second * _BURST_SECONDS), time.monotonic()

    def spend(self, units: float) -> bool:
        now = time.monotonic()
        self._units = min(self._units + (now - self._counted) * self._rate, self._rate * _BURST_SECONDS)
        self._counted = now
        if self._units <= 0:
            return False
        self._units -= units
        return True


@dataclass
class StoredTable:
    name: str
    definition: Table
    description: Object  # as API 2012-08-10 describes it, without what changes
    active_at: float
    allowances: tuple[Allowance, Allowance] | None = None  # read, write
    items: dict[Key, Item] = field(default_factory=dict[Key, Item])
    past: dict[Key, tuple[Item | None, ...]] | None = None  # kept only where stale reads need it

    @property
    def active(self) -> bool:
        return time.monotonic() >= self.active_at

    def write(self, key: Key, item: Item | None) -> None:
        old = self.items.pop(key, None)
        if self.past is not None:
            self.past[key] = (*self.past.get(key, ())[-_VERSIONS_KEPT:], old)
        if item is not None:
            self.items[key] = item

    def affords(self, units: float, write: bool) -> bool:
        return self.allowances is None or self.allowances[write].spend(units)


class Store:
    def __init__(self, chaos: Chaos) -> None:
        self.chaos, self.random = chaos, Random(chaos.seed)
        self.tables: dict[str, StoredTable] = {}

    def happens(self, rate: float) -> bool:
        return rate > 0 and self.random.random() < rate

    def picks_other_answer(self) -> bool:
        """Where the records leave two answers open."""
        return self.chaos.open_answers and self.happens(0.5)

    @property
    def state(self) -> State:
        return {name: Contents(table.definition, table.items) for name, table in self.tables.items() if table.active}

    def find(self, label: str) -> StoredTable:
        if (name := table_name(label)) not in self.tables:
            raise Refusal(f"Requested resource not found: Table: {name} not found", NOT_FOUND)
        return self.tables[name]

    def apply(self, action: Action) -> None:
        table = self.tables[action.table.name]
        table.write(action.key, perform(action, table.items.get(action.key)).after)

    def version(self, table: StoredTable, key: Key, consistent: bool) -> Item | None:
        if not consistent and table.past and key in table.past and self.happens(self.chaos.stale):
            return self.random.choice(table.past[key])
        return table.items.get(key)
