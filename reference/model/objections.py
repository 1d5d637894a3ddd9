"""Reasons to refuse a request. The model lists them all, and a server reports one."""

from bisect import insort
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from typing import Literal

from ..apis import Api, Limits
from ..http import VALIDATION
from ..rules import RULES, holds
from ..rules.subjects import WRITING, Subjects, tag_of
from .traits import Trait, Traits, in_force, tags

# A request with more flaws, tables or actions than this is refused whatever the rest holds, so the rest is not read.
ENOUGH = 250
_UNREAD = ("statement.other-text", "item.open-spelling", "item.expression-nesting", "get.projection-spacing")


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
    DUPLICATES = auto()
    CONDITION = auto()
    UPDATE = auto()  # against the stored item


@dataclass(frozen=True)
class Objection:
    """A reason to refuse a request.

    A target must act on a certain one. It may act on the others; the bundled server does so on the likely ones, and
    never on a possible one, nor on an open one, which only says that the outcome is not on record.
    """

    rule: str
    message: str
    stage: Stage = Stage.VALUES
    code: str = VALIDATION
    traits: Traits = frozenset()
    wordings: tuple[str, ...] = ()  # AWS's message contains one of these; by default, `message`
    certainty: Literal["certain", "likely", "unlikely", "possible", "open"] = "certain"
    table: str = ""  # as the request names it
    position: int = 0  # among the actions
    reason: str = "ValidationError"  # its code where a reply reports on each action
    flaw: str = ""  # in words, if more exact than its rule's

    @property
    def certain(self) -> bool:
        return self.certainty == "certain"

    @property
    def status(self) -> int:
        return {Stage.SIZE: 413, Stage.ROUTE: 404}.get(self.stage, 400)

    def at(self, position: int) -> "Objection":
        return replace(self, position=position)

    def tagged(self, *names: str) -> "Objection":
        return replace(self, traits=self.traits | tags(*names))

    def worded_as(self, message: str) -> bool:
        return any(wording in message for wording in self.wordings or [self.message])


def in_own_words(objection: Objection) -> Objection:
    """A text that the model cannot read may be valid, so the bundled server must not refuse it in AWS's words."""
    if objection.rule not in _UNREAD:
        return objection
    detail = objection.message.removeprefix("Statement wasn't well formed, can't be processed: ")
    message = f"dynacheck's server does not implement this text, which AWS may accept{detail and f' ({detail})'}"
    return replace(objection, message=message, wordings=objection.wordings or (objection.message,))


class Objections(list[Objection]):
    """The objections to one request, sorted by stage. One is uncertain if its rule has no evidence in this API."""

    def __init__(self, api: Api, limits: Limits, subjects: Subjects = WRITING) -> None:
        super().__init__()
        self.api: Api = api
        self.limits, self.subjects = limits, subjects
        self.spelling: set[Trait] = set()  # what is special, and not wrong, in how the request is put
        self.of_entries: list[Objection] = []  # these fail one statement of a batch, and not the request
        self.unreadable: set[int] = set()  # the positions of actions whose expressions cannot be evaluated
        self.shadowed: list[Objection] = []  # perhaps only the echo of an unreadable member

    @property
    def first_certain(self) -> Objection | None:
        return next((objection for objection in self if objection.certain), None)

    def add(self, *objections: Objection, table: str = "", position: int = 0) -> None:
        for objection in map(self.as_own, objections):
            doubtful = objection.certain and not holds(objection.rule, self.api)
            certainty = "likely" if doubtful else objection.certainty
            traits = in_force(objection.traits, self.api)
            placed = replace(objection, traits=traits, table=table, position=position, certainty=certainty)
            insort(self, placed, key=lambda objection: objection.stage)

    def as_own(self, objection: Objection) -> Objection:
        """Under the operation's own rule, if it has one for this. A rule for many flaws keeps the flaw as a tag."""
        rule, is_general = self.subjects.refusal_rule(objection.rule)
        if rule == objection.rule:
            return objection
        flaw = objection.flaw or RULES[objection.rule].flaw if objection.rule in RULES else ""
        renamed = replace(objection, rule=rule, flaw=flaw)
        return renamed.tagged(tag_of(objection.rule)) if is_general else renamed

    def shadow_echoes(self) -> None:
        """Set aside the objections that may only follow from an unreadable member, which later checks see as null."""
        if any(objection.rule in ("wire.wrong-type", "wire.base64") for objection in self):
            self.shadowed = [one for one in self if one.stage > Stage.TYPES and one.stage != Stage.TABLE]
            self[:] = [objection for objection in self if objection not in self.shadowed]
