"""Talking to the server."""

import gzip
import hashlib
import http.client
import json
import os
import re
import time
import uuid
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from .values import expand, find, is_map

Setup = tuple[str, str, Any]  # an operation, a table and the other members. Without a table, any reply will do

# It is as long as the run's name that replaces it, on which a padded body's size depends.
RUN = "RUNRUNRUN-RUNRUNRUN"
SIGNED = "AWS4-HMAC-SHA256 Credential=dummy/20260101/us-east-1/dynamodb/aws4_request, SignedHeaders=host, Signature=0"
SIGNATURES = {"missing": "", "incomplete": "AWS4-HMAC-SHA256 x", "unknown-key": SIGNED.replace("dummy", "unknown")}
NEW_SECONDS = 10  # for which a table that has just turned ACTIVE may still not be found, as on AWS
QUERY = "mutation($d: String!) { run(document: $d) }"
# The error codes that say nothing about the request itself.
HELD_OFF = "ThroughputExceeded|Throttl|RequestLimit|TransactionConflict|InProgress"
DENIED = (
    "Unauthorized|AccessDenied|ExpiredToken|MissingAuthenticationToken|UnrecognizedClient|"
    "IncompleteSignature|InvalidSignature"
)


@dataclass
class Reply:
    status: int  # 0 stands for no answer
    raw: bytes
    headers: dict[str, str] = field(default_factory=dict[str, str])
    text: str = ""
    body: Any = None
    code: str = ""
    message: str = ""
    dropped: bool = False  # the connection broke, but the server is still there

    @property
    def throttled(self) -> bool:
        codes = self.code + str(find(self.body, "CancellationReasons"))
        return self.status == 429 or bool(re.search(HELD_OFF, codes))

    @property
    def denied(self) -> bool:
        return self.status in (401, 403) or bool(re.search(DENIED, self.code)) or "is not authorized" in self.message

    @property
    def failed(self) -> bool:
        """A correct server may do so now and then, and nobody knows if the request took effect."""
        is_internal = re.search("InternalServerError|InternalFailure|Unavailable", self.code)
        return self.status >= 500 or self.dropped or bool(is_internal)

    def __str__(self) -> str:
        return f"{self.status} {self.text[:300]}"


