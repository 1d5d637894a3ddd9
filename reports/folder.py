"""A report's folder. Files of an earlier run never pass for this one's, and files that are not ours are left alone."""

import json
import os
import re
import secrets
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath

from ..reference.apis import APIS
from ..reference.documents import is_array, is_object, member
from .case import Case
from .document import Report
from .files import BadInput, read_document, resolved, validated, write_together
from .render.junit import junit
from .render.markdown import markdown
from .render.pages import badge, html
from .text import pretty

MARKER = "Made by dynacheck"
COMPARISON = "comparison.json"
_CASE_NAME = re.compile(rf"({'|'.join(APIS)})_[a-z0-9.-]+_[a-z0-9.-]+\.json")
_RENDERINGS: dict[str, Callable[[Report, PurePath], str]] = {
    "report.html": html, "junit.xml": junit, "report.md": markdown, "badge.svg": badge,
}  # fmt: skip
_REPORTS = ("report.json", *_RENDERINGS)
_ASIDE = ".dynacheck-previous-"  # before the names of the last report's files, while a run is under way


def read_report(path: Path) -> Report:
    path = path / "report.json" if path.is_dir() else path
    return validated(Report, read_document(path), path)


def compared_reports(path: Path) -> dict[str, Report]:
    """By their targets' names, if the path is a comparison or a folder with no other results than one."""
    if (path / COMPARISON).is_file() and not (path / "report.json").exists():
        path /= COMPARISON
    if path.name != COMPARISON:
        return {}
    targets = member(read_document(path), "targets")
    if not is_object(targets):
        raise BadInput(f"{path} is no comparison")
    return {name: validated(Report, report, path) for name, report in targets.items()}


def claim(folder: Path, names: Iterable[str]) -> None:
    """Make sure that these files can be written, and set our earlier ones aside.

    So a run that is killed leaves no verdict behind, and one that cannot write puts the earlier files back.
    """
    with _blaming(folder):
        for path in filter(Path.exists, _replaceable(folder, names)):
            path.replace(_aside(path))


def clear(folder: Path) -> None:
    """Claim the folder for a run's report."""
    _replaceable_cases(folder)
    claim(folder, _REPORTS)


def write_report(report: Report, folder: Path) -> None:
    cases = {one.scenario.filename: pretty(one.scenario.document(), brief=False) + "\n" for one in report.findings}
    earlier = _replaceable_cases(folder, cases)
    texts = {"report.json": json.dumps(report.model_dump(mode="json"), indent=1) + "\n"}
    texts |= {name: marked(render(report, folder)) for name, render in _RENDERINGS.items()}
    (folder / "cases").mkdir(exist_ok=True)
    swap_in(folder, texts, {folder / "cases" / name: text for name, text in cases.items()})
    for path in earlier:
        if path.name not in cases:
            path.unlink(missing_ok=True)


def swap_in(folder: Path, texts: Mapping[str, str], cases: Mapping[Path, str] | None = None) -> None:
    """The folder gets all the new files, or else keeps the earlier ones."""
    with _blaming(folder):
        paths = _replaceable(folder, texts)
    try:
        write_together({**{path: texts[path.name] for path in paths}, **(cases or {})})
    except OSError:
        for path in paths:
            if _aside(path).exists() and not path.exists():
                _aside(path).replace(path)
        raise
    for path in paths:
        _aside(path).unlink(missing_ok=True)


def write_results(write: Callable[[Path], None], folder: Path, warn: Callable[[str], object]) -> Path | None:
    """Where they went, if anywhere: into a new subfolder if a file of the user's has got in the way during the run."""
    try:
        try:
            write(folder)
        except BadInput as problem:
            folder /= f"run-{secrets.token_hex(4)}"
            write(folder)
            warn(f"{problem}. The results are in {folder} instead.")
    except (OSError, BadInput) as problem:
        warn(f"{problem}. These results are not saved, and the earlier ones are kept.")
        return None
    return folder


def marked(text: str) -> str:
    """HTML, XML, SVG and Markdown share this form of comment."""
    return f"{text.rstrip()}\n\n<!-- {MARKER} -->\n"


def _aside(path: Path) -> Path:
    return path.with_name(_ASIDE + path.name)


@contextmanager
def _blaming(folder: Path) -> Generator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"--out {folder}: {error.strerror}") from None


def _require_folder(path: Path) -> None:
    if not resolved(path).is_dir():
        raise BadInput(f"{path} is not a folder; move it, or choose another --out")
    if not os.access(path, os.W_OK | os.X_OK):
        raise BadInput(f"{path} cannot be written; choose another --out")


def _replaceable(folder: Path, names: Iterable[str]) -> list[Path]:
    if not os.path.lexists(folder):
        folder.mkdir(parents=True, exist_ok=True)
    _require_folder(folder)
    paths = [folder / name for name in names]
    if foreign := [path for path in paths if os.path.lexists(path) and not _is_ours(path)]:
        raise BadInput(f"{foreign[0]} was not written by dynacheck and would be overwritten; choose another --out")
    return paths


def _replaceable_cases(folder: Path, new: Iterable[str] = ()) -> set[Path]:
    """Before a run nobody knows what it will find, so a file is in the way if any finding could have its name."""
    cases = folder / "cases"
    with _blaming(folder):
        report, *_ = _replaceable(folder, _REPORTS)
        if not os.path.lexists(cases):
            return set()
        _require_folder(cases)
        earlier = _untouched_cases(report, cases) | _untouched_cases(_aside(report), cases)
        names = {*new, *(name for name in os.listdir(cases) if _CASE_NAME.fullmatch(name))}
    if foreign := sorted(path for path in {cases / name for name in names} - earlier if os.path.lexists(path)):
        raise BadInput(
            f"{foreign[0]} was edited or is no case of the last report, and could be overwritten; "
            "move it, or choose another --out"
        )
    return earlier


def _untouched_cases(report: Path, cases: Path) -> set[Path]:
    """Those of the report that still say what they did when they were written."""
    untouched: set[Path] = set()
    with suppress(BadInput):
        findings = member(read_document(report), "findings")
        for finding in findings if is_array(findings) else []:
            case = validated(Case, member(finding, "scenario"), report)
            path = cases / case.filename
            with suppress(BadInput):
                if _is_plain_file(path) and validated(Case, read_document(path), path) == case:
                    untouched.add(path)
    return untouched


def _is_plain_file(path: Path) -> bool:
    """dynacheck makes no symlinks, so one is the user's wherever it leads."""
    return path.is_file() and not path.is_symlink()


def _is_ours(path: Path) -> bool:
    if not _is_plain_file(path):
        return False
    if path.suffix != ".json":
        return MARKER.encode() in path.read_bytes()[-100:]
    with suppress(BadInput):
        document = read_document(path)
        return all(member(document, name) is not None for name in ("format", "rules", "version"))
    return False
