"""The command line. Commands import the engine only when they run, so that --help is quick."""

import atexit
import gc
import io
import sys
import traceback

import typer

from . import checking, serving, tools, watching

app = typer.Typer(
    help="Checks that a server behaves as DynamoDB does: single items, batches, transactions, PartiQL, Query and "
    "Scan, and AppSync's batch resolvers.\n\n"
    "\b\nTo see a run in a few seconds, on the bundled server:\n"
    "  dynacheck run reference --effort quick --operation GetItem\n"
    "To check yours, and then to read what was found:\n"
    "  dynacheck run localhost:8000 --effort quick\n"
    "  dynacheck show --oneline\n"
    "To check only what your own tests send:\n"
    "  dynacheck watch localhost:8000 -- pytest\n\n"
    "Exit codes: 0 nothing found, or only known defects; 1 defects, or a baseline that is out of date; "
    "2 bad usage or input; 3 no verdict.",
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    checking.run,
    watching.watch,
    tools.show,
    checking.replay,
    checking.compare,
    tools.report,
    tools.export,
    tools.rules,
    serving.serve,
    tools.cleanup,
    tools.resolvers,
):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _root(version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
    if version:
        from importlib import metadata

        print(metadata.version("dynacheck"))


def main() -> None:
    gc.set_threshold(10_000)  # a run keeps thousands of scenarios, and makes little cyclic garbage
    atexit.register(gc.freeze)  # or Python would search the whole heap for garbage as it leaves
    stdout = sys.stdout
    if isinstance(stdout, io.TextIOWrapper):  # it is None when closed
        stdout.reconfigure(errors="backslashreplace")  # as stderr is, for an encoding that lacks a character
    try:
        app()
    except Exception as error:
        sys.exit(_explain(error))


def _explain(error: Exception) -> int:
    """An error of our own must not look like a finding, which is what Python's exit code 1 would say."""
    from ...reports.files import BadInput
    from ...reports.text import visible
    from ..target import NoVerdict

    if isinstance(error, BadInput | NoVerdict | OSError):
        print(f"dynacheck: {visible(error)}", file=sys.stderr)
        return 2 if isinstance(error, BadInput) else 3
    traceback.print_exception(error)
    print("dynacheck: this is an error of dynacheck's own, not a verdict on the target.", file=sys.stderr)
    return 3
