"""The commands as Python functions. torch is imported only once the arguments have been checked."""

from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from multigame.config.compose import compose_jobs
from multigame.config.overrides import Overrides, as_overrides
from multigame.config.schema import MATCH_GAMES, MATCH_SIMULATIONS
from multigame.errors import require
from multigame.evaluation.entrants import Entrant, meet
from multigame.evaluation.match import MatchResult
from multigame.model.locate import locate
from multigame.training import runs
from multigame.training.folder import RunFolder

if TYPE_CHECKING:
    from multigame.evaluation.model import Model

Location = str | PathLike[str]


def train(*overrides: Overrides, out: Location | None = None, **settings: Any) -> RunFolder:
    """Train a model, in the folder `out` or in a new one under `runs/`.

    Overrides are written as on the command line, or as keywords with dicts for sections:
    `train("model=tiny", tasks=["connect4", "go7"], budget={"minutes": 1})`.
    """
    folder = [] if out is None else [f"hydra.run.dir={fspath(out)}"]
    jobs, sweep = compose_jobs([*as_overrides(overrides, settings), *folder])
    require(sweep is None, "This config is a sweep. Run it with `multigame train`.")
    return runs.start(jobs[0])


def finetune(
    source: Location, *overrides: Overrides, out: Location | None = None, **settings: Any
) -> RunFolder:
    """`train`, starting from a model: `finetune(run, tasks="hex7", transfer="frozen")`."""
    return train(f"source={fspath(source)}", *overrides, out=out, **settings)


def resume(run_or_sweep: Location, *overrides: Overrides, **settings: Any) -> list[RunFolder]:
    """Continue a stopped run or sweep, or extend a finished one with a larger budget."""
    return runs.resume(Path(run_or_sweep).expanduser(), as_overrides(overrides, settings))


def load(model: Location) -> "Model":
    """Open a run folder, a weights file or `wandb:ENTITY/PROJECT/NAME:ALIAS`."""
    weights = locate(fspath(model))
    from multigame.evaluation.model import Model

    return Model(weights)


def match(
    first: "Location | Model",
    second: "Location | Model",
    task: str,
    games: int = MATCH_GAMES,
    simulations: int = MATCH_SIMULATIONS,
    seed: int = 0,
) -> MatchResult:
    """Play two models, or `random` or `rollout:N`, against each other."""
    return meet(Entrant.of(first), Entrant.of(second), task, games, simulations, seed)[1]
