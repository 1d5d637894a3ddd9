"""From the members of a Query or a Scan to a search, and all that can be wrong with it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...actions import ReadOptions, TableRef
from ...apis import MAX_KEY_BYTES
from ...documents import Object
from ...expressions.doubts import doubts_about_condition
from ...expressions.evaluate import has_open_order
from ...expressions.render import spelling_of
from ...expressions.syntax import PLACEHOLDER
from ...expressions.trees import PARENTHESES, At, Constant, Node, constants_in, nodes, operator_of, paths_in
from ...items.sizes import scalar_bytes
from ...items.values import Item, unwrap
from ...model.attributes import INVALID
from ...model.constraints import (
    NOT_NULL,
    TABLE_NAME,
    bad_name,
    constraint,
    enum_constraint,
)
from ...model.expressions import check_maps, check_usage, check_value, check_weight, open_corner, read_expression
from ...model.keys import NOT_VALID, TOO_LONG, empty_key
from ...model.objections import Objection, Objections, Stage
from ...model.selection import NAMES, VALUES, check_selection, mixed_styles
from ...model.traits import tags
from ...tables import State
from .search import MIRRORED, Search, literals_of, tests_in

KEY_CONDITION, FILTER, PROJECTION = "KeyConditionExpression", "FilterExpression", "ProjectionExpression"
_LEGACY = ("KeyConditions", "QueryFilter", "ScanFilter", "ConditionalOperator", "AttributesToGet")
_SELECTS = ("SPECIFIC_ATTRIBUTES", "COUNT", "ALL_ATTRIBUTES", "ALL_PROJECTED_ATTRIBUTES")
_RANGES = {
    "Limit": ("query.limit-range", 1, None),
    "Segment": ("scan.segment-range", 0, 999_999),
    "TotalSegments": ("scan.segment-range", 1, 1_000_000),
}
_BAD_START = "The provided starting key is invalid"


def check_members(body: Object) -> Iterator[Objection]:
    if "TableName" not in body:
        yield constraint("query.table", "null at 'tableName'", NOT_NULL, Stage.PRESENCE).tagged("absent")
    if not TABLE_NAME.fullmatch(index := body.get("IndexName", "any")):
        yield bad_name("query.index-name", index, "indexName").tagged("malformed")
    for name, (rule, least, most) in _RANGES.items():
        value = body.get(name, least)
        if value < least or value > (most or value):
            bound = f"greater than or equal to {least}" if value < least else f"less than or equal to {most}"
            objection = constraint(rule, f"at '{name}'", f"Member must have value {bound}", Stage.CONSTRAINTS)
            yield objection.tagged("" if value < least else "too-high")
        if abs(value) >= 2**31:
            yield open_corner("query.open-request")
    if ("Segment" in body) != ("TotalSegments" in body):
        absent, present = ("TotalSegments", "Segment") if "Segment" in body else ("Segment", "TotalSegments")
        problem = f"The {absent} parameter is required but was not present in the request"
        yield Objection("scan.segment-pair", f"{problem} when {present} parameter is present")
    elif body.get("Segment", 0) >= body.get("TotalSegments", 1):
        problem = "The Segment parameter is zero-based and must be less than parameter TotalSegments"
        yield Objection("scan.segment-range", problem, traits=tags("beyond-total"))
    if "Select" in body:
        yield from _check_select(body["Select"], body)


def _check_select(select: str, body: Object) -> Iterator[Objection]:
    has_projection = PROJECTION in body or "AttributesToGet" in body
    if select not in _SELECTS:
        yield enum_constraint("query.enum", "Select", select, _SELECTS).tagged("select")
    elif select == "SPECIFIC_ATTRIBUTES" and not has_projection:
        problem = f"Must specify the AttributesToGet or {PROJECTION} when choosing to get {select}"
        yield Objection("query.select-conflict", problem, traits=tags("no-projection"))
    elif select != "SPECIFIC_ATTRIBUTES" and has_projection:
        wanted = "only the Count" if select == "COUNT" else select
        yield Objection("query.select-conflict", f"Cannot specify the {PROJECTION} when choosing to get {wanted}")
    elif select == "ALL_PROJECTED_ATTRIBUTES" and "IndexName" not in body:
        problem = f"{select} can be used only when Querying using an IndexName"
        yield Objection("query.select-conflict", problem, traits=tags("no-index"))


def with_expressions(search: Search, body: Object, objections: Objections) -> Search:
    """Its three expressions share their placeholders."""
    texts = {member: body[member] for member in (KEY_CONDITION, FILTER, PROJECTION) if member in body}
    found = list(check_maps(body, texts, objections))
    if not texts:  # the rest of that message names a write's expression
        found = [replace(one, message=one.message.partition(":")[0]) for one in found]
    names, values, trees = body.get(NAMES, {}), body.get(VALUES, {}), dict[str, Sequence[Node]]()
    if all(one.certainty == "open" for one in found):
        for member in (member for member in texts if member != PROJECTION):
            trees[member] = read_expression(member, texts[member], names, values, found)
        own = {mark: names[mark] for mark in PLACEHOLDER.findall(texts.get(PROJECTION, "")) if mark in names}
        selection = ReadOptions(None, body.get("AttributesToGet"), texts.get(PROJECTION), own or None)
        found += check_selection(selection, TableRef("", ""), "attributesToGet")
        search = replace(search, projection=None if selection.paths is None else tuple(selection.paths))
    if any(one.certainty not in ("open", "unlikely") for one in found):
        objections.unreadable.add(0)
    else:
        found += [*check_usage(texts, names, values), *check_weight(trees, objections)]
    objections.add(*found, *_check_legacy(body, texts))
    key_condition, filter = (next(iter(trees.get(member, ())), None) for member in (KEY_CONDITION, FILTER))
    spelling = spelling_of(list(texts.values()), names, values) if trees else frozenset[str]()
    return replace(search, key_condition=key_condition, filter=filter, spelling=spelling)


def _check_legacy(body: Object, texts: Object) -> Iterator[Objection]:
    for name in (name for name in _LEGACY if name in body):
        is_mixed = KEY_CONDITION in texts if name == "KeyConditions" else bool(texts)
        if is_mixed and body[name]:  # no record has an empty one
            yield Objection("item.legacy-mix", mixed_styles([name], texts))
        elif name == "AttributesToGet":
            yield open_corner("query.open-request")
        else:
            yield Objection("query.open-request", f"dynacheck's server does not implement {name}")


def check_search(search: Search, state: State, objections: Objections) -> Iterator[Objection]:
    """Each step relies on those before it."""
    found = [] if objections.unreadable else list(_check_form(search))
    for name, value in (search.start or {}).items():
        found += check_value(name, value, "query.start-value", objections.api)
    yield from found
    if objections.unreadable or any(one.certainty != "open" for one in found):
        return
    literals = [*constants_in(*filter(None, [search.key_condition])), *(search.start or {}).values()]
    if not search.table.exists:
        if any(unwrap(value)[1] == "" for value in literals):
            yield Objection("order.among-keys", "", Stage.TABLE, certainty="unlikely")
    elif search.index is not None and not search.source:
        yield Objection("query.index-name", f"The table does not have the specified index: {search.index}", Stage.KEYS)
    else:
        found = list(_check_key_tests(search))
        if search.start is not None and not found:
            found += _check_start(search, search.start_key or {}, state)
        yield from (replace(one, stage=Stage.KEYS) for one in [*found, *_check_reach(search)])


def _check_form(search: Search) -> Iterator[Objection]:
    """Of the key condition, as far as that needs no schema."""
    if not search.key_condition:
        return
    tests, invalid = tests_in(search.key_condition), f"Invalid {KEY_CONDITION}: "
    for test in tests:
        operator, first, paths = test.operator, test.operands[0], paths_in(test)
        if operator not in (*MIRRORED, "BETWEEN", "begins_with"):
            kind = "not-equal" if operator == "<>" else operator.lower() if operator.isupper() else "function"
            message = f"Invalid operator used in {KEY_CONDITION}: {operator}"
            yield Objection("query.key-operator", message, traits=tags(kind))
            return
        flaws = {
            f"{KEY_CONDITION}s cannot contain nested operations": any(map(operator_of, test.operands)),
            "Multiple attribute names used in one condition": len(paths) > 1,
            "No key attribute specified": not paths,
            f"{operator} operator must have the key attribute as its first operand": not isinstance(first, At),
            f"{KEY_CONDITION}s cannot have conditions on nested attributes": any(path[1:] for path in paths),
        }
        if problem := next((problem for problem in flaws if flaws[problem]), None):
            yield Objection("query.key-operand", invalid + problem)
            return
    if len(search.tests) < len(tests):
        yield Objection("query.key-once", f"{invalid}{KEY_CONDITION}s must only contain one condition per key")
    elif len(tests) > 2:
        problem = f"The number of query conditions ({len(tests)}) exceeds the number of key attributes"
        yield Objection("query.key-schema", f"{problem} defined in the schema (2)", Stage.KEYS, traits=tags("three"))


def _check_key_tests(search: Search) -> Iterator[Objection]:
    if not search.key_condition:
        return
    missed = [name for name, _ in search.key if name not in search.tests]
    if search.key[0].name in missed or search.tests.keys() - dict(search.key).keys():
        problem = f"Query condition missed key schema element: {missed[0]}" if missed else ""
        yield Objection("query.key-schema", problem or "Query key condition not supported")
        return
    if search.tests[search.key[0].name].operator != "=":
        yield Objection("query.key-equality", "Query key condition not supported")
    for position, (name, kind) in enumerate(search.key):
        test, traits = search.tests.get(name), tags("range-key" if position else "")
        for value in literals_of(test) if test else ():
            if kind not in value:
                problem = "Condition parameter type does not match schema type"
                yield Objection("query.key-type", INVALID + problem, traits=traits)
            elif scalar_bytes(kind, value[kind]) > MAX_KEY_BYTES[position]:
                yield Objection("query.key-size", INVALID + TOO_LONG[position], traits=traits)
            elif not value[kind]:
                is_reported = kind == "S" and test and (not position or test.operator == "begins_with")
                rule = "query.key-empty" if is_reported else "query.open-key"
                yield Objection(rule, f"{NOT_VALID}{empty_key(kind)} Key: {name}", traits=traits)


def _check_start(search: Search, start: Item, state: State) -> Iterator[Objection]:
    if {name: unwrap(value)[0] for name, value in start.items()} != search.full_key:
        kind = "extra" if start.keys() > search.full_key.keys() else ""
        yield Objection("query.start-shape", _BAD_START, traits=tags(kind))
        return
    for key in (search.key, search.table.definition.key):
        for (name, kind), most in zip(key, MAX_KEY_BYTES, strict=False):
            if not start[name][kind]:
                yield Objection("query.start-value", f"{NOT_VALID}{empty_key(kind)} Key: {name}", traits=tags("empty"))
            elif scalar_bytes(kind, start[name][kind]) > most:
                yield Objection("query.open-key", _BAD_START)
    earlier = [page for page in state.pages if page.is_of(search)]
    if any(page.last == start and page.search.stretch == search.stretch for page in earlier):
        return  # a server that handed a key out is never blamed for taking it
    if search.key_condition:
        yield from _check_start_of_query(search, start)
    elif (search.segments or 1) > 1:
        # Only the server knows a key's segment, and tells by handing the key out or by taking it.
        is_stored = not search.source and search.position(start).key in state[search.table.name].items
        homes = {page.search.segment for page in earlier if start in (page.last, page.search.start_key)}
        is_foreign = is_stored and homes - {search.segment}
        certainty = "certain" if is_foreign else "likely" if search.side(start) else "possible"
        problem = "Invalid ExclusiveStartKey. Please use ExclusiveStartKey with correct Segment."
        message = f"{_BAD_START}: {problem} TotalSegments: {search.segments} Segment: {search.segment}"
        yield Objection("scan.segment-start", message, certainty=certainty)


def _check_start_of_query(search: Search, start: Item) -> Iterator[Objection]:
    name, mismatch = search.key[0].name, "The provided starting key does not match the range key predicate"
    if len(search.full_key) == 1 and not search.source:
        problem = "The provided exclusive start key is invalid"
        yield Objection("query.start-partition", problem, traits=tags("no-range-key"))
    elif [start[name]] != literals_of(search.tests[name]):
        problem = "The provided starting key is outside query boundaries based on provided conditions"
        yield Objection("query.start-partition", problem)
    elif search.side(start):
        yield Objection("query.start-range", mismatch)
    elif search.is_far_end(start):
        yield Objection("query.start-far-end", mismatch)


def _check_reach(search: Search) -> Iterator[Objection]:
    """What it may ask of its source."""
    table, index, tested = search.table.definition, search.source, paths_in(*filter(None, [search.filter]))
    if index and not index.local:
        if search.consistent:
            yield Objection("query.consistent-gsi", "Consistent reads are not supported on global secondary indexes")
        if names := search.unprojected(search.projection or ()):
            problem = f"Global secondary index {index.name} does not project [{', '.join(names)}]"
            yield Objection("query.gsi-unprojected", INVALID + problem)
        elif search.fetches:
            problem = f"Select type ALL_ATTRIBUTES is not supported for global secondary index {index.name}"
            message = f"{INVALID}{problem} because its projection type is not ALL"
            yield Objection("query.gsi-unprojected", message, traits=tags("select"))
    if search.key_condition:
        if keys := [path[0] for path in tested if path[0] in dict(search.key)]:
            problem = "Filter Expression can only contain non-primary key attributes"
            yield Objection("query.filter-key", f"{problem}: Primary key attribute: {keys[0]}")
        if names := search.unprojected(tested):
            problem = f"Secondary index {search.index} does not project one or more filter attributes"
            yield Objection("query.filter-unprojected", f"{INVALID}{problem}: [{', '.join(names)}]")
    any_key = {name for one in table.indexes for name, _ in one.key}.union(search.full_key)
    into = [(path, search.full_key) for path in tested] + [(path, any_key) for path in search.projection or ()]
    if any(path[1:] and path[0] in keys for path, keys in into):
        yield open_corner("query.open-path")
    yield from map(open_corner, dict.fromkeys(_doubts(search)))


def _doubts(search: Search) -> Iterator[str]:
    if search.filter:
        yield from doubts_about_condition(search.filter, {})
    for one in nodes(*filter(None, [search.key_condition])):
        if one.operator == PARENTHESES and not operator_of(one):
            yield "query.open-key"
        bounds = [operand.value for operand in one.operands if isinstance(operand, Constant)]
        if len(bounds) == 2 and has_open_order(*bounds):
            yield "condition.order-astral"
