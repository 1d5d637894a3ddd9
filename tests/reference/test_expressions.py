"""Expressions and statements: text and tree say the same, the trees obey their laws, and no text does harm."""

from dataclasses import replace
from functools import cache
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dynacheck.conformance.cases import read_case
from dynacheck.reference.actions import Check, Delete, Update, changes_of, perform, trees_of
from dynacheck.reference.dialects import dialect_of
from dynacheck.reference.expressions import render
from dynacheck.reference.expressions.evaluate import OPERATORS, evaluate
from dynacheck.reference.expressions.parse import MAX_EXPRESSION_DEPTH, parse_condition, parse_update, resolve
from dynacheck.reference.expressions.trees import At, Constant, at, node
from dynacheck.reference.judge import judge
from dynacheck.reference.partiql import render as statement_render
from dynacheck.reference.partiql.guard import rename_in_statement
from dynacheck.reference.partiql.parse import parse
from dynacheck.reference.partiql.translate import action_of, bound
from dynacheck.reference.tables import Contents
from dynacheck.reports.files import BadInput
from dynacheck.strategies.operations.carriers import changes, condition, table
from dynacheck.strategies.palette import OPERANDS
from dynacheck.strategies.tables import HASH, K0
from support import Client, drawn

ONE = {"N": "1"}
ITEM = K0 | {"n": ONE, "s": {"S": "a"}, "l": {"L": [ONE]}, "m": {"M": {"a": ONE}}, "ss": {"SS": ["a"]}}


@cache
def actions(family):
    """Drawn ones that have an expression, each with the item that it meets."""
    exams = (exam for scenario in drawn(family) for exam in scenario.examine())
    found = [(one, exam.state.item(one.place)) for exam in exams for one in exam.actions if trees_of(one)]
    assert len(found) > 40
    return found


def holds(test, item):
    return evaluate(test, item or {}, OPERATORS)


@pytest.mark.parametrize("spelling", [[], *([word] for word in render.SPELLINGS), render.SPELLINGS], ids=" ".join)
def test_an_expression_parses_to_the_tree_that_was_printed(spelling):
    for action, _ in actions("single"):
        printer = render.Printer(spelling)
        parsed = [
            *(parse_update(printer.update(action.changes)) if changes_of(action) else ()),
            *([parse_condition(printer.text(action.condition))] if action.condition else ()),
        ]
        assert tuple(resolve(tree, printer.names, printer.values) for tree in parsed) == trees_of(action)


@pytest.mark.parametrize(
    "spelling", [[], *([word] for word in statement_render.SPELLINGS), statement_render.SPELLINGS], ids=" ".join
)
def test_a_statement_parses_to_the_action_that_was_printed(spelling):
    for action, _ in actions("statements"):
        printer = statement_render.StatementPrinter(spelling)
        statement = bound(parse(printer.statement(action)), printer.parameters)
        parsed = action_of(statement, action.table)
        assert statement.table == action.table.name
        assert replace(parsed, spelling=action.spelling, returns_on_failure=action.returns_on_failure) == action


@pytest.mark.parametrize("text", ["a FROM b", "a INTO b", "into", "update it", "drop", "a'b", "plain"])
@pytest.mark.parametrize("spelling", [[], ["bracketed-name"]], ids=str)
def test_the_guard_takes_every_statement_that_can_be_printed(text, spelling):
    as_a_value, as_a_name = node("SET", at("a"), Constant({"S": text})), node("REMOVE", At(("m", text)))
    for change in (as_a_value, as_a_name):
        try:
            statement = statement_render.StatementPrinter(spelling).statement(Update(table(), K0, (change,)))
        except ValueError:
            assert change is as_a_name and text != "plain"
        else:
            assert rename_in_statement(statement, str) == statement


def test_not_binds_tighter_than_and_and_that_tighter_than_or():
    a, b, c = (node("attribute_exists", at(name)) for name in "abc")
    text = "attribute_exists(a) OR NOT attribute_exists(b) AND attribute_exists(c)"
    assert (
        condition(text) == parse(f"DELETE FROM t WHERE {text}").where == node("OR", a, node("AND", node("NOT", b), c))
    )


@pytest.mark.parametrize(("connective", "dual"), [("AND", "OR"), ("OR", "AND")])
def test_de_morgan(connective, dual):
    tests, seen = [(action.condition, item) for action, item in actions("single") if action.condition], set()
    for (a, item), (b, _) in permutations(tests[:30], 2):
        assert holds(node("NOT", node(connective, a, b)), item) == holds(
            node(dual, node("NOT", a), node("NOT", b)), item
        )
        seen.add((holds(a, item), holds(b, item)))
    assert len(seen) == 4


