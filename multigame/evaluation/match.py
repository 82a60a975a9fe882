"""Matches: seeded random openings, each played once with each colour."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import NormalDist
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from multigame.evaluation.players import Player
from multigame.rules.game import Game
from multigame.rules.positions import Positions
from multigame.rules.state import BLACK, ONGOING, WHITE, Array

if TYPE_CHECKING:
    from multigame.model.threads import Threads

MAX_GAMES_AT_ONCE = 64  # Per player and thread. It bounds the memory of the trees.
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
    """`count` different positions after random moves, the shortest openings first.

    Longer ones are more often already decided. Past a third of the board, openings repeat instead.
    """
    tries, drawn, length = 4 * count, [], SHORTEST_OPENING
    while True:
        drawn.append(Positions.start(game, tries))
        seeds = rng.integers(2**64, size=tries, dtype=np.uint64).tolist()
        drawn[-1].restart(np.arange(tries), game.initial(), [length] * tries, seeds)
        positions = Positions.join(drawn)
        first_seen = np.sort(np.unique(positions.states, axis=0, return_index=True)[1])
        if len(first_seen) >= count or length >= game.cells // 3:
            return positions[np.resize(first_seen, count)]
        length += 1


def play_games(
    players: Sequence[Player], seats: Array, positions: Positions, seeds: Array
) -> Array:
    """Play `positions` to their ends, in place, and return the outcomes.

    `seats` is [games, 2]: the indices of Black and White. Each player moves in all of its games
    at once.
    """
    games, outcomes = np.arange(len(positions)), np.full(len(positions), ONGOING)
    movers = {i: players[i].mover(int((seats == i).any(1).sum())) for i in np.unique(seats)}
    while (outcomes == ONGOING).any():
        for index, move in movers.items():
            to_move = seats[games, (positions.to_play == WHITE).astype(int)]
            turn = np.flatnonzero((outcomes == ONGOING) & (to_move == index))
            if len(turn):
                waiting = positions[turn]
                outcomes[turn] = waiting.play(move(waiting, seeds[turn]))
                positions[turn] = waiting
    return outcomes


class Pairing(NamedTuple):
    """A match between two of a list of players."""

    first: int
    second: int
    seed: int


def play_matches(
    players: Sequence[Player],
    pairings: Sequence[Pairing],
    game: Game,
    games: int,
    threads: "Threads",
    games_at_once: int = MAX_GAMES_AT_ONCE,
) -> list[MatchResult]:
    """Several matches in step, so that a player's batches draw on all of its matches."""
    numbers = np.arange(games)
    colours = np.where(numbers % 2 == 0, BLACK, WHITE)  # The first player's.
    draws = {}
    for seed in {pairing.seed for pairing in pairings}:
        rng = np.random.default_rng(seed)
        starts = openings(game, (games + 1) // 2, rng)[numbers // 2]
        draws[seed] = starts, rng.integers(2**64, size=games, dtype=np.uint64)

    def play(part: Array) -> list[list[tuple[int, tuple[int, ...]]]]:
        positions = Positions.join([draws[each.seed][0][part] for each in pairings])
        seeds = np.concatenate([draws[each.seed][1][part] for each in pairings])
        seats = np.array([each[:2][:: colours[n]] for each in pairings for n in part])
        results = (
            play_games(players, seats, positions, seeds).reshape(-1, len(part)) * colours[part]
        )
        return [
            [
                (int(result), positions.moves(row * len(part) + at))
                for at, result in enumerate(match)
            ]
            for row, match in enumerate(results)
        ]

    busiest = max(Counter(player for each in pairings for player in each[:2]).values())
    count = threads.count * math.ceil(busiest * games / games_at_once / threads.count)
    parts = threads.map(play, np.array_split(numbers, min(games, count)))
    return [_result(list(chain(*match))) for match in zip(*parts, strict=True)]


def play_match(
    first: Player, second: Player, game: Game, games: int, seed: int, threads: "Threads"
) -> MatchResult:
    return play_matches([first, second], [Pairing(0, 1, seed)], game, games, threads)[0]


def _result(games: list[tuple[int, tuple[int, ...]]]) -> MatchResult:
    results, records = zip(*games, strict=True)
    wins, draws, losses = (results.count(result) for result in (1, 0, -1))
    score, distinct = (wins + draws / 2) / len(games), len(set(records))
    interval = wilson_interval(score, distinct)
    return MatchResult(len(games), wins, draws, losses, score, interval, distinct)
