"""Removing the tables of runs that were killed before they could."""

import time

from ..strategies.names import OWN_TABLE
from .runner.client import TableClient
from .runner.outcome import Inconclusive, TargetDown
from .target import NoVerdict, Target


def ages_of_tables(target: Target) -> dict[str, float]:
    """In minutes, of every table whose whole name has the form that a run gives."""
    try:
        found = filter(None, map(OWN_TABLE.fullmatch, _client(target).table_names()))
        return {name[0]: (time.time() - int(name["created"])) / 60 for name in found}
    except (Inconclusive, TargetDown) as problem:
        raise NoVerdict(f"The target's tables cannot be listed: {target.redact(str(problem))}") from None


def remove_table(target: Target, name: str) -> str:
    """What went wrong, or nothing."""
    try:
        _client(target).drop(name)
    except (Inconclusive, TargetDown, NoVerdict) as problem:
        return target.redact(str(problem))
    return ""


def _client(target: Target) -> TableClient:
    return TableClient(target, "2011-12-05" if target.settings.api == ["2011-12-05"] else "2012-08-10")
