"""Faults in a resolver's result."""

from collections.abc import Callable
from dataclasses import replace

from ...actions import Effect
from ...documents import Object, dump, member
from ...http import Reply, Request
from ...items.typed import plain
from ...operations import Examination
from ...operations.resolvers import Resolver
from ..store import Store
from .fault import Deferring, Fault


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
