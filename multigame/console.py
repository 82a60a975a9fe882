"""Talking to the user. Progress goes to standard error, and results to standard output."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from numba.core import event
from rich.console import Console
from rich.progress import Progress


def plain_console(stderr: bool = False) -> Console:
    """Prints users' names and paths as they are."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def say(text: str) -> None:
    plain_console(stderr=True).print(text, soft_wrap=True)


@contextmanager
def counting(total: int) -> Iterator[Callable[[str], None]]:
    """A function to call with each finished step's name: a bar in a terminal, lines in a log."""
    console = plain_console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_interactive) as bar:
        steps = bar.add_task("", total=total)

        def advance(name: str) -> None:
            bar.advance(steps)
            if bar.disable:
                say(f"{f'{bar.tasks[0].completed}/{total}':>7}  {name}")

        yield advance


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
