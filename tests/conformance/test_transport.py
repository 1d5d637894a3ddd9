"""Replies in every framing that HTTP has, and the ways through a proxy."""

import select
import socket
import ssl
import threading
from contextlib import closing, suppress
from pathlib import Path

import pytest
import trustme
from urllib3.util import parse_url

from dynacheck.conformance.target.route import Route
from dynacheck.conformance.target.transport import Transport
from dynacheck.reference.dialects import dialect_of
from dynacheck.reference.server import Server
from support import raw_server

PING = dialect_of("2012-08-10").request("ListTables", {})
OK = b"HTTP/1.1 200 OK\r\n"


def send(route, headers=None):
    with closing(Transport(route, lambda *_: headers or {}, timeout=20)) as transport:
        return transport(PING)


def reply_to(written):
    with raw_server(lambda handler, _: handler.wfile.write(written)) as url:
        return send(Route(url))


@pytest.mark.parametrize(
    "written",
    [
        OK + b"Content-Length: 2\r\n\r\n{}",
        OK + b"Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n1\r\n}\r\n0\r\n\r\n",
        b"HTTP/1.0 200 OK\r\n\r\n{}",
        b"HTTP/1.1 200 OK\nContent-Length: 2\n\n{}",
        b"HTTP/1.1 100 Continue\r\n\r\n" + OK + b"Content-Length: 2\r\n\r\n{}",
        OK + b"Content-Length: 2\r\nContent-Length: 2\r\n\r\n{}",
        OK + b"Content-Length: 2\r\n\r\n{}\r\n",
        OK + b"Content-Length: 2\r\n\r\n{}" + OK + b"Content-Length: 2\r\n\r\n[]",
    ],
)
def test_a_reply_is_read_in_any_framing(written):
    reply = reply_to(written)
    assert (reply.status, reply.body) == (200, b"{}")


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        (b"", "without response"),
        (OK + b"Content-Length: 9\r\n\r\n{}", "in the middle"),
        (OK + b"Transfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n", "IncompleteRead"),
    ],
)
def test_half_a_reply_is_none(written, cause):
    reply = reply_to(written)
    assert reply.status == 0 and cause in str(reply)


def test_a_key_cannot_add_a_header():
    with Server() as server:
        assert "line break" in str(send(Route(server.url), {"x-api-key": "a\r\nx-other: b"}))


def tunnel(listener, tls, heads):
    client, _ = listener.accept()
    with tls.wrap_socket(client, server_side=True) if tls else client as near, suppress(OSError):
        heads.append(b"")
        while not heads[0].endswith(b"\r\n\r\n"):
            heads[0] += near.recv(1)
        with socket.create_connection(("127.0.0.1", int(heads[0].split()[1].rpartition(b":")[2]))) as far:
            near.sendall(OK + b"\r\n")
            while data := (source := select.select([near, far], [], [])[0][0]).recv(65536):
                (far if source is near else near).sendall(data)


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_tls_goes_through_a_proxy_s_tunnel(scheme):
    authority, pem, heads = trustme.CA(), Path("server.pem"), []
    authority.cert_pem.write_to_path("ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    with Server(tls=(pem, pem)) as server, socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=tunnel, args=[listener, tls if scheme == "https" else None, heads], daemon=True).start()
        proxy = parse_url(f"{scheme}://bob:p%40ss@127.0.0.1:{listener.getsockname()[1]}")
        reply = send(Route(server.url, proxy, Path("ca.pem")))
    assert reply.document == {"TableNames": []} and b"Basic Ym9iOnBAc3M=" in heads[0]
