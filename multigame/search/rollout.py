"""Evaluation without a network: random moves to the end of the game."""

from multigame.rules import draws
from multigame.rules.history import Scratch, copy
from multigame.rules.jit import core_kernel
from multigame.rules.kernels import Kernels
from multigame.rules.state import ONGOING, State


@core_kernel
def play_out(kernels: Kernels, state: State, scratch: Scratch, seed: int, max_moves: int) -> int:
    """The outcome. Every legal move is as likely as any other, and repeats are not checked."""
    copy(state, scratch.state)
    for move in range(max_moves):
        scratch.legal[:] = False
        kernels.legal(scratch.state, scratch.legal)
        action = draws.choose(scratch.legal, seed, move)
        if action < 0:
            raise ValueError("The game's rules give no legal move in a live position.")
        kernels.play(scratch.state, action)
        outcome = kernels.outcome(scratch.state)
        if outcome != ONGOING:
            return outcome
    raise ValueError("A random game is still going after the game's max_moves.")
