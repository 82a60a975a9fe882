"""Scoring a player on positions whose best moves are known: a CSV of `set,moves,best`."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from multigame.config.files import read_task, task_files
from multigame.errors import UserError, require
from multigame.evaluation.match import wilson_interval
from multigame.evaluation.players import Player
from multigame.files import find_content, read_text
from multigame.rules.game import Game
from multigame.rules.positions import Positions
from multigame.rules.state import ONGOING
from multigame.rules.table import Table, find_move
from multigame.rules.task import Task

if TYPE_CHECKING:
    from multigame.model.threads import Threads

COLUMNS = ("set", "moves", "best")


class Solved(NamedTuple):
    set: str
    moves: tuple[int, ...]
    best: frozenset[int]


@dataclass(frozen=True)
class ScoreResult:
    mistake_rate: float
    """The mean over the sets."""
    sets: dict[str, float]
    """Each set's share of positions in which the move was not among the best."""
    positions: dict[str, int]
    interval: tuple[float, float]
    """Wilson's at 95%, for a sample as precise as this mean is."""


def default_file(task: Task) -> Path | None:
    """`positions/TASK.csv`, ours or the user's, unless the task's rules have been overridden."""
    path, own = find_content("positions", ".csv").get(task.name), task_files().get(task.name)
    if path and own and Task.build(task.name, read_task(own)).description != task.description:
        return None
    return path


def read_solved(path: Path, game: Game, most_per_set: float = math.inf) -> list[Solved]:
    solved, counts, spellings = [], Counter[str](), dict[str, str]()
    table, moves_after = Table(game), dict[tuple[int, ...], dict[str, int]]()
    for line, (name, moves, best) in _rows(path):
        name = spellings.setdefault(name.casefold().rstrip("."), name)
        counts[name] += 1
        try:
            require(name and best, f"'{'best' if name else 'set'}' is empty.")
            require(name.isprintable(), f"The set {name!r} has a character that cannot be seen.")
            if counts[name] <= most_per_set:
                solved.append(Solved(name, *_play(table, moves, best, moves_after)))
        except UserError as error:
            raise UserError(f"{path}, line {line}: {error}") from None
    require(solved, f"{path} has no positions.")
    return solved


def _play(
    table: Table, moves: str, best: str, known: dict[tuple[int, ...], dict[str, int]]
) -> tuple[tuple[int, ...], frozenset[int]]:
    def find(name: str) -> int:
        if (line := table.actions) not in known:
            known[line] = table.legal_moves()
        return find_move(name, known[line])

    table.states.clear()
    table.put(table.game.initial())
    for name in _names(moves):
        require(table.play(find(name)) == ONGOING, f"The game is over after '{name}'.")
    return table.actions, frozenset(map(find, _names(best)))


def _names(text: str) -> list[str]:
    """A spreadsheet may have taken a lone move such as 4 for the number 4.0."""
    return re.findall(r"[^\s,;]+", re.sub(r"^(\d+)[.,]0+$", r"\1", text))


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Line numbers and COLUMNS. The header, the first row with them, sets the separator."""
    text = unicodedata.normalize("NFKC", read_text(path))
    for separator in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True
        )
        rows = ([cell.strip() for cell in row] for row in reader)
        try:
            headers = ([cell.casefold() for cell in row] for row in rows)
            header = next((each for each in headers if set(COLUMNS) <= set(each)), None)
            if header is None:
                continue
            for name in COLUMNS:
                require(header.count(name) == 1, f"{path} has two columns named '{name}'.")
            for row in rows:
                if any(row) and [cell.casefold() for cell in row] != header:
                    where, cells = f"{path}, line {reader.line_num}", row + [""] * len(header)
                    unnamed = [c for i, c in enumerate(row) if c and not any(header[i : i + 1])]
                    require(
                        not unnamed or not all(header),
                        f"{where}: there are more cells than columns. Put spaces between moves.",
                    )
                    yield reader.line_num, [cells[header.index(name)] for name in COLUMNS]
            return
        except csv.Error as error:
            raise UserError(f"{path}, line {reader.line_num}: {error}.") from None
    raise UserError(f"{path} has no header row with the columns {', '.join(COLUMNS)}.")


def score(player: Player, game: Game, solved: Sequence[Solved], threads: "Threads") -> ScoreResult:
    def mistakes(numbers: Sequence[int]) -> list[bool]:
        positions = Positions.after(game, [solved[number].moves for number in numbers])
        actions = player.mover(len(numbers))(positions, np.array(numbers, np.uint64)).tolist()
        return [a not in solved[number].best for a, number in zip(actions, numbers, strict=True)]

    size, everything = player.games_at_once, range(len(solved))
    parts = threads.map(mistakes, [everything[at : at + size] for at in everything[::size]])
    wrong = [mistake for part in parts for mistake in part]
    counts = Counter(each.set for each in solved)
    missed = Counter(each.set for each, mistake in zip(solved, wrong, strict=True) if mistake)
    rates = {name: missed[name] / count for name, count in counts.items()}
    mean, worth = (
        np.mean(list(rates.values())),
        len(counts) ** 2 / sum(1 / n for n in counts.values()),
    )
    return ScoreResult(float(mean), rates, dict(counts), wilson_interval(float(mean), round(worth)))
