"""What the sweep's generators share."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from ...reference.actions import Action
from ...reference.apis import Api, Era, Limits, limits_of
from ...reference.items.values import Item
from ...reference.operations import Operation
from ..build import scenario
from ..operations.carriers import send
from ..recipes import condense
from ..scenario import Scenario

T = TypeVar("T")
Row = TypeVar("Row", bound=tuple[Any, ...])  # a rule, and something of that rule
RuleScenarios = Iterator[tuple[str, Scenario]]
RuleAction = tuple[str, Action, Item | None]  # with the item that it meets
Grouping = Callable[[Any], Hashable] | None


@dataclass(frozen=True)
class SweepScope:
    """How far a generator goes: to the limits of its API, and through the variations or not."""

    api: Api = "2012-08-10"
    era: Era = "documented"
    varied: bool = True

    @property
    def limits(self) -> Limits:
        return limits_of(self.api, self.era)

    def few(self, choices: Iterable[T], count: int = 1) -> list[T]:
        """The first ones. The others are variations."""
        return list(choices)[: None if self.varied else count]

    def few_of_each(self, rows: Iterable[Row], count: int = 1, kind: Grouping = None) -> Iterable[Row]:
        return rows if self.varied else first_of_each(rows, count, kind)


Generator = Callable[[SweepScope], RuleScenarios]


def first_of_each(rows: Iterable[Row], count: int, kind: Grouping = None) -> Iterator[Row]:
    """The first `count` rows of each rule, and within a rule of each kind of thing."""
    seen = Counter[Hashable]()
    for row in rows:
        seen[group := (row[0], kind and kind(row[1]))] += 1
        if seen[group] <= count:
            yield row


def as_examined(one: Scenario, otherwise: str = "") -> RuleScenarios:
    """The scenario under the rule of the flaw that the model finds in its last step, unless an answer is open.

    If there is no flaw, it goes under what its operation calls the rule `otherwise`, or without one is dropped.
    """
    *_, last = exams = one.examine()
    rule = last.flaw.rule if last.flaw else otherwise and last.operation.subjects.outcome_rule(otherwise)
    if rule and not any(exam.unjudged for exam in exams):
        yield rule, one


def carried(operation: Operation, actions: Iterable[RuleAction]) -> RuleScenarios:
    """A scenario for each action that the operation can express, and whose answer is on record."""
    for rule, action, stored in actions:
        try:
            step = send(operation, action)
        except ValueError:
            continue
        given = [condense(stored)] if stored else []
        yield from as_examined(scenario(step, on=action.table.definition, given=given), rule)
