"""The tables and keys of one explored scenario. Its steps share a few keys, so that they meet each other's items.

Each scenario has a random half of the features, and leaves the others out altogether. That is swarm testing: the
features that it has can then be common, so rare combinations meet.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count, product
from string import ascii_lowercase
from typing import TypeVar

from hypothesis import strategies as st

from ..reference.actions import Get, Put, TableRef, changes_of, perform, trees_of
from ..reference.apis import KB, Api, Limits
from ..reference.documents import fingerprint
from ..reference.expressions.trees import paths_in
from ..reference.items.values import Item, Value, unwrap
from ..reference.model.open_corners import doubts_about_action
from ..reference.operations import Call
from ..reference.operations.tokens import TOKEN
from ..reference.tables import Place, Table
from .build import SYMBOLS, filled, step_of
from .items import attributes, large_values, record, scalars, sizes, values, wide
from .palette import JOINED, KEY_FAMILIES, OPERANDS, TWINS, suits
from .recipes import binary_of, expand, expanded_size, repeat
from .scenario import Step
from .tables import HASH, MAX_TABLES, former_items, index_keys, key, scalar

T = TypeVar("T")
_NEAR_A_UNIT = [KB, KB + 1, 2 * KB + 1, 4 * KB, 4 * KB + 1, 8 * KB + 1]
_MOST_ATTRIBUTES, _MOST_STORED, _MOST_KEY_BYTES = 300, 105, 1000
_MOST_LEVELS = 12
_FIRST_FILLER, _SMALL_BYTES = 100, 2000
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


@cache
def _below(count: int) -> st.SearchStrategy[int]:
    return st.integers(0, count - 1)


@dataclass
class ScenarioBuilder:
    draw: st.DrawFn
    api: Api
    limits: Limits
    shapes: Sequence[Table]
    features: dict[str, bool] = field(default_factory=dict[str, bool])  # the others are drawn when first asked for
    tables: dict[str, Table] = field(default_factory=dict[str, Table])
    keys: dict[str, list[Item]] = field(default_factory=dict[str, list[Item]])
    given: dict[str, list[Item]] = field(default_factory=dict[str, list[Item]])
    items: list[Item] = field(default_factory=list[Item])  # all drawn so far, for projections to aim at
    touched: set[str | int] = field(default_factory=set[str | int])  # the attributes that the latest update named
    _stored: dict[Place, Item | None] = field(default_factory=dict[Place, Item | None])
    _serials: Iterator[int] = field(default_factory=count)
    _committed: set[str | None] = field(default_factory=set[str | None])

    def __post_init__(self) -> None:
        self.features.setdefault("operands", False)
        shapes = self.some(self.shapes, len(SYMBOLS))
        if self.features.get("many tables"):
            shapes += [HASH] * (MAX_TABLES - len(shapes) - self.number(3))
        for letter, table in zip(ascii_lowercase, shapes, strict=False):
            symbol = f"@{letter}"
            self.tables[symbol] = table
            twin = next((self.keys[other] for other in self.keys if self.tables[other].key == table.key), None)
            self.keys[symbol] = twin or self._draw_keys(table)[: 2 if self.uses("few keys", 2) else None]

    def table_with(self, wanted: Callable[[Table], object], otherwise: Table, other_than: str = "") -> str:
        """The symbol of such a table. One is added if there is none."""
        found = [symbol for symbol, table in self.tables.items() if wanted(table) and symbol != other_than]
        if found:
            return self.pick(found)
        symbol = f"@{ascii_lowercase[len(self.tables)]}"
        self.tables[symbol], self.keys[symbol] = otherwise, self._draw_keys(otherwise)
        return symbol

    def ref(self, symbol: str) -> TableRef:
        return TableRef(symbol, symbol, self.tables[symbol])

    def current(self, symbol: str, key: Item) -> Item | None:
        """What the steps so far have left under the key."""
        return self._stored.get(Get(self.ref(symbol), expand(key)).place)

    def send(self, call: Call) -> Step:
        """The step for a call, whose effects are then part of the state."""
        writes = [replace(one, attributes=expand(one.attributes)) for one in call.actions if not isinstance(one, Get)]
        effects = [perform(action, self._stored.get(action.place)) for action in writes]
        changes = [change for action in writes for change in changes_of(action)]
        self.touched = {path[0] for path in paths_in(*changes)} or self.touched
        is_replay = TOKEN in call.options and self.has_committed(call.options[TOKEN])
        if not is_replay and not (call.operation.atomic and any(effect.failure for effect in effects)):
            self._stored |= {effect.action.place: effect.after for effect in effects}
            self._committed.add(call.options.get(TOKEN))
        return step_of(call)

    @property
    def dense(self) -> bool:
        """Items have a value of every type, and expressions are long."""
        return self.features.get("dense", False)

    def is_open(self, call: Call) -> bool:
        """Whether its expressions would meet the items in a way that no record settles. That would end the scenario."""
        own = [replace(one, attributes=expand(one.attributes)) for one in call.actions if trees_of(one)]
        alone = call.operation.family != "transaction"
        return any(any(doubts_about_action(one, self._stored.get(one.place), alone)) for one in own)

    def has_committed(self, token: str) -> bool:
        return token in self._committed

    def serial(self) -> int:
        return next(self._serials)

    def has(self, feature: str) -> bool:
        if feature not in self.features:
            self.features[feature] = self.rarely(2)
        return self.features[feature]

    def uses(self, feature: str, one_in: int) -> bool:
        """Never, or so often, as the scenario has the feature."""
        return self.has(feature) and self.rarely(one_in)

    def size(self, most: int) -> int:
        return self.draw(sizes(most))

    def number(self, count: int) -> int:
        return self.draw(_below(count)) if count > 1 else 0

    def rarely(self, one_in: int) -> bool:
        return self.number(one_in) == one_in - 1

    def pick(self, choices: Sequence[T]) -> T:
        return choices[self.number(len(choices))]

    def some(self, choices: Sequence[T], most: int) -> list[T]:
        """From one to `most` of the choices, in any order."""
        left, most = list(choices), 1 if self.features.get("one of each") else most
        return [left.pop(self.number(len(left))) for _ in range(1 + self.number(min(most, len(left))))]

    def several(self, choices: Sequence[T], most: int) -> list[T]:
        """Like `some`, but mostly all of them in a scenario that is about many tables."""
        if self.features.get("many tables") and self.number(3):
            return list(choices)
        return self.some(choices, most)

    def item(self, symbol: str, key: Item) -> Item:
        table = self.tables[symbol]
        if self.features.get("bulky"):  # and little else, so that expressions have to do with these
            item = {name: self.draw(large_values(self.api)) for name in "vw"}
        elif self.has("operands"):  # what conditions and updates have most to do with
            item = {name: self.pick(choices) for name, choices in _OPERAND_SLOTS if self.dense or self.rarely(2)}
            item |= self.draw(attributes(self.api)) if self.rarely(3) else {}
        else:
            item = self.draw(attributes(self.api))
        if self.uses("twins", 4):
            item["v"] = self.pick(_twins(self.api))
        if self.api != "2011-12-05" and self.uses("records", 3):
            kinds = (self.pick(["M", "M", "ML", "LM"]) * _MOST_LEVELS)[: self.size(_MOST_LEVELS)]
            item |= {name: record(kinds, name) for name in "pq"}
        if self.uses("large values", 2 if self.dense else 6):
            item[self.pick("vw")] = self.draw(large_values(self.api))
        if self.uses("many attributes", 16):
            item |= wide([self.draw(values(self.api))], self.size(_MOST_ATTRIBUTES))
        reserved = {name for name, _ in table.key} | index_keys(table).keys()
        item = key | {name: value for name, value in item.items() if name not in reserved} | self._index_keys(table)
        if self.uses("sizes near a unit", 4):
            item = filled(item, self.pick(_NEAR_A_UNIT), self.pick("xxé"))
        elif self.uses("large items", 20):
            most = self.limits.item // (6 if table.indexes else 2)  # its entries in indexes count too
            size = self.pick([most, self.size(most)])
            item = filled(item, size) if self.rarely(2) else item | {"f": {"B": binary_of(size)}}
        self.items.append(item)
        return item

    def value(self) -> Value:
        return expand(self.draw(values(self.api))) if self.rarely(2) else self.pick(OPERANDS)

    def fillers(self, symbol: str, count: int, first: int = _FIRST_FILLER) -> list[Item]:
        """Unremarkable keys, the same whenever they are asked for."""
        table, serials = self.tables[symbol], range(first, first + count + len(self.keys[symbol]))
        shared = {name: scalar(kind, 0) for name, kind in table.key[:-1]} if self.has("one partition") else {}
        return [one for serial in serials if (one := key(table, serial) | shared) not in self.keys[symbol]][:count]

    def fill_tables(self) -> None:
        """Draw what they start with."""
        for symbol, table in list(self.tables.items()):
            is_filled = table.has_history or self.features.get("bulky") or self.has("operands") or self.rarely(3)
            keys = self.keys[symbol] if self.dense else self.some(self.keys[symbol], 4) if is_filled else []
            self.give(symbol, [self.item(symbol, one) for one in keys])
            if self.uses("long batches", 12):
                self.give(symbol, self._crowd(symbol))

    def _crowd(self, symbol: str) -> list[Item]:
        """Under the keys that fill a long batch. They are like a small stored item, so that its tests suit them."""
        self.features["crowds"] = True
        small = [item for item in self.given.get(symbol, ()) if is_small(item)]
        like = small[0] if small else index_keys(self.tables[symbol]) | {"v": self.draw(values(self.api))}
        # A table with indexes is slow to empty.
        count = self.size(_MOST_STORED) if self.tables[symbol].indexes or self.rarely(2) else _MOST_STORED
        return [like | one for one in self.fillers(symbol, count)]

    def give(self, symbol: str, items: list[Item]) -> None:
        """Have a table start with these items too."""
        for item in items:
            put = Put(self.ref(symbol), expand(item))
            if put.place not in self._stored:
                self._stored[put.place] = put.canonical
                self.given.setdefault(symbol, []).append(item)

    def lengthens(self) -> bool:
        """Whether a list of actions is to be filled up."""
        return self.uses("long batches", 2 if self.features.get("crowds") else 5)

    def _index_keys(self, table: Table) -> Item:
        own = list(index_keys(table, self.number(2)).items()) if table.indexes else []
        if not own or self.rarely(5):
            return {}
        chosen = dict(self.some(own, len(own)) if self.rarely(2) else own)
        if self.uses("drawn index keys", 3):
            name = self.pick(list(chosen))
            chosen[name] = {kind: self.draw(scalars(self.api, kind)) for kind in chosen[name]}
        return chosen

    def _draw_keys(self, table: Table) -> list[Item]:
        if table.predecessor == "same":  # the keys under which the server may have kept something
            return [*(table.attributes_of(table.key_of(item)) for item in former_items(table)), key(table, 9)]
        if not self.uses("drawn keys", 2):
            return self.pick(_key_groups(table, self.api))
        parts = [[self._key_part(kind) for _ in range(3)] for _, kind in table.key]
        keys = map(table.attributes_of, product(*parts))
        return list({fingerprint(expand(one)): one for one in keys}.values())[:6]

    def _key_part(self, kind: str) -> str:
        text = self.draw(scalars(self.api, kind))
        if kind == "N" or not self.uses("long keys", 2):
            return text
        size = self.size(_MOST_KEY_BYTES)
        return repeat("x", size) + text if kind == "S" else binary_of(size // 3 * 3 + 3) + text

    def spelling(self, key: Item) -> Item:
        """The key, now and then with its numbers spelled another way and its members reversed."""
        has_others = len(key) > 1 or any("N" in value for value in key.values())
        if self.api != "2012-08-10" or not has_others or not self.uses("respelled keys", 4):
            return key
        return {name: {"N": f"{value['N']}e0"} if "N" in value else value for name, value in reversed(key.items())}


def is_small(document: object) -> bool:
    """So that a hundred of it are still quick to send and to scan."""
    return expanded_size(repr(document)) < _SMALL_BYTES


@cache
def _key_groups(table: Table, api: Api) -> list[list[Item]]:
    kinds = [kind for _, kind in table.key]
    groups = [list(product(*families))[:6] for families in product(*(KEY_FAMILIES[kind] for kind in kinds))]
    if kinds[1:] == kinds[:1]:
        groups += JOINED[kinds[0]] * 4
    keys = [[table.attributes_of(key) for key in group] for group in groups]
    return [group for group in keys if all(suits(key, api) for key in group)]


@cache
def _twins(api: Api) -> list[Value]:
    return [value for pair in TWINS for value in pair if suits({"v": value}, api)]
