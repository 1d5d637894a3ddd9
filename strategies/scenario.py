"""A scenario is plain data. The same data is generated, reduced, saved, replayed and sent to several targets."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..reference.apis import Api, Era, Mode
from ..reference.dialects import Dialect, dialect_of
from ..reference.documents import Json, dump, member
from ..reference.http import Request
from ..reference.items.values import Item, canonical_item
from ..reference.judge.claims import Possible
from ..reference.operations.operation import Examination, Result
from ..reference.operations.tokens import TOKEN
from ..reference.tables import Contents, State, Stored, Table
from .distortions import BETWEEN_PAGES, DISTORTIONS
from .names import Names
from .recipes import condense, expand, expanded_size

# Each starts with a literal and looks behind, which is many times quicker to search for in a long body.
_NULL = re.compile(rb'null(?<=[:,\[]null)(?<!"NULL":null)[,\]}]')
_BARE_SYMBOL = re.compile(rb"@(?<![\"':]@)[a-z]\b")
_HUGE_EXPONENT = re.compile(rb"[eE](?<=[0-9].)[+-]?[0-9]{7}")


def _with_token(body: Json, change: Callable[[str], str]) -> Json:
    token = member(body, TOKEN)
    return body | {TOKEN: change(token)} if token and isinstance(token, str) else body


@dataclass(frozen=True)
class Step:
    """A request in the words of the scenario's API, with recipes, and symbols for its tables."""

    operation: str
    body: Json
    distortion: str | None = None  # something done to the HTTP request that no body can say

    def request(self, dialect: Dialect, names: Names) -> Request:
        body = expand(self.body) if b"${" in self.text else self.body
        body = dialect.operation(self.operation).rename(body, names.__getitem__)
        request = dialect.request(self.operation, _with_token(body, names.token))
        return DISTORTIONS[self.distortion].apply(request, dialect.limits) if self.distortion else request

    @cached_property
    def text(self) -> bytes:
        return dump(self.body)

    @cached_property
    def size(self) -> int:
        """About how many bytes its body has, once expanded."""
        return expanded_size(self.text.decode())

    @cached_property
    def risky(self) -> bool:
        """Servers have died of a JSON null, and could of writing out 1E2147483647."""
        return bool(_NULL.search(self.text) or _HUGE_EXPONENT.search(self.text))


@dataclass(frozen=True)
class Scenario:
    """`tables` start with the items in `given`, which are in the form of API 2012-08-10 for every API."""

    api: Api
    tables: Mapping[str, Table]
    steps: tuple[Step, ...]
    given: Mapping[str, list[Item]] = field(default_factory=dict[str, list[Item]])
    mode: Mode = "sequence"
    limits: Era = "documented"

    @property
    def dialect(self) -> Dialect:
        return dialect_of(self.api, self.limits)

    @cached_property
    def size(self) -> int:
        """About how many bytes its items and bodies have, once expanded."""
        return expanded_size(dump(self.given).decode()) + sum(step.size + 1 for step in self.steps)

    @property
    def is_large(self) -> bool:
        """Too slow to play over and over."""
        return self.size > 100_000

    @property
    def risky(self) -> bool:
        return any(step.risky for step in self.steps)

    @property
    def symbols(self) -> list[str]:
        """How the steps name their tables. Raises ValueError if one could hide a table's name elsewhere."""
        found: list[str] = []

        def note(symbol: str) -> str:
            found.append(symbol)
            return symbol

        for step in self.steps:
            self.dialect.operation(step.operation).rename(
                expand(step.body) if b'"Statement"' in step.text else step.body, note
            )
        return found

    @property
    def spare_tables(self) -> list[str]:
        """Those that the steps can do without."""
        named = {symbol.rpartition(":")[2] for symbol in self.symbols}
        spare = sorted(self.tables.keys() - named)
        if "arn:@spaced" in self.symbols and len(spare) == len(self.tables):
            return spare[1:]  # that ARN takes its account from a table's
        return spare

    def carrier_of(self, position: int) -> int:
        """The step during which this one is sent. That is itself, unless it is held back for a later one."""
        later = range(position, len(self.steps))
        return next((at for at in later if self.steps[at].distortion != BETWEEN_PAGES), position)

    @property
    def tables_to_make(self) -> Mapping[str, Table]:
        """A statement that names a table without quotes needs one whose name allows that."""
        if any(_BARE_SYMBOL.search(step.text) for step in self.steps):
            return {symbol: replace(table, naming="bare") for symbol, table in self.tables.items()}
        return self.tables

    def contents(self, symbol: str) -> Contents:
        """What a table holds before the first step."""
        table, items = self.tables[symbol], map(canonical_item, expand(self.given.get(symbol, [])))
        return Contents(table, {table.key_of(item): item for item in items})

    def state(self, names: Names) -> State:
        return State({names.tables[symbol]: self.contents(symbol) for symbol in self.tables}, region=names.region)

    def starting_from(self, stored: Stored, names: Names) -> "Scenario":
        """The scenario with these items as its given ones."""
        given = {symbol: condense(list(stored[names.tables[symbol]].values())) for symbol in self.tables}
        return replace(self, given={symbol: items for symbol, items in given.items() if items})

    def with_tokens(self, change: Callable[[str], str]) -> "Scenario":
        """With what `change` makes of each ClientRequestToken that is not empty. A token may hold recipes."""
        return replace(self, steps=tuple(replace(step, body=_with_token(step.body, change)) for step in self.steps))

    def examine(self) -> list[Examination]:
        """What the model makes of each step. No target is needed for that."""
        names, exams = Names.of(self.tables), list[Examination]()
        for step in self.steps:
            state = _after(exams[-1]) if exams else self.state(names)
            exams.append(self.dialect.examine(step.request(self.dialect, names), state))
        return exams

    @property
    def end(self) -> State:
        """What the tables hold once every valid step is done, under the names of `Names.of`."""
        return _after(self.examine()[-1]) if self.steps else self.state(Names.of(self.tables))


def _after(exam: Examination) -> State:
    if exam.objections:
        return exam.state
    return Possible.after(exam.state, exam.operation.claims(exam, Result.DONE)).certain
