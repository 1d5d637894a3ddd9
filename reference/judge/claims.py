"""The states that may follow from what a reply claims."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from ..actions import Check, Get, perform
from ..items.values import Item
from ..operations.operation import Claim, Result
from ..tables import Changes, Place, State, TokenUse, changed

ItemLookup = Callable[[Place], Item | None]


def step(stored: ItemLookup, claim: Claim) -> list[Changes]:
    """Each way in which the claim may have changed the items, the one that changes nothing first.

    There is none if it cannot be true of them.
    """
    if claim.result is Result.SKIPPED:
        return [{}]
    acting = [one for one in claim.actions if claim.returned or not isinstance(one, Get)]
    effects = [perform(action, stored(action.place)) for action in acting]
    fails = any(effect.failure for effect in effects)
    changes = {one.action.place: one.after for one in effects if not isinstance(one.action, Get | Check)}
    if claim.result is Result.FAILED:
        return [{}] if fails else []
    if claim.result is Result.UNKNOWN:
        return [{}] if fails or not changes else [{}, changes]
    is_as_said = all(claim.returned.get(effect.action.place, effect.returned) == effect.returned for effect in effects)
    return [changes] if is_as_said and not fails else []


@dataclass(frozen=True)
class Possible:
    """A set of states: `certain`, with any of the `undecided` changes. The claims of one reply share no item."""

    certain: State
    undecided: tuple[Changes, ...] = ()
    token: TokenUse | None = None  # it counts as committed if an undecided change turns out to be stored

    @classmethod
    def after(cls, state: State, claims: Iterable[Claim]) -> "Possible":
        """A claim that cannot be true changes nothing."""
        certain, undecided, token = dict[Place, Item | None](), list[Changes](), None
        for claim in claims:
            outcomes = step(state.item, claim)
            first, *others = outcomes or [certain]
            certain |= first
            undecided += others
            if claim.token and claim.result is Result.DONE and outcomes:
                before = {one.place: state.item(one.place) for one in claim.actions}
                items = {place: (item, first.get(place, item)) for place, item in before.items()}
                is_sure = claim.token.token not in state.tokens  # or an earlier try may have committed unseen
                state = state.remembering(replace(claim.token, outcome="committed", items=items if is_sure else None))
            elif claim.token:
                state, token = state.remembering(claim.token), claim.token
        return cls(changed(state, certain), tuple(undecided), token)

    def pick(self, stored: ItemLookup) -> State:
        """The state that has each undecided change whose items are all stored."""
        seen = [changes for changes in self.undecided if all(stored(at) == item for at, item in changes.items())]
        state = changed(self.certain, {place: item for changes in seen for place, item in changes.items()})
        if self.token and any(self.certain.item(at) != item for changes in seen for at, item in changes.items()):
            return state.remembering(replace(self.token, outcome="committed"))
        return state
