"""What reads and writes cost. Where sizes are open, so are costs."""

from collections.abc import Iterable
from math import ceil
from typing import NamedTuple

from ..actions import Effect, Get
from ..apis import KB
from ..tables import Index, Table
from .sizes import Size, item_size
from .values import Item

READ_UNIT = 4 * KB
# No record says whether an index entry's documented storage overhead counts towards capacity.
INDEX_OVERHEAD = 100


class Units(NamedTuple):
    """What the bundled server charges, and the range that a correct server may charge."""

    charged: float = 0.0
    least: float = 0.0
    most: float = 0.0

    def __str__(self) -> str:
        return f"{self.least:g}" if self.least == self.most else f"{self.least:g} to {self.most:g}"


def add(costs: Iterable[Units]) -> Units:
    return Units(*map(sum, zip(Units(), *costs, strict=True)))


def read_cost(item: Item | None, consistent: bool, unit: int = READ_UNIT) -> Units:
    return Units(*(units if consistent else units / 2 for units in _units(item, unit)))


def write_cost(old: Item | None, new: Item | None, overhead: int = 0) -> Units:
    return Units(*map(max, _units(old, KB, overhead), _units(new, KB, overhead)))


def cost(effect: Effect, read_unit: int = READ_UNIT) -> Units:
    """In its table, without the indexes."""
    if isinstance(effect.action, Get):
        return read_cost(effect.before, bool(effect.action.options.consistent), read_unit)
    return write_cost(effect.before, effect.after)


def replay_cost(effect: Effect) -> Units:
    return Units(*map(max, read_cost(effect.before, True), read_cost(effect.after, True)))


def index_cost(table: Table, index: Index, old: Item | None, new: Item | None) -> Units:
    before, after = table.entry(index, old), table.entry(index, new)
    if before == after:
        return Units()
    if before and after and any(before[name] != after[name] for name, _ in index.key):
        return add([write_cost(before, None, INDEX_OVERHEAD), write_cost(None, after, INDEX_OVERHEAD)])
    return write_cost(before, after, INDEX_OVERHEAD)


def _units(item: Item | None, unit: int, overhead: int = 0) -> Units:
    size = item_size(item) if item else Size(0)
    return Units(*(float(max(1, ceil(count / unit))) for count in (size.bytes, size.least, size.most + overhead)))
