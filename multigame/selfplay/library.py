"""Go records in place of self-play: a folder of SGF games, replayed a few at a time."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from multigame.errors import UserError, require
from multigame.rules import sgf
from multigame.rules.history import Inputs
from multigame.rules.state import ONGOING, Array
from multigame.rules.task import Task
from multigame.search.search import Evaluator
from multigame.selfplay.actor import Played
from multigame.selfplay.targets import ending_dtype, fill, label, step_dtype

MAX_ACCURACY_POSITIONS = 20_000


def read_games(folder: Path, task: Task, skipped: list[str]) -> Iterator[sgf.MainLine]:
    """Those that can be replayed on the task's board. `skipped` gets why the rest cannot."""
    require(folder.is_dir(), f"records.folder: '{folder}' is not a folder.")
    for path in sorted(folder.rglob("[!.]*.[sS][gG][fF]")):
        try:
            trees = sgf.game_trees(path) if path.is_file() else []
        except UserError as error:
            skipped.append(str(error))
            continue
        for origin, tree in trees:
            try:
                line = sgf.main_line(origin, tree)
                require(
                    line.size == task.game.rows, f"{origin} is on a {line.size}×{line.size} board."
                )
                require(line.length, f"{origin} has no moves.")
                line.replay()
            except UserError as error:
                skipped.append(str(error))
            else:
                yield line


def require_games(folder: Path, task: Task) -> None:
    """Reads only as far as the first game that will do."""
    skipped: list[str] = []
    found = next(read_games(folder, task, skipped), None)
    causes = "".join(f"\n  {cause}" for cause in skipped[:3])
    require(found, f"'{folder}' has no .sgf file with a game for {task.name}.{causes}")


@dataclass
class Library:
    """It holds only the moves, so its memory is a few bytes a position."""

    task: Task
    games: list[sgf.MainLine] = field(default_factory=list)
    held_out: list[sgf.MainLine] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    @staticmethod
    def read(folder: Path, task: Task, held_out_share: float) -> "Library":
        """A game's moves decide whether it is held out, so copies of it fall on one side."""
        library = Library(task)
        for line in read_games(folder, task, library.skipped):
            held_out = zlib.crc32(line.moves.tobytes()) < held_out_share * 2**32
            (library.held_out if held_out else library.games).append(line)
        require(
            library.games, f"'{folder}' has no game to train {task.name} on that is not held out."
        )
        return library

    def draw(self, positions: int, rng: np.random.Generator) -> Played:
        """Whole games, until they have this many positions."""
        lines, total = [], 0
        while total < positions:
            lines.append(self.games[rng.integers(len(self.games))])
            total += lines[-1].length
        endings = np.zeros(len(lines), ending_dtype(self.task))
        endings["game"], endings["length"] = range(len(lines)), [each.length for each in lines]
        endings["outcome"] = [each.outcome for each in lines]
        endings["score"] = np.nan  # A record may stop with dead stones still on the board.
        steps = np.concatenate([self._steps(line, number) for number, line in enumerate(lines)])
        examples = label(steps, endings, td_lambda=1)
        examples["outcome"][np.repeat(endings["outcome"] == ONGOING, endings["length"])] = 0
        return Played(examples, endings, total, 0, 0, 0)

    def _steps(self, line: sgf.MainLine, number: int) -> Array:
        (players, actions), replayed = line.moves.T, line.replay()
        steps = np.zeros(line.length, step_dtype(self.task))
        policies = actions[:, None] == np.arange(self.task.game.actions)
        inputs = self.task.network_inputs(Inputs(replayed.planes, replayed.scalars))
        fill(steps["example"], *inputs, replayed.legal, policies)
        steps["game"], steps["to_play"] = number, players
        return steps

    def accuracy(self, evaluator: Evaluator) -> float:
        """How often the policy's first choice is the move of a held-out game."""
        hits: list[bool] = []
        for line in self.held_out:
            if len(hits) < MAX_ACCURACY_POSITIONS:
                _, planes, scalars, legal = line.replay()
                logits, _ = evaluator(*self.task.network_inputs(Inputs(planes, scalars)))
                hits.extend(np.where(legal, logits, -np.inf).argmax(1) == line.moves[:, 1])
        return float(np.mean(hits))
