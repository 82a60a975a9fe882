"""Matches: seeded random openings, each played once with each colour."""

import math
from concurrent.futures import Executor
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from multigame.evaluation.players import Player
from multigame.rules.game import Game
from multigame.rules.positions import Positions
from multigame.rules.state import BLACK, ONGOING, WHITE, Array

MAX_GAMES_AT_ONCE = 64  # Per thread. It bounds the memory of the trees.
SHORTEST_OPENING = 2


@dataclass(frozen=True)
class MatchResult:
    """From the first player's side."""

    games: int
    wins: int
    draws: int
    losses: int
    score: float
    """Wins and half of the draws, as a share of the games."""
    interval: tuple[float, float]
    """Wilson's 95% interval for the score. A game that was played twice counts once."""
    distinct_games: int


def wilson_interval(score: float, trials: int) -> tuple[float, float]:
    z = NormalDist().inv_cdf(0.975)
    centre = (score * trials + z**2 / 2) / (trials + z**2)
    reach = z * math.sqrt(score * (1 - score) * trials + z**2 / 4) / (trials + z**2)
    return max(0.0, min(score, centre - reach)), min(1.0, max(score, centre + reach))


def openings(game: Game, count: int, rng: np.random.Generator) -> Positions:
    """The shortest random openings that give `count` different positions.

    Past a third of the board they would decide the game, so there they repeat instead.
    """
    tries = 4 * count
    positions, length = Positions.start(game, tries), SHORTEST_OPENING
    while True:
        seeds = rng.integers(2**64, size=tries, dtype=np.uint64).tolist()
        positions.restart(np.arange(tries), game.initial(), [length] * tries, seeds)
        first_seen = np.sort(np.unique(positions.states, axis=0, return_index=True)[1])
        if len(first_seen) >= count or length >= game.cells // 3:
            return positions[np.resize(first_seen, count)]
        length += 1


def play_games(
    first: Player, second: Player, positions: Positions, colours: Array, seeds: Array
) -> Array:
    """Play `positions` to their ends, in place. `colours` are the first player's."""
    outcomes = np.full(len(positions), ONGOING)
    seats = [(first.mover(len(positions)), colours), (second.mover(len(positions)), -colours)]
    while (outcomes == ONGOING).any():
        for move, colour in seats:
            turn = np.flatnonzero((outcomes == ONGOING) & (positions.to_play == colour))
            if len(turn):
                waiting = positions[turn]
                outcomes[turn] = waiting.play(move(waiting, seeds[turn]))
                positions[turn] = waiting
    return outcomes


def play_match(
    first: Player, second: Player, game: Game, games: int, seed: int, threads: Executor, parts: int
) -> MatchResult:
    """The games are divided into at least `parts` batches, which `threads` play."""
    rng, numbers = np.random.default_rng(seed), np.arange(games)
    starts = openings(game, (games + 1) // 2, rng)
    colours = np.where(numbers % 2 == 0, BLACK, WHITE)
    seeds = rng.integers(2**64, size=games, dtype=np.uint64)

    def play(batch: Array) -> list[tuple[int, tuple[int, ...]]]:
        positions = starts[batch // 2]
        results = (
            play_games(first, second, positions, colours[batch], seeds[batch]) * colours[batch]
        )
        return [(int(result), positions.moves(index)) for index, result in enumerate(results)]

    batches = np.array_split(numbers, min(games, max(parts, math.ceil(games / MAX_GAMES_AT_ONCE))))
    results, records = zip(
        *(each for part in threads.map(play, batches) for each in part), strict=True
    )
    wins, draws, losses = (results.count(result) for result in (1, 0, -1))
    score, distinct = (wins + draws / 2) / games, len(set(records))
    return MatchResult(
        games, wins, draws, losses, score, wilson_interval(score, distinct), distinct
    )
