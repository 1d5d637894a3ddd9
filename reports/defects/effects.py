"""What a finding does to an application that runs on the target."""

from collections.abc import Iterable
from typing import Literal

from ...reference.deviations import Symptom
from ...reference.rules import SEVERITIES, Severity
from ..finding import Finding

Effect = Literal[
    "wrong data",
    "crash or hang",
    "valid request refused",
    "invalid request accepted",
    "wrong error",
    "other wrong reply",
    "wrong capacity or metrics",
    "other wording",
]
# The worst first.
EFFECTS: dict[Effect, str] = {
    "wrong data": "Items are lost, changed, half written or misread.",
    "crash or hang": "A request kills the server, or is never answered.",
    "valid request refused": "Code that works on AWS gets an error here.",
    "invalid request accepted": "Code that works here gets an error on AWS.",
    "wrong error": "An invalid request fails, but not as it does on AWS.",
    "other wrong reply": "A reply has another shape or other headers than AWS's.",
    "wrong capacity or metrics": "Consumed capacity or item collection metrics are wrong.",
    "other wording": "A message differs, or one of AWS's accidents is not copied.",
}
MEANINGS: dict[Severity, str] = {
    "data": "Lost, wrong or half-applied data, or a crash",
    "behaviour": "Accepted or refused wrongly, or the wrong error code or shape",
    "metadata": "Capacity and metrics",
    "wording": "Messages, namespaces, most headers and AWS's accidents",
}
_BY_SEVERITY: dict[Severity, Effect] = {
    "data": "wrong data",
    "metadata": "wrong capacity or metrics",
    "wording": "other wording",
}


def worst(severities: Iterable[Severity]) -> Severity:
    return SEVERITIES[min(map(SEVERITIES.index, severities))]


def effect_of(finding: Finding) -> Effect:
    symptom, is_invalid = finding.scenario.signature.symptom, finding.scenario.signature.context is not None
    if symptom.stops_the_server:
        return "crash or hang"
    if finding.severity in _BY_SEVERITY:
        return _BY_SEVERITY[finding.severity]
    if symptom is Symptom.ACCEPTED:
        return "invalid request accepted"
    if is_invalid or symptom in (Symptom.WRONG_CODE, Symptom.NO_CODE, Symptom.STATUS):
        return "wrong error"
    if symptom.is_fatal or symptom is Symptom.FREQUENT:
        return "valid request refused"
    return "other wrong reply"
