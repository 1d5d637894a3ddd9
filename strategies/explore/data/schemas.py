"""Drawing table definitions."""

from dataclasses import replace
from string import ascii_lowercase
from typing import Any

from ....reference.apis import Api
from ....reference.tables import Attribute, Index, Predecessor, Table
from ...tables import GLOBAL, INDEXED, MAX_GLOBAL_INDEXES, MAX_LOCAL_INDEXES, PROJECTED, RANGE
from ..chance import Chance

_LONGEST = (ascii_lowercase * 10)[:255]
# Names for key attributes. They avoid the names that items and flaws use for their own attributes.
_NAMES = ["id", "PK", "Sort", "name", "key", "a.b", "a b", "_id", ":k", "#k", "0", "é", "S", "hash", "range", _LONGEST]
_TYPES = ("S", "N", "B")
_MOST_INCLUDED = 20
_PROVISIONED = (500, 500)
_SORTED_GLOBAL = replace(GLOBAL, key=RANGE.key)
_INDEX_COUNTS = [0, 1, 2, 3, 4, 4]  # the sweep has tables with few, and each costs a scan after every write


def any_table(chance: Chance, api: Api = "2012-08-10") -> Table:
    """Its indexes share attributes with its key and with each other."""
    names = chance.distinct(_NAMES, 5, 5)
    attributes = [Attribute(name, chance.pick(_TYPES)) for name in names]
    key = tuple(attributes[: chance.pick([1, 2, 2])])
    indexes: dict[tuple[Attribute, ...], Index] = {}
    for serial in range(0 if api == "2011-12-05" else chance.pick(_INDEX_COUNTS)):
        local = len(key) == 2 and chance.rarely(3)
        own = (key[0], chance.pick(attributes[2:])) if local else tuple(chance.distinct(attributes, 1, 2))
        others = ["v", "w", "x", "f", *(other.name for other in attributes if other not in key + own)]
        absent = tuple(f"x{serial}" for serial in range(chance.pick([0, 0, _MOST_INCLUDED - 3])))
        included = (*absent, *chance.distinct(others, 1, 3))
        projected = chance.pick([None, (), included])
        indexes.setdefault(own, Index(f"ix{serial}", own, local, projected))
    indexes.pop(key, None)
    naming: Any = chance.pick(["usual"] * 4 + ["punctuated", "longest"])
    return Table(key, tuple(indexes.values()), chance.pick([None] * 4 + [_PROVISIONED]), naming)


def with_many_indexes(chance: Chance) -> Table:
    """Up to as many as AWS allows, each on an attribute of its own."""
    counts = {False: MAX_GLOBAL_INDEXES - chance.number(9), True: MAX_LOCAL_INDEXES - chance.number(2)}
    indexes: list[Index] = []
    for local in (local for local, count in counts.items() for _ in range(count)):
        own = Attribute(f"i{len(indexes)}", chance.pick(_TYPES))
        projected = chance.pick([(), ("v",), ("w", "x")])  # whole copies would count against an item's size
        indexes.append(Index(f"ix{len(indexes)}", (RANGE.key[0], own) if local else (own,), local, projected))
    return replace(RANGE, indexes=tuple(indexes))


def with_a_history(chance: Chance, api: Api, predecessor: Predecessor) -> Table:
    """A table with such a predecessor. Its last global indexes may come late. Without a predecessor they always do."""
    if api == "2011-12-05":
        return replace(any_table(chance, api) if chance.rarely(2) else RANGE, predecessor=predecessor)
    table = any_table(chance, api) if chance.rarely(2) else chance.pick([INDEXED, PROJECTED, _SORTED_GLOBAL, GLOBAL])
    is_late = predecessor == "none" or chance.rarely(3)
    if is_late and all(index.local for index in table.indexes):
        table = PROJECTED
    later = [index for index in table.indexes if is_late and not index.local]
    later = later[chance.number(len(later)) :] if later else []
    indexes = tuple(replace(index, late=index in later) for index in table.indexes)
    return replace(table, indexes=indexes, predecessor=predecessor)
