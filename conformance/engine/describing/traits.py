"""All that sets a reduced case apart from the plainest one. Its signature has only what the judge suspected."""

from collections.abc import Iterator

from ....reference.actions import Update
from ....reference.expressions.trees import Node, nodes, paths_in
from ....reference.model.traits.requests import traits_of
from ....reference.model.traits.values import value_traits
from ....reference.operations import Examination
from ....strategies import Scenario
from ....strategies.recipes import expand


def traits_in(scenario: Scenario) -> list[str]:
    """The tags of the traits of its requests and of its items."""
    items = (item for own in scenario.given.values() for item in expand(own))
    of_items = {trait.tag for item in items for trait in value_traits(item)}
    return sorted(of_items.union(*map(_of_request, scenario.examine())))


def _of_request(exam: Examination) -> Iterator[str]:
    if exam.invalid:
        yield "invalid"
        return
    yield from (trait.tag for trait in traits_of(exam, exam.state))
    for update in (action for action in exam.actions if isinstance(action, Update)):
        for change in update.changes:
            yield from _of_change(change)


def _of_change(change: Node) -> Iterator[str]:
    """No rule is about these two, so the model has no traits for them."""
    target, *read = paths_in(change)
    if any(path == target[: len(path)] != target for path in read):
        yield "copy-into-itself"
    operators = [one.operator for one in nodes(change)]
    if len(set(operators)) < len(operators):
        yield "repeated-operator"
