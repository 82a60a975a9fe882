"""How far a run has come. Every rank holds the same copy, and every schedule derives from it."""

import math
from dataclasses import dataclass, field

from multigame.config.schema import BudgetConfig

Metrics = dict[str, float | int | str]


@dataclass
class Progress:
    rounds: int = 0
    """Finished: played, trained on and logged."""
    positions: int = 0
    """Searched in the tasks that the budget is for."""
    task_positions: dict[str, int] = field(default_factory=dict)
    seconds: float = 0.0
    train_steps: int = 0
    train_steps_due: int = 0
    round_fraction: float = 0.0
    """Of the budget, spent when this round began. It sets the round's stage and learning rate."""
    stage: int = 0
    round_metrics: Metrics = field(default_factory=dict)
    """What has been measured in this round."""
    unlogged: dict[str, float] = field(default_factory=dict)
    """Sums over the rounds since the last logged row."""
    record_positions: int = 0
    snapshots: int = 0
    rating_seconds: list[float] = field(default_factory=list)
    backend: str = "none"

    def is_over(self, budget: BudgetConfig) -> bool:
        return self.fraction_of(budget) == 1 and self.train_steps == self.train_steps_due

    def fraction_of(self, budget: BudgetConfig) -> float:
        by_positions = self.positions / (budget.positions or math.inf)
        return min(1.0, max(by_positions, self.seconds / 60 / (budget.minutes or math.inf)))
