"""The contract between a game and everything else. `rules/state.py` has the conventions."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from multigame.errors import UserError, require
from multigame.rules import notation
from multigame.rules.kernels import Kernels, no_keys
from multigame.rules.state import BLACK, COLUMNS, ROWS, TAIL_SIZE, TO_PLAY, Array, State
from multigame.rules.symmetry import IDENTITY, Symmetry


@dataclass
class Game(ABC):
    """A two-player, zero-sum game of perfect information on a grid.

    A subclass is a dataclass, and its fields are the `rules` that a task can set.
    """

    rows: int
    columns: int

    kernels: ClassVar[Kernels]
    version: ClassVar[int] = 1
    """Raise it when the rules or planes change meaning: older models are then refused."""
    planes: ClassVar[tuple[str, ...]] = ("own", "opponent")
    """Names of what `observe` marks. Games that use a name share what is learnt about it."""
    tactical_planes: ClassVar[tuple[str, ...]] = ()
    """Planes after those, found by lookahead or counting. A task can switch them off."""
    scalars: ClassVar[tuple[str, ...]] = ()
    """Names of inputs that are one number for the whole board, each roughly within [-1, 1]."""
    action_planes: ClassVar[int] = 1
    layers: ClassVar[int] = 1
    """Per-cell layers in the state, counting the board."""
    symmetries: ClassVar[tuple[Symmetry, ...]] = (IDENTITY,)
    """Those that transpose the board are left out when it is not square."""
    slant: ClassVar[int] = 0
    """Half cells by which each row is drawn to the right of the one above."""

    def __post_init__(self) -> None:
        self.require_board(1, len(notation.COLUMN_LETTERS))

    def require_board(self, smallest: int, largest: int) -> None:
        require(
            smallest <= self.rows <= largest and smallest <= self.columns <= largest,
            f"rows and columns must be from {smallest} to {largest}, "
            f"not {self.rows} and {self.columns}",
        )

    @property
    def cells(self) -> int:
        return self.rows * self.columns

    @property
    def actions(self) -> int:
        return self.action_planes * self.cells + 1

    @property
    def max_moves(self) -> int:
        """No game lasts longer. One that does is reported as a fault in the rules."""
        return 20 * self.cells

    @property
    def forbids_repeats(self) -> bool:
        return self.kernels.keys is not no_keys

    @property
    def has_ownership(self) -> bool:
        return type(self).ownership is not Game.ownership

    @property
    def has_score(self) -> bool:
        return type(self).score is not Game.score

    def empty_state(self) -> State:
        """An empty board with Black to play, and all fields zero."""
        state = np.zeros(self.layers * self.cells + TAIL_SIZE, np.int16)
        state[[TO_PLAY, ROWS, COLUMNS]] = BLACK, self.rows, self.columns
        return state

    @abstractmethod
    def initial(self, rng: np.random.Generator | None = None) -> State:
        """A new game. Self-play passes `rng`, for parameters that are drawn per game."""

    def set_up(self, board: Array, to_play: int) -> State:
        """A live game with these stones on its cells, if the game can start from any board."""
        raise UserError(f"{type(self).__name__} cannot start from stones that are set up.")

    def ownership(self, state: State) -> Array | None:
        """Who owns each cell of a finished game, if the game has such a notion."""
        return None

    def score(self, state: State) -> float | None:
        """Black's lead in a finished game, if the game has such a notion."""
        return None

    def cut_short(self, state: State) -> bool:
        """Whether a move cap ended this finished game."""
        return False

    def action_name(self, state: State, action: int) -> str:
        """How people write a legal move. No two in one position may have the same name."""
        if action == self.actions - 1:
            return "pass"
        plane, cell = divmod(action, self.cells)
        name = notation.cell_name(state, cell)
        return name if self.action_planes == 1 else f"{name}/{plane + 1}"

    def display(self, state: State) -> str:
        return notation.diagram(state, slant=self.slant)
