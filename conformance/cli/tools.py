"""The commands that check nothing: show, report, export, rules, cleanup and resolvers."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Exit, Option

from . import options as o


def show(
    ids: Annotated[
        list[str] | None,
        Argument(
            help="Ids of defects, findings or rules, or globs, perhaps after a report's folder. [default: all]",
            metavar="[FOLDER] [ID...]",
            show_default=False,
        ),
    ] = None,
    severity: Annotated[
        list[str] | None, o.option("Only data, behaviour, metadata or wording. Repeatable.", "NAME")
    ] = None,
    oneline: Annotated[
        bool, Option("--oneline", help="One line for each defect or, if ids are given, for each of their findings.")
    ] = False,
    report: o.Report = None,
    baseline: o.Baseline = None,
    config: o.Config = None,
) -> None:
    """Print the defects of the last run and its baseline, the worst first."""
    from ...reference.rules import SEVERITIES
    from ...reports.defects.news import labels, marks
    from ...reports.defects.worklist import having
    from ...reports.files import BadInput
    from ...reports.render.terminal import Screen, print_findings, print_line
    from ..lookup import Sources

    if unknown := set(severity or ()) - set(SEVERITIES):
        raise BadInput(f"{min(unknown)!r} is no severity; those are {', '.join(SEVERITIES)}")
    if ids and not report and os.path.isdir(ids[0]):
        report, ids = Path(ids[0]), ids[1:]
    globs, screen = ids if ids and ids != ["*"] else [], Screen()
    lookups = [lookup.without_fixed() for lookup in Sources(config, report, baseline).look_up(globs)]
    for lookup in lookups:
        findings = lookup.findings(globs) if globs else lookup.report.findings
        findings = [finding for finding in findings if finding.severity in (severity or SEVERITIES)]
        if not findings:
            typer.echo(f"There are no {'such ' if severity or globs else ''}findings in {lookup.source}.")
            continue
        if lookups[1:]:
            typer.echo(f"In {lookup.source}:")
        if not oneline:
            print_findings(screen, lookup.report, findings, lookup.folder)
        elif ids:
            for finding in findings:
                print_line(screen, finding.severity, finding.id, finding.summary, labels(finding))
        else:
            for defect, _ in having(lookup.report, findings):
                print_line(screen, defect.severity, defect.id, f"{defect.title} ({defect.extent})", marks(defect))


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
    from ...reports.render.terminal import Screen, print_report

    parts = [read_report(path) for path in reports]
    merged = merge_shards(parts)
    sources = {resolved(path if path.is_dir() else path.parent) for path in reports}
    if parts[0].scope.shard and len(parts) < parts[0].scope.shard[1] and resolved(out) in sources:
        raise BadInput(f"a shard is missing, and the one in {out} would be overwritten; choose another --out")
    saved = False
    try:
        write_report(merged, out)
        saved = True
    finally:  # a full disk must not cost the work list
        print_report(Screen(), merged, out, verbose, saved)
    raise Exit(merged.exit_code)


def export(
    cases: o.Cases,
    format: Annotated[Literal["pytest", "curl"], Option(help="A pytest test, or a shell script.")] = "pytest",
    out: Annotated[Path | None, Option(help="Write a file for each case into this folder.", metavar="DIR")] = None,
    report: o.Report = None,
    baseline: o.Baseline = None,
    config: o.Config = None,
) -> None:
    """Turn findings into tests for your own suite. One is printed (of a defect, the worst); several need --out."""
    from ...reports.files import BadInput
    from ..export import export
    from ..export.curl import export_curl
    from ..lookup import Sources

    chosen = Sources(config, report, baseline).saved_cases(cases, one_of_each=out is None)
    render = export if format == "pytest" else export_curl
    if out is None:
        if len(chosen) > 1:
            raise BadInput(f"these are {len(chosen)} cases; --out names a folder for their files")
        typer.echo(render(chosen[0]).encode(), nl=False)
        return
    files: dict[Path, str] = {}
    for case in chosen:
        stem = re.sub(r"\W", "_", case.id)
        path, content = out / (f"test_{stem}.py" if format == "pytest" else f"{stem}.sh"), render(case)
        if files.setdefault(path, content) != content:
            raise BadInput(f"two different cases would both be written to {path}; export them separately")
    _write_new(files)


def rules(
    glob: Annotated[
        str,
        Argument(help="Such as 'write.count-*', 'appsync/*', or the id of a defect or a finding.", metavar="[GLOB]"),
    ] = "*",
    markdown: Annotated[bool, Option("--markdown", help="Print the whole rule book as Markdown.")] = False,
    report: o.Report = None,
    config: o.Config = None,
) -> None:
    """List the rules with their evidence, and what is left unjudged."""
    from ...reports.handles import may_name_defect, without_variant
    from ...reports.render.rulebook import listing, manual

    globs = [without_variant(glob)]
    if may_name_defect(glob):
        from ..lookup import Sources

        globs = Sources(config, report).rules_of(glob)
    # A file to keep is UTF-8 in any locale.
    typer.echo(manual().encode() if markdown else "\n\n".join(map(listing, globs)))


@o.with_settings("api", *o.CONNECTION)
def cleanup(
    target: o.Target,
    older_than: Annotated[
        float,
        Option(help="Spare younger tables, whose run may still be going.", callback=o.between(0), metavar="MINUTES"),
    ] = 60,
    yes: Annotated[bool, Option("--yes", help="Do not ask.")] = False,
    config: o.Config = None,
    **flags: Any,
) -> None:
    """Remove the tables that killed runs left behind."""
    from ...reports.files import BadInput
    from ...reports.render.terminal import say
    from ...reports.text import count
    from ..cleanup import ages_of_tables, remove_table
    from ..lookup import configured
    from ..target import Target
    from . import front

    with Target(configured(target, config, **flags)) as subject:
        ages = ages_of_tables(subject)
        old = [name for name, age in ages.items() if age >= older_than]
        for name in old:
            say(front.out, f"{name}  ({ages[name]:,.0f} minutes old)")
        if len(old) < len(ages):
            say(front.out, f"{count(len(ages) - len(old), 'table')} younger than --older-than {older_than:g} spared.")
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
    _write_new({folder / source.name: source.read_text(encoding="utf-8") for source in sources})


def _write_new(files: dict[Path, str]) -> None:
    from ...reports.files import write_new

    write_new(files)
    for path in sorted(files):
        typer.echo(path)
