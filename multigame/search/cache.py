"""A table of the network's raw outputs by its inputs, for one task and one set of weights."""

from typing import NamedTuple

import numpy as np

from multigame.rules import draws
from multigame.rules.game import Game
from multigame.rules.history import Inputs, copy
from multigame.rules.jit import core_kernel
from multigame.rules.state import Array


class Cache(NamedTuple):
    """Each key has one slot, and the newest entry takes it."""

    keys: Array  # uint64 [slots]; 0 is a free slot
    logits: Array  # float32 [slots, actions]
    values: Array  # float32 [slots]
    zobrist: Array  # uint64 [planes × cells]

    @staticmethod
    def empty(game: Game, max_bytes: int) -> "Cache":
        slots = 1 << max(0, (max_bytes // (4 * game.actions + 12)).bit_length() - 1)
        bits = Inputs.zeros(game, 1).planes.size
        return Cache(
            np.zeros(slots, np.uint64),
            np.zeros((slots, game.actions), np.float32),
            np.zeros(slots, np.float32),
            np.random.default_rng(0).integers(2**64, size=bits, dtype=np.uint64),
        )


@core_kernel
def key_of(cache: Cache, inputs: Inputs, row: int) -> np.uint64:
    planes, key = inputs.planes[row].reshape(-1), np.uint64(0)
    for index in range(len(planes)):
        key ^= cache.zobrist[index] * np.uint64(planes[index])
    for scalar in inputs.scalars[row]:
        key = draws.derive(key, np.float32(scalar).view(np.int32))
    return key | np.uint64(1 << 63)


@core_kernel
def slot_of(cache: Cache, key: np.uint64) -> int:
    return np.int64(key).item() & (len(cache.keys) - 1)


@core_kernel
def store(cache: Cache, key: np.uint64, logits: Array, value: float) -> None:
    slot = slot_of(cache, key)
    cache.keys[slot] = key
    cache.values[slot] = value
    copy(logits, cache.logits[slot])
