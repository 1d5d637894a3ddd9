"""The tables, keys and items of one explored scenario. Its steps share a few keys, so that they meet."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from string import ascii_lowercase

from hypothesis import strategies as st

from ..reference.actions import Get, Put, TableRef, changes_of, perform, trees_of
from ..reference.apis import KB, Api, Limits
from ..reference.expressions.trees import paths_in
from ..reference.items.values import Item, Value, unwrap
from ..reference.model.open_corners import doubts_about_action
from ..reference.operations import Call
from ..reference.operations.statements import open_corners_of
from ..reference.operations.tokens import TOKEN
from ..reference.tables import Place, Table
from .build import SYMBOLS, filled, step_of
from .items import attributes, large_values, leaves, record, values, wide
from .keys import index_key, keys_for
from .near import neighbours, nudged
from .palette import OPERANDS, TWINS, suits
from .recipes import condense, expand, expanded_size
from .scenario import Step
from .swarm import Features, Swarm
from .tables import HASH, MAX_TABLES, index_keys, key, scalar

_NEAR_A_UNIT = [KB, KB + 1, 2 * KB + 1, 4 * KB, 4 * KB + 1, 8 * KB + 1]
_PADDINGS = ["x", "x", "é", "日", "🐢", '"', None, None]
_MOST_ATTRIBUTES, _MOST_LEVELS = 300, 12
_CROWD, _LARGE_CROWD = 105, 300  # items
_HEAVY_BYTES, _MOST_HEAVY = 50 * KB, 28  # so that a list of such items is over 1 MB, and within 4 MB
_SPARE_BYTES = 4 * KB  # for a large item to grow by
_FIRST_FILLER, _BYTES_OF_COPIES = 100, 150_000
_CHANGED_IN_PLACE = ("n", "l", "m", "ss", "ns")
_OPERAND_SLOTS = [
    (name, [value for value in OPERANDS if unwrap(value)[0] in kinds.split()])
    for name, kinds in {
        "s": "S",
        "n": "N",
        "b": "B",
        "l": "L",
        "m": "M",
        "ss": "SS",
        "ns": "NS BS",
        "v": "N S BOOL NULL",
        "f": "BOOL NULL",
        "m.a": "N S",
    }.items()
]


class ScenarioBuilder(Swarm):
    def __init__(self, draw: st.DrawFn, api: Api, limits: Limits, shapes: Sequence[Table], fixed: Features) -> None:
        super().__init__(draw, fixed)
        self.api: Api = api
        self.limits = limits
        self.tables: dict[str, Table] = {}
        self.keys: dict[str, list[Item]] = {}
        self.given: dict[str, list[Item]] = {}
        self.touched: list[str] = []  # the attributes that the next expression is likely to name
        self.has_failed = False  # an action of the latest call
        self._stored: dict[Place, Item | None] = {}
        self._serials: Iterator[int] = count()
        self._committed: set[str | None] = set()
        self._slots = _OPERAND_SLOTS
        if self.is_about("few attributes"):
            self._slots = self.some([slot for slot in _OPERAND_SLOTS if slot[0] in _CHANGED_IN_PLACE], 3)
            self.touched = ["v", *dict(self._slots)]
        for table in self._draw_tables(shapes):
            self._add(table)

    def _draw_tables(self, shapes: Sequence[Table]) -> list[Table]:
        tables = self.some(shapes, 1 if self.is_about("one table") else len(SYMBOLS))
        if self.is_about("many tables"):
            return tables + [HASH] * (MAX_TABLES - len(tables) - self.number(3))
        has_twins = self.is_about("twin tables") or (tables[1:] and self.uses("twin tables", 2))
        return [*tables[:2], tables[0]] if has_twins else tables

    def _add(self, table: Table) -> str:
        """Tables with the same key schema get the same keys."""
        symbol = f"@{ascii_lowercase[len(self.tables)]}"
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

    def current(self, symbol: str, key: Item) -> Item | None:
        """What the steps so far have left under the key."""
        return self._stored.get(Get(self.ref(symbol), expand(key)).place)

    def stored_in(self, symbol: str) -> list[Item]:
        """Under the scenario's keys."""
        return [item for key in self.keys[symbol] if (item := self.current(symbol, key))]

    def send(self, call: Call) -> Step:
        """The step for a call, whose effects are then part of the state."""
        writes = [replace(one, attributes=expand(one.attributes)) for one in call.actions if not isinstance(one, Get)]
        effects = [perform(action, self._stored.get(action.place)) for action in writes]
        self.has_failed = any(effect.failure for effect in effects)
        changes = [change for action in writes for change in changes_of(action)]
        if changes and not self.is_about("few attributes"):
            self.touched = list(dict.fromkeys(str(path[0]) for path in paths_in(*changes)))
        is_replay = TOKEN in call.options and self.has_committed(call.options[TOKEN])
        if not is_replay and not (call.operation.atomic and self.has_failed):
            self._stored |= {effect.action.place: effect.after for effect in effects}
            self._committed.add(call.options.get(TOKEN))
        return step_of(call)

    def is_open(self, call: Call) -> bool:
        """Whether its expressions would meet the items in a way that no record settles. That would end the scenario."""
        own = [replace(one, attributes=expand(one.attributes)) for one in call.actions if trees_of(one)]
        if call.operation.partiql and any(any(open_corners_of(one, self._stored.get(one.place))) for one in own):
            return True
        alone = call.operation.family != "transaction"
        return any(any(doubts_about_action(one, self._stored.get(one.place), alone)) for one in own)

    def has_committed(self, token: str) -> bool:
        return token in self._committed

    def serial(self) -> int:
        return next(self._serials)

    def item(self, symbol: str, key: Item) -> Item:
        """One to store under the key."""
        table, stored = self.tables[symbol], self.current(symbol, key)
        if stored and self.uses("edits", 2):
            return condense(self._edited(table, stored)) | key
        reserved = {name for name, _ in table.key} | index_keys(table).keys()
        own = {name: value for name, value in self._attributes().items() if name not in reserved}
        return self._padded(key | own | self._index_keys(table), table)

    def _edited(self, table: Table, stored: Item) -> Item:
        """With one attribute changed a little, or gone."""
        name = self.pick([name for name in stored if name not in dict(table.key)] or [""])
        if not name or self.rarely(5):
            return {other: value for other, value in stored.items() if other != name}
        value = self.pick(neighbours(stored[name])) if name in index_keys(table) else nudged(self, stored[name])
        return stored | {name: value} if suits({name: value}, self.api) else stored

    def _attributes(self) -> Item:
        is_dense = self.is_about("dense")
        if self.is_about("bulky"):  # and little else, so that expressions have to do with these
            item = {name: self.draw(large_values(self.api)) for name in "vw"}
        elif self.is_about("few attributes"):
            item = {name: self.pick(choices) for name, choices in self._slots}
        elif self.has("operands"):  # what conditions and updates have most to do with
            item = {name: self.pick(choices) for name, choices in self._slots if is_dense or self.rarely(2)}
            item |= self.draw(attributes(self.api)) if self.rarely(3) else {}
        else:
            item = self.draw(attributes(self.api))
        if self.uses("twins", 4):
            item["v"] = self.pick(_twins(self.api))
        if self.api != "2011-12-05" and self.uses("records", 1 if self.is_about("records") else 3):
            kinds = (self.pick(["M", "M", "ML", "LM"]) * _MOST_LEVELS)[: self.size(_MOST_LEVELS)]
            item |= {name: record(kinds, name, self.pick(leaves(self.api))) for name in "pq"}
        if self.uses("large values", 2 if is_dense else 6):
            item[self.pick("vw")] = self.draw(large_values(self.api))
        if self.uses("many attributes", 3 if self.is_about("long lists") else 16):
            item |= wide([self.draw(values(self.api))], self.size(_MOST_ATTRIBUTES))
        return item

    def _padded(self, item: Item, table: Table) -> Item:
        if self.is_about("heavy"):
            size = _HEAVY_BYTES
        elif self.uses("sizes near a unit", 4):
            size = self.pick(_NEAR_A_UNIT)
        elif self.uses("large items", 2 if self.is_about("large items") else 20):
            size = self._large_size(table)
        else:
            return item
        return filled(item, size, self.pick(_PADDINGS))

    def _large_size(self, table: Table) -> int:
        # Its entries in local indexes count too. The other APIs have little room in a request.
        shares = 1 + sum(index.local for index in table.indexes) if self.api == "2012-08-10" else 4
        most = (self.limits.item - _SPARE_BYTES) // shares
        return self.pick([most, most // 3, most // 9, self.size(most)])

    def value(self) -> Value:
        """For an update to set."""
        if self.is_about("large items") and self.rarely(3):
            return {"S": "y" * (self._large_size(HASH) // 2)}
        if self.uses("sizes near a unit", 4):
            return {"S": "x" * self.pick(_NEAR_A_UNIT)}
        return expand(self.draw(values(self.api))) if self.rarely(2) else self.pick(OPERANDS)

    def fillers(self, symbol: str, count: int, first: int = _FIRST_FILLER) -> list[Item]:
        """Unremarkable keys, the same whenever they are asked for."""
        table, serials = self.tables[symbol], range(first, first + count + len(self.keys[symbol]))
        shared = {name: scalar(kind, 0) for name, kind in table.key[:-1]} if self.has("one partition") else {}
        return [one for serial in serials if (one := key(table, serial) | shared) not in self.keys[symbol]][:count]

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
        """Under the keys that fill a long list. They are like a stored item, so that its tests suit them."""
        table, stored = self.tables[symbol], self.given.get(symbol, [])
        like = max(stored, key=self.copies_of) if stored else index_keys(table) | {"v": self.draw(values(self.api))}
        # A table with indexes is slow to empty.
        count = self.size(_CROWD) if table.indexes else self.pick([self.size(_LARGE_CROWD), _CROWD, _CROWD])
        return [like | one for one in self.fillers(symbol, min(count, self.copies_of(like)))]

    def copies_of(self, document: object) -> int:
        """How many of it are still quick to send and to scan."""
        return _MOST_HEAVY if self.is_about("heavy") else _BYTES_OF_COPIES // expanded_size(repr(document))

    def give(self, symbol: str, items: list[Item]) -> None:
        """Have a table start with these items too."""
        for item in items:
            put = Put(self.ref(symbol), expand(item))
            if put.place not in self._stored:
                self._stored[put.place] = put.canonical
                self.given.setdefault(symbol, []).append(item)

    def _index_keys(self, table: Table) -> Item:
        own = list(index_keys(table, self.number(2)).items()) if table.indexes else []
        if not own or self.rarely(5):
            return {}
        chosen = dict(self.some(own, len(own)) if self.rarely(2) else own)
        if self.uses("drawn index keys", 3):
            name = self.pick(list(chosen))
            chosen[name] = index_key(self, unwrap(chosen[name])[0], self.api)
        return chosen

    def spelling(self, key: Item) -> Item:
        """The key, now and then with its numbers spelled another way and its members reversed."""
        has_others = len(key) > 1 or any("N" in value for value in key.values())
        if self.api != "2012-08-10" or not has_others or not self.uses("respelled keys", 4):
            return key
        return {name: {"N": f"{value['N']}e0"} if "N" in value else value for name, value in reversed(key.items())}


@cache
def _twins(api: Api) -> list[Value]:
    return [value for pair in TWINS for value in pair if suits({"v": value}, api)]
