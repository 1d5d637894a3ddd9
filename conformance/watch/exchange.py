"""One request of the application's, and the scenario that sends it to dynacheck's own tables."""

from collections.abc import Callable
from dataclasses import dataclass
from string import ascii_lowercase

from ...reference.actions import table_name
from ...reference.documents import Json
from ...reference.http import Reply
from ...reference.model.constraints import TABLE_NAME
from ...reference.operations import Examination
from ...reference.tables import Contents
from ...strategies import Scenario, Step
from ...strategies.recipes import condense, map_strings


@dataclass(frozen=True, eq=False)
class Exchange:
    """It has no header, so no signature or session token can reach a report."""

    body: bytes
    exam: Examination  # its state has the items that the request met
    earlier: "Exchange | None" = None  # the first try, if this is another

    @property
    def operation(self) -> str:
        return self.exam.operation.name

    def document(self, redact: Callable[[str], str]) -> Json:
        return map_strings(Reply(200, self.body).document, redact)

    def scenario(self, redact: Callable[[str], str]) -> Scenario:
        """Raises ValueError if a real table's name could hide in it."""
        tries = [self.earlier, self] if self.earlier else [self]
        tables = {name: contents for one in reversed(tries) for name, contents in one.exam.state.items()}
        symbols = _Symbols(tables)
        steps = [Step(one.operation, one.exam.operation.rename(one.document(redact), symbols.of)) for one in tries]
        given = {symbols.of(name): list(one.items.values()) for name, one in tables.items() if one.items}
        return Scenario(
            self.exam.api,
            {symbols.of(name): one.table for name, one in tables.items()},
            tuple(Step(step.operation, condense(step.body)) for step in steps),
            condense(map_strings(given, redact)),
        )


class _Symbols:
    def __init__(self, tables: dict[str, Contents]) -> None:
        self._symbols = {name: f"@{letter}" for name, letter in zip(tables, ascii_lowercase, strict=False)}

    def of(self, label: str) -> str:
        name = table_name(label)
        if not TABLE_NAME.fullmatch(name):
            return "@too-short" if len(name) < 3 else "@too-long" if len(name) > 255 else "@spaced"
        symbol = self._symbols.setdefault(name, f"@missing-{len(self._symbols)}")
        return symbol if name == label else f"arn:{symbol}"
