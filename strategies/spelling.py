"""The other ways to write an action, and text that is made of the grammars' own words."""

from ..reference.actions import Action, changes_of
from ..reference.expressions.render import Printer
from ..reference.expressions.spacing import EXPRESSIONS, FUNCTIONS, STATEMENTS
from ..reference.partiql.render import StatementPrinter

WORDS = list(dict.fromkeys([*EXPRESSIONS.keywords, *FUNCTIONS, *STATEMENTS.keywords, "TRUE", "NULL"]))


def spacings(action: Action, in_statement: bool) -> list[str]:
    """A word for each kind of gap in the action's text, and each filling that may stand there in place of the usual."""
    if in_statement:
        return STATEMENTS.choices(StatementPrinter(action.spelling).statement(action))
    printer = Printer(action.spelling)
    texts = [printer.update(changes_of(action)), printer.text(action.condition) if action.condition else ""]
    return list(dict.fromkeys(word for text in texts for word in EXPRESSIONS.choices(text)))


def everywhere(spacings: list[str], filling: str) -> frozenset[str]:
    return frozenset(word for word in spacings if word.split()[1] == filling)


def names_around(word: str) -> list[str]:
    """None needs a placeholder or quotes, and a parser that looks for the word finds it in each."""
    return [f"{word.lower()}x", f"x{word}", f"{word}_1", f"x_{word.lower()}_x"]


def strings_around(word: str) -> list[str]:
    return [word, f"a {word} b", f"a {word.lower()} b = c", f"{word}(a, :v)", f"#v {word} :w"]
