"""The command that watches an application."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from . import options as o

if TYPE_CHECKING:
    from ...reference.server.setbacks import Kind
    from ..watch import Trial

_KINDS = "unprocessed, throttle, conflict, error-before, error-after, stale or all"


@o.with_settings(
    "start", "start_timeout", "baseline", "out", "skip", "strict", "fail_on", "timeout", "settle", "ca_bundle",
    "profile", "env_credentials",
)  # fmt: skip
def watch(
    target: o.Target,
    command: Annotated[
        list[str] | None,
        Argument(help="It gets the watch's URL in AWS_ENDPOINT_URL_DYNAMODB.", metavar="[-- COMMAND...]"),
    ] = None,
    inject: Annotated[
        list[str] | None,
        Option(help=f"Give each call this setback once: {_KINDS}. The command runs once for each.", metavar="KIND"),
    ] = None,
    port: Annotated[
        int, Option(help="Listen on this port. 0 picks a free one.", callback=o.between(0, 65535), metavar="N")
    ] = 0,
    verbose: o.Verbose = False,
    config: o.Config = None,
    **flags: Any,
) -> None:
    """Judge what an application sends to a target, and what it is answered."""
    from ...reports.folder import clear, write_report, write_results
    from ...reports.render.terminal import print_report, say
    from ..baseline import load_baseline
    from ..lookup import configured
    from ..signals import uninterrupted
    from ..watch import Watch
    from . import front

    def announce(url: str, trial: "Trial") -> None:
        if not command:
            print(url, flush=True)
        elif trial.kind:
            say(front.err, f"dynacheck: running the command with --inject {trial.kind}", "dim")

    kinds, settings = _kinds(inject or [], bool(command)), configured(target, config, **flags)
    watch = Watch(settings, load_baseline(settings.baseline), port)
    clear(settings.out)
    with uninterrupted():
        watch.follow(kinds, command or [], announce)
        if watch.has_suspicions:
            say(front.err, "dynacheck: sending what looked wrong to tables of its own", "dim")
        report = watch.conclude()
        folder = write_results(partial(write_report, report), settings.out, front.warn)
    in_the_table = [trial.note for trial in watch.trials]
    shown = report.model_copy(update={"notes": [note for note in report.notes if note not in in_the_table]})
    print_report(front.out, shown, folder or settings.out, verbose, saved=bool(folder))
    for line in _table(watch.trials):
        say(front.out, line, "bold")
    raise Exit(watch.exit_code(report) if folder else 3)


def _kinds(named: list[str], has_command: bool) -> "list[Kind]":
    from ...reference.server.setbacks import KINDS
    from ...reports.files import BadInput

    if unknown := [name for name in named if name not in (*KINDS, "all")]:
        raise BadInput(f"--inject takes {_KINDS}, and not {unknown[0]!r}")
    kinds: list[Kind] = [kind for kind in KINDS if kind in named or "all" in named]
    if len(kinds) > 1 and not has_command:
        raise BadInput("several kinds of --inject need a command, which runs once for each")
    return kinds


def _table(trials: "list[Trial]") -> list[str]:
    """How the command fared. Without setbacks, only a failure is worth a line."""
    if not any(trial.kind for trial in trials):
        return [trial.note for trial in trials if trial.note]
    rows = [("Setback", "Injected", "Command"), *((one.kind, one.injected, one.outcome) for one in trials)]
    return ["", *(f"{kind:<14}{injected:>8}  {outcome}" for kind, injected, outcome in rows)]
