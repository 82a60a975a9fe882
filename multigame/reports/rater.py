"""Matches between weights files, each played once and then kept."""

import hashlib
import json
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from multigame.config.study import RatingConfig
from multigame.evaluation.match import Pairing, play_matches
from multigame.evaluation.model import Model
from multigame.model.threads import Threads
from multigame.reports.trials import rules_key
from multigame.rules.state import Array
from multigame.rules.task import Task
from multigame.search.tree import Tree

GAMES_FILE = "games.jsonl"
TREE_BYTES_PER_PLAYER = 2**24


def points_of(results: Array) -> Array:
    """From wins, draws and losses on the last axis."""
    return results @ np.array([1, 0.5, 0])


def score_of(results: Array) -> float:
    """Over all of the games in `results`."""
    return float(points_of(results).sum() / results.sum())


def weights_digest(path: Path) -> str:
    """Of the tensors alone, so that arms that start from the same weights share their games."""
    digest = hashlib.sha256()
    for name, tensor in sorted(load_file(path).items()):
        digest.update(name.encode() + tensor.tobytes())
    return digest.hexdigest()[:16]


class Rater:
    def __init__(self, folder: Path, config: RatingConfig, threads: Threads) -> None:
        self.config, self.threads = config, threads
        self.games_played = 0
        self._file = folder / GAMES_FILE
        self._digest = cache(weights_digest)
        self._terms = (
            f"{config.games} games {config.simulations} simulations {version('multigame')}"
        )
        self._results: dict[str, list[int]] = {}
        for line in self._file.read_bytes().splitlines() if self._file.exists() else ():
            if line.endswith(b"]}"):  # Any other line was cut off, and its match is played again.
                self._results |= json.loads(line)

    def results(self, task: Task, pairs: Sequence[tuple[Path, Path]]) -> Array:
        """[pairs, 3]: the first player's wins, draws and losses.

        The second player sets the openings, so everyone meets it on the same ones.
        """
        start = f"{rules_key(task)} {self._terms}"
        keys = [f"{start} {self._digest(a)} {self._digest(b)}" for a, b in pairs]
        due = {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in self._results}
        if due:
            played = dict(zip(due, self._play(task, list(due.values())), strict=True))
            self._results |= played
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with self._file.open("a") as file:
                file.write("".join(f"\n{json.dumps({key: each})}" for key, each in played.items()))
        return np.array([self._results[key] for key in keys]).reshape(-1, 3)

    def points(self, task: Task, pairs: Sequence[tuple[Path, Path]]) -> Array:
        return points_of(self.results(task, pairs))

    def _play(self, task: Task, pairs: list[tuple[Path, Path]]) -> list[list[int]]:
        paths = list(dict.fromkeys(path for pair in pairs for path in pair))
        games, simulations = self.config.games, self.config.simulations
        players = [Model(path).player(task, simulations) for path in paths]
        pairings = [
            Pairing(paths.index(a), paths.index(b), int(self._digest(b), 16)) for a, b in pairs
        ]
        at_once = max(1, TREE_BYTES_PER_PLAYER // Tree.bytes_needed(task.game, simulations))
        results = play_matches(players, pairings, task.game, games, self.threads, at_once)
        self.games_played += games * len(pairs)
        return [[each.wins, each.draws, each.losses] for each in results]
