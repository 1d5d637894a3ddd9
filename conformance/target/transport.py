"""One HTTP exchange, bounded in time and size. It follows no redirect and reads nothing from the environment.

urllib3 opens the connections, and http.client reads the replies, as under boto3. The request is written here, in one
piece: a library would choose the case and order of its headers, and would take as long as many a target does.
"""

import io
import re
import socket
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from http.client import HTTPException, HTTPResponse
from typing import Any, Protocol

import urllib3
from urllib3.connection import HTTPConnection

from ...reference.apis import MB
from ...reference.dialects import dialect_of
from ...reference.http import Reply, Request, Spelling
from .route import Route

MAX_REPLY_BYTES = 32 * MB  # twice the largest lawful answer to any scenario

PING = dialect_of("2012-08-10").request("ListTables", {"Limit": 1})

Work = Callable[[], object]
Authorise = Callable[[str, Request], Mapping[str, str]]

_USUAL = {"accept-encoding": "identity", "user-agent": "dynacheck"}
_FAILURES = (OSError, ValueError, HTTPException, urllib3.exceptions.HTTPError)
_LINE_BREAK = re.compile(r"[\r\n]")


class Send(Protocol):
    def __call__(self, request: Request, meanwhile: Work | None = None) -> Reply:
        """`meanwhile` may be done while the target works."""
        ...


class Transport:
    """It never sends a request twice, since a write whose connection broke may have been received.

    Some servers close a connection without saying so, always or only after an error, and the next request would be lost
    on it. So the first to follow a reply of each status is a harmless `ping`.
    """

    def __init__(self, route: Route, authorise: Authorise, timeout: float, ping: Request = PING) -> None:
        self._route, self._authorise, self._timeout, self._ping = route, authorise, timeout, ping
        self.pings = 0
        self._idle: list[tuple[HTTPConnection, int]] = []  # each with the status of its last reply
        self._stays_open: dict[int, bool] = {}  # after a reply of this status

    def __call__(self, request: Request, meanwhile: Work | None = None) -> Reply:
        headers = self._headers(request)
        connection = self._take()
        reply = self._send(connection, request, headers, meanwhile)
        self._idle.append((connection, reply.status))
        return reply

    def close(self) -> None:
        for connection, _ in self._idle:
            connection.close()

    def _take(self) -> HTTPConnection:
        """The last one used is used next, since some servers serve one at a time."""
        with suppress(IndexError):
            while not self._is_usable(*(idle := self._idle.pop())):
                idle[0].close()
            return idle[0]
        return self._route.connection(self._timeout)

    def _is_usable(self, connection: HTTPConnection, status: int) -> bool:
        while connection.is_connected and status not in self._stays_open:
            self.pings += 1
            before, status = status, self._send(connection, self._ping, self._headers(self._ping)).status
            self._stays_open[before] = status != 0
        return connection.is_connected and self._stays_open.get(status, False)

    def _headers(self, request: Request) -> dict[str, str]:
        return {**self._route.headers, **_USUAL, **request.headers, **self._authorise(self._route.url, request)}

    def _send(
        self, connection: HTTPConnection, request: Request, headers: dict[str, str], meanwhile: Work | None = None
    ) -> Reply:
        deadline = time.monotonic() + self._timeout
        try:
            is_sent = _write(connection, _message(request, self._route.resource, headers), deadline)
        except _FAILURES as error:
            return self._failure(connection, error, deadline)
        if meanwhile:
            left = deadline - time.monotonic()
            meanwhile()
            deadline = time.monotonic() + left  # our own work is not held against the target
        try:
            return _receive(connection, is_sent, deadline)
        except _FAILURES as error:
            return self._failure(connection, error, deadline)

    def _failure(self, connection: HTTPConnection, error: Exception, deadline: float) -> Reply:
        connection.close()
        if time.monotonic() >= deadline:
            return Reply(0, f"no complete answer within {self._timeout:g} s".encode(), timed_out=True)
        return Reply(0, _cause(error).encode(errors="replace"))


class _Incoming(io.RawIOBase):
    """What a socket receives up to a deadline. Its own timeout is for each read, which a dripping target evades."""

    def __init__(self, line: socket.socket, deadline: float) -> None:
        self._line, self._deadline = line, deadline

    def makefile(self, _mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._line.settimeout(_left_until(self._deadline))
        return self._line.recv_into(buffer)


def _write(connection: HTTPConnection, message: bytes, deadline: float) -> bool:
    """False if the server did not take all of it. It may refuse a large body before it has read it."""
    if connection.is_closed:
        connection.connect()
    line: Any = connection.sock
    line.settimeout(_left_until(deadline))
    try:
        line.sendall(message)
    except (BrokenPipeError, ConnectionResetError):
        return False
    return True


def _receive(connection: HTTPConnection, is_sent: bool, deadline: float) -> Reply:
    line: Any = connection.sock
    incoming: Any = _Incoming(line, deadline)
    with HTTPResponse(incoming) as response:
        response.begin()
        reply = _read(response)
    if response.will_close or not is_sent:
        connection.close()
    return reply


def _read(response: HTTPResponse) -> Reply:
    raw = response.read(MAX_REPLY_BYTES + 1)
    headers: dict[str, str] = {}
    for name, value in response.getheaders():
        headers[name.lower()] = f"{headers[name.lower()]}, {value}" if name.lower() in headers else value
    headers.setdefault("content-length", str(len(raw)))  # the judge takes no header at all for headers unknown
    if len(raw) > MAX_REPLY_BYTES:
        raise ValueError(f"the reply is more than {MAX_REPLY_BYTES // MB} MiB")
    if response.length:
        raise ValueError("the connection was closed in the middle of the reply")
    body = _decoded(raw, headers["content-encoding"]) if "content-encoding" in headers else raw
    return Reply(response.status, body, headers, None if body == raw else raw)


def _decoded(raw: bytes, encoding: str) -> bytes:
    response = urllib3.HTTPResponse(io.BytesIO(raw), {"content-encoding": encoding}, preload_content=False)
    body = response.read(MAX_REPLY_BYTES + 1)
    if len(body) > MAX_REPLY_BYTES:
        raise ValueError(f"the reply inflates to more than {MAX_REPLY_BYTES // MB} MiB")
    return body


def _left_until(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return left


def _message(request: Request, resource: str, headers: dict[str, str]) -> bytes:
    if _LINE_BREAK.search("".join(headers.values())):
        raise ValueError("a key or token has a line break in it")
    spelled = _spelled(headers | {"content-length": str(len(request.body))}, request.spelling)
    lines = "".join([f"{name}: {value}\r\n" for name, value in spelled.items()])
    return f"{request.method} {resource} HTTP/1.1\r\n{lines}\r\n".encode("latin-1") + request.body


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
    while inner := error.__cause__:
        error = inner
    return getattr(error, "strerror", None) or str(error)[:200] or type(error).__name__
