"""What DynamoDB checks before it looks at an operation's members: size, route, JSON syntax and signature."""

import re
import zlib
from collections.abc import Collection

from ..documents import Json, Object, TooDeep, is_object, load
from ..http import AMZ_JSON, AUTHENTICATION_CODES, SERIALIZATION, UNKNOWN_OPERATION, Request
from ..model.attributes import TOO_DEEP
from ..model.batch import Batch, Objection, Stage, Trait, tags

_AUTHENTICATION = {
    "missing": ("wire.auth-missing", "Request is missing Authentication Token"),
    "incomplete": ("wire.auth-incomplete", "Authorization header requires 'Credential' parameter."),
    "unknown-key": ("wire.auth-unknown-key", "The security token included in the request is invalid"),
    "wrong": ("wire.auth-signature", "The request signature we calculated does not match the signature you provided."),
}
# A string, which stays as it is, or one of the number tokens that only AWS's parser takes: 01, 1. and -.
_LAX_NUMBER = re.compile(r'("(?:[^"\\]|\\.)*+"?)|(?<=[:,\[\s])(?:-?0\d++|-?\d++\.|-)(?=[,}\]\s])', re.DOTALL)


def open_envelope(request: Request, targets: Collection[str], batch: Batch) -> Object | None:
    """The body's JSON object, or None if there is none. `targets` are the values that X-Amz-Target may have."""
    if len(request.body) > batch.limits.request // 2:
        rule = "wire.request-size" if batch.reads else "write.request-size"
        batch.traits.add(Trait("large-body", rule))
        if len(request.body) > batch.limits.request:
            batch.object(Objection(rule, "", Stage.SIZE, code=""))
    content_type = request.headers.get("content-type", "").partition(";")[0].strip()
    if request.method == "POST" and content_type == "application/json":
        batch.object(Objection("wire.content-type-json", "", Stage.ROUTE, code="", certainty="unlikely"))
    elif request.method != "POST" or content_type != AMZ_JSON:
        kind = tags("method" * (request.method != "POST"))
        batch.object(Objection("wire.content-type-other", "", Stage.ROUTE, code="", traits=kind))
    if (target := request.headers.get("x-amz-target")) not in targets:
        kind = tags("" if request.operation else "no-target" if target is None else "malformed")
        batch.object(Objection("wire.unknown-operation", "", Stage.OPERATION, UNKNOWN_OPERATION, kind))
    if request.signature != "valid":
        rule, message = _AUTHENTICATION[request.signature]
        wordings = ("",) if request.signature in ("wrong", "incomplete") else ()
        batch.object(
            Objection(rule, message, Stage.SIGNATURE, AUTHENTICATION_CODES[request.signature], wordings=wordings)
        )
    if "gzip" in request.headers.get("accept-encoding", ""):
        batch.traits.add(Trait("accepting-gzip", "wire.gzip-response"))
    try:
        document = _parse(_inflate(request, batch).decode(), batch)
    except TooDeep:
        batch.object(Objection("value.depth", TOO_DEEP))
    except (ValueError, zlib.error):
        batch.object(Objection("wire.bad-json", "", Stage.SYNTAX, SERIALIZATION))
    else:
        if is_object(document):
            return document
        batch.object(Objection("wire.non-object", "", Stage.TYPES, SERIALIZATION))
    return None


def _inflate(request: Request, batch: Batch) -> bytes:
    if request.headers.get("content-encoding", "identity") == "identity":
        return request.body
    batch.traits.add(Trait("gzip", "wire.gzip-request"))
    return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(request.body, batch.limits.request)  # gzip or deflate


def _parse(text: str, batch: Batch) -> Json:
    repeats: list[bool] = []

    def members(pairs: list[tuple[str, Json]]) -> Object:
        found = dict(pairs)
        if len(found) < len(pairs):
            repeats.append(True)
        return found

    try:
        document = load(text, object_pairs_hook=members)
    except TooDeep:
        raise
    except ValueError:
        document = load(_LAX_NUMBER.sub(lambda token: token[1] or "0", text), object_pairs_hook=members)
        batch.traits.add(Trait("lax-number", "wire.lax-json"))
    if text.startswith("{\n"):
        batch.traits.add(Trait("indented-and-escaped", "wire.request"))
    if repeats:
        message = "Duplicate key found in payload"
        batch.object(Objection("wire.duplicate-member", message, Stage.TYPES, SERIALIZATION, wordings=("",)))
    return document
