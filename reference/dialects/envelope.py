"""What DynamoDB checks before it looks at an operation's members: size, route, JSON syntax and signature."""

import re
import zlib

from ..documents import Json, Object, TooDeep, is_object, load
from ..http import AMZ_JSON, AUTHENTICATION_CODES, SERIALIZATION, UNKNOWN_OPERATION, Request
from ..model import traits
from ..model.attributes import TOO_DEEP
from ..model.objections import Objection, Objections, Stage
from ..model.traits import tags

_AUTHENTICATION = {
    "missing": ("wire.auth-missing", "Request is missing Authentication Token"),
    "incomplete": ("wire.auth-incomplete", "Authorization header requires 'Credential' parameter."),
    "unknown-key": ("wire.auth-unknown-key", "The security token included in the request is invalid"),
    "wrong": ("wire.auth-signature", "The request signature we calculated does not match the signature you provided."),
}
# A string, which stays as it is, or one of the number tokens that only AWS's parser takes: 01, 1. and -.
_LAX_NUMBER = re.compile(r'("(?:[^"\\]|\\.)*+"?)|(?<=[:,\[\s])(?:-?0\d++|-?\d++\.|-)(?=[,}\]\s])', re.DOTALL)


def open_envelope(request: Request, right_target: str, objections: Objections) -> Object | None:
    """The body's JSON object, or None if there is none. `right_target` is what X-Amz-Target must be."""
    if len(request.body) > objections.limits.request // 2:
        rule = objections.subjects.request_size
        objections.spelling.add(traits.LARGE_BODY.under(rule))
        if len(request.body) > objections.limits.request:
            objections.add(Objection(rule, "", Stage.SIZE, code=""))
    content_type = request.headers.get("content-type", "").partition(";")[0].strip()
    if request.method == "POST" and content_type == "application/json":
        objections.add(Objection("wire.content-type-json", "", Stage.ROUTE, code="", certainty="unlikely"))
    elif request.method != "POST" or content_type != AMZ_JSON:
        kind = tags("" if request.method == "POST" else "method")
        objections.add(Objection("wire.content-type-other", "", Stage.ROUTE, code="", traits=kind))
    if (target := request.headers.get("x-amz-target")) != right_target:
        kind = tags("" if request.operation else "no-target" if target is None else "malformed")
        objections.add(Objection("wire.unknown-operation", "", Stage.OPERATION, UNKNOWN_OPERATION, kind))
    if request.signature != "valid":
        rule, message = _AUTHENTICATION[request.signature]
        wordings = ("",) if request.signature in ("wrong", "incomplete") else ()
        code = AUTHENTICATION_CODES[request.signature]
        objections.add(Objection(rule, message, Stage.SIGNATURE, code, wordings=wordings))
    if request.spelling != "usual":
        objections.spelling.add(traits.SPELLED_HEADERS._replace(tag=request.spelling))
    if "gzip" in request.headers.get("accept-encoding", ""):
        objections.spelling.add(traits.ACCEPTING_GZIP)
    try:
        document = _parse(_inflate(request, objections).decode(), objections)
    except TooDeep:
        objections.add(Objection("value.depth", TOO_DEEP))
    except (ValueError, zlib.error):
        objections.add(Objection("wire.bad-json", "", Stage.SYNTAX, SERIALIZATION))
    else:
        if is_object(document):
            return document
        objections.add(Objection("wire.non-object", "", Stage.TYPES, SERIALIZATION))
    return None


def _inflate(request: Request, objections: Objections) -> bytes:
    if request.headers.get("content-encoding", "identity") == "identity":
        return request.body
    objections.spelling.add(traits.GZIP)
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # gzip or deflate
    return inflater.decompress(request.body, objections.limits.request)


def _parse(text: str, objections: Objections) -> Json:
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
        objections.spelling.add(traits.LAX_NUMBER)
    if text.startswith("{\n"):
        objections.spelling.add(traits.INDENTED)
    if repeats:
        message = "Duplicate key found in payload"
        objections.add(Objection("wire.duplicate-member", message, Stage.TYPES, SERIALIZATION, wordings=("",)))
    return document
