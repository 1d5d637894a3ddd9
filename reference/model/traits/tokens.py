"""The traits of a request with a ClientRequestToken."""

from collections.abc import Iterator

from ...apis import MAX_TOKEN_LENGTH
from ...tables import State, TokenUse
from . import REPLAY, Kind, Trait


def token_traits(use: TokenUse, replays: TokenUse | None, state: State) -> Iterator[Trait]:
    yield Trait("token", "transact.token-replay", Kind.CIRCUMSTANCE)
    if len(use.token) == MAX_TOKEN_LENGTH:
        yield Trait("longest-token", "transact.token-length", Kind.LIMIT)
    earlier = state.tokens.get(use.token)
    if earlier and earlier.outcome == "cancelled":
        yield Trait("token-after-cancellation", "transact.token-after-cancel", Kind.TRAP)
    if replays:
        yield REPLAY
        if list(state.tokens)[-1] != use.token:
            yield Trait("others-in-between", "transact.token-window", Kind.TRAP, ("replay",))
        if replays.order != use.order:
            yield Trait("members-reordered", "transact.token-same-request", Kind.TRAP, ("replay",))
