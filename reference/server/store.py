"""The server's tables, shared by all three APIs."""

import time
from bisect import bisect_left, insort
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from random import Random

from ..actions import Action, perform, table_name
from ..documents import Object
from ..http import NOT_FOUND, Refusal
from ..items.values import Item
from ..operations.searches.search import Position, position_of
from ..tables import Contents, Index, Key, Place, State, Table, TokenUse
from .chaos import Chaos, Injection

_BURST_SECONDS = 300  # for which DynamoDB keeps unused capacity
_VERSIONS_KEPT = 4
_TOKEN_SECONDS = 600
# These two keep a long-lived server's memory flat.
_KEYS_WITH_A_PAST = 1000  # for each table; reads of keys written before these have caught up
_TOKENS_KEPT = 10_000


class Allowance:
    """Provisioned throughput as a token bucket. A request may overdraw it."""

    def __init__(self, per_second: int, injected: Counter[Injection]) -> None:
        self._injected = injected
        self._rate, self._units, self._counted = per_second, float(per_second * _BURST_SECONDS), time.monotonic()

    def spend(self, units: float) -> bool:
        now = time.monotonic()
        self._units = min(self._units + (now - self._counted) * self._rate, self._rate * _BURST_SECONDS)
        self._counted = now
        if self._units <= 0:
            self._injected["throughput"] += 1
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
    expires_by: str | None = None  # the attribute for its time to live
    # The sorted positions in the table (None) and in each index, kept from its first search on.
    _orders: dict[Index | None, list[Position]] = field(default_factory=dict[Index | None, list[Position]], init=False)

    @property
    def active(self) -> bool:
        return time.monotonic() >= self.active_at

    def write(self, key: Key, item: Item | None) -> None:
        old = self.items.pop(key, None)
        if self.past is not None:
            self.past[key] = (*self.past.pop(key, ())[-_VERSIONS_KEPT:], old)
            if len(self.past) > _KEYS_WITH_A_PAST:
                del self.past[next(iter(self.past))]
        if item is not None:
            self.items[key] = item
        for index, order in self._orders.items():
            if position := self._position(index, old):
                del order[bisect_left(order, position)]
            if position := self._position(index, item):
                insort(order, position)

    def redefine(self, definition: Table) -> None:
        self.definition = definition
        self._orders.clear()

    def order(self, index: Index | None) -> list[Position]:
        """Of the table or of an index. It knows only of changes that were made through `write`."""
        if index not in self._orders:
            self._orders[index] = sorted(filter(None, (self._position(index, item) for item in self.items.values())))
        return self._orders[index]

    def _position(self, index: Index | None, item: Item | None) -> Position | None:
        entry = self.definition.entry(index, item) if index else item
        return position_of(self.definition, index, entry) if entry else None

    def affords(self, units: float, write: bool) -> bool:
        return self.allowances is None or self.allowances[write].spend(units)


@dataclass
class _ActiveTables(Mapping[str, Contents]):
    """A view, so that a request costs the same however many tables there are."""

    tables: dict[str, StoredTable]

    def __getitem__(self, name: str) -> Contents:
        if not (table := self.tables[name]).active:
            raise KeyError(name)
        return Contents(table.definition, table.items)

    def __iter__(self) -> Iterator[str]:
        return (name for name, table in self.tables.items() if table.active)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Store:
    def __init__(self, chaos: Chaos) -> None:
        self.chaos, self.random = chaos, Random(chaos.seed)
        self.tables: dict[str, StoredTable] = {}
        self.tokens: dict[str, TokenUse] = {}  # of commits, the oldest first
        self._expiries: deque[tuple[float, str]] = deque()
        self.in_flight: dict[Place, Item | None] = {}  # what reads outside a transaction still see of these items
        self.injected = Counter[Injection]()

    def admit(self, table: StoredTable) -> None:
        """Put a table under the present chaos, with no stale version and its whole burst."""
        table.past = {} if self.chaos.stale else None
        table.allowances = None
        if self.chaos.throughput and table.definition.throughput:
            read, write = table.definition.throughput
            table.allowances = Allowance(read, self.injected), Allowance(write, self.injected)
        self.tables[table.name] = table

    def change_chaos(self, chaos: Chaos) -> None:
        self.chaos = chaos
        for table in self.tables.values():
            self.admit(table)

    def injects(self, kind: Injection, chance: Random | None = None) -> bool:
        """Whether this kind of chaos strikes now. If so, it is counted."""
        rate = getattr(self.chaos, kind)
        strikes = rate > 0 and (chance or self.random).random() < rate
        if strikes:
            self.injected[kind] += 1
        return strikes

    def happens(self, rate: float) -> bool:
        return rate > 0 and self.random.random() < rate

    def picks_other_answer(self) -> bool:
        """Where the records leave two answers open."""
        return self.chaos.open_answers and self.happens(0.5)

    @property
    def state(self) -> State:
        while self._expiries and (self._expiries[0][0] < time.monotonic() or len(self._expiries) > _TOKENS_KEPT):
            self.tokens.pop(self._expiries.popleft()[1], None)
        return State(_ActiveTables(self.tables), self.tokens)

    def remember(self, use: TokenUse) -> None:
        self.tokens[use.token] = use
        self._expiries.append((time.monotonic() + _TOKEN_SECONDS, use.token))

    def find(self, label: str) -> StoredTable:
        if (name := table_name(label)) not in self.tables:
            raise Refusal(f"Requested resource not found: Table: {name} not found", NOT_FOUND)
        return self.tables[name]

    def apply(self, action: Action) -> None:
        table = self.tables[action.table.name]
        table.write(action.key, perform(action, table.items.get(action.key)).after)

    def version(self, table: StoredTable, key: Key, consistent: bool) -> Item | None:
        if not consistent and table.past and key in table.past and self.injects("stale"):
            return self.random.choice(table.past[key])
        return table.items.get(key)
