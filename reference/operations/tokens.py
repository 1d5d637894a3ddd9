"""ClientRequestToken: a transaction that has committed is not applied again."""

from collections.abc import Iterator
from hashlib import sha256

from ..actions import Action, trees_of
from ..apis import MAX_TOKEN_LENGTH
from ..documents import Json, Object, fingerprint
from ..expressions.trees import Constant, Placeholder, Tree, constants_in, with_leaves
from ..http import TOKEN_MISMATCH
from ..items.values import canonical, distinct
from ..model.constraints import NOT_EMPTY, at_most, constraint
from ..model.expressions import open_corner
from ..model.objections import Objection, Stage
from ..tables import TokenUse
from .operation import Examination

TOKEN = "ClientRequestToken"

_MISMATCH = "Specified idempotent token was used with different request parameters within the idempotency window"


def check_token_length(body: Object) -> Iterator[Objection]:
    if TOKEN in body and not 1 <= len(body[TOKEN]) <= MAX_TOKEN_LENGTH:
        demand = at_most(MAX_TOKEN_LENGTH) if body[TOKEN] else NOT_EMPTY
        yield constraint("transact.token-length", f"at '{TOKEN}'", demand)


def examine_token(exam: Examination, entries: Json) -> None:
    """Note the token's use, and hold it against an earlier one. `entries` are the actions as they were sent."""
    call = exam.call
    if TOKEN not in call.options:
        return
    options = {name: value for name, value in call.options.items() if name != TOKEN}
    chosen = fingerprint({name: value for name, value in options.items() if value != "NONE"})
    meaning = _digest(sorted(map(_meaning, exam.actions)))
    use = exam.token = TokenUse(
        call.options[TOKEN], call.operation.name, chosen, _digest(repr(entries)), _digest([entries, options]), meaning
    )
    earlier = exam.state.tokens.get(use.token)
    if earlier is None:
        return
    is_same = (earlier.operation, earlier.options, earlier.meaning) == (use.operation, use.options, use.meaning)
    if earlier.outcome == "committed" and is_same and not exam.read_only:
        exam.replays = earlier
    if earlier.spelling == use.spelling and earlier.operation == use.operation:
        if earlier.outcome == "cancelled" and not call.operation.resumes:
            exam.objections.add(open_corner("transact.token-open"))
    elif earlier.outcome != "committed" or is_same or earlier.operation != use.operation:
        exam.objections.add(
            Objection("transact.token-open", _MISMATCH, Stage.KEYS, TOKEN_MISMATCH, certainty="unlikely")
        )
    else:
        rule = "transact.token-options" if earlier.meaning == use.meaning else "transact.token-mismatch"
        exam.objections.add(Objection(rule, _MISMATCH, Stage.KEYS, TOKEN_MISMATCH))


def _digest(document: Json) -> str:
    return sha256(fingerprint(document).encode()).hexdigest()


def _meaning(action: Action) -> str:
    digests = {id(value): _digest(canonical(value)) for value in distinct(constants_in(*trees_of(action)))}

    def digested(leaf: Tree) -> Tree:
        return Placeholder(digests[id(leaf.value)]) if isinstance(leaf, Constant) else leaf

    trees = sorted(repr(with_leaves(tree, digested)) for tree in trees_of(action))
    return fingerprint([type(action).__name__, action.table.name, action.canonical, trees])
