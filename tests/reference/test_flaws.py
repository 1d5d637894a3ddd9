"""A finding says in plain words what the target should have refused."""

import pytest

from dynacheck.reference.apis import APIS
from dynacheck.reference.rules import RULES
from support import examined


@pytest.mark.parametrize("api", APIS)
def test_every_rule_that_has_a_request_refused_names_the_flaw(api):
    exams = [exam for *_, own in examined(api) for exam in own]
    refusing = {objection.rule for exam in exams for objection in exam.objections if objection.certain}
    refusing |= {exam.flaw.rule for exam in exams if exam.flaw and not exam.unjudged}
    assert refusing and sorted(rule for rule in refusing if not RULES[rule].flaw) == []


def test_a_flaw_fits_into_a_sentence():
    assert [rule.id for rule in RULES.values() if rule.flaw.endswith(".") or rule.flaw.startswith(("A ", "An "))] == []
