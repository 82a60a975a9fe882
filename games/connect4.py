"""Connect4. The action is the landing cell, so the trunk sees it as it sees m,n,k."""

from dataclasses import dataclass

from multigame.rules import lines, notation
from multigame.rules.jit import kernel
from multigame.rules.kernels import Kernels
from multigame.rules.state import COLUMNS, EMPTY, ROWS, Array, State, cell_count, layer, mark_empty
from multigame.rules.symmetry import IDENTITY, MIRROR


@kernel
def legal(state: State, mask: Array) -> None:
    board, columns = layer(state, 0), state[COLUMNS]
    mark_empty(state, mask)
    below = board[columns:]
    for cell in range(len(below)):
        mask[cell] &= below[cell] != EMPTY


@kernel
def observe(state: State, planes: Array, scalars: Array) -> None:
    """`falls_to_own` marks the rows that the mover gets if every other column is filled first."""
    lines.observe(state, planes, scalars)
    columns, empty = state[COLUMNS], cell_count(state) - state[lines.STONES]
    for row in range(state[ROWS]):
        planes[4, row * columns : (row + 1) * columns] = (empty - row) % 2 == 1


@dataclass
class Connect4(lines.LineGame):
    """Stones fall to the bottom of a column, and k or more in a line win."""

    rows: int = 6
    columns: int = 7
    k: int = 4

    kernels = Kernels(lines.play, legal, lines.outcome, observe)
    tactical_planes = (*lines.LineGame.tactical_planes, "falls_to_own")
    symmetries = (IDENTITY, MIRROR)

    def action_name(self, state: State, action: int) -> str:
        return str(action % self.columns + 1)

    def display(self, state: State) -> str:
        return notation.diagram(state, [str(column % 10) for column in range(1, self.columns + 1)])
