"""The application's command."""

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack, suppress

from ...reports.files import BadInput
from ..signals import postponed

_GRACE_SECONDS = 3


def run_command(command: Sequence[str], url: str) -> int:
    """Its exit status. Whatever it has started ends with it, also on KeyboardInterrupt."""
    with ExitStack() as exits:
        with postponed():  # or a Ctrl-C during its start would leave it running
            exits.callback(_end, child := _start(command, url))
        return child.wait()


def _start(command: Sequence[str], url: str) -> subprocess.Popen[bytes]:
    try:
        # A session of its own makes a process group to end.
        return subprocess.Popen(command, env=os.environ | {"AWS_ENDPOINT_URL_DYNAMODB": url}, start_new_session=True)
    except OSError as error:
        raise BadInput(f"cannot run the command {command[0]!r}: {error.strerror}") from None


def _end(child: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
        os.killpg(child.pid, signal.SIGINT)
        child.wait(_GRACE_SECONDS)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()
