"""The ways in which a reply, or what a server has stored, can break a rule."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum

from .apis import Api
from .assertions import Assertion
from .documents import Json
from .model.traits import Traits
from .rules import RULES, Severity, holds


class Symptom(StrEnum):
    """How a rule was broken. Findings' ids end in these words, and saved cases hold them."""

    # Of the request as a whole
    ACCEPTED = "accepted"
    REFUSED = "refused"
    WRONG_CODE = "wrong-code"
    WORDING = "wording"
    SERVER_ERROR = "server-error"
    CRASH = "crash"
    HANG = "hang"
    FREQUENT = "frequent"
    # Of single actions
    MISJUDGED = "misjudged"  # a condition
    WRONG_REASONS = "wrong-reasons"
    REPLAYED_AGAIN = "replayed-again"
    # Of what is stored
    NOT_APPLIED = "not-applied"
    ALTERED = "altered"
    COLLATERAL = "collateral"
    CORRUPTED = "corrupted"
    HALF_APPLIED = "half-applied"
    APPLIED = "applied"
    WRITTEN = "written"
    CHANGES_THE_TABLE = "changes-the-table"
    UNREADABLE = "unreadable"
    OUT_OF_STEP = "out-of-step"
    NOT_NORMALISED = "not-normalised"
    # Of the items in a reply
    MISREAD = "misread"
    NOT_RETURNED = "not-returned"
    SURPLUS = "surplus"
    STALE = "stale"
    TOO_LARGE = "too-large"
    ALSO_RETURNED = "also-returned"
    WRONG_ECHO = "wrong-echo"
    NOT_THE_KEY = "not-the-key"
    REORDERED = "reordered"
    NO_NULL = "no-null"
    NOT_NULL = "not-null"
    # Of the rest of a reply
    ABSENT = "absent"
    UNASKED = "unasked"
    WRONG = "wrong"
    MALFORMED = "malformed"
    MISCOUNTED = "miscounted"
    MISPLACED = "misplaced"
    NEEDLESS = "needless"
    RAISED = "raised"
    FOREIGN = "foreign"
    REPEATED = "repeated"
    NOT_REPEATED = "not-repeated"
    EMPTY_LIST = "empty-list"
    EXTRA_MEMBER = "extra-member"
    NO_PROGRESS = "no-progress"
    NO_UNPROCESSED_ITEMS = "no-unprocessed-items"
    DATA_INCOMPLETE = "data-incomplete"
    UNPROCESSED_INCOMPLETE = "unprocessed-incomplete"
    TWO_ENTRIES = "two-entries"
    OTHER_SPELLING = "other-spelling"
    WRONG_TABLES = "wrong-tables"
    NO_TABLE_SHARE = "no-table-share"
    STATUS = "status"
    NO_CODE = "no-code"
    NAMESPACE = "namespace"
    TEXT_MEMBER = "text-member"
    NO_SUFFIX = "no-suffix"
    OTHER_TYPE = "other-type"
    OTHER_ANSWER = "other-answer"
    # Of concurrent clients, and of an SDK
    LOST_WRITE = "lost-write"
    LOST_UPDATE = "lost-update"
    DIRTY_READ = "dirty-read"
    TORN_READ = "torn-read"
    STALE_READ = "stale-read"
    WRITE_SKEW = "write-skew"
    APPLIED_TWICE = "applied-twice"
    TORN = "torn"  # this and LOST are only in saved cases
    GARBLED = "garbled"
    LOST = "lost"
    REJECTED = "rejected"
    CLIENT = "client"
    BATCH_WRITER = "batch-writer"

    @property
    def may_be_transient(self) -> bool:
        """A correct server may do this now and then. It is a defect only if it happens every time."""
        return self in (Symptom.SERVER_ERROR, Symptom.HANG, Symptom.UNREADABLE)

    @property
    def is_fatal(self) -> bool:
        """It leaves nothing else about the request to be judged."""
        return self in (Symptom.REFUSED, Symptom.SERVER_ERROR) or self.stops_the_server

    @property
    def is_of_storage(self) -> bool:
        """An audit of the tables shows it."""
        return self in _OF_STORAGE

    @property
    def stops_the_server(self) -> bool:
        return self in (Symptom.CRASH, Symptom.HANG)

    @property
    def echoes(self) -> tuple["Symptom", ...]:
        """What the same defect causes in a request that must fail, such as a wrong code for a refusal."""
        if self is Symptom.REFUSED:
            return Symptom.WRONG_CODE, Symptom.WORDING, Symptom.WRONG_REASONS
        if self is Symptom.MISJUDGED:
            return (Symptom.WRONG_REASONS,)
        return (self,) if self.is_fatal else ()


