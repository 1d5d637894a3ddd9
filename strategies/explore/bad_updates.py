"""Drawing updates whose expression is sound, and whose result no table can hold."""

from collections.abc import Callable
from functools import partial

from ...reference.actions import Update
from ...reference.apis import KB, MAX_DEPTH
from ...reference.expressions.trees import At, Constant, Node, Tree, at, node
from ...reference.items.values import Item, Value
from ...reference.operations import Operation
from ...reference.tables import Table
from ..build import nest
from ..operations.carriers import send
from ..recipes import text_of
from ..scenario import Step
from ..tables import HASH, INDEXED, index_keys, scalar
from .builder import ScenarioBuilder
from .placing import Placer, Planters

_SERIAL = 98  # of a key that no valid request has
_COPIED_BYTES = 16 * KB
_HUGE: Value = {"N": "9" + "0" * 125}
_OPERANDS: Item = {"n": _HUGE, "m": {"M": {}}, "flag": {"BOOL": True}}


class _Target:
    """A stored item that is in every index of its table."""

    def __init__(self, builder: ScenarioBuilder, suits: Callable[[Table], object] = bool) -> None:
        self.builder, self.symbol = builder, builder.table_with(suits, INDEXED)
        self.table, self.key = builder.tables[self.symbol], builder.spare_key(self.symbol, _SERIAL)
        builder.give(self.symbol, [self.key | index_keys(self.table) | _OPERANDS])

    def index_key(self, kinds: str = "SNB") -> tuple[str, str]:
        own = [(name, kind) for name, value in index_keys(self.table).items() for kind in value if kind in kinds]
        return self.builder.pick(own)

    def update(self, change: Node) -> Update:
        harmless = node("SET", at("v"), Constant({"S": "new"}))
        changes = self.builder.pick([(change,), (harmless, change), (change, harmless)])
        return Update(self.builder.ref(self.symbol), self.key, changes)

    def setting(self, name: str, value: Tree) -> Update:
        return self.update(node("SET", at(name), value))


def _of_the_key(builder: ScenarioBuilder) -> Update:
    target = _Target(builder)
    name, kind = builder.pick(target.table.key)
    if builder.rarely(3):
        return target.update(node("REMOVE", at(name)))
    return target.setting(name, Constant(builder.pick([scalar(kind, 7), target.key[name]])))


def _mistyped_index_key(builder: ScenarioBuilder) -> Update:
    target = _Target(builder, index_keys)
    name, kind = target.index_key()
    others = [scalar(other, 0) for other in "SNB" if other != kind]
    return target.setting(name, Constant(builder.pick([*others, {"NULL": True}])))


def _empty_index_key(builder: ScenarioBuilder) -> Update:
    target = _Target(builder, lambda table: any("N" not in value for value in index_keys(table).values()))
    name, kind = target.index_key("SB")
    return target.setting(name, Constant({kind: ""}))


def _copied_index_key(builder: ScenarioBuilder) -> Update:
    target = _Target(builder, index_keys)
    return target.setting(target.index_key()[0], at(builder.pick(["m", "flag"])))


def _into_a_key(builder: ScenarioBuilder) -> Update:
    target = _Target(builder, index_keys)
    return target.update(node("SET", At((target.index_key()[0], builder.pick(["a", 0]))), Constant({"S": "a"})))


def _overflowing(builder: ScenarioBuilder) -> Update:
    """Beyond the largest number, or beyond 38 digits."""
    return _Target(builder).setting("n", node("+", at("n"), Constant(builder.pick([_HUGE, {"N": "1"}]))))


def _too_deep(builder: ScenarioBuilder) -> Update:
    value = nest({"S": "a"}, builder.pick("ML") * (MAX_DEPTH - 1))
    return _Target(builder).update(node("SET", At(("m", "a")), Constant(value)))


def _too_large(builder: ScenarioBuilder) -> Update:
    """By copying what is stored, since an update that is itself near the limit is open."""
    symbol = builder.table_with(lambda table: not table.indexes, HASH)
    key = builder.spare_key(symbol, _SERIAL - 1)
    builder.give(symbol, [key | {"f": {"S": text_of(_COPIED_BYTES)}}])
    copies = range(builder.limits.item // _COPIED_BYTES + builder.number(3))
    return Update(builder.ref(symbol), key, tuple(node("SET", at(f"c{serial}"), at("f")) for serial in copies))


def bad_updates(operation: Operation, place: Placer | None = None) -> Planters:
    """`place` is for an operation with a list of actions."""

    def plant(draw: Callable[[ScenarioBuilder], Update], builder: ScenarioBuilder) -> Step:
        alone = send(operation, update := draw(builder))
        return place(builder, update.table.name, alone) if place and builder.rarely(2) else alone

    return [(rule, partial(plant, draw)) for rule, draw in _KINDS]


_KINDS = [
    ("update.key", _of_the_key),
    ("update.index-key-literal", _mistyped_index_key),
    ("update.index-key-empty", _empty_index_key),
    ("update.index-key-computed", _copied_index_key),
    ("update.parent", _into_a_key),
    ("update.overflow", _overflowing),
    ("update.depth", _too_deep),
    ("update.item-size", _too_large),
]
