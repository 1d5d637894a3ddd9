"""A target as the runner sees it: somewhere to send DynamoDB's requests, and somewhere to send AppSync's."""

import os
import ssl
from collections import Counter
from collections.abc import Collection
from contextlib import ExitStack
from typing import TYPE_CHECKING, Self

from ...reference.apis import Era
from ...reference.dialects import dialect_of, version_of
from ...reference.dialects.appsync import GRAPHQL_PATH
from ...reference.documents import dump
from ...reference.http import Reply, Request
from ...reports.document import REFERENCE, Subject
from ...reports.files import BadInput
from ..settings import Settings
from .addresses import is_aws, normalise, password_of, proxy_url, region_of
from .budget import CLEANING, AwsBudget
from .command import PublicCommand
from .endings import NoVerdict, Stopped
from .process import Process, StartFailed, free_port
from .route import Route
from .secrets import Secrets
from .signing import Keys, Signer, keys_from
from .transport import PING, Authorise, Send, Transport, Work

if TYPE_CHECKING:
    from ...reference.server import Service

_NOWHERE = "http://127.0.0.1/"  # what a request is signed for when it travels by no socket
_GRAPHQL_PING = Request(dump({"query": "{ __typename }"}), {"content-type": "application/json"})
_LAST_LINES = 20
_SELDOM = 1000  # once in so many requests
# The settings that a command needs to reach the target again, and that are no secret.
_REACHING = (
    "start", "start_timeout", "store", "runtime", "profile", "region", "ca_bundle", "env_credentials", "allow_aws"
)  # fmt: skip


