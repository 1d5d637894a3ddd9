"""Whole scenarios as Hypothesis strategies."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

import hypothesis
from hypothesis import strategies as st

from ...reference.actions import Get, ReadOptions
from ...reference.apis import MB, Api, Era
from ...reference.operations import Call, Operation
from ...reference.operations.batch_execute import BATCH_EXECUTE
from ...reference.operations.batch_get import BATCH_GET
from ...reference.operations.single import GET_ITEM
from ...reference.operations.tokens import TOKEN
from ...reference.operations.transact import TRANSACT_GET
from ...reference.tables import Table
from ..build import translate, without_spare_tables
from ..distortions import SPELLINGS
from ..operations.carriers import send
from ..scenario import Scenario, Step
from ..tables import HASH, PLAIN, RANGE, WITH_INDEXES
from .builder import ScenarioBuilder, built
from .features import Features
from .flawed import harmless_flaw
from .operations import valid_calls
from .operations.repeats import misusing_a_token, some_repeat
from .operations.valid_batches import valid_read, valid_write, with_unknown_member

Family = Literal["batch", "single", "transaction", "statements"]

_CALLS: dict[Family, list[Callable[[ScenarioBuilder], Call]]] = {
    "batch": [valid_write, valid_read] * 2,
    "single": [valid_calls.single_write] * 4 + [valid_calls.single_read],
    "transaction": [valid_calls.transact_write] * 3 + [valid_calls.transact_get],
    "statements": [valid_calls.batch_execute, valid_calls.batch_execute, valid_calls.execute_transaction],
}
_READERS: dict[Family, Operation] = {
    "batch": BATCH_GET,
    "single": GET_ITEM,
    "transaction": TRANSACT_GET,
    "statements": BATCH_EXECUTE,
}
# Enough to spread the cost of filling and emptying tables. A list of actions with expressions takes many more draws.
_MEAN_STEPS: dict[Family, int] = {"batch": 15, "single": 15, "transaction": 6, "statements": 6}
MAX_STEPS, _MAX_BYTES = 150, 12 * MB


def shapes_of(api: Api, drawn: Sequence[Table] = ()) -> list[Table]:
    return [*PLAIN, HASH, RANGE, *(() if api == "2011-12-05" else WITH_INDEXES), *drawn]


def scenarios(
    api: Api = "2012-08-10",
    limits: Era = "documented",
    invalid: bool | None = None,
    tables: Sequence[Table] = (),
    families: Sequence[Family] = ("batch",),
    only_these_tables: bool = False,
    features: Features | None = None,
    least_steps: int = 0,
) -> st.SearchStrategy[Scenario]:
    """Up to three tables, some stored items, and a sequence of requests on colliding keys.

    With `invalid` False every step is valid; with True, the last step is a batch with a flaw; by default any may be.
    `tables` are used beside the sweep's. `families` are kinds of operation; all but the batches need API 2012-08-10.
    `features` are switched on or off, and no longer drawn. With `least_steps` it no longer shrinks to one step.
    """
    features = {"operands": list(families) != ["batch"], "one of each": False, **(features or {})}
    shapes = tables if only_these_tables else shapes_of(api, tables)
    return built(
        lambda builder: _sequence(builder, limits, invalid, families, least_steps), api, limits, shapes, features
    )


def _sequence(
    builder: ScenarioBuilder, limits: Era, invalid: bool | None, families: Sequence[Family], least: int
) -> Scenario:
    builder.fill_tables()
    kinds, mean = [kind for family in families for kind in _CALLS[family]], max(map(_MEAN_STEPS.__getitem__, families))
    calls, steps = list[Call](), list(_survey(builder, families))
    while _has_room(builder, steps) and (len(steps) < least or builder.mostly(mean)):
        if invalid is None and (flaw := _passing_flaw(builder, families, calls)):
            steps.append(flaw)
            continue
        call = some_repeat(builder, calls) or builder.pick(kinds)(builder)
        if not builder.is_open(call):
            steps.append(_spelled(builder, builder.send(call)))
            if builder.rarely(3) or not builder.has_failed:  # one that failed would mostly fail again
                calls.append(call)
    if invalid:
        steps.append(harmless_flaw(builder))
    modern = Scenario("2012-08-10", builder.tables, tuple(steps or [builder.send(kinds[0](builder))]), builder.given)
    hypothesis.assume(translate(replace(modern, steps=modern.steps[-1:]), builder.api, limits).steps)
    return translate(without_spare_tables(modern), builder.api, limits)


def _survey(builder: ScenarioBuilder, families: Sequence[Family]) -> Iterator[Step]:
    """What happened to a table shows before any write can mend it, so each family first reads all its keys."""
    for symbol in (symbol for symbol, table in builder.tables.items() if table.has_history):
        gets = [Get(builder.ref(symbol), key, ReadOptions(True)) for key in builder.keys[symbol]]
        for reader in map(_READERS.__getitem__, families):
            yield from (send(reader, *some) for some in ([[get] for get in gets] if reader is GET_ITEM else [gets]))


def _has_room(builder: ScenarioBuilder, steps: list[Step]) -> bool:
    """Within what Hypothesis draws, and what a saved case may hold."""
    return len(steps) < MAX_STEPS and not builder.is_spent and sum(step.size for step in steps) < _MAX_BYTES


def _passing_flaw(builder: ScenarioBuilder, families: Sequence[Family], calls: list[Call]) -> Step | None:
    """Now and then, a step that changes nothing on a correct server."""
    if "batch" in families and builder.uses("flaws", 4):
        return harmless_flaw(builder)
    committed = [call for call in calls if builder.has_committed(call.options.get(TOKEN, ""))]
    if committed and builder.is_about("misused tokens") and builder.rarely(5):
        longest = max(committed, key=lambda call: len(call.actions))
        return misusing_a_token(builder, builder.pick([longest, builder.pick(committed)]))
    return None


def _spelled(builder: ScenarioBuilder, step: Step) -> Step:
    """Now and then as another SDK would, or a later one, which knows more members."""
    if builder.api == "appsync":
        return step
    step = with_unknown_member(builder, step) if builder.api == "2012-08-10" else step
    return replace(step, distortion=builder.pick(list(SPELLINGS)) if builder.uses("headers", 8) else None)


def valid_scenarios(api: Api = "2012-08-10", limits: Era = "documented") -> st.SearchStrategy[Scenario]:
    return scenarios(api, limits, invalid=False)


def invalid_scenarios(api: Api = "2012-08-10", limits: Era = "documented") -> st.SearchStrategy[Scenario]:
    return scenarios(api, limits, invalid=True)
