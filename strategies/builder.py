"""The tables and keys of one explored scenario. Its steps share a few keys, so that they meet each other's items."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from typing import TypeVar

from hypothesis import strategies as st

from ..reference.apis import KB, Api
from ..reference.items.values import Item, Value
from ..reference.tables import Table
from .build import SYMBOLS, filled
from .items import attributes
from .palette import JOINED, KEY_FAMILIES, TWINS, is_valid_in
from .tables import HASH, PLAIN, RANGE, WITH_INDEXES, index_keys

T = TypeVar("T")
_SIZES = [KB, KB + 1, 2 * KB + 1, 4 * KB, 4 * KB + 1, 9000]


@cache
def _below(count: int) -> st.SearchStrategy[int]:
    return st.integers(0, count - 1)


@dataclass
class ScenarioBuilder:
    draw: st.DrawFn
    api: Api
    tables: dict[str, Table] = field(default_factory=dict[str, Table])
    keys: dict[str, list[Item]] = field(default_factory=dict[str, list[Item]])
    items: list[Item] = field(default_factory=list[Item])  # all drawn so far, for projections to aim at

    def __post_init__(self) -> None:
        shapes = [*PLAIN, HASH, RANGE, *(() if self.api == "2011-12-05" else WITH_INDEXES)]
        for symbol, table in zip(SYMBOLS, self.some(shapes, len(SYMBOLS)), strict=False):
            self.tables[symbol] = table
            twin = next((self.keys[other] for other in self.keys if self.tables[other].key == table.key), None)
            self.keys[symbol] = twin or self.pick(_key_groups(table, self.api))

    def number(self, count: int) -> int:
        return self.draw(_below(count)) if count > 1 else 0

    def rarely(self, one_in: int) -> bool:
        return self.number(one_in) == one_in - 1

    def pick(self, choices: Sequence[T]) -> T:
        return choices[self.number(len(choices))]

    def some(self, choices: Sequence[T], most: int) -> list[T]:
        """From one to `most` of the choices, in any order."""
        left = list(choices)
        return [left.pop(self.number(len(left))) for _ in range(1 + self.number(min(most, len(left))))]

    def item(self, symbol: str, key: Item) -> Item:
        item = key | self.draw(attributes(self.api))
        if self.rarely(8):
            item["v"] = self.pick(_twins(self.api))
        if self.tables[symbol].indexes and not self.rarely(4):
            item |= dict(self.some(list(index_keys(self.tables[symbol], self.number(2)).items()), 3))
        if self.rarely(6):
            item = filled(item, self.pick(_SIZES), self.pick("xxé"))
        self.items.append(item)
        return item

    def spelling(self, key: Item) -> Item:
        """The key, now and then with its numbers spelled another way and its members reversed."""
        has_others = len(key) > 1 or any("N" in value for value in key.values())
        if self.api != "2012-08-10" or not has_others or not self.rarely(8):
            return key
        return {name: {"N": f"{value['N']}e0"} if "N" in value else value for name, value in reversed(key.items())}


@cache
def _key_groups(table: Table, api: Api) -> list[list[Item]]:
    kinds = [kind for _, kind in table.key]
    groups = [list(product(*families))[:6] for families in product(*(KEY_FAMILIES[kind] for kind in kinds))]
    if kinds[1:] == kinds[:1]:
        groups += JOINED[kinds[0]] * 4
    keys = [[table.attributes_of(key) for key in group] for group in groups]
    return [group for group in keys if all(is_valid_in(key, api) for key in group)]


@cache
def _twins(api: Api) -> list[Value]:
    return [value for pair in TWINS for value in pair if is_valid_in({"v": value}, api)]
