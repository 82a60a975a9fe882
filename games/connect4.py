"""Connect4. The action is the landing cell, so the trunk sees it as it sees m,n,k."""

from dataclasses import dataclass

from multigame.rules import lines, notation
from multigame.rules.jit import kernel
from multigame.rules.kernels import Kernels
from multigame.rules.state import COLUMNS, EMPTY, Array, State, layer, mark_empty
from multigame.rules.symmetry import IDENTITY, MIRROR


@kernel
def legal(state: State, mask: Array) -> None:
    board, columns = layer(state, 0), state[COLUMNS]
    mark_empty(state, mask)
    below = board[columns:]
    for cell in range(len(below)):
        mask[cell] &= below[cell] != EMPTY


@dataclass
class Connect4(lines.LineGame):
    """Stones fall to the bottom of a column, and k or more in a line win."""

    rows: int = 6
    columns: int = 7
    k: int = 4

    kernels = Kernels(lines.play, legal, lines.outcome, lines.observe)
    symmetries = (IDENTITY, MIRROR)

    def action_name(self, state: State, action: int) -> str:
        return str(action % self.columns + 1)

    def display(self, state: State) -> str:
        return notation.diagram(state, [str(column % 10) for column in range(1, self.columns + 1)])
