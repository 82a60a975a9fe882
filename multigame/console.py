"""Talking to the user. Progress goes to standard error, and results to standard output."""

from contextlib import AbstractContextManager

from numba.core import event
from rich.console import Console


def plain_console(stderr: bool = False) -> Console:
    """Prints users' names and paths as they are."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def say(text: str) -> None:
    plain_console(stderr=True).print(text, soft_wrap=True)


class _CompileNotice(event.Listener):
    def __init__(self, due: bool) -> None:
        self.due = due

    def on_start(self, _: object) -> None:
        if self.due:
            self.due = False
            say("Compiling the rules and the search. Later runs will not need to.")

    def on_end(self, _: object) -> None:
        pass


def compile_notice(shown: bool = True) -> AbstractContextManager[object]:
    """Say so, once, if numba has to compile."""
    return event.install_listener("numba:compile", _CompileNotice(shown))
