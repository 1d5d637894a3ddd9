"""The three APIs, and the limits that tell them apart."""

from dataclasses import dataclass
from typing import Literal

Api = Literal["2012-08-10", "2011-12-05", "appsync"]
APIS: tuple[Api, ...] = ("2012-08-10", "2011-12-05", "appsync")

# Whether API 2011-12-05 followed when the service raised its limits is unknown, so a target may have either.
Era = Literal["documented", "later"]

# How requests reach an API: one after the other, dealt out to concurrent clients, or sent by boto3.
Mode = Literal["sequence", "race", "sdk"]

KB = 1024
MB = 1024 * KB

MAX_WRITES = 25
MAX_KEYS = 100
MAX_KEY_BYTES = (2048, 1024)  # hash, range
MAX_NAME_BYTES = 65_535
MAX_DEPTH = 32
MAX_TOKEN_LENGTH = 36
MAX_GLOBAL_INDEXES, MAX_LOCAL_INDEXES = 20, 5


@dataclass(frozen=True)
class Limits:
    item: int = 400 * KB
    request: int = 16 * MB
    response: int = 16 * MB
    # Where the bundled server ends a page. The manual's example, 52 items of 300 KB, implies decimal megabytes.
    page: int = 16_000_000


def limits_of(api: Api, era: Era = "documented") -> Limits:
    if api == "2011-12-05" and era == "documented":
        return Limits(item=64 * KB, request=MB, response=MB, page=MB)
    return Limits()


def table_api(api: Api) -> Api:
    """The API in which a run makes its tables and reads them back."""
    return "2012-08-10" if api == "appsync" else api
