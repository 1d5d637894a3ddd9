"""The commands that check targets: run, replay and compare."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from . import options as o


@o.with_settings(*o.SETTINGS)
def run(
    target: o.Target,
    update_baseline: Annotated[
        bool, Option("--update-baseline", help="Record what was fixed and what is new, but no regression.")
    ] = False,
    accept_regressions: Annotated[
        bool, Option("--accept-regressions", help="With --update-baseline, record regressions too.")
    ] = False,
    verbose: o.Verbose = False,
    config: o.Config = None,
    **flags: Any,
) -> None:
    """Check a target, and write the reports."""
    from ...reports.files import BadInput
    from ...reports.folder import clear, write_report, write_results
    from ...reports.render.summary import name_of
    from ...reports.render.terminal import print_report
    from .. import updating
    from ..baseline import load_baseline
    from ..engine import check
    from ..lookup import configured
    from ..settings import check_scope
    from ..signals import uninterrupted
    from . import front
    from .progress import watching

    if accept_regressions and not update_baseline:
        raise BadInput("--accept-regressions needs --update-baseline")
    settings = configured(target, config, **(flags | {"fail_fast": False} if update_baseline else flags))
    check_scope(settings)
    subject = front.target_of(settings)
    path = settings.baseline
    known = updating.load_for_update(path, accept_regressions) if update_baseline else load_baseline(path)
    clear(settings.out)
    with uninterrupted():
        with watching(front.err) as watch:
            watch.announce(name_of(subject.subject), "starting")
            report = check(subject, known, watch.follow)
        try:
            if update_baseline and path:
                report = updating.update_baseline(path, report, accept_regressions)
        finally:  # a baseline that cannot be written must not cost the results
            folder = write_results(partial(write_report, report), settings.out, front.warn)
    print_report(front.out, report, folder or settings.out, verbose, saved=bool(folder))
    raise Exit(report.exit_code if folder else 3)


@o.with_settings("strict", "risky", "settle", "start", "start_timeout", "runtime", "api_key", *o.CONNECTION)
def replay(
    target: o.Target,
    cases: o.Cases,
    report: o.Report = None,
    baseline: o.Baseline = None,
    verbose: o.Verbose = False,
    config: o.Config = None,
    **flags: Any,
) -> None:
    """Send the requests of a defect again, or cases of your own. Exits 1 while one of them fails."""
    from ..lookup import Sources, configured
    from . import front
    from .replaying import replay_on

    trials = Sources(config, report, baseline, configured(target, config, **flags)).trials(cases)
    settings = configured(target, config, **flags, api=[trial.case.api for trial in trials])
    raise Exit(replay_on(front.target_of(settings), trials, verbose))


@o.with_settings(*o.QUESTIONS, "workers", "risky", "timeout", "ca_bundle", "allow_aws")
def compare(
    targets: Annotated[
        list[str],
        Argument(help="Each is NAME=URL, a named target, or a report.json (also as NAME=FILE).", metavar="A B..."),
    ],
    out: Annotated[Path, Option(help="Folder for the comparison.", metavar="DIR")] = Path("dynacheck-comparison"),
    sdk_only: Annotated[bool, Option("--sdk-only", help="Leave out the findings that no SDK can provoke.")] = False,
    verbose: o.Verbose = False,
    config: o.Config = None,
    **flags: Any,
) -> None:
    """Show targets or saved reports side by side, rule by rule."""
    from ...reports.comparison.matrix import FILES, print_comparison, write_comparison
    from ...reports.folder import claim, write_results
    from ..comparing import compare_targets
    from . import front
    from .progress import watching

    subjects = front.subjects_of(targets, config, flags)
    claim(out, FILES)
    try:
        with watching(front.err) as watch:
            comparison = compare_targets(subjects, watch.follow, watch.announce)
    except KeyboardInterrupt:
        raise Exit(3) from None
    if sdk_only:
        comparison = comparison.for_sdks()
    folder = write_results(partial(write_comparison, comparison), out, front.warn)
    print_comparison(front.out, comparison, folder, verbose)
    raise Exit(comparison.exit_code if folder else 3)
