"""All that a report says, as data. `summary.json` is exactly this."""

from dataclasses import dataclass, field

from multigame.config.study import RatingConfig
from multigame.reports.measures import Cost, Level, Point, SpeedUp
from multigame.reports.panel import Roster
from multigame.reports.samples import SampleGame
from multigame.reports.statistics import Comparison, Estimate

FORMAT_VERSION = 1
COMPARED = {"jumpstart": "jumpstart", "area": "area under the curve", "final": "final strength"}
SPEED_UPS = {
    "positions": "positions",
    "seconds": "seconds",
    "positions_with_pretraining": "positions, with pretraining",
    "seconds_with_pretraining": "seconds, with pretraining",
}


@dataclass
class SeedResult:
    run: str
    seed: int
    finished: bool
    train_steps: int
    pretraining: Cost
    curve: list[Point]
    measures: dict[str, float]
    """Those of COMPARED, and `elo`."""
    speed_ups: list[SpeedUp | None]
    """One for each of the target's levels."""
    against_strongest: float
    """The last weights' score against the panel's highest-rated member."""
    draw_rate: float
    forgetting: dict[str, list[float]] = field(default_factory=dict)
    """By source task, at each point of the curve: the score there against the source itself."""
    blocks: dict[str, list[float]] = field(default_factory=dict)
    """By block: `drift`, `cka_with_start` and `cka_with_baseline`, where they apply."""


@dataclass
class LevelResult:
    reached: int
    """Seeds that reached the level."""
    at_least: bool
    speed_ups: dict[str, Estimate]
    """Geometric means by the keys of SPEED_UPS; none unless every seed reached the level."""


@dataclass
class ArmResult:
    name: str
    settings: dict[str, str]
    baseline: str | None
    weights: int
    seeds: list[SeedResult]
    measures: dict[str, Estimate]
    levels: list[LevelResult]
    comparisons: dict[str, Comparison] = field(default_factory=dict)

    @property
    def finished(self) -> bool:
        return all(seed.finished for seed in self.seeds)


@dataclass
class TargetResult:
    name: str
    rules: str
    baseline: str | None
    panel: Roster
    panel_elos: list[float]
    levels: list[Level]
    arms: list[ArmResult]
    games: list[SampleGame]


@dataclass
class ChainResult:
    arm: str
    tasks: list[str]
    scores: list[list[float | None]]
    """[stage][task], as means over seeds; None where the model has no head for the task."""


@dataclass
class Summary:
    title: str
    note: str
    finding: str
    notices: list[str]
    commands: list[str]
    rating: RatingConfig
    targets: list[TargetResult]
    chains: list[ChainResult]
    gradient_cosines: dict[str, list[float]]
    training_seconds: float
    """Summed over all of the runs."""
    versions: dict[str, str]
    format_version: int = FORMAT_VERSION
