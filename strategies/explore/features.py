"""What a drawn scenario can have, or do without."""

from collections.abc import Iterable, Mapping
from typing import Literal

# fmt: off
Feature = Literal[
    # Tables and keys
    "one table", "twin tables", "many tables", "full tables", "one partition",
    "few keys", "drawn keys", "long keys", "respelled keys", "drawn index keys",
    # Items
    "operands", "dense", "few attributes", "many attributes", "records", "twins", "edits",
    "sizes near a unit", "large items", "large values", "bulky", "heavy",
    # Conditions
    "conditions", "connectives", "negations", "two paths", "values first", "long IN lists",
    # Updates
    "several changes", "many changes", "one list", "defaults", "wide operands", "follow-ups", "flawed updates",
    # Projections
    "selections", "inner paths", "many paths",
    # What a request asks for
    "one of each", "long lists", "capacity", "metrics", "return values", "items on failure",
    # How it is written
    "spellings", "spacings", "spare parentheses", "bracketed operands", "placeholders", "prefix-placeholders",
    "numbered-placeholders", "ARNs", "headers", "unknown members", "long tokens",
    # How one request follows another
    "repeats", "rereads", "look-alike requests", "other values", "misused tokens", "flaws", "padded flaws",
]
# fmt: on
Features = Mapping[Feature, bool]

COSTLY: list[Feature] = ["large items", "large values", "many attributes", "long lists"]  # slow to send or scan
# Trouble with these would be put down to a flaw beside them.
AWKWARD: list[Feature] = [
    "bracketed operands", "spare parentheses", "negations", "spellings", "drawn keys", "respelled keys",
]  # fmt: skip


def switched(on: Iterable[Feature] = (), off: Iterable[Feature] = ()) -> dict[Feature, bool]:
    return dict.fromkeys(on, True) | dict.fromkeys(off, False)
