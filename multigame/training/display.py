"""What a run shows in the terminal."""

import shlex
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich import box
from rich import progress as rich_progress
from rich.table import Table

from multigame.console import plain_console, say
from multigame.files import write_whole
from multigame.training.folder import RunFolder
from multigame.training.plan import Plan
from multigame.training.progress import Metrics

if TYPE_CHECKING:
    from multigame.selfplay.library import Library

SECONDS_BETWEEN_LINES = 20


class ProgressBar:
    """A bar in a terminal, and a line now and then in a log."""

    def __init__(self, shown: bool) -> None:
        console = plain_console(stderr=True)
        self._live = console.is_interactive or console.is_jupyter
        self._shown = shown
        self._bar = rich_progress.Progress(
            rich_progress.BarColumn(),
            rich_progress.TextColumn("{task.description}", markup=False),
            console=console,
            disable=not (shown and self._live),
            refresh_per_second=2,
        )
        self._task = self._bar.add_task("playing the first games", total=1)

    def start(self, fraction: float) -> None:
        self._first_fraction = fraction
        self._started = self._last_line = time.monotonic()
        self._bar.update(self._task, completed=fraction)
        self._bar.start()

    def update(self, fraction: float, row: Metrics) -> None:
        now, gained = time.monotonic(), fraction - self._first_fraction
        left = round((now - self._started) * (1 - fraction) / gained) if gained else 0
        text = f"{fraction:4.0%}  {left // 60}:{left % 60:02} left  {row['positions']:,} positions"
        self._bar.update(self._task, completed=fraction, description=text)
        if self._shown and not self._live and now - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = now
            say(text)

    def stop(self) -> None:
        if not self._bar.disable:
            self._bar.stop()


def list_parts(parts: Iterable[str]) -> str:
    """`stem.planes.a`, `stem.planes.b` as `stem.planes.{a,b}`."""
    by_parent: dict[str, list[str]] = {}
    for part in parts:
        parent, _, name = part.rpartition(".")
        by_parent.setdefault(parent, []).append(name)
    listed = (
        f"{parent}.{{{','.join(names)}}}" if len(names) > 1 else f"{parent}.{names[0]}"
        for parent, names in by_parent.items()
    )
    return "  ".join(listed) or "nothing"


def show_library(library: "Library", folder: RunFolder) -> None:
    name, skipped = library.task.name, library.skipped
    counts = f"{len(library.games):,} games to train on, {len(library.held_out):,} held out"
    say(f"Records for {name}: {counts}, {len(skipped):,} skipped.")
    if skipped:
        path = folder.path / f"skipped_{name}.txt"
        write_whole(path, "".join(f"{cause}\n" for cause in skipped).encode(errors="replace"))
        say("\n".join(f"  {cause}" for cause in [*skipped[:3], f"All the causes are in {path}."]))


def show_results(plan: Plan, folder: RunFolder) -> None:
    rows = folder.metrics()
    if not rows:
        say("No game finished within the budget, so the weights are untrained. Raise the budget.")
        return
    latest = {key: value for row in rows for key, value in row.items()}
    columns = {
        "positions": ("positions", ","),
        "game\nlength": ("game_length", ".0f"),
        "Black\nwins": ("black_wins", ".0%"),
        "policy\nloss": ("policy_loss", ".3f"),
        "value\nloss": ("value_loss", ".3f"),
        "strength": ("strength", ".2f"),
    }
    extras = {"mistakes": "mistake_rate", "move\naccuracy": "move_accuracy"}
    columns |= {
        h: (key, ".1%") for h, key in extras.items() if any(k.endswith(key) for k in latest)
    }
    title = f"{latest['positions']:,} positions in {latest['seconds']:.0f} s ({latest['backend']})"
    caption = "strength: the mean score against fixed opponents"
    table = Table(title=title, caption=caption, box=box.SIMPLE_HEAD, collapse_padding=True)
    table.add_column("task", overflow="fold")
    for heading in columns:
        table.add_column(heading, justify="right")
    for task in plan.trained + plan.rated:
        cells = ((latest.get(f"{task.name}/{key}"), form) for key, form in columns.values())
        table.add_row(task.name, *("" if v is None else format(v, form) for v, form in cells))
    console = plain_console()
    console.print(table)
    console.print(_next_commands(plan, folder), soft_wrap=True)


def _next_commands(plan: Plan, folder: RunFolder) -> str:
    run, known = shlex.quote(str(folder)), {head.game for head in plan.card.heads.values()}
    new_task = "breakthrough6" if "hex" in known else "hex7"
    source, budget = shlex.quote(f"source={folder}"), plan.config.budget
    longer = [
        f"budget.{key}={2 * value:.15g}"
        for key, value in (("positions", budget.positions), ("minutes", budget.minutes))
        if value
    ]
    return (
        "Next, try:\n"
        f"  multigame match {run} rollout:200 --task {plan.targets[0].name} --games 100\n"
        f"  multigame finetune {source} tasks={new_task} budget.minutes=1\n"
        f"  multigame resume {run} {' '.join(longer)}"
    )
