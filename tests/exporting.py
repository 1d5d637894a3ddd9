"""What the tests of the exports share."""

import atexit
from contextlib import ExitStack
from functools import cache

from dynacheck.reference.server import Server
from support import hunt


@cache
def _server():
    """One for all tests, since a server takes longer to stop than most of them take to run."""
    atexit.register((stack := ExitStack()).close)
    return stack.enter_context(Server())


def serving(service):
    """The environment in which an export reaches this service."""
    server = _server()
    server.service = service
    return {"DYNAMODB_ENDPOINT": server.url, "APPSYNC_ENDPOINT": server.graphql_url}


@cache
def case_showing(name, api=None):
    """The case of a planted fault's worst finding."""
    return hunt(name, api).findings[0].scenario
