"""Simpler searches. For the edits that change a name or a value everywhere, a search's parts pose as actions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from ...reference.actions import Action, Check, Get, ReadOptions
from ...reference.expressions.render import Printer
from ...reference.expressions.trees import Node, at, node
from ...reference.operations.searches import Search
from ...reference.operations.searches.search import tests_in
from .actions import simpler_actions
from .containers import smaller, with_one_changed

_OPTIONAL = ("filter", "projection", "select", "start", "limit", "forward", "index")
_STRICT = {"<=": "<", ">=": ">"}


@dataclass(frozen=True)
class KeyCondition(Check):
    """Its attributes are the start key, and its constants are values of keys."""


def parts_of(search: Search) -> tuple[Action, Action, Action]:
    printer = Printer()
    projection = ", ".join(map(printer.path, search.projection or ()))
    return (
        KeyCondition(search.table, search.start or {}, condition=search.key_condition, spelling=search.spelling),
        Check(search.table, {}, condition=search.filter),
        Get(search.table, {}, ReadOptions(search.consistent, None, projection or None, printer.names or None)),
    )


def with_parts(change: Callable[[Action], Action], search: Search) -> Search:
    keys, filter, read = map(change, parts_of(search))
    assert isinstance(read, Get)
    paths, is_global = read.options.paths, search.source and not search.source.local
    return replace(
        search,
        searched=(keys.table,),
        key_condition=keys.condition,
        start=keys.attributes or search.start,
        spelling=keys.spelling,
        filter=filter.condition,
        projection=tuple(paths) if paths else search.projection,
        consistent=search.consistent if is_global else read.options.consistent or search.consistent,
    )


def simpler_searches(search: Search) -> Iterator[Search]:
    yield replace(search, options={}, spelling=frozenset(), filter=None, projection=None, select=None)
    yield from (replace(search, **{name: None}) for name in _OPTIONAL)
    yield replace(search, projection=None, select=None)
    yield replace(search, segment=None, segments=None)
    yield replace(search, consistent=True)  # an eventually consistent read has more that can be wrong
    yield from (
        replace(search, limit=limit) for limit in (1, 2, (search.limit or 0) // 2) if 0 < limit < (search.limit or 0)
    )
    yield from (replace(search, segments=total) for total in (1, 2) if total < (search.segments or 0))
    yield from (replace(search, spelling=frozenset(fewer)) for fewer in [(), *smaller(sorted(search.spelling))])
    paths = list(search.projection or ())
    for own in [*smaller(paths), *with_one_changed(paths, lambda path: iter([path[:-1]] if path[1:] else []))]:
        yield replace(search, projection=tuple(own) or None)
    if search.key_condition:
        yield from (replace(search, key_condition=tree) for tree in _simpler_key_conditions(search.key_condition))
    if search.filter:
        yield from (replace(search, filter=one.condition) for one in simpler_actions(parts_of(search)[1]))
        yield from (
            replace(search, filter=node(test, at("v"))) for test in ("attribute_exists", "attribute_not_exists")
        )


def _simpler_key_conditions(tree: Node) -> Iterator[Node]:
    """One test alone, all in their plainest spelling, or without their bounds."""
    yield from (tests := tests_in(tree))
    yield from (one for one in tree.operands if isinstance(one, Node))
    if tests[1:]:
        yield node("AND", *sorted(tests, key=lambda test: test.operator != "="))
        yield node("AND", *(node(_STRICT.get(test.operator, test.operator), *test.operands) for test in tests))
