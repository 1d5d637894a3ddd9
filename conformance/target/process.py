"""A target that the run starts, restarts and ends."""

import os
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO

_OUTPUT_KEPT = 16_000  # bytes, from the end
_GRACE_SECONDS = 3


class StartFailed(Exception):
    pass


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Process:
    def __init__(
        self, command: str, timeout: float, is_ready: Callable[[], bool], blank: Callable[[bytes], bytes]
    ) -> None:
        self._command, self._timeout, self._is_ready, self._blank = command, timeout, is_ready, blank
        self._running: tuple[subprocess.Popen[bytes], threading.Thread] | None = None
        self._output = b""

    @property
    def output(self) -> str:
        return self._output.decode(errors="replace")

    def start(self) -> None:
        self.stop()
        # A session of its own makes a process group to end, and keeps Ctrl-C away until the tables are removed.
        child = subprocess.Popen(
            self._command,
            shell=True,
            start_new_session=True,
            bufsize=0,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        reader = threading.Thread(target=self._keep, args=[child.stdout], daemon=True)
        self._running = child, reader
        reader.start()
        deadline = time.monotonic() + self._timeout
        while not self._is_ready():
            ended = _has_ended(child)
            if ended or time.monotonic() > deadline:
                self.stop()
                late = f"did not answer in {self._timeout:g} s; --start-timeout allows it longer"
                problem = f"ended with status {child.returncode}" if ended else late
                raise StartFailed(
                    f"The start command {problem}. Its output:\n{self.output[-2000:].strip() or '(none)'}"
                )
            time.sleep(0.02)

    def stop(self) -> None:
        if not self._running:
            return
        child, reader = self._running
        _signal(child, signal.SIGTERM)
        deadline = time.monotonic() + _GRACE_SECONDS
        while not _has_ended(child) and time.monotonic() < deadline:
            time.sleep(0.01)
        _signal(child, signal.SIGKILL)
        child.wait()
        if reader.is_alive():
            reader.join(_GRACE_SECONDS)  # for the last of the output
        self._running = None

    def _keep(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := stream.read(65_536):
                # Blanked before it is cut, since half a secret cannot be recognised.
                self._output = self._blank(self._output + chunk)[-_OUTPUT_KEPT:]


def _has_ended(child: subprocess.Popen[bytes]) -> bool:
    """Whether the child and every other process of its group have ended."""
    return child.poll() is not None and not _signal(child, 0)


def _signal(child: subprocess.Popen[bytes], number: int) -> bool:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, number)
        return True
    return False
