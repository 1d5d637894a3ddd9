"""The states that may follow from what a reply claims."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ..actions import Get, Place, perform
from ..items.values import Item
from ..operations.operation import Claim, Result
from ..tables import Changes, State, changed


def step(state: State, claim: Claim) -> list[Changes]:
    """Each way in which the claim may have changed the state, the one that changes nothing first."""
    writes = [action for action in claim.actions if not isinstance(action, Get)]
    if claim.result is Result.SKIPPED or not writes:
        return [{}]
    changes = {one.place: perform(one, state[one.table.name].items.get(one.key)).after for one in writes}
    return [changes] if claim.result is Result.DONE else [{}, changes]


@dataclass(frozen=True)
class Possible:
    """A set of states: `certain`, with any of the `undecided` changes. The claims of one reply share no item."""

    certain: State
    undecided: tuple[Changes, ...] = ()

    @classmethod
    def after(cls, state: State, claims: Iterable[Claim]) -> "Possible":
        outcomes = [step(state, claim) for claim in claims]
        certain = {place: item for first, *_ in outcomes for place, item in first.items()}
        return cls(changed(state, certain), tuple(changes for _, *others in outcomes for changes in others))

    def pick(self, stored: Callable[[Place], Item | None]) -> State:
        """The state that has each undecided change whose items are all stored."""
        seen = [changes for changes in self.undecided if all(stored(at) == item for at, item in changes.items())]
        return changed(self.certain, {place: item for changes in seen for place, item in changes.items()})
