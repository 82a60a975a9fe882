"""Matches: seeded random openings, each played once with each colour."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from multigame.evaluation.players import RESIGN, Player
from multigame.rules.game import Game
from multigame.rules.positions import Positions
from multigame.rules.state import BLACK, ONGOING, WHITE, Array

if TYPE_CHECKING:
    from multigame.model.threads import Threads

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
                actions = move(waiting, seeds[turn])
                if (resigns := actions == RESIGN).any():
                    outcomes[turn[resigns]] = -waiting.to_play[resigns]
                    turn, waiting, actions = turn[~resigns], waiting[~resigns], actions[~resigns]
                outcomes[turn] = waiting.play(actions)
                positions[turn] = waiting
    return outcomes


class Pairing(NamedTuple):
    """A match between two of a list of players."""

    first: int
    second: int
    seed: int


class Finished(NamedTuple):
    """A game of a match."""

    number: int
    colour: int
    """The first player's."""
    outcome: int
    actions: tuple[int, ...]


def play_matches(
    players: Sequence[Player],
    pairings: Sequence[Pairing],
    game: Game,
    games: int,
    threads: "Threads",
    games_at_once: int | None = None,
    witness: Callable[[Finished], object] = lambda _: None,
) -> list[MatchResult]:
    """Several matches in step, so that a player's batches draw on all of its matches.

    `witness` is told of games as they finish, on the threads that played them.
    """
    numbers = np.arange(games)
    colours = np.where(numbers % 2 == 0, BLACK, WHITE)
    draws = {}
    for seed in {pairing.seed for pairing in pairings}:
        rng = np.random.default_rng(seed)
        starts = openings(game, (games + 1) // 2, rng)
        draws[seed] = starts, rng.integers(2**64, size=games, dtype=np.uint64)

    def play(part: Array) -> list[list[Finished]]:
        positions = Positions.join([draws[each.seed][0][part // 2] for each in pairings])
        seeds = np.concatenate([draws[each.seed][1][part] for each in pairings])
        seats = np.array([each[:2][:: colours[n]] for each in pairings for n in part])
        outcomes = play_games(players, seats, positions, seeds).tolist()
        ended = [
            Finished(number, int(colours[number]), outcomes[row], positions.moves(row))
            for row, number in enumerate(part.tolist() * len(pairings))
        ]
        for each in ended:
            witness(each)
        return [ended[at : at + len(part)] for at in range(0, len(ended), len(part))]

    busiest = max(Counter(player for each in pairings for player in each[:2]).values())
    games_at_once = games_at_once or min(player.games_at_once for player in players)
    count = threads.count * math.ceil(busiest * games / games_at_once / threads.count)
    parts = threads.map(play, np.array_split(numbers, min(games, count)))
    return [tally([g for some in match for g in some]) for match in zip(*parts, strict=True)]


def tally(games: Sequence[Finished]) -> MatchResult:
    results = Counter(each.outcome * each.colour for each in games)
    wins, draws, losses = results[1], results[0], results[-1]
    score, distinct = (wins + draws / 2) / len(games), len({each.actions for each in games})
    interval = wilson_interval(score, distinct)
    return MatchResult(len(games), wins, draws, losses, score, interval, distinct)
