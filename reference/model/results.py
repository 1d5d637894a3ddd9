"""What can be wrong with the item that an update leaves."""

from collections.abc import Sequence

from ..apis import MAX_DEPTH, MAX_KEY_BYTES, Limits
from ..expressions.evaluate import MISSING, NO_PARENT, WRONG_TYPE
from ..expressions.syntax import BadExpression
from ..expressions.trees import Node, nodes, paths_in, target_of
from ..items.sizes import Size, item_size, scalar_bytes, total
from ..items.values import TYPE_NAMES, Item, descend, unwrap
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
    if any(level > MAX_DEPTH for *_, level in descend({name: item[name] for name in item if name in written})):
        raise BadExpression("update.depth", "Nesting Levels have exceeded supported limits")
    if weights(item, table)[0] > ITEM_LIMIT:
        is_too_large_alone = item_size(item).least > ITEM_LIMIT
        raise BadExpression("update.item-size", TOO_LARGE, "" if is_too_large_alone else LOCAL_INDEX.tag)


def weights(item: Item, table: Table) -> tuple[int, int]:
    """The least and the most that the item may count for, with its entries in local indexes."""
    own, entries = item_size(item), local_entry_sizes(item, table)
    return total([own, *sorted(entries)[-1:]]).least, total([own, *entries]).most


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
    elif len(paths) > 2 or any(path[1:] for path in paths) or len(list(nodes(*changes))) > 2:
        wordings = (str(bad), MISSING, WRONG_TYPE, NO_PARENT)
    return Objection(bad.rule, str(bad), Stage.UPDATE, traits=tags(bad.kind), wordings=wordings)
