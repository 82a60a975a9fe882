"""Komi, the capture game of gorgonia/agogo. It has nothing to do with Go's compensation."""

from dataclasses import dataclass

import numpy as np

from multigame.errors import require
from multigame.rules import groups
from multigame.rules.game import Game
from multigame.rules.jit import inline_kernel, kernel
from multigame.rules.kernels import Kernels
from multigame.rules.state import (
    BLACK,
    ONGOING,
    TO_PLAY,
    WHITE,
    Array,
    State,
    cell_count,
    fields,
    mark_stones,
)
from multigame.rules.symmetry import DIHEDRAL

BLACK_NEEDS, WHITE_NEEDS = fields(2)  # Captures still to make.
MAX_K = 1000


@inline_kernel
def needs(player: int) -> int:
    return BLACK_NEEDS if player == BLACK else WHITE_NEEDS


@kernel
def play(state: State, action: int) -> None:
    player = state[TO_PLAY]
    state[needs(player)] -= groups.place(state, action, player)
    state[TO_PLAY] = -player


@kernel
def has_move(state: State, player: int) -> bool:
    cell = 0
    while cell < cell_count(state) and not groups.can_place(state, cell, player):
        cell += 1
    return cell < cell_count(state)


@kernel
def outcome(state: State) -> int:
    short_of_k = state[BLACK_NEEDS] > 0 and state[WHITE_NEEDS] > 0
    if short_of_k and has_move(state, BLACK) and has_move(state, WHITE):
        return ONGOING
    return np.sign(state[WHITE_NEEDS] - state[BLACK_NEEDS])


@kernel
def observe(state: State, planes: Array, scalars: Array) -> None:
    mark_stones(state, planes[0], planes[1])
    groups.mark_liberties(state, planes[2:])
    # Reciprocals, because the last few captures matter most.
    scalars[0] = 1 / max(1, state[needs(state[TO_PLAY])])
    scalars[1] = 1 / max(1, state[needs(-state[TO_PLAY])])


@dataclass
class Komi(Game):
    """Go's captures, and the first to capture k stones wins. No pass, no suicide, no ko rule.

    If either player has no legal move, more captures wins and equal is a draw.
    """

    rows: int = 7
    columns: int = 7
    k: int = 3

    kernels = Kernels(play, groups.mark_placements, outcome, observe)
    tactical_planes = groups.LIBERTY_PLANES
    scalars = ("captures_needed", "opponent_captures_needed")
    layers = groups.LAYERS
    symmetries = DIHEDRAL

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.cells >= 2, "the board needs at least two cells, not 1×1")
        require(1 <= self.k <= MAX_K, f"k must be from 1 to {MAX_K}, not {self.k}")

    @property
    def max_moves(self) -> int:
        return self.cells + 2 * self.k

    def initial(self, rng: object = None) -> State:
        state = self.empty_state()
        state[[BLACK_NEEDS, WHITE_NEEDS]] = self.k
        return state

    def ownership(self, state: State) -> Array:
        return groups.area(state)

    def score(self, state: State) -> float:
        return float(state[WHITE_NEEDS] - state[BLACK_NEEDS])
