"""Rules for games that k stones in a line win.

Layer 1 records, for each player, the cells that would complete a line. A move can only add such
cells at the ends of its own runs, so keeping the layer costs little, and winning is a look-up.
"""

from typing import ClassVar

from multigame.errors import require
from multigame.rules.game import Game
from multigame.rules.jit import core_kernel
from multigame.rules.state import (
    BLACK,
    DRAW,
    EMPTY,
    OFF_BOARD,
    ONGOING,
    TO_PLAY,
    Array,
    State,
    cell_at,
    cell_count,
    coordinates,
    fields,
    layer,
    mark_stones,
)

K, STONES, WINNER = fields(3)
THREATS = 1
DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))


@core_kernel
def threat_bit(player: int) -> int:
    return 1 if player == BLACK else 2


@core_kernel
def run_length(state: State, player: int, row: int, column: int, down: int, right: int) -> int:
    """How many of the player's stones follow (row, column) in one direction."""
    length = 0
    while True:
        cell = cell_at(state, row + (length + 1) * down, column + (length + 1) * right)
        if cell == OFF_BOARD or state[cell] != player:
            return length
        length += 1


@core_kernel
def play(state: State, action: int) -> None:
    player, threats = state[TO_PLAY], layer(state, THREATS)
    state[action] = player
    state[STONES] += 1
    state[TO_PLAY] = -player
    if threats[action] & threat_bit(player):
        state[WINNER] = player
    threats[action] = 0
    row, column = coordinates(state, action)
    for down, right in DIRECTIONS:
        ahead = run_length(state, player, row, column, down, right)
        behind = run_length(state, player, row, column, -down, -right)
        for sign, distance in ((1, ahead + 1), (-1, -behind - 1)):
            end_row, end_column = row + distance * down, column + distance * right
            end = cell_at(state, end_row, end_column)
            if end != OFF_BOARD and state[end] == EMPTY:
                beyond = run_length(state, player, end_row, end_column, sign * down, sign * right)
                if behind + ahead + 2 + beyond >= state[K]:
                    threats[end] |= threat_bit(player)


@core_kernel
def outcome(state: State) -> int:
    if state[WINNER] != EMPTY:
        return state[WINNER]
    return DRAW if state[STONES] == cell_count(state) else ONGOING


@core_kernel
def observe(state: State, planes: Array, scalars: Array) -> None:
    mark_stones(state, planes[0], planes[1])
    threats = layer(state, THREATS)
    own, opponent = threat_bit(state[TO_PLAY]), threat_bit(-state[TO_PLAY])
    for cell in range(len(threats)):
        planes[2, cell] = threats[cell] & own != 0
        planes[3, cell] = threats[cell] & opponent != 0
    scalars[0] = (state[K] - 4) / 2


class LineGame(Game):
    """The part of the contract that such games share. A subclass says where stones may go."""

    k: int
    tactical_planes: ClassVar[tuple[str, ...]] = ("wins_now", "opponent_wins_now")
    scalars = ("k",)
    layers = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        longest = max(self.rows, self.columns)
        require(
            2 <= self.k <= longest,
            f"k must be at least 2 and fit on the {self.rows}×{self.columns} board, not {self.k}",
        )

    def initial(self, rng: object = None) -> State:
        state = self.empty_state()
        state[K] = self.k
        return state