ORDERED = [
    *({"N": text} for text in ("-1", "1", "1.0", "2", "10")),
    *({"S": text} for text in ("", "1", "B", "a", "\uffff", "🐢")),
    *({"B": text} for text in ("AA==", "fw==", "/w==")),
    {"BOOL": True},
]


def test_between_is_two_comparisons():
    operands, seen = [at("absent"), *map(Constant, ORDERED)], set()
    for value, low, high in permutations(operands, 3):
        seen.add(is_between := holds(node("BETWEEN", value, low, high), {}))
        assert is_between == holds(node("AND", node(">=", value, low), node("<=", value, high)), {})
    assert seen == {False, True}


@given(st.lists(st.sampled_from([at("absent"), *map(Constant, OPERANDS[::3])]), min_size=2, max_size=6))
def test_in_is_any_equality_and_unequal_is_not_equal(operands):
    value, *members = operands
    assert holds(node("IN", *operands), {}) == any(holds(node("=", value, one), {}) for one in members)
    assert holds(node("<>", value, members[0]), {}) != holds(node("=", value, members[0]), {})


def test_the_order_of_an_updates_actions_does_not_matter():
    several = [(action, item) for action, item in actions("single") if len(changes_of(action)) > 1]
    assert len(several) > 20
    for action, item in several:
        orders = [action.changes, action.changes[::-1], action.changes[1:] + action.changes[:1]]
        first, *others = (perform(replace(action, changes=order, condition=None), item).after for order in orders)
        assert others == [first, first]


def test_an_update_reads_the_item_as_it_was():
    before = K0 | {"a": ONE, "b": {"S": "b"}, "l": {"L": [{"S": text} for text in "xyz"]}}
    after = perform(Update(table(), K0, changes("SET a = b, b = a REMOVE l[0], l[1]")), before).after
    assert after == K0 | {"a": {"S": "b"}, "b": ONE, "l": {"L": [{"S": "z"}]}}


@pytest.mark.parametrize("kind", [Check, Delete])
def test_a_false_condition_changes_nothing(kind):
    effect = perform(kind(table(), K0, condition=condition("n <> :v", ONE)), ITEM)
    assert effect.failure and effect.after == ITEM


def body_with(language, text):
    if language == "Statement":
        return "BatchExecuteStatement", {"Statements": [{"Statement": text}]}
    values = {mark: value for mark, value in {":v": ONE, ":w": {"SS": ["a"]}}.items() if mark in text}
    maps = {"ExpressionAttributeValues": values, "ExpressionAttributeNames": {"#a": "n"} if "#a" in text else {}}
    return "UpdateItem", {"TableName": "tbl", "Key": K0, language: text} | {
        name: one for name, one in maps.items() if one
    }


def exchange(operation, body):
    """The server must not fail, and the judge must have nothing against its reply."""
    client = Client()
    client.create("tbl", HASH, ITEM)
    reply = client.send(operation, body)
    request = dialect_of("2012-08-10").request(operation, body)
    assert reply.status < 500, reply
    assert judge({"tbl": Contents(HASH, {HASH.key_of(K0): ITEM})}, request, reply).deviations == []
    return reply


TEXTS = {
    "ConditionExpression": [
        "NOT ( n = :v OR size ( l [ 0 ] ) < :v ) AND #a BETWEEN :v AND n",
        "m . a IN ( :v , s ) OR contains ( ss , s ) AND begins_with ( s , pk )",
        "attribute_type ( n , :v ) OR attribute_exists ( m . a )",
    ],
    "UpdateExpression": [
        "SET n = if_not_exists ( #a , :v ) + :v , l = list_append ( l , l ) REMOVE m . a",
        "ADD n :v , a :w DELETE ss :w SET l [ 3 ] = ( n - :v )",
    ],
    "Statement": [
        "SELECT n , l [ 0 ] FROM tbl WHERE pk = 'k0'",
        "INSERT INTO tbl VALUE { 'pk' : 'a' , 'v' : [ - 1.5 , << 'a' >> , { 'a' : NULL } ] }",
        "UPDATE tbl SET n = n + 1 , ss = set_add ( ss , << 'b' >> ) REMOVE m . a WHERE pk = 'k0' RETURNING ALL NEW *",
        "UPDATE tbl SET l = list_append ( l , [ 1 ] ) WHERE pk = 'k0' AND attribute_type ( n , 'N' )",
        "DELETE FROM \"tbl\" WHERE pk = 'k0' AND ( n NOT IN [ 1 , 2 ] OR s IS MISSING OR size ( s ) BETWEEN 1 AND 2 )",
    ],
}
JUNK = ["", "?", "'", '"', "--", "/*", ";", "\0", "\ud800", "é", "9" * 50, "1e999999999", "MISSING", "EXISTS", "LIKE"]


