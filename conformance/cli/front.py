"""What the commands that talk to a target have in common: the consoles, and targets from arguments."""

import os
import re
from pathlib import Path
from typing import Any

from ...reports.document import Report
from ...reports.files import BadInput
from ...reports.folder import read_report
from ...reports.render.terminal import Screen, say
from ..cases import check_case
from ..lookup import configured
from ..settings import Settings, check_scope, target_names
from ..target import Target
from .options import QUESTIONS

_HOST_AND_PORT = re.compile(r"[\w.-]+:\d+")

out, err = Screen(), Screen(stderr=True)


def warn(text: object) -> None:
    say(err, text, "yellow")


def target_of(settings: Settings) -> Target:
    """The target for these settings. If it is on AWS, this prints the run's budget as a warning."""
    target = Target(settings)
    if target.budget:
        warn(target.budget)
    return target


def subjects_of(texts: list[str], config: Path | None, flags: dict[str, Any]) -> dict[str, Target | Report]:
    """What is to be compared, by name. The first live target's settings decide what all are asked."""
    if len(texts) < 2:
        raise BadInput("a comparison needs at least two targets or reports")
    subjects: dict[str, Target | Report] = {}
    questions: dict[str, Any] = {}
    for text in texts:
        name, _, where = text.partition("=") if "=" in text and not Path(text).exists() else ("", "", text)
        if _means_report(where, config):
            subject = _saved(Path(where))
            name = name or (where if subject.target.name in subjects else subject.target.name)
        else:
            settings = configured(where, config, name=name or None, **flags | questions)
            questions = questions or settings.model_dump(include=set(QUESTIONS))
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