class Target:
    """Making one checks the settings and sends nothing; entering it starts the target.

    With a `service`, requests go straight to that, without a socket.
    """

    def __init__(self, settings: Settings, service: "Service | None" = None) -> None:
        self.settings, self._service = settings, service
        self._sent, self.stopping = 0, False
        self.setbacks = Counter[str]()  # the errors, timeouts and throttles that a retry overcame
        self._transports: list[Transport] = []
        self.is_serial = False  # it was seen to serve one connection at a time
        self._reference = _embedded_service(settings.limits) if self.embedded and not service else None
        self._port = str(free_port()) if settings.start else None
        self._exits, self._process = ExitStack(), None
        self._command = PublicCommand(settings.start or "")
        self._secrets = Secrets(os.environ, self._command.withheld)
        self._proxy = proxy_url(settings.proxy) if settings.proxy else None
        self._secrets.add(settings.api_key, password_of(self._proxy) if self._proxy else None)
        self.url, self._graphql_url = (_NOWHERE, _NOWHERE) if self.embedded else self._addresses()
        if self.embedded and (settings.start or settings.store):
            raise BadInput("`reference` is embedded, so it takes neither --start nor --store")
        on_aws = not self.embedded and (is_aws(self.url) or is_aws(self._graphql_url))
        if on_aws and not settings.allow_aws:
            raise BadInput("this is an AWS host, where a run creates tables and costs money; --allow-aws opts in")
        self.budget = AwsBudget(settings) if on_aws else None
        keys = Keys(keys_from(settings.profile, settings.env_credentials), self._secrets)
        self.signer = Signer(keys, settings.region or region_of(self.url))
        if settings.ca_bundle:
            try:
                ssl.create_default_context(cafile=settings.ca_bundle)
            except OSError as error:
                raise BadInput(f"--ca-bundle {settings.ca_bundle}: {error.strerror}") from None

    @property
    def embedded(self) -> bool:
        return self.settings.url == REFERENCE

    @property
    def requests(self) -> int:
        return self._sent + sum(transport.pings for transport in self._transports)

    @property
    def errors_seldom_pass(self) -> bool:
        """So it has shown, and a server error is then most likely a defect."""
        return (self.setbacks["error"] + 1) * _SELDOM < self.requests

    @property
    def restartable(self) -> bool:
        return bool(self.settings.start)

    @property
    def takes_risks(self) -> bool:
        return self.embedded or self.restartable or self.settings.risky

    def __enter__(self) -> Self:
        with ExitStack() as exits:
            if self._reference:
                from ...reference.server import Server

                server = exits.enter_context(Server(self._reference))
                self.url, self._graphql_url = f"{server.url}/", server.graphql_url
            self.dynamodb = self._channel(self.url, "/", self.signer, exits)
            key = {"x-api-key": self.settings.api_key or "da2-dummy"}
            self.graphql = self._channel(self._graphql_url, GRAPHQL_PATH, lambda _url, _request: key, exits)
            if self.settings.start:
                command, timeout = self._with_port(self.settings.start), self.settings.start_timeout
                self._process = Process(command, timeout, self._is_ready, self._secrets.blank_output)
                exits.callback(self._process.stop)
                if self.answers():
                    raise NoVerdict(f"Something already answers at {self.url}; put {{port}} in TARGET and --start.")
                self.restart()
            self._exits = exits.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def restart(self) -> None:
        assert self._process
        try:
            self._process.start()
        except StartFailed as error:
            raise NoVerdict(str(error)) from None

    def end(self) -> str:
        """End what is left of a target that has died. Returns its last lines of output."""
        assert self._process
        self._process.stop()
        return "\n".join(self._process.output[-2000:].strip().splitlines()[-_LAST_LINES:])

    def adopt(self, limits: Era) -> None:
        """The embedded reference has whichever limits it is held to. Any other target has its own."""
        if self._reference:
            self._reference.limits = limits

    def raise_if_stopped(self) -> None:
        if self.stopping:
            raise Stopped

    def answers(self) -> bool:
        """Whether it is there at all. Any answer will do."""
        if self.dynamodb(PING).status == 0:
            return False
        return "appsync" not in self.settings.api or self.graphql(_GRAPHQL_PING).status != 0

    def serves_one_connection(self) -> bool:
        """Whether it answers on the connection that is open, and not on a second one."""
        with ExitStack() as exits:
            second = self._channel(self.url, "/", self.signer, exits)
            self.is_serial = self.is_serial or (self.answers() and second(PING).status == 0 and self.answers())
        return self.is_serial

    def _is_ready(self) -> bool:
        ready = self.answers()
        self.raise_if_stopped()
        return ready

    def redact(self, text: str) -> str:
        return self._secrets.blank_text(text)

    @property
    def subject(self) -> Subject:
        settings, naming = self.settings, self.settings.naming
        shorthand = [*naming.words, *self._flags(naming.overridden)] if naming else []
        return Subject(
            name=settings.name or settings.url,
            arguments=[settings.url, *self._flags(_REACHING)],
            shorthand=shorthand,
            output=self._process.output if self._process else "",
        )

    def _flags(self, options: Collection[str]) -> list[str]:
        flags: list[str] = []
        for option in _REACHING:
            value, flag = getattr(self.settings, option), f"--{option.replace('_', '-')}"
            if option in options and value != Settings.model_fields[option].default:
                text = self._command.text if option == "start" else str(value)
                flags += [flag] if value is True else [flag, self.redact(text)]
        return flags

    def _addresses(self) -> tuple[str, str]:
        url, store = (text and normalise(self._with_port(text)) for text in (self.settings.url, self.settings.store))
        assert url
        if self.settings.api == ["appsync"] and not store:
            raise BadInput(
                "for appsync, TARGET is the GraphQL URL and --store must name the DynamoDB endpoint behind it"
            )
        return (store, url) if store else (url, url.rstrip("/") + GRAPHQL_PATH)

    def _with_port(self, text: str) -> str:
        if "{port}" in text and not self._port:
            raise BadInput("{port} in a URL needs --start")
        return text.replace("{port}", self._port or "")

    def _channel(self, url: str, path: str, authorise: Authorise, exits: ExitStack) -> Send:
        settings, service = self.settings, self._service
        ping = _GRAPHQL_PING if path == GRAPHQL_PATH else PING
        transport = Transport(Route(url, self._proxy, settings.ca_bundle), authorise, settings.timeout, ping)
        self._transports.append(transport)
        exits.callback(transport.close)

        def exchange(request: Request, meanwhile: Work | None) -> Reply:
            if not service:
                return self._secrets.blank_reply(transport(request, meanwhile))
            headers = {
                **request.headers,
                **(authorise(_NOWHERE, request) if service.verifies else {}),
                "host": "127.0.0.1",
            }
            return service.handle(Request(request.body, headers, request.method), path)

        def send(request: Request, meanwhile: Work | None = None) -> Reply:
            if self.budget:
                self.budget.charge(request, dialect_of("appsync") if path == GRAPHQL_PATH else version_of(request))
            self._sent += 1
            reply = exchange(request, meanwhile)
            if request.operation in CLEANING and self.signer.keys.failure and reply.denied:
                raise NoVerdict(f"{self.signer.keys.failure} The last ones no longer work.")
            if self.budget:
                self.budget.observe(request, reply)
            return reply

        return send


def _embedded_service(limits: Era) -> "Service":
    from ...reference.server import Service  # slow to import

    return Service(limits=limits)
