"""The HTTP of a watch: a listener on loopback, and the way from there to the target.

It is on threads and not on uvicorn, which would respell the target's headers and could not hang up as a target does.
"""

import io
import threading
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import urllib3
from requests import PreparedRequest, RequestException
from requests.adapters import HTTPAdapter
from requests.structures import CaseInsensitiveDict
from urllib3.util import SKIP_HEADER

from ...reference.http import Reply, Request
from ...reference.server.setbacks import Proceed
from ...reports.files import BadInput
from ..target import Target
from ..target.transport import MAX_REPLY_BYTES, PING

Handle = Callable[[Request, Proceed], Reply]

_OF_ONE_HOP = ("connection", "keep-alive", "transfer-encoding", "expect", "te", "upgrade", "proxy-connection")
_UNLESS_SENT = dict.fromkeys(["user-agent", "accept-encoding"], SKIP_HEADER)  # urllib3 would add its own
_CONNECTIONS_KEPT = 64
_BROKEN = (RequestException, urllib3.exceptions.HTTPError, OSError)


@dataclass(frozen=True)
class Relayed(Reply):
    """A reply of the target's, with what is needed to pass it on as it came."""

    reason: str = ""
    fields: Sequence[tuple[str, str]] = ()
    rest: Iterable[bytes] | None = None  # of a body that is too large to hold


def hanging_up(target: Target) -> dict[str, str]:
    """The headers for a target that serves one connection at a time. The watch has two ways there."""
    return {"connection": "close"} if target.is_serial else {}


class Relay:
    def __init__(self, target: Target) -> None:
        self._url, self._settings = target.url.rstrip("/"), target.settings
        self._own_headers = hanging_up(target)
        self._adapter = HTTPAdapter(pool_maxsize=_CONNECTIONS_KEPT)  # it reads no environment and follows no redirect

    def send(self, path: str, request: Request) -> Reply:
        """How long to wait for the answer is the application's to say."""
        prepared, bundle = PreparedRequest(), self._settings.ca_bundle
        prepared.method, prepared.url, prepared.body = request.method, self._url + path, request.body or None
        prepared.headers = CaseInsensitiveDict(_UNLESS_SENT | self._headers(request) | self._own_headers)
        try:
            timeout = self._settings.timeout, None
            adapter = HTTPAdapter() if self._own_headers else self._adapter  # no connection of those is used again
            raw = adapter.send(prepared, True, timeout, str(bundle) if bundle else True).raw
            body = raw.read(MAX_REPLY_BYTES + 1, decode_content=False)
            rest = raw.stream(decode_content=False) if len(body) > MAX_REPLY_BYTES else None
            if rest is None:
                raw.read(decode_content=False)  # which tells a body that was cut short, and frees the connection
        except _BROKEN:
            return Reply(0, b"the connection to the target failed")
        fields = [(name, value) for name, value in raw.headers.items() if name.lower() not in _OF_ONE_HOP]
        headers = {name.lower(): value for name, value in fields}
        plain = _inflated(body, headers.get("content-encoding"))
        return Relayed(
            raw.status, plain, headers, None if plain is body else body, False, raw.reason or "", fields, rest
        )

    def close(self) -> None:
        self._adapter.close()

    def _headers(self, request: Request) -> dict[str, str]:
        """The application's Host stays, since it is signed. Behind TLS, only the target's own would find it."""
        left_out = (*_OF_ONE_HOP, *(["host"] if self._url.startswith("https:") else []))
        headers = {name: value for name, value in request.headers.items() if name not in left_out}
        return headers | ({"content-length": str(len(request.body))} if request.body else {})


def _inflated(body: bytes, encoding: str | None) -> bytes:
    if encoding:
        with suppress(urllib3.exceptions.HTTPError):
            packed = urllib3.HTTPResponse(io.BytesIO(body), {"content-encoding": encoding}, preload_content=False)
            return packed.read(MAX_REPLY_BYTES)
    return body


class _Listener(ThreadingHTTPServer):
    request_queue_size = 512
    handle: Handle
    relay: Relay


class _Connection(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1

    def handle(self) -> None:
        with suppress(*_BROKEN):  # either side may leave at any time
            super().handle()

    def finish(self) -> None:
        with suppress(OSError):
            super().finish()

    def handle_expect_100(self) -> bool:
        super().handle_expect_100()
        self.wfile.flush()
        return True

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _serve(self) -> None:
        listener, path = self.server, self.requestline.split()[1]
        assert isinstance(listener, _Listener)
        try:
            body = self._body()
        except ValueError:
            self.send_error(400, "The length of the body is unreadable")
            return
        if not path.startswith("/"):  # anything else could change the host of the target's URL
            self.send_error(400, "A watch is an endpoint, and no proxy for other hosts")
            return
        headers = {name.lower(): ",".join(self.headers.get_all(name, ())) for name in self.headers}
        self._answer(listener.handle(Request(body, headers, self.command), lambda one: listener.relay.send(path, one)))

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = _serve

    def _body(self) -> bytes:
        if "chunked" not in self.headers.get("transfer-encoding", "").lower():
            return self._read(int(self.headers.get("content-length", 0)))
        body = bytearray()
        while size := int(self.rfile.readline().partition(b";")[0], 16):
            body += self._read(size)
            self.rfile.readline()
        while self.rfile.readline().strip():  # trailers
            pass
        return bytes(body)

    def _read(self, size: int) -> bytes:
        if size < 0 or len(data := self.rfile.read(size)) < size:
            raise ValueError
        return data

    def _answer(self, reply: Reply) -> None:
        if reply.status == 0:
            self.close_connection = True
            return
        if not isinstance(reply, Relayed):
            fields = [*reply.headers.items(), ("x-amzn-RequestId", "injected-by-dynacheck")]
            reply = Relayed(reply.status, reply.body, compressed=reply.compressed, fields=fields)
        body = reply.compressed or reply.body
        self.send_response_only(reply.status, reply.reason or None)
        for name, value in reply.fields:
            self.send_header(name, value)
        if "content-length" not in reply.headers and self.command != "HEAD" and reply.status not in (204, 304):
            self.send_header(*(("Connection", "close") if reply.rest else ("Content-Length", str(len(body)))))
        self.end_headers()
        self.wfile.write(body)
        self.wfile.writelines(reply.rest or ())


@contextmanager
def proxy(target: Target, port: int, handle: Handle) -> Generator[str]:
    """Yields its URL. `handle` gets each request, and a function that sends one on to the target."""
    try:
        listener = _Listener(("127.0.0.1", port), _Connection)
    except OSError as error:
        raise BadInput(f"cannot listen on port {port}: {error.strerror}") from None
    if target.serves_one_connection():
        target.dynamodb(replace(PING, headers={**PING.headers, **hanging_up(target)}))
    listener.handle, listener.relay = handle, Relay(target)
    with listener:
        threading.Thread(target=listener.serve_forever, args=[0.02], name="dynacheck-watch", daemon=True).start()
        try:
            yield f"http://127.0.0.1:{listener.server_port}"
        finally:
            listener.shutdown()
            listener.relay.close()
