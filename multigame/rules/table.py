"""One game as people and files drive it: moves by name, undo, and stones that are set up."""

import numpy as np

from multigame.errors import require, unknown
from multigame.rules.game import Game
from multigame.rules.positions import Positions
from multigame.rules.state import TO_PLAY, Array, State


class Table:
    def __init__(self, game: Game, start: State | None = None) -> None:
        self.game = game
        self.positions = Positions.start(game)
        self.states: list[State] = []
        """Before each move so far, with its mover to play."""
        self.put(game.initial() if start is None else start)

    @property
    def state(self) -> State:
        return self.positions.states[0]

    @property
    def board(self) -> Array:
        return self.state[: self.game.cells]

    @property
    def to_play(self) -> int:
        return int(self.state[TO_PLAY])

    @property
    def outcome(self) -> int:
        return self.game.kernels.outcome(self.state)

    @property
    def actions(self) -> tuple[int, ...]:
        return self.positions.moves(0)

    def legal_moves(self) -> dict[str, int]:
        return legal_moves(self.game, self.state, self.positions.legal()[0])

    def put(self, state: State) -> None:
        """Replace the present position."""
        self.positions.put(0, state, len(self.states))

    def play(self, action: int) -> int:
        """Make a legal move, and return the outcome."""
        limit = self.game.max_moves
        require(len(self.states) < limit, f"A game cannot be longer than {limit:,} moves.")
        self.states.append(self.state.copy())
        return int(self.positions.play([action])[0])

    def undo(self) -> None:
        require(self.states, "There is no move to take back.")
        self.put(self.states.pop())


def legal_moves(game: Game, state: State, legal: Array) -> dict[str, int]:
    """The actions of a legal mask, by their names in lower case."""
    return {game.action_name(state, a).lower(): a for a in np.flatnonzero(legal).tolist()}


def find_move(text: str, moves: dict[str, int]) -> int:
    """The action that someone has written, among `legal_moves`."""
    name = text.strip().lower()
    if name not in moves:
        raise unknown("or illegal move", text[:40], moves)
    return moves[name]
