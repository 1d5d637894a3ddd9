"""How a read chooses attributes: AttributesToGet, or a ProjectionExpression with its placeholders."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from ..actions import ReadOptions, TableRef
from ..apis import MAX_NAME_BYTES
from ..documents import Path
from ..expressions.doubts import is_open_refusal
from ..expressions.projection import MAX_KNOWN_INDEX, parse, resolve
from ..expressions.syntax import MAX_PLACEHOLDER_BYTES, PLACEHOLDER, BadExpression
from ..items.sizes import utf8_length
from ..tables import Table
from .attributes import EMPTY_NAME, INVALID, LONG_NAME
from .constraints import NOT_EMPTY, constraint
from .objections import ENOUGH, Objection, Stage, in_own_words
from .traits import tags

NAMES, VALUES = "ExpressionAttributeNames", "ExpressionAttributeValues"
MIXED = "Can not use both expression and non-expression parameters in the same request: "
# A projection has rules of its own for what every expression is held to.
_OWN_RULES = {
    "item.expression-empty": "get.projection-empty",
    "item.expression-size": "get.projection-size",
    "item.path-index": "get.projection-index-range",
    "item.path-depth": "get.projection-depth",
    "item.reserved-word": "get.projection-reserved",
    "item.placeholder-undefined": "get.names-undefined",
    "update.overlap": "get.projection-overlap",
    "update.conflict": "get.projection-conflict",
}
_UNRECORDED_SPELLING = re.compile(r"[\t\r\n]| [.\[\]]|[.\[] |\[0\d")


def mixed_styles(legacy: Iterable[str], modern: Iterable[str]) -> str:
    return f"{MIXED}Non-expression parameters: {{{', '.join(legacy)}}} Expression parameters: {{{', '.join(modern)}}}"


def unused(rule: str, member: str, marks: Iterable[str]) -> Objection:
    problem = f"Value provided in {member} unused in expressions: keys: "
    return Objection(rule, f"{problem}{{{', '.join(marks)}}}", wordings=(problem,))


def check_styles(all_options: list[ReadOptions]) -> Iterator[Objection]:
    legacy = [options for options in all_options if options.attributes is not None]
    if legacy and any(options.expression is not None for options in all_options):
        message = mixed_styles(["AttributesToGet"], ["ProjectionExpression"])
        if any(options.expression is not None for options in legacy):
            yield Objection("get.mixed-styles", message)
        else:
            yield Objection("get.mixed-styles", message, traits=tags("across-tables"), wordings=("",))


def check_selection(options: ReadOptions, table: TableRef, member: str) -> Iterator[Objection]:
    """`member` is where the request has AttributesToGet, as AWS's messages call it."""
    if options.names is not None:
        yield from islice(check_names(options.names, options.expression), ENOUGH)
    if options.expression is not None:
        try:
            paths = resolve(parse(options.expression), options.names or {})
        except BadExpression as bad:
            is_open = is_open_refusal(bad, "projection", options.expression)
            rule = "get.projection-spacing" if is_open else _OWN_RULES.get(bad.rule, bad.rule)
            yield objection_to(bad, "ProjectionExpression", rule)
        else:
            yield from _check_usage(options.expression, options.names or {}, paths)
            yield from check_paths(paths, table.definition)
    if options.attributes is not None:
        yield from islice(_check_attributes(options.attributes, member), ENOUGH)


def check_paths(paths: Iterable[Path], table: Table) -> Iterator[Objection]:
    roles = {name: "IndexKey" for index in table.indexes for name, _ in index.key} | {n: "Key" for n, _ in table.key}
    for name, *rest in paths:
        if rest and name in roles:
            problem = "Key attributes must be scalars; list random access '[]' and map lookup '.' are not allowed"
            traits = tags("" if roles[name] == "Key" else "index")
            yield Objection("get.projection-into-key", f"{problem}: {roles[name]}: {name}", Stage.KEYS, traits=traits)


def objection_to(bad: BadExpression, member: str, rule: str) -> Objection:
    # Which token, word or pair of paths is named is partly open, so the wording ends before it.
    message = f"Invalid {member}: {bad}"
    wordings = (message.partition(";")[0],)
    if bad.rule == "item.reserved-word":
        wordings += (f"Invalid {member}: Syntax error",)
    return in_own_words(Objection(rule, message, traits=tags(bad.kind), wordings=wordings))


def check_names(names: Mapping[str, str | None], expression: str | None) -> Iterator[Objection]:
    if expression is None:
        yield Objection("get.names-without-expression", f"{NAMES} can only be specified when using expressions")
    elif not names:
        yield Objection("get.names-empty", f"{NAMES} must not be empty")
    for placeholder, name in names.items():
        if not PLACEHOLDER.fullmatch(placeholder):
            yield Objection("get.names-bad-key", f'{NAMES} contains invalid key: Syntax error; key: "{placeholder}"')
        elif len(placeholder) > MAX_PLACEHOLDER_BYTES:
            problem = f"The expression attribute map contains a key that is too long; size of key: {len(placeholder)}"
            yield Objection("get.names-key-size", f"{NAMES} contains invalid key: {problem}")
        elif not name:
            rule = "wire.null-name" if name is None else "get.empty-attribute-name"
            yield Objection(rule, f"{NAMES} contains invalid value: {EMPTY_NAME} for key {placeholder}")
        elif utf8_length(name) > MAX_NAME_BYTES:
            yield Objection("get.name-size", f"{LONG_NAME} for key {placeholder}")


def _check_usage(expression: str, names: Iterable[str], paths: list[Path]) -> Iterator[Objection]:
    used = set(PLACEHOLDER.findall(expression))
    if idle := [mark for mark in names if mark not in used and PLACEHOLDER.fullmatch(mark)]:
        yield unused("get.names-unused", NAMES, idle)
    high = any(isinstance(step, int) and step > MAX_KNOWN_INDEX for path in paths for step in path)
    if high or _UNRECORDED_SPELLING.search(expression):
        yield Objection("get.projection-spacing", "Invalid ProjectionExpression: Syntax error;", certainty="unlikely")


def _check_attributes(names: Sequence[str | None], member: str) -> Iterator[Objection]:
    if not names:
        yield constraint("get.attributes-empty", f"'[]' at '{member}'", NOT_EMPTY, Stage.CONSTRAINTS)
    for name, count in Counter(names).items():
        if name is None:
            yield Objection("wire.null-attribute-name", EMPTY_NAME)
        elif not name:
            yield Objection("get.empty-attribute-name", EMPTY_NAME, traits=tags("attributes-to-get"))
        elif utf8_length(name) > MAX_NAME_BYTES:
            yield Objection("get.name-size", LONG_NAME, traits=tags("attributes-to-get"))
        elif count > 1:
            yield Objection("get.attributes-duplicate", f"{INVALID}Duplicate value in attribute name: {name}")
