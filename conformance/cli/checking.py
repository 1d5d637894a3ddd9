"""The commands that check targets: run, replay and compare."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from . import options as o


def run(
    target: o.Target,
    api: o.Api = None,
    effort: o.Effort = None,
    phase: o.Phase = None,
    max_time: o.MaxTime = None,
    seed: o.Seed = None,
    workers: o.Workers = None,
    shard: Annotated[str | None, Option(help="Do one of N shares of the run.", metavar="I/N")] = None,
    operation: o.Operation = None,
    rule: o.Rule = None,
    skip: o.Skip = None,
    strict: o.Strict = None,
    fail_on: Annotated[
        str | None,
        Option(help="The least severity that fails the run: data, behaviour, metadata or wording.", metavar="SEVERITY"),
    ] = None,
    fail_fast: Annotated[
        bool | None, Option("--fail-fast/--no-fail-fast", help="Stop at the first finding that fails the run.")
    ] = None,
    risky: o.Risky = None,
    baseline: Annotated[Path | None, Option(help="Known defects, which do not fail the run.", metavar="FILE")] = None,
    update_baseline: Annotated[
        bool, Option("--update-baseline", help="Record what was fixed and what is new, but no regression.")
    ] = False,
    accept_regressions: Annotated[
        bool, Option("--accept-regressions", help="With --update-baseline, record regressions too.")
    ] = False,
    out: o.Out = None,
    verbose: o.Verbose = False,
    timeout: o.Timeout = None,
    settle: o.Settle = None,
    limits: o.Limits = None,
    start: o.Start = None,
    start_timeout: o.StartTimeout = None,
    store: o.Store = None,
    runtime: o.Runtime = None,
    api_key: o.ApiKey = None,
    ca_bundle: o.CaBundle = None,
    profile: o.Profile = None,
    env_credentials: o.EnvCredentials = None,
    region: o.Region = None,
    proxy: o.Proxy = None,
    allow_aws: o.AllowAws = None,
    config: o.Config = None,
) -> None:
    """Check a target, and write the reports."""
    arguments = dict(locals())
    from ...reports.files import BadInput
    from ...reports.folder import clear, write_report, write_results
    from ...reports.render.terminal import print_report
    from .. import updating
    from ..baseline import load_baseline
    from ..engine import check
    from ..settings import check_scope
    from ..signals import uninterrupted
    from . import front

    if accept_regressions and not update_baseline:
        raise BadInput("--accept-regressions needs --update-baseline")
    settings = front.settings_of(target, arguments, **({"fail_fast": False} if update_baseline else {}))
    check_scope(settings)
    subject = front.target_of(settings)
    path = settings.baseline
    known = updating.load_for_update(path, accept_regressions) if update_baseline else load_baseline(path)
    clear(settings.out)
    with uninterrupted():
        with front.watching() as show:
            report = check(subject, known, show)
        try:
            if update_baseline and path:
                report = updating.update_baseline(path, report, accept_regressions)
        finally:  # a baseline that cannot be written must not cost the results
            folder = write_results(partial(write_report, report), settings.out, front.warn)
    print_report(front.out, report, folder or settings.out, verbose, saved=bool(folder))
    raise Exit(report.exit_code if folder else 3)


def replay(
    target: o.Target,
    cases: o.Cases,
    report: o.Report = None,
    baseline: o.Baseline = None,
    verbose: o.Verbose = False,
    strict: o.Strict = None,
    risky: o.Risky = None,
    timeout: o.Timeout = None,
    settle: o.Settle = None,
    start: o.Start = None,
    start_timeout: o.StartTimeout = None,
    store: o.Store = None,
    runtime: o.Runtime = None,
    api_key: o.ApiKey = None,
    ca_bundle: o.CaBundle = None,
    profile: o.Profile = None,
    env_credentials: o.EnvCredentials = None,
    region: o.Region = None,
    proxy: o.Proxy = None,
    allow_aws: o.AllowAws = None,
    config: o.Config = None,
) -> None:
    """Send the requests of a defect again, or cases of your own. Exits 1 while one of them fails."""
    arguments = dict(locals())
    from . import front
    from .handles import chosen
    from .replaying import replay_on

    trials = chosen(cases, config, report, baseline, front.settings_of(target, arguments))
    settings = front.settings_of(target, arguments, api=[trial.case.api for trial in trials])
    raise Exit(replay_on(front.target_of(settings), trials, verbose))


def compare(
    targets: Annotated[
        list[str],
        Argument(help="Each is NAME=URL, a named target, or a report.json (also as NAME=FILE).", metavar="A B..."),
    ],
    out: Annotated[Path, Option(help="Folder for the comparison.", metavar="DIR")] = Path("dynacheck-comparison"),
    sdk_only: Annotated[bool, Option("--sdk-only", help="Leave out the findings that no SDK can provoke.")] = False,
    verbose: o.Verbose = False,
    api: o.Api = None,
    effort: o.Effort = None,
    phase: o.Phase = None,
    seed: o.Seed = None,
    workers: o.Workers = None,
    operation: o.Operation = None,
    rule: o.Rule = None,
    skip: o.Skip = None,
    strict: o.Strict = None,
    risky: o.Risky = None,
    timeout: o.Timeout = None,
    ca_bundle: o.CaBundle = None,
    allow_aws: o.AllowAws = None,
    config: o.Config = None,
) -> None:
    """Show targets or saved reports side by side, rule by rule."""
    arguments = dict(locals())
    from ...reports.comparison.matrix import FILES, print_comparison, write_comparison
    from ...reports.folder import claim, write_results
    from ..comparing import compare_targets
    from . import front

    subjects = front.subjects_of(targets, arguments)
    claim(out, FILES)
    try:
        with front.watching() as show:
            comparison = compare_targets(subjects, show)
    except KeyboardInterrupt:
        raise Exit(3) from None
    if sdk_only:
        comparison = comparison.for_sdks()
    folder = write_results(partial(write_comparison, comparison), out, front.warn)
    print_comparison(front.out, comparison, folder, verbose)
    raise Exit(comparison.exit_code if folder else 3)
