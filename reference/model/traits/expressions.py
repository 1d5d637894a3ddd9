"""The traits of an action's condition, its changes and its statement.

A construct has a trait of its own, and also those of the simpler ones that it is made of. So a wrong `=` explains a
wrong `<>` and a wrong IN, and is one finding.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from ...actions import Action, Check, Delete, Get, Put, Update, changes_of, trees_of
from ...apis import MAX_DEPTH
from ...documents import Path, walk
from ...expressions.evaluate import OPERATORS, Operand, creates, evaluate, look_up
from ...expressions.parse import operator_count
from ...expressions.render import PLACEHOLDER_STYLES
from ...expressions.syntax import is_plain_name
from ...expressions.trees import (
    CONNECTIVES,
    ORDERINGS,
    PARENTHESES,
    At,
    Constant,
    Node,
    bare,
    constants_in,
    nodes,
    operator_of,
    paths_in,
    target_of,
)
from ...items.values import SETS, TYPE_NAMES, Item, distinct, unwrap
from .. import traits
from . import Kind, Trait
from .actions import key_traits
from .values import value_traits

EQUALITY = Trait("equality", "condition.equal", Kind.CONSTRUCT)
ORDERING = Trait("ordering", "condition.order", Kind.CONSTRUCT)
_COMPARING = ("equality", "ordering", "not-equal", "in", "between", "numbers")
_SIZE = Trait("size", "condition.size", Kind.CONSTRUCT, _COMPARING)
_CONSTRUCTS = {
    "=": [EQUALITY],
    "<>": [EQUALITY, Trait("not-equal", "condition.not-equal", Kind.CONSTRUCT, ("equality",))],
    "IN": [EQUALITY, Trait("in", "condition.in", Kind.CONSTRUCT, ("equality",))],
    **dict.fromkeys(ORDERINGS, [ORDERING]),  # noqa: RUF024 - nothing changes it
    "BETWEEN": [ORDERING, Trait("between", "condition.between", Kind.CONSTRUCT, ("ordering",))],
    "attribute_type": [Trait("type", "condition.type", Kind.CONSTRUCT)],
    "begins_with": [Trait("begins-with", "condition.begins-with", Kind.CONSTRUCT)],
    "contains": [Trait("contains", "condition.contains", Kind.CONSTRUCT, ("equality",))],
    "size": [_SIZE],
    **{word: [Trait(word.lower(), "condition.precedence", Kind.LOGIC)] for word in CONNECTIVES},
    **dict.fromkeys("+-", [Trait("arithmetic", "update.arithmetic", Kind.CONSTRUCT)]),  # noqa: RUF024
    "if_not_exists": [Trait("if-not-exists", "update.if-not-exists", Kind.CONSTRUCT, ("arithmetic", "list-append"))],
    "list_append": [Trait("list-append", "update.list-append", Kind.CONSTRUCT)],
    "REMOVE": [Trait("remove", "update.remove", Kind.CONSTRUCT)],
    "ADD": [Trait("add", "update.add", Kind.CONSTRUCT)],
    "DELETE": [Trait("from-set", "update.delete", Kind.CONSTRUCT)],
}
_KINDS_OF_OPERAND = {
    "N": "numbers", "B": "binaries", "L": "documents", "M": "documents", "BOOL": "booleans", "NULL": "null",
    **dict.fromkeys(SETS, "sets"),
}  # fmt: skip
_SPELLINGS = {"lower-case": "case", "no-spaces": "syntax", "odd-spaces": "syntax", "keyword-in-name": "syntax"}
_IN_STATEMENTS = {
    "lower-case": "statement.case",
    **dict.fromkeys(["no-spaces", "odd-spaces", "comments", "semicolon"], "statement.space"),
    "keyword-in-name": "statement.reserved",
    "quoted-table": "statement.table-name",
    **dict.fromkeys(["quoted-name", "bracketed-name"], "statement.string-opaque"),
    "repeated-clause": "statement.set",
    **dict.fromkeys(["is-test", "infix-not", "bang-equal", "round-list"], "statement.test"),
    "parameter": "statement.parameters",
    **dict.fromkeys(["apostrophe-in-string", "backslash-in-string", "comment-mark-in-string"], "statement.string"),
    **dict.fromkeys(["question-mark-in-string", "punctuation-in-string"], "statement.string-opaque"),
    **dict.fromkeys(["spaces-in-string", "keyword-in-string"], "statement.string-opaque"),
}
_VERBS = {Put: Trait("insert", "statement.insert"), Get: Trait("select"), Update: traits.UPDATE, Delete: traits.DELETE}
_RETURNS = {"ALL_OLD": traits.ASKING_OLD_ITEM, "ALL_NEW": traits.ASKING_NEW_ITEM}


def expression_traits(action: Action, stored: Item | None) -> Iterator[Trait]:
    """The plainest condition asks whether the key exists."""
    yield from _of_meaning(action, stored, dict(action.table.definition.key))
    yield from _of_spelling(action)


def statement_traits(action: Action, stored: Item | None) -> Iterator[Trait]:
    """A statement may not ask whether the key exists, so the plainest asks that of a stored string."""
    yield from _of_meaning(action, stored, [name for name, value in (stored or {}).items() if "S" in value])
    # Binary has no literal, so a parameter is then no matter of spelling.
    words = (word for word in action.spelling & _IN_STATEMENTS.keys() if word != "parameter" or not _has_binary(action))
    yield from (Trait(word, _IN_STATEMENTS[word], Kind.TRAP) for word in words)
    if not isinstance(action, Check):
        yield _VERBS[type(action)]


def _of_meaning(action: Action, stored: Item | None, plain: Collection[str]) -> Iterator[Trait]:
    yield from key_traits(action)
    if action.condition:
        yield Trait("conditional", "item.failed")
        if stored is None:
            yield traits.ABSENT_ITEM.under("condition.absent-item")
        yield from _of_condition(action.condition, stored or {}, plain)
    if isinstance(action, Update):
        yield from _of_changes(action.changes, stored, action.canonical)
    if action.returns not in (None, "NONE"):
        yield _RETURNS.get(action.returns, traits.ASKING_UPDATED)
    if action.returns_on_failure == "ALL_OLD":
        yield traits.ASKING_ITEM_ON_FAILURE


def _has_binary(action: Action) -> bool:
    values = [action.attributes, constants_in(*trees_of(action))]
    return any(path[-1:] in (("B",), ("BS",)) for path, _ in walk(values))


def _of_spelling(action: Action) -> Iterator[Trait]:
    trees = {"condition": [action.condition] if action.condition else [], "update": changes_of(action)}
    for language, own in trees.items():
        if not own:
            continue
        for word in action.spelling & _SPELLINGS.keys():
            yield Trait(word, f"{language}.{_SPELLINGS[word]}", Kind.FORM)
        names = [step for path in paths_in(*own) for step in path if isinstance(step, str)]
        if "placeholders" in action.spelling or not all(map(is_plain_name, names)):
            yield Trait("placeholder", "item.name-literal", Kind.SELECTION)
        if any("." in name or "[" in name for name in names):
            yield Trait("path-like-name", "item.name-literal", Kind.TRAP)
    for style in action.spelling & PLACEHOLDER_STYLES.keys():
        yield Trait(style, "item.name-literal", Kind.TRAP)


def _operands(tag: str) -> Trait:
    return Trait(tag, kind=Kind.OPERANDS)


def _oddities(*values: Operand) -> Iterator[Trait]:
    """What is special about them beyond their types, which their construct's traits tell."""
    found = value_traits(_as_item(values), keys=True)
    return (trait if trait.kind is Kind.TRAP else Trait(trait.tag) for trait in found)


