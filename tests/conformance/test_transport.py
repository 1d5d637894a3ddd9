"""Replies in every framing that HTTP has, and the ways through a proxy."""

import gzip
import select
import socket
import ssl
import threading
import time
import zlib
from contextlib import closing, suppress
from pathlib import Path

import pytest
import trustme
from urllib3.util import parse_url

from dynacheck.conformance.engine import check
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.conformance.target.route import Route
from dynacheck.conformance.target.transport import Transport
from dynacheck.reference.dialects import dialect_of
from dynacheck.reference.http import Request
from dynacheck.reference.server import Server, Service
from support import BATCHES, raw_server, respond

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


@pytest.mark.parametrize(
    ("encoding", "raw"),
    [
        ("GZIP", gzip.compress(b"{}")),
        ("x-gzip", gzip.compress(b"{}")),
        ("gzip", gzip.compress(b"{") + gzip.compress(b"}")),
        ("deflate", zlib.compress(b"{}")),
        ("deflate", zlib.compress(b"{}", wbits=-15)),
        ("deflate, gzip", gzip.compress(zlib.compress(b"{}"))),
    ],
    ids=["upper-case", "alias", "two-members", "deflate", "bare-deflate", "twice"],
)
def test_a_reply_is_decoded_as_boto3_would(encoding, raw):
    reply = reply_to(OK + f"Content-Encoding: {encoding}\r\n\r\n".encode() + raw)
    assert (reply.body, reply.compressed) == (b"{}", raw)


def test_a_bomb_within_a_bomb_is_bounded():
    raw = gzip.compress(gzip.compress(b" " * 2**24, 1) * 1000, 1)
    assert "inflates to more than" in str(reply_to(OK + b"Content-Encoding: gzip, gzip\r\n\r\n" + raw))


def writes_to(answer):
    """The statuses of six writes, and which of them the server got, on which of the client's ports."""
    got = []

    def record(handler, body):
        if body.isdigit():
            got.append((int(body), handler.client_address[1]))
        answer(handler, body)

    with raw_server(record, one_at_a_time=True) as url, closing(Transport(Route(url), lambda *_: {}, 20)) as transport:
        statuses = [transport(Request(b"%d" % number, {})).status for number in range(6)]
    return statuses, [number for number, _ in got], {port for _, port in got}


@pytest.mark.parametrize("closes_after", [(200, 400), (400,), ()])
def test_no_request_is_lost_to_a_server_that_closes_without_saying_so(closes_after):
    def answer(handler, body):
        respond(handler, status := 400 if body in (b"2", b"4") else 200, b"{}")
        handler.close_connection = status in closes_after
        time.sleep(0.03)

    statuses, got, ports = writes_to(answer)
    assert (statuses, got) == ([200, 200, 400, 200, 400, 200], [0, 1, 2, 3, 4, 5])
    assert len(ports) == {2: 6, 1: 3, 0: 1}[len(closes_after)]


def test_a_write_whose_connection_breaks_is_not_sent_again():
    def answer(handler, body):
        handler.close_connection = body == b"3"
        if not handler.close_connection:
            respond(handler, 200, b"{}")

    assert writes_to(answer)[:2] == ([200, 200, 200, 0, 200, 200], [0, 1, 2, 3, 4, 5])


def test_boto3_s_signature_holds_for_a_url_with_the_default_port():
    service = Service(keys={"dummy": "dummy"})

    def forward(handler, body):
        reply = service.handle(Request(body, {name.lower(): value for name, value in handler.headers.items()}))
        respond(handler, reply.status, reply.body)

    with raw_server(forward) as proxy:  # which is all that is connected to
        settings = Settings(url="db.invalid:80", proxy=proxy, effort="quick", operation=BATCHES, rule="sdk.boto3")
        assert check(Target(settings)).result_for("2012-08-10", "sdk.boto3").status == "passed"
    assert [Target(Settings(url=f"https://db.invalid:{port}")).url for port in (443, 80)] == [
        "https://db.invalid/",
        "https://db.invalid:80/",
    ]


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
