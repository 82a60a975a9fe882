"""A batch of games in progress, as Python sees it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from multigame.errors import require
from multigame.rules.game import Game
from multigame.rules.history import (
    Followed,
    History,
    Inputs,
    Scratch,
    follow,
    make_move,
    observe_all,
    open_all,
    play_all,
    remember,
)
from multigame.rules.state import ONGOING, TO_PLAY, Array, State


class Positions:
    """Games of one kind. All but `restart` and indexing need every one of them to be live."""

    def __init__(self, game: Game, history: History) -> None:
        self.game = game
        self.history = history

    @cached_property
    def _scratch(self) -> Scratch:
        return Scratch.of(self.game)

    @classmethod
    def start(cls, game: Game, count: int = 1) -> "Positions":
        positions = cls(game, History.zeros(game, count))
        positions.restart(np.arange(count), game.initial(), [0] * count, [0] * count)
        return positions

    @classmethod
    def after(cls, game: Game, lines: Sequence[Sequence[int]]) -> "Positions":
        """A game for each line of legal actions."""
        positions = cls.start(game, len(lines))
        for index, line in enumerate(lines):
            for action in line:
                make_move(game.kernels, positions.history, index, action, positions._scratch.keys)
        return positions

    @classmethod
    def join(cls, parts: Sequence["Positions"]) -> "Positions":
        arrays = zip(*(part.history for part in parts), strict=True)
        return cls(parts[0].game, History(*map(np.concatenate, arrays)))

    def __len__(self) -> int:
        return len(self.history.lengths)

    def __getitem__(self, games: Array) -> "Positions":
        """A copy of some of the games, by indices or mask."""
        return Positions(self.game, History(*(array[games] for array in self.history)))

    def __setitem__(self, games: Array, other: "Positions") -> None:
        for array, values in zip(self.history, other.history, strict=True):
            array[games] = values

    @property
    def states(self) -> Array:
        return self.history.states

    @property
    def to_play(self) -> Array:
        return self.states[:, TO_PLAY]

    def moves(self, game: int) -> tuple[int, ...]:
        return tuple(self.history.moves[game, : self.history.lengths[game]].tolist())

    def restart(
        self, games: Array, states: Array, random_moves: Sequence[int], seeds: Sequence[int]
    ) -> None:
        """Begin these games anew, with random moves that stop short of any that ends a game.

        Those moves pass only when they must.
        """
        self.states[games] = states
        moves, seed_array = np.array(random_moves, np.int64), np.array(seeds, np.uint64)
        open_all(self.game.kernels, self.history, games, moves, seed_array, self._scratch)

    def put(self, game: int, state: State, length: int) -> None:
        """Keep a game's first `length` moves, and make this the position after them."""
        self.states[game], self.history.lengths[game] = state, length
        remember(self.game.kernels, self.history, game, self._scratch.keys)

    def follow(self, moves: Array) -> Followed:
        """Make a record's (player, action) moves in the only game, up to the first illegal one.

        They may be out of turn, and may repeat a position, as the record's own rules may allow.
        """
        states = np.zeros((len(moves), self.states.shape[1]), np.int16)
        legal = np.zeros((len(moves), self.game.actions), bool)
        out = Followed(states, *Inputs.zeros(self.game, len(moves)), legal)
        made = follow(self.game.kernels, self.history, moves, out, self._scratch.keys)
        return Followed(*(array[:made] for array in out))

    def observe(self) -> tuple[Inputs, Array]:
        """The network's inputs, and the legal moves as bool [games, actions]."""
        inputs = Inputs.zeros(self.game, len(self))
        legal = np.zeros((len(self), self.game.actions), bool)
        observe_all(self.game.kernels, self.history, legal, inputs, self._scratch.keys)
        return inputs, legal

    def legal(self) -> Array:
        return self.observe()[1]

    def play(self, actions: Array | Sequence[int]) -> Array:
        """Make a legal move in every game, and return the outcomes."""
        outcomes = np.zeros(len(self), np.int64)
        actions = np.ascontiguousarray(actions, np.int64)
        play_all(self.game.kernels, self.history, actions, self._scratch.keys, outcomes)
        require(
            (self.history.lengths[outcomes == ONGOING] < self.game.max_moves).all(),
            f"A game of {self.game} is still going after its max_moves, {self.game.max_moves}.",
        )
        return outcomes
