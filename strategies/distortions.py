"""What a step can do to its HTTP request. The set is closed, so that a saved case cannot send arbitrary bytes."""

import gzip
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from hashlib import sha256

from ..reference.apis import Limits
from ..reference.documents import children, is_object
from ..reference.http import Request, Signing, Spelling


@dataclass(frozen=True)
class Distortion:
    description: str
    apply: Callable[[Request, Limits], Request]


def _body(description: str, change: Callable[[bytes], bytes]) -> Distortion:
    return Distortion(description, lambda request, _: replace(request, body=change(request.body)))


def _token(token: str) -> Distortion:
    return _body(f'"Unknown":{token} is added to the body', lambda body: body[:-1] + f',"Unknown":{token}}}'.encode())


def _header(name: str, value: str | None, description: str = "") -> Distortion:
    """In the value, {} stands for the one that the header had. None takes the header away."""

    def apply(request: Request, _: Limits) -> Request:
        headers = {**request.headers, name: value and value.format(request.headers.get(name, ""))}
        return replace(request, headers={name: value for name, value in headers.items() if value is not None})

    return Distortion(description or f"{name.title()} is {value or 'absent'}", apply)


def _padded(excess: int, description: str) -> Distortion:
    def apply(request: Request, limits: Limits) -> Request:
        return replace(request, body=request.body[:-1].ljust(limits.request + excess - 1) + b"}")

    return Distortion(description, apply)


def _signed(signature: Signing, description: str) -> Distortion:
    return Distortion(description, lambda request, _: replace(request, signature=signature))


def _spelled(spelling: Spelling, description: str) -> Distortion:
    return Distortion(description, lambda request, _: replace(request, spelling=spelling))


def _with_sdk_headers(request: Request, _: Limits) -> Request:
    headers = {
        "amz-sdk-invocation-id": "00000000-0000-4000-8000-000000000000",
        "amz-sdk-request": "attempt=1; max=3",
        "x-amz-user-agent": "aws-sdk-js/3.0.0",
        "x-amz-content-sha256": sha256(request.body).hexdigest(),
    }
    return replace(request, headers={**request.headers, **headers}, spelling="sdk-headers")


def _tables_twice(body: bytes) -> bytes:
    """Only where the map of tables is the body's one member, or another's content could turn into a table."""
    members = children(json.loads(body))
    if len(members) != 1 or not members[0] or not is_object(members[0]):
        return body
    return body[:-2] + b"," + body.split(b"{", 2)[-1]


def _gzip(request: Request, _: Limits) -> Request:
    headers = {**request.headers, "content-encoding": "gzip"}
    return replace(request, body=gzip.compress(request.body, mtime=0), headers=headers)


# These leave any request as valid as it was.
SPELLINGS = {
    "capitalised-headers": _spelled("capitalised-headers", "the headers' names are capitalised"),
    "upper-case-headers": _spelled("upper-case-headers", "the headers' names are in upper case"),
    "reversed-headers": _spelled("reversed-headers", "the headers are in reverse order"),
    "tight-authorization": _spelled("tight-authorization", "Authorization has no space after its commas"),
    "sdk-headers": Distortion("it has the headers that the SDK for JavaScript adds", _with_sdk_headers),
}
BAD_JSON = [
    "empty", "cut-off", "trailing-comma", "byte-order-mark", "nan", "plus-one", "bad-escape", "raw-control-character",
]  # fmt: skip
BETWEEN_PAGES = "between-pages"
DISTORTIONS = {
    **SPELLINGS,
    BETWEEN_PAGES: _body("the request is held back until the next Query or Scan has had a page", lambda body: body),
    "at-size-limit": _padded(0, "the body is padded with spaces to exactly the size limit"),
    "over-size-limit": _padded(1, "the body is padded with spaces to one byte over the size limit"),
    "indented": _body(
        "the body is indented, with \\u escapes", lambda body: json.dumps(json.loads(body), indent=1).encode()
    ),
    "empty": _body("the body is empty", lambda _: b""),
    "cut-off": _body("the body lacks its last byte", lambda body: body[:-1]),
    "trailing-comma": _body("a comma precedes the body's last brace", lambda body: body[:-1] + b",}"),
    "byte-order-mark": _body("the body starts with a byte order mark", lambda body: b"\xef\xbb\xbf" + body),
    "nan": _token("NaN"),
    "plus-one": _token("+1"),
    "bad-escape": _token('"\\q"'),
    "raw-control-character": _token('"\x01"'),
    "leading-zero": _token("01"),
    "trailing-point": _token("1."),
    "members-twice": _body("the body's members stand twice", lambda body: body[:-1] + b"," + body[1:]),
    "lone-minus": _token("-"),
    "tables-twice": _body("its tables stand twice", _tables_twice),
    "attribute-twice": _body(
        "the first attribute stands twice", lambda body: re.sub(rb'"pk":\{[^{}]*\}', rb"\g<0>,\g<0>", body, count=1)
    ),
    "gzip": Distortion("the body is compressed with gzip", _gzip),
    "accept-gzip": _header("accept-encoding", "gzip"),
    "json-1.1": _header("content-type", "application/x-amz-json-1.1"),
    "plain-json": _header("content-type", "application/json"),
    "no-content-type": _header("content-type", None),
    "no-target": _header("x-amz-target", None),
    "unknown-target": _header("x-amz-target", "{}s", "X-Amz-Target has an s added"),
    "put": Distortion("the method is PUT", lambda request, _: replace(request, method="PUT")),
    "delete": Distortion("the method is DELETE", lambda request, _: replace(request, method="DELETE")),
    "health-check": Distortion("it is replaced by GET /", lambda _request, _limits: Request(b"", {}, "GET", "missing")),
    "unsigned": _signed("missing", "the request is unsigned"),
    "incomplete-signature": _signed("incomplete", "the Authorization header lacks its parts"),
    "unknown-key": _signed("unknown-key", "the request is signed with an unknown access key"),
    "wrong-signature": _signed("wrong", "the request is signed with a wrong secret"),
}
