"""Finding every table that a statement could name. One from a case file must never reach a real table.

A server may find its table with a regular expression that knows nothing of strings, comments or word boundaries. So
this does not parse either: whatever follows a word that can introduce a table is taken for one, wherever it stands.
"""

import re
from collections.abc import Callable

_FOREIGN_WORDS = ("drop", "truncate", "alter", "create", "merge", "replace", "upsert", "copy", "table")
_INTRODUCING = re.compile(r"from|into|update|join")
_TABLE = re.compile(r"""(\s+)(?:"([^"]*)"|'([^']*)'|([@\w-]+))(?![@\w-])""")
# What may follow a table: one of our indexes, a word too short for a table, a comment, then a keyword or the end.
_SEQUEL = re.compile(
    r"""(\."(gsi|lsi|other)")?(\s+[a-z]{1,2}\b)?\s*(/\*[^*]*\*/\s*)?($|[);]|(?i:where|set|remove|value|returning)\b)"""
)
# Too short for a table, and the end of a string, as in 'a FROM b'.
_NO_TABLE = re.compile(r" [a-z]{1,2}'")
# These could name a table without any of those words. Each starts with a literal and looks behind, which is quicker.
_OTHER_VERBS = re.compile(
    "|".join(
        [rf"{verb}(?<!set_{verb})(?!\s+(from|into))" for verb in ("delete", "insert")]
        + [rf"{verb}(?<!\w{verb})\b" for verb in _FOREIGN_WORDS]
    )
)
_REFUSAL = "a statement must name its table right after FROM, INTO or UPDATE, and have those words nowhere else"


def _folded(text: str) -> str:
    """What re.IGNORECASE sees, letter for letter. Searching this is many times quicker than with that flag."""
    return text.replace("İ", "i").replace("ı", "i").replace("ſ", "s").lower()


def is_harmless(text: str, quote: str) -> bool:
    """Whether it may stand in a statement between these quotes."""
    folded, closed = _folded(text), text + quote
    return not _OTHER_VERBS.search(folded) and all(
        _NO_TABLE.match(closed, word.end()) for word in _INTRODUCING.finditer(folded)
    )


def rename_in_statement(text: str, bind: Callable[[str], str]) -> str:
    """Raises ValueError if a table's name could hide in it."""
    folded, pieces, done = _folded(text), list[str](), 0
    for word in _INTRODUCING.finditer(folded):
        if word.start() < done or _NO_TABLE.match(text, word.end()):
            continue
        if not (table := _TABLE.match(text, word.end())) or not _SEQUEL.match(text, table.end()):
            raise ValueError(_REFUSAL)
        group = next(group for group in (2, 3, 4) if table[group] is not None)
        pieces += [text[done : table.start(group)], bind(table[group])]
        done = table.end(group)
    if _OTHER_VERBS.search(folded) or (not pieces and re.search(r"[\w.-]{3}", text)):
        raise ValueError(_REFUSAL)
    return "".join([*pieces, text[done:]])
