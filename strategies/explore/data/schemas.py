"""Strategies for table definitions."""

from dataclasses import replace
from string import ascii_lowercase
from typing import Any

from hypothesis import strategies as st

from ....reference.apis import Api
from ....reference.tables import Attribute, Index, Predecessor, Table
from ...tables import GLOBAL, INDEXED, MAX_GLOBAL_INDEXES, MAX_LOCAL_INDEXES, PROJECTED, RANGE

_LONGEST = (ascii_lowercase * 10)[:255]
# Names for key attributes. They avoid the names that items and flaws use for their own attributes.
_NAMES = ["id", "PK", "Sort", "name", "key", "a.b", "a b", "_id", ":k", "#k", "0", "é", "S", "hash", "range", _LONGEST]
_MOST_INCLUDED = 20
_PROVISIONED = (500, 500)
_SORTED_GLOBAL = replace(GLOBAL, key=RANGE.key)
_INDEX_COUNTS = [0, 1, 2, 3, 4, 4]  # the sweep has tables with few, and each costs a scan after every write


@st.composite
def tables(draw: st.DrawFn, api: Api = "2012-08-10") -> Table:
    """Its indexes share attributes with its key and with each other."""
    names = draw(st.lists(st.sampled_from(_NAMES), min_size=5, max_size=5, unique=True))
    attributes = [Attribute(name, draw(st.sampled_from(["S", "N", "B"]))) for name in names]
    key = tuple(attributes[: draw(st.sampled_from([1, 2, 2]))])
    indexes: dict[tuple[Attribute, ...], Index] = {}
    for serial in range(0 if api == "2011-12-05" else draw(st.sampled_from(_INDEX_COUNTS))):
        local = len(key) == 2 and draw(st.sampled_from([False, False, True]))
        if local:
            own = key[0], draw(st.sampled_from(attributes[2:]))
        else:
            own = tuple(draw(st.lists(st.sampled_from(attributes), min_size=1, max_size=2, unique=True)))
        others = ["v", "w", "x", "f", *(other.name for other in attributes if other not in key + own)]
        absent = tuple(f"x{serial}" for serial in range(draw(st.sampled_from([0, 0, _MOST_INCLUDED - 3]))))
        included = st.lists(st.sampled_from(others), min_size=1, max_size=3, unique=True).map(tuple).map(absent.__add__)
        projected = draw(st.one_of(st.none(), st.just(()), included, included))
        indexes.setdefault(own, Index(f"ix{serial}", own, local, projected))
    indexes.pop(key, None)
    naming: Any = draw(st.sampled_from(["usual"] * 4 + ["punctuated", "longest"]))
    return Table(key, tuple(indexes.values()), draw(st.sampled_from([None] * 4 + [_PROVISIONED])), naming)


@st.composite
def with_many_indexes(draw: st.DrawFn) -> Table:
    """Up to as many as AWS allows, each on an attribute of its own."""
    counts = {False: MAX_GLOBAL_INDEXES - draw(st.integers(0, 8)), True: MAX_LOCAL_INDEXES - draw(st.integers(0, 1))}
    indexes: list[Index] = []
    for local in (local for local, count in counts.items() for _ in range(count)):
        own = Attribute(f"i{len(indexes)}", draw(st.sampled_from(["S", "N", "B"])))
        projected = draw(st.sampled_from([(), ("v",), ("w", "x")]))  # whole copies would count against an item's size
        indexes.append(Index(f"ix{len(indexes)}", (RANGE.key[0], own) if local else (own,), local, projected))
    return replace(RANGE, indexes=tuple(indexes))


@st.composite
def histories(draw: st.DrawFn, api: Api, predecessor: Predecessor) -> Table:
    """A table with such a predecessor. Its last global indexes may come late. Without a predecessor they always do."""
    if api == "2011-12-05":
        return replace(draw(st.just(RANGE) | tables(api)), predecessor=predecessor)
    table = draw(st.sampled_from([INDEXED, PROJECTED, _SORTED_GLOBAL, GLOBAL]) | tables(api))
    is_late = predecessor == "none" or draw(st.sampled_from([False, False, True]))
    if is_late and all(index.local for index in table.indexes):
        table = PROJECTED
    later = [index for index in table.indexes if is_late and not index.local]
    later = later[draw(st.integers(0, len(later) - 1)) :] if later else []
    indexes = tuple(replace(index, late=index in later) for index in table.indexes)
    return replace(table, indexes=indexes, predecessor=predecessor)
