"""The same mistakes in other operations."""

from dynacheck.reference.server.faults.examples import (
    IgnoresDeletes,
    Lenient,
    MergesPuts,
    NeverCatchesUp,
    NeverRollsBack,
    ReappliesReplays,
)

from .capacity import ChargesOnce, ChargesOneForDeletes, ChargesOneForReads
from .checks import Underweighs
from .reads import ReadsByText, ReturnsPlaceholders
from .transactions import (
    AddsKeysToSelections,
    AnswersBackwards,
    ChecksCreateItems,
    FindsDuplicatesFirst,
    ListsOnlyFailures,
    OmitsItemOfReason,
    UpdatesBeforeTesting,
)
from .updates import NeverUpserts
from .values import GarblesBinaries, StoresFloats
from .writes import DeletesByText


def _singly(fault):
    """The same mistake in the operations on one item."""
    fault.name, fault.area, fault.only = f"singly-{fault.name}", "item", ("2012-08-10",)
    fault.description = f"In PutItem, DeleteItem or GetItem, and in no batch: {fault.description}"
    return fault


def _under(rule, fault):
    """The same mistake in the operations of another rule."""
    fault.rule, fault.related, fault.area = rule, (), rule.partition(".")[0]
    fault.name = f"{fault.name}-in-{fault.area}"
    return fault


# The runner itself uses PutItem, DeleteItem and GetItem, and must not blame a batch for their faults.
_ALSO_SINGLY = (
    IgnoresDeletes(), MergesPuts(), GarblesBinaries(), StoresFloats(),
    DeletesByText(), ReadsByText(), ReturnsPlaceholders(), NeverCatchesUp(),
    ChargesOneForDeletes(), ChargesOneForReads(), Underweighs("size.string"),
    *map(Lenient, ["value.empty-set", "number.range", "size.item-limit", "write.key-size", "get.key-schema"]),
)  # fmt: skip
SINGLY = list(map(_singly, _ALSO_SINGLY))

UNDER_OTHER_RULES = [
    _under("transact.upsert", NeverUpserts()),
    _under("execute-transaction.cancel", NeverRollsBack()),
    _under("execute-transaction.cancel", ListsOnlyFailures()),
    _under("execute-transaction.old-item", OmitsItemOfReason()),
    _under("item.error-order", UpdatesBeforeTesting()),
    _under("execute-transaction.staged", FindsDuplicatesFirst()),
    _under("execute-transaction.exists", ChecksCreateItems()),
    _under("batch-execute.responses", AnswersBackwards()),
    _under("execute-transaction.projection", AddsKeysToSelections()),
    _under("execute-transaction.token", ReappliesReplays()),
    _under("transact-get.capacity", ChargesOnce()),
    _under("execute-transaction.capacity", ChargesOnce()),
]
