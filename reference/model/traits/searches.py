"""What sets a Query or a Scan apart from a consistent read of a whole partition, or of a whole table."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from ...actions import Check, TableRef
from ...expressions.render import SPELLINGS
from ...expressions.trees import PARENTHESES, Constant, Node, constants_in, nodes, paths_in
from ...items.sizes import scalar_bytes
from ...items.values import Item, canonical, unwrap
from ...tables import Contents
from .. import traits
from . import Kind, Trait, tags
from .actions import path_traits
from .expressions import expression_traits
from .values import value_traits

if TYPE_CHECKING:
    from ...operations.searches import Search

OF_STARTS = ("start-key", "absent-start")
LIMIT = Trait("limit", "query.limit", Kind.CIRCUMSTANCE)
RESUMED = Trait("resumed", "query.resume", Kind.KEYS, ("start-key",))
TIES = Trait("ties", "query.tie-stable", Kind.LIMIT, OF_STARTS)
WRITTEN_BETWEEN = Trait("written-between", "query.between-pages", Kind.LIMIT, OF_STARTS)
_SPELLINGS = {*SPELLINGS, "no-spaces", "odd-spaces", "keyword-in-name"}
_SAMPLE = 12  # entries. A reduced case has fewer


def search_traits(search: "Search", contents: Contents) -> Iterator[Trait]:
    entries = (entry for item in contents.items.values() if (entry := search.entry(item)))
    sample = list(islice(entries, _SAMPLE))
    kinds = {kind for _, kind in search.key}
    yield from tags("number-key" if "N" in kinds else "", "binary-key" if "B" in kinds else "")
    keys = [{name: entry[name] for name, _ in search.key} for entry in sample]
    yield from _oddities(*keys, search.start or {})
    if search.key_condition:
        yield from _of_key_condition(search, search.key_condition)
    if search.filter:
        yield from _of_filter(search, search.filter, sample)
    if search.projection:
        yield traits.PROJECTION
        for trait in path_traits(search.projection, [] if search.fetches else sample, traits.PLACEHOLDER.rule):
            yield trait.under("query.select") if trait is traits.NOTHING_SELECTED else trait
    if search.select == "COUNT":
        yield Trait("count", "query.select-count", Kind.KEYS)
    elif search.select:
        yield Trait("select", "query.select", Kind.KEYS)
    if index := search.source:
        yield Trait("index")
        if not all(map(search.entry, contents.items.values())):
            yield Trait("sparse", "query.index-sparse", Kind.CIRCUMSTANCE)
        if search.fetches:
            yield Trait("fetch", "query.lsi-fetch", Kind.PATH, ("projection",))
        elif index.projected is not None:
            yield Trait("narrow-index", "query.index-projection", Kind.CIRCUMSTANCE)
    if search.limit:
        yield LIMIT
    if search.start_key:
        yield Trait("start-key", "query.start", Kind.KEYS)
        if search.position(search.start_key).key not in contents.items:
            yield Trait("absent-start", "query.start-absent", Kind.KEYS, ("start-key",))
    if not search.ascends:
        yield Trait("backwards", "query.reverse", Kind.SELECTION)
    if search.segments:
        yield Trait("segments", "scan.segments", Kind.SELECTION)


def _oddities(*items: Item) -> Iterator[Trait]:
    """They tell findings apart, and leave the blame to the rule on keys that was broken."""
    return (Trait(trait.tag) for item in items for trait in value_traits(item, keys=True))


def _of_key_condition(search: "Search", tree: Node) -> Iterator[Trait]:
    literals, test = constants_in(tree), search.sort_test
    yield from _oddities(*({"v": value} for value in literals))
    if any(value != canonical(value) for value in literals):
        yield traits.RESPELLED_KEY
    if any(scalar_bytes(*unwrap(value)) > 256 for value in literals):
        yield traits.LONG_KEY.under("query.key-size")
    if test and test.operator == "begins_with":
        yield Trait("prefix", "query.key-prefix", Kind.KEYS)
    elif test:
        yield Trait("sort-test")
    spelled = {
        "value-first": any(isinstance(one.operands[0], Constant) for one in nodes(tree)),
        "sort-test-first": paths_in(tree)[0][0] != search.key[0].name,
        "key-parentheses": any(one.operator == PARENTHESES for one in nodes(tree)),
        **dict.fromkeys(search.spelling & _SPELLINGS, not search.filter),  # else they are the filter's
    }
    yield from (Trait(word, "query.key-spelling", Kind.FORM) for word in spelled if spelled[word])


def _of_filter(search: "Search", tree: Node, entries: list[Item]) -> Iterator[Trait]:
    """The plainest filter asks whether an attribute exists."""
    yield Trait("filter", "query.filter", Kind.HISTORY, ("projection", "count"))
    check = Check(TableRef("", ""), {}, condition=tree, spelling=search.spelling)
    found = {trait for entry in entries or [{}] for trait in expression_traits(check, entry)}
    yield from (trait for trait in found if trait.tag not in ("conditional", "existence"))
    paths, indexes = paths_in(tree), search.table.definition.indexes
    if not search.key_condition and any(path[0] in dict(search.key) for path in paths):
        yield Trait("filter-on-key", "scan.filter-key", Kind.KEYS)
    if search.unprojected(paths):
        yield Trait("filter-unprojected", "scan.filter-unprojected", Kind.LIMIT)
    if any(path[1:] and path[0] in dict(index.key) for path in paths for index in indexes):
        yield Trait("path-into-key", "query.path-into-key", Kind.LIMIT)
