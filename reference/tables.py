"""Table definitions, and the immutable state that the model reasons about."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, NamedTuple

from .items.values import Item

if TYPE_CHECKING:
    from .operations.searches.pages import Page

ARN_PREFIX = "arn:aws:dynamodb:us-east-1:000000000000:table/"  # where no target has said another
INDEX_KINDS = ("GlobalSecondaryIndexes", "LocalSecondaryIndexes")

Key = tuple[str, ...]  # the canonical text of the hash key, then of the range key
# The table that was used and deleted under a table's name: one like it, one with other indexes, or with another key.
Predecessor = Literal["none", "same", "reindexed", "other"]


def region_of(arn: str) -> str:
    return arn.split(":")[3]


class Attribute(NamedTuple):
    name: str
    type: Literal["S", "N", "B"]


@dataclass(frozen=True)
class Index:
    name: str
    key: tuple[Attribute, ...]
    local: bool = False
    projected: tuple[str, ...] | None = None  # attributes beside the keys; None projects all
    late: bool = False  # UpdateTable adds it once the table has its first items

    @property
    def kind(self) -> str:
        """The member under which requests and replies list it."""
        return INDEX_KINDS[self.local]


@dataclass(frozen=True)
class Table:
    key: tuple[Attribute, ...]
    indexes: tuple[Index, ...] = ()
    throughput: tuple[int, int] | None = None  # read and write units; None is as much as a run needs
    naming: Literal["usual", "punctuated", "longest", "bare"] = "usual"  # a bare name needs no quotes in a statement
    predecessor: Predecessor = "none"

    @property
    def is_slow(self) -> bool:
        """It has so little throughput that one request can use it up."""
        return self.throughput is not None and min(self.throughput) < 100

    @property
    def has_history(self) -> bool:
        return self.predecessor != "none" or bool(self.late_indexes)

    @property
    def late_indexes(self) -> list[Index]:
        return [index for index in self.indexes if index.late]

    @property
    def as_created(self) -> "Table":
        return replace(self, indexes=tuple(index for index in self.indexes if not index.late))

    @property
    def has_local_index(self) -> bool:
        return any(index.local for index in self.indexes)

    def key_of(self, item: Item) -> Key:
        """Raises KeyError if the canonical item does not fit the schema."""
        return tuple([item[name][kind] for name, kind in self.key])

    def attributes_of(self, key: Key) -> Item:
        return {name: {kind: text} for (name, kind), text in zip(self.key, key, strict=True)}

    def entry(self, index: Index, item: Item | None) -> Item | None:
        """What the index holds for an item; None if the item lacks one of its keys, or has it in another type."""
        if item is None or any(kind not in item.get(name, ()) for name, kind in index.key):
            return None
        if index.projected is None:
            return item
        kept = {name for name, _ in self.key + index.key}.union(index.projected)
        return {name: value for name, value in item.items() if name in kept}


@dataclass(frozen=True)
class Contents:
    """What one table holds, and what each key held before: an eventually consistent read may return that."""

    table: Table
    items: Mapping[Key, Item] = field(default_factory=dict[Key, Item])
    past: Mapping[Key, tuple[Item | None, ...]] = field(default_factory=dict[Key, tuple[Item | None, ...]])

    def after(self, changes: Mapping[Key, Item | None]) -> "Contents":
        items, past = dict(self.items), dict(self.past)
        for key, item in changes.items():
            past[key] = (*past.get(key, ()), items.pop(key, None))
            if item is not None:
                items[key] = item
        return Contents(self.table, items, past)

    def previous(self, key: Key) -> Item | None:
        """The version before the current one."""
        return self.past.get(key, (None,))[-1]

    def since(self, earlier: "Contents", key: Key) -> list[Item | None]:
        """All that the key has held from those contents on, which led to these."""
        return [*self.past.get(key, ())[len(earlier.past.get(key, ())) :], self.items.get(key)]

    def versions(self, key: Key) -> list[Item | None]:
        """Every lawful answer to an eventually consistent read, the current one first."""
        return [self.items.get(key), None, *filter(None, self.past.get(key, ()))]

    @property
    def every_version(self) -> Iterator[Item]:
        """Of every item."""
        return (item for key in {*self.items, *self.past} for item in self.versions(key) if item)


Place = tuple[str, Key]  # of an item: its table's name, and its key
Stored = Mapping[str, Mapping[Key, Item]]  # by the name of their table
Changes = Mapping[Place, Item | None]


@dataclass(frozen=True)
class TokenUse:
    """What is known of the request that came with a ClientRequestToken."""

    token: str
    operation: str
    options: str
    order: str  # a digest of its actions as they were sent,
    spelling: str  # one that ignores the order of JSON members,
    meaning: str  # and one that is the same however the actions are spelled and ordered
    outcome: Literal["unknown", "cancelled", "committed"] = "unknown"
    items: Mapping[Place, tuple[Item | None, Item | None]] | None = None  # as it found and left them, if that is sure


@dataclass(frozen=True, eq=False)
class State(Mapping[str, Contents]):
    """The tables by name, and what a server knows beside them."""

    tables: Mapping[str, Contents]
    tokens: Mapping[str, TokenUse] = field(default_factory=dict[str, TokenUse])
    region: str = region_of(ARN_PREFIX)
    pages: tuple["Page", ...] = ()  # the latest of Query and Scan, with which later ones must agree

    def __getitem__(self, name: str) -> Contents:
        return self.tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.tables)

    def __len__(self) -> int:
        return len(self.tables)

    def item(self, place: Place) -> Item | None:
        return self.tables[place[0]].items.get(place[1])

    @property
    def stored(self) -> Stored:
        """Each table's current items. Their earlier versions are left out, since those take much more memory."""
        return {name: contents.items for name, contents in self.tables.items()}

    def remembering(self, use: TokenUse | None) -> "State":
        """A commit is never forgotten."""
        if use is None or (use.token in self.tokens and self.tokens[use.token].outcome == "committed"):
            return self
        return replace(self, tokens={**self.tokens, use.token: use})


def changed(state: State, changes: Changes) -> State:
    tables: dict[str, dict[Key, Item | None]] = {}
    for (name, key), item in changes.items():
        tables.setdefault(name, {})[key] = item
    after = {name: state[name].after(items) for name, items in tables.items()}
    return State({**state.tables, **after}, state.tokens, state.region, state.pages)
