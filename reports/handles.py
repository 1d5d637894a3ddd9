"""A finding's id as a handle: which findings a text means, and the commands that take one."""

import shlex
from fnmatch import fnmatchcase
from pathlib import PurePath

from .document import Finding, Report

DEFAULT_FOLDER = "dynacheck-report"


def findings_for(glob: str, report: Report) -> list[Finding]:
    """The glob is for ids or for rules, with or without their API."""

    def names(finding: Finding) -> list[str]:
        return [finding.id, finding.id.partition("/")[2], finding.rule, f"{finding.api}/{finding.rule}"]

    return [finding for finding in report.findings if any(fnmatchcase(name, glob) for name in names(finding))]


def without_variant(text: str) -> str:
    """Of a finding's id, with or without its API, the part that names its rule. Any other text stays as it is."""
    head, _, _ = text.rpartition("/")
    return head if "." in head else text  # a rule has a dot in it, and an API has none


def replay_command(report: Report, finding: Finding, folder: PurePath) -> str:
    target, *flags = report.target.shorthand or report.target.arguments
    return _command(["replay", target, finding.id, *flags], folder)


def export_command(finding: Finding, folder: PurePath, *flags: str) -> str:
    return _command(["export", finding.id, *flags], folder)


def show_command(folder: PurePath) -> str:
    return _command(["show", "ID"], folder)


def _command(words: list[str], folder: PurePath) -> str:
    where = [] if folder == PurePath(DEFAULT_FOLDER) else ["--report", str(folder)]
    return shlex.join(["dynacheck", *words, *where])
