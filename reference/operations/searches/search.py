"""What a Query or a Scan asks, and what that means for one entry. The judge and the server share it.

The source is the table, or the index that is read. An entry is what the source holds of an item. Like an action, a
search holds what was sent, and all but its fields is for searches that the model has found sound.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import Any, NamedTuple
from zlib import crc32

from ...actions import TableRef
from ...documents import Path
from ...expressions.evaluate import OPERATORS, evaluate, order_of
from ...expressions.projection import project
from ...expressions.trees import Constant, Node, Tree, bare, node, paths_in
from ...items.capacity import READ_UNIT
from ...items.values import Item, Value, canonical_item
from ...tables import Attribute, Index, Key, Table
from ..operation import Call

MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
# The operand beyond which no key can meet a test, forwards and backwards.
_FAR_END = {True: {"=": 1, "<=": 1, "BETWEEN": 2}, False: {"=": 1, ">=": 1, "BETWEEN": 1, "begins_with": 1}}


class Position(NamedTuple):
    """Of an entry. The order of partitions and of ties is the bundled server's own, and the judge ignores it."""

    spread: int
    partition: str
    rank: Any  # its sort key, as that compares
    tie: int
    key: Key


def position_of(table: Table, index: Index | None, entry: Item) -> Position:
    (name, kind), *sort = index.key if index else table.key
    key, partition = table.key_of(entry), entry[name][kind]
    return Position(_hash(partition), partition, order_of(entry[sort[0].name]) if sort else 0, _hash(*key), key)


def _hash(*texts: str) -> int:
    return crc32("".join(texts).encode(errors="surrogatepass"))


def tests_in(tree: Tree) -> list[Node]:
    """What a key condition joins with AND, each comparison with its literal on the right."""
    test = bare(tree)
    assert isinstance(test, Node)
    if test.operator == "AND":
        return [found for part in test.operands for found in tests_in(part)]
    operands = [bare(operand) for operand in test.operands]
    if test.operator in MIRRORED and isinstance(operands[0], Constant):
        return [node(MIRRORED[test.operator], *reversed(operands))]
    return [node(test.operator, *operands)]


def literals_of(test: Node) -> list[Value]:
    return [operand.canonical for operand in test.operands if isinstance(operand, Constant)]


@dataclass(frozen=True)
class Search(Call):
    """None is a member that is absent. Only a Query has a key condition."""

    index: str | None = None
    key_condition: Node | None = None
    filter: Node | None = None
    projection: tuple[Path, ...] | None = None
    select: str | None = None
    limit: int | None = None
    start: Item | None = None  # as it is spelled
    forward: bool | None = None
    consistent: bool | None = None
    segment: int | None = None
    segments: int | None = None
    spelling: frozenset[str] = frozenset()

    @property
    def table(self) -> TableRef:
        return self.searched[0]

    @cached_property
    def source(self) -> Index | None:
        return next((index for index in self.table.definition.indexes if index.name == self.index), None)

    @property
    def key(self) -> Sequence[Attribute]:
        """The source's own."""
        return (self.source or self.table.definition).key

    @cached_property
    def full_key(self) -> dict[str, str]:
        """The names and types that a start key has."""
        return dict([*self.key, *self.table.definition.key])

    @property
    def ascends(self) -> bool:
        return self.forward is not False

    @property
    def is_from_the_start(self) -> bool:
        return not self.start and not self.segment

    @cached_property
    def tests(self) -> dict[str | int, Node]:
        """By the name that each is about."""
        return {paths_in(test)[0][0]: test for test in tests_in(self.key_condition)} if self.key_condition else {}

    @property
    def sort_test(self) -> Node | None:
        return self.tests.get(self.key[1].name) if self.key[1:] else None

    @cached_property
    def start_key(self) -> Item | None:
        return self.start and canonical_item(self.start)

    @cached_property
    def meaning(self) -> "Search":
        """Without what a client may change as it asks for the next page."""
        return replace(self, options={}, limit=None, start=self.start_key, spelling=frozenset())

    @property
    def stretch(self) -> object:
        """Which part of its source it reads, and in which direction."""
        return self.segment, self.ascends, {name: (one.operator, literals_of(one)) for name, one in self.tests.items()}

    def unprojected(self, paths: Sequence[Path]) -> list[str]:
        """The first names of these paths that the source does not hold."""
        if self.source is None or self.source.projected is None:
            return []
        return sorted({str(path[0]) for path in paths}.difference(self.full_key, self.source.projected))

    @property
    def is_narrow(self) -> bool:
        """Whether it reads an index that holds only a part of each item."""
        return self.source is not None and self.source.projected is not None

    @cached_property
    def fetches(self) -> bool:
        """Whether it asks for more than its index holds. A local one then gets each item from the table."""
        return self.is_narrow and (self.select == "ALL_ATTRIBUTES" or bool(self.unprojected(self.projection or ())))

    def entry(self, item: Item) -> Item | None:
        return self.table.definition.entry(self.source, item) if self.source else item

    def position(self, entry: Item) -> Position:
        return position_of(self.table.definition, self.source, entry)

    def follows(self, a: Position, b: Position) -> bool | None:
        """Whether `a` must be read after `b`. None where that is open: between partitions, and among ties."""
        if a.partition != b.partition or a.rank == b.rank:
            return False if a == b else None
        return (a.rank > b.rank) == self.ascends

    def side(self, entry: Item) -> int:
        """0 if the entry is among those to read, and else whether its position is before them (-1) or after (1)."""
        name, kind = self.key[0]
        partition = entry[name][kind]
        if not self.key_condition:
            return _compare(_hash(partition) * (self.segments or 1) >> 32, self.segment or 0)
        wanted, test = literals_of(self.tests[name])[0][kind], self.sort_test
        if partition != wanted:
            return _compare((_hash(partition), partition), (_hash(wanted), wanted))
        if test is None or evaluate(test, entry, OPERATORS):
            return 0
        is_low = order_of(entry[self.key[1].name]) <= order_of(literals_of(test)[0])
        return -1 if is_low and test.operator not in ("<", "<=") else 1

    def is_far_end(self, key: Item) -> bool:
        """Whether a Query of a table could read nothing after this key, whatever were stored."""
        test = None if self.source else self.sort_test
        operand = test and _FAR_END[self.ascends].get(test.operator)
        return bool(test and operand and literals_of(test)[operand - 1] == key[self.key[1].name])

    @property
    def may_see_its_end(self) -> bool:
        """Whether AWS may know that nothing follows a full page, whatever is stored."""
        is_unrecorded = self.limit == 1 and len(self.key) == 1  # the records of such a table all have a larger Limit
        return bool(self.table.definition.indexes or self.segments or is_unrecorded)

    def returned(self, seen: Item) -> Item | None:
        """Of an entry, or of the item that is fetched for it. None if the filter drops it."""
        if self.filter and not evaluate(self.filter, seen, OPERATORS):
            return None
        return project(seen, self.projection)

    def units(self, size: int) -> float:
        """The price of reading so many bytes at once."""
        return max(1, ceil(size / READ_UNIT)) / (1 if self.consistent else 2)


def _compare(a: Any, b: Any) -> int:
    return (a > b) - (a < b)
