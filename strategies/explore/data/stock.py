"""The items and values of one explored scenario, by its features."""

from functools import cache

from ....reference.apis import KB, Api, Limits
from ....reference.items.sizes import item_size
from ....reference.items.values import Item, Value, unwrap
from ....reference.tables import Table
from ...build import PADDING, filled, without
from ...palette import OPERANDS, TWINS, suits
from ...recipes import condense, expand
from ...tables import HASH, index_keys
from ..swarm import Swarm
from .items import any_value, attributes, large_value, leaves, record, wide
from .keys import index_key
from .near import neighbours, nudged

_NEAR_A_UNIT = [KB, KB + 1, 2 * KB + 1, 4 * KB, 4 * KB + 1, 8 * KB + 1]
_PADDINGS = ["x", "x", "é", "日", "🐢", '"', None, None]  # None pads with a binary
_MOST_ATTRIBUTES, _MOST_LEVELS = 300, 12
_HEAVY_BYTES = 50 * KB
_SPARE_BYTES = 4 * KB  # for a large item to grow by
_CHANGED_IN_PLACE = ("n", "l", "m", "ss", "ns")
# The attributes that conditions and updates have most to do with, and their types.
_OPERAND_TYPES = {
    "s": "S", "n": "N", "b": "B", "l": "L", "m": "M", "ss": "SS", "ns": "NS BS", "v": "N S BOOL NULL", "f": "BOOL NULL",
    "m.a": "N S",
}  # fmt: skip
_OPERANDS = {
    name: [value for value in OPERANDS if unwrap(value)[0] in kinds.split()] for name, kinds in _OPERAND_TYPES.items()
}


class Stock:
    def __init__(self, swarm: Swarm, api: Api, limits: Limits) -> None:
        self._swarm, self._limits = swarm, limits
        self._api: Api = api
        names = swarm.some(_CHANGED_IN_PLACE, 3) if swarm.is_about("few attributes") else _OPERANDS
        self.operands = {name: _OPERANDS[name] for name in names}

    def item(self, table: Table, key: Item, stored: Item | None) -> Item:
        if stored and self._swarm.uses("edits", 2):
            return condense(self._edited(table, stored)) | key
        own = without(self._attributes(), *dict(table.key), *index_keys(table))
        return self._padded(key | own | self._index_keys(table), table)

    def _edited(self, table: Table, stored: Item) -> Item:
        """With one attribute changed a little, or gone."""
        swarm = self._swarm
        name = swarm.pick([name for name in stored if name not in dict(table.key)] or [""])
        if not name or swarm.rarely(5):
            return without(stored, name)
        value = swarm.pick(neighbours(stored[name])) if name in index_keys(table) else nudged(swarm, stored[name])
        growth = item_size({name: value}).bytes - item_size({name: stored[name]}).bytes
        return stored | {name: value} if growth < _SPARE_BYTES // 4 and suits({name: value}, self._api) else stored

    def _attributes(self) -> Item:
        swarm = self._swarm
        is_dense = swarm.is_about("dense")
        if swarm.is_about("bulky"):  # and little else, so that expressions have to do with these
            item = {name: large_value(swarm, self._api) for name in "vw"}
        elif swarm.is_about("few attributes"):
            item = {name: swarm.pick(choices) for name, choices in self.operands.items()}
        elif swarm.has("operands"):
            item = {name: swarm.pick(choices) for name, choices in self.operands.items() if is_dense or swarm.rarely(2)}
            if swarm.rarely(3):
                item.update(attributes(swarm, self._api))
        else:
            item = attributes(swarm, self._api)
        if swarm.uses("twins", 4):
            item["v"] = swarm.pick(_twins(self._api))
        if self._api != "2011-12-05" and swarm.uses("records", 1 if swarm.is_about("records") else 3):
            kinds = (swarm.pick(["M", "M", "ML", "LM"]) * _MOST_LEVELS)[: swarm.size(_MOST_LEVELS)]
            item |= {name: record(kinds, name, swarm.pick(leaves(self._api))) for name in "pq"}
        if swarm.uses("large values", 2 if is_dense else 6):
            item[swarm.pick("vw")] = large_value(swarm, self._api)
        if swarm.uses("many attributes", 3 if swarm.is_about("long lists") else 16):
            item |= wide([any_value(swarm, self._api)], swarm.size(_MOST_ATTRIBUTES))
        return item

    def _padded(self, item: Item, table: Table) -> Item:
        swarm = self._swarm
        if swarm.is_about("heavy"):
            size = _HEAVY_BYTES
        elif swarm.uses("sizes near a unit", 4):
            size = swarm.pick(_NEAR_A_UNIT)
        elif swarm.uses("large items", 2 if swarm.is_about("large items") else 20):
            size = self._large_size(table, item)
        else:
            return item
        return filled(item, size, swarm.pick(_PADDINGS))

    def _large_size(self, table: Table, unpadded: Item) -> int:
        """Its entries in local indexes count too. The other APIs have little room in a request."""
        item = expand(filled(unpadded, 0))
        entries = [table.entry(index, index_keys(table) | item) or {} for index in table.indexes if index.local]
        shares = 1 + sum(PADDING in entry for entry in entries) if self._api == "2012-08-10" else 4
        most = (self._limits.item - _SPARE_BYTES - sum(item_size(entry).most for entry in entries)) // shares
        return self._swarm.pick([most, most // 3, most // 9, self._swarm.size(most)])

    def value(self) -> Value:
        """For an update to set."""
        swarm = self._swarm
        if swarm.is_about("large items") and swarm.rarely(3):
            return {"S": "y" * (self._large_size(HASH, {}) // 2)}
        if swarm.uses("sizes near a unit", 4):
            return {"S": "x" * swarm.pick(_NEAR_A_UNIT)}
        return expand(any_value(swarm, self._api)) if swarm.rarely(2) else swarm.pick(OPERANDS)

    def _index_keys(self, table: Table) -> Item:
        swarm = self._swarm
        own = list(index_keys(table, swarm.number(2)).items()) if table.indexes else []
        if not own or swarm.rarely(5):
            return {}
        chosen = dict(swarm.some(own, len(own)) if swarm.rarely(2) else own)
        if swarm.uses("drawn index keys", 3):
            name = swarm.pick(list(chosen))
            chosen[name] = index_key(swarm, unwrap(chosen[name])[0], self._api)
        return chosen


@cache
def _twins(api: Api) -> list[Value]:
    return [value for pair in TWINS for value in pair if suits({"v": value}, api)]
