"""What one exploration of a run is made of."""

from collections.abc import Collection, Iterator
from functools import cache
from typing import TypeVar
from zlib import crc32

from hypothesis import strategies as st

from ..reference.apis import Api, Era
from ..reference.operations import OPERATIONS
from ..reference.operations.execute_transaction import EXECUTE_TRANSACTION
from ..reference.tables import Table
from .build import translate
from .explore import Family, flawed, scenarios
from .operations import invalid_batches, invalid_calls
from .operations.invalid_batches import Planter
from .sampling import sample
from .scenario import Scenario
from .schemas import histories, tables
from .workloads import TURNS_TOGETHER, WORKLOADS

T = TypeVar("T")

_DRAWN_TABLES = 12  # for a whole run, since creating one can take long
_SCENARIOS: dict[Family, int] = {"batch": 20, "single": 8, "transaction": 10, "statements": 10}
_MIXED, _FLAWS_AT_ONCE, _TURNS = 6, 10, 4
_LIGHT = dict.fromkeys(["large items", "large values", "long batches"], False)
# Each operator meets each type seldom among all the other features, so some scenarios are mostly expressions.
_DENSE, _DENSE_SCENARIOS = _LIGHT | {"dense": True, "conditions": True}, {"single": 6, "statements": 3}
_MANY_TABLES = _LIGHT | {"many tables": True}


def exploration(api: Api, limits: Era, seed: int, number: int, operations: Collection[str]) -> list[Scenario]:
    """A run's explorations share its seed, and with it their tables. A family with a chosen operation is drawn."""
    drawn, families = _drawn_tables(api, seed), _families(api, operations)

    def draw(strategy: st.SearchStrategy[T], count: int, part: object) -> list[T]:
        return sample(strategy, count, crc32(f"{seed}/{api}/{number}/{part}".encode()))

    found = [
        one
        for family in families
        for one in draw(scenarios(api, limits, None, drawn, [family]), _SCENARIOS[family], family)
    ]
    for family in (family for family in families if family in _DENSE_SCENARIOS):
        dense = scenarios(api, limits, False, (), [family], features=_DENSE)
        found += draw(dense, _DENSE_SCENARIOS[family], f"dense {family}")
    found += draw(scenarios(api, limits, False, (), families, features=_MANY_TABLES), 1, "many tables")
    if families[1:]:
        found += draw(scenarios(api, limits, None, drawn, families), _MIXED, "mixed")
    # A table with a history is made for one scenario, so there is only one such.
    with_history = st.lists(histories(api), min_size=1, max_size=2).flatmap(
        lambda own: scenarios(api, limits, False, own, families[: 1 if number % 2 else None], True)
    )
    found += draw(with_history, 1, "history")
    for part, (planters, is_batch) in enumerate(_planters(api, families, number)):
        found += draw(flawed(planters, api, limits, drawn, is_batch), 1, part)[0]
    workloads = [
        one for one in WORKLOADS if one.writer.name in operations or (one.writer.divisible and api == "appsync")
    ]
    if workloads:
        turns, shifts = st.sampled_from([TURNS_TOGETHER, 2 * TURNS_TOGETHER]), st.sampled_from([0, 2, 4])
        found += [
            translate(one.scenario(*own), api, limits)
            for one, *own in draw(st.tuples(st.sampled_from(workloads), turns, shifts), 1, "race")
        ]
    return found


def _families(api: Api, operations: Collection[str]) -> list[Family]:
    """The two operations of statements are drawn together."""
    chosen = [OPERATIONS[api][name] for name in operations]
    return list(dict.fromkeys("statements" if one is EXECUTE_TRANSACTION else one.family for one in chosen))


def _planters(api: Api, families: list[Family], number: int) -> Iterator[tuple[list[Planter], bool]]:
    """In groups, and whether they are for batches. An exploration has all for batches, and takes turns at the rest."""
    of_batches = [plant for _, plant in invalid_batches.planters(api)] if families != ["statements"] else []
    of_others = invalid_calls.planters()[number % _TURNS :: _TURNS] if families != ["batch"] else []
    for planters in (of_batches, of_others):
        groups = -(-len(planters) // _FLAWS_AT_ONCE)
        for group in range(groups):
            yield planters[group::groups], planters is of_batches


@cache
def _drawn_tables(api: Api, seed: int) -> list[Table]:
    return sample(tables(api), _DRAWN_TABLES, seed)
