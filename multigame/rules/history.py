"""Games in progress as arrays, and the kernels on them. This is where superko lives."""

from typing import NamedTuple

import numpy as np

from multigame.rules import draws
from multigame.rules.game import Game
from multigame.rules.jit import core_kernel
from multigame.rules.kernels import Kernels
from multigame.rules.state import ONGOING, TO_PLAY, Array, State

SIEVE_SLOTS_PER_MOVE = 16


class Scratch(NamedTuple):
    """Working space for kernels, which do not allocate."""

    state: Array
    legal: Array
    keys: Array

    @staticmethod
    def of(game: Game) -> "Scratch":
        return Scratch(
            game.empty_state(), np.zeros(game.actions, bool), np.zeros(game.actions, np.uint64)
        )


class Inputs(NamedTuple):
    """What the network sees of some positions."""

    planes: Array  # bool [positions, planes, cells]: `legal`, then all of the game's
    scalars: Array  # float32 [positions, scalars]

    @staticmethod
    def zeros(game: Game, count: int) -> "Inputs":
        planes = 1 + len(game.planes) + len(game.tactical_planes)
        return Inputs(
            np.zeros((count, planes, game.cells), bool),
            np.zeros((count, len(game.scalars)), np.float32),
        )


class History(NamedTuple):
    states: Array  # int16 [games, state]: the position now
    keys: Array  # uint64 [games, max_moves + 1]: of each position so far; empty if they may repeat
    sieve: Array  # bool [games, slots]: the slots of those keys, so that few need a look at them
    moves: Array  # int16 [games, max_moves]
    lengths: Array  # int64 [games]

    @staticmethod
    def zeros(game: Game, count: int) -> "History":
        keyed = game.forbids_repeats
        slots = 1 << (SIEVE_SLOTS_PER_MOVE * game.max_moves).bit_length()
        return History(
            states=np.zeros((count, len(game.initial())), np.int16),
            keys=np.zeros((count, keyed * (game.max_moves + 1)), np.uint64),
            sieve=np.zeros((count, keyed * slots), bool),
            moves=np.zeros((count, game.max_moves), np.int16),
            lengths=np.zeros(count, np.int64),
        )


class Followed(NamedTuple):
    """The position before each move of a record."""

    states: Array
    planes: Array
    scalars: Array
    legal: Array


@core_kernel
def copy(source: Array, target: Array) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@core_kernel
def _slot(sieve: Array, key: np.uint64) -> np.uint64:
    return ((key * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(40)) & np.uint64(len(sieve) - 1)


@core_kernel
def _find_keys(kernels: Kernels, state: State, keys: Array) -> None:
    keys[:] = 0
    kernels.keys(state, keys)


@core_kernel
def find_legal(
    kernels: Kernels, state: State, history: History, game: int, legal: Array, keys: Array
) -> None:
    """Mark the moves that the rules allow and that repeat no position of the game so far."""
    legal[:] = False
    kernels.legal(state, legal)
    sieve = history.sieve[game]
    if len(sieve):
        _find_keys(kernels, state, keys)
        for action in range(len(legal) - 1):
            if sieve[_slot(sieve, keys[action])]:
                for move in range(history.lengths[game] + 1):
                    legal[action] &= keys[action] != history.keys[game, move]


@core_kernel
def observe(kernels: Kernels, state: State, legal: Array, inputs: Inputs, row: int) -> None:
    planes, scalars = inputs.planes[row], inputs.scalars[row]
    planes.reshape(-1)[:] = False
    scalars[:] = 0
    cells, any_move = planes.shape[1], planes[0]
    for start in range(0, len(legal) - 1, cells):
        moves = legal[start : start + cells]
        for cell in range(len(moves)):
            any_move[cell] |= moves[cell]
    kernels.observe(state, planes[1:], scalars)


@core_kernel
def remember(kernels: Kernels, history: History, game: int, keys: Array) -> None:
    sieve = history.sieve[game]
    if len(sieve):
        _find_keys(kernels, history.states[game], keys)
        history.keys[game, history.lengths[game]] = keys[-1]
        sieve[_slot(sieve, keys[-1])] = True


@core_kernel
def make_move(kernels: Kernels, history: History, game: int, action: int, keys: Array) -> None:
    kernels.play(history.states[game], action)
    history.moves[game, history.lengths[game]] = action
    history.lengths[game] += 1
    remember(kernels, history, game, keys)


@core_kernel
def play_all(
    kernels: Kernels, history: History, actions: Array, keys: Array, outcomes: Array
) -> None:
    for game in range(len(actions)):
        make_move(kernels, history, game, actions[game], keys)
        outcomes[game] = kernels.outcome(history.states[game])


@core_kernel
def open_all(
    kernels: Kernels, history: History, games: Array, moves: Array, seeds: Array, scratch: Scratch
) -> None:
    for index, game in enumerate(games):
        state = history.states[game]
        history.sieve[game] = False
        history.lengths[game] = 0
        remember(kernels, history, game, scratch.keys)
        for move in range(min(moves[index], history.moves.shape[1] - 1)):
            find_legal(kernels, state, history, game, scratch.legal, scratch.keys)
            action = draws.choose(scratch.legal[:-1], seeds[index], move)
            if action < 0:
                action = len(scratch.legal) - 1
            copy(state, scratch.state)
            kernels.play(scratch.state, action)
            if kernels.outcome(scratch.state) != ONGOING:
                break
            make_move(kernels, history, game, action, scratch.keys)


@core_kernel
def observe_all(
    kernels: Kernels, history: History, legal: Array, inputs: Inputs, keys: Array
) -> None:
    for game in range(len(legal)):
        find_legal(kernels, history.states[game], history, game, legal[game], keys)
        observe(kernels, history.states[game], legal[game], inputs, game)


@core_kernel
def follow(kernels: Kernels, history: History, moves: Array, out: Followed, keys: Array) -> int:
    state, inputs = history.states[0], Inputs(out.planes, out.scalars)
    for row in range(len(moves)):
        state[TO_PLAY], action, legal = moves[row, 0], np.int64(moves[row, 1]), out.legal[row]
        kernels.legal(state, legal)
        if not legal[action]:
            return row
        find_legal(kernels, state, history, 0, legal, keys)
        legal[action] = True
        copy(state, out.states[row])
        observe(kernels, state, legal, inputs, row)
        make_move(kernels, history, 0, action, keys)
    return len(moves)
