"""Strength during a run: the score against a ladder of fixed opponents."""

import numpy as np

from multigame.evaluation.match import Pairing, play_games, play_matches
from multigame.evaluation.players import Player, RandomPlayer, RolloutPlayer
from multigame.model.threads import Threads
from multigame.rules.positions import Positions
from multigame.rules.task import Task

RUNG_PLAYOUTS = (16, 128, 1024)
MAX_RUNG_COST = 60e6  # playouts × (moves in a random game)² × cells: about 0.1 s a game
LADDER_SEED = 0


def rungs(task: Task) -> dict[str, Player]:
    """Random moves, then plain MCTS with as many playouts as are cheap in this task."""
    games = 16
    positions, seats = Positions.start(task.game, games), np.zeros((games, 2), int)
    play_games([RandomPlayer()], seats, positions, np.arange(games, dtype=np.uint64))
    cost = positions.history.lengths.mean() ** 2 * task.game.cells
    affordable = [playouts for playouts in RUNG_PLAYOUTS if playouts * cost <= MAX_RUNG_COST]
    return {"random": RandomPlayer(), **{f"rollout{n}": RolloutPlayer(task, n) for n in affordable}}


def climb(player: Player, task: Task, games: int, threads: Threads) -> dict[str, float]:
    """The score against each rung, as `vs_RUNG`, and their mean, as `strength`."""
    ladder = rungs(task)
    pairings = [Pairing(0, rung + 1, LADDER_SEED) for rung in range(len(ladder))]
    results = play_matches([player, *ladder.values()], pairings, task.game, games, threads)
    scores = {f"vs_{name}": result.score for name, result in zip(ladder, results, strict=True)}
    return {"strength": sum(scores.values()) / len(scores), **scores}
