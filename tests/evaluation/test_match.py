import numpy as np
import pytest

import multigame
from multigame import UserError
from multigame.evaluation.match import Pairing, openings, play_matches, wilson_interval
from multigame.evaluation.players import Player, RandomPlayer, RolloutPlayer
from multigame.model.threads import Threads
from tests.helpers import task


def play_match(first, second, game, games, seed, threads):
    return play_matches([first, second], [Pairing(0, 1, seed)], game, games, threads)[0]


class FirstLegalMove(Player):
    def mover(self, games):
        return lambda positions, seeds: positions.legal().argmax(1)


def test_wilson_intervals_match_worked_values():
    assert wilson_interval(0.5, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert wilson_interval(1.0, 100) == pytest.approx((0.9630, 1.0), abs=1e-4)


def test_every_opening_is_played_with_both_colours():
    with Threads(2) as threads:
        result = play_match(FirstLegalMove(), FirstLegalMove(), task("hex7").game, 50, 0, threads)
    assert (result.wins, result.losses, result.distinct_games) == (25, 25, 25)
    assert result.interval == wilson_interval(0.5, 25)


def test_openings_lengthen_until_they_differ():
    game, rng = task("connect4").game, np.random.default_rng(0)
    for count, lengths in [(10, [2] * 10), (100, [2] * 49 + [3] * 51)]:
        starts = openings(game, count, rng)
        assert len(np.unique(starts.states, axis=0)) == count
        assert starts.history.lengths.tolist() == lengths


def test_a_match_depends_on_its_seed_and_not_on_how_it_is_divided():
    game = task("relay")

    def match(seed, parts):
        with Threads(parts) as threads:
            players = RolloutPlayer(game, 4), RandomPlayer()
            return play_match(*players, game.game, 201, seed, threads)

    assert match(0, 1) == match(0, 7) != match(1, 1)


def test_the_score_is_the_first_players():
    strong = multigame.match("rollout:100", "random", "connect4", games=40)
    weak = multigame.match("random", "rollout:100", "connect4", games=40)
    assert strong.interval[0] > 0.75 and weak.interval[1] < 0.25
    assert strong.wins + strong.draws + strong.losses == 40


def test_a_model_plays_boards_of_its_games_that_it_never_trained_on(source):
    assert multigame.match(multigame.load(source), source, "go7", 4, simulations=0).score == 0.5


def test_analysis_names_moves_as_people_write_them(source):
    model = multigame.load(source)
    analysis = model.analyse("connect4", "1 2 1 2 1 2", simulations=64)
    assert (next(iter(analysis.policy)), analysis.value) == ("1", 1)
    assert sum(model.analyse("go5", ["C3", "pass"]).policy.values()) == pytest.approx(1)
    with pytest.raises(UserError, match="illegal move 'c3'"):
        model.analyse("go5", "c3 c3")
