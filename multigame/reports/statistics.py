"""Intervals over seeds. A seed, not a game, is the unit: runs differ far more than matches do."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

ALPHA = 0.05
MIN_SEEDS = 3
BETTER, WORSE, UNCLEAR = "better", "worse", "no clear difference"

Values = Sequence[float]


@dataclass(frozen=True)
class Estimate:
    mean: float
    interval: tuple[float, float] | None
    """Student's t at 95%. One seed gives none."""


@dataclass(frozen=True)
class Comparison:
    difference: float
    interval: tuple[float, float] | None
    """Welch's t, widened by Holm's correction. Too few seeds give none."""
    p: float | None
    """Corrected in the same way."""
    verdict: str


def estimate(values: Values) -> Estimate:
    mean, count = float(np.mean(values)), len(values)
    if count < 2:
        return Estimate(mean, None)
    reach = float(stdtrit(count - 1, 1 - ALPHA / 2) * np.std(values, ddof=1) / math.sqrt(count))
    return Estimate(mean, (mean - reach, mean + reach))


def geometric_estimate(ratios: Values) -> Estimate:
    logs = estimate(np.log(ratios).tolist())
    interval = logs.interval and (math.exp(logs.interval[0]), math.exp(logs.interval[1]))
    return Estimate(math.exp(logs.mean), interval)


def compare_all(pairs: Sequence[tuple[Values, Values]], resolution: float) -> list[Comparison]:
    """Each first group against its second, with a 5% chance of any false claim among them all.

    Seeds that agree exactly, as saturated ones do, are taken to differ by `resolution`.
    """
    differences = [float(np.mean(ours) - np.mean(theirs)) for ours, theirs in pairs]
    results = [Comparison(difference, None, None, UNCLEAR) for difference in differences]
    tests = []
    for index, groups in enumerate(pairs):
        if min(map(len, groups)) >= MIN_SEEDS:
            error, freedom = _welch(groups, resolution)
            p = 2 * float(stdtr(freedom, -abs(differences[index]) / error))
            tests.append((p, index, error, freedom))

    # Holm: each claim loosens the level for the next test, and the first failure fixes it.
    unclaimed, corrected = len(tests), 0.0
    for rank, (p, index, error, freedom) in enumerate(sorted(tests)):
        corrected = min(1.0, max(corrected, p * (len(tests) - rank)))
        difference, reach = (
            differences[index],
            float(stdtrit(freedom, 1 - ALPHA / 2 / unclaimed)) * error,
        )
        verdict = UNCLEAR if corrected >= ALPHA else BETTER if difference > 0 else WORSE
        results[index] = Comparison(
            difference, (difference - reach, difference + reach), corrected, verdict
        )
        unclaimed -= verdict != UNCLEAR
    return results


def _welch(groups: tuple[Values, Values], resolution: float) -> tuple[float, float]:
    """The standard error of the difference of means, and its degrees of freedom."""
    counts = np.array([len(group) for group in groups])
    parts = np.array([max(np.var(group, ddof=1), resolution**2) for group in groups]) / counts
    return math.sqrt(parts.sum()), float(parts.sum() ** 2 / (parts**2 / (counts - 1)).sum())
