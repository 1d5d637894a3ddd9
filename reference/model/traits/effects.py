"""The traits of what became of an action, which bear on its price and on what it returns."""

from collections.abc import Iterator

from ...actions import Check, Effect, Get, Update, changes_of
from ...apis import KB
from ...expressions.evaluate import look_up
from ...expressions.trees import target_of
from ...items.sizes import item_size
from .. import traits
from . import Kind, Trait
from .values import size_traits


def read_price_traits(effect: Effect) -> Iterator[Trait]:
    assert isinstance(effect.action, Get)
    if not effect.action.options.consistent:
        yield traits.EVENTUAL
    if effect.action.options.paths:
        yield traits.PROJECTION.under("get.capacity-projection")
    yield from _size_traits(effect) if effect.before else [traits.ABSENT_ITEM.under("get.capacity-missing")]


def write_price_traits(effect: Effect) -> Iterator[Trait]:
    table = effect.action.table.definition
    if isinstance(effect.action, Check):
        yield traits.CHECK.under("transact.capacity-check")
    elif effect.failure:
        yield Trait("failed-statement", "batch-execute.capacity-failed", Kind.HISTORY)
    elif isinstance(effect.action, Update):
        yield traits.UPDATE
    elif effect.after is None:
        yield traits.DELETE.under("capacity.delete")
    elif effect.before:
        yield traits.OVERWRITE.under("capacity.replace")
    yield from _size_traits(effect)
    for index in table.indexes:
        yield Trait("indexed-table")
        old, new = table.entry(index, effect.before), table.entry(index, effect.after)
        if old or new:
            yield traits.INDEX_ENTRY
        if old and new:
            yield traits.INDEX_ENTRY_REPLACED
        if old and old == new:
            yield traits.INDEX_ENTRY_UNCHANGED


def _size_traits(effect: Effect) -> Iterator[Trait]:
    for item in filter(None, (effect.before, effect.after)):
        if item_size(item).bytes > KB // 2:
            yield traits.SIZEABLE_ITEM
            yield from size_traits(item)


def target_traits(effect: Effect) -> Iterator[Trait]:
    before, after = effect.before or {}, effect.after or {}
    yield traits.NEW if effect.action.returns == "UPDATED_NEW" else Trait("old")
    for change in changes_of(effect.action):
        path = target_of(change)
        if any(isinstance(step, int) for step in path) and effect.action.returns == "UPDATED_NEW":
            yield Trait("list-target", "item.return-updated-list", Kind.PATH)
        if path[1:]:
            yield Trait("nested-target")
        if look_up(before, path) == look_up(after, path):
            yield Trait("unchanged-target")
        if change.operator != "SET":
            yield Trait("other-clause")
