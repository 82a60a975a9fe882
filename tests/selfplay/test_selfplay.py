import numpy as np
import pytest

from multigame.config.schema import Config, SearchConfig, SelfPlayConfig
from multigame.model.inference import Sample
from multigame.rules.state import BLACK, DRAW, WHITE
from multigame.selfplay.actor import Actor
from multigame.selfplay.crew import Crew
from multigame.selfplay.pool import Pool
from multigame.selfplay.targets import ending_dtype, example_dtype, label, step_dtype
from tests.helpers import GAMES, small_task, task
from tests.model.networks import random_network


def play(game, moves=60, slots=8, **selfplay):
    def indifferent(planes, scalars):
        return np.zeros((len(planes), game.game.actions)), np.zeros(len(planes))

    config = Config(selfplay=SelfPlayConfig(**selfplay), search=SearchConfig(simulations=8))
    actor = Actor(game, config, np.arange(slots), slots)
    return actor, actor.play(indifferent, moves, lambda: False)


def pooled(game, examples):
    pool = Pool(game, 10_000, 10_000, 0)
    pool.add(examples)
    return pool.draw(2000, np.random.default_rng(0))


def test_value_targets_follow_the_mover_even_when_a_player_moves_twice():
    game = task("tictactoe")
    steps, endings = np.zeros(4, step_dtype(game)), np.zeros(2, ending_dtype(game))
    steps["game"] = 7, 3, 7, 7
    steps["to_play"] = BLACK, WHITE, BLACK, WHITE
    steps["value"] = 0.2, 0.5, 0.4, -0.6
    endings["game"], endings["outcome"] = (7, 3), (BLACK, DRAW)
    # Game 7 backwards, to Black: (0.6 + 1) / 2 = 0.8, (0.4 + 0.8) / 2 = 0.6, (0.2 + 0.6) / 2 = 0.4
    expected = [[0.25, 0.75, 0], [0.7, 0, 0.3], [0.8, 0, 0.2], [0.1, 0, 0.9]]
    np.testing.assert_allclose(label(steps, endings, 0.5)["outcome"], expected, atol=1e-3)


@pytest.mark.parametrize("name", GAMES)
def test_no_searched_position_is_lost_and_batches_keep_targets_on_legal_moves(name):
    game = small_task(name)
    actor, played = play(game)
    assert len(played.examples) + len(actor.steps) == played.positions == 8 * 60
    batch = pooled(game, played.examples)
    np.testing.assert_allclose(batch.policy.sum(1, dtype=float), 1, atol=0.01)
    np.testing.assert_allclose(batch.outcome.sum(1, dtype=float), 1, atol=0.01)
    assert not batch.policy[~batch.legal].any()
    on_cells = batch.legal[:, :-1].reshape(2000, -1, game.game.rows, game.game.columns).any(1)
    assert (batch.planes[:, 0] == on_cells).all()


def test_ownership_score_and_outcome_agree_and_turn_with_the_board():
    game = task("go5", komi=0.5)
    batch = pooled(game, play(game, moves=200, td_lambda=1.0)[1].examples)
    komi = batch.scalars[:, 0] * 10
    np.testing.assert_allclose(batch.ownership.sum(1) + komi, batch.score, atol=0.01)
    assert (np.sign(batch.score) == batch.outcome[:, 0] - batch.outcome[:, 2]).all()

    example = np.zeros(1, example_dtype(game))
    stones = np.zeros((len(game.planes), 25), bool)
    stones[1, 1], example["ownership"][0, 1], example["policy"][0, 1] = True, 1, 1
    example["planes"] = np.packbits(stones)
    turned = pooled(game, example)
    assert len(np.unique(turned.ownership, axis=0)) == 8
    assert (turned.planes[:, 1].reshape(-1, 25) == turned.ownership).all()
    assert (turned.policy[:, :-1] == turned.ownership).all()


def test_self_play_draws_komi_from_its_range_and_counts_games_that_hit_the_cap():
    game = task("go5", komi_range=[1, 2], move_cap=6)
    _, played = play(game, opening_moves=0)
    assert set(np.abs(played.examples["scalars"][:, 0] * 10).round(1)) == {1, 1.5, 2}
    assert played.endings["cut_short"][played.endings["length"] == 6].mean() > 0.5
    assert not played.endings["cut_short"][played.endings["length"] < 6].any()


def test_the_window_holds_the_latest_positions_and_grows_up_to_its_bound():
    game = task("tictactoe")
    pool, windows = Pool(game, min_window=10, max_window=40, growth=0.25), []
    for start in range(0, 200, 50):
        examples = np.zeros(50, example_dtype(game))
        examples["score"] = np.arange(start, start + 50)
        pool.add(examples)
        drawn = set(pool.draw(2000, np.random.default_rng(0)).score)
        assert drawn == set(range(start + 50 - pool.window, start + 50))
        windows.append(pool.window)
    assert windows == [22, 35, 40, 40]


def test_ranks_and_actors_play_different_games():
    game = task("go5")
    network, config, lines = random_network(game), Config(), []
    for rank in range(2):
        crew = Crew(network, [game], config, {"go5": 16}, threads=2, rank=rank, ranks=2)
        crew.play({"go5": Sample.from_random_games(game)}, 6, lambda: False)
        assert len(crew.actors) == 2
        lines += [each.positions.moves(index) for each in crew.actors for index in range(4)]
    assert len(set(lines)) == 16


def test_a_proven_game_is_searched_to_its_end_if_the_network_has_no_idea_of_it():
    _, played = play(task("tictactoe"), opening_moves=0)
    assert len(played.endings) > 40
    assert len(played.examples) == played.endings["length"].sum()


def test_most_decided_games_leave_their_slots_and_are_still_played_to_their_ends():
    def sure(planes, scalars):
        """Of a win for Black, whose komi is against it."""
        return np.zeros((len(planes), 26)), -0.99 * np.sign(scalars[:, 0])

    game, slots = task("go5"), 200
    for decided, (fewest, most) in [(0.9, (0.75, 0.95)), (1, (0, 0))]:
        config = Config(selfplay=SelfPlayConfig(opening_moves=0, decided=decided))
        played = Actor(game, config, np.arange(slots), slots).play(sure, 1, lambda: False)
        assert fewest <= len(played.examples) / slots <= most
        assert (played.endings["length"] > 10).all()
        assert (played.endings["ownership"].sum(1) - 7.5 == played.endings["score"]).all()
