"""The terms that both sides of a benchmark are held to."""

import importlib
import time
from typing import NamedTuple

SIMULATIONS, ROOT_MOVES = 32, 16
SECONDS = 2


class Case(NamedTuple):
    task: str
    opening_moves: int
    """Random ones, so that every game in a batch is at a different mid-game position."""
    channels: int = 0
    blocks: int = 0
    """With none, there is no network: priors and values are fixed random numbers."""


CASES = {
    "connect4": Case("connect4", 12),
    "go9": Case("go9", 30),
    "connect4-64x4": Case("connect4", 12, 64, 4),
    "go9-64x6": Case("go9", 30, 64, 6),
    "go9-128x6": Case("go9", 30, 128, 6),
}


def measure(side, case):
    """Only this side's libraries are imported."""
    return importlib.import_module(f"tests.benchmarks.{side}").measure(CASES[case])


def calls_per_second(action):
    """After one call, which may compile."""
    action()
    calls, started = 0, time.perf_counter()
    while (spent := time.perf_counter() - started) < SECONDS:
        action()
        calls += 1
    return calls / spent
