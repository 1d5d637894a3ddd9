"""Values and items in a few characters, and the place in which two documents differ."""

import json
import re
from base64 import b64decode
from contextlib import suppress

from ....reference.documents import Json, Path, children, fingerprint, is_array, is_object
from ....reference.items.sizes import scalar_bytes, utf8_length
from ....reference.items.values import SETS, canonical, unwrap

_LONGEST_TEXT, _LONGEST_BINARY, _MOST_ELEMENTS, _MOST_LEVELS = 36, 8, 4, 4
_MOST_READ = 10_000
_REPEATED = re.compile(r"(\D.{0,15}?)\1{4,}", re.DOTALL)
_LONG_NUMBER = re.compile(r"[0-9][0-9.]{23,}")


def literal(document: Json) -> str:
    """Much as PartiQL writes it. What is no attribute value keeps its JSON form."""
    if (levels := _levels(document)) > _MOST_LEVELS:
        return f"({levels} levels deep)"
    document = _content(document)
    if is_value(document):
        return _scalar(*unwrap(document))
    if is_object(document):
        return _listed("{{{}}}", [f"{name_of(name)}: {literal(value)}" for name, value in document.items()])
    if is_array(document):
        return _listed("[{}]", list(map(literal, document)))
    return quoted(document) if isinstance(document, str) else json.dumps(document).removesuffix(".0")


def quoted(text: str) -> str:
    if len(text) > _LONGEST_TEXT:
        return f'{json.dumps(text[:6], ensure_ascii=False)[:-1]}…" ({utf8_length(text):,} bytes)'
    return json.dumps(text, ensure_ascii=False)


def name_of(name: str) -> str:
    return name if name.isidentifier() and name.isascii() and len(name) <= _LONGEST_TEXT else quoted(name)


def path_of(path: Path) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{name_of(step)}" for step in path).lstrip(".")


def abridged(text: str) -> str:
    """Without the middle of its long numbers, and without the rest of what repeats itself."""
    short = _LONG_NUMBER.sub(
        lambda n: f"{n[0][:3]}…{n[0][-3:]}({len(n[0].replace('.', '')):,} digits)", text[:_MOST_READ]
    )
    return _REPEATED.sub(r"\1\1…", short).replace("……", "…")


def is_value(document: Json) -> bool:
    with suppress(ValueError):
        return bool(canonical(document))
    return False


def difference(right: Json, found: Json, path: Path = ()) -> tuple[Path, Json, Json]:
    """The first path at which they differ, and what each has there. None stands for absence."""
    one, other = _content(right), _content(found)
    if is_object(one) and is_object(other) and not (is_value(one) or is_value(other)):
        for name in [*sorted(one), *sorted(other)]:
            if _meaning(one.get(name)) != _meaning(other.get(name)):
                return difference(one.get(name), other.get(name), (*path, name))
    elif is_array(one) and is_array(other) and len(one) == len(other):
        wrong = [at for at in range(len(one)) if _meaning(one[at]) != _meaning(other[at])]
        if len(wrong) == 1:
            return difference(one[wrong[0]], other[wrong[0]], (*path, wrong[0]))
    return path, right, found


def unmatched(some: list[Json], others: list[Json]) -> list[Json]:
    """Those of `some` that have no equal among `others`."""
    known = set(map(_meaning, others))
    return [one for one in some if _meaning(one) not in known]


def _meaning(document: Json) -> str:
    """Equal for values or items that differ only in the order of their sets and the spelling of their numbers."""
    either = (one for one in (document, {"M": document}) if is_value(one))
    return fingerprint(next(map(canonical, either), document))


def _content(document: Json) -> Json:
    """Of a list or a map. Anything else stays as it is."""
    for kind, is_its_form in (("L", is_array), ("M", is_object)):
        if is_object(document) and len(document) == 1 and is_its_form(document.get(kind)):
            return document[kind]
    return document


def _levels(document: Json) -> int:
    levels, level = 0, [document]
    while level:
        contents = (content for content in map(_content, level) if not _is_leaf(content))
        levels, level = levels + 1, [child for content in contents for child in children(content)]
    return levels


def _is_leaf(document: Json) -> bool:
    return is_object(document) and len(document) == 1 and not is_object(children(document)[0]) and is_value(document)


def _scalar(kind: str, content: Json) -> str:
    if kind in SETS and content:
        return _listed("<<{}>>", [_scalar(SETS[kind], one) for one in content])
    if kind == "B" and content:
        size = scalar_bytes(kind, content)
        return f"0x{b64decode(content).hex()}" if size <= _LONGEST_BINARY else f"(binary of {size:,} bytes)"
    if kind == "N":
        return abridged(content)
    if kind == "NULL" and content:
        return "NULL"
    return literal(content) if kind in ("S", "BOOL") else f"{{{kind}: {literal(content)}}}"


def _listed(form: str, parts: list[str]) -> str:
    return form.format(", ".join(parts if len(parts) <= _MOST_ELEMENTS else [*parts[:2], f"… {len(parts):,} in all"]))
