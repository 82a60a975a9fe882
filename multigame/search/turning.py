"""Showing the network each position under a symmetry of its own.

Neighbouring positions then err independently, and a search averages their errors away. The symmetry
follows from the position, so the result does not depend on what else is in the batch.
"""

import numpy as np

from multigame.rules import draws
from multigame.rules.jit import core_kernel
from multigame.rules.state import Array
from multigame.rules.task import Task
from multigame.search.search import Evaluator


@core_kernel
def _turn(planes: Array, orders: Array, turned: Array, turns: Array) -> None:
    for row in range(len(planes)):
        bits, checksum = planes[row].reshape(-1), np.uint32(0)
        for index in range(len(bits)):
            checksum += np.uint32(bits[index]) * np.uint32(index * index + 1)
        turns[row] = draws.uniform(np.uint64(checksum), 0) * len(orders)
        order, target = orders[turns[row]], turned[row].reshape(-1)
        for index in range(len(order)):
            target[index] = bits[order[index]]


@core_kernel
def _turn_back(logits: Array, orders: Array, turns: Array, upright: Array) -> None:
    for row in range(len(logits)):
        order = orders[turns[row]]
        for action in range(len(order)):
            upright[row, order[action]] = logits[row, action]


def with_symmetries(evaluator: Evaluator, task: Task) -> Evaluator:
    cell_orders, action_orders = (each.astype(np.uint32) for each in task.symmetries)
    starts = task.game.cells * np.arange(len(task.planes), dtype=np.uint32)
    bit_orders = (starts[:, None] + cell_orders[:, None]).reshape(len(cell_orders), -1)

    def evaluate(planes: Array, scalars: Array) -> tuple[Array, Array]:
        turned, turns = np.empty(planes.shape, bool), np.empty(len(planes), np.int64)
        _turn(np.ascontiguousarray(planes), bit_orders, turned, turns)
        logits, values = evaluator(turned, scalars)
        upright = np.empty(logits.shape, np.float32)
        _turn_back(np.ascontiguousarray(logits, np.float32), action_orders, turns, upright)
        return upright, values

    return evaluate
