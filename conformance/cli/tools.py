"""The commands that check nothing: show, report, export, rules, cleanup and resolvers."""

import re
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Exit, Option

from . import options as o


def show(
    glob: Annotated[
        str,
        Argument(
            help="A finding's id, a rule, or a glob of either. [default: all]", metavar="[ID|GLOB]", show_default=False
        ),
    ] = "*",
    report: o.Report = None,
    config: o.Config = None,
) -> None:
    """Print findings of the last report in full, the worst last."""
    from ...reports.folder import read_report
    from ...reports.terminal import Screen, print_findings
    from .handles import findings_in, last_report

    source = report or last_report(config)
    found = read_report(source).concluded()
    if glob == "*" and not found.findings:
        typer.echo("The report has no findings.")
    else:
        folder = source.parent if source.name == "report.json" else source
        print_findings(Screen(highlight=False), found, findings_in(found, glob, source), folder)


def report(
    reports: Annotated[
        list[Path], Argument(help="A report.json or its folder, or every shard's.", metavar="REPORT...")
    ],
    out: Annotated[Path, Option(help="Folder for the reports.", metavar="DIR")] = Path("dynacheck-report"),
    verbose: o.Verbose = False,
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
    print_report(Screen(highlight=False), merged, out, verbose)
    raise Exit(merged.exit_code)


def export(
    cases: o.Cases,
    format: Annotated[Literal["pytest", "curl"], Option(help="A pytest test, or a shell script.")] = "pytest",
    out: Annotated[Path | None, Option(help="Write a file for each case into this folder.", metavar="DIR")] = None,
    report: o.Report = None,
    config: o.Config = None,
) -> None:
    """Turn findings into tests for your own suite. One is printed; several need --out."""
    from ...reports.files import BadInput
    from ..export import export
    from ..export.curl import export_curl
    from .handles import cases_for

    chosen, render = cases_for(cases, report, config), export if format == "pytest" else export_curl
    if out is None:
        if len(chosen) > 1:
            raise BadInput(f"these are {len(chosen)} cases; --out names a folder for their files")
        typer.echo(render(chosen[0]).encode(), nl=False)
        return
    files: dict[Path, bytes] = {}
    for case in chosen:
        stem = re.sub(r"\W", "_", case.id)
        path, content = out / (f"test_{stem}.py" if format == "pytest" else f"{stem}.sh"), render(case).encode()
        if files.setdefault(path, content) != content:
            raise BadInput(f"two different cases would both be written to {path}; export them separately")
    _write_new(files)


def rules(
    glob: Annotated[
        str, Argument(help="Such as 'write.count-*', 'appsync/*' or a finding's id.", metavar="[GLOB]")
    ] = "*",
    markdown: Annotated[bool, Option("--markdown", help="Print the whole rule book as Markdown.")] = False,
) -> None:
    """List the rules with their evidence, and what is left unjudged."""
    from ...reports.handles import without_variant
    from ...reports.rulebook import listing, manual

    # A file to keep is UTF-8 in any locale.
    typer.echo(manual().encode() if markdown else listing(without_variant(glob)))


def cleanup(
    target: o.Target,
    older_than: Annotated[
        float,
        Option(help="Spare younger tables, whose run may still be going.", callback=o.between(0), metavar="MINUTES"),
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

    sources = files("dynacheck.reference").joinpath("resolvers").iterdir()
    _write_new({folder / source.name: source.read_bytes() for source in sources})


def _write_new(files: dict[Path, bytes]) -> None:
    """Writes none if one would replace other content."""
    from ...reports.files import BadInput, resolved

    for path, content in files.items():
        if resolved(path).exists() and (not path.is_file() or path.read_bytes() != content):
            raise BadInput(f"{path} exists and would be overwritten")
    for path, content in sorted(files.items()):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        except OSError as error:
            raise BadInput(f"{path}: {error.strerror}") from None
        typer.echo(path)
