"""What a finding's own words say of its cause. Findings whose causes have the same name are one defect."""

import re

from ...reference.deviations import Symptom
from ...reference.model import traits
from ..evidence import BY_TAG
from ..finding import Finding

# Checks that one piece of a server makes together. The first pattern that fits a rule decides.
_CHECKS = {
    r"value\.(name-|map-key)": "attribute-names",
    r"(write|get)\.key-(schema|extra)|transact-get\.key$": "key-schema",
    r"write\.duplicate-number-key": traits.RESPELLED_KEY.tag,
    r".*\.(bad-arn|arn-invalid|table-arn)$|transact-get\.table$": "table-arns",
    r"(write|get|transact)\.table-name": "table-names",
    r".*\.request-size": "request-size",
    r"write\.count-|get\.max-": "batch-limits",
    r"write\.(neither-member|both-members|member-null)|order\.constraints-first": "write-members",
    r"get\.(entry-null|key-null|keys-missing)": "get-members",
    r"transact\.(required|one-action|token-length)": "transact-members",
    r"get\.attributes-": "attributes-to-get",
    r"get\.(empty-attribute-name|name-size|names-(empty|key-size))|wire\.null-name": "projection-names",
    r"get\.names-": "projection-placeholders",
    r"get\.projection-(depth|index-range)": "projection-path-limits",
    r"item\.path-(depth|index)": "path-limits",
    r"update\.(overlap|conflict)": "update-overlap",
    r"update\.(case|function-name|needs-path|nesting)": "update-functions",
    r"(write|update)\.index-key-(size|literal|computed)": "index-key-size",
    r"statement\.(parameter-value|literal-(depth|number|set)|item-size)|update\.depth": "value-limits",
}
# An operation that skips one check of such a part, which its siblings make, tends to skip the others too.
_PARTS = {
    r"get\.(projection|name|empty-attribute-name)|wire\.null-name": "projections",
    r"(condition|update)\.|item\.(expression|reserved|path|placeholder)": "expressions",
    r".*\.key|transact\.order-keys|(value|number|size)\.|.*\.value$|wire\.null-value": "items",
}
# Cases that need one of these share a cause, whatever rules they break. The first that a case needs decides.
_ODDITIES = (
    traits.MANY_DIGITS.tag, traits.EXTREME_MAGNITUDE.tag, traits.RESPELLED_KEY.tag, traits.JAVASCRIPT_NAME.tag,
    traits.SELECTING_JAVASCRIPT_NAME.tag, traits.TYPE_AS_NAME.tag, "several-in-list", traits.SPARE_ZEROS.tag,
)  # fmt: skip
_PREFIXES = {"2012-08-10": "", "2011-12-05": "api-2011", "appsync": "appsync"}
_ACTIONS = {"put", "insert", "update", "delete", "check", "select", "read"}
_OF_MISSING_CHECK = (Symptom.ACCEPTED, Symptom.WRONG_CODE, Symptom.WRONG_REASONS)


def lacks_check(finding: Finding) -> bool:
    """Without a check, one invalid request is accepted, another trips up the server, and a third gets a later error."""
    signature = finding.scenario.signature
    return signature.context is not None and (signature.symptom.is_fatal or signature.symptom in _OF_MISSING_CHECK)


def language_of(finding: Finding) -> str:
    """One for which a server has code of its own. A search's expressions are those of the single requests."""
    operation = finding.scenario.operation
    return operation.language if operation.has_expressions else ""


def is_of_the_handler(finding: Finding) -> bool:
    """Each operation adds up its own capacity, and checks its own list of statements."""
    operation = finding.scenario.operation
    return "capacity" in finding.rule or bool(language_of(finding) and finding.rule.startswith(operation.areas))


def shared_rule(finding: Finding) -> str:
    """The rule that a single-item request would break, where an operation has a rule of its own for that."""
    signature, operation = finding.scenario.signature, finding.scenario.operation
    if tagged := [BY_TAG[trait.tag].id for trait in signature.traits if trait.tag in BY_TAG]:
        return tagged[0]
    renamed = (globs for globs, own in operation.subjects.refusals if own == signature.rule and "*" not in globs)
    return signature.rule if language_of(finding) else next(renamed, signature.rule).split()[0]


def cause_of(finding: Finding) -> str:
    """On the guess that the operations share their code, except that statements have their own."""
    signature, operation = finding.scenario.signature, finding.scenario.operation
    language = language_of(finding) if not signature.rule.startswith(operation.areas) else ""
    if signature.is_anomaly:
        return _name(finding, "concurrent-clients")
    is_misweighed = finding.rule.startswith("size.") and finding.rule != signature.rule
    if lacks_check(finding) and not is_misweighed:
        rule = shared_rule(finding)
        check = _first(_CHECKS, signature.rule) or _first(_CHECKS, rule) or rule
        return _name(finding, language, check, "" if check in _ODDITIES else "check")
    if "capacity" in finding.rule:
        return _name(finding, operation.handler, "capacity")
    if finding.minimal and signature.context is None and finding.severity in ("data", "behaviour"):
        for oddity in _ODDITIES:
            if any(trait.tag == oddity for trait in signature.traits):
                return _name(finding, language_of(finding), oddity)
    return _name(finding, finding.rule, _variant(finding) or signature.symptom)


def own_cause_of(finding: Finding) -> str:
    """Of a missing check that another operation is known to make."""
    part = _first(_PARTS, shared_rule(finding))
    if not part:
        return cause_of(finding)
    is_made = finding.scenario.signature.symptom is Symptom.WRONG_CODE
    return _name(finding, finding.scenario.operation.handler, part, "errors" if is_made else "checks")


def _variant(finding: Finding) -> str:
    """The last part of its id, up to its symptom, without what tells of the operation or the action."""
    words = "-" + finding.id.rpartition("/")[2].rpartition(finding.scenario.signature.symptom)[0]
    words = words.removeprefix(f"-{finding.scenario.operation.tag}-")
    return "-".join(word for word in words.split("-") if word and word not in _ACTIONS)


def _first(names: dict[str, str], rule: str) -> str:
    return next((name for pattern, name in names.items() if re.match(pattern, rule)), "")


def _name(finding: Finding, *parts: str) -> str:
    """It has neither a rule's dot nor a finding's slash. What ends one part and starts the next is said once."""
    words: list[str] = []
    for part in [_PREFIXES[finding.api], *parts]:
        more = re.findall(r"[a-z0-9]+", part)
        lengths = range(1, min(len(words), len(more)) + 1)
        words += more[max((n for n in lengths if all(map(str.startswith, more, words[-n:]))), default=0) :]
    return "-".join(words)
