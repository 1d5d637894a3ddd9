"""A start command as a report may show it: with a variable in the place of each value that could be a secret.

It is still a command, and starts the same target for whoever has exported those variables.
"""

import os
import re
import shlex
import shutil

from .secrets import names_a_secret, passwords_in

# A word of the shell, with its quotes and substitutions. A quote that is never closed takes the rest.
_WORD = re.compile(r"""(?:'[^']*'?|"(?:\\.|[^"\\])*"?|`[^`]*`?|\$\([^)]*\)?|\$\{[^}]*\}?|\\.?|[^\s;&|<>()])+""", re.S)
_SETTING = re.compile(r"(?P<name>[\w.-]+)=(?P<value>.*)", re.S)
_MEMBER = re.compile(r"""([\w.-]+)["']?\s*[:=]\s*["']?([^\s"',;&}]+)""")  # of JSON, a query or a list of options
_RUNS_A_SCRIPT = re.compile(r"-[a-z]*c|eval")
_REFERENCE = re.compile(r"\$\w+|\$\{\w+\}")
_PLAIN = re.compile(r".{0,5}|(\d{1,5}[.:])+\d{1,5}|.*\{port\}.*")
_PLAIN_NAME = re.compile(r"(.*_)?(HOST|REGION|LEVEL|LOG|DEBUG|MODE|SERVICES|DIR|PATH|LANG|TZ)")
_RUN = re.compile(r"[A-Za-z0-9]{6,}")
_LONGEST_WORD = 19
_SWITCHES = ("", "0", "1", "true", "false")


class PublicCommand:
    def __init__(self, command: str) -> None:
        self.withheld: list[tuple[str, str]] = []  # names and values
        self._variables: dict[str, list[str]] = {}  # the values that each name was wanted for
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
        if _secrets_within(word):
            return self._value(previous if is_value else "ARGUMENT", word)
        return self._value("ARGUMENT", word) if _looks_like_a_key(word) else None

    def _value(self, name: str, value: str) -> str | None:
        within = _secrets_within(value)
        is_secret = bool(within) or names_a_secret(name)
        if value in _SWITCHES or _REFERENCE.fullmatch(value) or (not within and _names_files(value)):
            return None
        if not is_secret and (_PLAIN.fullmatch(value) or _PLAIN_NAME.fullmatch(name)):
            return None
        self.withheld += [(name, value), *within]
        variable = self._variable(name, value)
        # Without one of its settings it might be another target, so the shell is told to insist on those.
        return f'"${variable}"' if is_secret else f'"${{{variable}?}}"'

    def _variable(self, name: str, value: str) -> str:
        """Another value under the same name gets a number."""
        variable = name if name.isidentifier() else re.sub(r"\W", "_", name.lstrip("-").upper())
        values = self._variables.setdefault(variable, [])
        if value not in values:
            values.append(value)
        return variable if value == values[0] else f"{variable}_{values.index(value) + 1}"


def _looks_like_a_key(word: str) -> bool:
    """A bare word has no name to tell by. So it stays only if it reads as words and numbers, or names a program."""
    if word.startswith("-") or shutil.which(word):
        return False
    runs: list[str] = _RUN.findall(word)
    is_mixed = any(not (run.isalpha() or run.isdigit()) for run in runs)
    # A dotted name may mix letters and digits: a host, a class, or an image such as node:20-alpine3.19.
    return (is_mixed and "." not in word) or any(len(run) > _LONGEST_WORD for run in runs)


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
