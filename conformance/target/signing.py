"""Signing requests, with dummy keys unless real ones are asked for."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from ...reference.http import Request
from ...reference.signatures import ALGORITHM, signature
from ...reports.files import BadInput


class Credentials(NamedTuple):
    access_key: str
    secret_key: str
    token: str | None = None


_DUMMY = Credentials("dummy", "dummy")
_SPOILED = {"unknown-key": {"access_key": "AKIAUNKNOWNUNKNOWN00"}, "wrong": {"secret_key": "wrong"}}

Keys = Callable[[], Credentials]  # asked for every request, since a profile's may expire and be renewed


def keys_from(profile: str | None, environment: bool) -> Keys:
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


def _keys_of_profile(profile: str) -> Keys:
    import botocore.session  # slow to import, and few runs need it
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        session: Any = botocore.session.Session(profile=profile)
        for provider in ("iam-role", "container-role"):  # these would ask a metadata service
            session.get_component("credential_provider").remove(provider)
        if credentials := session.get_credentials():
            credentials.get_frozen_credentials()
            return lambda: Credentials(*credentials.get_frozen_credentials()[:3])
    except (BotoCoreError, ClientError) as error:
        raise BadInput(f"--profile: {error}") from None
    raise BadInput(f"the profile {profile!r} has no credentials")


@dataclass(frozen=True)
class Signer:
    keys: Keys
    region: str

    def __call__(self, url: str, request: Request) -> dict[str, str]:
        """The headers to add."""
        if request.signature == "missing" or "authorization" in request.headers:
            return {}
        if request.signature == "incomplete":
            return {"authorization": f"{ALGORITHM} SignedHeaders=host"}
        keys, address = self.keys(), urlsplit(url)
        if request.signature in _SPOILED:
            keys = keys._replace(**_SPOILED[request.signature])
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        added = {"host": address.netloc, "x-amz-date": now}
        if keys.token:
            added["x-amz-security-token"] = keys.token
        request = Request(request.body, {**request.headers, **added}, request.method)
        signed, scope = sorted(request.headers), f"{now[:8]}/{self.region}/dynamodb/aws4_request"
        proof = signature(request, quote(address.path), signed, scope, keys.secret_key)
        fields = f"Credential={keys.access_key}/{scope}, SignedHeaders={';'.join(signed)}, Signature={proof}"
        return added | {"authorization": f"{ALGORITHM} {fields}"}

    @property
    def secrets(self) -> list[str]:
        keys = self.keys()
        return [] if keys is _DUMMY else [secret for secret in keys if secret]
