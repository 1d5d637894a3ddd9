"""API 2012-08-10, whose shapes the model uses as they are."""

from collections.abc import Mapping
from typing import ClassVar

from ..apis import Api
from ..documents import Json, Object, dump
from ..http import AMZ_JSON, THROTTLING_RULES, Reply, Request
from ..model import shapes
from ..model.batch import Batch, Stage
from ..model.reads import examine_read
from ..model.writes import examine_write
from ..tables import State, Table
from ..values import Item
from .dialect import Answer, Dialect
from .envelope import open_envelope


class V2012(Dialect):
    api: ClassVar[Api] = "2012-08-10"
    service: ClassVar[str] = "DynamoDB_20120810"
    batches: ClassVar[dict[str, shapes.Structure]] = shapes.BATCHES

    def spell(self, operation: str, body: Object, tables: Mapping[str, Table]) -> tuple[str, Object]:
        return operation, body

    def spell_key(self, key: Item, table: Table | None) -> Object:
        return key

    def name_key(self, key: Json, table: Table | None) -> Json:
        """The inverse of spell_key."""
        return key

    def request(self, operation: str, body: Json) -> Request:
        return Request(dump(body), {"content-type": AMZ_JSON, "x-amz-target": f"{self.service}.{operation}"})

    def examine(self, request: Request, state: State) -> Batch:
        batch = Batch(self.api, self.limits, request.operation)
        body = open_envelope(request, [f"{self.service}.{operation}" for operation in self.batches], batch)
        if body is not None and batch.operation in self.batches:
            body = self._modernise(shapes.read(body, self.batches[batch.operation], batch), state, batch)
            (examine_read if batch.reads else examine_write)(body, state, batch)
            if any(objection.rule in ("wire.wrong-type", "wire.base64") for objection in batch.objections):
                # What could not be read counts as null from there on, which is no fault of its own.
                batch.shadowed = [o for o in batch.objections if o.stage > Stage.TYPES and o.stage != Stage.TABLE]
                batch.objections = [o for o in batch.objections if o not in batch.shadowed]
        return batch

    def _modernise(self, body: Object, state: State, batch: Batch) -> Object:
        return body

    def hear(self, reply: Reply, batch: Batch) -> Answer:
        if reply.status == 200 and not reply.code:
            return Answer("success", reply.document)
        if reply.code in THROTTLING_RULES:
            outcome = "throttle"
        elif reply.status == 0 or reply.status >= 500:
            outcome = "failure"
        else:
            outcome = "denial" if reply.denied else "throttle" if reply.status == 429 else "refusal"
        return Answer(outcome, reply.document, reply.code, reply.message)
