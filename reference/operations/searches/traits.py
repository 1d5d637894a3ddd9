"""What sets a Query or a Scan apart from a consistent read of a whole partition, or of a whole table."""

from collections.abc import Iterator
from itertools import islice

from ...actions import Check, TableRef
from ...apis import MB
from ...expressions.render import SPELLINGS
from ...expressions.trees import PARENTHESES, Constant, Node, constants_in, nodes, paths_in
from ...items.sizes import scalar_bytes
from ...items.values import Item, canonical, unwrap
from ...model import traits
from ...model.traits import Kind, Trait, tags
from ...model.traits.actions import path_traits
from ...model.traits.expressions import expression_traits
from ...model.traits.values import value_traits
from ...tables import Contents
from .pages import Span
from .search import Search

OF_STARTS = ("start-key", "absent-start")
LIMIT = Trait("limit", "query.limit", Kind.CIRCUMSTANCE)
START = Trait("start-key", "query.start", Kind.KEYS)
RESUMED = Trait("resumed", "query.resume", Kind.KEYS, ("start-key",))
TIES = Trait("ties", "query.tie-stable", Kind.LIMIT, OF_STARTS)
WRITTEN_BETWEEN = Trait("written-between", "query.between-pages", Kind.LIMIT, OF_STARTS)
_SPELLINGS = {*SPELLINGS, "no-spaces", "odd-spaces", "keyword-in-name"}
_SAMPLE = 12  # entries. A reduced case has fewer


def search_traits(search: Search, contents: Contents) -> Iterator[Trait]:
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
    if search.select:
        is_count = search.select == "COUNT"
        yield (
            Trait("count", "query.select-count", Kind.KEYS) if is_count else Trait("select", "query.select", Kind.KEYS)
        )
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
        yield START
        if search.position(search.start_key).key not in contents.items:
            yield Trait("absent-start", "query.start-absent", Kind.KEYS, ("start-key",))
    if not search.ascends:
        yield Trait("backwards", "query.reverse", Kind.SELECTION)
    if search.segments:
        yield Trait("segments", "scan.segments", Kind.SELECTION)


def _oddities(*items: Item) -> Iterator[Trait]:
    """They tell findings apart, and leave the blame to the rule on keys that was broken."""
    return (Trait(trait.tag) for item in items for trait in value_traits(item, keys=True))


def _of_key_condition(search: Search, tree: Node) -> Iterator[Trait]:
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


def _of_filter(search: Search, tree: Node, entries: list[Item]) -> Iterator[Trait]:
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


def exercised(span: Span) -> list[str]:
    """The rules that a page puts to the test, beside those of its traits."""
    page, search = span.page, span.search
    is_query, is_priced, is_cut = bool(search.key_condition), search.capacity != "NONE", page.scanned == search.limit
    is_large = sum(row.size.bytes for row in span.ahead) > MB
    has_ties = len({row.position[:3] for row in span.rows}) < len(span.rows)
    rules = {
        "query.capacity-shape": True,
        "query.capacity" if is_query else "scan.capacity": is_priced,
        "query.capacity-empty": is_query and is_priced and not page.scanned,
        "query.capacity-fetch": is_query and is_priced and search.fetches,
        "query.order" if is_query else "scan.partition-order": page.count > 1,
        "query.tie-stable": has_ties,
        "query.tie-reverse": has_ties and not search.ascends,
        "query.eventual": not search.consistent,
        "query.page-size": is_large,
        "query.page-full": is_query and is_large,
        "query.last-key": is_cut,
        "query.last-key-shape": page.last,
        "query.last-key-end": is_query and not is_cut,
        "query.last-key-far-end": is_cut and any(search.is_far_end(row.item) for row in span.ahead[-1:]),
        "query.last-key-at-limit": is_cut and not search.table.definition.indexes,
        "query.between-pages": page.previous and page.previous.stored is not page.stored,
        "scan.segment-partition": search.segments and page.count > 1,
    }
    return [rule for rule in rules if rules[rule]]
