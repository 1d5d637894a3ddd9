"""Faults in which of two errors is reported."""

from ...model.batch import Batch, Objection, Stage
from ..store import Store
from .fault import Fault


class _Ranks(Fault):
    """Reports the first objection that `wins` picks, if there is one."""

    def wins(self, objection: Objection, batch: Batch) -> bool:
        raise NotImplementedError

    def objections(self, batch: Batch, store: Store) -> list[Objection]:
        return [
            objection for objection in batch.objections if objection.certain and self.wins(objection, batch)
        ] or batch.objections


class LooksUpTablesBeforeTypes(_Ranks):
    """An absent table is noticed before a member of the wrong type."""

    rule = "wire.order"

    def wins(self, objection: Objection, batch: Batch) -> bool:
        return objection.stage == Stage.TABLE and batch.objections[0].rule == "wire.wrong-type"


class DecodesBinariesLate(_Ranks):
    """An absent table is noticed before unpadded base64."""

    rule = "order.transport"

    def wins(self, objection: Objection, batch: Batch) -> bool:
        return objection.stage == Stage.TABLE and batch.objections[0].rule == "value.base64-padding"


class LooksUpTablesBeforeLengths(_Ranks):
    """A write's absent table is noticed before the length of its list."""

    rule = "order.constraints-first"

    def wins(self, objection: Objection, batch: Batch) -> bool:
        return objection.stage == Stage.TABLE and batch.objections[0].stage == Stage.LENGTHS and not batch.reads


class LooksUpTablesBeforeValues(_Ranks):
    """A write's absent table is noticed before its bad values."""

    rule = "order.values-before-table"

    def wins(self, objection: Objection, batch: Batch) -> bool:
        return objection.stage == Stage.TABLE and batch.objections[0].stage == Stage.VALUES and not batch.reads


class LooksUpTablesBeforeReadKeys(_Ranks):
    """A read's absent table is noticed before its repeated keys."""

    rule = "get.error-order"

    def wins(self, objection: Objection, batch: Batch) -> bool:
        return objection.stage == Stage.TABLE and batch.objections[0].stage == Stage.VALUES and batch.reads


class ChecksKeysFirst(_Ranks):
    """Repeated keys are noticed before an absent table."""

    rule = "order.table-before-keys"

    def wins(self, objection: Objection, batch: Batch) -> bool:
        return objection.stage == Stage.KEYS and batch.objections[0].stage == Stage.TABLE and not batch.reads


class ChecksKeysBeforeNumbers(_Ranks):
    """Bad keys are noticed before bad numbers."""

    rule = "order.values-before-keys"

    def wins(self, objection: Objection, batch: Batch) -> bool:
        return objection.stage == Stage.KEYS and batch.objections[0].rule.startswith("number.")


class ChecksBackwards(_Ranks):
    """The last request's bad value is the one reported."""

    rule = "order.request-order"

    def wins(self, objection: Objection, batch: Batch) -> bool:
        return objection is batch.objections[-1] and objection.stage == batch.objections[0].stage == Stage.VALUES
