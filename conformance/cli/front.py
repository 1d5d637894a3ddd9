"""What the commands that talk to a target have in common: settings from flags, signals, and progress."""

import signal
from collections.abc import Callable, Generator, Mapping
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.text import Text

from ...reports.files import BadInput
from ...reports.terminal import say
from ...reports.text import count, one_line
from ..engine.run import Progress
from ..settings import Settings, configure
from ..target import Target

out, err = Console(highlight=False), Console(highlight=False, stderr=True)


def flags_of(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a command's arguments that are settings."""
    flags = {
        name: value
        for name, value in arguments.items()
        if name in Settings.model_fields and value not in (None, [], ())
    }
    if shard := flags.get("shard"):
        number, slash, total = shard.partition("/")
        if not slash:
            raise BadInput("a shard is I/N, with I from 1 to N")
        flags["shard"] = (number, total)
    return flags


def target_of(name: str, arguments: Mapping[str, Any], /, **overrides: Any) -> Target:
    target = Target(configure(name, arguments.get("config"), **flags_of(arguments) | overrides))
    if target.bill:
        say(err, target.bill, "yellow")
    return target


@contextmanager
def watching() -> Generator[Callable[[Progress], None]]:
    """Shows progress, and makes SIGTERM and a closed terminal as tidy an end as Ctrl-C."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup is obeyed
            signal.signal(number, signal.default_int_handler)
    shown = ""
    with err.status("starting", refresh_per_second=5) as status:

        def show(progress: Progress) -> None:
            nonlocal shown
            so_far = f"{count(progress.batch_requests, 'batch request')}, {count(progress.findings, 'finding')}"
            line = f"{progress.activity} ({progress.done}/{progress.total} jobs, {so_far})"
            if err.is_terminal:
                status.update(Text(one_line(line)))
            elif progress.activity != shown:
                say(err, line)
            shown = progress.activity

        yield show
