"""Signature Version 4, with dummy keys unless real ones are asked for."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import botocore.session
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import ReadOnlyCredentials
from botocore.exceptions import BotoCoreError, ClientError

from ...reference.http import Request
from ...reports.files import BadInput

_DUMMY = ReadOnlyCredentials("dummy", "dummy", None)

Keys = Callable[[], Any]  # asked for every request, since a profile's may expire and be renewed


def keys_from(profile: str | None, environment: bool) -> Keys:
    if profile and environment:
        raise BadInput("give --profile or --env-credentials, not both")
    if environment:
        found = [os.environ.get(f"AWS_{name}") for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN")]
        if not all(found[:2]):
            raise BadInput("--env-credentials needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
        return lambda: ReadOnlyCredentials(*found)
    if not profile:
        return lambda: _DUMMY
    try:
        session: Any = botocore.session.Session(profile=profile)
        for provider in ("iam-role", "container-role"):  # these would ask a metadata service
            session.get_component("credential_provider").remove(provider)
        if credentials := session.get_credentials():
            credentials.get_frozen_credentials()
            return credentials.get_frozen_credentials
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
            return {"authorization": "AWS4-HMAC-SHA256 SignedHeaders=host"}
        spoiled = {"unknown-key": {"access_key": "AKIAUNKNOWNUNKNOWN00"}, "wrong": {"secret_key": "wrong"}}
        keys = self.keys()._replace(**spoiled.get(request.signature, {}))
        signed: Any = AWSRequest(request.method, url, dict(request.headers), request.body)
        signer: Any = SigV4Auth(keys, "dynamodb", self.region)
        signer.add_auth(signed)
        return {name.lower(): value for name, value in signed.headers.items()}

    @property
    def secrets(self) -> list[str]:
        keys = self.keys()
        return [] if keys is _DUMMY else [secret for secret in keys[:3] if secret]
