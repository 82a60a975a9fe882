"""Players: a network with search, plain MCTS, and random moves."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from multigame.config.schema import SearchConfig
from multigame.rules import draws
from multigame.rules.positions import Positions
from multigame.rules.state import Array
from multigame.rules.task import Task
from multigame.search.search import Evaluator, Search

Mover = Callable[[Positions, Array], Array]
"""From live games and their seeds to an action in each."""

MATCH_ROOT_MOVES = 16
MATCH_C_SCALE = 1.0  # With no target to keep smooth, trusting the search more plays better.


class Player(Protocol):
    def mover(self, games: int) -> Mover:
        """For one thread, and up to this many games at once."""


class RandomPlayer:
    def mover(self, games: int) -> Mover:
        def move(positions: Positions, seeds: Array) -> Array:
            rows = zip(positions.legal(), seeds, positions.history.lengths, strict=True)
            return np.array([draws.choose(legal, seed, length) for legal, seed, length in rows])

        return move


@dataclass
class RolloutPlayer:
    task: Task
    playouts: int

    def mover(self, games: int) -> Mover:
        search = Search(self.task, SearchConfig(simulations=self.playouts), games, rollouts=True)
        return lambda positions, seeds: search(positions, seeds).actions


@dataclass
class NetworkPlayer:
    """Gumbel search without noise. With no simulations it plays the policy's first choice."""

    task: Task
    evaluator: Evaluator
    simulations: int

    def search(self, games: int) -> Search:
        # Halving needs about four simulations per move to tell the moves apart.
        root_moves = min(MATCH_ROOT_MOVES, max(2, self.simulations // 4))
        config = SearchConfig(
            simulations=self.simulations, root_moves=root_moves, c_scale=MATCH_C_SCALE
        )
        return Search(self.task, config, games).use(self.evaluator)

    def mover(self, games: int) -> Mover:
        search = self.search(games)
        return lambda positions, seeds: search(positions, seeds).actions
