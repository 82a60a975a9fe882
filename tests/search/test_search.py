"""Limits, batching, the cache and randomness."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from multigame.errors import UserError
from multigame.rules.positions import Positions
from multigame.search import search as search_module
from tests.helpers import GAMES, position_after, small_task, task
from tests.search.networks import (
    RULES,
    PseudoNetwork,
    constant_network,
    decide,
    openings,
    searcher,
    seeds,
)


def check_sound(found, positions):
    legal = positions.legal()
    assert legal[np.arange(len(legal)), found.actions].all()
    assert (found.policies >= 0).all()
    assert found.policies.sum(axis=1) == pytest.approx(1)
    assert not found.policies[~legal].any() and not found.visit_counts[~legal].any()
    assert (abs(found.values) <= 1 + 1e-6).all() and (abs(found.q_values) <= 1 + 1e-6).all()


def same(first, second):
    return all(np.array_equal(*pair) for pair in zip(first, second, strict=True))


@pytest.mark.parametrize("simulations", [0, 1, 2])
@pytest.mark.parametrize("explore", [False, True])
@pytest.mark.parametrize("rule", RULES)
def test_the_smallest_searches_are_sound(rule, explore, simulations):
    for small in map(small_task, GAMES):
        positions = openings(small.game, 8)
        found = decide(small, rule, positions, explore=explore, simulations=simulations)
        check_sound(found, positions)
        assert found.visit_counts.sum(axis=1).max() == simulations


@settings(max_examples=200)
@given(
    game=st.sampled_from(GAMES),
    rule=st.sampled_from(RULES),
    sharpness=st.sampled_from([0, 1, 100, 1e30]),
    seed=st.integers(0, 255),
    options=st.fixed_dictionaries(
        {
            "explore": st.booleans(),
            "simulations": st.integers(0, 80),
            "root_moves": st.integers(1, 99),
            "pending_leaves": st.integers(1, 20),
            "c_scale": st.sampled_from([0, 0.1, 1000]),
            "c_puct": st.sampled_from([0, 1.5, 1000]),
            "dirichlet_concentration": st.sampled_from([1e-4, 10]),
            "dirichlet_share": st.sampled_from([0, 0.25, 1]),
        }
    ),
)
def test_any_search_is_sound_and_leaves_its_games_alone(game, rule, sharpness, seed, options):
    small = small_task(game)
    positions, network = openings(small.game, 4, seed), PseudoNetwork(small, seed)

    def sharpened(planes, scalars):
        logits, values = network(planes, scalars)
        return sharpness * logits, values

    found = decide(small, rule, positions, sharpened, **options)
    check_sound(found, positions)
    assert same(positions.history, openings(small.game, 4, seed).history)
    # Only a proof may end a search early, and then the root is worth a result exactly.
    spent = found.visit_counts.sum(axis=1)
    assert (spent <= options["simulations"]).all()
    proven = found.values[spent < options["simulations"]]
    assert proven == pytest.approx(proven.round())


@pytest.mark.parametrize("simulations", [0, 1, 20])
@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    ("name", "moves", "action"),
    [("relay", "a2 b2 b1 a1", 16), ("tictactoe", "b2 a1 a3 c1 b1 b3 c2 a2", 2)],
)
def test_a_single_legal_move_is_played(name, moves, action, rule, simulations):
    position = position_after(task(name).game, moves)
    found = decide(task(name), rule, position, explore=True, simulations=simulations)
    check_sound(found, position)
    assert (found.actions[0], found.policies[0, action]) == (action, 1)


@pytest.mark.parametrize("rule", ["gumbel", "puct"])
def test_huge_logits_on_illegal_moves_change_nothing(rule):
    position, logits = position_after(task("tictactoe").game, "a3"), np.linspace(-1, 1, 10)
    usual = decide(task("tictactoe"), rule, position, constant_network(logits), explore=True)
    logits[[0, -1]] = 3e38
    found = decide(task("tictactoe"), rule, position, constant_network(logits), explore=True)
    check_sound(found, position)
    assert same(found, usual)


@pytest.mark.parametrize(("logit", "value"), [(np.nan, 0), (np.inf, 0), (0, np.nan)])
def test_a_network_that_has_diverged_is_reported(logit, value):
    small, network = task("tictactoe"), constant_network(np.full(10, logit), value)
    with pytest.raises(UserError, match="tictactoe"):
        decide(small, "gumbel", Positions.start(small.game), network)


@pytest.mark.parametrize(("games", "seed_count"), [(3, 3), (2, 1), (1, 2)])
def test_games_without_a_tree_or_a_seed_each_are_refused(games, seed_count):
    small = task("tictactoe")
    with pytest.raises(ValueError, match=f"{games} games, {seed_count} seeds, 2 trees"):
        searcher(small, "gumbel", 2)(Positions.start(small.game, games), seeds(seed_count))


@pytest.mark.parametrize("rule", ["gumbel", "puct"])
def test_finished_games_never_reach_the_network(rule):
    small, stone_counts = task("tictactoe"), set()
    lines = [*np.arange(9).reshape(3, 3), *np.arange(9).reshape(3, 3).T, (0, 4, 8), (2, 4, 6)]

    def network(planes, scalars):
        stones = planes[:, 1:3].reshape(-1, 2, 9)
        assert not stones[:, :, lines].all(axis=-1).any()
        stone_counts.update(stones.sum(axis=(1, 2)).tolist())
        return PseudoNetwork(small)(planes, scalars)

    decide(small, rule, openings(small.game, 40), network, simulations=300)
    assert stone_counts == set(range(9))


@pytest.mark.parametrize(("rule", "leaves"), [("gumbel", 8), ("puct", 4)])
def test_a_single_game_sends_several_different_leaves_at_a_time(rule, leaves):
    go, network = task("go9"), PseudoNetwork(task("go9"))
    search = searcher(go, rule, 1, network, simulations=64, root_moves=8, pending_leaves=4)
    assert search(Positions.start(go.game), seeds(1)).visit_counts.sum() == 64
    assert max(map(len, network.batches)) == leaves
    assert len(network.batches) < 30
    assert len(set(network.rows)) == len(network.rows) == search.evaluations
    assert search.simulations == 65


def test_the_cache_answers_a_repeat_until_the_network_is_replaced():
    small = task("connect4")
    position, network = Positions.start(small.game), PseudoNetwork(small)
    search = searcher(small, "gumbel", 1, network)
    first, asked = search(position, seeds(1)), len(network.rows)
    assert same(search(position, seeds(1)), first)
    assert len(network.rows) == asked

    renewed = search.use(PseudoNetwork(small, salt=1))(position, seeds(1))
    assert same(renewed, decide(small, "gumbel", position, PseudoNetwork(small, salt=1)))
    assert not same(renewed, first)


@pytest.mark.parametrize("game", GAMES)
def test_the_cache_changes_no_gumbel_result(game, monkeypatch):
    small, options = small_task(game), {"explore": True, "simulations": 50}
    positions = openings(small.game, 16)
    cached = searcher(small, "gumbel", 16, **options)
    cached(positions, seeds(16, first=100))
    cached.evaluations = 0
    monkeypatch.setattr(search_module, "MAX_CACHE_BYTES", 0)
    one_slot = searcher(small, "gumbel", 16, **options)
    assert same(cached(positions, seeds(16)), one_slot(positions, seeds(16)))
    assert cached.evaluations < one_slot.evaluations / 2


def test_the_cache_tells_apart_positions_that_differ_only_in_komi():
    small = small_task("go", komi=0.5)
    search = searcher(small, "gumbel", 1, simulations=0)
    for komi in (0.5, -0.5, 0, 1):
        search(Positions.start(small_task("go", komi=komi).game), seeds(1))
    assert search.evaluations == 4


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("game", GAMES)
def test_a_result_depends_neither_on_batch_mates_nor_on_earlier_searches(game, rule):
    # A cached leaf is never pending, so with several leaves PUCT does depend on the cache.
    small, options = small_task(game), {"explore": True, "simulations": 40, "pending_leaves": 1}
    positions, alone = openings(small.game, 8), searcher(small, rule, 3, **options)
    together = decide(small, rule, positions, **options)
    for index in reversed(range(8)):
        found = alone(positions[[index]], seeds(1, first=index))
        assert same(found, [array[[index]] for array in together])


@pytest.mark.parametrize("explore", [False, True])
@pytest.mark.parametrize("rule", RULES)
def test_seeds_repeat_and_matter_wherever_there_is_chance(rule, explore):
    small = task("go5")
    positions = Positions.start(small.game, 8)
    first, again = (decide(small, rule, positions, explore=explore) for _ in range(2))
    assert same(first, again)
    differ = len(np.unique(first.visit_counts, axis=0)) > 1
    assert differ == (explore or rule == "rollouts")


def test_one_seed_gives_new_noise_at_each_move():
    small, flat = task("gomoku9"), constant_network(np.zeros(82))
    search = searcher(small, "gumbel", 1, flat, explore=True, simulations=8)
    start, later = (position_after(small.game, moves) for moves in ("", "a1 b1"))
    tried = [search(each, seeds(1)).visit_counts for each in (start, later)]
    assert (tried[0] & tried[1]).sum() < 4


PRIORS = np.array([0.4, 0.2, 0.15, 0.1, 0.05, 0.05, 0.03, 0.015, 0.005, 0])


def first_moves(rule, games=4000, **options):
    """Noisy searches of one position, with a network that gives PRIORS and no opinion on value."""
    small, network = task("tictactoe"), constant_network(np.log(PRIORS + 1e-12))
    positions = Positions.start(small.game, games)
    return decide(small, rule, positions, network, explore=True, **options)


def shares(actions):
    return np.bincount(actions, minlength=len(PRIORS)) / len(actions)


@pytest.mark.parametrize("simulations", [0, 8])
def test_gumbel_search_samples_from_the_prior_when_all_moves_are_as_good(simulations):
    found = first_moves("gumbel", simulations=simulations, root_moves=4)
    assert shares(found.actions) == pytest.approx(PRIORS, abs=0.02)
    assert np.allclose(found.policies, PRIORS, atol=1e-6)


def test_gumbel_root_moves_are_sampled_without_replacement():
    second = [sum(p * q / (1 - p) for p in np.delete(PRIORS, at)) for at, q in enumerate(PRIORS)]
    found = first_moves("gumbel", simulations=2, root_moves=2)
    assert found.visit_counts.mean(axis=0) == pytest.approx(PRIORS + second, abs=0.025)


def test_puct_mixes_dirichlet_noise_into_the_prior():
    found = first_moves("puct", simulations=0, dirichlet_concentration=3, dirichlet_share=0.25)
    noise = (found.policies - 0.75 * PRIORS)[:, :9] / 0.25
    assert noise.mean(axis=0) == pytest.approx(1 / 9, abs=0.01)
    assert noise.var(axis=0) == pytest.approx(1 / 9 * 8 / 9 / (3 + 1), rel=0.15)


def test_puct_samples_by_visits_early_in_a_game_and_then_plays_the_most_visited():
    early = first_moves("puct", simulations=8, temperature_moves=1)
    assert shares(early.actions) == pytest.approx(early.visit_counts.mean(axis=0) / 8, abs=0.02)
    late = first_moves("puct", games=100, simulations=8, temperature_moves=0)
    assert (late.visit_counts[np.arange(100), late.actions] == late.visit_counts.max(axis=1)).all()
