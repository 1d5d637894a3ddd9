"""What can be wrong with the item that an update leaves."""

from collections.abc import Sequence

from ..apis import MAX_DEPTH, MAX_KEY_BYTES, Limits
from ..documents import children, is_array, is_object
from ..expressions.evaluate import MISSING, NO_PARENT, WRONG_TYPE
from ..expressions.syntax import BadExpression
from ..expressions.trees import Node, nodes, paths_in, target_of
from ..items.sizes import Size, item_size, scalar_bytes, total
from ..items.values import TYPE_NAMES, Item, Value, unwrap
from ..tables import Table
from .objections import Objection, Stage
from .traits import LOCAL_INDEX, tags

TOO_LARGE = "Item size to update has exceeded the maximum allowed size"
ITEM_LIMIT = Limits().item

_ATTEMPTED = "The update expression attempted to update the secondary index key"


def empty_index_key(kind: str) -> str:
    return (
        "One or more parameter values are not valid. The update expression attempted to update a secondary index key "
        "to a value that is not supported. The AttributeValue for a key attribute cannot contain an empty "
        f"{TYPE_NAMES[kind]} value."
    )


def check_result(item: Item, changes: Sequence[Node], table: Table) -> None:
    """Raises BadExpression."""
    written = {target_of(change)[0] for change in changes}
    for index in table.indexes:
        for (name, kind), limit in zip(index.key, MAX_KEY_BYTES, strict=False):
            if name in written and name in item:
                _check_index_key(item[name], kind, limit)
    _check_extent([item[name] for name in item if name in written])
    own, entries = item_size(item), sorted(local_entry_sizes(item, table))
    heaviest = total([own, *entries[-1:]])
    if heaviest.least > ITEM_LIMIT:
        raise BadExpression("update.item-size", TOO_LARGE, "" if own.least > ITEM_LIMIT else LOCAL_INDEX.tag)
    if heaviest.bytes > ITEM_LIMIT:
        raise BadExpression("size.margin", TOO_LARGE)


def _check_extent(level: list[Value]) -> None:
    """Copies share what they hold, so an update can make far more values than could be weighed. Each takes a byte."""
    count = len(level)
    for _ in range(MAX_DEPTH):
        contents = [content for value in level for content in value.values() if is_array(content) or is_object(content)]
        if (count := count + sum(map(len, contents))) > ITEM_LIMIT:
            raise BadExpression("update.item-size", TOO_LARGE)
        if not (level := [child for content in contents for child in children(content) if is_object(child)]):
            return
    raise BadExpression("update.depth", "Nesting Levels have exceeded supported limits")


def may_be_too_large(item: Item, table: Table) -> bool:
    """At the most that it may count for, with its entries in all local indexes."""
    return total([item_size(item), *local_entry_sizes(item, table)]).most > ITEM_LIMIT


def local_entry_sizes(item: Item, table: Table) -> list[Size]:
    return [item_size(entry) for index in table.indexes if index.local and (entry := table.entry(index, item))]


def _check_index_key(value: Item, kind: str, limit: int) -> None:
    found, text = unwrap(value)
    if found != kind:
        raise BadExpression("update.index-key-computed", f"{_ATTEMPTED} to unsupported type")
    if not text:
        raise BadExpression("update.index-key-empty", empty_index_key(kind), "computed")
    if scalar_bytes(kind, text) > limit:
        raise BadExpression("update.index-key-computed", f"{_ATTEMPTED} beyond allowed size limits", "too-long")


def objection_at_run_time(bad: BadExpression, changes: Sequence[Node]) -> Objection:
    """The objection to an update that fails on the stored item.

    An update with several changes, operators or nested paths may fail in several ways, so more wordings are lawful.
    """
    paths, wordings = paths_in(*changes), (str(bad),)
    if len(changes) > 1:
        wordings = ("",)
    elif len(paths) > 2 or any(path[1:] for path in paths) or len(nodes(*changes)) > 2:
        wordings = (str(bad), MISSING, WRONG_TYPE, NO_PARENT)
    return Objection(bad.rule, str(bad), Stage.UPDATE, traits=tags(bad.kind), wordings=wordings)
