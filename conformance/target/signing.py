"""Signing requests, with dummy keys unless real ones are asked for."""

import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from ...reference.http import Request
from ...reference.sigv4 import ALGORITHM, signature
from ...reports.files import BadInput
from .budget import CLEANING
from .endings import NoVerdict
from .secrets import Secrets


class Credentials(NamedTuple):
    access_key: str
    secret_key: str
    token: str | None = None


_DUMMY = Credentials("dummy", "dummy")
_SPOILED = {"unknown-key": {"access_key": "AKIAUNKNOWNUNKNOWN00"}, "wrong": {"secret_key": "wrong"}}

Source = Callable[[], Credentials]


class Keys:
    """Asked for every request, since a profile's may expire and be renewed.

    Renewal is due some minutes before they expire. If it fails, that time is for removing the tables.
    """

    def __init__(self, source: Source, secrets: Secrets) -> None:
        self._source, self._secrets, self._lock = source, secrets, threading.Lock()
        self._last, self.failure = _DUMMY, ""
        self._renew()
        if self.failure:
            raise BadInput(self.failure)

    def __call__(self, cleaning: bool = False) -> Credentials:
        with self._lock:
            if not self.failure:
                self._renew()
        if self.failure and not cleaning:
            raise NoVerdict(self.failure)
        return self._last

    def _renew(self) -> None:
        try:
            keys = self._source()
        except Exception as error:  # botocore passes on whatever a provider raises
            cause = self._secrets.blank_text(str(error)).strip().rstrip(".")
            self.failure = f"The profile's credentials could not be had or renewed: {cause}."
            return
        if keys != self._last:
            self._secrets.add(*keys)  # the earlier ones stay secret too
            self._last = keys


def keys_from(profile: str | None, environment: bool) -> Source:
    if profile and environment:
        raise BadInput("give --profile or --env-credentials, not both")
    if not environment:
        return _keys_of_profile(profile) if profile else lambda: _DUMMY
    found = [
        os.environ.get(f"AWS_{name}", "").strip() for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN")
    ]
    if not all(found[:2]):
        raise BadInput("--env-credentials needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
    return lambda: Credentials(*found)


def _keys_of_profile(profile: str) -> Source:
    import botocore.session  # slow to import, and few runs need it

    try:
        session: Any = botocore.session.Session(profile=profile)
        for provider in ("iam-role", "container-role"):  # these would ask a metadata service
            session.get_component("credential_provider").remove(provider)
        if credentials := session.get_credentials():
            return lambda: Credentials(*credentials.get_frozen_credentials()[:3])
    except Exception as error:  # such as a credential_process that is absent or prints no JSON
        raise BadInput(f"--profile: {error}") from None
    raise BadInput(f"the profile {profile!r} has no credentials")


@dataclass(frozen=True)
class Signer:
    keys: Keys
    region: str

    def __call__(self, url: str, request: Request) -> dict[str, str]:
        """The headers that sign the request, or that spoil its signature as `request.signature` asks."""
        if request.signature == "missing" or "authorization" in request.headers:
            return {}
        if request.signature == "incomplete":
            return {"authorization": f"{ALGORITHM} SignedHeaders=host"}
        keys, address = self.keys(cleaning=request.operation in CLEANING), urlsplit(url)
        if request.signature in _SPOILED:
            keys = keys._replace(**_SPOILED[request.signature])
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        added = {"host": address.netloc, "x-amz-date": now}
        if keys.token:
            added["x-amz-security-token"] = keys.token
        request = replace(request, headers={**request.headers, **added})
        signed, scope = sorted(request.headers), f"{now[:8]}/{self.region}/dynamodb/aws4_request"
        proof = signature(request, quote(address.path), signed, scope, keys.secret_key)
        fields = [f"Credential={keys.access_key}/{scope}", f"SignedHeaders={';'.join(signed)}", f"Signature={proof}"]
        comma = "," if request.spelling == "tight-authorization" else ", "
        return added | {"authorization": f"{ALGORITHM} {comma.join(fields)}"}
