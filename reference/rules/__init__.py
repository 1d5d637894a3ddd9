"""The rule book. Listings, docs and reports all derive from these declarations."""

from fnmatch import fnmatchcase
from functools import cache

from ..apis import Api
from . import appsync, client, expressions, get, item, metering, searches, statements, transact, values, wire, write
from .rule import SEVERITIES, Evidence, Rule, Severity
from .unjudged import UNJUDGED

__all__ = ["RULES", "SEVERITIES", "UNJUDGED", "Evidence", "Rule", "Severity", "holds", "matches", "rules_of"]

_AREAS = (write, get, item, expressions, transact, statements, searches, values, metering, wire, appsync)
RULES = {rule.id: rule for area in (*_AREAS, client) for rule in area.RULES}


@cache
def holds(rule: str, api: Api) -> bool:
    """Whether a rule is judged in an API. An id that is declared nowhere is a KeyError."""
    return rule not in UNJUDGED and api in RULES[rule].evidence


def matches(glob: str, api: Api, rule: str) -> bool:
    """A glob is for a rule's id or, if it has a slash, for api/id."""
    return fnmatchcase(f"{api}/{rule}" if "/" in glob else rule, glob)


def rules_of(api: Api) -> list[Rule]:
    """Those that a server is held to."""
    return [rule for area in _AREAS for rule in area.RULES if api in rule.evidence]
