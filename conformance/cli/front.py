"""What the commands that talk to a target have in common: settings from flags, signals, and progress."""

import os
import re
from collections.abc import Callable, Generator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich.text import Text

from ...reports.document import Report
from ...reports.files import BadInput
from ...reports.folder import read_report
from ...reports.render.summary import sentence
from ...reports.render.terminal import Screen, say
from ...reports.text import count, one_line
from ..cases import check_case
from ..engine.run import Progress
from ..lookup import configured
from ..settings import Settings, check_scope, target_names
from ..signals import interrupting
from ..target import Target

_QUESTIONS = {"api", "effort", "phase", "seed", "operation", "rule", "skip", "strict"}
_SUSPICIONS_SHOWN = 5
_HOST_AND_PORT = re.compile(r"[\w.-]+:\d+")

out, err = Screen(highlight=False), Screen(highlight=False, stderr=True)


def warn(text: object) -> None:
    say(err, text, "yellow")


def _flags_of(arguments: Mapping[str, Any]) -> dict[str, Any]:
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


def settings_of(name: str, arguments: Mapping[str, Any], /, **overrides: Any) -> Settings:
    return configured(name, arguments.get("config"), **_flags_of(arguments) | overrides)


def target_of(settings: Settings) -> Target:
    """The target for these settings. If it is on AWS, this prints the run's budget as a warning."""
    target = Target(settings)
    if target.budget:
        warn(target.budget)
    return target


def subjects_of(texts: list[str], arguments: Mapping[str, Any]) -> dict[str, Target | Report]:
    """What is to be compared, by name. The first live target's settings decide what all are asked."""
    if len(texts) < 2:
        raise BadInput("a comparison needs at least two targets or reports")
    subjects: dict[str, Target | Report] = {}
    questions: dict[str, Any] = {}
    for text in texts:
        name, _, where = text.partition("=") if "=" in text and not Path(text).exists() else ("", "", text)
        if _means_report(where, arguments.get("config")):
            subject = _saved(Path(where))
            name = name or (where if subject.target.name in subjects else subject.target.name)
        else:
            settings = settings_of(where, arguments, name=name or None, **questions)
            questions = questions or settings.model_dump(include=_QUESTIONS)
            settings.phase = questions["phase"]  # even None, which as a flag would leave the target's own
            check_scope(settings)
            subject = target_of(settings)
        name = name or where
        subjects[f"{name} ({len(subjects) + 1})" if name in subjects else name] = subject
    return subjects


def _means_report(text: str, config: Path | None) -> bool:
    """Whether the argument names a saved report. A target's name wins over a folder of old results with that name."""
    holds_report = os.path.isfile(os.path.join(text, "report.json"))
    if not (holds_report or text.endswith(".json")):
        return False
    if text not in target_names(config) and not _HOST_AND_PORT.fullmatch(text):
        return True
    if holds_report:
        warn(f"{text} is taken for the target. For the report in the folder of that name, write ./{text}")
    return False


def _saved(path: Path) -> Report:
    report = read_report(path)
    for finding in report.findings:
        check_case(finding.scenario, path)  # live targets will be sent it
    return report


@contextmanager
def watching() -> Generator[Callable[[Progress], None]]:
    """Shows progress, and turns signals into KeyboardInterrupt."""
    activity, seen = "", list[str]()
    with interrupting(), err.status("starting", spinner="line", refresh_per_second=5) as status:

        def show(progress: Progress) -> None:
            nonlocal activity
            if err.is_terminal:
                status.update(Text(_status(progress)))
            elif progress.activity != activity:
                say(err, _status(progress))
            activity = progress.activity
            for summary in progress.suspected[len(seen) : _SUSPICIONS_SHOWN]:
                seen.append(summary)
                say(err, one_line(f"Seen: {summary}", err.width - 2), "yellow")

        yield show


def _status(progress: Progress) -> str:
    part = f"{progress.done} of {progress.total} parts done, " if progress.done < progress.total > 1 else ""
    api, _, activity = progress.activity.rpartition(": ")
    where = f" in API {api}" if api else ""
    return one_line(f"{sentence(activity)}{where} ({part}{count(progress.judged_requests, 'request')} judged so far)")
