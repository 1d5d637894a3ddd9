"""What the batch operations share: a map from tables to lists, with limits on their lengths."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from ..actions import Action, Effect, TableRef, by_table
from ..documents import Json, Object
from ..items.values import Item
from ..lists import by_key
from ..model.constraints import NOT_EMPTY, NOT_NULL, at_most, check_enums, constraint
from ..model.objections import ENOUGH, Objection, Objections, Stage
from ..model.traits import FULL_BATCH, Trait
from .metering import consumed
from .operation import Chooser, Examination, Piecemeal
from .table_guard import Bind, rename_map

TABLES = "RequestItems"
NAMED_TWICE = "A table is named both by name and by ARN"
# Open answers that the server cannot give, having nothing to run once the objection is waived.
_NEVER_WAIVED = ("value.", "number.", "write.name-and-arn", "wire.", "get.key-value", "get.projection", "get.names")


class Batch(Piecemeal):
    heading, race_rule = "batch", "write.atomic"
    has_expressions, may_refuse_halfway = False, True
    limit: int
    # The rules against a request without its map of tables, with no table, and with too many.
    table_rules: tuple[str, str, str]
    # The rules against an empty list, one that is too long, and too many actions in all.
    count_rules: tuple[str, str, str]

    def tables_in(self, body: Object, objections: Objections) -> Object:
        check_enums(body, objections)
        (absent, empty, many), tables = self.table_rules, body.get(TABLES)
        required = f"The requestItems parameter is required for {self.name}"
        if tables is None:
            objections.add(Objection(absent, required, Stage.PRESENCE, wordings=(required, NOT_NULL)))
        elif not tables:
            objections.add(constraint(empty, f"at '{TABLES}'", NOT_EMPTY, Stage.PRESENCE, required))
        elif len(tables) > self.limit:
            objections.add(constraint(many, f"at '{TABLES}'", at_most(self.limit), Stage.PRESENCE, ""))
        return dict(islice(body.get(TABLES, {}).items(), ENOUGH))

    def check_counts(self, counts: Mapping[str, int], member: str, objections: Objections) -> None:
        """`counts` has the length of each table's list."""
        empty, per_table, total = self.count_rules
        for label, count in counts.items():
            if not 1 <= count <= self.limit:
                rule, demand = (per_table, at_most(self.limit)) if count else (empty, NOT_EMPTY)
                objections.add(constraint(rule, f"at '{TABLES}.{label}.{member}'", demand), table=label)
        if sum(counts.values()) > self.limit >= max(len(counts), *counts.values()):
            objections.add(Objection(total, f"Too many items requested for the {self.name} call", Stage.TOTAL))

    def rename(self, body: Json, bind: Bind) -> Json:
        return rename_map(body, TABLES, self.shape, bind)

    def traits(self, exam: Examination) -> Iterable[Trait]:
        if len(exam.actions) >= self.limit:
            in_one_table = any(len(actions) == self.limit for _, actions in by_table(exam.actions))
            yield FULL_BATCH.under(self.count_rules[1 if in_one_table else 2])

    def action_traits(self, action: Action, stored: Item | None) -> Iterable[Trait]:
        return ()

    def can_waive(self, objection: Objection) -> bool:
        return not objection.rule.startswith(_NEVER_WAIVED)

    def variant(self, rule: str, judged: str = "") -> str:
        """The rule that was judged says whether it reads or writes, whichever trait is blamed."""
        return super().variant(judged or rule)

    def capacity(self, exam: Examination, answered: Sequence[tuple[TableRef, list[Effect]]], choose: Chooser) -> Object:
        if exam.call.capacity == "NONE":
            return {}
        return {"ConsumedCapacity": [consumed(exam, table, done, choose) for table, done in answered]}


def are_of_two_tables(first: Objection, second: Objection) -> bool:
    """Which table is examined first is open."""
    return first.stage >= Stage.VALUES and first.table != second.table


def done_by_table(effects: Sequence[Effect], choose: Chooser) -> list[tuple[TableRef, list[Effect]]]:
    """A table in which nothing was done may be left out."""
    groups = by_key(effects, lambda effect: effect.action.table.label)
    answered = ((group[0].action.table, [effect for effect in group if effect.done]) for group in groups.values())
    return [(table, done) for table, done in answered if done or not choose()]
