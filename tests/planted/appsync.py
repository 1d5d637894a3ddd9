"""Faults in a resolver's result."""

from collections.abc import Callable
from dataclasses import replace

from dynacheck.reference.actions import Action, Effect
from dynacheck.reference.documents import Json, Object, dump, member
from dynacheck.reference.http import Reply, Request
from dynacheck.reference.items.typed import plain
from dynacheck.reference.items.values import SETS, Value, unwrap
from dynacheck.reference.operations import Examination
from dynacheck.reference.operations.resolvers import Resolver
from dynacheck.reference.server.faults import Deferring, Fault
from dynacheck.reference.server.store import Store


class _Reshapes(Fault):
    only = ("appsync",)

    def reshape(self, exam: Examination, effects: list[Effect], answer: Object, data: Object, left: Object) -> None:
        raise NotImplementedError

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if isinstance(exam.operation, Resolver):
            self.reshape(exam, effects, answer, answer["result"]["data"], answer["result"][exam.operation.block])


class ReturnsDeletedItems(_Reshapes):
    """A delete returns the whole old item."""

    rule = "appsync.key-only"

    def reshape(self, exam: Examination, effects: list[Effect], answer: Object, data: Object, left: Object) -> None:
        if exam.operation.name == "BatchDeleteItem":
            for effect in effects:
                if effect.before:
                    data[effect.action.table.label][exam.on(effect.action.table).index(effect.action)] = plain(
                        {"M": effect.before}
                    )


class EchoesKeysOnly(_Reshapes):
    """A put returns only its item's key."""

    rule = "appsync.echo"

    def reshape(self, exam: Examination, effects: list[Effect], answer: Object, data: Object, left: Object) -> None:
        if exam.operation.name == "BatchPutItem":
            for table in exam.tables:
                data[table.label] = [
                    item and {name: item[name] for name, _ in table.definition.key} for item in data[table.label]
                ]


class ReversesResults(_Reshapes):
    """Results come in reverse order."""

    rule = "appsync.order"

    def reshape(self, exam: Examination, effects: list[Effect], answer: Object, data: Object, left: Object) -> None:
        for items in data.values():
            items.reverse()


class DropsMisses(_Reshapes):
    """An absent item has no null in its place."""

    rule = "get.missing-item"

    def reshape(self, exam: Examination, effects: list[Effect], answer: Object, data: Object, left: Object) -> None:
        data.update(
            {
                label: [item for item in items if item is not None]
                for label, items in data.items()
                if exam.operation.read_only
            }
        )


class OmitsFinishedTables(_Reshapes):
    """A table with nothing unprocessed is left out of the unprocessed block."""

    rule = "appsync.present"

    def reshape(self, exam: Examination, effects: list[Effect], answer: Object, data: Object, left: Object) -> None:
        for label in [label for label, entries in left.items() if not entries]:
            del left[label]


class NestsUnprocessedInData(_Reshapes):
    """The unprocessed block stands inside data."""

    rule = "appsync.sibling"

    def reshape(self, exam: Examination, effects: list[Effect], answer: Object, data: Object, left: Object) -> None:
        data.update({name: answer["result"].pop(name) for name in list(answer["result"]) if name != "data"})


class EchoesUnprocessed(Deferring, _Reshapes):
    """What is unprocessed is echoed in data as if it were done."""

    rule = "appsync.null"

    def reshape(self, exam: Examination, effects: list[Effect], answer: Object, data: Object, left: Object) -> None:
        for label, entries in left.items():
            data[label][-1:] = entries if entries and not exam.operation.read_only else data[label][-1:]


class ResolvesUnprocessedAnyway(Deferring):
    """What is listed as unprocessed is written all the same."""

    rule = "appsync.unprocessed"

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        if exam.api == "appsync" and not exam.operation.read_only:
            for effect in effects:
                store.apply(effect.action)


class NeverSetsError(Deferring, _Reshapes):
    """An unfinished batch has no ctx.error."""

    rule = "appsync.error"

    def reshape(self, exam: Examination, effects: list[Effect], answer: Object, data: Object, left: Object) -> None:
        answer["error"] = None


