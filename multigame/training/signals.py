"""SIGTERM and Ctrl-C only set a flag, so that a run can stop where a checkpoint is valid."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class StopFlag:
    def __init__(self) -> None:
        self.signal = 0

    def listen(self) -> None:
        if threading.current_thread() is threading.main_thread():
            for number in STOP_SIGNALS:
                signal.signal(number, self._set)

    def _set(self, number: int, frame: object) -> None:
        self.signal = number


@contextmanager
def handlers_restored() -> Iterator[None]:
    """Lightning, torch's launcher and `StopFlag` all replace the handlers, and leave them so."""
    before = {number: signal.getsignal(number) for number in signal.valid_signals()}
    try:
        yield
    finally:
        for number, handler in before.items():
            if handler is not None and signal.getsignal(number) is not handler:
                signal.signal(number, handler)
