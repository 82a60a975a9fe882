"""Strength during a run: the score against a ladder of fixed opponents."""

from concurrent.futures import Executor

import numpy as np

from multigame.evaluation.match import play_games, play_match
from multigame.evaluation.players import Player, RandomPlayer, RolloutPlayer
from multigame.rules.positions import Positions
from multigame.rules.task import Task

RUNG_PLAYOUTS = (16, 128, 1024)
MAX_RUNG_COST = 60e6  # playouts × (moves in a random game)² × cells: about 0.1 s a game
LADDER_SEED = 0


def rungs(task: Task) -> dict[str, Player]:
    """Random moves, then plain MCTS with as many playouts as are cheap in this task."""
    games, random = 16, RandomPlayer()
    positions = Positions.start(task.game, games)
    play_games(random, random, positions, np.ones(games), np.arange(games, dtype=np.uint64))
    cost = positions.history.lengths.mean() ** 2 * task.game.cells
    affordable = [playouts for playouts in RUNG_PLAYOUTS if playouts * cost <= MAX_RUNG_COST]
    return {"random": random} | {f"rollout{n}": RolloutPlayer(task, n) for n in affordable}


def climb(
    player: Player, task: Task, games: int, threads: Executor, parts: int
) -> dict[str, float]:
    """The score against each rung, as `vs_RUNG`, and their mean, as `strength`."""
    scores = {
        f"vs_{name}": play_match(player, rung, task.game, games, LADDER_SEED, threads, parts).score
        for name, rung in rungs(task).items()
    }
    return {"strength": sum(scores.values()) / len(scores), **scores}
