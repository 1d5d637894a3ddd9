"""Whole scenarios as Hypothesis strategies."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal, TypeVar

import hypothesis
from hypothesis import strategies as st

from ..reference.apis import Api, Era, limits_of
from ..reference.operations import Call
from ..reference.rules import RULES
from ..reference.tables import Table
from .build import translate
from .builder import ScenarioBuilder
from .distortions import SPELLINGS
from .operations import invalid_batches, valid_calls
from .operations.carriers import in_transaction
from .operations.invalid_batches import Planter, joined, on_a_missing_table
from .operations.singles import singly
from .operations.valid_batches import valid_read, valid_write
from .scenario import Scenario, Step
from .tables import HASH, PLAIN, RANGE, WITH_INDEXES

T = TypeVar("T")
Family = Literal["batch", "single", "transaction", "statements"]

_CALLS: dict[Family, list[Callable[[ScenarioBuilder], Call]]] = {
    "batch": [valid_write, valid_read, valid_read],
    "single": [valid_calls.single_write] * 5 + [valid_calls.single_read],
    "transaction": [valid_calls.transact_write] * 3 + [valid_calls.transact_get],
    "statements": [valid_calls.batch_execute, valid_calls.batch_execute, valid_calls.execute_transaction],
}
# Enough to spread the cost of filling and emptying tables. A list of actions with expressions takes many more draws.
_MEAN_STEPS: dict[Family, int] = {"batch": 15, "single": 15, "transaction": 6, "statements": 6}
_MAX_STEPS = 60
# Each operator meets each type seldom among all the other features, so some scenarios are mostly expressions.
_DENSE = {"dense": True, "conditions": True, "large items": False, "large values": False, "long batches": False}


def shapes_of(api: Api, drawn: Sequence[Table] = ()) -> list[Table]:
    return [*PLAIN, HASH, RANGE, *(() if api == "2011-12-05" else WITH_INDEXES), *drawn]


def _built(
    build: Callable[[ScenarioBuilder], T], api: Api, limits: Era, shapes: Sequence[Table], features: dict[str, bool]
) -> st.SearchStrategy[T]:
    @st.composite
    def built(draw: st.DrawFn) -> T:  # it has no arguments, since Hypothesis prints them and tables are long
        return build(ScenarioBuilder(draw, api, limits_of(api, limits), shapes, dict(features)))

    return built()


def scenarios(
    api: Api = "2012-08-10",
    limits: Era = "documented",
    invalid: bool | None = None,
    tables: Sequence[Table] = (),
    families: Sequence[Family] = ("batch",),
    only_these_tables: bool = False,
    dense: bool = False,
) -> st.SearchStrategy[Scenario]:
    """Up to three tables, some stored items, and a sequence of requests on colliding keys.

    With `invalid` False every step is valid; with True, the last step is a batch with a flaw; by default any may be.
    `tables` are used beside the sweep's. `families` are kinds of operation; all but the batches need API 2012-08-10.
    """
    features = {"operands": list(families) != ["batch"], "one of each": False} | (_DENSE if dense else {})
    shapes = tables if only_these_tables else shapes_of(api, tables)
    return _built(lambda builder: _sequence(builder, limits, invalid, families), api, limits, shapes, features)


def _sequence(builder: ScenarioBuilder, limits: Era, invalid: bool | None, families: Sequence[Family]) -> Scenario:
    api = builder.api
    given = {symbol: items for symbol in list(builder.tables) if (items := builder.stored(symbol))}
    kinds, mean = [kind for family in families for kind in _CALLS[family]], min(map(_MEAN_STEPS.__getitem__, families))
    has_flaws, calls, steps = invalid is None and "batch" in families, list[Call](), list[Step]()
    while len(steps) < _MAX_STEPS and builder.number(mean):
        if has_flaws and builder.uses("flaws", 4):
            steps.append(_harmless_flaw(builder))
            continue
        # The same request on another state shows what a server has cached, and is cheap to draw.
        calls.append(
            valid_calls.again(builder, builder.pick(calls))
            if calls and builder.rarely(4)
            else builder.pick(kinds)(builder)
        )
        if builder.is_open(calls[-1]):
            calls.pop()
            continue
        spelling = builder.pick(list(SPELLINGS)) if api != "appsync" and builder.uses("headers", 8) else None
        steps.append(replace(builder.send(calls[-1]), distortion=spelling))
    if invalid:
        steps.append(_harmless_flaw(builder))
    modern = Scenario("2012-08-10", builder.tables, tuple(steps or [builder.send(kinds[0](builder))]), given)
    hypothesis.assume(translate(replace(modern, steps=modern.steps[-1:]), api, limits).steps)
    return translate(modern, api, limits)


def _harmless_flaw(builder: ScenarioBuilder) -> Step:
    """One that kills no server, is judged by default, and is quick to send. `flawed` has the others too."""
    usual = [
        plant
        for rule, plant in invalid_batches.planters(builder.api)
        if RULES[rule].severity != "wording" and not rule.startswith("size.")
    ]
    step = builder.pick(usual)(builder)
    return invalid_batches.duplicate_write(builder) if step.risky else step


def valid_scenarios(api: Api = "2012-08-10", limits: Era = "documented") -> st.SearchStrategy[Scenario]:
    return scenarios(api, limits, invalid=False)


def invalid_scenarios(api: Api = "2012-08-10", limits: Era = "documented") -> st.SearchStrategy[Scenario]:
    return scenarios(api, limits, invalid=True)


def flawed(
    plant: Planter, api: Api, limits: Era, tables: Sequence[Table], is_batch: bool
) -> st.SearchStrategy[list[Scenario]]:
    """Short scenarios round one flaw, since a target that accepts an invalid write ends its scenario.

    A batch's flaw is also sent by another operation, or again with a second flaw.
    """
    shapes, features = shapes_of(api, tables), {"operands": not is_batch, **_SMALL, **({} if is_batch else _PLAIN)}
    return _built(lambda builder: _round_a_flaw(builder, limits, plant, is_batch), api, limits, shapes, features)


def _round_a_flaw(builder: ScenarioBuilder, limits: Era, plant: Planter, is_batch: bool) -> list[Scenario]:
    api = builder.api
    given = {symbol: items for symbol in list(builder.tables) if (items := builder.stored(symbol))}
    step = plant(builder)
    sequences = [[step]]
    if is_batch:
        match builder.pick(["other operation"] * 3 + ["missing table", "two flaws", "aftermath"]):
            case "other operation" if api == "2012-08-10":
                other = singly(step) if builder.has("one of each") else in_transaction(step)
                sequences += [[other]] if other else []
            case "missing table":
                sequences[0].append(on_a_missing_table(step))
            case "two flaws" if not step.risky:
                second = _harmless_flaw(builder)
                sequences[0] += (
                    [second, joined(step, second), joined(second, step)] if step.operation == second.operation else []
                )
            case _:
                sequences[0].append(builder.send(valid_write(builder)))
    modern = (Scenario("2012-08-10", builder.tables, tuple(steps), given) for steps in sequences)
    return [one for scenario in modern if (one := translate(scenario, api, limits)).steps]


_SMALL = dict.fromkeys(["many items", "large items", "large values", "many attributes", "long batches"], False)
# Trouble with these would be put down to the flaw.
_PLAIN = dict.fromkeys(
    ["bracketed operands", "spare parentheses", "negations", "spellings", "drawn keys", "respelled keys"], False
)
