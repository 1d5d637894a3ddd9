"""The commands that check nothing: report, export, rules, cleanup and resolvers."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Exit, Option

from . import options as o


def report(
    reports: Annotated[
        list[Path], Argument(help="A report.json or its folder, or every shard's.", metavar="REPORT...")
    ],
    out: Annotated[Path, Option(help="Folder for the reports.", metavar="DIR")] = Path("dynacheck-report"),
) -> None:
    """Render a report again, or merge the shards of a run."""
    from ...reports.files import BadInput, resolved
    from ...reports.folder import read_report, write_report
    from ...reports.merge import merge_shards
    from ...reports.terminal import Screen, print_report

    parts = [read_report(path) for path in reports]
    merged = merge_shards(parts)
    sources = {resolved(path if path.is_dir() else path.parent) for path in reports}
    if parts[0].scope.shard and len(parts) < parts[0].scope.shard[1] and resolved(out) in sources:
        raise BadInput(f"a shard is missing, and the one in {out} would be overwritten; choose another --out")
    write_report(merged, out)
    print_report(Screen(highlight=False), merged, out)
    raise Exit(merged.exit_code)


def export(case: Annotated[Path, Argument(help="A saved case.", metavar="CASE")]) -> None:
    """Print a saved case as a pytest test that needs no dynacheck."""
    from ...reports.files import read_document
    from ..cases import read_case
    from ..export import export

    typer.echo(export(read_case(read_document(case), case)).encode(), nl=False)


def rules(
    glob: Annotated[str, Argument(help="Such as 'write.count-*' or 'appsync/*'.", metavar="[GLOB]")] = "*",
    markdown: Annotated[bool, Option("--markdown", help="Print the whole rule book as Markdown.")] = False,
) -> None:
    """List the rules with their evidence, and what is left unjudged."""
    from ...reports.rulebook import listing, manual

    typer.echo(manual().encode() if markdown else listing(glob))  # a file to keep is UTF-8 in any locale


def cleanup(
    target: o.Target,
    older_than: Annotated[
        float, Option(help="Spare younger tables, whose run may still be going.", min=0, metavar="MINUTES")
    ] = 60,
    yes: Annotated[bool, Option("--yes", help="Do not ask.")] = False,
    api: o.Api = None,
    timeout: o.Timeout = None,
    store: o.Store = None,
    ca_bundle: o.CaBundle = None,
    profile: o.Profile = None,
    env_credentials: o.EnvCredentials = None,
    region: o.Region = None,
    proxy: o.Proxy = None,
    allow_aws: o.AllowAws = None,
    config: o.Config = None,
) -> None:
    """Remove the tables that killed runs left behind."""
    arguments = dict(locals())
    from ...reports.files import BadInput
    from ...reports.terminal import say
    from ...reports.text import count
    from ..cleanup import ages_of_tables, remove_table
    from ..target import Target
    from . import front

    with Target(front.settings_of(target, arguments)) as subject:
        ages = ages_of_tables(subject)
        old = [name for name, age in ages.items() if age >= older_than]
        for name in old:
            say(front.out, f"{name}  ({ages[name]:,.0f} minutes old)")
        if len(old) < len(ages):
            say(
                front.out,
                f"{count(len(ages) - len(old), 'table')} younger than --older-than {older_than:g} spared.",
            )
        if old and not yes and not _confirmed(f"Delete {count(len(old), 'table')}?"):
            raise BadInput("nothing was deleted; --yes does not ask")
        problems = {name: problem for name in old if (problem := remove_table(subject, name))}
    for name, problem in problems.items():
        say(front.out, f"{name} could not be removed: {problem}", "yellow")
    say(front.out, f"{count(len(old) - len(problems), 'table')} removed.")
    raise Exit(3 if problems else 0)


def _confirmed(question: str) -> bool:
    try:
        return typer.confirm(question)
    except typer.Abort:
        return False


def resolvers(folder: Annotated[Path, Argument(help="Where to write them.", metavar="DIR")]) -> None:
    """Write the schema and resolvers to deploy for --api appsync."""
    from importlib.resources import files

    from ...reports.files import BadInput, resolved

    contents = {
        folder / file.name: file.read_bytes() for file in files("dynacheck.reference").joinpath("resolvers").iterdir()
    }
    if changed := [
        path for path, content in contents.items() if resolved(path).exists() and path.read_bytes() != content
    ]:
        raise BadInput(f"{changed[0]} exists and would be overwritten")
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in sorted(contents.items()):
        path.write_bytes(content)
        typer.echo(path)
