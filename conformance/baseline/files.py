"""Reading and writing a baseline's two files."""

import fcntl
import os
import re
import tomllib
from collections.abc import Callable, Generator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import TypeVar

from ...reference.documents import Json, is_object
from ...reports.files import BadInput, read_document, resolved, validated, write_together
from ..cases import check_case
from .listing import Listing, listing_text
from .model import Baseline
from .record import Recorded, parse_record, record_text

T = TypeVar("T")

# Git's conflict markers.
_MARKER = re.compile(r"^(<{7}|>{7}|={7}\r?$)", re.MULTILINE)
_CONFLICT = re.compile(
    r"^<{7}[^\n]*\n(?P<ours>.*?)(^\|{7}.*?)?^={7}\r?\n(?P<theirs>.*?)^>{7}[^\n]*\n?", re.MULTILINE | re.DOTALL
)
_ANEW = "Restore it from version control, or record everything anew with --update-baseline --accept-regressions"


class _Conflict(BadInput):
    pass


def record_path(path: Path) -> Path:
    path = resolved(path) if path.is_symlink() else path
    return path.with_name(f"{path.name.removesuffix('.toml')}.record")


def load_baseline(path: Path | None, repair: bool = False, anew: bool = False) -> Baseline:
    """With `repair`, both sides of a merge conflict are taken. With `anew`, a damaged record is done without."""
    if not path:
        return Baseline()
    if not resolved(path).exists():
        raise BadInput(f"{path}: there is no such baseline; `dynacheck run --update-baseline` makes it")
    sides = [_baseline(document, path, repair, anew) for document in _read(path, tomllib.loads, repair)]
    baseline = reduce(Baseline.merged, sides)
    for id, known in baseline.known.items():
        check_case(known.case, f"{path}: the case of {id}")
        if known.case.id != id:
            raise BadInput(f"{path}: the entry {id} holds the case of {known.case.id}")
    return baseline


def write_baseline(baseline: Baseline, path: Path) -> None:
    write_together({record_path(path): record_text(baseline), path: listing_text(baseline)})


def _read(path: Path, parse: Callable[[str], T], repair: bool) -> list[T]:
    """The file, or each side of it if it has a merge conflict."""

    def parse_sides(text: str) -> list[T]:
        if not _MARKER.search(text):
            return [parse(text)]
        if not repair:
            raise _Conflict(f"{path}: it has git's conflict markers; `dynacheck run --update-baseline` repairs it")
        return [parse(_CONFLICT.sub(rf"\g<{side}>", text)) for side in ("ours", "theirs")]

    return read_document(path, parse_sides)


def _baseline(document: Json, path: Path, repair: bool, anew: bool) -> Baseline:
    if document.get("format") in (1, 2, 3):  # all was in one file
        return validated(Baseline, document, path)
    listing = validated(Listing, document, path)
    try:
        return _joined(listing, _recorded(record_path(path), repair), record_path(path), strict=not repair)
    except _Conflict:
        raise
    except BadInput as problem:
        if anew:
            return _joined(listing, Recorded(), path, strict=False)
        raise BadInput(f"{problem}. {_ANEW}") from None


def _recorded(path: Path, repair: bool) -> Recorded:
    if not resolved(path).exists():
        raise BadInput(f"{path}: the baseline's record is missing")
    sides = _read(path, str, repair)
    try:
        recorded = parse_record("\n".join(sides))
    except (ValueError, RecursionError) as problem:
        raise BadInput(f"{path} is damaged: {problem}") from None
    if len(sides) == 1 and not recorded.is_whole:
        raise BadInput(f"{path} is damaged: it does not end with the checksum of its requests")
    return recorded


def _joined(listing: Listing, recorded: Recorded, source: Path, strict: bool) -> Baseline:
    """The listing says which findings are known. What the record has of others counts as tolerated."""
    known, reasons = dict[str, Json](), dict[str, str]()
    failures, tolerated = recorded.probes["fails"], recorded.probes["tolerated"]
    for defect, listed in listing.defects.items():
        for id in listed.findings:
            reasons[id] = listed.reason
            if is_object(shown := recorded.findings.get(id)):
                known[id] = shown | {
                    "defect": "" if defect == id else defect,
                    "reason": listed.reason,
                    "intermittent": listed.is_intermittent(id),
                    "failures": failures.pop(id, ()),
                }
            elif strict:
                raise BadInput(f"{source} lacks the case of {id}")
    for id, orphans in failures.items():
        tolerated.setdefault(id.partition("/")[0], set()).update(orphans)
    baseline = listing.model_dump(include={"format", "version", "hypothesis", "operations"}) | {
        "titles": {id: listed.title for id, listed in listing.defects.items()},
        "known": known,
        "stray_reasons": {id: reason for id, reason in reasons.items() if id not in known},
        "asked": recorded.probes["asked"],
        "gaps": recorded.probes["gap"],
        "tolerated": tolerated,
    }
    return validated(Baseline, baseline, source)


@contextmanager
def locked(path: Path) -> Generator[None]:
    """Keep other updates out. It locks the folder, since an update replaces the files themselves."""
    folder = resolved(path).parent
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
