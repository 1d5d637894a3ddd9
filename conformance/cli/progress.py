"""Saying what a command is doing: in a terminal on one line that changes, and in a pipe line by line."""

import threading
import time
from collections.abc import Generator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

from ...reports.render.terminal import say
from ...reports.text import count, one_line
from ..engine.run import Progress
from ..signals import interrupting

_SILENCE = 10.0  # seconds; CI systems take a job that says nothing for hung
_SUSPICIONS_SHOWN = 5


class Watch:
    def __init__(self, console: Console) -> None:
        self._console, self._started = console, time.monotonic()
        self.spinner = console.status("", spinner="line", refresh_per_second=5)
        self._target = self._activity = self._figures = ""
        self._seen = 0

    def announce(self, target: str, activity: str, figures: str = "") -> None:
        is_news = (target, activity) != (self._target, self._activity)
        if target != self._target:
            self._seen = 0
        self._target, self._activity, self._figures = target, activity, figures
        if is_news or self._console.is_terminal:
            self.say()

    def follow(self, progress: Progress) -> None:
        """Of a run on the target that was announced last."""
        parts = f"{progress.done} of {progress.total} parts done, " if progress.done < progress.total > 1 else ""
        self.announce(self._target, progress.activity, f"{parts}{count(progress.judged_requests, 'request')} judged")
        for summary in progress.suspected[self._seen : _SUSPICIONS_SHOWN]:
            self._seen += 1
            say(self._console, one_line(f"Seen: {summary}"), "yellow")

    def say(self) -> None:
        figures = self._figures and f" ({self._figures})"
        line = one_line(f"[{time.monotonic() - self._started:.0f} s] {self._target}, {self._activity}{figures}")
        if self._console.is_terminal:
            self.spinner.update(Text(line))
        else:
            say(self._console, line)


@contextmanager
def watching(console: Console, silence: float = _SILENCE) -> Generator[Watch]:
    """It also turns signals into KeyboardInterrupt. A thread speaks up, since one step can take minutes."""
    watch, over = Watch(console), threading.Event()

    def speak_up() -> None:
        while not over.wait(silence):
            watch.say()

    with interrupting(), watch.spinner:
        threading.Thread(target=speak_up, daemon=True).start()
        try:
            yield watch
        finally:
            over.set()
