"""What one exploration of a run is made of."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from ...reference.apis import Api, Era
from ...reference.operations import OPERATIONS
from ...reference.operations.batch_write import BATCH_WRITE
from ...reference.tables import Predecessor, Table
from ..build import translate
from ..families import FAMILIES
from ..families.family import Family
from ..families.searches import drawn_searches
from ..operations.resolvers import with_flawed_documents
from ..scenario import Scenario
from ..tables import HASH, INDEXED, PLAIN, PROJECTED, RANGE
from ..workloads import WORKLOADS, Workload
from .bulk import bulk
from .chance import Chance, seeded
from .data.schemas import any_table, with_a_history, with_many_indexes
from .kinds import KINDS, MIXED, Kind
from .sequences import sequence, shapes_of
from .swarm import COSTLY

_DRAWN_TABLES = 12  # for a whole run, since creating one can take long
_FLAWS_AT_ONCE = 10
_ROUND = 8  # so many explorations have every workload, and every magnitude of bulk
_LARGEST_BULK = 1.1  # times the limit on a reply
_STORED = Kind(on=["full tables"], off=COSTLY)
_PREDECESSORS: list[Predecessor] = ["same", "other", "reindexed", "none"]  # the last two need indexes


def exploration(api: Api, limits: Era, seed: int, number: int, operations: Collection[str]) -> list[Scenario]:
    """It depends on its arguments alone. A run's explorations share its seed, and with it their tables."""
    return list(exploring(api, limits, seed, number, operations))


def exploring(api: Api, limits: Era, seed: int, number: int, operations: Collection[str]) -> Iterator[Scenario]:
    """The same, each drawn only when it is asked for."""
    headings = dict.fromkeys(OPERATIONS[api][name].heading for name in operations)
    families = [FAMILIES[heading] for heading in headings if heading in FAMILIES]
    chance = Chance(seeded(seed))
    tables = [any_table(chance, api) for _ in range(_DRAWN_TABLES)]
    if families:
        yield from _Exploration(api, limits, seed, number, families, tables).scenarios(operations)
    if "search" in headings:
        yield from drawn_searches(seeded(f"{seed}/searches/{number}"), limits, tables, number)


class _Exploration:
    """Of the operations on items. What does not fit into each, the explorations take in turn by their `number`."""

    def __init__(self, api: Api, era: Era, seed: int, number: int, families: list[Family], drawn: list[Table]) -> None:
        self.api: Api = api
        self.era: Era = era
        self.seed, self.number, self.families = seed, number, families
        self.shapes, self.source = shapes_of(api, drawn), seeded(f"{seed}/{api}/{number}")

    def scenarios(self, operations: Collection[str]) -> Iterator[Scenario]:
        api, era, source = self.api, self.era, self.source
        yield from (self._draw(KINDS[kind], families, tables) for kind, families, tables in self._sequences())
        for family in dict.fromkeys(one for chosen in self.families for one in (*chosen.borrows, chosen)):
            planters = family.planters(api)[self.number % family.turns :: family.turns]
            groups = math.ceil(len(planters) / _FLAWS_AT_ONCE)
            for group in range(groups):
                yield from family.flawed(source, api, era, self.shapes, planters[group::groups])
        if api == "appsync":
            yield from with_flawed_documents(self._draw(_STORED, self.families, shapes_of(api), invalid=False))
        else:
            yield bulk(source, api, era, _LARGEST_BULK / 2 ** (self.number % _ROUND), operations)
        for workload in self._workloads(operations):
            yield translate(workload.scenario(workload.turns, Chance(source).pick([0, 2, 4])), api, era)

    def _draw(self, kind: Kind, own: list[Family], tables: Sequence[Table], invalid: bool | None = None) -> Scenario:
        while True:
            drawn = sequence(self.api, self.era, tables, own, kind.features, kind.least_steps, invalid, self.source)
            if drawn.steps:
                return drawn

    def _sequences(self) -> Iterator[tuple[str, list[Family], Sequence[Table]]]:
        """The kind of each, its families, and the tables that it chooses from."""
        api, families, shapes = self.api, self.families, self.shapes

        def in_turn(choices: list[list[Family]], shift: int = 0) -> list[Family]:
            return choices[(self.number + shift) % len(choices)]

        first_or_all = [families[:1], families]
        yield "many tables", in_turn(first_or_all), shapes
        yield "marathon", in_turn([*([family] for family in families), families]), PLAIN
        # A table with a history is made for one scenario, so there are few such.
        for shift, predecessor in enumerate(_PREDECESSORS[: 2 if api == "2011-12-05" else None]):
            yield "history", in_turn(first_or_all, shift), [with_a_history(Chance(self.source), api, predecessor)]
        if api != "2011-12-05":
            yield "many indexes", in_turn(first_or_all), [with_many_indexes(Chance(seeded(f"{self.seed}/indexes")))]
            yield ["long", "large"][self.number % 2], families[:1], [INDEXED, PROJECTED]
        if api == "2012-08-10":
            yield "heavy", in_turn(first_or_all), [HASH, RANGE]
        if families[1:]:
            yield from ((kind, families, shapes) for kind in Counter(MIXED).elements())
        for family in families:
            yield from ((kind, [family], shapes) for kind in Counter(family.kinds).elements())

    def _workloads(self, operations: Collection[str]) -> list[Workload]:
        writers = [BATCH_WRITE.name] if self.api == "appsync" else operations  # resolvers stand for that batch
        own = [one for one in WORKLOADS if one.writer.name in writers]
        share = math.ceil(len(own) / _ROUND)
        return [own[at % len(own)] for at in range(self.number * share, (self.number + 1) * share)]
