"""What must hold of a request, as data.

A path leads into the reply as API 2012-08-10 shapes it, or starts with "status", "headers", "text", "error code"
or "error message".
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Between:
    """A number, or how many members an object has."""

    least: float
    most: float


@dataclass(frozen=True)
class Text:
    regex: str


@dataclass(frozen=True)
class Some:
    kind: Literal["value", "list", "number"]  # a value may also be absent


@dataclass(frozen=True)
class AnyOf:
    patterns: list[Any]


@dataclass(frozen=True)
class InOrder:
    """A list with one element for each pattern."""

    patterns: list[Any]


@dataclass(frozen=True)
class Exactly:
    """An item, however its members and sets are ordered."""

    item: Any


@dataclass(frozen=True)
class Assertion:
    path: Sequence[str] = ()


@dataclass(frozen=True)
class Succeeds(Assertion):
    pass


@dataclass(frozen=True)
class Refused(Assertion):
    """With one of these statuses and codes, and one of these wordings. Whatever is empty is open."""

    errors: Sequence[tuple[int, str]] = ()
    wordings: Sequence[str] = ()


@dataclass(frozen=True)
class Has(Assertion):
    """In a pattern, None is absence, lists have no order, and "*" is every member that an object does not name."""

    pattern: Any = None
    when: Literal["always", "finished", "unfinished", "throttled"] = "always"


@dataclass(frozen=True)
class Returns(Assertion):
    """These items in any order, once all unprocessed work is done."""

    items: Sequence[Any] = ()


@dataclass(frozen=True)
class Answers(Assertion):
    """At each position one of its choices, or null if that work is unprocessed."""

    choices: Sequence[list[Any]] = ()


@dataclass(frozen=True)
class Stores(Assertion):
    table: str = ""
    items: Sequence[Any] = ()
    index: str = ""


@dataclass(frozen=True)
class HandsBack(Assertion):
    """Unprocessed work is a proper part of the request, as it was sent, and has not been carried out."""


@dataclass(frozen=True)
class Fits(Assertion):
    size: int = 0  # of the items' strings, at most


@dataclass(frozen=True)
class PlainNumbers(Assertion):
    """Those that are returned or stored, or else those in this index of this table."""

    table: str = ""
    index: str = ""


@dataclass(frozen=True)
class Checksummed(Assertion):
    pass


@dataclass(frozen=True)
class Steady(Assertion):
    """Of so many tries, at most so many get a server error."""

    tries: int = 0
    most_errors: int = 0
