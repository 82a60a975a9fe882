import numpy as np
import pytest

from multigame.evaluation.elo import fit_group, fit_one

PLANTED = np.array([0, 100, 250, 300, 600])


def chance(lead):
    return 1 / (1 + 10 ** (-lead / 400))


def test_ratings_recover_planted_strengths():
    rng, games = np.random.default_rng(0), 4000 * (1 - np.eye(5, dtype=int))
    above = np.triu(rng.binomial(games, chance(PLANTED[:, None] - PLANTED)))
    fitted = fit_group(above + np.tril(games - above.T), games)
    np.testing.assert_allclose(fitted, PLANTED, atol=15)
    for planted in (-200, 180, 800):
        points = rng.binomial(4000, chance(planted - PLANTED))
        assert fit_one(points, np.full(5, 4000), fitted) == pytest.approx(planted, abs=20)


def test_three_wins_in_four_are_191_points():
    assert fit_one(np.array([7500]), np.array([10000]), np.zeros(1)) == pytest.approx(191, abs=0.5)


def test_a_clean_sweep_and_all_draws_stay_finite():
    games, level = np.array([100]), np.zeros(1)
    # With the added draw, 100–0 is 100.5–0.5.
    assert fit_one(np.array([100]), games, level) == pytest.approx(400 * np.log10(201))
    assert fit_one(np.array([0]), games, level) == pytest.approx(-400 * np.log10(201))
    assert fit_one(np.array([50]), games, level) == pytest.approx(0, abs=1e-6)

    all_games = 100 * (1 - np.eye(3))
    ladder = fit_group(np.tril(all_games), all_games)
    assert np.isfinite(ladder).all() and 0 == ladder[0] < ladder[1] < ladder[2] < 3000
    assert fit_group(all_games / 2, all_games) == pytest.approx(0)