def _as_item(values: Iterable[Operand]) -> Item:
    return {f"v{serial}": value for serial, value in enumerate(distinct(filter(None, values)))}


def _of_path(path: Path, item: Item, name_rule: str, index_rule: str) -> Iterator[Trait]:
    yield from (trait for step in path if isinstance(step, str) for trait in _oddities({"M": {step: {"S": "a"}}}))
    if len(path) > MAX_DEPTH // 2:
        yield traits.LONG_PATH.under("item.path-depth")
    for level, step in enumerate(path[1:], 1):
        kind, tag, rule = ("L", "list-index", index_rule) if isinstance(step, int) else ("M", "nested-path", name_rule)
        yield Trait(tag, rule, Kind.PATH)
        if isinstance(step, int) and step > 9:
            yield traits.HIGH_INDEX.under("item.path-index") if step > 999 else Trait("two-digit-index")
        if (parent := look_up(item, path[:level])) and kind not in parent:
            yield Trait("wrong-container", name_rule, Kind.PATH, ("list-index", "nested-path"))


def _of_condition(tree: Node, item: Item, plain: Collection[str]) -> Iterator[Trait]:
    if operator_count(tree) > 100:
        yield Trait("many-operators", "condition.operator-count", Kind.LIMIT)
    for path in paths_in(tree):
        yield from _of_path(path, item, "condition.path", "condition.path")
    tested: list[Operand] = []
    for one in nodes(tree):
        operator, first = one.operator, bare(one.operands[0])
        yield from _CONSTRUCTS.get(operator, ())
        if operator == PARENTHESES:
            is_operand = operator_of(one) in ("", "size")
            yield Trait("operand-parentheses" if is_operand else "parentheses", "condition.parentheses", Kind.LOGIC)
        elif operator == "NOT" and operator_of(first) == "NOT":
            yield Trait("double-not", "condition.precedence", Kind.LOGIC, ("not",))
        elif operator in ("attribute_exists", "attribute_not_exists"):
            if isinstance(first, At) and not first.path[1:] and first.path[0] not in plain:
                yield Trait("existence", "condition.exists", Kind.CONSTRUCT)
                yield from _of_operand(look_up(item, first.path))
        elif operator not in CONNECTIVES:
            tested += (values := [evaluate(operand, item, OPERATORS) for operand in one.operands])
            yield from _of_test(one, values)
    yield from _oddities(*tested, *constants_in(tree))


