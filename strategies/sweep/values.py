"""Every valid value and name of the palette, written and read back."""

from ...reference.items.values import Item, Value
from ...reference.model.traits import Traits
from ...reference.model.traits.values import value_traits
from ...reference.rules import RULES
from ..build import nest, scenario
from ..operations.batches import put, read, write
from ..palette import BINARIES, EMPTIES, NAMES, NUMBERS, OTHERS, STRINGS
from ..recipes import expand, text_of
from ..tables import K0, PROJECTED, index_keys, key
from .common import RuleScenarios, SweepScope, first_of_each

_INNER_NAMES = ("a.b", "0", "é", "S", "N", "B", "M", "NULL", "__proto__")


def _attributes() -> list[tuple[str, Item]]:
    plain: Value = {"S": "a"}
    ordinary: list[Value] = [*({"S": text} for text in STRINGS), *({"B": text} for text in BINARIES), *OTHERS]
    values: list[tuple[str, Value]] = [
        *(("value.round-trip", value) for value in ordinary),
        *((rule, {"N": text}) for rule, texts in NUMBERS.items() for text in texts),
        *(("value.empty-allowed", value) for value in EMPTIES),
        *(("value.depth", nest(plain, kinds)) for kinds in ("M" * 31, "L" * 31)),
        *(("number.zero-exponent", {"N": text}) for text in ("0e125", "0.0e126")),
        ("number.unicode-digit", {"N": "\uff15"}),
    ]
    return [
        *((rule, {"v": value}) for rule, value in values),
        *(("value.round-trip", {name: plain}) for name in NAMES),
        *(("value.round-trip", {"v": {"M": {name: plain}}}) for name in _INNER_NAMES),
        ("value.round-trip", {"__proto__": {"S": "text"}}),
        ("value.round-trip", {"v": plain, "V": {"S": "b"}}),
        ("value.round-trip", {f"v{serial}": plain for serial in range(40)}),
        *(("value.name-long", {text_of(65_535, character): plain}) for character in "xé"),
    ]


def _traits(item: Item) -> Traits:
    return frozenset(value_traits(expand(item)))


def round_trips(scope: SweepScope) -> RuleScenarios:
    # An item is a variation if an earlier one is special in the same ways.
    for rule, item in scope.few_of_each(_attributes(), kind=_traits):
        selecting = [read(K0, ProjectionExpression="pk, v")] if item.keys() == {"v"} and "S" not in item["v"] else []
        yield rule, scenario(write(put(K0 | item)), read(K0), *selecting)


def projections(scope: SweepScope) -> RuleScenarios:
    """An index may copy a value by another way than its table stores it."""
    for rule, item in scope.few(first_of_each(_attributes(), 1, _traits), 0):
        if item.keys() == {"v"} and RULES[rule].severity != "wording":
            indexed = key(PROJECTED) | index_keys(PROJECTED) | item
            yield "write.index-contents", scenario(write(put(indexed)), on=PROJECTED)


GENERATORS = (round_trips, projections)
