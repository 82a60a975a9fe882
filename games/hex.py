"""Hex, on a rhombus whose rows shift right as they go down."""

from dataclasses import dataclass

from multigame.rules.game import Game
from multigame.rules.jit import kernel
from multigame.rules.kernels import Kernels
from multigame.rules.state import (
    BLACK,
    COLUMNS,
    EMPTY,
    OFF_BOARD,
    ONGOING,
    ROWS,
    TO_PLAY,
    Array,
    State,
    cell_at,
    cell_count,
    coordinates,
    fields,
    layer,
    mark_empty,
    mark_stones,
)
from multigame.rules.symmetry import HALF_TURN, IDENTITY

(WINNER,) = fields(1)
REACH = 1  # At each stone: which of its owner's edges it is joined to, a bit for each.
BOTH_EDGES = 0b11
STEPS = ((-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0))


@kernel
def edges_at(state: State, cell: int, player: int) -> int:
    row, column = coordinates(state, cell)
    place, size = (row, state[ROWS]) if player == BLACK else (column, state[COLUMNS])
    return (place == 0) + 2 * (place == size - 1)


@kernel
def reach_from(state: State, cell: int, player: int) -> int:
    """The edges that a stone of the player's on this cell is, or would be, joined to."""
    reach = edges_at(state, cell, player)
    row, column = coordinates(state, cell)
    for down, right in STEPS:
        other = cell_at(state, row + down, column + right)
        if other != OFF_BOARD and state[other] == player:
            reach |= layer(state, REACH)[other]
    return reach


@kernel
def play(state: State, action: int) -> None:
    player, reach = state[TO_PLAY], layer(state, REACH)
    state[action] = player
    state[TO_PLAY] = -player
    reach[action] = reach_from(state, action, player)
    if reach[action] == BOTH_EDGES:
        state[WINNER] = player
    spreading = reach[action] != 0
    while spreading:
        spreading = False
        for cell in range(len(reach)):
            if state[cell] == player and reach[cell] == 0:
                reach[cell] = reach_from(state, cell, player)
                spreading |= reach[cell] != 0


@kernel
def outcome(state: State) -> int:
    return ONGOING if state[WINNER] == EMPTY else state[WINNER]


@kernel
def observe(state: State, planes: Array, scalars: Array) -> None:
    player = state[TO_PLAY]
    mark_stones(state, planes[0], planes[1])
    for cell in range(cell_count(state)):
        planes[2, cell] = edges_at(state, cell, player) != 0
        planes[3, cell] = edges_at(state, cell, -player) != 0
        if state[cell] == EMPTY:
            planes[4, cell] = reach_from(state, cell, player) == BOTH_EDGES
            planes[5, cell] = reach_from(state, cell, -player) == BOTH_EDGES
    scalars[0] = player


@dataclass
class Hex(Game):
    """Black joins top and bottom, White left and right. There is no swap rule."""

    rows: int = 7
    columns: int = 7

    kernels = Kernels(play, mark_empty, outcome, observe)
    planes = ("own", "opponent", "goal", "opponent_goal")
    tactical_planes = ("wins_now", "opponent_wins_now")
    scalars = ("colour",)
    layers = 2
    symmetries = (IDENTITY, HALF_TURN)
    slant = 1

    def initial(self, rng: object = None) -> State:
        return self.empty_state()
