"""One meaning in many spellings: each gap between tokens, each style of placeholder, and the grammars' own words."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product

from ...reference.actions import Action, Check, Delete, Get, Put, ReadOptions, Update
from ...reference.expressions.render import PLACEHOLDER_STYLES
from ...reference.expressions.spacing import EXPRESSIONS, FILLINGS, FUNCTIONS
from ...reference.expressions.trees import Constant, at, grouped, node
from ...reference.items.values import Item
from ...reference.operations import Operation
from ...reference.operations.batch_execute import BATCH_EXECUTE
from ...reference.operations.execute_transaction import EXECUTE_TRANSACTION
from ...reference.operations.single import UPDATE_ITEM
from ...reference.partiql.render import is_printable_name
from ..build import typed
from ..operations.carriers import STATEMENT_LISTS, UPDATING, WITH_EXPRESSIONS, changes, condition, guarded, table
from ..spelling import WORDS, everywhere, names_around, spacings, strings_around
from ..tables import K0, K1
from .common import RuleScenarios, SweepScope, carried

_A = table()
_STORED: Item = K0 | {"a": typed("c"), "b": typed("c"), "n": typed(1), "l": typed(["a"]), "ss": {"SS": ["a", "b"]}}
# Between them they have each kind of token beside most others that it can meet. All the conditions hold.
_TESTS = [
    condition("NOT a IN (:v, :w) AND b BETWEEN :v AND :x OR size(a) > :y", "a", "b", "d", 9),
    condition("(a = :v) AND NOT (a = :w) AND (NOT a IN (:w) AND (b BETWEEN :v AND :w))", "c", "d"),
    condition("(a = :w) OR (b = :v)", "c", "d"),
    condition("attribute_exists(a) AND NOT contains(l, :v) AND size(l) = :w", "c", 1),
]
_CHANGES = [
    changes("SET v = if_not_exists(v, :v), n = n - :w REMOVE b ADD c :w", "a", 2),
    changes("REMOVE a, b SET n = :w + n, l = list_append(l, :v) DELETE ss :x", ["b"], 2, {"SS": ["a"]}),
]
_UPDATES = [Update(_A, K0, own) for own in _CHANGES]
_STATEMENTS: list[Action] = [
    Put(_A, K1 | {"l": typed(["a", -1]), "m": {"M": {"a": typed(True)}}, "ss": {"SS": ["a", "b"]}}),
    Get(_A, K0, ReadOptions(True, expression="a, b")),
    Get(_A, K0, ReadOptions(True)),
    Delete(_A, K0, returns="ALL_OLD"),
    Update(_A, K0, changes("SET l = list_append(l, :v), n = n - :w REMOVE b", ["b"], 2)),
    *(Delete(_A, K0, condition=test) for test in _TESTS if test.operator != "OR"),  # which is open there
    Check(_A, K0, condition=_TESTS[-1]),
]
_WORDS_AT_ONCE = (6, 1)  # each by itself is a variation
_TELLING = ("nothing", "space", "newline")  # the fillings that each gap gets by itself


def _carriers() -> Iterable[tuple[str, Operation, Action]]:
    """With the rule that says what may stand between tokens."""
    for operation, test in product(WITH_EXPRESSIONS, _TESTS):
        yield "condition.syntax", operation, guarded(operation, test)
    for operation, update in product(UPDATING[:2], _UPDATES):
        yield "update.syntax", operation, update
    for operation, action in product(STATEMENT_LISTS, _STATEMENTS):
        if operation is EXECUTE_TRANSACTION or not isinstance(action, Check):
            yield "statement.space", operation, action if operation is BATCH_EXECUTE else replace(action, returns=None)


def _spelled(rule: str, operation: Operation, action: Action, words: Iterable[str]) -> RuleScenarios:
    return carried(operation, [(rule, replace(action, spelling=frozenset(words)), _STORED)])


def gaps(scope: SweepScope) -> RuleScenarios:
    """All gaps at once in every operation. In one for each language also each by itself, so that none hides another."""
    sent: set[tuple[str, str]] = set()
    for rule, operation, action in _carriers():
        words = spacings(action, bool(operation.language))
        takes_each = scope.varied and operation in (UPDATE_ITEM, BATCH_EXECUTE)
        for filling in FILLINGS if takes_each else ["nothing", "newline", "spaces" if operation.language else "tab"]:
            if own := everywhere(words, filling):
                yield from _spelled(rule, operation, action, own)
        for word in words if takes_each else ():
            if word.split()[1] in _TELLING and (rule, word) not in sent:
                sent.add((rule, word))
                yield from _spelled(rule, operation, action, [word])


def keywords_and_placeholders(scope: SweepScope) -> RuleScenarios:
    many = tuple(node("SET", at(f"a{serial}"), Constant(typed(serial))) for serial in range(len(WORDS) // 2))
    own = [("condition.case", one, guarded(one, _TESTS[0])) for one in WITH_EXPRESSIONS]
    own += [("update.case", one, _UPDATES[0]) for one in UPDATING[:2]]
    for rule, operation, action in own:
        yield from _spelled(rule, operation, action, ["lower-case"])
        for style in ["placeholders", *PLACEHOLDER_STYLES]:
            yield from _spelled("item.name-literal", operation, action, ["placeholders", style])
    for style in scope.few(PLACEHOLDER_STYLES, 0):
        yield from _spelled("item.name-literal", UPDATE_ITEM, Update(_A, K0, many), ["placeholders", style])


def own_words(scope: SweepScope) -> RuleScenarios:
    """Each word in names that are read and written, and in the strings that they hold."""
    for operation, words, of_names, of_strings in [
        (UPDATE_ITEM, [*EXPRESSIONS.keywords, *FUNCTIONS], "update.syntax", "item.name-literal"),
        (BATCH_EXECUTE, WORDS, "statement.reserved", "statement.string-opaque"),
    ]:
        for some in (words[n : n + size] for size in scope.few(_WORDS_AT_ONCE) for n in range(0, len(words), size)):
            names = [name for word in some for name in names_around(word)]
            names = list(filter(is_printable_name, names)) if operation.language else names
            yield from _rotated(of_names, operation, {name: typed(f"v{at}") for at, name in enumerate(names)})
            texts = [text for word in some for text in strings_around(word)]
            yield from _rotated(of_strings, operation, {f"a{at}": typed(text) for at, text in enumerate(texts)})


def _rotated(rule: str, operation: Operation, attributes: Item) -> RuleScenarios:
    """An update that gives each attribute the value of the next, if all are as stored."""
    if attributes:
        first, *others = attributes.values()
        pairs = zip(attributes, [*others, first], strict=True)
        sets = tuple(node("SET", at(name), Constant(value)) for name, value in pairs)
        test = grouped("AND", *(node("=", at(name), Constant(value)) for name, value in attributes.items()))
        yield from carried(operation, [(rule, Update(_A, K0, sets, condition=test), K0 | attributes)])


GENERATORS = (gaps, keywords_and_placeholders, own_words)
