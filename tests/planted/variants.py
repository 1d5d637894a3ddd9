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

# The runner itself uses PutItem, DeleteItem and GetItem, and must not blame a batch for their faults.
_ALSO_SINGLY = (
    IgnoresDeletes(), MergesPuts(), GarblesBinaries(), StoresFloats(),
    DeletesByText(), ReadsByText(), ReturnsPlaceholders(), NeverCatchesUp(),
    ChargesOneForDeletes(), ChargesOneForReads(), Underweighs("size.string"),
    *map(Lenient, ["value.empty-set", "number.range", "size.item-limit", "write.key-size", "get.key-schema"]),
)  # fmt: skip
SINGLY = [fault.singly() for fault in _ALSO_SINGLY]

UNDER_OTHER_RULES = [
    NeverUpserts().under("transact.upsert"),
    NeverRollsBack().under("execute-transaction.cancel"),
    ListsOnlyFailures().under("execute-transaction.cancel"),
    OmitsItemOfReason().under("execute-transaction.old-item"),
    UpdatesBeforeTesting().under("item.error-order"),
    FindsDuplicatesFirst().under("execute-transaction.staged"),
    ChecksCreateItems().under("execute-transaction.exists"),
    AnswersBackwards().under("batch-execute.responses"),
    AddsKeysToSelections().under("execute-transaction.projection"),
    ReappliesReplays().under("execute-transaction.token"),
    ChargesOnce().under("transact-get.capacity"),
    ChargesOnce().under("execute-transaction.capacity"),
]
