"""Which stones of a Go position would be captured, if it were played to the bitter end."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from multigame.evaluation.players import NetworkPlayer
from multigame.rules.positions import Positions
from multigame.rules.state import BLACK, ONGOING, WHITE, Array

PLAYOUTS = 16
TEMPERATURE = 0.5
DEAD_SHARE = 0.75  # Of the playouts. In seki whoever runs out of moves first dies, in about half.


def groups_of(board: Array, size: int) -> Iterator[Array]:
    """The cells of each group."""
    for colour in (BLACK, WHITE):
        labels, count = ndimage.label(board.reshape(size, size) == colour)
        yield from (np.flatnonzero(labels == label) for label in range(1, count + 1))


def open_moves(positions: Positions, legal: Array) -> Array:
    """The legal moves outside the mover's own territory, or the pass if there are none."""
    owners = np.array([positions.game.ownership(state) for state in positions.states])
    moves = legal.copy()
    moves[:, :-1] &= owners != positions.to_play[:, None]
    moves[:, -1] = ~moves[:, :-1].any(1)
    return moves


def dead_stones(player: NetworkPlayer, board: Array) -> Array:
    """A mask of whole groups. The network's policy plays on, and may not pass while it can fight.

    Its own estimate of ownership would not do: self-play passes as soon as that wins.
    """
    game, rng = player.task.game, np.random.default_rng(0)
    positions, owners = Positions.start(game, PLAYOUTS), np.zeros(game.cells)
    for index in range(PLAYOUTS):
        positions.put(index, game.set_up(board, (BLACK, WHITE)[index % 2]), 0)
    while len(positions):
        inputs, legal = positions.observe()
        logits, _ = player.evaluator(*player.task.network_inputs(inputs))
        scores = logits + TEMPERATURE * rng.gumbel(size=logits.shape)
        outcomes = positions.play(np.where(open_moves(positions, legal), scores, -np.inf).argmax(1))
        for state in positions.states[outcomes != ONGOING]:
            owners += np.asarray(game.ownership(state)) / PLAYOUTS
        positions = positions[outcomes == ONGOING]

    dead = np.zeros(game.cells, bool)
    for group in groups_of(board, game.rows):
        dead[group] = (1 - np.mean(board[group] * owners[group])) / 2 >= DEAD_SHARE
    return dead
