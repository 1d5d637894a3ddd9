"""What a watch adds to a small call, and whether its memory stays flat.

python benchmarks/watch.py [REQUESTS]
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

DYNACHECK = str(Path(sys.executable).parent / "dynacheck")
TABLE = {
    "TableName": "bench",
    "KeySchema": [{"AttributeName": "pk", "KeyType": "HASH"}],
    "AttributeDefinitions": [{"AttributeName": "pk", "AttributeType": "S"}],
    "BillingMode": "PAY_PER_REQUEST",
}
ADD = {"TableName": "bench", "UpdateExpression": "ADD n :one", "ExpressionAttributeValues": {":one": {"N": "1"}}}
CALLS = {
    "PutItem": lambda key: {"TableName": "bench", "Item": key | {"v": {"S": "x" * 100}}},
    "UpdateItem": lambda key: ADD | {"Key": key},
    "GetItem": lambda key: {"TableName": "bench", "Key": key},
    "TransactWriteItems": lambda key: {
        "TransactItems": [{"Update": ADD | {"Key": key}}],
        "ClientRequestToken": key["pk"]["S"],
    },
}


@contextmanager
def started(*arguments):
    with subprocess.Popen([DYNACHECK, *arguments], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip().removeprefix("http://")
        finally:
            process.terminate()
            process.communicate()


def call(connection, operation, body):
    """How many milliseconds it took."""
    headers = {"content-type": "application/x-amz-json-1.0", "x-amz-target": f"DynamoDB_20120810.{operation}"}
    start = time.perf_counter()
    connection.request("POST", "/", json.dumps(body).encode(), headers)
    with connection.getresponse() as response:
        text = response.read()
    assert response.status == 200, text
    return (time.perf_counter() - start) * 1000


def megabytes(process):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process.pid)])) / 1024


def main(requests):
    with (
        tempfile.TemporaryDirectory() as out,
        started("serve", "--port", "0") as (_, target),
        started("watch", target, "--out", out) as (watch, address),
    ):
        direct, watched = HTTPConnection(target), HTTPConnection(address)
        call(watched, "CreateTable", TABLE)
        print(f"{'Median, in ms':20}{'direct':>8}{'watched':>9}{'added':>7}")
        for operation, body in CALLS.items():
            alone, through = (
                median(call(connection, operation, body({"pk": {"S": f"{name}{n}"}})) for n in range(500))
                for name, connection in (("direct", direct), ("watched", watched))
            )
            print(f"{operation:20}{alone:8.2f}{through:9.2f}{through - alone:7.2f}", flush=True)
        for n in range(1, requests + 1):
            operation = list(CALLS)[n % len(CALLS)]
            call(watched, operation, CALLS[operation]({"pk": {"S": f"key{n // len(CALLS)}"}}))
            if n % max(requests // 5, 1) == 0:
                print(f"After {n:,} more requests, the watch holds {megabytes(watch):.1f} MB.", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
