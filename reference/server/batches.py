"""Running a batch that the model has examined."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ..capacity import read_cost, write_cost
from ..http import THROUGHPUT_EXCEEDED
from ..model.batch import Batch, Entry, Objection, Part
from ..model.precedence import lawful
from ..sizes import item_size
from ..values import Item
from .conduct import Conduct, Result
from .store import Refusal, Storage

THROTTLED = (
    "The level of configured provisioned throughput for the table was exceeded. "
    "Consider increasing your provisioning level with the UpdateTable API."
)
# Open answers that the server cannot give, having nothing to run once the objection is waived.
_NEVER_WAIVED = ("value.", "number.", "write.name-and-arn", "wire.", "get.key-value", "get.projection", "get.names")
# Open only in how the success looks. Nothing suggests that AWS refuses it.
_NEVER_RAISED = "get.arn-and-name-miss"


@dataclass
class Executor:
    store: Storage
    conduct: Conduct
    held: list[Callable[[str, Item], bool]] = field(default_factory=list[Callable[[str, Item], bool]])

    def objections(self, batch: Batch) -> list[Objection]:
        """Those that this server raises, the one to report first. None if the batch is to run."""
        raised = [objection for objection in self.conduct.objections(batch, self.store) if self._raises(objection)]
        if raised and self.store.picks_other_answer():
            return [
                self.store.random.choice([objection for objection in lawful(batch) if objection in raised] or raised)
            ]
        return raised

    def _raises(self, objection: Objection) -> bool:
        if objection.rule == _NEVER_RAISED:
            return False
        if objection.certain or (objection.certainty == "likely" and objection.rule.startswith(_NEVER_WAIVED)):
            return True
        return (objection.certainty == "likely") != self.store.picks_other_answer()

    def run(self, batch: Batch) -> list[Result]:
        """One result for each entry, in the order of the request."""
        results = [Result(part, entry, processed=False) for part, entry in batch.entries()]
        turns = self.store.random.sample(results, len(results)) if self.store.chaos.shuffle else results
        room = self.conduct.page(batch) // (10 if batch.reads and self.store.picks_other_answer() else 1)
        progress = False
        for result in turns:
            part, entry, table = result.part, result.entry, self.store.tables[result.part.name]
            if self._defers(batch, part, entry) or room < 0:
                continue
            if batch.reads:
                stored = self.conduct.read(self.store, part, entry)
                room -= item_size(stored).bytes if stored else 0
                if room < 0 and progress:
                    continue
                if table.allowances and not table.affords(read_cost(stored, part.consistent).charged, False):
                    continue
                result.returned = stored and self.conduct.select(stored, part)
            else:
                stored = table.items.get(entry.key)
                if table.allowances and not table.affords(write_cost(stored, entry.item).charged, True):
                    continue
                self.conduct.write(table, entry)
            result.stored, result.processed, progress = stored, True, True
        self.conduct.settle(batch, results, self.store)
        return results

    def _defers(self, batch: Batch, part: Part, entry: Entry) -> bool:
        if self.held and any(holds(part.name, part.table.attributes_of(entry.key)) for holds in self.held):
            return True
        return self.conduct.defers(batch, part, entry) or self.store.happens(self.store.chaos.unprocessed)


def throttling(store: Storage) -> Refusal:
    others = ["ThrottlingException", "RequestLimitExceeded"]
    return Refusal(THROTTLED, store.random.choice(others) if store.picks_other_answer() else THROUGHPUT_EXCEEDED)
