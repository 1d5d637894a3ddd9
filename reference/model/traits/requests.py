"""Which traits a request has. They count rules as exercised, and take the blame when a valid request goes wrong."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from ...actions import Action
from ...apis import MAX_TOKEN_LENGTH, Api
from ...tables import State, TokenUse
from .. import traits
from . import Kind, Trait, Traits, in_force
from .actions import action_traits
from .lookalikes import likenesses

if TYPE_CHECKING:
    from ...operations import Examination, Operation


def traits_of(exam: "Examination", state: State, actions: Sequence[Action] | None = None) -> Traits:
    """Those of the request as a whole, and those of these actions of it. By default, of all."""
    found = {*exam.objections.spelling, *exam.operation.traits(exam), *_of_call(exam, state)}
    actions = exam.actions if actions is None else actions
    found.update(action_traits(actions, state))
    for action in actions:
        found.update(exam.operation.action_traits(action, state.item(action.place)))
    return frozenset(_as_own(trait, exam.operation, exam.api) for trait in found)


@cache
def _as_own(trait: Trait, operation: "Operation", api: Api) -> Trait:
    [own] = in_force([trait.under(operation.subjects.outcome_rule(trait.rule))], api)
    return own


def _of_call(exam: "Examination", state: State) -> Iterator[Trait]:
    call, subjects = exam.call, exam.operation.subjects
    yield from (likeness.under(subjects.distinct_keys) for likeness in likenesses(exam.actions, state))
    if max(len(exam.actions), call.entries) > 1:
        yield traits.SEVERAL_ITEMS
    if len(exam.tables) > 1:
        yield traits.SEVERAL_TABLES
    if call.capacity in traits.ASKING_CAPACITY and exam.api == "2012-08-10":
        yield traits.ASKING_CAPACITY[call.capacity].under(subjects.capacity)
    if call.asks_for_metrics:
        yield traits.ASKING_SIZE
    if exam.token:
        yield from _of_token(exam.token, exam.replays, exam.state)


def _of_token(use: TokenUse, replays: TokenUse | None, state: State) -> Iterator[Trait]:
    yield Trait("token", "transact.token-replay", Kind.CIRCUMSTANCE)
    if len(use.token) == MAX_TOKEN_LENGTH:
        yield Trait("longest-token", "transact.token-length", Kind.LIMIT)
    earlier = state.tokens.get(use.token)
    if earlier and earlier.outcome == "cancelled":
        yield Trait("token-after-cancellation", "transact.token-after-cancel", Kind.TRAP)
    if replays:
        yield traits.REPLAY
        if list(state.tokens)[-1] != use.token:
            yield Trait("others-in-between", "transact.token-window", Kind.TRAP, ("replay",))
        if replays.order != use.order:
            yield Trait("members-reordered", "transact.token-same-request", Kind.TRAP, ("replay",))
