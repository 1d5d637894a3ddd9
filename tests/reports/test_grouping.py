"""Which findings are one defect, what it is called, and how defects rank."""

import random
import re

import pytest
from presenting import real

from dynacheck.conformance.engine.describing.traits import traits_in
from dynacheck.reference.rules import RULES
from dynacheck.reports.defects.grouping import group
from dynacheck.reports.defects.ranking import is_ordinary
from dynacheck.reports.defects.worklist import work_list
from dynacheck.reports.document import Report
from dynacheck.strategies import Scenario, Step
from dynacheck.strategies.tables import HASH, K0


def made(id, operation, traits="", rule=None, invalid=False, severity="behaviour", message="", **members):
    """A finding of API 2012-08-10. The last word or two of its id are its symptom."""
    symptom = re.search(r"(wrong-code|server-error|not-applied|not-normalised|[a-z]+)$", id)[0]
    signature = TEMPLATE.scenario.signature.model_validate(
        {
            "operation": operation,
            "rule": rule or id.split("/")[0],
            "symptom": symptom,
            "traits": [[tag] for tag in traits.split()],
            "context": [] if invalid else None,
        }
    )
    case = TEMPLATE.scenario.model_copy(update={"signature": signature, "given": {}, "steps": []})
    own = {"id": f"2012-08-10/{id}", "rule": id.split("/")[0], "scenario": case, "severity": severity, "summary": id}
    return TEMPLATE.model_copy(update=own | {"reply": {"message": message}, "kin": {}, "sendable": True} | members)


def defects(*findings):
    return sorted(sorted(findings.index(one) for one in findings if one.id in own.findings) for own in group(findings))


def provokes(finding, *others):
    finding.kin = finding.kin | {other.operation: [other.scenario.signature] for other in others}


TEMPLATE = next(one for one in real("dynalite").findings if one.minimal and one.api == "2012-08-10")


@pytest.mark.parametrize("name", ["moto", "ministack", "dynalite", "conduit"])
def test_every_finding_is_in_one_defect_whose_id_is_a_handle(name):
    findings = real(name).findings
    groups = group(findings)
    assert sorted(id for one in groups for id in one.findings) == sorted(finding.id for finding in findings)
    assert len({one.id for one in groups}) == len(groups) < len(findings)
    assert all(re.fullmatch(r"[a-z][a-z0-9-]*", one.id) and one.id not in RULES and one.title for one in groups)
    assert group(random.Random(0).sample(findings, len(findings))) == groups


def test_a_report_without_defect_ids_is_regrouped():
    old = real("ministack").model_dump(mode="json") | {"format": 3, "groups": [{"findings": ["a", "b"]}]}
    assert Report.model_validate(old).concluded().groups == real("ministack").groups


def test_a_defect_keeps_its_id_when_its_worst_finding_is_fixed():
    findings = real("ministack").findings
    before = {one.id: one.findings[1:] for one in group(findings) if one.findings[1:]}
    left = [finding for finding in findings if any(finding.id in ids for ids in before.values())]
    assert {one.id for one in group(left)} == before.keys()


def test_a_check_is_one_defect_under_each_operations_rule_and_whatever_its_lack_leads_to():
    assert defects(
        made("condition.case/put-item-accepted", "PutItem", invalid=True),
        made("transact.expression/condition-case-server-error", "TransactWriteItems", "condition-case", invalid=True),
        made("transact.expression/path-depth-accepted", "TransactWriteItems", "path-depth", invalid=True),
    ) == [[0, 1], [2]]


def test_an_operation_that_skips_the_checks_of_another_has_one_defect_of_its_own():
    batch = [
        made(f"get.{check}/accepted", "BatchGetItem", invalid=True) for check in ("names-unused", "projection-size")
    ]
    together = made(
        "transact-get.expression/get-names-unused-accepted", "TransactGetItems", "get-names-unused", invalid=True
    )
    assert defects(*batch, together) == [[0, 2], [1]]
    for finding in (*batch, together):
        finding.kin = {"GetItem": []}
    provokes(batch[0], together)
    provokes(together, batch[0])
    assert defects(*batch, together) == [[0, 1], [2]]
    assert group(batch)[0].title.endswith("Likewise for 1 related check.")


def test_one_case_that_another_operation_refuses_does_not_take_its_neighbours_along():
    first, second = (
        made(f"get.{rule}/accepted", "BatchGetItem", invalid=True) for rule in ("name-size", "names-empty")
    )
    together = made("transact-get.expression/get-name-size-accepted", "TransactGetItems", "get-name-size", invalid=True)
    provokes(first, together)
    second.kin = {"GetItem": []}
    assert defects(first, second, together) == [[0, 2], [1]]


