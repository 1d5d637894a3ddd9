"""API 2012-08-10, whose shapes the model uses as they are."""

from collections.abc import Mapping
from typing import ClassVar

from ..apis import Api
from ..documents import Json, Object, dump, member
from ..http import AMZ_JSON, CONFLICTS, Answer, Reply, Request
from ..items.values import Item
from ..model import shapes
from ..model.objections import Objections
from ..operations import OPERATIONS, Call, Examination, Operation
from ..operations.batches import TABLES
from ..operations.operation import Chooser
from ..operations.single import GET_ITEM
from ..tables import State, Table
from .dialect import Dialect
from .envelope import open_envelope


class V2012(Dialect):
    api: ClassVar[Api] = "2012-08-10"
    service: ClassVar[str] = "DynamoDB_20120810"
    served: ClassVar[Mapping[str, Operation]] = OPERATIONS["2012-08-10"]

    def translate(self, operation: str, body: Object, tables: Mapping[str, Table]) -> tuple[str, Object]:
        return operation, body

    def encode_key(self, key: Item, table: Table | None) -> Object:
        return key

    def request(self, operation: str, body: Json) -> Request:
        return Request(dump(body), {"content-type": AMZ_JSON, "x-amz-target": f"{self.service}.{operation}"})

    def examine(self, request: Request, state: State) -> Examination:
        operation = self.served.get(request.operation) or self.operation(request.operation)
        objections = Objections(self.api, self.limits, operation.subjects)
        body = open_envelope(request, f"{self.service}.{operation.name}", objections)
        if body is None or request.operation not in self.served:
            return Examination(Call(operation), objections, state)
        exam = operation.examine(self._read(body, operation, state, objections), state, objections)
        objections.shadow_echoes()
        return exam

    def _read(self, body: Object, operation: Operation, state: State, objections: Objections) -> Object:
        """The members that the operation has, in their modern shape."""
        return operation.members(body, self._shape(operation), objections)

    def _shape(self, operation: Operation) -> shapes.Structure:
        return operation.shape

    def _as_resent(self, document: Json, operation: Operation) -> Json:
        """Work that is handed back means what a server would read in it, if it were sent again."""
        if not operation.unprocessed or not (left := member(document, *operation.unprocessed)):
            return document
        objections = Objections(self.api, self.limits, operation.subjects)
        meant = shapes.read(left, self._shape(operation)[TABLES], objections)
        return document if objections.first_certain else document | dict.fromkeys(operation.unprocessed, meant)

    def decode_reply(self, reply: Reply, exam: Examination) -> Answer:
        if reply.status == 200 and not reply.code:
            return Answer("success", self._as_resent(reply.document, exam.operation))
        # GetItem never meets a rival: the developer guide, under "Transaction conflict handling".
        if reply.held_off and not (reply.code in CONFLICTS and exam.operation is GET_ITEM):
            outcome = "throttle"
        elif reply.status == 0 or reply.status >= 500:
            outcome = "failure"
        else:
            outcome = "denial" if reply.denied else "throttle" if reply.status == 429 else "refusal"
        return Answer(outcome, reply.document, reply.code, reply.message)

    def encode_reply(self, body: Object, exam: Examination, choose: Chooser) -> Object:
        """A modern success in this version's words."""
        return body
