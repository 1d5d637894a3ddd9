"""SIGTERM and a closed terminal end a run as tidily as Ctrl-C does."""

import signal
import threading
from collections.abc import Generator
from contextlib import ExitStack, contextmanager


@contextmanager
def interrupting() -> Generator[None]:
    with ExitStack() as restore:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            obeys_nohup = number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN
            if threading.current_thread() is threading.main_thread() and not obeys_nohup:
                restore.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        yield
