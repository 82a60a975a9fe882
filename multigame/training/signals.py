"""SIGTERM and Ctrl-C only set a flag, so that a run can stop where a checkpoint is valid."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ParamSpec, TypeVar

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)

P = ParamSpec("P")
T = TypeVar("T")


class Stopped(SystemExit):
    """A signal has stopped a run, which has been saved."""

    def __init__(self, number: int) -> None:
        super().__init__(128 + number)
        self.signal = number


class Interrupted(Exception):
    """Abandons a search once the flag is set."""


def on_stop_signals(handler: Callable[[int], object]) -> None:
    if threading.current_thread() is threading.main_thread():
        for number in STOP_SIGNALS:
            signal.signal(number, lambda number, frame: handler(number))


class StopFlag:
    def __init__(self) -> None:
        self.signal = 0

    def listen(self) -> None:
        on_stop_signals(lambda number: setattr(self, "signal", number))

    def guard(self, function: Callable[P, T]) -> Callable[P, T]:
        """For an evaluator: one move of a long search can take minutes."""

        def guarded(*arguments: P.args, **keywords: P.kwargs) -> T:
            if self.signal:
                raise Interrupted
            return function(*arguments, **keywords)

        return guarded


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


@contextmanager
def saving_before_requeue() -> Iterator[None]:
    """submitit answers SIGUSR2 by requeueing the job at once. Here the run is saved first."""
    requeue, warnings = signal.getsignal(signal.SIGUSR2), []
    if not getattr(requeue, "__module__", "").startswith("submitit"):
        yield
        return

    def stop(number: int, frame: object) -> None:
        warnings.append(number)
        signal.raise_signal(signal.SIGTERM)

    with handlers_restored():
        signal.signal(signal.SIGUSR2, stop)
        yield
    if warnings:
        signal.raise_signal(signal.SIGUSR2)
