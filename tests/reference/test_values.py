from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dynacheck.reference.expressions.projection import parse, project, render, resolve
from dynacheck.reference.expressions.syntax import BadExpression
from dynacheck.reference.items.numbers import BadNumber, normalise
from dynacheck.reference.items.sizes import item_size


@pytest.mark.parametrize(
    ("text", "normal"),
    [
        ("+5", "5"),
        (".5", "0.5"),
        ("5.", "5"),
        ("-0", "0"),
        ("0.0e126", "0"),
        ("01.50", "1.5"),
        ("25E-4", "0.0025"),
        ("\uff15", "5"),
        ("1E125", "1" + "0" * 125),
    ],
)
def test_normal_spelling(text, normal):
    assert normalise(text) == normal


@given(st.integers(-(10**38) + 1, 10**38 - 1), st.integers(-80, 80))
def test_normalising_keeps_the_value(digits, exponent):
    assert Decimal(normalise(f"{digits}e{exponent}")) == Decimal(f"{digits}e{exponent}")


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("1e", "syntax"),
        (" 1", "syntax"),
        ("1E126", "range"),
        ("9.9e-131", "range"),
        ("0e126", "zero-exponent"),
        ("1" * 39, "precision"),
        ("1" * 39 + "e150", "range"),
    ],
)
def test_bad_numbers(text, rule):
    with pytest.raises(BadNumber) as caught:
        normalise(text)
    assert caught.value.rule == f"number.{rule}"


MEASURED = {
    "0": 1,
    "12": 2,
    "100": 2,
    "0.15": 2,
    "1E125": 2,
    "123": 3,
    "1010": 3,
    "1.5": 3,
    "-42": 3,
    "100.5": 4,
    "123456": 4,
    "3.14159": 5,
    "1" * 38: 20,
}


@pytest.mark.parametrize(("text", "size"), MEASURED.items())
def test_measured_number_sizes_are_exact(text, size):
    assert item_size({"": {"N": text}}) == (size, 0)


@pytest.mark.parametrize("text", ["250", "0.015"])
def test_sizes_on_which_the_formulas_part_have_a_margin(text):
    assert item_size({"": {"N": text}}) == (2, 1)


def test_item_size():
    item = {
        "pk": {"S": "k"},
        "n": {"N": "-2.5"},
        "l": {"L": [{"S": "abc"}, {"L": []}]},
        "m": {"M": {"é": {"BOOL": True}}},
    }
    assert item_size(item).bytes == 28


def test_projection_merges_closes_up_and_leaves_no_empty_parent():
    a, b = {"S": "a"}, {"S": "b"}
    item = {"l": {"L": [a, {"M": {"x": a, "y": b, "z": a}}, b]}, "m": {"M": {"x": a}}}
    assert project(item, resolve(parse("l[2], l[1].y, l[1].x, l[9], m.#n"), {"#n": "x.y"})) == {
        "l": {"L": [{"M": {"x": a, "y": b}}, b]}
    }


@given(st.text("ab#_.[], 01-:(\n\0é", max_size=30))
def test_the_projection_parser_gives_paths_or_a_reason(expression):
    try:
        paths = resolve(parse(expression), {"#a": "x"})
    except BadExpression as refusal:
        assert refusal.rule.startswith(("get.", "item."))  # an operation turns the latter into its own
    else:
        assert len(paths) == expression.count(",") + 1 and all(isinstance(path[0], str) for path in paths)


NAMES = st.from_regex(r"#?[a-zA-Z][a-zA-Z0-9_]{0,4}", fullmatch=True)


@given(st.lists(st.tuples(NAMES, st.lists(NAMES | st.integers(0, 999), max_size=4)), min_size=1, max_size=4))
def test_a_projection_is_parsed_as_it_was_rendered(paths):
    tree = tuple((first, *rest) for first, rest in paths)
    assert parse(render(tree)) == parse(render(tree, ",")) == tree