class TypesErrorsItsOwnWay(Deferring, _Reshapes):
    """An unfinished batch's error has no DynamoDB: type."""

    rule = "appsync.error-type"

    def reshape(self, exam: Examination, effects: list[Effect], answer: Object, data: Object, left: Object) -> None:
        answer["error"] = answer["error"] and answer["error"] | {"type": "PartialResult"}


class RaisesEveryError(Deferring):
    """ctx.error is appended to the client's errors unasked."""

    rule = "appsync.swallow"

    def exchange(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        reply = proceed(request)
        if "ProvisionedThroughput" not in (member(reply.document, "data", "run") or ""):
            return reply
        return replace(reply, body=dump(reply.document | {"errors": [{"message": "Throttled"}]}))


class OmitsMessageSuffix(Fault):
    """DynamoDB's message is passed on without AppSync's suffix."""

    rule = "appsync.message"

    def exchange(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        reply = proceed(request)
        return (
            replace(reply, body=reply.body.replace(b"Status Code: 400", b"")) if b'"run"' in reply.body[:20] else reply
        )


class TypesNoTemplateErrors(Fault):
    """An unreadable document's error has no type."""

    rule = "appsync.bad-document"

    def exchange(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        reply = proceed(request)
        return (
            replace(reply, body=reply.body.replace(b'"MappingTemplate"', b"null"))
            if b'"run"' in reply.body[:20]
            else reply
        )


class RunsOldTemplates(Fault):
    """A document of version 2017-02-28 is run like any other."""

    rule = "appsync.version"

    def exchange(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        return proceed(replace(request, body=request.body.replace(b"2017-02-28", b"2018-05-29")))


class MatchesResultsByHashKey(Fault):
    """Found items are put back in request order by hash key alone, so those that share one come in range order."""

    rule, related = "appsync.order", ("get.items", "get.distinct-keys")
    unseen_set = 1
    only = ("appsync",)

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        groups: dict[tuple[str, str], list[Effect]] = {}
        for effect in (effect for effect in effects if exam.api == "appsync" and effect.returned):
            groups.setdefault((effect.action.table.label, effect.action.key[0]), []).append(effect)
        for group in groups.values():
            items = [effect.returned for effect in sorted(group, key=lambda effect: effect.action.key)]
            for effect, item in zip(group, items, strict=True):
                effect.returned = item


class LeavesSetsInListsTyped(Fault):
    """In a put's echo, a set that is an element of a list keeps its type tag."""

    rule, related = "value.round-trip", ("appsync.echo",)
    unseen_set = 1
    only = ("appsync",)

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if exam.operation.name == "BatchPutItem":
            for table in exam.tables:
                echoes = zip(answer["result"]["data"][table.label], exam.on(table), strict=True)
                answer["result"]["data"][table.label] = [
                    echo and self._plain({"M": put.canonical}) for echo, put in echoes
                ]

    def _plain(self, value: Value, listed: bool = False) -> Json:
        kind, content = unwrap(value)
        if kind == "M":
            return {name: self._plain(child) for name, child in content.items()}
        if kind == "L":
            return [self._plain(child, listed=True) for child in content]
        return {kind: plain(value)} if listed and kind in SETS else plain(value)


class SetsErrorForFirstTableOnly(Deferring):
    """Only the first table's unprocessed list is looked at to decide whether ctx.error is set."""

    rule = "appsync.error"
    unseen_set = 1
    only = ("appsync",)

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if exam.api == "appsync" and all(effect.done for effect in effects if effect.action.table == exam.tables[0]):
            answer["error"] = None


class MovesUnprocessedNullsLast(Fault):
    """A write's nulls are appended after its table's processed entries instead of standing at their own positions."""

    rule, related = "appsync.order", ("appsync.null",)
    unseen_set = 1
    only = ("appsync",)

    def defers(self, exam: Examination, action: Action) -> bool:
        siblings = exam.on(action.table)
        return not exam.operation.read_only and len(siblings) > 4 and action is siblings[3]

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if exam.api == "appsync" and not exam.operation.read_only:
            for table in exam.tables:
                data: list[Json] = answer["result"]["data"][table.label]
                data.sort(key=lambda echo: echo is None)
