"""Requests that are like earlier ones. They show what a server has cached or remembered."""

from dataclasses import replace

from ...reference.actions import Action, Get, trees_of
from ...reference.operations import Call
from ...reference.operations.tokens import TOKEN
from ..operations.carriers import expanded
from ..recipes import expand
from .actions import with_other_values
from .builder import ScenarioBuilder
from .calls import new_token


def some_repeat(builder: ScenarioBuilder, calls: list[Call]) -> Call | None:
    """Now and then one like an earlier call. After a write that is often the last read, whose answer is now stale."""
    rereads = builder.uses("rereads", 2)
    repeats = builder.mostly(4) if builder.is_about("repeats") else builder.rarely(4)
    reads = [call for call in calls if isinstance(call.actions[0], Get)]
    if rereads and reads and reads[-1] is not calls[-1]:
        return reads[-1]
    return _again(builder, builder.pick(calls)) if repeats and calls else None


def _again(builder: ScenarioBuilder, call: Call) -> Call:
    """The same request, or one like it on other items or with other values."""
    if builder.uses("look-alike requests", 2):
        shift = builder.serial() if builder.rarely(2) and any(map(trees_of, call.actions)) else None
        actions = (
            _on_the_next_key(builder, one) if shift is None else with_other_values(one, shift) for one in call.actions
        )
        return _with_new_token(builder, replace(call, actions=tuple(actions)))
    may_repeat = builder.has_committed(call.options.get(TOKEN, "")) or call.operation.resumes
    return call if may_repeat and builder.mostly(3) else _with_new_token(builder, call)


def _with_new_token(builder: ScenarioBuilder, call: Call) -> Call:
    return replace(call, options={**call.options, **new_token(builder)}) if TOKEN in call.options else call


def _on_the_next_key(builder: ScenarioBuilder, action: Action) -> Action:
    keys, own = builder.keys[action.table.name], expanded(action).place
    places = [builder.place(action.table.name, key) for key in keys]
    if own not in places:
        return action
    return replace(action, attributes=action.attributes | expand(keys[places.index(own) - 1]))
