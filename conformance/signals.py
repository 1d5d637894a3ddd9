"""SIGTERM and a closed terminal end a run as tidily as Ctrl-C does."""

import signal
import threading
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from types import FrameType


def interrupting() -> AbstractContextManager[None]:
    """The first signal raises KeyboardInterrupt. Later ones would only cut the tidying short."""
    pending = [KeyboardInterrupt]

    def interrupt(_number: int, _frame: FrameType | None) -> None:
        if pending:
            raise pending.pop()

    return _handling(interrupt)


def uninterrupted() -> AbstractContextManager[None]:
    return _handling(lambda _number, _frame: None)


@contextmanager
def postponed() -> Generator[None]:
    """A signal takes effect only when the block ends."""
    came: list[int] = []
    try:
        with _handling(lambda number, _frame: came.append(number)):
            yield
    finally:
        if came:
            signal.raise_signal(came[0])


@contextmanager
def _handling(handler: Callable[[int, FrameType | None], None]) -> Generator[None]:
    with ExitStack() as restore:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            obeys_nohup = number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN
            if threading.current_thread() is threading.main_thread() and not obeys_nohup:
                restore.callback(signal.signal, number, signal.signal(number, handler))
        yield
