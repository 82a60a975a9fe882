"""Symmetries of a game, as permutations of its cells and actions."""

from itertools import product
from typing import NamedTuple

import numpy as np

from multigame.rules.state import Array


class Symmetry(NamedTuple):
    """A way to turn the board that changes nothing about the game, and keeps the colours.

    Each permutation lists the source of every place: `turned = original[permutation]`.
    """

    flip_rows: bool = False
    flip_columns: bool = False
    transpose: bool = False
    action_planes: tuple[int, ...] | None = None
    """The source of each action plane, for moves that have a direction."""

    def cell_order(self, rows: int, columns: int) -> Array:
        grid = np.arange(rows * columns).reshape(rows, columns)
        grid = grid[:: -1 if self.flip_rows else 1, :: -1 if self.flip_columns else 1]
        return (grid.T if self.transpose else grid).ravel()

    def action_order(self, rows: int, columns: int, action_planes: int) -> Array:
        planes = np.array(self.action_planes or range(action_planes))
        moves = planes[:, None] * rows * columns + self.cell_order(rows, columns)
        return np.append(moves, moves.size)


IDENTITY = Symmetry()
MIRROR = Symmetry(flip_columns=True)
HALF_TURN = Symmetry(flip_rows=True, flip_columns=True)
DIHEDRAL = tuple(Symmetry(a, b, c) for a, b, c in product((False, True), repeat=3))
