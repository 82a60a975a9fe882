"""`list`: what there is to choose from, the user's own files included."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterable

from rich.table import Table

from multigame.config.files import (
    experiment_files,
    group_files,
    read_task,
    read_yaml,
    summary,
    task_files,
)
from multigame.console import plain_console
from multigame.errors import UserError
from multigame.rules.registry import game_class, game_names
from multigame.rules.task import Task


def show_all(_: object) -> None:
    users: dict[str, list[str]] = defaultdict(list)

    def game(name: str) -> str:
        cls = game_class(name)
        for plane in ("legal", *cls.planes, *cls.tactical_planes, *cls.scalars):
            users[plane].append(name)
        return (inspect.getdoc(cls) or "").partition("\n")[0]

    def size(name: str) -> str:
        path = sizes[name]
        return "{channels} channels × {blocks} blocks. ".format(**read_yaml(path)) + summary(path)

    tasks, experiments = task_files(), experiment_files()
    sizes, presets = group_files("model"), group_files("transfer")
    _show("Games", game_names(), game)
    _show("Tasks (tasks=NAME)", tasks, lambda n: Task.build(n, read_task(tasks[n])).description)
    _show("Planes, and the games that share them", users, lambda name: ", ".join(users[name]))
    _show("Experiments (experiment=NAME)", experiments, lambda name: summary(experiments[name]))
    _show(
        "Model sizes (model=NAME)",
        sorted(sizes, key=lambda n: read_yaml(sizes[n])["channels"]),
        size,
    )
    _show("Transfer presets (transfer=NAME)", presets, lambda name: summary(presets[name]))


def _show(title: str, names: Iterable[str], describe: Callable[[str], str]) -> None:
    table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for name in names:
        try:
            table.add_row(name, describe(name))
        except UserError as error:
            table.add_row(name, f"Cannot be used. {error}")
    console = plain_console()
    console.print(title, style="bold")
    console.print(table)
    console.print()
