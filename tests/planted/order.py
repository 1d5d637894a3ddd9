"""Faults in which of two errors is reported."""

from dynacheck.reference.model.objections import Objection, Stage
from dynacheck.reference.operations import Examination
from dynacheck.reference.server.faults import Fault
from dynacheck.reference.server.store import Store


class Ranks(Fault):
    """Reports an objection of the stage `wins` in place of one of the stage, or the rules, that it `beats`."""

    wins = Stage.TABLE
    beats: Stage | str
    reads: bool | None = False  # None: in both operations

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        if exam.objections and self.reads in (None, exam.operation.read_only) and self._is_beaten(exam.objections[0]):
            winners = [objection for objection in exam.objections if objection.certain and objection.stage == self.wins]
            return winners or exam.objections
        return exam.objections

    def _is_beaten(self, right: Objection) -> bool:
        return right.rule.startswith(self.beats) if isinstance(self.beats, str) else right.stage == self.beats


class LooksUpTablesBeforeTypes(Ranks):
    """An absent table is noticed before a member of the wrong type."""

    rule, beats, reads = "wire.order", "wire.wrong-type", None


class DecodesBinariesLate(Ranks):
    """An absent table is noticed before unpadded base64."""

    rule, beats = "order.transport", "value.base64-padding"


class LooksUpTablesBeforeLengths(Ranks):
    """A write's absent table is noticed before the length of its list."""

    rule, beats = "order.constraints-first", Stage.LENGTHS


class LooksUpTablesBeforeValues(Ranks):
    """A write's absent table is noticed before its bad values."""

    rule, beats = "order.values-before-table", Stage.VALUES


class LooksUpTablesBeforeReadKeys(Ranks):
    """A read's absent table is noticed before its repeated keys."""

    rule, beats, reads = "get.error-order", Stage.VALUES, True


class ChecksKeysFirst(Ranks):
    """Repeated keys are noticed before an absent table."""

    rule, wins, beats = "order.table-before-keys", Stage.KEYS, Stage.TABLE


class ChecksKeysBeforeNumbers(Ranks):
    """Bad keys are noticed before bad numbers."""

    rule, wins, beats = "order.values-before-keys", Stage.KEYS, "number."


class ChecksBackwards(Fault):
    """The last request's bad value is the one reported."""

    rule = "order.request-order"

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        among_values = all(objection.certain and objection.stage == Stage.VALUES for objection in exam.objections)
        return exam.objections[-1:] if among_values else exam.objections
