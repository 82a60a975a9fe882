"""The latest positions of one task's finished games, and batches drawn from them."""

from typing import NamedTuple

import numpy as np

from multigame.rules.state import Array
from multigame.rules.task import Task
from multigame.selfplay.records import record_dtype


class Examples(NamedTuple):
    planes: Array  # bool [batch, planes, rows, columns]
    scalars: Array  # float32 [batch, scalars]
    legal: Array  # bool [batch, actions]
    policy: Array  # float16 [batch, actions]
    outcome: Array  # float16 [batch, 3]
    ownership: Array  # int8 [batch, cells], or [batch, 0] if the game has none
    score: Array  # float16 [batch]


class Pool:
    """A ring of records. Batches come from a window that widens as the run goes on."""

    def __init__(self, task: Task, min_window: int, max_window: int, growth: float) -> None:
        self.task = task
        self.total = 0
        """Records ever added."""
        self._min_window, self._growth = min_window, growth
        self._ring = np.zeros(max_window, record_dtype(task))

    @property
    def window(self) -> int:
        return min(self.total, len(self._ring), self._min_window + int(self._growth * self.total))

    def add(self, records: Array) -> None:
        self.total += len(records)
        self._put_latest(records)

    def latest(self) -> Array:
        """The window's records, oldest first."""
        return self._ring[self._places(self.window)]

    def restore(self, latest: Array, total: int) -> None:
        self.total = total
        self._put_latest(latest)

    def _put_latest(self, records: Array) -> None:
        kept = records[-len(self._ring) :]
        self._ring[self._places(len(kept))] = kept

    def _places(self, count: int) -> Array:
        return np.arange(self.total - count, self.total) % len(self._ring)

    def draw(self, count: int, rng: np.random.Generator) -> Examples:
        """Positions from the window, each turned by a random symmetry."""
        game, planes = self.task.game, len(self.task.planes)
        ages = rng.integers(self.window, size=count)
        records = self._ring[(self.total - 1 - ages) % len(self._ring)]
        cell_orders, action_orders = self.task.symmetries
        turns = rng.integers(len(cell_orders), size=count)
        rows, cells, actions = np.arange(count)[:, None], cell_orders[turns], action_orders[turns]
        bits = np.unpackbits(records["planes"], axis=1, count=planes * game.cells).view(bool)
        # This indexing leaves the planes last in memory, as the network wants them.
        turned = bits.reshape(count, planes, game.cells)[rows, :, cells]
        return Examples(
            planes=turned.reshape(count, game.rows, game.columns, planes).transpose(0, 3, 1, 2),
            scalars=records["scalars"].copy(),
            legal=np.unpackbits(records["legal"], axis=1).view(bool)[rows, actions],
            policy=records["policy"][rows, actions],
            outcome=records["outcome"].copy(),
            ownership=records["ownership"][rows, cells[:, : records["ownership"].shape[1]]],
            score=records["score"].copy(),
        )
