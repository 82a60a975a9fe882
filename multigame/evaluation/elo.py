"""Elo ratings by maximum likelihood, with a draw as half a win.

Every player is given one more game, drawn, and spread over its opponents. That keeps a clean sweep
finite, and moves other ratings very little.
"""

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit, log_expit

from multigame.rules.state import Array

ELO_PER_LOGIT = 400 / np.log(10)
REACH = 50  # In logits: further than any rating can be from its opponents'.


def fit_group(points: Array, games: Array) -> Array:
    """Ratings from a tournament, with the first player at zero.

    `points[i, j]` is what i scored in its `games[i, j]` games against j.
    """
    count = len(points)
    if count == 1:
        return np.zeros(1)
    extra = (1 - np.eye(count)) / (count - 1)
    points, games = points + extra / 2, games + extra

    def cost(others: Array) -> tuple[float, Array]:
        logits = np.append(0, others)
        leads = logits[:, None] - logits
        slope = (games * expit(leads) - points).sum(1)
        return -(points * log_expit(leads)).sum(), slope[1:]

    return np.append(0, minimize(cost, np.zeros(count - 1), jac=True).x) * ELO_PER_LOGIT


def fit_one(points: Array, games: Array, opponents: Array) -> float:
    """The rating that expects these points against opponents whose ratings stay as they are."""
    extra, logits = 1 / len(opponents), opponents / ELO_PER_LOGIT

    def surplus(logit: float) -> float:
        return float(np.sum(points + extra / 2 - (games + extra) * expit(logit - logits)))

    return float(brentq(surplus, logits.min() - REACH, logits.max() + REACH) * ELO_PER_LOGIT)
