"""The service on a loopback socket, by way of uvicorn."""

import asyncio
import socket
import threading
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, Self

import uvicorn

from ..apis import MB
from ..dialects.appsync import GRAPHQL_PATH
from ..http import Request
from .service import Service

_MAX_READ = 32 * MB  # twice the largest request, so that a client can finish sending and hear the 413

Message = dict[str, Any]


class Server:
    """As a context manager, it serves from a thread. `tls` is a certificate file and its key file."""

    def __init__(self, service: Service | None = None, port: int = 0, tls: tuple[Path, Path] | None = None) -> None:
        self.service = service or Service()
        certificate, key = tls or (None, None)
        config = uvicorn.Config(
            self._serve,
            interface="asgi3",
            http="httptools",
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=60,
            timeout_graceful_shutdown=1,
            ssl_certfile=certificate,
            ssl_keyfile=key,
        )
        config.load()
        self._uvicorn = uvicorn.Server(config)
        # Listening from here on, so a client may connect as soon as it knows the URL.
        self._socket = socket.create_server(("127.0.0.1", port), backlog=512)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._thread = threading.Thread(target=self.run, name="dynacheck-server", daemon=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._socket.getsockname()[1]}"
        self.graphql_url = self.url + GRAPHQL_PATH

    def run(self) -> None:
        self._uvicorn.run([self._socket])

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._uvicorn.should_exit = True
        self._thread.join()
        self._socket.close()

    async def _serve(
        self, scope: Message, receive: Callable[[], Awaitable[Message]], send: Callable[[Message], Awaitable[None]]
    ) -> None:
        body, more = bytearray(), True
        while more and len(body) <= _MAX_READ:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            body += message["body"]
            more = message.get("more_body", False)
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        request = Request(bytes(body), headers, scope["method"])
        if self.service.threaded:
            reply = await asyncio.to_thread(self.service.handle, request, scope["path"])
        else:
            reply = self.service.handle(request, scope["path"])
        sent = reply.compressed or reply.body
        fields = {**reply.headers, "content-length": str(len(sent))}
        if reply.status == 413:
            fields["connection"] = "close"
        encoded = [(name.encode(), value.encode()) for name, value in fields.items()]
        await send({"type": "http.response.start", "status": reply.status, "headers": encoded})
        await send({"type": "http.response.body", "body": sent})
