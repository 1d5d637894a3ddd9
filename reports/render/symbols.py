"""What the symbols in a case stand for, said only of those that a reader meets."""

import json
import re
from collections.abc import Iterable

from ..case import Script

_MEANINGS = {
    r"@[a-z]\b": "@a is a table that dynacheck creates",
    r"@missing": "@missing is a table that does not exist",
    r"(?<!-)arn:@": "arn:@a is the ARN of @a",
    r"index-arn:@": "index-arn:@a is the ARN of an index on @a",
    r"far-arn:@": "far-arn:@a is the ARN of @a in another region",
    r"@longest": "@longest is an absent table whose name has 255 characters",
    r"@too-long": "@too-long is a table name of 256 characters",
    r"@too-short": "@too-short is a table name of 2 characters",
    r"@spaced": "@spaced is a table name with a space",
    r"@accented": "@accented is a table name with an é",
    r"\$\{.+?\*\d+\}": "${x*3} stands for xxx",
}


def explanation(cases: Iterable[Script]) -> str:
    text = json.dumps([[list(case.tables), case.given, [step.body for step in case.steps]] for case in cases])
    met = [meaning for pattern, meaning in _MEANINGS.items() if re.search(pattern, text)]
    return f"In requests, {'; '.join(met)}." if met else ""
