"""What must not reach a report or a terminal. The more a secret looks like other text, the fewer places lose it."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from urllib.parse import quote, unquote

from ...reference.http import Reply

_REDACTED = "<redacted>"
_SHORTEST = 6  # blanking "x" or "test" everywhere would garble a report and protect nothing
_UNMISTAKABLE = 16  # a secret this long cannot be in a reply by chance
_SECRET_NAME = re.compile(
    r"SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|AUTHORIZATION|CONNECTION_?STRING|ACCESS_KEY_ID|_PWD$"
    r"|(KEY|TOKEN)S?(_|\d|$)|(^|_)(PASS|PW|AUTH|PAT|DSN|JWT|COOKIE|WEBHOOK)(_|\d|$)"
)
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/\s]+)@")


class Secrets:
    """The run's own secrets, and those of the environment, which a started target inherits."""

    def __init__(self, environment: Mapping[str, str], withheld: Collection[tuple[str, str]] = ()) -> None:
        """`withheld` has the names and values that a report leaves out of the start command."""
        self._inherited = _spellings(_secrets_in([*environment.items(), *withheld]))
        self._withheld = _spellings(value for _, value in withheld)
        # A password such as "dynamodb" or "123456" may as well be part of a finding or a command.
        self._distinctive = {
            secret
            for secret in self._inherited
            if len(secret) >= _UNMISTAKABLE or not (secret.isalpha() or secret.isdigit())
        }
        self._own: frozenset[str] = frozenset()  # replaced whole, since other threads read it

    def add(self, *secrets: str | None) -> None:
        self._own |= _spellings(filter(None, secrets))

    def blank_text(self, text: str) -> str:
        for secret in _longest_first(self._own | self._distinctive):
            text = text.replace(secret, _REDACTED)
        return text

    def blank_output(self, output: bytes) -> bytes:
        return _blank(output, self._own | self._inherited | self._withheld)

    def blank_reply(self, reply: Reply) -> Reply:
        """Blank the secrets in a reply, before any of its text is cut short.

        A reply that may hold items loses only the run's own secrets, so that the environment cannot change a verdict.
        """
        may_hold_items = reply.status == 200 and reply.body.startswith(b"{")
        secrets = self._own if may_hold_items else self._own | self._inherited
        body = _blank(reply.body, (secret for secret in secrets if len(secret) >= _UNMISTAKABLE))
        return reply if body == reply.body else replace(reply, body=body).checksummed()


def names_a_secret(name: str) -> bool:
    """Of a variable, a flag or a property."""
    return bool(_SECRET_NAME.search(re.sub(r"\W", "_", name.upper())))


def passwords_in(text: str) -> list[str]:
    """Those of its URLs."""
    return _URL_PASSWORD.findall(text)


def _secrets_in(variables: Iterable[tuple[str, str]]) -> Iterator[str]:
    for name, value in variables:
        for password in passwords_in(value):
            yield from (password, unquote(password))
        names_a_file = os.path.isabs(value) and os.path.exists(value)
        if names_a_secret(name) and not names_a_file:
            yield value.strip()
            # A log may put its own prefix before each line of a private key.
            yield from (line for line in map(str.strip, value.splitlines()) if len(line) >= _UNMISTAKABLE)


def _spellings(secrets: Iterable[str]) -> frozenset[str]:
    """As they are, in JSON, and in a URL."""
    return frozenset(
        spelling
        for secret in secrets
        if len(secret) >= _SHORTEST and secret not in _REDACTED
        for spelling in (secret, json.dumps(secret)[1:-1], quote(_encoded(secret), safe=""))
    )


def _blank(data: bytes, secrets: Iterable[str]) -> bytes:
    for secret in _longest_first(secrets):
        data = data.replace(_encoded(secret), _REDACTED.encode())
    return data


def _longest_first(secrets: Iterable[str]) -> list[str]:
    """One secret may be part of another."""
    return sorted(secrets, key=lambda secret: (-len(secret), secret))


def _encoded(secret: str) -> bytes:
    return secret.encode(errors="surrogateescape")  # the environment need not be UTF-8
