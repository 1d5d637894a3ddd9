"""Verifying Signature Version 4."""

import hashlib
import hmac
import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from ..http import Request, Signature

_AUTHORIZATION = re.compile(
    r"AWS4-HMAC-SHA256 Credential=([^/]+)/(\d{8}/[^/]+/[^/]+/aws4_request), ?SignedHeaders=([^,]+), ?Signature=(\w+)"
)
_CLOCK_SKEW = timedelta(minutes=15)


def verify(request: Request, path: str, keys: Mapping[str, str]) -> Signature:
    header, stamp = request.headers.get("authorization", ""), request.headers.get("x-amz-date", "")
    if not header.startswith("AWS4-"):
        return "missing"
    if not (parts := _AUTHORIZATION.fullmatch(header)):
        return "incomplete"
    access_key, scope, signed, signature = parts.groups()
    if access_key not in keys:
        return "unknown-key"
    headers = "".join(f"{name}:{' '.join(request.headers.get(name, '').split())}\n" for name in signed.split(";"))
    canonical = "\n".join([request.method, path, "", headers, signed, _digest(request.body)])
    key = f"AWS4{keys[access_key]}".encode()
    for text in [*scope.split("/"), "\n".join(["AWS4-HMAC-SHA256", stamp, scope, _digest(canonical.encode())])]:
        key = hmac.digest(key, text.encode(), "sha256")
    right = hmac.compare_digest(key.hex().encode(), signature.encode())
    return "valid" if right and scope.split("/")[2] == "dynamodb" and _is_recent(stamp) else "wrong"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _is_recent(stamp: str) -> bool:
    try:
        return abs(datetime.now(UTC) - datetime.strptime(stamp, "%Y%m%dT%H%M%S%z")) < _CLOCK_SKEW
    except ValueError:
        return False
