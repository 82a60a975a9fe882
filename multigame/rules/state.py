"""The layout of a state, and the conventions that all of the code shares.

A state is one flat int16 array that holds everything the rules need:

    [ board | the game's other per-cell layers | the game's fields | COLUMNS ROWS TO_PLAY ]

so `state[cell]` is a stone and `state[TO_PLAY]` is a player. Cell `row * columns + column`
counts from the top left. Action `plane * cells + cell` acts on a cell, and the last action, after
all of those, is the pass. Every game has that slot, even if it never allows it.

Players are +1 and -1. Outcomes, scores and ownership take Black's view, so multiplying by a
player gives that player's view. Planes and the network's outputs take the view of the mover.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from multigame.rules.jit import core_kernel, inline_kernel

Array = NDArray[Any]
State = NDArray[np.int16]

BLACK, WHITE, EMPTY = 1, -1, 0  # Black moves first, in every game.
DRAW, ONGOING = 0, 2  # An outcome is the winner or one of these.
OFF_BOARD = -1

TO_PLAY, ROWS, COLUMNS = -1, -2, -3
MAX_FIELDS = 9
TAIL_SIZE = 3 + MAX_FIELDS


def fields(count: int) -> range:
    """Indices in the state for a game's own numbers: `K, WINNER = fields(2)`."""
    if count > MAX_FIELDS:
        raise ValueError(f"A state has room for {MAX_FIELDS} fields; keep more in a layer.")
    return range(COLUMNS - 1, COLUMNS - 1 - count, -1)


@core_kernel
def cell_count(state: State) -> int:
    return state[ROWS] * state[COLUMNS]


@inline_kernel
def layer(state: State, index: int) -> State:
    """A view of one number per cell. Layer 0 is the board."""
    cells = cell_count(state)
    return state[index * cells : (index + 1) * cells]


@core_kernel
def cell_at(state: State, row: int, column: int) -> int:
    """The cell at these coordinates, or OFF_BOARD."""
    if 0 <= row < state[ROWS] and 0 <= column < state[COLUMNS]:
        return row * state[COLUMNS] + column
    return OFF_BOARD


@core_kernel
def coordinates(state: State, cell: int) -> tuple[int, int]:
    # Unsigned division is several times faster than Python's floored kind.
    row = np.int64(np.uint32(cell) // np.uint32(state[COLUMNS])).item()
    return row, cell - row * state[COLUMNS]


@core_kernel
def mark_empty(state: State, mask: Array) -> None:
    board = layer(state, 0)
    for cell in range(len(board)):
        mask[cell] = board[cell] == EMPTY


@core_kernel
def mark_stones(state: State, own: Array, opponent: Array) -> None:
    board, player = layer(state, 0), state[TO_PLAY]
    for cell in range(len(board)):
        own[cell] = board[cell] == player
        opponent[cell] = board[cell] == -player
