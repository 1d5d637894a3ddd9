"""What one exploration of a run is made of."""

import math
from collections.abc import Collection, Iterator, Sequence
from functools import cache, partial
from typing import TypeVar
from zlib import crc32

from hypothesis import strategies as st

from ...reference.apis import Api, Era
from ...reference.operations import OPERATIONS
from ...reference.tables import Predecessor, Table
from ..build import translate
from ..operations.resolvers import with_flawed_documents
from ..scenario import Scenario
from ..tables import HASH, INDEXED, PLAIN, PROJECTED, RANGE
from ..workloads import WORKLOADS, Workload
from .bulk import bulk
from .data.schemas import histories, tables, with_many_indexes
from .features import COSTLY, switched
from .flawed import flawed
from .kinds import COUNTS, KINDS, MIXED
from .operations import invalid_batches, invalid_calls
from .operations.invalid_batches import Planter
from .sampling import sample
from .sequences import Family, scenarios, shapes_of

T = TypeVar("T")

_DRAWN_TABLES = 12  # for a whole run, since creating one can take long
_FLAWS_AT_ONCE, _TURNS = 10, 4
_ROUND = 8  # so many explorations have every workload, and every magnitude of bulk
_LARGEST_BULK = 1.1  # times the limit on a reply
_STORED = switched(on=["full tables"], off=COSTLY)
_PREDECESSORS: list[Predecessor] = ["same", "other", "reindexed", "none"]  # the last two need indexes


def exploration(api: Api, limits: Era, seed: int, number: int, operations: Collection[str]) -> list[Scenario]:
    """A run's explorations share its seed, and with it their tables. A family with a chosen operation is drawn."""
    drawn, families = _drawn_tables(api, seed), _families(api, operations)

    def draw(strategy: st.SearchStrategy[T], count: int, part: object) -> list[T]:
        return sample(strategy, count, crc32(f"{seed}/{api}/{number}/{part}".encode()))

    found: list[Scenario] = []
    for part, (count, strategy) in _sequences(api, limits, seed, number, families).items():
        found += draw(strategy, count, part)
    for part, (planters, is_batch) in enumerate(_planters(api, families, number)):
        found += draw(flawed(planters, api, limits, shapes_of(api, drawn), is_batch), 1, part)[0]
    if api == "appsync":
        found += with_flawed_documents(*draw(scenarios(api, limits, invalid=False, features=_STORED), 1, "documents"))
    else:
        found += draw(bulk(api, limits, _LARGEST_BULK / 2 ** (number % _ROUND), families), 1, "bulk")
    for part, workload in enumerate(_workloads(api, operations, number)):
        [shift] = draw(st.sampled_from([0, 2, 4]), 1, f"race {part}")
        found.append(translate(workload.scenario(workload.turns, shift), api, limits))
    return found


def _workloads(api: Api, operations: Collection[str], number: int) -> list[Workload]:
    """The explorations take them in turn."""
    own = [
        one for one in WORKLOADS if one.writer.name in operations or (one.writer.in_first_release and api == "appsync")
    ]
    share = math.ceil(len(own) / _ROUND)
    return [own[at % len(own)] for at in range(number * share, (number + 1) * share)]


def _sequences(
    api: Api, limits: Era, seed: int, number: int, families: list[Family]
) -> dict[str, tuple[int, st.SearchStrategy[Scenario]]]:
    """Each kind by its name, with how many of it are drawn."""
    shapes = shapes_of(api, _drawn_tables(api, seed))

    def of(kind: str, families: Sequence[Family], tables: Sequence[Table] = shapes) -> st.SearchStrategy[Scenario]:
        features, least = KINDS[kind].features, KINDS[kind].least_steps
        return scenarios(
            api, limits, None, tables, families, only_these_tables=True, features=features, least_steps=least
        )

    def in_turn(choices: Sequence[Sequence[Family]], shift: int = 0) -> Sequence[Family]:
        return choices[(number + shift) % len(choices)]

    each_or_all = [*(families[at : at + 1] for at in range(len(families))), families]
    first_or_all = [families[:1], families]
    found = {
        "many tables": (1, of("many tables", in_turn(first_or_all))),
        "marathon": (1, of("marathon", in_turn(each_or_all), PLAIN)),
    }
    # A table with a history is made for one scenario, so there are few such.
    for shift, predecessor in enumerate(_PREDECESSORS[: 2 if api == "2011-12-05" else None]):
        on_it = partial(of, "history", in_turn(first_or_all, shift))
        found[f"history {predecessor}"] = 1, st.tuples(histories(api, predecessor)).flatmap(on_it)
    if api != "2011-12-05":
        found["many indexes"] = 1, of("many indexes", in_turn(first_or_all), _many_indexes(seed))
        found["indexed"] = 1, of(["long", "large"][number % 2], families[:1], [INDEXED, PROJECTED])
    if api == "2012-08-10":
        found["heavy"] = 1, of("heavy", in_turn(first_or_all), [HASH, RANGE])
    if families[1:]:
        found |= {f"{kind} mixed": (count, of(kind, families)) for kind, count in MIXED.items()}
    for family in families:
        found |= {f"{kind} {family}": (count, of(kind, [family])) for kind, count in COUNTS[family].items()}
    return found


def _families(api: Api, operations: Collection[str]) -> list[Family]:
    """The two operations of statements are drawn together."""
    chosen = [OPERATIONS[api][name] for name in operations]
    return list(dict.fromkeys(one.heading for one in chosen))


def _planters(api: Api, families: list[Family], number: int) -> Iterator[tuple[list[Planter], bool]]:
    """Groups of planters, each with whether it is for batches.

    Every exploration has all the planters for batches, and a share of the others.
    """
    of_batches = [plant for _, plant in invalid_batches.planters(api)] if families != ["statements"] else []
    of_others = invalid_calls.planters()[number % _TURNS :: _TURNS] if families != ["batch"] else []
    for planters in (of_batches, of_others):
        groups = math.ceil(len(planters) / _FLAWS_AT_ONCE)
        for group in range(groups):
            yield planters[group::groups], planters is of_batches


@cache
def _many_indexes(seed: int) -> list[Table]:
    return sample(with_many_indexes(), 1, seed)


@cache
def _drawn_tables(api: Api, seed: int) -> list[Table]:
    return sample(tables(api), _DRAWN_TABLES, seed)
