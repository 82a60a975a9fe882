"""Players: a network with search, plain MCTS, and random moves."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from multigame.config.schema import SearchConfig
from multigame.rules import draws
from multigame.rules.positions import Positions
from multigame.rules.state import Array
from multigame.rules.task import Task
from multigame.search.search import Evaluator, Search
from multigame.search.tree import Tree
from multigame.search.turning import with_symmetries

Mover = Callable[[Positions, Array], Array]
"""From live games and their seeds to an action in each, or RESIGN."""

RESIGN = -1

MAX_TREE_BYTES = 2**28  # Per player and thread, unless one tree needs more.
MATCH_ROOT_MOVES = 16
# σ's scale is 1 up to this many simulations, and falls beyond. σ itself grows with the visits, so
# at a fixed scale a long search would only ever deepen the lines that it already likes.
FULL_SCALE_SIMULATIONS = 64


class Player(ABC):
    games_at_once = 64
    """The most that one thread should give it."""

    @abstractmethod
    def mover(self, games: int) -> Mover:
        """For one thread, and up to this many games at once."""

    def close(self) -> None:  # noqa: B027 - most players hold nothing
        """Release whatever it holds outside this process."""


def _games_that_fit(task: Task, simulations: int) -> int:
    tree_bytes = Tree.bytes_needed(task.game, simulations)
    return max(1, min(Player.games_at_once, MAX_TREE_BYTES // tree_bytes))


class RandomPlayer(Player):
    def mover(self, games: int) -> Mover:
        def move(positions: Positions, seeds: Array) -> Array:
            rows = zip(positions.legal(), seeds, positions.history.lengths, strict=True)
            return np.array([draws.choose(legal, seed, length) for legal, seed, length in rows])

        return move


@dataclass
class RolloutPlayer(Player):
    task: Task
    playouts: int

    def __post_init__(self) -> None:
        self.games_at_once = _games_that_fit(self.task, self.playouts)

    def mover(self, games: int) -> Mover:
        search = Search(self.task, SearchConfig(simulations=self.playouts), games, rollouts=True)
        return lambda positions, seeds: search(positions, seeds).actions


@dataclass
class NetworkPlayer(Player):
    """Gumbel search without noise. With no simulations it plays the policy's first choice."""

    task: Task
    evaluator: Evaluator
    simulations: int

    def __post_init__(self) -> None:
        self.games_at_once = _games_that_fit(self.task, self.simulations)

    def search(self, games: int) -> Search:
        # Halving needs about four simulations per move to tell the moves apart.
        root_moves = min(MATCH_ROOT_MOVES, max(2, self.simulations // 4))
        c_scale = FULL_SCALE_SIMULATIONS / max(FULL_SCALE_SIMULATIONS, self.simulations)
        config = SearchConfig(simulations=self.simulations, root_moves=root_moves, c_scale=c_scale)
        return Search(self.task, config, games).use(
            with_symmetries(self.evaluator, self.task) if self.simulations else self.evaluator
        )

    def mover(self, games: int) -> Mover:
        search = self.search(games)
        return lambda positions, seeds: search(positions, seeds).actions
