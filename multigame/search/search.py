"""Searching many games in step, with their leaves evaluated in one batch."""

from collections.abc import Callable

import numpy as np

from multigame.config.schema import SearchConfig
from multigame.errors import UserError
from multigame.rules.history import Inputs, Scratch
from multigame.rules.positions import Positions
from multigame.rules.state import Array
from multigame.rules.task import Task
from multigame.search.cache import Cache
from multigame.search.decide import Decisions, decide
from multigame.search.settings import Settings
from multigame.search.simulate import LEAF, Batch, Workspace, advance
from multigame.search.tree import ROOT, Tree

Evaluator = Callable[[Array, Array], tuple[Array, Array]]
"""From planes [batch, planes, rows, columns] and scalars [batch, scalars], to policy logits
[batch, actions] and values to the mover [batch]."""

CACHE_BYTES_PER_NODE = 2**13
MAX_CACHE_BYTES = 2**26


class Search:
    """The trees and the cache for up to `games` games of one task, for use by one thread.

    With `rollouts` it is plain MCTS, and needs no evaluator. `explore` adds self-play's noise.
    """

    def __init__(
        self,
        task: Task,
        config: SearchConfig,
        games: int,
        *,
        explore: bool = False,
        rollouts: bool = False,
    ) -> None:
        game = task.game
        self.task = task
        self.settings = Settings.of(config, game, explore, rollouts)
        self.simulations = self.evaluations = 0  # So far, counting those of the roots.
        self._evaluator: Evaluator | None = None
        rows = games * self.settings.pending_leaves
        batch = Batch(
            np.zeros(rows, LEAF),
            Inputs.zeros(game, rows),
            np.zeros((rows, game.actions), np.float32),
            np.zeros(rows, np.float32),
        )
        nodes = config.simulations + 1
        cache_bytes = 0 if rollouts else min(MAX_CACHE_BYTES, games * nodes * CACHE_BYTES_PER_NODE)
        trees = Tree.zeros(game, games, nodes)
        self.work = Workspace(trees, batch, Cache.empty(game, cache_bytes), Scratch.of(game))

    def use(self, evaluator: Evaluator) -> "Search":
        """Evaluate leaves with this from now on, and forget what the last one said."""
        self._evaluator = evaluator
        self.work.cache.keys[:] = 0
        return self

    def __call__(self, positions: Positions, seeds: Array | None = None) -> Decisions:
        """Search live games. Each has a uint64 seed, which is mixed with its move number.

        Only noise and rollouts use it.
        """
        games, work = len(positions), self.work
        seeds = np.zeros(games, np.uint64) if seeds is None else seeds
        if not len(seeds) == games <= len(work.trees.nodes):
            raise ValueError(f"{games} games, {len(seeds)} seeds, {len(work.trees.nodes)} trees")
        kernels, history, rows = self.task.game.kernels, positions.history, 0
        while rows := advance(kernels, work, history, seeds, self.settings, rows):
            self._evaluate(rows)
        self.simulations += int(work.trees.nodes["visits"][:games, ROOT].sum())
        decisions = Decisions.zeros(games, self.task.game.actions)
        decide(work.trees, history, seeds, self.settings, decisions)
        return decisions

    def _evaluate(self, rows: int) -> None:
        assert self._evaluator is not None, "call use() first"
        batch = self.work.batch
        logits, values = self._evaluator(*self.task.network_inputs(batch.inputs, rows))
        if not (np.isfinite(values).all() and np.isfinite(logits).all()):
            raise UserError(f"The network's outputs for {self.task.name} are not finite.")
        batch.logits[:rows], batch.values[:rows] = logits, values
        self.evaluations += rows
