"""The commands as Python functions. torch is imported only once the arguments have been checked."""

from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from multigame.config.compose import Request, compose, with_overrides
from multigame.config.overrides import Overrides, as_overrides
from multigame.config.schema import ENGINE_TIMEOUT, MATCH_GAMES, MATCH_SIMULATIONS
from multigame.errors import UserError, require
from multigame.evaluation.entrants import Entrant, task_of
from multigame.evaluation.events import examine, meet
from multigame.evaluation.match import MatchResult
from multigame.evaluation.solved import ScoreResult
from multigame.model.locate import locate
from multigame.studies import run as studies
from multigame.training import runs, sweeps
from multigame.training.cluster import is_briefed
from multigame.training.folder import STUDY_FILE, SWEEP_FILE, RunFolder

if TYPE_CHECKING:
    from multigame.evaluation.model import Model
    from multigame.reports.write import Report

Location = str | PathLike[str]


def train(*overrides: Overrides, out: Location | None = None, **settings: Any) -> RunFolder:
    """Train a model, in the folder `out` or in a new one under `runs/`, or run a study.

    Overrides are written as on the command line, or as keywords with dicts for sections:
    `train("model=tiny", tasks=["connect4", "go7"], budget={"minutes": 1})`.
    """
    written = as_overrides(overrides, settings) + ([f"hydra.run.dir={fspath(out)}"] if out else [])
    request = compose(written)
    require(request.sweep_folder is None, "This config is a sweep. Run it with `multigame train`.")
    return run_study(request, written) if request.study else runs.start(request.jobs[0])


def run_study(request: Request, overrides: list[str]) -> RunFolder:
    folder, failures = request.jobs[0].folder, studies.start(request, overrides)
    if failures is not None:
        _conclude(folder, failures)
    return RunFolder(folder)


def _conclude(study: Path, failures: studies.Failures) -> None:
    """Report on what there is, and then on what failed."""
    causes = [f"{len(failures)} jobs of '{study}' did not finish. Each has a {studies.LOG_FILE}."]
    causes += [f"  {name}: {cause}" for name, cause in failures.items()]
    try:
        print(report(study))
    except UserError as error:
        if not failures:
            raise
        causes.append(str(error))
    require(not failures, "\n".join(causes))


def finetune(
    source: Location, *overrides: Overrides, out: Location | None = None, **settings: Any
) -> RunFolder:
    """`train`, starting from a model: `finetune(run, tasks="hex7", transfer="frozen")`."""
    return train(f"source={fspath(source)}", *overrides, out=out, **settings)


def resume(run_or_sweep: Location, *overrides: Overrides, **settings: Any) -> list[RunFolder]:
    """Continue a stopped run, sweep or study. A larger budget extends a finished run or sweep."""
    path, written = Path(run_or_sweep).expanduser(), as_overrides(overrides, settings)
    folder = RunFolder(path)
    if is_briefed():
        return [runs.follow(folder)]
    if (path / STUDY_FILE).exists():
        _conclude(path, studies.resume(path, written))
        return [folder]
    if (path / SWEEP_FILE).exists():
        return sweeps.resume(path, written)
    require(folder.config_file.exists(), f"'{path}' is not the folder of a run, sweep or study.")
    runs.require_only(runs.RESUMABLE, written)
    return [runs.resume(folder, with_overrides(folder.config(), written))]


def load(model: Location) -> "Model":
    """Open a run folder, a weights file, `base` or `wandb:ENTITY/PROJECT/NAME:ALIAS`."""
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
    save: Location | None = None,
    timeout: float = ENGINE_TIMEOUT,
) -> MatchResult:
    """Play two models, or `random`, `rollout:N` or `gtp:COMMAND`, against each other.

    `save` is a folder for the games, and `timeout` the seconds that an engine has to answer.
    """
    entrants = [Entrant.of(each, timeout) for each in (first, second)]
    folder = Path(save).expanduser() if save else None
    return meet(entrants, task_of(entrants, task), games, simulations, seed, folder)


def score(
    player: "Location | Model",
    task: str,
    positions: Location | None = None,
    simulations: int = MATCH_SIMULATIONS,
    timeout: float = ENGINE_TIMEOUT,
) -> ScoreResult:
    """The mistake rate on a CSV of solved positions: by default, `positions/TASK.csv`."""
    entrant = Entrant.of(player, timeout)
    path = Path(positions).expanduser() if positions else None
    return examine(entrant, task_of([entrant], task), path, simulations)


def report(
    *folders: Location,
    out: Location | None = None,
    baseline: str | None = None,
    panel: Location | None = None,
    games: int | None = None,
    simulations: int | None = None,
) -> "Report":
    """Rate runs, sweeps or studies, and write a report: by default, in the first one's `report/`.

    `panel` is a folder that has been reported on before, whose opponents are to be used.
    """
    paths = [Path(each).expanduser() for each in folders]
    require(paths, "Name a run, a sweep or a study.")
    for path in paths:
        require(path.is_dir(), f"'{path}' is not a folder. Name a run, a sweep or a study.")
    out, panel = (Path(each).expanduser() if each else None for each in (out, panel))
    from multigame.reports.write import write_report

    return write_report(paths, out, baseline, panel, games, simulations)
