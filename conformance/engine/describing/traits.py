"""All that sets a reduced case apart from the plainest one. Its signature has only what the judge suspected.

A few oddities are named only here. No rule is about them, so the model has no traits for them.
"""

from collections.abc import Iterator

from ....reference.actions import Update
from ....reference.expressions.trees import Node, nodes, paths_in
from ....reference.items.values import SETS, Item, descend
from ....reference.model.traits.requests import traits_of
from ....reference.model.traits.values import value_traits
from ....reference.operations import Examination
from ....strategies import Scenario
from ....strategies.recipes import expand


def traits_in(scenario: Scenario) -> list[str]:
    """The tags of the traits of its requests and of its items."""
    items = (item for own in scenario.given.values() for item in expand(own))
    return sorted(set[str]().union(*map(_of_item, items), *map(_of_request, scenario.examine())))


def _of_item(item: Item) -> Iterator[str]:
    yield from (trait.tag for trait in value_traits(item))
    if any(name is None and kind in SETS for name, kind, _, _ in descend(item)):
        yield "set-in-list"


def _of_request(exam: Examination) -> Iterator[str]:
    if exam.invalid:
        yield "invalid"
        return
    yield from (trait.tag for trait in traits_of(exam, exam.state))
    for update in (action for action in exam.actions if isinstance(action, Update)):
        for change in update.changes:
            yield from _of_change(change)


def _of_change(change: Node) -> Iterator[str]:
    target, *read = paths_in(change)
    if any(path == target[: len(path)] != target for path in read):
        yield "copy-into-itself"
    operators = [one.operator for one in nodes(change)]
    if len(set(operators)) < len(operators):
        yield "repeated-operator"
