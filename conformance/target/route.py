"""The way to a URL: straight or through a proxy, and with TLS that is always verified."""

from base64 import b64encode
from pathlib import Path
from urllib.parse import unquote_to_bytes

import certifi
from urllib3.connection import HTTPConnection, HTTPSConnection, ProxyConfig
from urllib3.util import Url, parse_url


class Route:
    def __init__(self, url: str, proxy: Url | None = None, ca_bundle: Path | None = None) -> None:
        self.url, self._end, self._proxy = url, parse_url(url), proxy
        self._authorities = str(ca_bundle or certifi.where())
        self._is_tunnel = proxy is not None and self._end.scheme == "https"
        is_forwarded = proxy is not None and not self._is_tunnel
        self.resource = url if is_forwarded else self._end.request_uri  # for the request's first line
        self.headers = {"host": self._end.netloc or ""} | (self._for_the_proxy() if is_forwarded else {})

    def connection(self, timeout: float) -> HTTPConnection:
        """One that is not yet open."""
        first = self._proxy or self._end
        if "https" not in (first.scheme, self._end.scheme):
            return HTTPConnection(*_address(first), timeout=timeout)
        connection = HTTPSConnection(
            *_address(first),
            timeout=timeout,
            ca_certs=self._authorities,
            proxy_config=ProxyConfig(None, False, None, None),
        )
        if self._is_tunnel:
            connection.set_tunnel(*_address(self._end), self._for_the_proxy(), first.scheme or "http")
        return connection

    def _for_the_proxy(self) -> dict[str, str]:
        if not (self._proxy and self._proxy.auth):
            return {}
        return {"proxy-authorization": f"Basic {b64encode(unquote_to_bytes(self._proxy.auth)).decode()}"}


def _address(url: Url) -> tuple[str, int]:
    return (url.host or "").strip("[]"), url.port or (443 if url.scheme == "https" else 80)
