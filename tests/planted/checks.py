"""Faults in validation: a check too many, or one that weighs too little."""

from dynacheck.reference.model.objections import Objection
from dynacheck.reference.model.traits.requests import traits_of
from dynacheck.reference.operations import Examination
from dynacheck.reference.server.faults import OfRule
from dynacheck.reference.server.store import Store

OVERSTRICT = (
    "write.unknown-member", "write.table-arn", "write.index-sparse", "write.delete-missing", "value.empty-allowed",
    "number.unicode-digit", "wire.request", "wire.gzip-request", "wire.lax-json", "wire.unknown-member",
    "wire.null-member", "wire.boolean", "appsync.scope", "appsync.base64", "transact.distinct",
    "transact.payload-not-stored", "transact.token-same-request", "statement.case", "statement.string",
    "statement.string-opaque", "statement.literal", "statement.delete-missing",
)  # fmt: skip
UNDERWEIGHED = ("size.string", "size.binary", "size.bool-null", "size.number", "size.list-map", "size.set")


class Fussy(OfRule):
    """What the rule allows is refused."""

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        refused = any(trait.rule == self.rule for trait in traits_of(exam, store.state))
        return [*exam.objections, Objection(self.rule, "Not supported")] if refused else exam.objections


class Underweighs(OfRule):
    """Such values count for too little, so an item just over the limit passes."""

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        return [
            objection for objection in exam.objections if all(trait.rule != self.rule for trait in objection.traits)
        ]
