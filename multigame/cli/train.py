"""`train` and `finetune`: Hydra applications whose jobs are all checked before the first starts."""

import shlex
import sys
from pathlib import Path

import hydra
from hydra._internal.utils import get_args_parser
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from multigame.config.compose import PRIMARY, Job, compose_jobs, register, typed
from multigame.config.overrides import for_hydra
from multigame.errors import UserError, require
from multigame.files import built_in
from multigame.training import runs
from multigame.training.cluster import launched_ranks
from multigame.training.console import say


def train(command: str, arguments: list[str]) -> None:
    parser = get_args_parser()
    parser.prog = f"multigame {command}"
    options = parser.parse_intermixed_args(arguments)
    overrides = [for_hydra(each) for each in options.overrides]
    flags = [each for each in arguments if each not in options.overrides]
    sweep = None
    if not (options.help or options.hydra_help or options.cfg or options.info):
        require(
            not (options.config_name or options.config_path or options.config_dir),
            "Put your config in experiments/NAME.yaml, and use it with experiment=NAME.",
        )
        jobs, sweep = compose_jobs(overrides, options.multirun)
        require(
            command == "train" or all(job.config.source for job in jobs),
            "finetune needs source=MODEL: a run folder, a weights file or a W&B artifact.",
        )
        runs.check(jobs)
        if launched_ranks():
            # Hydra would give each rank a folder of its own.
            require(sweep is None, "A sweep starts its own ranks: use trainer.devices=N.")
            runs.start(jobs[0])
            return
        if sweep:
            runs.record_sweep(sweep, jobs)
        # The very folder that was checked, even if its name depends on the time.
        key = "hydra.sweep.dir" if sweep else "hydra.run.dir"
        overrides.append(for_hydra(f"{key}={sweep or jobs[0].folder}"))

    register()
    sys.argv = [parser.prog, *overrides, *flags]
    try:
        hydra.main(str(built_in("conf")), PRIMARY, version_base="1.3")(job)()
    except SystemExit as stop:
        if isinstance(stop.__cause__, UserError):
            raise stop.__cause__ from None
        if sweep and stop.code:
            say(f"To go on with the whole sweep: multigame resume {shlex.quote(str(sweep))}")
        raise


def job(composed: DictConfig) -> None:
    settings = HydraConfig.get()
    if settings.mode == RunMode.MULTIRUN:
        say(f"\nJob {settings.job.num}: {' '.join(settings.overrides.task)}")
    try:
        runs.start(Job(typed(composed), _shortest(Path(settings.runtime.output_dir))))
    except UserError as error:
        raise SystemExit(1) from error  # Hydra prints a traceback for any ordinary exception.


def _shortest(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
