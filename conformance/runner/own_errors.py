"""Errors of dynacheck's own. One costs the piece of work that met it, and leaves the run without a verdict."""

import traceback
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import PurePath

from ..target import NoVerdict, Stopped
from ..target.budget import OverBudget

_MOST_SAID = 10


class OwnErrors:
    def __init__(self) -> None:
        self.said: list[str] = []

    @contextmanager
    def contained(self, work: str) -> Generator[None]:
        try:
            yield
        except (NoVerdict, OverBudget, Stopped):
            raise
        except Exception as error:
            frames = reversed(traceback.extract_tb(error.__traceback__)[-3:])
            where = " < ".join(f"{PurePath(frame.filename).name}:{frame.lineno}" for frame in frames)
            text = f"An error of dynacheck's own, while {work}: {repr(error)[:200]} at {where}"
            if text not in self.said and len(self.said) < _MOST_SAID:
                self.said.append(text)
