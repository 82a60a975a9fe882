"""Relay, a user's own game, in which a player sometimes moves twice and sometimes must pass."""

from dataclasses import dataclass

from multigame.rules.game import Game
from multigame.rules.jit import kernel
from multigame.rules.kernels import Kernels
from multigame.rules.lines import DIRECTIONS, run_length
from multigame.rules.state import (
    COLUMNS,
    DRAW,
    EMPTY,
    OFF_BOARD,
    ONGOING,
    ROWS,
    TO_PLAY,
    cell_count,
    coordinates,
    fields,
    layer,
    mark_stones,
)
from multigame.rules.symmetry import DIHEDRAL

BATON, WINNER = fields(2)  # The baton is on the last stone, or OFF_BOARD after a pass.


@kernel
def play(state, action):
    player = state[TO_PLAY]
    if action == cell_count(state):
        state[BATON], state[TO_PLAY] = OFF_BOARD, -player
        return
    state[action], state[BATON] = player, action
    row, column = coordinates(state, action)
    for down, right in DIRECTIONS:
        ahead = run_length(state, player, row, column, down, right)
        if ahead + run_length(state, player, row, column, -down, -right) >= 2:
            state[WINNER] = player
    in_corner = (row == 0 or row == state[ROWS] - 1) and (
        column == 0 or column == state[COLUMNS] - 1
    )
    state[TO_PLAY] = player if in_corner else -player


@kernel
def in_reach(state, cell):
    if state[BATON] == OFF_BOARD:
        return True
    row, column = coordinates(state, cell)
    baton_row, baton_column = coordinates(state, state[BATON])
    return abs(row - baton_row) + abs(column - baton_column) == 1


@kernel
def legal(state, mask):
    for cell in range(cell_count(state)):
        mask[cell] = state[cell] == EMPTY and in_reach(state, cell)
    mask[-1] = not mask.any()


@kernel
def outcome(state):
    if state[WINNER] != EMPTY:
        return state[WINNER]
    return ONGOING if EMPTY in layer(state, 0) else DRAW


@kernel
def observe(state, planes, scalars):
    mark_stones(state, planes[0], planes[1])
    if state[BATON] != OFF_BOARD:
        planes[2, state[BATON]] = True


@dataclass
class Relay(Game):
    """Three in a line win. Each stone goes beside the last, and one in a corner earns another move.

    A player with nowhere to go must pass, and then the other may play anywhere.
    """

    rows: int = 4
    columns: int = 4

    kernels = Kernels(play, legal, outcome, observe)
    planes = ("own", "opponent", "baton")
    symmetries = DIHEDRAL

    def initial(self, rng=None):
        state = self.empty_state()
        state[BATON] = OFF_BOARD
        return state
