"""The `study` section of an experiment file.

Budgets are multiples of the run's `budget.positions`, so that one override scales a whole study.
Tasks are named from the run's `tasks`, or else by their files.
"""

from dataclasses import dataclass, field

from multigame.config.validate import MAX_GAMES, MAX_SIMULATIONS
from multigame.errors import require


@dataclass
class SourceConfig:
    """A model to transfer from. Each seed trains its own, unless `model` names one."""

    tasks: list[str] = field(default_factory=list)
    overrides: list[str] = field(default_factory=list)
    source: str | None = None
    """An earlier source to start from."""
    model: str | None = None
    """A model that is already trained. `{seed}` in it stands for each seed."""


@dataclass
class ArmConfig:
    """One way of learning the targets."""

    source: str | None = None
    overrides: list[str] = field(default_factory=list)
    targets: list[str] | None = None
    """By default, all of the study's."""
    joint: bool = False
    """Learn them all in one run, each with the positions and steps that it would get alone."""
    baseline: str | None = None
    """The arm to compare it with, if not the study's baseline."""


@dataclass
class RatingConfig:
    games: int = 40
    """Of each rated snapshot against each member of the panel."""
    simulations: int = 8

    def check(self) -> None:
        require(
            2 <= self.games <= MAX_GAMES and 0 <= self.simulations <= MAX_SIMULATIONS,
            f"Rating needs 2 to {MAX_GAMES} games and 0 to {MAX_SIMULATIONS} simulations, not "
            f"{self.games} and {self.simulations}.",
        )


@dataclass
class StudyConfig:
    note: str = ""
    seeds: int = 3
    """How many, counting up from `seed`."""
    sources: dict[str, SourceConfig] = field(default_factory=dict)
    source_budget: float = 4.0
    """Of every source, over all of its tasks, so that single and joint sources get equal totals."""
    targets: list[str] = field(default_factory=list)
    chain: list[str] = field(default_factory=list)
    """In place of targets: each arm learns these in turn, from its own model of the one before."""
    arms: dict[str, ArmConfig] = field(default_factory=dict)
    baseline: str = "scratch"
    """The arm without a source that others are compared with. It is added if it is not listed."""
    reference_budgets: list[float] = field(default_factory=lambda: [2.0, 4.0])
    """Longer runs of the baseline. With the baseline itself they set the levels for speed-up."""
    panel_budget: float = 8.0
    """Of the longer of the two baseline runs whose snapshots everything is rated against."""
    rating: RatingConfig = field(default_factory=RatingConfig)
    reuse: list[str] = field(default_factory=list)
    """Folders of other studies. A job that one of them has finished is copied, not run."""
    dry_run: bool = False
