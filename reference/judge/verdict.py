"""What the judge says about one exchange."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from ..dialects import Answer
from ..documents import Json, Object
from ..model.batch import Batch, Entry, Part, Trait, Traits
from ..rules import RULES, Severity, holds
from ..tables import Key, State

# A returned item of nothing but its key may be an earlier version, or one that lost its attributes. Reduction tells.
BARE_EARLIER_VERSION = Trait("earlier-version", "get.consistent-read")
LAGGING = Trait("eventual-read", "get.items")


@dataclass(frozen=True)
class Deviation:
    """One way in which a reply or the stored state breaks a rule.

    `suspects` are the traits that may be the cause. Once reduction has left only those that are, one that has a rule
    of its own takes the blame in place of `rule`.
    """

    rule: str
    symptom: str
    summary: str
    expected: Json
    actual: Json
    suspects: Traits = frozenset()
    severity: Severity | None = None  # None: that of the blamed rule
    stored: bool = False  # expected and actual are stored items, not the reply
    context: Traits | None = None  # if the request is invalid, the traits of its valid parts

    @property
    def weight(self) -> Severity:
        return self.severity or RULES[self.rule].severity

    @property
    def cosmetic(self) -> bool:
        return self.weight == "wording"

    def __str__(self) -> str:
        return f"{self.rule}: {self.summary}"


@dataclass
class Verdict:
    batch: Batch
    answer: Answer
    traits: Traits
    before: State
    after: State | None  # what must be stored now; None if nobody can tell
    deviations: list[Deviation] = field(default_factory=list[Deviation])
    checked: set[str] = field(default_factory=set[str])
    unprocessed: set[tuple[str, Key]] = field(default_factory=set[tuple[str, Key]])
    # Keys that an eventually consistent read surely answered from the past, and what is wrong if that never ends.
    stale_keys: set[tuple[str, Key]] = field(default_factory=set[tuple[str, Key]])
    if_never_current: Deviation | None = None

    def check(self, *rules: str) -> None:
        self.checked.update(rule for rule in rules if rule and holds(rule, self.batch.api))

    def deviate(self, deviation: Deviation) -> None:
        """Keeps one deviation of a kind, and none under a rule that does not hold in this API."""
        kind = (deviation.rule, deviation.symptom)
        if holds(deviation.rule, self.batch.api) and all((d.rule, d.symptom) != kind for d in self.deviations):
            self.deviations.append(deviation)
            self.checked.add(deviation.rule)

    def lag(self, deviation: Deviation, table: str, keys: Iterable[Key]) -> None:
        """Note what would be a deviation of a consistent read."""
        self.stale_keys.update((table, key) for key in keys)
        summary = f"Without ConsistentRead, and however long after the write: {deviation.summary}"
        self.if_never_current = replace(deviation, summary=summary, suspects=deviation.suspects | {LAGGING})

    def processed(self, part: Part) -> list[Entry]:
        return [entry for entry in part.entries if (part.name, entry.key) not in self.unprocessed]

    def left(self, part: Part) -> list[Entry]:
        return [entry for entry in part.entries if (part.name, entry.key) in self.unprocessed]

    @property
    def progressed(self) -> bool:
        return self.answer.outcome == "success" and any(map(self.processed, self.batch.parts))

    @property
    def throttled(self) -> bool:
        """In API 2011-12-05, a success that hands back every write is a way to say so."""
        idle = (
            bool(self.unprocessed) and not self.progressed and self.batch.api == "2011-12-05" and not self.batch.reads
        )
        return idle or self.answer.outcome == "throttle"

    @property
    def remainder(self) -> Object | None:
        """The unprocessed work as a modern request. It is built from our request, so a reply cannot steer it."""
        tables: Object = {}
        for part in self.batch.parts:
            if left := self.left(part):
                keys = {"Keys": [entry.sent for entry in left], **part.options}
                tables[part.label] = keys if self.batch.reads else [write_request(entry) for entry in left]
        return {"RequestItems": tables, **self.batch.options} if tables else None


def write_request(entry: Entry) -> Object:
    return {"DeleteRequest": {"Key": entry.sent}} if entry.item is None else {"PutRequest": {"Item": entry.sent}}
