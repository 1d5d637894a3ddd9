"""What the judge says about one exchange."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

from ..actions import Action, Place, TableRef
from ..deviations import Deviation, Deviations
from ..http import Answer, Reply
from ..model.traits import BESIDE_FAILURE, EASILY_MISSED, LAGGING, PARTIAL_ANSWER, Traits
from ..model.traits.actions import key_traits
from ..model.traits.requests import traits_of
from ..operations.operation import Call, Claim, Examination, Reading, Result
from ..tables import State
from .claims import Possible


@dataclass
class Verdict:
    exam: Examination
    reply: Reply
    answer: Answer
    traits: Traits  # of the whole request
    before: State
    possible: Possible | None  # what may be stored now; None if nobody can tell
    deviations: Deviations
    claims: Sequence[Claim] = ()
    reading: Reading | None = None  # of a success
    # Items that an eventually consistent read surely answered from the past, and what is wrong if that never ends.
    stale: set[Place] = field(default_factory=set[Place])
    if_never_current: Deviation | None = None

    @property
    def after(self) -> State | None:
        """What must be stored now, if only one state is possible."""
        return self.possible.certain if self.possible and not self.possible.undecided else None

    def actions(self, result: Result, table: TableRef | None = None) -> list[Action]:
        actions = (action for claim in self.claims if claim.result is result for action in claim.actions)
        return [action for action in actions if table is None or action.table.name == table.name]

    def suspects(self, places: Collection[Place]) -> Traits:
        """The traits of the actions on these items, or of all if the request has none on them."""
        wrong = [action for action in self.exam.actions if action.place in places]
        traits = traits_of(self.exam, self.before, wrong) if wrong else self.traits
        positions = {action.position for action in wrong}
        if wrong and any(failure.position not in positions for failure in self.exam.failures):
            traits |= {BESIDE_FAILURE.under(self.exam.operation.subjects.outcome_rule(BESIDE_FAILURE.rule))}
        if self.actions(Result.SKIPPED):
            return traits | {PARTIAL_ANSWER.under(self.exam.operation.subjects.unprocessed)}
        return traits

    def odd_key(self, action: Action) -> Traits:
        """The traits of the action's key that can make a server miss its item, and then get anything about it wrong."""
        return frozenset(trait for trait in key_traits(action) if trait.tag in EASILY_MISSED)

    def lag(self, deviation: Deviation, places: Iterable[Place]) -> None:
        """Note what would be a deviation of a consistent read."""
        self.stale.update(places)
        deviation = self.deviations.completed(deviation)
        summary = f"Without ConsistentRead, and however long after the write: {deviation.summary}"
        own = {trait for trait in deviation.suspects if trait.tag == LAGGING.tag}
        self.if_never_current = replace(deviation, summary=summary, suspects=deviation.suspects | (own or {LAGGING}))

    @property
    def throttled(self) -> bool:
        """API 2011-12-05 and a batch of statements may also throttle with a success in which nothing was done."""
        may_do_nothing = self.exam.api == "2011-12-05" or self.exam.operation.may_do_nothing
        if may_do_nothing and self.actions(Result.SKIPPED) and not self._has_settled_any:
            return True
        return self.answer.outcome == "throttle"

    @property
    def has_changed(self) -> bool:
        """Whether the exchange is known to have changed an item."""
        after = self.after
        return after is not None and any(self.before[name].items != after[name].items for name in after)

    @property
    def may_resend(self) -> bool:
        """After a server error, and the audit that followed it."""
        return not self.has_changed and self.exam.operation.may_resend(self.exam)

    @property
    def remainder(self) -> Call | None:
        """The unprocessed work, unless that is all of it. It is built from our request, so a reply cannot steer it."""
        skipped = self.actions(Result.SKIPPED)
        return replace(self.exam.call, actions=tuple(skipped)) if skipped and self._has_settled_any else None

    @property
    def next_page(self) -> Call | None:
        """What a walk asks next. There is nothing after a page that is wrong or stale."""
        return self.reading.page.following if self.reading and self.reading.page else None

    @property
    def _has_settled_any(self) -> bool:
        """A statement that failed has had its answer too."""
        return any(claim.result in (Result.DONE, Result.FAILED) for claim in self.claims)
