"""A scenario as trees, and the way back."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain

from ...reference.actions import Action, Get, TableRef, trees_of
from ...reference.documents import Path
from ...reference.expressions.trees import paths_in
from ...reference.items.values import Item
from ...reference.operations import Call
from ...reference.operations.searches import Search
from ...reference.operations.tokens import TOKEN
from ..names import Names
from ..recipes import condense, expand
from ..scenario import Scenario, Step
from .searches import parts_of, with_parts

Edit = Callable[[], Scenario]  # raises ValueError if the API has no words for the result

_BY_PARAMETERS = {"some-parameters", "all-parameters"}


class Draft:
    """Its items and calls have no recipes. Its methods raise ValueError if the API has no words for the result."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, names = scenario, Names.of(scenario.tables)
        self._symbols = {names[symbol]: symbol for symbol in [*scenario.symbols, *scenario.tables]}
        self.given: dict[str, list[Item]] = expand(dict(scenario.given))
        plain = replace(scenario, steps=tuple(replace(step, distortion=None) for step in scenario.steps))
        # By position, of the steps that lose nothing on the way to a call and back.
        self.calls: dict[int, Call] = {}
        self.respelled: list[Scenario] = []  # with one of the other steps as its call would have it
        exams = plain.examine()
        self.ends_invalid = exams[-1].invalid
        for position, exam in enumerate(exams):
            with suppress(ValueError):
                self._take_in(position, exam.call)

    def _take_in(self, position: int, call: Call) -> None:
        # A value without a literal is a parameter in any spelling, and only a try tells that from a choice.
        literal = tuple(replace(one, spelling=one.spelling - _BY_PARAMETERS) for one in call.actions)
        steps, others = self.scenario.steps, list[Step]()
        for own in [replace(call, actions=literal), call] if call.operation.has_expressions else [call]:
            step = self._step(position, own)
            if expand(step.body) == expand(steps[position].body):
                self.calls[position] = own
                return
            if call.operation.has_expressions or isinstance(call, Search):
                others.append(step)
        self.respelled += [
            replace(self.scenario, steps=(*steps[:position], step, *steps[position + 1 :])) for step in others
        ]

    @cached_property
    def actions(self) -> list[Action]:
        return [
            one
            for call in self.calls.values()
            for one in (parts_of(call) if isinstance(call, Search) else call.actions)
        ]

    @cached_property
    def paths(self) -> list[Path]:
        """Those that its expressions and selections name."""
        selected = (path for one in self.actions if isinstance(one, Get) for path in one.options.paths or ())
        return [*(path for one in self.actions for path in paths_in(*trees_of(one))), *selected]

    @cached_property
    def items(self) -> list[Item]:
        """Every item and key, sent or given."""
        return [*(action.attributes for action in self.actions), *chain(*self.given.values())]

    def symbol(self, table: TableRef) -> str:
        return self._symbols.get(table.name, "")

    def with_calls(self, calls: dict[int, Call]) -> Scenario:
        changed = {position: call for position, call in calls.items() if call != self.calls[position]}
        if not changed:
            return self.scenario
        repeats = {at: one for position, call in changed.items() for at, one in self._repeats(position, call)}
        steps = list(self.scenario.steps)
        for position, call in (repeats | changed).items():
            steps[position] = self._step(position, call)
        return replace(self.scenario, steps=tuple(steps))

    def _repeats(self, position: int, new: Call) -> Iterator[tuple[int, Call]]:
        """The calls that repeat this one under its token, changed alike so that they stay repeats."""
        old = self.calls[position]
        for at, other in self.calls.items():
            if TOKEN in new.options and (other.options.get(TOKEN), other.actions) == (new.options[TOKEN], old.actions):
                yield at, new if other == old else replace(other, actions=new.actions)

    def with_given(self, symbol: str, items: list[Item]) -> Scenario:
        given = {**self.scenario.given, symbol: condense(items)}
        return replace(self.scenario, given={symbol: items for symbol, items in given.items() if items})

    def with_actions(self, change: Callable[[Action], Action]) -> Scenario:
        def changed(call: Call) -> Call:
            if isinstance(call, Search):
                return with_parts(change, call)
            return replace(call, actions=tuple(map(change, call.actions)))

        return self.with_calls({at: changed(call) for at, call in self.calls.items()})

    def with_items(
        self, change: Callable[[str, Item], Item], also: Callable[[Action], Action] = lambda action: action
    ) -> Scenario:
        """Change every item and key, given or sent. `change` is told its table's symbol."""
        sent = self.with_actions(
            lambda one: also(replace(one, attributes=change(self.symbol(one.table), one.attributes)))
        )
        given = {symbol: [change(symbol, item) for item in items] for symbol, items in self.given.items()}
        return replace(sent, given=condense(given))

    def _step(self, position: int, call: Call) -> Step:
        body = call.operation.rename(self.scenario.dialect.encode(call), self._symbols.__getitem__)
        return replace(self.scenario.steps[position], body=condense(body))