def _of_test(test: Node, values: Sequence[Operand]) -> Iterator[Trait]:
    operator, (subject, *others) = test.operator, values
    if isinstance(bare(test.operands[0]), Constant):
        yield Trait("value-first")
    if any(isinstance(bare(operand), At) for operand in test.operands[1:]):
        yield Trait("path-second")
    if len(others) > 10:
        yield Trait("many-members", "condition.in-count", Kind.LIMIT)
    if operator == "size":
        if OPERATORS["size"](subject) is None:
            yield Trait("no-size", "condition.size-undefined", Kind.CONSTRUCT, ("size", *_COMPARING))
        else:
            yield from _of_operand(subject)
    elif operator == "attribute_type":
        yield from _of_operand(subject)
    elif operator == "contains" and subject and unwrap(subject)[0] not in ("S", "B"):
        yield _operands({"L": "in-list", **dict.fromkeys(SETS, "in-set")}.get(unwrap(subject)[0], "in-other"))
        if "L" in subject:
            yield EQUALITY
        yield from _of_operand(others[0])
    elif operator_of(test.operands[0]) == "size" and subject is None:
        if operator == "<>":
            implied = ("no-size", "size", *_COMPARING)
            yield Trait("no-size-not-equal", "condition.size-not-equal", Kind.CONSTRUCT, implied)
    else:
        for other in others:
            yield from _of_pair(operator, subject, other)


def _of_operand(value: Operand) -> Iterator[Trait]:
    if tag := _KINDS_OF_OPERAND.get(unwrap(value)[0]) if value else "missing":
        yield _operands(tag)


