"""A finding cites evidence that covers its own input, and every link leads to one record."""

import re

import pytest

from dynacheck.reference.expressions.syntax import BadExpression
from dynacheck.reference.model.results import check_result
from dynacheck.reference.model.traits.requests import traits_of
from dynacheck.reference.operations import BY_NAME
from dynacheck.reference.rules import RULES
from dynacheck.reports.case import Case
from dynacheck.reports.evidence import evidence_of
from dynacheck.reports.render.rulebook import listing
from dynacheck.strategies.build import filled
from dynacheck.strategies.distortions import DISTORTIONS
from dynacheck.strategies.names import Names
from dynacheck.strategies.recipes import expand
from dynacheck.strategies.tables import INDEXED, index_keys, key
from support import examined

MODERN = "2012-08-10"
ELSEWHERE = "observed on another operation"


@pytest.mark.parametrize(
    ("rule", "tags", "grade"),
    [
        ("write.number-key", {"exponent", "respelled-key"}, ELSEWHERE),
        ("write.number-key", {"delete", "exponent", "respelled-key"}, "inferred"),
        ("write.key-size", set(), "observed"),
        ("write.key-size", {"delete"}, "documented"),
        ("write.key-size", {"multibyte"}, "documented"),
        ("get.key-size", {"get", "multibyte"}, "documented"),
        ("write.index-key-size", {"local"}, "inferred"),
        ("value.null-false", {"nested"}, "inferred"),
        ("get.unprocessed-shape", {"get", "consistent-read"}, "observed"),
        ("get.unprocessed-shape", {"get", "projection"}, "documented"),
        ("wire.bad-json", {"cut-off"}, ELSEWHERE),
        ("wire.bad-json", {"nan"}, "inferred"),
        ("wire.null-value", set(), ELSEWHERE),
        ("wire.null-value", {"get"}, "observed"),
    ],
)
def test_a_variant_has_its_own_grade(rule, tags, grade):
    assert RULES[rule].evidence_for(MODERN, tags).grade == grade


@pytest.mark.parametrize(("size", "grade"), [(300_000, ELSEWHERE), (410_000, "observed")])
def test_an_update_that_is_too_large_only_with_its_local_entry_cites_a_record_of_that(size, grade):
    item = filled(key(INDEXED) | index_keys(INDEXED), size)
    with pytest.raises(BadExpression) as bad:
        check_result(expand(item), [], INDEXED)
    assert RULES[bad.value.rule].evidence_for(MODERN, {bad.value.kind}).grade == grade


@pytest.mark.parametrize(
    ("operation", "rule", "tags", "grade", "source"),
    [
        ("TransactWriteItems", "transact.expression", ["reserved-word"], "observed", "parse_errors"),
        ("TransactWriteItems", "transact.expression", ["update-overlap"], ELSEWHERE, "test_update_expression"),
        ("TransactWriteItems", "transact.expression", ["condition-distinct", "in"], ELSEWHERE, "where_operands"),
        ("TransactWriteItems", "transact.value", ["value-no-type", "delete"], "inferred", "batchWriteItem"),
        ("TransactWriteItems", "transact.update-fault", ["update-overflow"], ELSEWHERE, "update_arithmetic"),
        ("TransactWriteItems", "transact.key-schema", [], ELSEWHERE, "batch_request_shape"),
        ("TransactWriteItems", "transact.key-fault-alone", [], "observed", "test_transact"),
        ("TransactWriteItems", "transact.capacity-check", ["check"], "observed", "transactional_index"),
        ("TransactWriteItems", "transact.token-length", [], "observed", "token_lengths"),
        ("TransactWriteItems", "transact.condition-first", [], "inferred", "condition_evaluated"),
        ("TransactGetItems", "transact.cancel-shape", [], ELSEWHERE, "transact_write"),
        ("BatchExecuteStatement", "batch-execute.select-key", ["condition"], "observed", "EdgeCase"),
        ("BatchExecuteStatement", "batch-execute.select-key", ["unknown-index"], ELSEWHERE, "partiql_select"),
        ("BatchExecuteStatement", "statement.index-key", [], "observed", "partiql_batch"),
        ("ExecuteTransaction", "statement.index-key", [], ELSEWHERE, "partiql_batch"),
        ("ExecuteTransaction", "statement.insert", [], "observed", "partiql_transaction"),
        ("UpdateItem", "update.needs-path", [], "observed", "semantics"),
        ("UpdateItem", "item.reserved-word", [], "observed", "updateItem"),
        ("PutItem", "item.reserved-word", [], ELSEWHERE, "updateItem"),
        ("PutItem", "item.return-all", [], "observed", "returnvalues"),
        ("PutItem", "value.round-trip", [], "observed", "putItem"),
    ],
)
def test_the_grade_follows_from_the_underlying_rule_and_the_operation(operation, rule, tags, grade, source):
    signature = {"operation": operation, "rule": rule, "symptom": "accepted", "traits": [(tag, "") for tag in tags]}
    steps = [{"operation": operation, "body": {}}]
    found = evidence_of(
        Case(format=4, id=f"{MODERN}/{rule}/x", api=MODERN, tables={}, steps=steps, signature=signature)
    )
    assert found.grade == grade and source in found.source


def test_the_weakest_of_several_variants_counts():
    assert RULES["write.key-size"].evidence_for(MODERN, {"binary", "delete"}).grade == "documented"
    assert RULES["write.index-key-size"].evidence_for(MODERN, {"range-key", "multibyte"}).grade == "inferred"


def test_a_variant_stays_in_its_api():
    rule = RULES["write.key-size"]
    assert rule.evidence_for("appsync", {"multibyte"}) == rule.evidence["appsync"]


def test_every_tag_of_a_variant_can_occur():
    known = {*(operation.tag for operation in BY_NAME.values()), "consistent-read", "sizeable-item", *DISTORTIONS}
    for _, one, exams in examined():
        state = one.state(Names.of(one.tables))
        for exam in exams:
            known.update(trait.tag for trait in traits_of(exam, state))
            known.update(trait.tag for objection in (*exam.objections, *exam.failures) for trait in objection.traits)
    assert {tag for rule in RULES.values() for variant in rule.variants for tag in variant.tags} - known == set()


def test_every_link_to_github_is_to_a_file_or_a_thread():
    urls = {found.url for rule in RULES.values() for found in rule.evidence.values()}
    urls |= {variant.evidence.url for rule in RULES.values() for variant in rule.variants}
    exact = re.compile(r"https://github\.com/[\w-]+/[\w-]+/(blob/HEAD/[\w./-]+\.[a-z]+|issues/\d+)", re.ASCII)
    assert [url for url in urls if "github.com" in url and not exact.fullmatch(url)] == []


def test_variants_are_listed():
    assert listing("write.number-key").splitlines()[-1] == (
        "    2012-08-10 with delete, inferred: scylladb/scylladb, test/alternator/test_number.py"
    )
