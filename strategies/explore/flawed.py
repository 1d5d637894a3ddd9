"""Drawing short scenarios round an invalid request: alone, by another operation, or with a second flaw."""

from collections.abc import Sequence
from functools import cache

from hypothesis import strategies as st

from ...reference.apis import Api, Era
from ...reference.rules import RULES
from ...reference.tables import Table
from ..build import step_of, translate, without_spare_tables
from ..operations.carriers import in_transaction
from ..operations.singles import singly
from ..scenario import Scenario, Step
from .builder import ScenarioBuilder, built
from .features import COSTLY, Feature, switched
from .operations import invalid_batches
from .operations.invalid_batches import Planter, joined, on_a_missing_table
from .operations.invalid_calls import with_a_second_flaw
from .operations.valid_batches import valid_write

# Trouble with these would be put down to a flaw beside them.
_AWKWARD: list[Feature] = [
    "bracketed operands",
    "spare parentheses",
    "negations",
    "spellings",
    "drawn keys",
    "respelled keys",
]


def flawed(
    planters: Sequence[Planter], api: Api, limits: Era, shapes: Sequence[Table], is_batch: bool
) -> st.SearchStrategy[list[Scenario]]:
    """Short scenarios round each flaw, since a target that accepts an invalid write ends its scenario.

    They all start with the same items, so that the runner seldom has to arrange a table between them.
    """

    def build(builder: ScenarioBuilder) -> list[Scenario]:
        builder.fill_tables()
        sequences = [steps for plant in planters for steps in _round_a_flaw(builder, plant(builder), is_batch)]
        modern = (Scenario("2012-08-10", builder.tables, tuple(steps), builder.given) for steps in sequences)
        return [one for scenario in modern if (one := translate(without_spare_tables(scenario), api, limits)).steps]

    if is_batch:
        features = switched(on=["few keys", "full tables"], off=["operands", *COSTLY])
    else:
        features = switched(on=["few keys", "operands"], off=["full tables", *COSTLY, *_AWKWARD])
    return built(build, api, limits, shapes, features)


def _round_a_flaw(builder: ScenarioBuilder, step: Step, is_batch: bool) -> list[list[Step]]:
    """Of two flaws each is sent alone first, so that a target which misses one is not blamed for their order too."""
    if step.distortion:
        return [[step]]
    if not is_batch:
        return [[step, *with_a_second_flaw(builder, step)]]
    match builder.pick(["other operation"] * 3 + ["missing table", "two flaws", "aftermath"]):
        case "other operation" if builder.api == "2012-08-10":
            others = [singly(step) if builder.has("one of each") else None, in_transaction(step)]
            return [[one] for one in (step, *others) if one]
        case "missing table":
            return [[step, on_a_missing_table(step)]]
        case "two flaws" if not step.risky:
            second = harmless_flaw(builder)
            is_alike = step.operation == second.operation
            return [[step, second, joined(step, second), joined(second, step)] if is_alike else [step]]
        case _:
            return [[step, step_of(valid_write(builder))]]


@cache
def _harmless_planters(api: Api) -> tuple[list[Planter], list[Planter]]:
    """Those whose flaws are judged by default and quick to send, and those of index keys."""
    every = invalid_batches.planters(api)
    usual = [
        plant
        for rule, plant in every
        if RULES[rule].severity != "wording" and not rule.startswith(invalid_batches.NOT_IN_SEQUENCES)
    ]
    return usual, [plant for rule, plant in every if rule.startswith("write.index-key")]


def harmless_flaw(builder: ScenarioBuilder) -> Step:
    """One that kills no server. `flawed` has the others too."""
    usual, of_indexes = _harmless_planters(builder.api)
    has_indexes = of_indexes and any(table.indexes for table in builder.tables.values())
    step = builder.pick(of_indexes if has_indexes and builder.rarely(3) else usual)(builder)
    return invalid_batches.duplicate_write(builder) if step.risky else step
