"""Making sense of a URL before anything is looked up or sent."""

import re
from contextlib import suppress
from functools import cache
from typing import Any
from urllib.parse import unquote

from requests import PreparedRequest, RequestException
from urllib3.connection import port_by_scheme
from urllib3.util import Url, parse_url

from ...reports.files import BadInput

# Refused whatever the installed botocore knows: an old one lacks some, and some are no partition's.
_AWS_DOMAINS = (
    "amazonaws.com", "amazonaws.com.cn", "amazonaws.eu", "amazonwebservices.com.cn", "amazonwebservices.eu",
    "aws", "aws.amazon.com", "c2s.ic.gov", "sc2s.sgov.gov", "cloud.adc-e.uk", "csp.hci.ic.gov",
    "api.aws.ic.gov", "api.aws.scloud", "api.cloud-aws.adc-e.uk", "api.aws.hci.ic.gov",
)  # fmt: skip
_REGION = re.compile(r"\.([a-z]{2,4}(-[a-z]+)+-\d)\.")


def normalise(text: str) -> str:
    """The URL as it will be requested, so that the guard and the transport see the same host."""
    request = PreparedRequest()
    try:
        request.prepare_url(text.strip() if "://" in text else f"http://{text.strip()}", None)
        parts = parse_url(request.url or "")
    except (RequestException, ValueError):
        raise BadInput(f"{text.rpartition('@')[2]!r} is not a URL") from None
    if parts.scheme not in ("http", "https") or parts.auth or parts.query:
        raise BadInput("a target's URL starts with http:// or https://, and has no user, password or query")
    is_default = parts.port == port_by_scheme[parts.scheme]  # SDKs leave such a port out of the host that they sign
    return parts._replace(port=None if is_default else parts.port, fragment=None).url


def proxy_url(proxy: str) -> Url:
    """A library's own complaint about it would quote the password."""
    with suppress(ValueError):
        parts = parse_url(proxy if "://" in proxy else f"http://{proxy}")
        if parts.scheme in ("http", "https") and parts.host:
            return parts
    raise BadInput("--proxy takes an http:// or https:// URL, with special characters in a password percent-encoded")


def password_of(url: Url) -> str:
    return unquote((url.auth or "").partition(":")[2])


def is_aws(url: str) -> bool:
    host = (parse_url(url).host or "").lower().rstrip(".")
    domains = list[str](_AWS_DOMAINS)
    if re.search(r"\.[a-z]", host):  # neither an IP address nor a name like localhost
        domains += partition_domains()
    return any(f".{host}".endswith(f".{domain}") for domain in domains)


@cache
def partition_domains() -> list[str]:
    from botocore.loaders import Loader  # slow to import

    loader: Any = Loader([Loader.BUILTIN_DATA_PATH], include_default_search_paths=False)  # not ~/.aws/models
    partitions = loader.load_data("partitions")["partitions"]
    return [partition["outputs"][kind] for partition in partitions for kind in ("dnsSuffix", "dualStackDnsSuffix")]


def region_of(url: str) -> str:
    found = _REGION.search(parse_url(url).host or "") if is_aws(url) else None
    return found[1] if found else "us-east-1"
