"""Edits of the steps that are too malformed to be decoded. They are cut as plain JSON."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from ...reference.documents import Json, children, is_array, is_object
from .containers import smaller, with_one_changed
from .draft import Draft, Edit

_PLAINEST_EXPRESSIONS = {
    "ConditionExpression": "attribute_not_exists(v)",
    "FilterExpression": "attribute_exists(v)",
    "UpdateExpression": "REMOVE v",
    "ProjectionExpression": "v",
}


def of_malformed_steps(draft: Draft) -> Iterator[Edit]:
    steps = draft.scenario.steps
    for position in sorted(set(range(len(steps))) - draft.calls.keys()):
        for body in chain([_with_plainest_expressions(steps[position].body)], _cut_blindly(steps[position].body)):
            cut = (*steps[:position], replace(steps[position], body=body), *steps[position + 1 :])
            yield partial(replace, draft.scenario, steps=cut)


def _with_plainest_expressions(node: Json) -> Json:
    """A blind cut cannot shorten an expression, nor drop a placeholder that it uses."""
    if is_array(node):
        return list(map(_with_plainest_expressions, node))
    if not is_object(node):
        return node
    kept = (name for name in node if not name.startswith("ExpressionAttribute"))
    return {name: _PLAINEST_EXPRESSIONS.get(name) or _with_plainest_expressions(node[name]) for name in kept}


def _cut_blindly(node: Json) -> Iterator[Json]:
    """For JSON of no known form: without a part, or with a part of it in place of the whole."""
    if is_object(node) or is_array(node):
        yield from smaller(node)
        yield from (
            grandchild for child in children(node) for grandchild in children(child)[:2] if is_object(grandchild)
        )
        yield from with_one_changed(node, _cut_blindly)
