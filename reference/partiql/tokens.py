"""What a statement's tokens tell by themselves: how it is spelled, and whether a syntax error is on record."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any

from ..expressions.grammar import place_of
from ..expressions.spacing import STATEMENTS
from ..expressions.syntax import RESERVED_WORDS, BadExpression

OPEN = "statement.other-text"
MALFORMED = "Statement wasn't well formed, can't be processed: "

_REFUSED_NAMES = ("SIZE", "VALUE", "INNER", "SELECT")
_ALLOWED_NAMES = ("NAME", "STATUS", "DATA")
_KEYWORDS = """
    BAG BIT_LENGTH BOOL CAN_CAST CAN_LOSSLESS_CAST CHAR_LENGTH CHARACTER_LENGTH CURRENT_DATE CURRENT_TIME
    CURRENT_TIMESTAMP CURRENT_USER DATE_ADD DATE_DIFF INT2 INT4 INT8 INTEGER2 INTEGER4 INTEGER8 LET MODIFIED NOTHING
    NULLS OCTET_LENGTH PIVOT REMOVE SESSION_USER SEXP SYMBOL SYSTEM_USER UNPIVOT
"""
_DOUBTFUL_NAMES = RESERVED_WORDS.union(_KEYWORDS.split()).difference(_ALLOWED_NAMES)
_PATH_ENDS = ("WORD", "QUOTED", "RSQB")
_LITERALS = ("STRING", "NUMBER", "TRUE", "FALSE")
_SOURCES = ("_FROM", "_INTO", "_UPDATE")
# What a string may hold that a careless parser takes for syntax.
_IN_STRINGS = {
    "apostrophe": r"'",
    "backslash": r"\\",
    "question-mark": r"\?",
    "comment-mark": r"--|/\*",
    "punctuation": r'[;,:=()\[\]{}<>"]',
    "spaces": r"  ",
    "keyword": r"(?i)\b(select|from|where|set|remove|and|or|value|returning)\b",
}


def is_bare_name(name: str) -> bool:
    """Whether it can do without quotes."""
    return bool(re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name)) and name.upper() not in _DOUBTFUL_NAMES


def syntax_error(tokens: Sequence[Any], token: Any, expected: Collection[str]) -> BadExpression:
    """AWS takes more than the settled grammar, so only some of its errors are sure."""
    kinds, at = [one.type for one in tokens], place_of(token, tokens)
    before, found, after = kinds[:at], token.type, kinds[at + 1 :]
    if found in ("_VALUE", "_SELECT") and "WORD" in expected:
        return BadExpression("statement.reserved", MALFORMED)
    follows_table = any(kind in _SOURCES for kind in before[-2:-1])
    follows_path = before[:1] == ["_SELECT"] and "_FROM" not in before
    ends_a_clause = not after or after[0] in ("_WHERE", "_FROM", "_SET", "_VALUE")
    if found == "WORD" and (follows_table or follows_path) and ends_a_clause:
        problem = MALFORMED if "_INSERT" in before else "Aliasing is not supported"
        return BadExpression("statement.syntax", problem, "alias")
    ends_in_a_path = "_WHERE" in before and "_IS" in expected  # which may be a test by itself
    sure = {
        "unknown-verb": not before and found == "WORD",
        "cut-short": found == "$END" and not ends_in_a_path,
        "unclosed": found == "OTHER" and token in "'\"",
        "left-over": found == "WORD" and not after and "_WHERE" in before and "$END" in expected,
        "no-clause": found == "_WHERE" and before[-2:-1] == ["_UPDATE"],
        "string-for-table": found == "STRING" and before[-1:] == ["_INTO"],
    }
    spacing = {
        "hash": token == "#",
        "unclosed-comment": found == "OTHER" and token == "/",
        "second-statement": "SEMICOLON" in before and found not in ("SEMICOLON", "OTHER"),
    }
    for rule, kinds_of_error in [("statement.space", spacing), ("statement.syntax", sure)]:
        if kind := next((kind for kind, holds in kinds_of_error.items() if holds), None):
            return BadExpression(rule, MALFORMED, kind)
    return BadExpression(OPEN, MALFORMED)


def check_tokens(tokens: Sequence[Any]) -> bool:
    """Whether they are all settled. Raises BadExpression for a name that is on record as refused."""
    settled, kinds = True, [token.type for token in tokens]
    for at, token in enumerate(tokens):
        is_call, is_returned = kinds[at + 1 : at + 2] == ["LPAR"], "_RETURNING" in kinds[max(at - 2, 0) : at]
        is_name = token.type == "WORD" and not (is_call or is_returned)
        if is_name and token.upper() in _REFUSED_NAMES:
            raise BadExpression("statement.reserved", MALFORMED)
        settled &= not is_name or is_bare_name(token)
        if token.type in ("QUOTED", "STRING"):
            is_step = kinds[at - 1] == "LSQB" and kinds[at - 2] in _PATH_ENDS
            is_a_name = token.type == "QUOTED" or is_step or kinds[at + 1 : at + 2] == ["COLON"]
            settled &= token.isprintable() and not (is_a_name and len(token) == 2)
        settled &= not (kinds[at] == "NUMBER" and re.match("0[0-9]", token))
    return settled


def spelling_in(text: str, tokens: Sequence[Any]) -> frozenset[str]:
    kinds = [token.type for token in tokens]
    pairs = list(pairwise(kinds))
    starts, ends = [*(one.start_pos for one in tokens), len(text)], [0, *(one.end_pos for one in tokens)]
    gaps = [text[end:start] for end, start in zip(ends, starts, strict=True)]
    keywords = [token for token in tokens if token.isalpha() and token.type not in ("WORD", "TRUE", "FALSE", "NULL")]
    names = [token for before, token in pairwise(tokens) if token.type == "QUOTED" and before.type not in _SOURCES]
    strings = [token[1:-1] for token in tokens if token.type == "STRING"] + [name[1:-1] for name in names]
    has_literals = any(kind in _LITERALS and after not in ("COLON", "RSQB") for kind, after in pairwise([*kinds, ""]))
    found = {
        "lower-case": not all(keyword.isupper() for keyword in keywords),
        "comments": any(gap.strip() for gap in gaps),
        "semicolon": "SEMICOLON" in kinds,
        "quoted-table": any((source, "QUOTED") in pairs for source in _SOURCES),
        "quoted-name": bool(names),
        "all-quoted": any(is_bare_name(name[1:-1]) for name in names),
        "bracketed-name": any(a in _PATH_ENDS and b == "LSQB" and c == "STRING" for (a, b), (_, c) in pairwise(pairs)),
        "repeated-clause": kinds.count("_SET") > 1,
        "is-test": "_IS" in kinds,
        "infix-not": ("NOT", "_IN") in pairs or ("NOT", "_BETWEEN") in pairs,
        "bang-equal": "!=" in tokens,
        "round-list": ("_IN", "LPAR") in pairs,
        "parameter": "PARAMETER" in kinds,
        "all-parameters": "PARAMETER" in kinds and not has_literals,
        "some-parameters": "PARAMETER" in kinds and has_literals,
    } | {f"{word}-in-string": any(re.search(mark, one) for one in strings) for word, mark in _IN_STRINGS.items()}
    return frozenset(word for word in found if found[word]) | STATEMENTS.spelling_of(text)
