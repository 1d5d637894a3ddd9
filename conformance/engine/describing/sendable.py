"""Whether an application could run into a finding: only if an SDK can send its requests."""

from ....reference.documents import walk
from ....reference.model.objections import Stage
from ....reference.model.traits import STRING_FOR_BOOLEAN, UNKNOWN_MEMBER
from ....strategies import Scenario
from ....strategies.distortions import BETWEEN_PAGES, SPELLINGS

_USUAL_DISTORTIONS = {None, BETWEEN_PAGES, "accept-gzip", *SPELLINGS}
_UNTYPED = {trait.tag for trait in (STRING_FOR_BOOLEAN, UNKNOWN_MEMBER)}


def is_sendable(scenario: Scenario) -> bool:
    """An SDK sends signed, well-typed JSON without nulls. Some check no more, so an empty list or a long key passes."""
    if any(step.distortion not in _USUAL_DISTORTIONS for step in scenario.steps):
        return False
    if scenario.api == "appsync":
        return True  # a resolver can return any document
    if any(node is None for step in scenario.steps for _, node in walk(step.body)):
        return False
    for exam in scenario.examine():
        if any(objection.stage <= Stage.TYPES for objection in exam.objections):
            return False
        if any(trait.tag in _UNTYPED for trait in exam.objections.spelling):
            return False
    return True
