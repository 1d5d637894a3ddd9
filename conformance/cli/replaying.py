"""What `replay` prints."""

from collections import Counter

from ...reports.case import HandWritten
from ...reports.render.summary import name_of
from ...reports.render.terminal import print_finding, say
from ...reports.text import count, one_line
from ..engine import Run
from ..lookup import Trial
from ..replaying import PENDING, Result, replay
from ..target import Target
from .front import err, out
from .progress import watching

_FEW = 10  # more failing cases than this are only counted, unless they are one defect's


def replay_on(target: Target, trials: list[Trial], verbose: bool) -> int:
    """The exit code."""
    results, name = dict.fromkeys(trials, Result("unchecked")), name_of(target.subject)  # as Ctrl-C leaves them
    with watching(err) as watch, Run(target) as run, run.interruptible():
        watch.announce(name, "replaying", count(len(trials), "case"))
        for done, (trial, result) in enumerate(replay(run, trials), 1):
            results[trial] = result
            if done < len(trials):
                watch.announce(name, "replaying", f"{done} of {count(len(trials), 'case')} done")
            elif done == len(trials) and PENDING in results.values():
                watch.announce(name, "sending the other requests that failed")
    _print_cases(results, verbose)
    for text in run.problems + run.notes:
        say(out, target.redact(text), "yellow")
    _print_defects(results)
    fates = Counter(result.fate for result in results.values())
    failing, passing, unchecked = fates["fails"] + fates["blocked"], fates["passes"], fates["unchecked"]
    say(out, f"{count(len(trials), 'case')}: {failing} failing, {passing} passing, {unchecked} not checked")
    return 1 if failing else 3 if unchecked else 0


def _print_cases(results: dict[Trial, Result], verbose: bool) -> None:
    """What still fails as it did is no news: of that, only the worst of a few is printed in full."""
    as_before = sum(result.as_before for result in results.values())
    is_few = verbose or as_before <= _FEW or len({trial.defect or trial.case.id for trial in results}) == 1
    worst = next((result for result in results.values() if result.fails and is_few), None)
    for trial, result in results.items():
        if result.as_before and not is_few:
            continue
        label = "FAILS" if result.fails else result.fate.upper()
        colour = "red" if result.fails else "green" if result.fate == "passes" else "yellow"
        say(out, f"{label}  {trial.case.id}" + (result.remark and f": {one_line(result.remark)}"), colour)
        if verbose or result is worst or isinstance(trial.case, HandWritten):
            for finding in result.findings:
                print_finding(out, finding)
    if not is_few:
        say(out, f"{count(as_before, 'case')} still fail as they did; --verbose prints them.", "dim")


def _print_defects(results: dict[Trial, Result]) -> None:
    sizes = Counter(trial.defect for trial in results if trial.defect)
    passing = Counter(trial.defect for trial, result in results.items() if trial.defect and result.fate == "passes")
    for defect, number in passing.items():
        if number == sizes[defect]:
            say(out, f"FIXED  {defect}", "bold green")
        else:
            say(out, f"IMPROVED  {defect}: {number} of its {sizes[defect]} cases pass", "bold yellow")
    if len(sizes) > 1:
        say(out, f"{count(len(sizes), 'defect')}: {sum(passing[id] == size for id, size in sizes.items())} fixed")