def _of_pair(operator: str, a: Operand, b: Operand) -> Iterator[Trait]:
    if b and unwrap(b)[0] in SETS:  # a server that cannot read a set fails whatever it is compared with
        yield from _of_operand(b)
    if a is None or b is None:
        yield _operands("missing")
        if a is b:
            yield _operands("both")
    elif a.keys() != b.keys():
        yield _operands("mixed-types")
    else:
        yield from _of_operand(a)
        if a == b and operator in (*ORDERINGS, "BETWEEN"):
            yield _operands("equal")


def _of_changes(changes: Sequence[Node], stored: Item | None, key: Item) -> Iterator[Trait]:
    item, targets = stored or key, list(map(target_of, changes))
    if stored is None and creates(changes):
        yield traits.ABSENT_ITEM.under("update.upsert")
    elif stored is None:
        yield Trait("no-upsert", "update.no-upsert", Kind.LOGIC)
    if not changes:
        yield Trait("no-expression", "update.upsert", Kind.CONSTRUCT)
    if len(changes) > 1:
        yield Trait("several-changes")
    if len({change.operator for change in changes}) > 1:
        yield Trait("several-clauses")
    for change, target in zip(changes, targets, strict=True):
        yield from _of_path(target, item, "update.parent", "update.list-positions")
        if isinstance(target[-1], int) and "L" in (look_up(item, target[:-1]) or ()) and not look_up(item, target):
            yield Trait("past-end", "update.list-past-end", Kind.LOGIC, ("several-in-list",))
        for path in paths_in(*change.operands[1:]):
            yield from _of_path(path, item, "update.old-item", "update.old-item")
            if path[0] in key:
                yield Trait("reading-the-key")
            if any(other is not target and other[0] == path[0] for other in targets):
                yield Trait("reading-a-target", "update.old-item", Kind.LOGIC)
        yield from _of_change(change, item)
    yield from value_traits(_as_item(constants_in(*filter(_sets_a_value, changes))))
    yield from _oddities(*(value for one in changes if not _sets_a_value(one) for value in _read_by(one, item)))
    within = Counter(target[:length] for target in targets for length in range(1, len(target) + 1))
    if any(isinstance(target[-1], int) and within[target[:-1]] > 1 for target in targets):
        yield Trait("several-in-list", "update.list-positions", Kind.LOGIC)


def _of_change(change: Node, item: Item) -> Iterator[Trait]:
    old, value = look_up(item, target_of(change)), change.operands[-1]
    for one in nodes(change):
        yield from _CONSTRUCTS.get(one.operator, ())
        if one.operator == PARENTHESES:
            yield Trait("parentheses", "update.parentheses", Kind.LOGIC)
        if one.operator == "if_not_exists" and look_up(item, paths_in(one)[0]) is None:
            yield _operands("missing")
    if _sets_a_value(change):
        return
    if change.operator == "SET" and isinstance(value, At):
        yield Trait("copy", "update.old-item", Kind.CONSTRUCT)
        yield from _of_operand(look_up(item, value.path))
    if change.operator != "SET" and old is None:
        yield _operands("missing")
    if change.operator in ("ADD", "DELETE") and isinstance(value, Constant):
        if change.operator == "ADD":
            yield from _of_operand(value.value)
        kind, members = unwrap(value.canonical)
        if change.operator == "DELETE" and old and kind in old and set(old[kind]) <= set(members):
            yield _operands("emptied")
    yield from (Trait(TYPE_NAMES[kind]) for value in constants_in(change) for kind in value if kind != "S")


def _sets_a_value(change: Node) -> bool:
    return change.operator == "SET" and isinstance(change.operands[-1], Constant)


def _read_by(change: Node, item: Item) -> list[Operand]:
    paths = paths_in(change)
    if change.operator in ("SET", "REMOVE"):
        paths = paths[1:]  # these do not read their target
    return [*constants_in(change), *(look_up(item, path) for path in paths)]