def test_a_finding_whose_id_was_taken_stays_with_its_namesake():
    first = made("condition.size/put-item-size-misjudged", "PutItem", "size")
    assert defects(first, first.model_copy(update={"id": f"{first.id}-99c0"})) == [[0, 1]]


def test_cases_that_need_the_same_oddity_are_one_defect_whatever_their_rules():
    assert defects(
        made("update.add/update-item-add-altered", "UpdateItem", "add many-digits", severity="data"),
        made(
            "update.arithmetic/update-item-arithmetic-altered", "UpdateItem", "arithmetic many-digits", severity="data"
        ),
        made("update.add/update-item-add-sets-altered", "UpdateItem", "add sets", severity="data"),
    ) == [[0, 1], [2]]


def test_findings_are_one_defect_only_if_each_provokes_the_other():
    first = made("update.remove/update-item-remove-refused", "UpdateItem", "remove", rule="write.effect")
    second = made("transact.commit/update-altered", "TransactWriteItems", "update", severity="data")
    provokes(first, second)
    assert defects(first, second) == [[0], [1]]
    provokes(second, first)
    assert defects(first, second) == [[0, 1]]


@pytest.mark.parametrize(
    ("message", "expected"), [("Unsupported: bag at 7", [[0, 1]]), ("The conditional request failed", [[0], [1]])]
)
def test_refusals_in_the_same_words_are_one_defect_unless_those_say_nothing(message, expected):
    first = made("condition.equal/put-item-equality-refused", "PutItem", "equality", message=message)
    second = made("condition.in/put-item-in-refused", "PutItem", "in", message=message.replace("7", "12"))
    assert defects(first, second) == expected


def test_a_new_finding_joins_a_known_defect_and_leads_it():
    known = made("condition.size/put-item-size-misjudged", "PutItem", severity="data", known=True, defect="my-name")
    moved = made("wire.crc32/absent", "BatchWriteItem", known=True, defect="my-name")
    other = made("write.effect/not-applied", "BatchWriteItem", severity="data", known=True, defect="another")
    new = made("condition.size/delete-item-size-refused", "DeleteItem", "size odd")
    findings = [known, moved, other, new]
    first, second = work_list(real("dynalite").model_copy(update={"findings": findings, "groups": group(findings)}))
    assert (first.id, first.findings, first.new, first.title) == ("my-name", [new, known, moved], [new], new.summary)
    assert (first.known, first.in_baseline, first.severity, second.known) == (False, True, "behaviour", True)


def test_what_an_ordinary_application_would_meet_comes_first():
    ranked = [
        made("write.put-replaces/overwrite-altered", "BatchWriteItem", "overwrite", severity="data"),
        made("execute-transaction.cancel/wrong-code", "ExecuteTransaction"),
        made("update.list-append/update-item-list-append-refused", "UpdateItem", "list-append update"),
        made(
            "condition.contains/put-item-contains-binaries-misjudged", "PutItem", "contains binaries", severity="data"
        ),
        made("condition.parentheses/put-item-operand-parentheses-refused", "PutItem", "operand-parentheses"),
        made("item.reserved-word/put-item-accepted", "PutItem", invalid=True),
        made("wire.wrong-type/accepted", "BatchWriteItem", invalid=True, sendable=False),
        made("capacity.shape/absent", "BatchWriteItem", severity="metadata"),
    ]
    assert [one.findings[0] for one in group(ranked[::-1])] == [finding.id for finding in ranked]
    assert list(filter(is_ordinary, ranked)) == ranked[:3]
    assert not is_ordinary(made("number.normalise/not-normalised", "BatchWriteItem", rule="number.normalise"))


@pytest.mark.parametrize(
    ("update", "stored", "expected"),
    [
        ("SET v = list_append(if_not_exists(v, w), w)", {"w": {"L": []}}, True),
        ("SET v = w + w", {"w": {"N": "1"}}, True),
        ("SET v = w + w", {"w": {"N": "1"}, "a b": {"B": "YQ=="}}, False),
        ("SET v = if_not_exists(v, if_not_exists(v, w))", {"w": {"N": "1"}}, False),
        ("SET w.a = if_not_exists(v, w)", {"w": {"M": {}}}, False),
        ("SET v = w + w", {"w": {"N": "1"}, "x": {"L": [{"SS": ["a"]}]}}, False),
        ("SET pk = w + w", {"w": {"N": "1"}}, False),
    ],
)
def test_what_is_odd_in_a_reduced_case_makes_it_exotic_although_the_judge_suspected_nothing(update, stored, expected):
    step = Step("UpdateItem", {"TableName": "@a", "Key": K0, "UpdateExpression": update})
    traits = traits_in(Scenario("2012-08-10", {"@a": HASH}, (step,), {"@a": [K0 | stored]}))
    finding = made("write.index-contents/altered", "UpdateItem", severity="data")
    assert is_ordinary(finding.model_copy(update={"traits": traits})) == expected
