"""Faults in validation: a check that is missing, or one too many."""

from dataclasses import replace

from ...actions import Action, Effect
from ...items.values import Item
from ...judge.traits import traits_of
from ...model.objections import Objection
from ...operations import Examination
from ..store import Store
from .fault import Fault

OVERSTRICT = (
    "write.unknown-member", "write.table-arn", "write.index-sparse", "write.delete-missing", "value.empty-allowed",
    "number.unicode-digit", "wire.request", "wire.gzip-request", "wire.lax-json", "wire.unknown-member",
    "wire.null-member", "wire.boolean", "appsync.scope", "appsync.base64", "transact.distinct",
    "transact.payload-not-stored", "transact.token-same-request", "statement.case", "statement.string",
    "statement.string-opaque", "statement.literal", "statement.delete-missing",
)  # fmt: skip
UNDERWEIGHED = ("size.string", "size.binary", "size.bool-null", "size.number", "size.list-map", "size.set")


class _OfRule(Fault):
    def __init__(self, rule: str) -> None:
        self.rule = rule

    @property
    def name(self) -> str:
        return f"{super().name}-{self.rule}"


class Lenient(_OfRule):
    """The check is missing. What cannot be carried out without it is skipped."""

    def admits(self, size: int, limit: int) -> bool:
        return size <= limit or self.rule.endswith("request-size")

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        exam.objections.of_entries = [one for one in exam.objections.of_entries if one.rule != self.rule]
        return [objection for objection in exam.objections if objection.rule != self.rule]

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        effect = super().perform(exam, action, before)
        rule = effect.failure and exam.operation.subjects.outcome_rule(effect.failure.rule)
        return replace(effect, failure=None) if rule == self.rule else effect


class Fussy(_OfRule):
    """What the rule allows is refused."""

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        refused = any(trait.rule == self.rule for trait in traits_of(exam, store.state))
        return [*exam.objections, Objection(self.rule, "Not supported")] if refused else exam.objections


class Underweighs(_OfRule):
    """Such values count for too little, so an item just over the limit passes."""

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        return [
            objection for objection in exam.objections if all(trait.rule != self.rule for trait in objection.traits)
        ]
