"""Between a write's members and its action, and what can be wrong with its expressions."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ..actions import Action, Update, changes_of, trees_of
from ..apis import KB, MAX_DEPTH, MB, Api
from ..documents import Object, children
from ..expressions.check import check_condition, check_update, evident_type
from ..expressions.doubts import has_open_spelling, is_open_refusal
from ..expressions.evaluate import OPERATORS, evaluate
from ..expressions.parse import parse_condition, parse_update, resolve_all
from ..expressions.render import Printer, spelling_of
from ..expressions.syntax import MAX_PLACEHOLDER_BYTES, BadExpression
from ..expressions.trees import Constant, Node, bare, constants_in, nodes, paths_in, sum_over_constants, target_of
from ..items.sizes import item_size
from ..items.values import Item, Value, distinct
from ..rules import UNJUDGED
from ..rules.values import ACCIDENTS
from ..tables import Table
from . import traits
from .attributes import INVALID, check_attributes
from .constraints import enum_constraint
from .keys import check_index_key
from .objections import ENOUGH, Objection, Objections, Stage
from .results import ITEM_LIMIT, TOO_LARGE, empty_index_key
from .selection import MIXED, NAMES, VALUES, check_names, check_paths, mixed_styles, objection_to, unused
from .traits import tags

LEGACY = ("Expected", "AttributeUpdates", "ConditionalOperator")
ON_FAILURE = "ReturnValuesOnConditionCheckFailure"

_LANGUAGES = {"UpdateExpression": "update", "ConditionExpression": "condition"}
_MARK = re.compile(r"[#:][A-Za-z0-9_]+")
_SUBSTITUTED_BYTES = (950_000, 2_900_000)  # on record as passing in one expression, and as failing in all
_BYTES_PER_CHANGE = 100  # more than any region was seen to charge


def open_corner(question: str) -> Objection:
    return Objection(question, "", Stage.UPDATE, certainty="open")


def with_expressions(action: Action, members: Object, objections: Objections) -> Action:
    """The action with the condition and the changes that its members give it."""
    texts = {member: members[member] for member in _LANGUAGES if member in members}
    names, values = members.get(NAMES, {}), members.get(VALUES, {})
    found = [*_check_styles(members, texts), *check_maps(members, texts, objections)]
    trees: dict[str, Sequence[Node]] = {}
    if all(one.certainty == "open" for one in found):
        for member, text in reversed(texts.items()):
            trees[member] = read_expression(member, text, names, values, found)
            if len(text) > KB:
                objections.spelling.add(traits.LONG_EXPRESSION.under("item.expression-size"))
    if any(one.certainty != "open" for one in found):
        objections.unreadable.add(action.position)
    else:
        found += [*check_usage(texts, names, values), *check_weight(trees, objections)]
        found += check_sums(trees.get("UpdateExpression", ()))
    objections.add(*found, *check_return_on_failure(members), table=action.table.label, position=action.position)
    action = replace(
        action,
        condition=next(iter(trees.get("ConditionExpression", ())), None),
        returns_on_failure=members.get(ON_FAILURE),
        spelling=spelling_of(list(texts.values()), names, values) if trees else frozenset[str](),
    )
    return replace(action, changes=tuple(trees.get("UpdateExpression", ()))) if isinstance(action, Update) else action


def members_of(action: Action) -> Object:
    """The inverse of with_expressions."""
    printer = Printer(action.spelling)
    members = {
        "UpdateExpression": printer.update(changes_of(action)),
        "ConditionExpression": action.condition and printer.text(action.condition),
        ON_FAILURE: action.returns_on_failure,
    }
    return {name: text for name, text in members.items() if text} | printer.placeholders


def check_return_on_failure(members: Object) -> Iterator[Objection]:
    if members.get(ON_FAILURE, "NONE") not in ("ALL_OLD", "NONE"):
        objection = enum_constraint("item.return-enum", ON_FAILURE, members[ON_FAILURE], ("ALL_OLD", "NONE"))
        yield replace(objection, stage=Stage.VALUES, traits=tags("on-failure"))


def read_expression(
    member: str, text: str, names: Mapping[str, str | None], values: Item, found: list[Objection]
) -> Sequence[Node]:
    """Its trees, as far as there are any. What is wrong with it is added to `found`."""
    language, trees = _LANGUAGES.get(member, "condition"), list[Node]()
    try:
        written = parse_update(text) if language == "update" else [parse_condition(text)]
        trees = resolve_all(written, names, values)
        if language == "update":
            check_update(trees)
        else:
            check_condition(trees[0])
    except BadExpression as bad:
        is_open = is_open_refusal(bad, language, text)
        found.append(objection_to(bad, member, "item.open-spelling" if is_open else bad.rule))
    else:
        if has_open_spelling(text):
            found.append(open_corner("item.open-spelling"))
    return trees


def _check_styles(members: Object, texts: Object) -> Iterator[Objection]:
    legacy = [name for name in LEGACY if name in members]
    if legacy and texts:
        yield Objection("item.legacy-mix", mixed_styles(legacy, texts), wordings=(MIXED,))
    elif legacy:
        yield Objection("item.other-member", f"dynacheck's server does not implement {legacy[0]}")


def check_maps(members: Object, texts: Object, objections: Objections) -> Iterator[Objection]:
    if not texts:
        for member in (member for member in (NAMES, VALUES) if member in members):
            problem = f"{member} can only be specified when using expressions"
            message = f"{problem}: ConditionExpression is null"
            yield Objection(objections.subjects.idle_placeholders, message, wordings=(problem,)).tagged("no-expression")
        return
    for objection in check_names(members[NAMES], "") if NAMES in members else ():
        if objection.rule == "wire.null-name":
            yield objection
        else:
            kind = objection.rule.removeprefix("get.").replace(".", "-")
            yield replace(objection, rule="item.placeholder-map", traits=tags(kind))
    values: Item = members.get(VALUES, {})
    if VALUES in members and not values:
        yield Objection("item.placeholder-map", f"{VALUES} must not be empty", traits=tags("values-empty"))
    for mark, value in list(values.items())[: 8 * ENOUGH]:
        if not (_MARK.fullmatch(mark) and mark[0] == ":" and len(mark) <= MAX_PLACEHOLDER_BYTES):
            problem = f"{VALUES} contains invalid key: "
            message = f'{problem}Syntax error; key: "{mark[:MAX_PLACEHOLDER_BYTES]}"'
            yield Objection("item.placeholder-map", message, traits=tags("values-bad-key"), wordings=(problem,))
        else:
            yield from check_value(mark, value, "item.placeholder-value", objections.api)
    if len(values) > 8 * ENOUGH:  # more than two expressions have room for
        yield unused("item.placeholder-unused", VALUES, []).tagged("value")


def check_value(mark: str, value: Value, rule: str, api: Api) -> Iterator[Objection]:
    """The first flaw in the value of a placeholder or a parameter. `rule` stands for those that are on record."""
    for flaw in sorted(check_attributes({mark: value}, api), key=lambda one: not one.certain)[:1]:
        if not flaw.certain:
            yield open_corner(flaw.rule)
        elif flaw.rule == "value.depth" and _levels(value) == MAX_DEPTH + 1:
            yield replace(flaw, rule="item.value-depth")
        elif flaw.rule in UNJUDGED or flaw.rule in ACCIDENTS or flaw.rule.startswith("wire."):
            yield flaw
        else:
            yield replace(flaw, rule=rule, traits=tags(flaw.rule.removeprefix("value.").replace(".", "-")))


def _levels(value: Value | None) -> int:
    inner = children(value.get("L")) + children(value.get("M")) if value else []
    return 1 + max(map(_levels, inner), default=0)


def check_usage(texts: Object, names: Object, values: Object) -> Iterator[Objection]:
    used = {mark for text in texts.values() for mark in _MARK.findall(text)}
    for member, marks, kind in [(NAMES, names, ""), (VALUES, values, "value")]:
        if idle := [mark for mark in marks if mark not in used]:
            yield unused("item.placeholder-unused", member, idle).tagged(kind)


def check_weight(trees: Mapping[str, Sequence[Node]], objections: Objections) -> Iterator[Objection]:
    in_all = sum(map(_weight, distinct(value for own in trees.values() for value in constants_in(*own))))
    if in_all > MB // 2:
        objections.spelling.add(traits.LARGE_CONSTANTS)
    if in_all >= _SUBSTITUTED_BYTES[1]:
        yield Objection("item.substitution-size", f"{VALUES} exceeds max size")
    elif any(map(has_heavy_values, trees.values())):
        yield Objection("item.substitution-margin", f"{VALUES} exceeds max size", certainty="unlikely")
    elif is_heavy(trees.get("UpdateExpression", ())):
        yield Objection("update.request-size", TOO_LARGE, certainty="unlikely")


def check_sums(changes: Sequence[Node]) -> Iterator[Objection]:
    """No record says whether a sum of two values overflows before the item is read, or after."""
    for one in nodes(*changes):
        if one.operator in ("+", "-") and all(isinstance(bare(term), Constant) for term in one.operands):
            try:
                evaluate(one, {}, OPERATORS)
            except BadExpression as bad:
                yield Objection(bad.rule, str(bad), certainty="unlikely")


def has_heavy_values(trees: Sequence[Node]) -> bool:
    """Whether they come to more than is on record as passing."""
    return sum_over_constants(_weight, *trees) > _SUBSTITUTED_BYTES[0]


def is_heavy(changes: Sequence[Node]) -> bool:
    """Whether some regions may refuse the request for its own weight, whatever is stored."""
    names = sum(len(str(step).encode(errors="replace")) for path in paths_in(*changes) for step in path)
    return names + sum_over_constants(_weight, *changes) + _BYTES_PER_CHANGE * len(changes) > ITEM_LIMIT


def _weight(value: Value) -> int:
    return item_size({"": value}).most


def check_against_schema(action: Action) -> Iterator[Objection]:
    table, changes = action.table.definition, changes_of(action)
    keys = dict(table.key)
    for change in changes:
        name, *rest = target_of(change)
        if name in keys:
            message = f"{INVALID}Cannot update attribute {name}. This attribute is part of the key"
            wordings = (message, "Key attributes must be scalars") if rest else ()
            yield Objection("update.key", message, Stage.KEYS, wordings=wordings)
        elif not rest and change.operator != "REMOVE":
            yield from _check_index_key(str(name), change, table)
    into_index_keys = [path for path in paths_in(*changes) if path[0] not in keys]
    yield from (replace(one, rule="item.path-into-key", traits=tags()) for one in check_paths(into_index_keys, table))
    judged = {*map(target_of, changes), *into_index_keys}
    only_read = [path for path in paths_in(*trees_of(action)) if path not in judged]
    if any(check_paths(only_read, table)):
        yield open_corner("item.read-into-key")


def _check_index_key(name: str, change: Node, table: Table) -> Iterator[Objection]:
    """As far as the request alone tells what the key becomes."""
    value, kind = bare(change.operands[1]), evident_type(change.operands[1])
    if not kind:
        return
    keyed = [(index, n) for index in table.indexes for n, attribute in enumerate(index.key) if attribute.name == name]
    for index, position in keyed:
        item = {name: value.canonical if isinstance(value, Constant) else {kind: "1"}}
        yield from (_of_update(one, kind) for one in check_index_key(item, index, position))


def _of_update(objection: Objection, kind: str) -> Objection:
    if objection.rule == "write.index-key-empty":
        return replace(objection, rule="update.index-key-empty", message=empty_index_key(kind))
    return replace(objection, rule="update.index-key-literal").tagged("too-long" if "size" in objection.rule else "")
