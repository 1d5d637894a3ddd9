"""A new finding's case is sent through the other operations, to learn which findings are one defect."""

from dynacheck.conformance.engine import api_run
from dynacheck.reference.server import Service
from dynacheck.reference.server.hooks import Hooks
from support import run_jobs

RULES = ["get.names-unused", "get.projection-size"]


class ChecksOnlyIn(Hooks):
    """Only these operations check projections."""

    def __init__(self, *operations):
        self.operations = operations

    def objections(self, exam, store):
        is_checked = exam.operation.name in self.operations
        return super().objections(exam, store) if is_checked else []


def checked(*operations, **settings):
    return run_jobs(Service(fault=ChecksOnlyIn(*operations)), RULES, rule=RULES, **settings)


def kin_in(report, operation):
    finding = next(one for one in report.findings if one.operation == operation and one.rule == RULES[0])
    return {other: [signature.symptom for signature in provoked] for other, provoked in finding.kin.items()}


def test_an_operation_that_skips_what_the_others_check_has_one_defect():
    report = checked("GetItem", "TransactGetItems")
    assert kin_in(report, "BatchGetItem") == {"GetItem": [], "TransactGetItems": []}
    assert [one.id for one in report.groups] == ["batch-get-projections-checks"]


def test_checks_that_no_operation_makes_are_a_defect_each():
    report = checked()
    assert kin_in(report, "BatchGetItem") == {"GetItem": ["accepted"], "TransactGetItems": ["accepted"]}
    assert len(report.groups) == 2


def test_only_the_chosen_operations_are_asked():
    assert kin_in(checked(operation=["BatchGetItem", "GetItem"]), "BatchGetItem").keys() == {"GetItem"}


def test_the_experiments_add_no_finding(monkeypatch):
    found = [finding.id for finding in checked().findings]
    monkeypatch.setattr(api_run, "kin_of", lambda *_, **__: {})
    assert [finding.id for finding in checked().findings] == found
