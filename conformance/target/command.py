"""A start command as a report may show it: with a variable in the place of each value that could be a secret.

It is still a command, and starts the same target for whoever has exported those variables.
"""

import os
import re
import shlex

from .secrets import names_a_secret, passwords_in

# A word of the shell, with its quotes and substitutions. A quote that is never closed takes the rest.
_WORD = re.compile(r"""(?:'[^']*'?|"(?:\\.|[^"\\])*"?|`[^`]*`?|\$\([^)]*\)?|\$\{[^}]*\}?|\\.?|[^\s;&|<>()])+""", re.S)
_SETTING = re.compile(r"(?P<name>[\w.-]+)=(?P<value>.*)", re.S)
_MEMBER = re.compile(r"""([\w.-]+)["']?\s*[:=]\s*["']?([^\s"',;&}]+)""")  # of JSON, a query or a list of options
_RUNS_A_SCRIPT = re.compile(r"-[a-z]*c|eval")
_REFERENCE = re.compile(r"\$\w+|\$\{\w+\}")
_PLAIN = re.compile(r".{0,5}|(\d{1,5}[.:])+\d{1,5}|.*\{port\}.*")
_PLAIN_NAME = re.compile(r"(.*_)?(HOST|REGION|LEVEL|LOG|DEBUG|MODE|SERVICES|DIR|PATH|LANG|TZ)")
_SWITCHES = ("", "0", "1", "true", "false")


class PublicCommand:
    def __init__(self, command: str) -> None:
        self.withheld: list[tuple[str, str]] = []  # names and values
        self.text = self._script(command)

    def _script(self, script: str) -> str:
        previous = ""

        def replacement(match: re.Match[str]) -> str:
            nonlocal previous
            flag, previous = previous, _unquoted(match[0])
            return self._word(previous, flag) or match[0]

        return _WORD.sub(replacement, script)

    def _word(self, word: str, previous: str) -> str | None:
        """What stands in its place, unless it can stay."""
        is_value = previous.startswith("-") and "=" not in previous and not word.startswith("-")
        if is_value and names_a_secret(previous):
            return self._value(previous, word)
        setting = _SETTING.fullmatch(word)
        if setting and not (_RUNS_A_SCRIPT.fullmatch(previous) and " " in word):
            name, value = setting.groups()
            is_option = name.startswith("-") and not names_a_secret(name)  # such as --host=x, or --env=NAME=value
            shown = self._word(value, "") if is_option else self._value(name, value)
            return shown and f"{name}={shown}"
        if not word.startswith("{") and _WORD.findall(word) not in ([], [word]):  # a command within the command
            shown = self._script(word)
            return shlex.quote(shown) if shown != word else None
        return self._value(previous if is_value else "argument", word) if _secrets_within(word) else None

    def _value(self, name: str, value: str) -> str | None:
        within = _secrets_within(value)
        is_secret = bool(within) or names_a_secret(name)
        if value in _SWITCHES or _REFERENCE.fullmatch(value) or (not within and _names_files(value)):
            return None
        if not is_secret and (_PLAIN.fullmatch(value) or _PLAIN_NAME.fullmatch(name)):
            return None
        self.withheld += [(name, value), *within]
        variable = name if name.isidentifier() else re.sub(r"\W", "_", name.lstrip("-").upper())
        # Without one of its settings it might be another target, so the shell is told to insist on those.
        return f'"${variable}"' if is_secret else f'"${{{variable}?}}"'


def _secrets_within(text: str) -> list[tuple[str, str]]:
    members = [(name, value) for name, value in _MEMBER.findall(text) if names_a_secret(name)]
    found = members + [("password", password) for password in passwords_in(text)]
    return [(name, value) for name, value in found if not _REFERENCE.fullmatch(value)]


def _names_files(value: str) -> bool:
    return all(_REFERENCE.fullmatch(part) or os.path.exists(os.path.expanduser(part)) for part in value.split(":"))


def _unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:  # the shell will refuse it too
        return word.replace("'", "").replace('"', "")