@pytest.mark.parametrize("language", TEXTS)
@settings(max_examples=500)
@given(data=st.data())
def test_no_text_breaks_the_server_or_the_judge(language, data):
    words = data.draw(st.sampled_from(TEXTS[language])).split()
    others = st.sampled_from(sorted({*" ".join(TEXTS[language]).split(), *JUNK}))
    for _ in range(data.draw(st.integers(1, 2))):
        start = data.draw(st.integers(0, len(words)))
        words[start : start + data.draw(st.sampled_from([1, 1, 0, 2, 4]))] = [data.draw(others)]
    assert exchange(*body_with(language, " ".join(words))).status in (200, 400)


def nested(start, leaf, end, levels):
    return start * levels + leaf + end * levels


DELETE, DEEP = "DELETE FROM tbl WHERE pk = 'k0' AND ", MAX_EXPRESSION_DEPTH + 1
TOO_DEEP = {
    "not": ("ConditionExpression", "NOT " * DEEP + "n = :v"),
    "calls": ("ConditionExpression", nested("size(", "n", ")", 200) + " = :v"),
    "defaults": ("UpdateExpression", "SET n = " + nested("if_not_exists(a,", "n", ")", 200)),
    "statement-not": ("Statement", DELETE + "NOT " * 2000 + "n = 1"),
    "statement-parentheses": ("Statement", DELETE + nested("(", "n = 1", ")", 4000)),
    "statement-calls": ("Statement", "UPDATE tbl SET n = " + nested("f(", "n", ")", 2500) + " WHERE pk = 'k0'"),
}
PAST_THE_LIMITS = TOO_DEEP | {
    "parentheses": ("ConditionExpression", nested("(", "n = :v", ")", 2000)),
    "open": ("ConditionExpression", "(" * 4096),
    "operators": ("ConditionExpression", " OR ".join(["n=:v"] * 400)),
    "path": ("UpdateExpression", "REMOVE m" + ".a" * 2000),
    "index": ("UpdateExpression", f"REMOVE l[{'9' * 4000}]"),
    "long-condition": ("ConditionExpression", "(" * 2**20),
    "long-update": ("UpdateExpression", "SET " + "a = n, " * 2**17),
    "statement-lists": ("Statement", "INSERT INTO tbl VALUE {'pk': 'a', 'v': " + nested("[", "1", "]", 4000) + "}"),
    "statement-sets": ("Statement", "UPDATE tbl SET n = set_add(" + nested("f(", "n", ")", 2500) + ", 1)"),
    "statement-number": ("Statement", DELETE + "n = " + "9" * 8000),
    "statement-comments": ("Statement", DELETE + "/* " * 2600),
    "long-statement": ("Statement", DELETE + "(" * 2**20),
}


@pytest.mark.parametrize("kind", PAST_THE_LIMITS)
def test_the_server_refuses_what_is_past_the_limits_of_size_and_nesting(kind):
    reply = exchange(*body_with(*PAST_THE_LIMITS[kind]))
    assert reply.status == 400 or reply.document["Responses"][0]["Error"]["Code"] == "ValidationError"


def case_with(language, text, given=()):
    operation, body = body_with(language, text.replace("tbl", "@a"))
    return {
        "format": 3,
        "id": "2012-08-10/write.effect/altered",
        "api": "2012-08-10",
        "tables": {"@a": {"key": [["pk", "S"]]}},
        "given": {"@a": list(given)},
        "steps": [{"operation": operation, "body": body | {"TableName": "@a"} if "Key" in body else body}],
        "signature": {"rule": "write.effect", "symptom": "altered"},
    }


@pytest.mark.parametrize("kind", TOO_DEEP)
def test_a_case_cannot_hold_what_is_too_deep_to_judge(kind):
    with pytest.raises(BadInput, match=f"more than {MAX_EXPRESSION_DEPTH} levels"):
        read_case(case_with(*TOO_DEEP[kind]), "the case")


@pytest.mark.parametrize("language", TEXTS)
def test_nor_a_text_that_expands_past_the_limit(language):
    with pytest.raises(BadInput, match="expand to more than"):
        read_case(case_with(language, DELETE + "${(*999999999}"), "the case")
