"""The capacity that the bundled server reports for one table."""

from collections.abc import Sequence

from ..actions import Effect, TableRef
from ..apis import KB
from ..documents import Object
from ..items.capacity import READ_UNIT, cost, index_cost
from .operation import Chooser, Examination


def consumed(exam: Examination, table: TableRef, done: Sequence[Effect], choose: Chooser) -> Object:
    unit = KB if exam.api == "2011-12-05" and choose() else READ_UNIT
    own = float(sum(units.most if choose() else units.charged for units in (cost(effect, unit) for effect in done)))
    shares: Object = {}
    for index in table.definition.indexes:
        if units := sum(index_cost(table.definition, index, one.before, one.after).charged for one in done):
            shares.setdefault(index.kind, {})[index.name] = {"CapacityUnits": units}
    total = own + sum(share["CapacityUnits"] for kind in shares.values() for share in kind.values())
    entry = {"TableName": table.name if choose() else table.label, "CapacityUnits": total}
    return entry | {"Table": {"CapacityUnits": own}} | shares if exam.call.capacity == "INDEXES" else entry