class Client:
    def __init__(self, api: str, names: dict[str, str]) -> None:
        self.api, self.run = api, f"{int(time.time())}-{uuid.uuid4().hex[:8]}"
        self.names = {symbol: self.own(name) for symbol, name in expand(names).items()}
        self.made: set[str] = set()
        self.new_until = 0.0

    def is_early(self, reply: Reply) -> bool:
        return reply.code.endswith("ResourceNotFoundException") and time.monotonic() < self.new_until

    def own(self, text: str) -> str:
        return text.replace(RUN, self.run).replace(RUN.replace("-", "_"), self.run.replace("-", "_"))

    def bound(self, data: Any) -> Any:
        """With the names of tables for their symbols, and with recipes expanded."""
        symbols = r"(far-arn:|arn:)?@[a-z][a-z0-9-]*"
        return expand(json.loads(re.sub(symbols, lambda one: self.names.get(one[0], one[0]), json.dumps(data))))

    def http(self, body: bytes, headers: dict[str, str], method: str = "POST", url: str = "") -> Reply:
        address = urlsplit(url or os.environ["DYNAMODB_ENDPOINT"])
        connect = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
        connection = connect(address.netloc, timeout=30)
        try:
            connection.request(
                method, address.path or "/", body, {name: text for name, text in headers.items() if text}
            )
            got = connection.getresponse()
            reply = Reply(got.status, got.read(), {name.lower(): text for name, text in got.getheaders()})
        except (OSError, http.client.HTTPException) as error:
            reply = Reply(0, repr(error).encode(), dropped=not isinstance(error, TimeoutError) and reopens(connection))
        finally:
            connection.close()
        return self.read(reply)

    def read(self, reply: Reply) -> Reply:
        zipped = reply.raw.startswith(b"\x1f\x8b")
        reply.text = (gzip.decompress(reply.raw) if zipped else reply.raw).decode(errors="replace")
        for symbol, name in sorted(self.names.items(), key=lambda pair: -len(pair[1])):
            if self.run[-8:] in name:
                reply.text = reply.text.replace(name, symbol)
        reply.body = parse(reply.text)
        reply.code = str(find(reply.body, "__type") or "").rpartition("#")[2]
        reply.message = str(find(reply.body, "message") or find(reply.body, "Message") or "")
        return reply

    def raw(
        self, text: str, headers: dict[str, str], method: str = "POST", signature: str = "valid", spelling: str = ""
    ) -> Reply:
        body = self.own(text).encode(errors="backslashreplace")
        headers = headers | {"x-amz-date": "20260101T000000Z", "authorization": SIGNATURES.get(signature, SIGNED)}
        if "x-amz-content-sha256" in headers:
            headers["x-amz-content-sha256"] = hashlib.sha256(body).hexdigest()
        spelled = {
            "capitalised-headers": {name.title(): text for name, text in headers.items()},
            "upper-case-headers": {name.upper(): text for name, text in headers.items()},
            "reversed-headers": dict(reversed(headers.items())),
            "tight-authorization": headers | {"authorization": SIGNED.replace(", ", ",")},
        }
        return self.http(
            gzip.compress(body) if "content-encoding" in headers else body, spelled.get(spelling, headers), method
        )

    def dynamodb(self, operation: str, body: Any) -> Reply:
        target = f"DynamoDB_{'20111205' if self.api == '2011-12-05' else '20120810'}.{operation}"
        headers = {"content-type": "application/x-amz-json-1.0", "x-amz-target": target}
        return self.raw(json.dumps(body, ensure_ascii=False, separators=(",", ":")), headers)

    def appsync(self, document: Any) -> Reply:
        if is_map(document):
            document = {"version": "2018-05-29"} | document  # for a JavaScript resolver, leave the version out
        request = json.dumps({"query": QUERY, "variables": {"d": json.dumps(document)}})
        headers = {"content-type": "application/json", "x-api-key": os.environ.get("APPSYNC_API_KEY", "da2-dummy")}
        reply = self.http(request.encode(), headers, url=os.environ["APPSYNC_ENDPOINT"])
        run, errors = parse(find(reply.body, "data", "run")), find(reply.body, "errors")
        reply.body = {"result": find(run, "result"), "error": find(run, "error"), "errors": errors}
        cause = find(run, "error") or (errors[0] if errors else None)
        reply.code = str(find(cause, "type") or find(cause, "errorType") or ("error" if cause or not run else ""))
        reply.message = str(find(cause, "message") or "")
        return reply

    def call(self, operation: str, symbol: str, **members: Any) -> Any:
        """To arrange or inspect a table."""

        def is_held_off(reply: Reply) -> bool:
            return reply.throttled or reply.failed or (self.is_early(reply) and operation != "DeleteTable")

        body = {"TableName": self.names[symbol], **members}
        *earlier, reply = retried(lambda: self.dynamodb(operation, body), is_held_off)
        # A try that seemed to fail may have made the table, and a table to delete may never have been made.
        is_made = earlier and (reply.code == "ResourceInUseException" or "exists" in reply.message)
        assert reply.status == 200 or is_made or operation == "DeleteTable", f"{operation}: {reply}"
        return reply.body

    def scan(self, symbol: str, index: str = "") -> list[Any]:
        options: dict[str, Any] = {"IndexName": index} if index else {}
        if not index and self.api != "2011-12-05":
            options["ConsistentRead"] = True
        pages = [self.call("Scan", symbol, **options)]
        while start := pages[-1].get("LastEvaluatedKey"):
            pages.append(self.call("Scan", symbol, **options, ExclusiveStartKey=start))
        return [item for page in pages for item in page["Items"]]

    @contextmanager
    def tables(self, setup: list[Setup], at_once: bool = False) -> Generator[None]:
        try:
            if at_once:
                parts = [[one for one in setup if one[1] == table] for table in {table for _, table, _ in setup}]
                with ThreadPoolExecutor(len(parts)) as clients:
                    list(clients.map(self.arrange, parts))
            else:
                self.arrange(setup)
            yield
        finally:
            for symbol in self.made:
                self.call("DeleteTable", symbol)

    def arrange(self, setup: list[Setup]) -> None:
        for operation, symbol, members in setup:
            if not symbol:
                self.dynamodb(operation, self.bound(members))
                continue
            self.made.add(symbol)
            self.call(operation, symbol, **expand(members))
            if operation.endswith("Table"):
                self.settle(symbol, gone=operation == "DeleteTable")

    def settle(self, symbol: str, gone: bool) -> None:
        for _ in range(600):
            reply = self.dynamodb("DescribeTable", {"TableName": self.names[symbol]})
            if gone and reply.code == "ResourceNotFoundException":
                return
            if not gone and reply.status == 200 and not re.search("CREATING|UPDATING", reply.text):
                arn = reply.body["Table"].get("TableArn", "none").replace(symbol, self.names[symbol])
                self.names |= {f"arn:{symbol}": arn, "arn:@spaced": f"{arn} name"}
                self.names[f"far-arn:{symbol}"] = re.sub(r":dynamodb:[^:]*:", ":dynamodb:ca-central-1:", arn)
                self.new_until = time.monotonic() + NEW_SECONDS
                return
            time.sleep(0.1)


def reopens(connection: http.client.HTTPConnection) -> bool:
    connection.close()
    try:
        connection.connect()
    except OSError:
        return False
    return True


def retried(send: Callable[[], Reply], is_held_off: Callable[[Reply], bool]) -> list[Reply]:
    """Every reply, until one is not held off."""
    replies = [send()]
    while is_held_off(replies[-1]) and len(replies) < 60 and sum(reply.failed for reply in replies) < 8:
        time.sleep(min(0.01 * 2 ** len(replies), 1))
        replies.append(send())
    return replies


def parse(text: Any) -> Any:
    try:
        return json.loads(text) if isinstance(text, str) else text
    except ValueError:
        return None
