"""An id as a handle: what kind a text is, and the commands that take one."""

import os
import re
import shlex
from itertools import pairwise
from pathlib import PurePath

from .document import Report

DEFAULT_FOLDER = "dynacheck-report"
_TAKING_A_PATH = ("--config", "--ca-bundle")


def may_name_defect(text: str) -> bool:
    """Every other id has a dot in it."""
    return bool(re.fullmatch("[a-z0-9-]+", text))


def without_variant(text: str) -> str:
    """Of a finding's id, with or without its API, the part that names its rule. Any other text stays as it is."""
    head, _, _ = text.rpartition("/")
    return head if "." in head else text  # a rule has a dot in it, and an API has none


def portable(path: PurePath | str) -> PurePath:
    """Reports are passed on, so their commands name files from the working directory."""
    return PurePath(os.path.relpath(path))


def replay_command(report: Report, id: str, folder: PurePath) -> str:
    words = report.target.shorthand or report.target.arguments
    flags = [str(portable(word)) if word and flag in _TAKING_A_PATH else word for flag, word in pairwise(words)]
    return command(folder, "replay", words[0], id, *flags)


def how_to_show(folder: PurePath) -> str:
    return f"`{command(folder, 'show', 'ID')}` prints a defect with all its findings."


def command(folder: PurePath, *words: str) -> str:
    """One that looks its ids up in the report in this folder."""
    where = [] if portable(folder) == PurePath(DEFAULT_FOLDER) else ["--report", str(folder)]
    return shlex.join(["dynacheck", *words, *where])
