"""Drawing the few keys that a scenario uses in a table. They are alike, so that a shortcut confuses them."""

from functools import lru_cache
from itertools import product

from ....reference.apis import MAX_KEY_BYTES, Api
from ....reference.documents import fingerprint
from ....reference.items.values import Item, Value
from ....reference.tables import Table
from ...history import former_keys
from ...palette import JOINED, KEY_FAMILIES, suits
from ...recipes import binary_of, expand, text_of
from ...tables import key
from ..swarm import Swarm
from .items import content

_MOST_KEYS = 6
_SHORTEST_LIMIT = min(MAX_KEY_BYTES)
_END_BYTES = 24  # the most that a drawn scalar has


def keys_for(swarm: Swarm, table: Table, api: Api) -> list[Item]:
    if table.predecessor in ("same", "reindexed"):  # the keys under which the server may have kept something
        neighbour = key(table, 9) | (key(Table(table.key[:1])) if table.key[1:] else {})  # in the first's partition
        return [*former_keys(table), neighbour]
    if not swarm.uses("drawn keys", 2):
        return swarm.pick(_groups(Table(table.key), api))
    parts: list[list[str]] = []
    for (_, kind), limit in zip(table.key, MAX_KEY_BYTES, strict=False):
        # A hash key may be the range key of an index.
        start = _start(swarm, kind, _SHORTEST_LIMIT if table.indexes else limit)
        parts.append([start + content(swarm, api, kind) for _ in range(3)])
    keys = map(table.attributes_of, product(*parts))
    return list({fingerprint(expand(one)): one for one in keys}.values())[:_MOST_KEYS]


def _start(swarm: Swarm, kind: str, limit: int) -> str:
    """What the values of a key attribute have in common."""
    if kind == "N" or not swarm.has("long keys"):
        return ""
    size = swarm.pick([limit - _END_BYTES, swarm.size(limit - _END_BYTES)])
    return text_of(size, swarm.pick("xé🐢")) if kind == "S" else binary_of(size // 3 * 3)


def index_key(swarm: Swarm, kind: str, api: Api) -> Value:
    return {kind: _start(swarm, kind, _SHORTEST_LIMIT) + content(swarm, api, kind)}


@lru_cache(maxsize=32)  # a hunt draws ever more tables
def _groups(table: Table, api: Api) -> list[list[Item]]:
    kinds = [kind for _, kind in table.key]
    groups = [list(product(*families))[:_MOST_KEYS] for families in product(*(KEY_FAMILIES[kind] for kind in kinds))]
    if kinds[1:] == kinds[:1]:
        groups += JOINED[kinds[0]] * (len(groups) // len(JOINED[kinds[0]]) // 2)
    keys = [[table.attributes_of(key) for key in group] for group in groups]
    return [group for group in keys if all(suits(key, api) for key in group)]
