"""A request as the model understands it."""

from bisect import insort
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from typing import Literal, NamedTuple

from ..apis import Api, Limits
from ..documents import Object, Path
from ..http import VALIDATION
from ..rules import holds
from ..tables import Key, Table
from ..values import Item

# A request with more faults, tables or entries than this is refused whatever the rest holds, so the rest is not read.
ENOUGH = 250


class Trait(NamedTuple):
    """Something that sets a request apart from the plainest one, and the rule that it exercises, if any.

    The traits that survive reduction name a finding, so a request with nothing special must have none.
    """

    tag: str
    rule: str = ""


Traits = frozenset[Trait]


def tags(*names: str) -> Traits:
    return frozenset(Trait(name) for name in names if name)


def in_force(traits: Iterable[Trait], api: Api) -> Traits:
    """Where a trait's own rule does not hold, the trait still describes the request."""
    return frozenset(trait if not trait.rule or holds(trait.rule, api) else Trait(trait.tag) for trait in traits)


class Stage(IntEnum):
    """The order in which AWS examines a request."""

    SIZE = auto()
    ROUTE = auto()
    SYNTAX = auto()
    OPERATION = auto()
    SIGNATURE = auto()
    TYPES = auto()
    PRESENCE = auto()
    LENGTHS = auto()
    CONSTRAINTS = auto()
    TOTAL = auto()
    NULLS = auto()
    VALUES = auto()
    TABLE = auto()
    KEYS = auto()


@dataclass(frozen=True)
class Objection:
    """A reason to refuse a request.

    A target must act on a certain one. It may act on the others; the bundled server does so on the likely ones.
    """

    rule: str
    message: str
    stage: Stage = Stage.VALUES
    code: str = VALIDATION
    traits: Traits = frozenset()
    wordings: tuple[str, ...] = ()  # AWS's message contains one of these; by default, `message`
    certainty: Literal["certain", "likely", "unlikely"] = "certain"
    table: str = ""
    position: int = 0

    @property
    def certain(self) -> bool:
        return self.certainty == "certain"

    @property
    def status(self) -> int:
        return {Stage.SIZE: 413, Stage.ROUTE: 404}.get(self.stage, 400)

    def tagged(self, *names: str) -> "Objection":
        return replace(self, traits=self.traits | tags(*names))

    def worded_as(self, message: str) -> bool:
        return any(wording in message for wording in self.wordings or [self.message])


@dataclass(slots=True)
class Entry:
    """One put, delete or key to read."""

    key: Key
    sent: Item  # the item or key as the request spells it
    item: Item | None = None  # what a put stores


@dataclass
class Part:
    """One table's share of a batch."""

    label: str  # the name or ARN, as sent
    name: str
    table: Table
    entries: list[Entry] = field(default_factory=list[Entry])
    options: Object = field(default_factory=Object)  # a read's members beside Keys
    paths: list[Path] | None = None

    @property
    def consistent(self) -> bool:
        return self.options.get("ConsistentRead", False)


@dataclass
class Batch:
    """With objections, `parts` holds whatever could be understood all the same."""

    api: Api
    limits: Limits
    operation: str
    parts: list[Part] = field(default_factory=list[Part])
    options: Object = field(default_factory=Object)  # the members beside RequestItems
    objections: list[Objection] = field(default_factory=list[Objection])
    shadowed: list[Objection] = field(default_factory=list[Objection])  # perhaps only the echo of an unreadable member
    traits: set[Trait] = field(default_factory=set[Trait])  # those of its spelling; see traits_of for all

    @property
    def reads(self) -> bool:
        return self.operation == "BatchGetItem"

    @property
    def unprocessed_member(self) -> str:
        return "UnprocessedKeys" if self.reads else "UnprocessedItems"

    @property
    def capacity(self) -> str:
        return self.options.get("ReturnConsumedCapacity", "NONE")

    @property
    def invalid(self) -> bool:
        return any(objection.certain for objection in self.objections)

    @property
    def unjudged(self) -> list[str]:
        """The open questions on which the outcome depends."""
        return [objection.rule for objection in self.objections if not holds(objection.rule, self.api)]

    def entries(self) -> Iterator[tuple[Part, Entry]]:
        return ((part, entry) for part in self.parts for entry in part.entries)

    def part(self, label: str) -> Part | None:
        """A reply may name a table by its name or by the ARN that was sent."""
        name = label.rpartition(":table/")[2]
        return next((part for part in self.parts if part.name == name), None)

    def object(self, *objections: Objection, table: str = "", position: int = 0) -> None:
        for objection in objections:
            doubtful = objection.certain and not holds(objection.rule, self.api)
            certainty = "likely" if doubtful else objection.certainty
            traits = in_force(objection.traits, self.api)
            placed = replace(objection, traits=traits, table=table, position=position, certainty=certainty)
            insort(self.objections, placed, key=lambda objection: objection.stage)
