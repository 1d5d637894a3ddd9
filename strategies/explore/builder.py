"""The tables of one explored scenario, and what its steps have left in them. The steps share a few keys."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count

from ...reference.actions import Get, Put, TableRef, changes_of, perform, trees_of
from ...reference.apis import MB, Api, Era, limits_of
from ...reference.expressions.trees import paths_in
from ...reference.items.values import Item
from ...reference.model.expressions import has_heavy_values
from ...reference.model.open_corners import doubts_about_action
from ...reference.operations import Call
from ...reference.operations.tokens import TOKEN
from ...reference.tables import Place, Table
from ..build import SYMBOLS, step_of, translate, without_spare_tables
from ..operations.carriers import expanded
from ..recipes import expand, expanded_size
from ..scenario import Scenario, Step
from ..tables import HASH, MAX_TABLES, SPARE, index_keys, key, scalar
from .chance import Source
from .data.items import any_value
from .data.keys import keys_for
from .data.stock import Stock
from .swarm import Features, Swarm

USUAL_TABLES = 3  # at most, in a scenario that is not about many
_CROWD, _LARGE_CROWD = 105, 300  # items
_MOST_HEAVY, _BYTES_OF_HEAVY_COPIES = 28, 3 * MB  # so that a list of heavy items is over 1 MB, and within 4 MB
_FIRST_FILLER, _BYTES_OF_COPIES = 100, 150_000


class ScenarioBuilder(Swarm):
    def __init__(self, source: Source, api: Api, era: Era, shapes: Sequence[Table], fixed: Features) -> None:
        super().__init__(source, fixed)
        self.api: Api = api
        self.era: Era = era
        self.limits = limits_of(api, era)
        self.tables: dict[str, Table] = {}
        self.keys: dict[str, list[Item]] = {}
        self.given: dict[str, list[Item]] = {}
        self.stock = Stock(self, api, self.limits)
        # The attributes that the next expression is likely to name.
        self.touched = ["v", *self.stock.operands] if self.is_about("few attributes") else []
        self.has_failed = False  # whether an action of the latest call failed
        self._stored: dict[Place, Item | None] = {}
        self._places: dict[tuple[str, str], Place] = {}
        self._serials: Iterator[int] = count()
        self._committed: set[str | None] = set()
        for table in self._draw_tables(shapes):
            self._add(table)

    def _draw_tables(self, shapes: Sequence[Table]) -> list[Table]:
        tables = self.some(shapes, 1 if self.is_about("one table") else USUAL_TABLES)
        if self.is_about("many tables"):
            return tables + [HASH] * (MAX_TABLES - len(tables) - self.number(3))
        has_twins = self.is_about("twin tables") or (tables[1:] and self.uses("twin tables", 2))
        return [*tables[:2], tables[0]] if has_twins else tables

    def _add(self, table: Table) -> str:
        """Tables with the same key schema get the same keys."""
        symbol = SYMBOLS[len(self.tables)]
        twin = next((self.keys[other] for other in self.keys if self.tables[other].key == table.key), None)
        self.tables[symbol] = table
        self.keys[symbol] = twin or keys_for(self, table, self.api)[: 2 if self._has_few_keys() else None]
        return symbol

    def _has_few_keys(self) -> bool:
        return self.is_about("few keys") or self.uses("few keys", 2)

    def table_with(self, wanted: Callable[[Table], object], otherwise: Table, other_than: str = "") -> str:
        """The symbol of such a table. One is added if there is none."""
        found = [symbol for symbol, table in self.tables.items() if wanted(table) and symbol != other_than]
        return self.pick(found) if found else self._add(otherwise)

    def ref(self, symbol: str) -> TableRef:
        return TableRef(symbol, symbol, self.tables[symbol])

    def place(self, symbol: str, key: Item) -> Place:
        """Remembered, since each step asks for those of all keys."""
        if (known := (symbol, repr(key))) not in self._places:
            self._places[known] = Get(self.ref(symbol), expand(key)).place
        return self._places[known]

    def current(self, symbol: str, key: Item) -> Item | None:
        """What the steps so far have left under the key."""
        return self._stored.get(self.place(symbol, key))

    def stored_in(self, symbol: str) -> list[Item]:
        """The items that the table now holds under the scenario's keys."""
        return [item for key in self.keys[symbol] if (item := self.current(symbol, key))]

    def send(self, call: Call) -> Step:
        """The step for a call, whose effects are then part of the state."""
        writes = [expanded(one) for one in call.actions if not isinstance(one, Get)]
        effects = [perform(action, self._stored.get(action.place)) for action in writes]
        self.has_failed = any(effect.failure for effect in effects)
        changes = [change for action in writes for change in changes_of(action)]
        if changes and not self.is_about("few attributes"):
            self.touched = list(dict.fromkeys(str(path[0]) for path in paths_in(*changes)))
        is_replay = TOKEN in call.options and self.has_committed(call.options[TOKEN])
        if not is_replay and call.operation.surviving(effects) == effects:
            self._stored |= {effect.action.place: effect.after for effect in effects}
            self._committed.add(call.options.get(TOKEN))
        return step_of(call)

    def scenario(self, steps: Sequence[Step]) -> Scenario:
        """Without the steps that its API has no words for."""
        modern = Scenario("2012-08-10", self.tables, tuple(steps), self.given)
        return translate(without_spare_tables(modern), self.api, self.era)

    def is_open(self, call: Call) -> bool:
        """Whether its expressions would meet the items in a way that no record settles. That would end the scenario."""
        own = [expanded(one) for one in call.actions if trees_of(one)]
        if any(has_heavy_values(trees_of(one)) for one in own):
            return True
        if any(any(call.operation.open_corners(one, self._stored.get(one.place))) for one in own):
            return True
        alone = not call.operation.isolated
        return any(any(doubts_about_action(one, self._stored.get(one.place), alone)) for one in own)

    def has_committed(self, token: str) -> bool:
        return token in self._committed

    def serial(self) -> int:
        return next(self._serials)

    def item(self, symbol: str, key: Item) -> Item:
        """One to store under the key."""
        return self.stock.item(self.tables[symbol], key, self.current(symbol, key))

    def fillers(self, symbol: str, count: int, first: int = _FIRST_FILLER) -> list[Item]:
        """Unremarkable keys, the same whenever they are asked for."""
        table, serials = self.tables[symbol], range(first, first + count + len(self.keys[symbol]))
        shared = {name: scalar(kind, 0) for name, kind in table.key[:-1]} if self.has("one partition") else {}
        return [one for serial in serials if (one := key(table, serial) | shared) not in self.keys[symbol]][:count]

    def spare_key(self, symbol: str, serial: int = SPARE) -> Item:
        """One that no valid request has."""
        return self.fillers(symbol, 1, serial)[0]

    def fill_tables(self) -> None:
        """Draw what they start with."""
        for symbol, table in list(self.tables.items()):
            if self.is_about("dense") or self.is_about("full tables"):
                keys = self.keys[symbol]
            elif table.has_history or self.has("operands") or self.rarely(3):
                keys = self.some(self.keys[symbol], 4)
            else:
                keys = []
            self.give(symbol, [self.item(symbol, one) for one in keys])
            if (self.is_about("long lists") and symbol == SYMBOLS[0]) or self.uses("long lists", 12):
                self.give(symbol, self._crowd(symbol))

    def _crowd(self, symbol: str) -> list[Item]:
        """Items for the filler keys of a long list. They copy a stored item, so that its conditions suit them."""
        table, stored = self.tables[symbol], self.given.get(symbol, [])
        like = max(stored, key=self.copies_of) if stored else index_keys(table) | {"v": any_value(self, self.api)}
        # A table with indexes is slow to empty.
        count = self.size(_CROWD) if table.indexes else self.pick([self.size(_LARGE_CROWD), _CROWD, _CROWD])
        return [like | one for one in self.fillers(symbol, min(count, self.copies_of(like)))]

    def copies_of(self, document: object) -> int:
        """How many of it are still quick to send and to scan."""
        size = expanded_size(repr(document))
        return min(_MOST_HEAVY, _BYTES_OF_HEAVY_COPIES // size) if self.is_about("heavy") else _BYTES_OF_COPIES // size

    def give(self, symbol: str, items: list[Item]) -> None:
        """Have a table start with these items too."""
        for item in items:
            put = Put(self.ref(symbol), expand(item))
            if put.place not in self._stored:
                self._stored[put.place] = put.canonical
                self.given.setdefault(symbol, []).append(item)

    def spelling(self, key: Item) -> Item:
        """The key, now and then with its numbers spelled another way and its members reversed."""
        has_others = len(key) > 1 or any("N" in value for value in key.values())
        if self.api != "2012-08-10" or not has_others or not self.uses("respelled keys", 4):
            return key
        return {name: {"N": f"{value['N']}e0"} if "N" in value else value for name, value in reversed(key.items())}
