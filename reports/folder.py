"""A report's folder. Files of an earlier run never pass for this one's, and files that are not ours are left alone."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path, PurePath

from ..reference.documents import Json, is_array, member
from .document import Report
from .files import BadInput, read_document, validated, write_atomically
from .junit import junit
from .markdown import markdown
from .pages import badge, html
from .text import pretty

SIGNATURE = "Made by dynacheck"
_RENDERINGS: dict[str, Callable[[Report, PurePath], str]] = {
    "report.html": html, "junit.xml": junit, "report.md": markdown, "badge.svg": badge,
}  # fmt: skip


def read_report(path: Path) -> Report:
    path = path / "report.json" if path.is_dir() else path
    return validated(Report, read_document(path), path)


def claim(folder: Path, names: Iterable[str]) -> None:
    """Make sure that these files can be written, and remove our earlier ones."""
    paths = [folder / name for name in names]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if foreign := [path for path in paths if path.exists() and not _is_ours(path)]:
            raise BadInput(f"{foreign[0]} was not written by dynacheck and would be overwritten; choose another --out")
        for path in paths:
            path.unlink(missing_ok=True)
    except OSError as error:
        raise BadInput(f"--out {folder}: {error.strerror}") from None


def clear(folder: Path) -> None:
    """Done before a run as well, so that one which is killed leaves no verdict behind."""
    earlier: list[Json] = []
    with suppress(BadInput):
        findings = member(read_document(folder / "report.json"), "findings")
        earlier = [member(finding, "case") for finding in findings] if is_array(findings) else []
    claim(folder, ["report.json", *_RENDERINGS])
    for path in (folder / "cases").glob("*.json"):
        if f"cases/{path.name}" in earlier:
            path.unlink()


def write_report(report: Report, folder: Path) -> None:
    renderings = {name: render(report, folder) for name, render in _RENDERINGS.items()}
    clear(folder)
    (folder / "cases").mkdir(exist_ok=True)
    write_atomically(folder / "report.json", json.dumps(report.model_dump(mode="json"), indent=1) + "\n")
    for case in (finding.scenario for finding in report.findings):
        write_atomically(folder / "cases" / case.filename, pretty(case.document(), brief=False) + "\n")
    for name, text in renderings.items():
        write_signed(folder / name, text)


def write_signed(path: Path, text: str) -> None:
    """HTML, XML, SVG and Markdown share this form of comment."""
    write_atomically(path, f"{text.rstrip()}\n\n<!-- {SIGNATURE} -->\n")


def _is_ours(path: Path) -> bool:
    if path.suffix != ".json":
        return SIGNATURE.encode() in path.read_bytes()[-100:]
    with suppress(BadInput):
        document = read_document(path)
        return (
            member(document, "format") is not None
            and member(document, "rules") is not None
            and member(document, "version") is not None
        )
    return False
