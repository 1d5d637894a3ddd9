"""What one exploration of a run is made of."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import TypeVar
from zlib import crc32

from hypothesis import strategies as st

from ..reference.apis import Api, Era
from ..reference.operations import OPERATIONS
from ..reference.operations.execute_transaction import EXECUTE_TRANSACTION
from ..reference.tables import Table
from .build import translate
from .explore import Family, flawed, scenarios, shapes_of
from .operations import invalid_batches, invalid_calls
from .operations.invalid_batches import Planter
from .sampling import sample
from .scenario import Scenario
from .schemas import histories, tables, with_many_indexes
from .tables import PLAIN
from .workloads import TURNS_TOGETHER, WORKLOADS

T = TypeVar("T")

_DRAWN_TABLES = 12  # for a whole run, since creating one can take long
_FLAWS_AT_ONCE, _TURNS = 10, 4

# Each kind of sequence has some features always or never, so that what is rare among all the others is common there.
_USUAL = {"misused tokens": True}
_LIGHT = dict.fromkeys(["large items", "large values", "many attributes", "long batches"], False)
_ASKING = dict.fromkeys(["capacity", "metrics", "selections", "return values"], True)
_FEATURES = {
    "usual": _USUAL,
    "dense": {"dense": True, "conditions": True, "large items": False, "long batches": False},
    "long": _USUAL | _LIGHT | _ASKING | {"long batches": True, "crowds": True, "many changes": True},
    "bulky": _LIGHT | _ASKING | {"bulky": True, "records": False},
}
_COUNTS: dict[Family, dict[str, int]] = {
    "batch": {"usual": 14, "long": 2, "bulky": 1},
    "single": {"usual": 6, "dense": 5, "long": 1, "bulky": 2},
    "transaction": {"usual": 7, "long": 1, "bulky": 1},
    "statements": {"usual": 7, "dense": 3, "long": 1, "bulky": 1},
}
_MIXED = 6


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


def _sequences(
    api: Api, limits: Era, seed: int, number: int, families: list[Family]
) -> dict[str, tuple[int, st.SearchStrategy[Scenario]]]:
    """Each kind by its name, with how many of it are drawn."""
    drawn, batches, in_turn = _drawn_tables(api, seed), families[:1], families[number % len(families) :][:1]

    def of(families: Sequence[Family], features: dict[str, bool]) -> st.SearchStrategy[Scenario]:
        return scenarios(api, limits, None, drawn, families, features=features)

    def on(
        tables: Sequence[Table], families: Sequence[Family], features: dict[str, bool]
    ) -> st.SearchStrategy[Scenario]:
        return scenarios(api, limits, None, tables, families, only_these_tables=True, features=features)

    # A table with a history is made for one scenario, so there are few such.
    with_history, flaws = st.lists(histories(api), min_size=1, max_size=2), _ASKING | {"flaws": True}
    kinds = {
        "history": (1, with_history.flatmap(lambda own: on(own, batches, flaws))),
        "mixed history": (1, with_history.flatmap(lambda own: on(own[:1], families, _ASKING))),
        "many tables": (1, of(families, _LIGHT | {"many tables": True})),
        "marathon": (1, on(PLAIN, in_turn, _LIGHT | {"marathon": True, "flaws": False})),
    }
    if families[1:]:
        kinds["mixed"] = _MIXED, of(families, _USUAL)
    if api != "2011-12-05":
        kinds["many indexes"] = 1, on(_many_indexes(seed), batches if number % 2 else families, _LIGHT | flaws)
    for family in families:
        kinds |= {f"{kind} {family}": (count, of([family], _FEATURES[kind])) for kind, count in _COUNTS[family].items()}
    return kinds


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
def _many_indexes(seed: int) -> list[Table]:
    return sample(with_many_indexes(), 1, seed)


@cache
def _drawn_tables(api: Api, seed: int) -> list[Table]:
    return sample(tables(api), _DRAWN_TABLES, seed)
