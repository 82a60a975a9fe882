"""The latest positions of one task's finished games, and batches drawn from them."""

from typing import NamedTuple

import numpy as np

from multigame.rules.jit import kernel
from multigame.rules.state import Array
from multigame.rules.task import Task
from multigame.selfplay.targets import example_dtype


class Examples(NamedTuple):
    planes: Array  # bool [batch, planes, rows, columns]
    scalars: Array  # float32 [batch, scalars]
    legal: Array  # bool [batch, actions]
    policy: Array  # float16 [batch, actions]
    outcome: Array  # float16 [batch, 3]
    ownership: Array  # int8 [batch, cells], or [batch, 0] if the game has none
    score: Array  # float16 [batch]


@kernel
def _permute(values: Array, orders: Array, turns: Array) -> Array:
    """Each row in the order that its turn picks."""
    turned = np.empty_like(values)
    for row in range(len(values)):
        order = orders[turns[row]]
        for place in range(values.shape[1]):
            turned[row, place] = values[row, np.uint32(order[place])]
    return turned


@kernel
def _unpack(packed: Array, orders: Array, turns: Array) -> Array:
    """`_permute` for rows of bits."""
    turned = np.empty((len(packed), orders.shape[1]), np.bool_)
    for row in range(len(packed)):
        order = orders[turns[row]]
        for place in range(len(order)):
            turned[row, place] = packed[row, np.uint32(order[place] >> 3)] & (
                128 >> (order[place] & 7)
            )
    return turned


class Pool:
    """A ring of examples. Batches come from a window that widens as the run goes on."""

    def __init__(self, task: Task, min_window: int, max_window: int, growth: float) -> None:
        self.task = task
        self.total = 0
        """Examples ever added."""
        self._min_window, self._growth = min_window, growth
        self._ring = np.zeros(max_window, example_dtype(task))
        cell_orders, starts = task.symmetries[0], task.game.cells * np.arange(len(task.planes))
        self._bit_orders = (cell_orders[:, :, None] + starts).reshape(len(cell_orders), -1)

    @property
    def window(self) -> int:
        return min(self.total, len(self._ring), self._min_window + int(self._growth * self.total))

    def add(self, examples: Array) -> None:
        self.total += len(examples)
        self._put_latest(examples)

    def latest(self) -> Array:
        """The window's examples, oldest first."""
        return self._ring[self._places(self.window)]

    def restore(self, latest: Array, total: int) -> None:
        self.total = total
        self._put_latest(latest)

    def _put_latest(self, examples: Array) -> None:
        kept = examples[-len(self._ring) :]
        self._ring[self._places(len(kept))] = kept

    def _places(self, count: int) -> Array:
        return np.arange(self.total - count, self.total) % len(self._ring)

    def draw(self, count: int, rng: np.random.Generator) -> Examples:
        """Positions from the window, each turned by a random symmetry."""
        game, planes = self.task.game, len(self.task.planes)
        ages = rng.integers(self.window, size=count)
        examples = self._ring.take((self.total - 1 - ages) % len(self._ring))
        cell_orders, action_orders = self.task.symmetries
        turns = rng.integers(len(cell_orders), size=count)
        bits, mask, policy, ownership = (
            np.ascontiguousarray(examples[name])
            for name in ("planes", "legal", "policy", "ownership")
        )
        # With the planes last in memory, as the network wants them.
        turned = _unpack(bits, self._bit_orders, turns).reshape(
            count, game.rows, game.columns, planes
        )
        return Examples(
            planes=turned.transpose(0, 3, 1, 2),
            scalars=examples["scalars"].copy(),
            legal=_unpack(mask, action_orders, turns),
            policy=_permute(policy.view(np.int16), action_orders, turns).view(np.float16),
            outcome=examples["outcome"].copy(),
            ownership=_permute(ownership, cell_orders, turns),
            score=examples["score"].copy(),
        )
