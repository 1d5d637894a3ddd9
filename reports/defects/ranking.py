"""Which findings an ordinary application would meet first."""

from ...reference.deviations import Symptom
from ...reference.rules import RULES, SEVERITIES
from ..finding import Finding
from .effects import EFFECTS, effect_of

# The traits of everyday requests. Any other is exotic.
_EVERYDAY = {
    *("insert", "update", "delete", "check", "select", "overwrite", "absent-item", "several-items", "several-tables"),
    *("range-key", "number-key", "same-hash-key", "same-range-key", "indexed-table", "global", "local", "index-entry"),
    *("number", "numbers", "zero", "negative", "fraction", "boolean", "booleans", "false", "null", "list", "map"),
    *("documents", "string-set", "sets", "empty-string", "empty-list", "empty-map", "non-ascii-text"),
    *("punctuated-text", "numeric-text", "conditional", "existence", "missing", "equality", "equal", "not-equal"),
    *("ordering", "between", "in", "and", "or", "not", "parentheses", "begins-with", "contains", "in-set", "in-list"),
    *("size", "add", "remove", "from-set", "arithmetic", "if-not-exists", "list-append", "several-changes"),
    *("several-clauses", "nested-path", "nested-target", "projection", "placeholder", "parameter", "quoted-table"),
    *("old", "new", "asking-old-item", "asking-new-item", "asking-updated", "asking-item-on-failure", "token"),
    *("replay", "consistent-read", "eventual", "failed-action", "failed-statement", "sizeable-item", "full-batch"),
    *("indexed", "absent-index-key", "index", "sparse", "narrow-index", "sort-test", "prefix", "filter", "count"),
    *("limit", "start-key", "resumed", "backwards"),
}
# These rules are about an exotic request, or about what no application relies on, though no trait says so.
_EXOTIC_RULES = (
    "get.arn", "get.duplicate-number", "update.parentheses", "query.last-key-far-end", "scan.partition-order",
)  # fmt: skip
_MOST_TRAITS = 8  # more seldom meet in one request, however common each is
_RECIPE = "${"  # a case has one only for something long or large


def rank(finding: Finding) -> tuple[int, ...]:
    """The lowest comes first.

    What is new comes before what is known. Then come plain requests that go wrong, exotic ones, missing checks, and
    last metadata and wording. An invalid request counts as a missing check unless it harms the data or the server.
    """
    signature, effect, ordinary = finding.scenario.signature, effect_of(finding), is_ordinary(finding)
    is_minor = finding.severity != "data" and (finding.severity != "behaviour" or signature.context is not None)
    hits_everyone = ordinary and not signature.traits and effect != "other wrong reply"
    severity, harm = SEVERITIES.index(finding.severity), list(EFFECTS).index(effect)
    return finding.known, is_minor, not ordinary, severity, finding.sendable is False, not hits_everyone, harm


def is_ordinary(finding: Finding) -> bool:
    """Whether it is wrong data or behaviour on an everyday request."""
    case, signature = finding.scenario, finding.scenario.signature
    if finding.severity not in ("data", "behaviour") or finding.sendable is False:
        return False
    # Of the requests that must fail, those under a rule about data are everyday ones, such as a second INSERT.
    is_about_data = finding.severity == RULES.get(finding.rule, finding).severity == "data"
    if signature.context is not None and (not is_about_data or signature.symptom is Symptom.WRONG_CODE):
        return False
    if signature.symptom is Symptom.NOT_NORMALISED:  # an SDK reads the same number in any spelling
        return False
    is_exotic = finding.rule.startswith(_EXOTIC_RULES) or _RECIPE in str((case.given, case.steps))
    is_exotic |= len(finding.traits) > _MOST_TRAITS
    suspected = (trait.tag for trait in signature.traits + (signature.context or ()))
    return not is_exotic and {*suspected, *finding.traits} <= _EVERYDAY
