"""An application under a watch, in this process."""

from contextlib import contextmanager

import boto3
from botocore.config import Config

from dynacheck.conformance.baseline import Baseline
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.watch import Watch
from dynacheck.reference.actions import Put
from dynacheck.reference.server import Server, Service
from dynacheck.reference.server.hooks import Hooks

KEY = {"pk": {"S": "a"}}
ADD = {
    "TableName": "shop",
    "Key": KEY,
    "UpdateExpression": "ADD n :one",
    "ExpressionAttributeValues": {":one": {"N": "1"}},
}
PUTS = [{"PutRequest": {"Item": {"pk": {"S": f"k{n}"}}}} for n in range(5)]
SESSION = boto3.Session("AKIDWATCHEDAPPLICATION", "the-secret-of-the-application", "its-session-token", "us-east-1")


class MergesPuts(Hooks):
    def write(self, table, action, item):
        table.write(action.key, item and table.items.get(action.key, {}) | item if isinstance(action, Put) else item)


def client_of(url, attempts=3):
    return SESSION.client("dynamodb", endpoint_url=url, config=Config(retries={"total_max_attempts": attempts}))


def create(client, name="shop", key="pk"):
    client.create_table(
        TableName=name,
        KeySchema=[{"AttributeName": key, "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": key, "AttributeType": "S"}],
        BillingMode="PAY_PER_REQUEST",
    )


@contextmanager
def shop(service=None):
    """A server with the table `shop`."""
    with Server(service or Service()) as server:
        create(client_of(server.url))
        yield server


def watched(url, application, *kinds, baseline=None, **settings):
    """The report on `application(url)`."""

    def announce(own_url, _trial):
        application(own_url)
        raise KeyboardInterrupt

    watch = Watch(Settings(**{"url": url, "settle": 0.2} | settings), baseline or Baseline())
    watch.follow(kinds, [], announce)
    return watch.conclude()
