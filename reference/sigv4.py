"""Signature Version 4, for the runner to sign with and the server to verify. The tests hold both against boto3's."""

import hashlib
import hmac
from collections.abc import Sequence
from functools import lru_cache

from .http import Request

ALGORITHM = "AWS4-HMAC-SHA256"


def signature(request: Request, path: str, signed: Sequence[str], scope: str, secret: str) -> str:
    """`signed` names the headers that it covers; `scope` is date/region/service/aws4_request."""
    headers = "".join(f"{name}:{' '.join(request.headers.get(name, '').split())}\n" for name in signed)
    canonical = "\n".join([request.method, path, "", headers, ";".join(signed), _digest(request.body)])
    statement = "\n".join([ALGORITHM, request.headers.get("x-amz-date", ""), scope, _digest(canonical.encode())])
    # Not hmac.digest, which lets any other thread take over, however short the text.
    return hmac.new(_key(secret, scope), statement.encode(), "sha256").hexdigest()


@lru_cache(maxsize=8)
def _key(secret: str, scope: str) -> bytes:
    key = f"AWS4{secret}".encode()
    for part in scope.split("/"):
        key = hmac.digest(key, part.encode(), "sha256")
    return key


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
