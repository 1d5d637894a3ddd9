"""One HTTP exchange, bounded in time and size. It follows no redirect and reads nothing from the environment."""

import math
import socket
import threading
import time
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.structures import CaseInsensitiveDict

from ...reference.apis import MB
from ...reference.http import Reply, Request, Spelling

MAX_REPLY_BYTES = 32 * MB  # twice the largest lawful answer to any scenario

Send = Callable[[Request], Reply]


class _Line(HTTPAdapter):
    """One connection to one URL, and when its current exchange must be over."""

    deadline: float | None = None
    cut = False  # the exchange was ended for taking too long
    sock: socket.socket | None = None
    _pool: Any = None
    _path = ""

    def get_connection_with_tls_context(self, *arguments: Any, **options: Any) -> Any:
        """Looked up once. The pool's connections are where the socket of an unanswered request can be had."""
        if self._pool is None:
            line, self._pool = self, super().get_connection_with_tls_context(*arguments, **options)

            class Watched(self._pool.ConnectionCls):
                def getresponse(self) -> Any:
                    connection: Any = super()
                    line.sock = self.sock
                    return connection.getresponse()

            self._pool.ConnectionCls = Watched
        return self._pool

    def request_url(self, *arguments: Any, **options: Any) -> str:
        self._path = self._path or super().request_url(*arguments, **options)
        return self._path

    def build_response(self, req: Any, resp: Any) -> Any:
        """urllib3's own, since nothing here reads the cookies and encodings that would be worked out."""
        return resp

    def close(self) -> None:
        if self._pool:
            self._pool.close()


class Transport:
    """Socket timeouts bound each read, not their sum, so a watchdog hangs up on a target that drips."""

    def __init__(
        self,
        url: str,
        authorise: Callable[[str, Request], Mapping[str, str]],
        timeout: float,
        ca_bundle: str | None = None,
        proxy: str | None = None,
    ) -> None:
        self._url, self._authorise, self._timeout = url, authorise, timeout
        self._verify, self._proxies = ca_bundle or True, {"all": proxy} if proxy else {}
        self._lines: set[_Line] = set()
        self._idle: list[_Line] = []  # the last one used is used next, since some servers serve one at a time
        self._closed = threading.Event()
        threading.Thread(target=self._watch, name="dynacheck-watchdog", daemon=True).start()

    def __call__(self, request: Request) -> Reply:
        line = self._take()
        prepared = requests.PreparedRequest()
        prepared.method, prepared.url, prepared.body = request.method, self._url, request.body
        headers = {**request.headers, **self._authorise(self._url, request), "content-length": str(len(request.body))}
        prepared.headers = CaseInsensitiveDict(_spelled(headers, request.spelling))
        line.deadline = time.monotonic() + self._timeout
        try:
            reply = self._exchange(line, prepared)
        except (OSError, ValueError, zlib.error, urllib3.exceptions.HTTPError) as error:
            line.cut |= time.monotonic() >= line.deadline
            reply = Reply(0, _cause(error).encode(errors="replace"))
        finally:
            line.deadline = None
        if line.cut:
            self._lines.remove(line)
            line.close()
            return Reply(0, f"no complete answer within {self._timeout:g} s".encode(), timed_out=True)
        self._idle.append(line)
        return reply

    def close(self) -> None:
        self._closed.set()
        for line in self._lines:
            line.close()

    def _take(self) -> _Line:
        with suppress(IndexError):
            return self._idle.pop()
        self._lines.add(line := _Line())
        return line

    def _exchange(self, line: _Line, prepared: requests.PreparedRequest) -> Reply:
        response: Any = line.send(prepared, True, self._timeout, self._verify, proxies=self._proxies)
        with response:
            body = raw = response.read(MAX_REPLY_BYTES + 1, decode_content=False)
        headers = {name.lower(): value for name, value in response.headers.itermerged()}
        headers.setdefault("content-length", str(len(raw)))  # the judge takes no header at all for headers unknown
        compressed = headers.get("content-encoding") in ("gzip", "deflate")
        if compressed:
            body = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(raw, MAX_REPLY_BYTES + 1)
        if max(len(raw), len(body)) > MAX_REPLY_BYTES:
            raise ValueError(f"the reply {'inflates to' if compressed else 'is'} more than {MAX_REPLY_BYTES // MB} MiB")
        if response.length_remaining:
            raise ValueError("the connection was closed in the middle of the reply")
        return Reply(response.status, body, headers, raw if compressed else None)

    def _watch(self) -> None:
        while not self._closed.wait(0.1):
            for line in list(self._lines):
                if line.sock and time.monotonic() >= (line.deadline or math.inf):
                    line.cut = True
                    with suppress(OSError):
                        socket.socket.shutdown(line.sock, socket.SHUT_RDWR)


def _spelled(headers: dict[str, str], spelling: Spelling) -> dict[str, str]:
    match spelling:
        case "capitalised-headers":
            return {name.title(): value for name, value in headers.items()}
        case "upper-case-headers":
            return {name.upper(): value for name, value in headers.items()}
        case "reversed-headers":
            return dict(reversed(headers.items()))
        case _:
            return headers


def _cause(error: BaseException) -> str:
    while inner := error.__cause__ or error.__context__:
        error = inner
    return getattr(error, "strerror", None) or str(error)[:200] or type(error).__name__
