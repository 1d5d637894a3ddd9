"""Drawing short scenarios round invalid requests, since a target that accepts an invalid write ends its scenario."""

from collections.abc import Sequence

from ...reference.apis import Api, Era
from ...reference.tables import Table
from ..families.family import Family
from ..scenario import Scenario
from .builder import ScenarioBuilder
from .chance import Source
from .placing import Planters


def flawed(
    api: Api, limits: Era, shapes: Sequence[Table], family: Family, planters: Planters, source: Source
) -> list[Scenario]:
    """They all start with the same items, so that the runner seldom has to arrange a table between them."""
    builder = ScenarioBuilder(source, api, limits, shapes, family.beside_flaws)
    builder.fill_tables()
    sequences = [steps for _, plant in planters for steps in family.round_a_flaw(builder, plant(builder))]
    return [scenario for scenario in map(builder.scenario, sequences) if scenario.steps]
