"""The measures of transfer, after Taylor and Stone (2009), read from one run's learning curve."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression


@dataclass(frozen=True)
class Cost:
    positions: float
    seconds: float


@dataclass(frozen=True)
class Point:
    positions: int
    seconds: float
    score: float
    """The mean score against the panel."""
    elo: float


@dataclass(frozen=True)
class Level:
    """The strength of baseline runs that finished a schedule of their own, and what it cost."""

    multiple: float
    score: float
    cost: Cost


@dataclass(frozen=True)
class SpeedUp:
    """The baseline's cost of a level, over this run's."""

    positions: float
    seconds: float
    positions_with_pretraining: float
    seconds_with_pretraining: float
    at_least: bool
    """The run began above the level, so it is charged for its first rated stretch."""


def area(curve: list[Point]) -> float:
    """The mean score over the run's positions, with straight lines between points."""
    positions, scores = [each.positions for each in curve], [each.score for each in curve]
    span = positions[-1] - positions[0]
    return float(np.trapezoid(scores, positions) / span) if span else scores[-1]


def speed_up(curve: list[Point], level: Level, pretraining: Cost) -> SpeedUp | None:
    """None if the run never reaches the level.

    It is read from the closest curve that never falls, so that one lucky rating does not count.
    """
    scores = isotonic_regression([each.score for each in curve]).x
    above = np.flatnonzero(scores >= level.score)
    if len(above) == 0 or len(curve) < 2:
        return None
    first = max(1, above[0])
    before, after, part = curve[first - 1], curve[first], 1.0
    if above[0] > 0:
        part = float((level.score - scores[first - 1]) / (scores[first] - scores[first - 1]))
    positions = before.positions + part * (after.positions - before.positions)
    seconds = before.seconds + part * (after.seconds - before.seconds)
    return SpeedUp(
        level.cost.positions / positions,
        level.cost.seconds / seconds,
        level.cost.positions / (positions + pretraining.positions),
        level.cost.seconds / (seconds + pretraining.seconds),
        at_least=bool(above[0] == 0),
    )
