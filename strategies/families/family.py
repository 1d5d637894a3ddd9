"""What the sweep and exploration need to know of a family of operations."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ...reference.actions import Get
from ...reference.apis import Api, Era
from ...reference.operations import Call
from ...reference.tables import Table
from ..explore.builder import ScenarioBuilder
from ..explore.chance import Source
from ..explore.placing import Planter, Planters
from ..explore.swarm import AWKWARD, COSTLY, Features, switched
from ..scenario import Scenario, Step
from ..sweep.common import Generator


@dataclass(frozen=True, eq=False)
class Family:
    sweep: Sequence[Generator]

    # Its sequences
    calls: Sequence[Callable[[ScenarioBuilder], Call]]  # each draws a valid one. A common one is listed more often
    read: Callable[[list[Get]], list[Step]]  # these items, in as few steps as it can
    mean_steps: int  # enough to spread the cost of filling and emptying tables, and fewer if a step takes many draws
    kinds: Mapping[str, int]  # how many sequences of each kind an exploration has of this family alone

    # Its flaws
    planters: Callable[[Api], Planters]
    passing_flaw: Planter | None = None  # for the middle of a sequence. It kills no server
    turns: int = 4  # so many explorations share its planters out
    round_a_flaw: Callable[[ScenarioBuilder, Step], list[list[Step]]] = lambda _, step: [[step]]  # the steps to send
    beside_flaws: Features = field(
        default_factory=lambda: switched(on=["few keys", "operands"], off=["full tables", *COSTLY, *AWKWARD])
    )
    has_expressions: bool = True  # so its items need operands
    borrows: Sequence["Family"] = ()  # the families whose flawed requests it sends too

    def flawed(self, source: Source, api: Api, era: Era, shapes: Sequence[Table], planters: Planters) -> list[Scenario]:
        """Short scenarios round invalid requests, since a target that accepts an invalid write ends its scenario.

        They all start with the same items, so that the runner seldom has to arrange a table between them.
        """
        builder = ScenarioBuilder(source, api, era, shapes, self.beside_flaws)
        builder.fill_tables()
        sequences = [steps for _, plant in planters for steps in self.round_a_flaw(builder, plant(builder))]
        return [scenario for scenario in map(builder.scenario, sequences) if scenario.steps]
