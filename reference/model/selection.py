"""How a read chooses attributes: AttributesToGet, or a ProjectionExpression with its placeholders."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from ..apis import MAX_NAME_BYTES
from ..documents import Object, Path
from ..projection import MAX_KNOWN_INDEX, PLACEHOLDER, BadProjection, parse
from ..sizes import utf8_length
from ..tables import Table
from .attributes import EMPTY_NAME, INVALID, LONG_NAME
from .batch import ENOUGH, Objection, Stage, tags
from .constraints import NOT_EMPTY, constraint

_NAMES = "ExpressionAttributeNames"
_MAX_PLACEHOLDER_BYTES = 255
_UNRECORDED_SPELLING = re.compile(r"[\t\r\n]| [.\[\]]|[.\[] |\[0\d")


def check_styles(entries: list[Object]) -> Iterator[Objection]:
    legacy = [entry for entry in entries if "AttributesToGet" in entry]
    if legacy and any("ProjectionExpression" in entry for entry in entries):
        message = (
            "Can not use both expression and non-expression parameters in the same request: "
            "Non-expression parameters: {AttributesToGet} Expression parameters: {ProjectionExpression}"
        )
        if any("ProjectionExpression" in entry for entry in legacy):
            yield Objection("get.mixed-styles", message)
        else:
            yield Objection("get.mixed-styles", message, traits=tags("across-tables"), wordings=("",))


def read_selection(entry: Object, label: str) -> tuple[list[Path] | None, list[Objection]]:
    """The selected paths, or None for the whole item."""
    expression: str | None = entry.get("ProjectionExpression")
    names: dict[str, str | None] | None = entry.get(_NAMES)
    objections = list(islice(_check_names(names, expression), ENOUGH)) if names is not None else []
    paths: list[Path] | None = None
    if expression is not None:
        try:
            paths = parse(expression, {placeholder: name or "" for placeholder, name in (names or {}).items()})
        except BadProjection as bad:
            objections.append(_bad_expression(bad))
        else:
            objections += _check_usage(expression, names or {}, paths)
    if "AttributesToGet" in entry:
        objections += islice(_check_attributes(entry["AttributesToGet"], label), ENOUGH)
        paths = paths or [(name,) for name in entry["AttributesToGet"]]
    return paths, objections


def check_paths(paths: Iterable[Path], table: Table) -> Iterator[Objection]:
    roles = {name: "IndexKey" for index in table.indexes for name, _ in index.key} | {n: "Key" for n, _ in table.key}
    for name, *rest in paths:
        if rest and name in roles:
            message = (
                "Key attributes must be scalars; list random access '[]' and map lookup '.' are not allowed: "
                f"{roles[name]}: {name}"
            )
            yield Objection("get.projection-into-key", message, Stage.KEYS).tagged("index" * (roles[name] != "Key"))


def _bad_expression(bad: BadProjection) -> Objection:
    # Which token, word or pair of paths is named is partly open, so the wording ends before it.
    wordings = (str(bad).partition(";")[0],)
    if bad.rule == "get.projection-reserved":
        wordings += ("Invalid ProjectionExpression: Syntax error",)
    return Objection(bad.rule, str(bad), traits=tags(bad.kind), wordings=wordings)


def _check_names(names: dict[str, str | None], expression: str | None) -> Iterator[Objection]:
    if expression is None:
        yield Objection("get.names-without-expression", f"{_NAMES} can only be specified when using expressions")
    elif not names:
        yield Objection("get.names-empty", f"{_NAMES} must not be empty")
    for placeholder, name in names.items():
        if not PLACEHOLDER.fullmatch(placeholder):
            yield Objection("get.names-bad-key", f'{_NAMES} contains invalid key: Syntax error; key: "{placeholder}"')
        elif len(placeholder) > _MAX_PLACEHOLDER_BYTES:
            problem = f"The expression attribute map contains a key that is too long; size of key: {len(placeholder)}"
            yield Objection("get.names-key-size", f"{_NAMES} contains invalid key: {problem}")
        elif not name:
            rule = "wire.null-name" if name is None else "get.empty-attribute-name"
            yield Objection(rule, f"{_NAMES} contains invalid value: {EMPTY_NAME} for key {placeholder}")
        elif utf8_length(name) > MAX_NAME_BYTES:
            yield Objection("get.name-size", f"{LONG_NAME} for key {placeholder}")


def _check_usage(expression: str, names: Iterable[str], paths: list[Path]) -> Iterator[Objection]:
    used = set(PLACEHOLDER.findall(expression))
    if unused := [
        placeholder for placeholder in names if placeholder not in used and PLACEHOLDER.fullmatch(placeholder)
    ]:
        problem = f"Value provided in {_NAMES} unused in expressions: keys: "
        yield Objection("get.names-unused", f"{problem}{{{', '.join(unused)}}}", wordings=(problem,))
    high = any(isinstance(step, int) and step > MAX_KNOWN_INDEX for path in paths for step in path)
    if high or _UNRECORDED_SPELLING.search(expression):
        yield Objection("get.projection-spacing", "Invalid ProjectionExpression: Syntax error;", certainty="unlikely")


def _check_attributes(names: list[str | None], label: str) -> Iterator[Objection]:
    if not names:
        subject = f"'[]' at 'requestItems.{label}.member.attributesToGet'"
        yield constraint("get.attributes-empty", subject, NOT_EMPTY, Stage.CONSTRAINTS)
    for name, count in Counter(names).items():
        if name is None:
            yield Objection("wire.null-attribute-name", EMPTY_NAME)
        elif not name:
            yield Objection("get.empty-attribute-name", EMPTY_NAME, traits=tags("attributes-to-get"))
        elif utf8_length(name) > MAX_NAME_BYTES:
            yield Objection("get.name-size", LONG_NAME, traits=tags("attributes-to-get"))
        elif count > 1:
            yield Objection("get.attributes-duplicate", f"{INVALID}Duplicate value in attribute name: {name}")
