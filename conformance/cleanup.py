"""Removing the tables of runs that were killed before they could."""

import time

from ..reference.dialects import V2012, dialect_of
from .runner.outcome import Inconclusive, TargetDown
from .runner.pool import OWN_TABLE
from .runner.store import Store
from .target import NoVerdict, Target


class Janitor:
    def __init__(self, target: Target) -> None:
        dialect = dialect_of("2011-12-05" if target.settings.api == ["2011-12-05"] else "2012-08-10")
        assert isinstance(dialect, V2012)
        self._store = Store(target, dialect, consistent_scans=False, on_demand=False)

    def ages(self) -> dict[str, float]:
        """In minutes, of every table whose whole name has the form that a run gives."""
        try:
            found = filter(None, map(OWN_TABLE.fullmatch, self._store.table_names()))
            return {name[0]: (time.time() - int(name["created"])) / 60 for name in found}
        except (Inconclusive, TargetDown) as problem:
            raise NoVerdict(
                f"The target's tables cannot be listed: {self._store.target.redact(str(problem))}"
            ) from None

    def remove(self, name: str) -> str:
        """What went wrong, or nothing."""
        try:
            self._store.drop(name)
        except (Inconclusive, TargetDown, NoVerdict) as problem:
            return self._store.target.redact(str(problem))
        return ""
