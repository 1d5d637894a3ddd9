"""Simpler options of a read, and above all simpler projections."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ...reference.actions import ReadOptions
from ...reference.documents import Json, Path
from ...reference.expressions.projection import parse, render
from ...reference.expressions.syntax import PLACEHOLDER, BadExpression
from .containers import smaller


def simpler_options(options: ReadOptions) -> Iterator[ReadOptions]:
    yield ReadOptions(options.consistent)
    for name in ("consistent", "attributes", "expression", "names"):
        yield replace(options, **{name: None})
    yield from (replace(options, attributes=fewer) for fewer in smaller(options.attributes or []))
    yield from (replace(options, names=fewer) for fewer in smaller(options.names or {}))
    if options.expression is not None:
        for text in _simpler_expressions(options.expression, options.names or {}):
            used = {mark: name for mark, name in (options.names or {}).items() if mark in PLACEHOLDER.findall(text)}
            yield replace(options, expression=text, names=used or None)


def _simpler_expressions(expression: str, names: dict[str, str]) -> Iterator[str]:
    try:
        paths = list(parse(expression))
    except BadExpression:
        yield from (",".join(pieces).strip() for pieces in smaller(expression.split(",")) if pieces)
        return
    yield from (render(fewer) for fewer in smaller(paths) if fewer)
    yield from (render([*paths[:n], path[:-1], *paths[n + 1 :]]) for n, path in enumerate(paths) if path[1:])
    yield from (render([redirected({mark: name}, path) for path in paths]) for mark, name in names.items() if name)
    yield render(paths)


def selecting_others(steps: Mapping[Json, Json], options: ReadOptions) -> ReadOptions:
    """With other names and indexes in place of some."""
    attributes = options.attributes and [steps.get(name, name) for name in options.attributes]
    names = options.names and {mark: steps.get(name, name) for mark, name in options.names.items()}
    expression = options.expression
    if expression and options.paths and any(steps.keys() & path for path in parse(expression)):
        expression = render([redirected(steps, path) for path in parse(expression)])
    return ReadOptions(options.consistent, attributes, expression, names)


def redirected(steps: Mapping[Json, Json], path: Path) -> Path:
    return tuple(steps.get(step, step) for step in path)
