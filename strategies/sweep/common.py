"""What the sweep's generators share."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from ...reference.actions import Action
from ...reference.apis import Limits
from ...reference.items.values import Item
from ...reference.operations import Operation
from ..build import scenario
from ..operations.carriers import send
from ..recipes import condense
from ..scenario import Scenario

T = TypeVar("T")
RuleScenarios = Iterator[tuple[str, Scenario]]


def _any_kind(_: object) -> None:
    return


@dataclass(frozen=True)
class SweepScope:
    """How far a generator goes: to the limits of its API, and through the variations or not."""

    limits: Limits
    varied: bool

    def few(self, choices: Iterable[T], count: int = 1) -> list[T]:
        """The first ones. The others are variations."""
        return list(choices)[: None if self.varied else count]

    def few_of_each(
        self, choices: Iterable[tuple[str, T]], count: int = 1, kind: Callable[[T], Hashable] = _any_kind
    ) -> Iterable[tuple[str, T]]:
        return choices if self.varied else first_of_each(choices, count, kind)


Generator = Callable[[SweepScope], RuleScenarios]


def first_of_each(
    choices: Iterable[tuple[str, T]], count: int, kind: Callable[[T], Hashable] = _any_kind
) -> Iterator[tuple[str, T]]:
    """The first `count` choices of each rule, and within a rule of each kind."""
    seen = Counter[Hashable]()
    for rule, choice in choices:
        seen[group := (rule, kind(choice))] += 1
        if seen[group] <= count:
            yield rule, choice


def carried(rule: str, operation: Operation, action: Action, stored: Item | None) -> RuleScenarios:
    """A scenario in which the operation carries the action, under the operation's own rule.

    There is none if the operation cannot express the action, or if no record settles the answer.
    """
    try:
        one = scenario(send(operation, action), on=action.table.definition, given=[condense(stored)] if stored else [])
    except ValueError:
        return
    [exam] = one.examine()
    if not exam.unjudged:
        flaw = None if rule == "item.error-order" else exam.flaw
        yield flaw.rule if flaw else operation.subjects.outcome_rule(rule), one