ANOMALIES = (
    Symptom.LOST_WRITE, Symptom.LOST_UPDATE, Symptom.DIRTY_READ, Symptom.TORN_READ, Symptom.STALE_READ,
    Symptom.WRITE_SKEW, Symptom.APPLIED_TWICE,
)  # fmt: skip
_OF_STORAGE = (
    Symptom.NOT_APPLIED, Symptom.ALTERED, Symptom.COLLATERAL, Symptom.CORRUPTED, Symptom.HALF_APPLIED, Symptom.APPLIED,
    Symptom.WRITTEN, Symptom.CHANGES_THE_TABLE, Symptom.REPLAYED_AGAIN,
)  # fmt: skip
_OF_HANDED_BACK = ("write.unprocessed", "appsync.unprocessed")  # their assertion looks at the tables itself


@dataclass(frozen=True)
class Moment:
    """One exchange of a concurrent client. Times are in milliseconds since the first of its timeline was sent."""

    client: int
    sent: float
    answered: float
    request: str  # in a few words, like the answer
    answer: str


@dataclass(frozen=True)
class Deviation:
    """One way in which a reply or the stored state breaks a rule.

    `suspects` are the traits that may be the cause. Once reduction has left only those that are, one that has a rule
    of its own takes the blame in place of `rule`. `expected` and `actual` stand at the path of its assertion.
    """

    rule: str
    symptom: Symptom
    summary: str
    expected: Json
    actual: Json
    suspects: Traits = frozenset()
    severity: Severity | None = None  # None: that of the blamed rule
    stored: bool = False  # expected and actual are stored items, not the reply
    context: Traits | None = None  # if the request is invalid, the traits of its valid parts
    assertion: Assertion | None = None  # if None, `Deviations.add` fills in its rule's latest
    timeline: tuple[Moment, ...] = ()

    @property
    def sides(self) -> tuple[Json, Json]:
        """What is expected and what was found, each inside its path."""
        expected, actual = self.expected, self.actual
        for name in reversed(self.assertion.path if self.assertion else ()):
            expected, actual = {name: expected}, {name: actual}
        return expected, actual

    @property
    def weight(self) -> Severity:
        return self.severity or RULES[self.rule].severity

    @property
    def cosmetic(self) -> bool:
        return self.weight == "wording"

    def __str__(self) -> str:
        return f"{self.rule}: {self.summary}"


class Deviations(list[Deviation]):
    """Those of one exchange, with the rules that it was held to. Rules that do not hold in its API are ignored."""

    def __init__(self, api: Api, own_rule: Callable[[str], str]) -> None:
        """`own_rule` gives the operation's rule for one that a shared check names."""
        super().__init__()
        self._api: Api = api
        self._own_rule = own_rule
        self.checked: set[str] = set()
        self._stated: list[tuple[Assertion, tuple[str, ...]]] = []

    def expect(self, assertion: Assertion, *subjects: str) -> None:
        """State what must hold, whether or not it does. A subject is a rule, "rule/symptom", or "stored"."""
        self._stated.append((assertion, subjects))

    def assertions_for(self, rule: str, symptom: Symptom) -> list[Assertion]:
        own = self._about(f"{rule}/{symptom}")
        return own or self._about("stored" if symptom.is_of_storage and rule not in _OF_HANDED_BACK else rule)

    def _about(self, wanted: str) -> list[Assertion]:
        stated = ((assertion, *subject.partition("/")) for assertion, subjects in self._stated for subject in subjects)
        return [assertion for assertion, rule, slash, rest in stated if self._own_rule(rule) + slash + rest == wanted]

    def completed(self, deviation: Deviation) -> Deviation:
        """The deviation with its rules renamed to the operation's own, and with its assertion filled in."""
        suspects = frozenset(trait.under(self._own_rule(trait.rule)) for trait in deviation.suspects)
        deviation = replace(deviation, rule=self._own_rule(deviation.rule), suspects=suspects)
        stated = self.assertions_for(deviation.rule, deviation.symptom)
        return replace(deviation, assertion=stated[-1]) if stated and not deviation.assertion else deviation

    def check(self, *rules: str) -> None:
        self.checked.update(rule for rule in map(self._own_rule, rules) if rule and holds(rule, self._api))

    def note(
        self,
        rule: str,
        symptom: Symptom,
        summary: str,
        expected: Json,
        actual: Json,
        suspects: Traits = frozenset(),
        severity: Severity | None = None,
    ) -> None:
        self.add(Deviation(rule, symptom, summary, expected, actual, suspects, severity))

    def add(self, deviation: Deviation) -> None:
        """Only the first is kept for each rule and symptom."""
        deviation = self.completed(deviation)
        kind = (deviation.rule, deviation.symptom)
        if holds(deviation.rule, self._api) and all((other.rule, other.symptom) != kind for other in self):
            self.append(deviation)
            self.checked.add(deviation.rule)
