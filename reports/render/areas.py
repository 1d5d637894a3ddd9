"""The areas into which reports sort the rules."""

import re
from functools import cache

# The first pattern that fits a rule's id decides. Any other rule's area is named after the first part of its id.
_AREAS = {
    r"appsync\.": "Resolver results",
    r"get\.(projection|name|attributes|mixed)": "Projections",
    r".*capacity|.*metrics": "Capacity and metrics",
    r"order\.|wire\.order$|.*\.error-order$": "Order of errors",
    r"(wire|sdk)\.": "Wire protocol",
    r"write\.": "Writes",
    r"get\.": "Reads",
    r"item\.": "Single items",
    r"value\.": "Values",
    r"number\.": "Numbers",
    r"size\.": "Item size",
}


@cache
def area_of(rule: str) -> str:
    named = (area for pattern, area in _AREAS.items() if re.match(pattern, rule))
    return next(named, rule.partition(".")[0].replace("-", " ").capitalize())
