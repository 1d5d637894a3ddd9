"""Faults in what a batch hands back unprocessed."""

from collections.abc import Callable
from dataclasses import replace

from dynacheck.reference.actions import Action, Effect, Get, by_table
from dynacheck.reference.documents import Object, dump, member
from dynacheck.reference.http import Reply, Request
from dynacheck.reference.items.sizes import item_size
from dynacheck.reference.items.values import Value
from dynacheck.reference.operations import Examination, Operation
from dynacheck.reference.operations.batch_get import BATCH_GET
from dynacheck.reference.operations.batch_write import BATCH_WRITE
from dynacheck.reference.server.faults import Deferring, Fault
from dynacheck.reference.server.store import Store

from .bases import Confined, Current, Keeping, Slot, slot_for, slot_of, undo


class StripsUnprocessedItems(Deferring):
    """An unprocessed put comes back with only its key."""

    rule = "write.unprocessed"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for table in exam.tables:
            for request in member(answer, "UnprocessedItems", table.label) or ():
                if put := request.get("PutRequest"):
                    put["Item"] = {name: put["Item"][name] for name, _ in table.definition.key}


class SucceedsWithoutWriting(Fault):
    """A full batch is handed back whole, in a success."""

    rule = "write.none-processed"

    def exchange(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        reply = proceed(request)
        if reply.code != "ProvisionedThroughputExceededException" or request.operation != "BatchWriteItem":
            return reply
        body = dump({"UnprocessedItems": Reply(200, request.body).document["RequestItems"]})
        return Reply(200, body, reply.headers).checksummed()

    def defers(self, exam: Examination, action: Action) -> bool:
        return not exam.operation.read_only and len(exam.on(action.table)) == 25


class NeverPages(Fault):
    """Every item is returned, however large the answer."""

    rule = "get.response-size"

    def page(self, exam: Examination) -> int:
        return exam.objections.limits.page * 100


class ForgetsOptions(Deferring):
    """UnprocessedKeys has the keys and none of their table's options."""

    rule = "get.unprocessed-shape"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for label, entry in answer.get("UnprocessedKeys", {}).items():
            answer["UnprocessedKeys"][label] = {"Keys": entry["Keys"]}


class ReturnsUnprocessedToo(Deferring):
    """An unprocessed key's item is returned as well."""

    rule, related = "get.unprocessed-shape", ("get.response-size",)

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects:
            if isinstance(get := effect.action, Get) and not effect.done and (item := self.read(store, exam, get)):
                effect.returned = self.select(item, get)

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for effect in effects:
            if "Responses" in answer and not effect.done and effect.returned is not None:
                answer["Responses"][effect.action.table.label].append(effect.returned)


class SucceedsWithoutReading(Fault):
    """A read of a hundred keys is handed back whole, in a success."""

    rule = "get.progress"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if "Responses" in answer and len(effects) == 100:
            answer["Responses"] = {}
            answer["UnprocessedKeys"] = exam.operation.encode(exam.call)["RequestItems"]


class OmitsFalseConsistentRead(Deferring):
    """UnprocessedKeys is serialised without zero values, so an explicit ConsistentRead of false is not repeated."""

    rule = "get.unprocessed-shape"
    unseen_set = 1
    only = ("2012-08-10",)

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for entry in answer.get("UnprocessedKeys", {}).values():
            if entry.get("ConsistentRead") is False:
                del entry["ConsistentRead"]


class OmitsEmptyValuesFromUnprocessed(Deferring):
    """UnprocessedItems is serialised without empty collections, so an empty binary, list or map loses its type."""

    rule = "write.unprocessed"
    unseen_set = 1
    only = ("2012-08-10",)

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        empty: list[Value] = [{"B": ""}, {"L": []}, {"M": {}}]
        for requests in answer.get("UnprocessedItems", {}).values():
            for put in filter(None, (request.get("PutRequest") for request in requests)):
                put["Item"] = {name: Value() if value in empty else value for name, value in put["Item"].items()}


class PagesEachTableByItself(Fault):
    """The 1 MB of an answer is allowed once for each table of the read."""

    rule = "get.response-size"
    unseen_set = 1
    only = ("2011-12-05",)

    def page(self, exam: Examination) -> int:
        return super().page(exam) * len(exam.tables)

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        room = {table.label: exam.objections.limits.page for table in exam.tables}
        for effect in effects:
            if effect.before and exam.operation.read_only:
                room[effect.action.table.label] -= item_size(effect.before).bytes
            if room[effect.action.table.label] < 0:
                effect.done, effect.before, effect.returned = False, None, None


class SortsUnprocessedKeyElements(Deferring):
    """An unprocessed delete's key elements are filled in order of attribute name, which may swap hash and range."""

    rule = "write.unprocessed"
    unseen_set = 1
    only = ("2011-12-05",)

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for table in exam.tables:
            names = [name for name, _ in table.definition.key]
            for request in member(answer, "UnprocessedItems", table.label) or ():
                if key := member(request, "DeleteRequest", "Key"):
                    request["DeleteRequest"]["Key"] = {n: key[o] for n, o in zip(names, sorted(names), strict=True)}


class LosesKeyThatOverflowsAnswer(Current):
    """An answer is cut at 2 MB, which is lawful, but the key that did not fit is neither returned nor handed back."""

    rule, related = "get.unprocessed-shape", ("get.items", "get.response-size", "get.capacity")
    unseen_set = 6

    def page(self, exam: Examination) -> int:
        return min(super().page(exam), 2**21)

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        room = self.page(exam)
        for effect in [one for one in effects if isinstance(one.action, Get)]:
            room -= item_size(exam.state.item(effect.action.place) or {}).bytes
            if room < 0:
                effect.done = True
                break


class TakesResentWritesForDone(Keeping[Slot, Action], Deferring):
    """A write that is handed back, which is lawful, is logged as done, so it is skipped when it is sent again."""

    rule, related = "write.unprocessed", ("write.effect", "write.put-replaces", "write.index-contents")
    unseen_set = 7

    def affects(self, operation: Operation) -> bool:
        return operation is BATCH_WRITE

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects:
            if not effect.done:
                self._kept[slot_for(store, effect.action)] = effect.action
            elif self._kept.pop(slot_for(store, effect.action), None) == effect.action:
                undo(effect, store)


class HandsKeysBackTwice(Keeping[Slot, list[Action]], Confined, Deferring):
    """The keys that a read hands back, which is lawful, stay listed, so the table's next read hands them back too."""

    rule, related, operation = "get.unprocessed-shape", ("get.items", "get.progress"), BATCH_GET
    unseen_set = 8

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for table, actions in by_table(exam.actions):
            slot = slot_of(store.tables[table.name])
            earlier = self._kept.get(slot, [])
            self._kept[slot] = [one.action for one in effects if not one.done and one.action.table == table]
            effects += [Effect(replace(actions[0], attributes=one.attributes), done=False) for one in earlier]
