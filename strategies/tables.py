"""The sweep's tables. They are few, so that a run can create each once and reuse it."""

from base64 import b64encode

from ..reference.apis import MAX_GLOBAL_INDEXES, MAX_LOCAL_INDEXES
from ..reference.items.values import Item
from ..reference.tables import Attribute, Index, Table

MAX_TABLES = 8  # of a scenario
MAX_INDEXES = MAX_GLOBAL_INDEXES + MAX_LOCAL_INDEXES
SPARE = 99  # the serial of a key that no valid request has

_PK, _SK = Attribute("pk", "S"), Attribute("sk", "S")

HASH = Table((_PK,))
RANGE = Table((_PK, _SK))
NUMBER = Table((Attribute("pk", "N"),))
NUMBERS = Table((Attribute("pk", "N"), Attribute("sk", "N")))
BINARY = Table((Attribute("pk", "B"),))
BINARIES = Table((Attribute("pk", "B"), Attribute("sk", "B")))
# A reserved word and a name that needs a placeholder, in another order than the alphabet's.
MIXED = Table((Attribute("zone", "S"), Attribute("at.é", "N")))
GLOBAL = Table((_PK,), (Index("gsi", (Attribute("gpk", "S"),)),))
INDEXED = Table(
    (_PK, _SK),
    (
        Index("lsi", (_PK, Attribute("lsk", "S")), local=True),
        Index("gsi", (Attribute("gpk", "S"), Attribute("gsk", "N"))),
    ),
)
PROJECTED = Table(
    (_PK, _SK),
    (
        Index("lsi", (_PK, Attribute("lsk", "N")), local=True, projected=()),
        Index("gsi", (Attribute("gpk", "B"), Attribute("gsk", "S")), projected=("v",)),
    ),
)
SLOW_WRITES = Table((_PK,), throughput=(1000, 1))
SLOW_READS = Table((_PK,), throughput=(1, 1000))

PLAIN = (HASH, RANGE, NUMBER, NUMBERS, BINARY, BINARIES, MIXED)
WITH_INDEXES = (GLOBAL, INDEXED, PROJECTED)
FIXED = (*PLAIN, *WITH_INDEXES, SLOW_WRITES, SLOW_READS)


def scalar(kind: str, serial: int) -> dict[str, str]:
    """An unremarkable value of a key type."""
    text = f"k{serial}"
    return {kind: {"S": text, "N": str(serial + 1), "B": b64encode(text.encode()).decode()}[kind]}


def key(table: Table, serial: int = 0) -> Item:
    return {name: scalar(kind, serial) for name, kind in table.key}


def key_in(table: Table, item: Item) -> Item:
    return {name: item[name] for name, _ in table.key}


def index_keys(table: Table, serial: int = 0) -> Item:
    attributes = (attribute for index in table.indexes for attribute in index.key if attribute not in table.key)
    return {name: scalar(kind, serial) for name, kind in attributes}


K0, K1, K2 = (key(HASH, serial) for serial in range(3))
OLD: Item = {"v": {"S": "old"}, "w": {"S": "old"}}
NEW: Item = {"v": {"S": "new"}}
