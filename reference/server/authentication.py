"""Who sent a request, by its Authorization header."""

import hmac
import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from ..http import Request, Signing
from ..sigv4 import signature

_AUTHORIZATION = re.compile(
    r"AWS4-HMAC-SHA256 Credential=([^/]+)/(\d{8}/[^/]+/[^/]+/aws4_request), ?SignedHeaders=([^,]+), ?Signature=(\w+)"
)
_CLOCK_SKEW = timedelta(minutes=15)


def verify(request: Request, path: str, keys: Mapping[str, str]) -> Signing:
    header, stamp = request.headers.get("authorization", ""), request.headers.get("x-amz-date", "")
    if not header.startswith("AWS4-"):
        return "missing"
    if not (parts := _AUTHORIZATION.fullmatch(header)):
        return "incomplete"
    access_key, scope, signed, found = parts.groups()
    if access_key not in keys:
        return "unknown-key"
    expected = signature(request, path, signed.split(";"), scope, keys[access_key])
    right = hmac.compare_digest(expected.encode(), found.encode())
    return "valid" if right and scope.split("/")[2] == "dynamodb" and _is_recent(stamp) else "wrong"


def _is_recent(stamp: str) -> bool:
    try:
        return abs(datetime.now(UTC) - datetime.strptime(stamp, "%Y%m%dT%H%M%S%z")) < _CLOCK_SKEW
    except ValueError:
        return False
