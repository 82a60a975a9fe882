import numpy as np
import pytest
from scipy import stats

from multigame.reports.statistics import (
    BETTER,
    UNCLEAR,
    WORSE,
    compare_all,
    estimate,
    geometric_estimate,
)

RESOLUTION = 1 / 280


def test_an_interval_over_seeds_is_students():
    # The standard error is 1 / √3, and t is 4.303.
    assert estimate([1, 2, 3]).interval == pytest.approx((2 - 2.484, 2 + 2.484), abs=1e-3)
    assert estimate([1]).interval is None
    assert geometric_estimate([1, 4, 16]).mean == pytest.approx(4)


def test_one_comparison_is_welchs_test():
    ours, theirs = [0.61, 0.7, 0.66, 0.72], [0.5, 0.41, 0.56]
    (found,) = compare_all([(ours, theirs)], RESOLUTION)
    expected = stats.ttest_ind(ours, theirs, equal_var=False)
    assert found.p == pytest.approx(expected.pvalue) and found.verdict == BETTER
    assert found.interval == pytest.approx(tuple(expected.confidence_interval()))


def test_holm_multiplies_the_smallest_p_by_the_most():
    base = np.array([0.4, 0.5, 0.6])
    pairs = [(base + shift, base) for shift in (0.24, -0.9, 0.23)]
    raw = [stats.ttest_ind(*pair, equal_var=False).pvalue for pair in pairs]
    found = compare_all(pairs, RESOLUTION)
    assert max(raw) < 0.05
    assert [each.p for each in found] == pytest.approx([2 * raw[0], 3 * raw[1], 2 * raw[0]])
    assert [each.verdict for each in found] == [UNCLEAR, WORSE, UNCLEAR]


def test_too_few_seeds_or_identical_ones_claim_nothing():
    few, saturated = compare_all([([0.9, 0.91], [0.1, 0.11]), ([1] * 5, [1] * 5)], RESOLUTION)
    assert (few.verdict, few.interval) == (UNCLEAR, None)
    assert saturated.verdict == UNCLEAR and np.isfinite(saturated.interval).all()


def simulated_study(rng, arms, seeds, effect):
    """Three measures of each arm against one baseline, from 280 games. Arms differ in spread."""
    luck = rng.normal(size=(arms + 1, 1, seeds)) * rng.uniform(0.02, 0.05, (arms + 1, 1, 1))
    means = np.array([0.2, 0.5, 0.7])[:, None] + luck
    means[1] += effect
    baseline, *others = rng.binomial(280, means.clip(0, 1)) / 280
    return compare_all([p for arm in others for p in zip(arm, baseline, strict=True)], RESOLUTION)


@pytest.mark.parametrize(("arms", "seeds"), [(1, 3), (1, 5), (10, 3), (10, 5)])
def test_of_1000_studies_with_no_true_effect_about_5_percent_or_fewer_claim_one(arms, seeds):
    rng, claims = np.random.default_rng(0), 0
    for _ in range(1000):
        found = simulated_study(rng, arms, seeds, effect=0)
        claims += any(each.verdict != UNCLEAR for each in found)
        for each in found:
            assert (each.interval[0] <= 0 <= each.interval[1]) == (each.verdict == UNCLEAR)
    assert claims <= 55


def test_a_true_effect_is_found():
    rng = np.random.default_rng(0)
    studies = [simulated_study(rng, arms=10, seeds=5, effect=0.25) for _ in range(100)]
    assert sum(found[1].verdict == BETTER for found in studies) >= 90
