"""Breakthrough. An action is a piece's cell, on the plane of its step: left, straight or right."""

from dataclasses import dataclass

from multigame.errors import require
from multigame.rules.game import Game
from multigame.rules.jit import inline_kernel, kernel
from multigame.rules.kernels import Kernels
from multigame.rules.notation import cell_name
from multigame.rules.state import (
    BLACK,
    EMPTY,
    OFF_BOARD,
    ONGOING,
    ROWS,
    TO_PLAY,
    WHITE,
    Array,
    State,
    cell_at,
    cell_count,
    coordinates,
    fields,
    layer,
    mark_stones,
)
from multigame.rules.symmetry import IDENTITY, Symmetry

(WINNER,) = fields(1)
LEFT, STRAIGHT, RIGHT = range(3)


@inline_kernel
def destination(state: State, cell: int, step: int) -> int:
    row, column = coordinates(state, cell)
    return cell_at(state, row - state[TO_PLAY], column + step - STRAIGHT)


@inline_kernel
def in_goal(state: State, cell: int, player: int) -> bool:
    return coordinates(state, cell)[0] == (0 if player == BLACK else state[ROWS] - 1)


@kernel
def play(state: State, action: int) -> None:
    player = state[TO_PLAY]
    step, cell = divmod(action, cell_count(state))
    target = destination(state, cell, step)
    state[cell], state[target] = EMPTY, player
    if in_goal(state, target, player) or -player not in layer(state, 0):
        state[WINNER] = player
    state[TO_PLAY] = -player


@kernel
def legal(state: State, mask: Array) -> None:
    player, cells = state[TO_PLAY], cell_count(state)
    for cell in range(cells):
        if state[cell] == player:
            for step in (LEFT, STRAIGHT, RIGHT):
                target = destination(state, cell, step)
                mask[step * cells + cell] = target != OFF_BOARD and (
                    state[target] == EMPTY or (state[target] != player and step != STRAIGHT)
                )


@kernel
def outcome(state: State) -> int:
    return ONGOING if state[WINNER] == EMPTY else state[WINNER]


@kernel
def observe(state: State, planes: Array, scalars: Array) -> None:
    mark_stones(state, planes[0], planes[1])
    for cell in range(cell_count(state)):
        planes[2, cell] = in_goal(state, cell, state[TO_PLAY])
        planes[3, cell] = in_goal(state, cell, -state[TO_PLAY])
    scalars[0] = state[TO_PLAY]


@dataclass
class Breakthrough(Game):
    """Pieces step forward and capture diagonally. Reach the far row, or capture them all.

    Black starts at the bottom. Each side has two rows of pieces, or one below six rows.
    """

    rows: int = 6
    columns: int = 6

    kernels = Kernels(play, legal, outcome, observe)
    planes = ("own", "opponent", "goal", "opponent_goal")
    scalars = ("colour",)
    action_planes = 3
    symmetries = (IDENTITY, Symmetry(flip_columns=True, action_planes=(RIGHT, STRAIGHT, LEFT)))

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            self.rows >= 3 and self.columns >= 2,
            f"the board needs at least 3 rows and 2 columns, not {self.rows} and {self.columns}",
        )

    def initial(self, rng: object = None) -> State:
        state = self.empty_state()
        pieces = self.columns * (2 if self.rows >= 6 else 1)
        state[:pieces] = WHITE
        state[self.cells - pieces : self.cells] = BLACK
        return state

    def action_name(self, state: State, action: int) -> str:
        step, cell = divmod(action, self.cells)
        return f"{cell_name(state, cell)}-{cell_name(state, destination(state, cell, step))}"
