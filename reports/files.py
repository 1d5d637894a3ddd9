"""Reading and writing the files that users keep."""

import errno
import os
import secrets
import shutil
from collections.abc import Callable, Generator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from ..reference.apis import MB
from ..reference.documents import Json, load, member

Format = Literal[1, 2, 3, 4]
FORMAT = 4
MAX_FILE_BYTES = 32 * MB


class BadInput(Exception):
    """Something that the user gave is wrong. The message names the cause."""


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid")


R = TypeVar("R", bound=BaseModel)


def read_document(path: Path, parse: Callable[[str], Json] = load) -> Json:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise ValueError(f"it is larger than {MAX_FILE_BYTES // MB} MiB")
        return parse(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise BadInput(f"{path}: it is not UTF-8; save it in that encoding") from None
    except RecursionError:
        raise BadInput(f"{path}: it is nested too deeply") from None
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise BadInput(f"{path}: {error}") from None


def validated(kind: type[R], document: Json, source: object) -> R:
    found = member(document, "format")
    if isinstance(found, int) and found > FORMAT:
        raise BadInput(
            f"{source}: format {found} is newer than format {FORMAT}, which this dynacheck reads; upgrade it"
        )
    try:
        return kind.model_validate(document)
    except ValidationError as error:
        problems = "; ".join(map(_describe, error.errors()[:3]))
        raise BadInput(f"{source} is not valid: {problems}") from None


def _describe(problem: Mapping[str, Json]) -> str:
    place = ".".join(map(str, problem["loc"])) or "the whole"
    return f"{place[:200]}: {'unknown key' if problem['type'] == 'extra_forbidden' else problem['msg']}"


def resolved(path: Path) -> Path:
    """Where symlinks lead. It need not exist."""
    try:
        path.stat()
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise BadInput(f"{path}: {error.strerror}") from None
    return Path(os.path.realpath(path))


def write_together(texts: Mapping[Path, str]) -> None:
    """Write all aside, then swap them in, so that a full disk or a kill leaves no half file. Each keeps its mode."""
    drafts: dict[Path, Path] = {}
    try:
        for path, text in texts.items():
            drafts[path] = resolved(path).with_name(f".dynacheck-{secrets.token_hex(8)}")
            with _naming(path):
                _draft(drafts[path], text, like=path)
        for path, draft in drafts.items():
            with _naming(path):
                draft.replace(resolved(path))
    finally:
        for draft in filter(os.path.lexists, drafts.values()):
            draft.unlink()


def write_new(texts: Mapping[Path, str]) -> None:
    """Writes none if one would replace other content, or cannot be written."""
    try:
        for path, text in texts.items():
            if resolved(path).exists() and (not path.is_file() or path.read_bytes() != _encoded(text)):
                raise BadInput(f"{path} exists and would be overwritten")
        write_together(texts)
    except OSError as error:
        raise BadInput(str(error)) from None


def _draft(draft: Path, text: str, like: Path) -> None:
    draft.parent.mkdir(parents=True, exist_ok=True)
    with draft.open("xb") as file:
        if like.exists():
            shutil.copymode(like, draft)  # first, so that a private file's text is never open to others
        file.write(_encoded(text))


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


@contextmanager
def _naming(path: Path) -> Generator[None]:
    """The system's own error names the draft, or no file at all."""
    try:
        yield
    except OSError as error:
        raise OSError(f"{path} could not be written: {error.strerror}") from None
