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
from .sampling import sample
from .scenario import Scenario
from .schemas import histories, tables
from .workloads import TURNS_TOGETHER, WORKLOADS

T = TypeVar("T")

_DRAWN_TABLES = 12  # for a whole run, since creating one can take long
_SCENARIOS: dict[Family, int] = {"batch": 24, "single": 12, "transaction": 10, "statements": 10}
_DENSE: dict[Family, int] = {"single": 6, "statements": 3}
_MIXED, _FLAWS_AT_ONCE = 3, 6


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
    for family, count in _DENSE.items():
        if family in families:
            found += draw(scenarios(api, limits, False, (), [family], dense=True), count, f"dense {family}")
    if families[1:]:
        found += draw(scenarios(api, limits, None, drawn, families), _MIXED, "mixed")
    # A table with a history is made for one scenario, so there is only one such.
    with_history = st.lists(histories(api), min_size=1, max_size=2).flatmap(
        lambda own: scenarios(api, limits, False, own, families[:1], True)
    )
    found += draw(with_history, 1, "history")
    for part, chunk in enumerate(_flaws(api, limits, drawn, families, number)):
        found += [one for group in draw(st.tuples(*chunk), 1, part)[0] for one in group]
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


def _flaws(
    api: Api, limits: Era, drawn: list[Table], families: list[Family], number: int
) -> Iterator[list[st.SearchStrategy[list[Scenario]]]]:
    """Each exploration plants every flaw of a batch, and every other one of the rest."""
    planters = [(plant, True) for _, plant in invalid_batches.planters(api)] if families != ["statements"] else []
    if families != ["batch"]:
        planters += [(plant, False) for _, plant in invalid_calls.planters()[number % 2 :: 2]]
    strategies = [flawed(plant, api, limits, drawn, is_batch) for plant, is_batch in planters]
    return (strategies[start : start + _FLAWS_AT_ONCE] for start in range(0, len(strategies), _FLAWS_AT_ONCE))


@cache
def _drawn_tables(api: Api, seed: int) -> list[Table]:
    return sample(tables(api), _DRAWN_TABLES, seed)
