"""What one exploration of a run is made of."""

import math
from collections.abc import Collection, Iterator, Sequence
from functools import partial

from ...reference.apis import Api, Era
from ...reference.operations import OPERATIONS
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
from .chance import Chance, Source, seeded
from .data.schemas import any_table, with_a_history, with_many_indexes
from .features import COSTLY
from .flawed import flawed
from .kinds import KINDS, MIXED, Kind
from .placing import Planters
from .sequences import sequence, shapes_of

_DRAWN_TABLES = 12  # for a whole run, since creating one can take long
_FLAWS_AT_ONCE = 10
_ROUND = 8  # so many explorations have every workload, and every magnitude of bulk
_LARGEST_BULK = 1.1  # times the limit on a reply
_STORED = Kind(on=["full tables"], off=COSTLY)
_PREDECESSORS: list[Predecessor] = ["same", "other", "reindexed", "none"]  # the last two need indexes


def exploration(api: Api, limits: Era, seed: int, number: int, operations: Collection[str]) -> list[Scenario]:
    """It depends on its arguments alone. A run's explorations share its seed, and with it their tables."""
    headings = dict.fromkeys(OPERATIONS[api][name].heading for name in operations)
    families = [FAMILIES[heading] for heading in headings if heading in FAMILIES]
    found = _of_families(api, limits, seed, number, operations, families) if families else []
    if "search" in headings:
        found += drawn_searches(seeded(f"{seed}/searches/{number}"), limits, _drawn_tables(api, seed), number)
    return found


def _of_families(
    api: Api, limits: Era, seed: int, number: int, operations: Collection[str], families: list[Family]
) -> list[Scenario]:
    shapes, source = shapes_of(api, _drawn_tables(api, seed)), seeded(f"{seed}/{api}/{number}")

    def draw(kind: Kind, own: Sequence[Family], tables: Sequence[Table], invalid: bool | None = None) -> Scenario:
        drawn = iter(
            partial(sequence, api, limits, tables, own, kind.features, kind.least_steps, invalid, source), None
        )
        return next(scenario for scenario in drawn if scenario.steps)

    found = [draw(KINDS[kind], own, tables) for kind, own, tables in _sequences(api, seed, number, families, source)]
    for family, planters in _planters(api, families, number):
        found += flawed(api, limits, shapes, family, planters, source)
    if api == "appsync":
        found += with_flawed_documents(draw(_STORED, families, shapes_of(api), invalid=False))
    else:
        found.append(bulk(source, api, limits, _LARGEST_BULK / 2 ** (number % _ROUND), operations))
    for workload in _workloads(api, operations, number):
        found.append(translate(workload.scenario(workload.turns, Chance(source).pick([0, 2, 4])), api, limits))
    return found


def _workloads(api: Api, operations: Collection[str], number: int) -> list[Workload]:
    """The explorations take them in turn."""
    own = [
        one for one in WORKLOADS if one.writer.name in operations or (one.writer.in_first_release and api == "appsync")
    ]
    share = math.ceil(len(own) / _ROUND)
    return [own[at % len(own)] for at in range(number * share, (number + 1) * share)]


def _sequences(
    api: Api, seed: int, number: int, families: list[Family], source: Source
) -> Iterator[tuple[str, Sequence[Family], Sequence[Table]]]:
    """The kind of each, its families, and the tables that it chooses from."""
    shapes = shapes_of(api, _drawn_tables(api, seed))

    def in_turn(choices: Sequence[Sequence[Family]], shift: int = 0) -> Sequence[Family]:
        return choices[(number + shift) % len(choices)]

    first_or_all = [families[:1], families]
    yield "many tables", in_turn(first_or_all), shapes
    yield "marathon", in_turn([*([family] for family in families), families]), PLAIN
    # A table with a history is made for one scenario, so there are few such.
    for shift, predecessor in enumerate(_PREDECESSORS[: 2 if api == "2011-12-05" else None]):
        yield "history", in_turn(first_or_all, shift), [with_a_history(Chance(source), api, predecessor)]
    if api != "2011-12-05":
        yield "many indexes", in_turn(first_or_all), [with_many_indexes(Chance(seeded(f"{seed}/indexes")))]
        yield ["long", "large"][number % 2], families[:1], [INDEXED, PROJECTED]
    if api == "2012-08-10":
        yield "heavy", in_turn(first_or_all), [HASH, RANGE]
    if families[1:]:
        yield from ((kind, families, shapes) for kind, count in MIXED.items() for _ in range(count))
    for family in families:
        yield from ((kind, [family], shapes) for kind, count in family.kinds.items() for _ in range(count))


def _planters(api: Api, families: list[Family], number: int) -> Iterator[tuple[Family, Planters]]:
    """This exploration's share of them, in groups."""
    for family in dict.fromkeys(one for chosen in families for one in (*chosen.borrows, chosen)):
        planters = family.planters(api)[number % family.turns :: family.turns]
        groups = math.ceil(len(planters) / _FLAWS_AT_ONCE)
        yield from ((family, planters[group::groups]) for group in range(groups))


def _drawn_tables(api: Api, seed: int) -> list[Table]:
    chance = Chance(seeded(seed))
    return [any_table(chance, api) for _ in range(_DRAWN_TABLES)]
