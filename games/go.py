"""Go, by Tromp-Taylor rules without suicide."""

from dataclasses import dataclass

import numpy as np

from multigame.errors import require
from multigame.rules import groups
from multigame.rules.game import Game
from multigame.rules.jit import kernel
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
    layer,
    mark_stones,
)
from multigame.rules.symmetry import DIHEDRAL

HALF_KOMI, PASSES, MOVES_LEFT = fields(3)
LARGEST = 19
MAX_MOVE_CAP = 10_000

# Zobrist keys by [player, cell]. WHITE = -1 reads the last row.
ZOBRIST = np.random.default_rng(0).integers(2**64, size=(3, LARGEST**2), dtype=np.uint64)


@kernel
def play(state: State, action: int) -> None:
    if action == cell_count(state):
        state[PASSES] += 1
    else:
        state[PASSES] = 0
        groups.place(state, action, state[TO_PLAY])
    state[MOVES_LEFT] -= 1
    state[TO_PLAY] = -state[TO_PLAY]


@kernel
def legal(state: State, mask: Array) -> None:
    groups.mark_placements(state, mask)
    mask[-1] = True


@kernel
def black_lead(state: State) -> float:
    return groups.area(state).sum() - state[HALF_KOMI] / 2


@kernel
def outcome(state: State) -> int:
    if state[PASSES] < 2 and state[MOVES_LEFT] > 0:
        return ONGOING
    return int(np.sign(black_lead(state)))


@kernel
def observe(state: State, planes: Array, scalars: Array) -> None:
    mark_stones(state, planes[0], planes[1])
    groups.mark_liberties(state, planes[2:])
    scalars[0] = -state[TO_PLAY] * state[HALF_KOMI] / 20
    scalars[1] = state[PASSES]


@kernel
def keys(state: State, keys: Array) -> None:
    player, cells = state[TO_PLAY], cell_count(state)
    key = np.uint64(0)
    for cell in range(cells):
        key ^= ZOBRIST[BLACK, cell] * np.uint64(state[cell] == BLACK)
        key ^= ZOBRIST[WHITE, cell] * np.uint64(state[cell] == WHITE)
    keys[-1] = key
    own = ZOBRIST[player]
    for cell in range(cells):
        keys[cell] = key ^ own[cell]
    liberties = layer(state, groups.LIBERTIES)
    for cell in range(len(liberties)):
        if state[cell] * liberties[cell] == -player:  # Theirs, and in atari.
            capture = groups.last_liberty(state, layer(state, groups.GROUP)[cell])
            keys[capture] ^= ZOBRIST[-player, cell]


@dataclass
class Go(Game):
    """Area scoring, positional superko, no suicide. Two passes end the game."""

    rows: int = 9
    columns: int = 9
    komi: float = 7.5
    komi_range: list[float] | None = None
    """[lowest, highest]: self-play draws each game's komi from it. Matches still use `komi`."""
    move_cap: int | None = None
    """A game this long is scored as it stands. By default, twice the cells plus 20."""

    kernels = Kernels(play, legal, outcome, observe, keys)
    tactical_planes = groups.LIBERTY_PLANES
    scalars = ("komi", "passed")
    layers = groups.LAYERS
    symmetries = DIHEDRAL

    def __post_init__(self) -> None:
        self.require_board(2, LARGEST)
        for komi in (self.komi, *(self.komi_range or ())):
            require(
                abs(komi) <= LARGEST**2 and komi % 0.5 == 0,
                f"komi must be a multiple of 0.5 within ±{LARGEST**2}, not {komi}",
            )
        if (ends := self.komi_range) is not None:
            require(
                len(ends) == 2 and ends[0] <= ends[1],
                f"komi_range must be [lowest, highest], not {ends}",
            )
        require(
            1 <= self.max_moves <= MAX_MOVE_CAP,
            f"move_cap must be from 1 to {MAX_MOVE_CAP}, not {self.move_cap}",
        )

    @property
    def max_moves(self) -> int:
        return 2 * self.cells + 20 if self.move_cap is None else self.move_cap

    def initial(self, rng: np.random.Generator | None = None) -> State:
        state = self.empty_state()
        state[HALF_KOMI] = 2 * self.komi
        if rng is not None and self.komi_range:
            lowest, highest = (round(2 * komi) for komi in self.komi_range)
            state[HALF_KOMI] = rng.integers(lowest, highest, endpoint=True)
        state[MOVES_LEFT] = self.max_moves
        return state

    def set_up(self, board: Array, to_play: int) -> State:
        state = self.initial()
        state[TO_PLAY] = to_play
        require(groups.fill(state, board), "a group that is set up has no liberty.")
        return state

    def ownership(self, state: State) -> Array:
        return groups.area(state)

    def score(self, state: State) -> float:
        return black_lead(state)

    def cut_short(self, state: State) -> bool:
        return bool(state[PASSES] < 2)
