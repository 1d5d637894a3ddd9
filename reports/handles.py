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
    return _command(["replay", words[0], id, *flags], folder)


def export_command(id: str, folder: PurePath, *flags: str) -> str:
    return _command(["export", id, *flags], folder)


def show_command(folder: PurePath, argument: str = "ID") -> str:
    return _command(["show", argument], folder)


def _command(words: list[str], folder: PurePath) -> str:
    where = [] if portable(folder) == PurePath(DEFAULT_FOLDER) else ["--report", str(folder)]
    return shlex.join(["dynacheck", *words, *where])
