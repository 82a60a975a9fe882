"""Sweeps: their record on disk, and running stored jobs through Hydra's launchers."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TypeVar

from hydra._internal.callbacks import Callbacks
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig

from multigame.config.compose import PRIMARY, Job, our_hydra, plain_errors, with_overrides
from multigame.config.files import read_json
from multigame.config.overrides import for_hydra, is_for_hydra
from multigame.config.schema import Config
from multigame.console import say
from multigame.errors import require
from multigame.files import write_json
from multigame.training import runs
from multigame.training.folder import FORMAT_VERSION, SWEEP_FILE, RunFolder, versioned
from multigame.training.workers import Workers, launching, run_job

T = TypeVar("T")


@dataclass
class _StoredJob:
    config: Config
    overrides: list[str]


@dataclass
class _StoredSweep:
    jobs: dict[str, _StoredJob]
    format_version: int = FORMAT_VERSION


def grouped(config: Config, folder: Path, arm: str) -> Config:
    """Group a job in W&B by its sweep or study and its arm, unless the user has chosen."""
    wandb = config.wandb
    group, job_type = wandb.group or folder.resolve().name, wandb.job_type or arm or None
    return replace(config, wandb=replace(wandb, group=group, job_type=job_type))


def inside(folder: Path, name: str) -> Path:
    """A job's folder, from a name in a stored file."""
    path = folder / name
    require(path.resolve().is_relative_to(folder.resolve()), f"'{name}' is outside '{folder}'.")
    return path


def record(folder: Path, jobs: Sequence[Job]) -> None:
    """Keep every job's config, so that `resume` can start those that never did."""
    RunFolder(folder).require_unused()
    stored = {str(j.folder.relative_to(folder)): _StoredJob(j.config, j.overrides) for j in jobs}
    write_json(folder / SWEEP_FILE, asdict(_StoredSweep(stored)))


def resume(folder: Path, overrides: Sequence[str]) -> list[RunFolder]:
    """Continue every job of a sweep. A search's jobs are those that it had started."""
    changes = [each for each in overrides if not is_for_hydra(each)]
    runs.require_only(runs.RESUMABLE, changes)
    stored = versioned(_StoredSweep, read_json(folder / SWEEP_FILE), folder / SWEEP_FILE).jobs
    for path in sorted(folder.glob("*/config.yaml")):
        stored.setdefault(path.parent.name, _StoredJob(RunFolder(path.parent).config(), []))
    jobs = [
        Job(with_overrides(each.config, changes), inside(folder, name), each.overrides)
        for name, each in stored.items()
    ]
    launcher = [each for each in overrides if is_for_hydra(each)]
    with resume_hint(folder):
        return launch_all(jobs, lambda job: runs.start_or_resume(job, changes), launcher, folder)


@contextmanager
def resume_hint(folder: Path) -> Iterator[None]:
    try:
        yield
    except (SystemExit, KeyboardInterrupt):
        say(f"To go on with all the jobs: multigame resume {shlex.quote(str(folder))}")
        raise


def launch_all(
    jobs: Sequence[Job], work: Callable[[Job], T], overrides: Sequence[str], folder: Path
) -> list[T]:
    """Do `work` on each job, through the launcher that the overrides choose.

    If some fail, the rest still run, and then the first error is raised.
    """
    if not jobs:
        return []
    own = [*overrides, f"hydra.sweep.dir={folder}", "hydra.sweep.subdir=."]
    with our_hydra(overrides) as (loader, _):
        with plain_errors():
            config = loader.load_configuration(PRIMARY, list(map(for_hydra, own)), RunMode.MULTIRUN)
        workers = Workers.of(config.hydra, jobs, len(jobs))
        if workers and "n_jobs" in config.hydra.launcher:
            config.hydra.launcher.n_jobs = workers.at_once

        def task(_: DictConfig) -> T | None:
            return run_job(workers, work, jobs[HydraConfig.get().job.num])

        context = HydraContext(loader, Callbacks(config))
        launcher = Plugins.instance().instantiate_launcher(context, task, config)
        with launching(workers):
            returns = launcher.launch([[] for _ in jobs], 0)
    return [each.return_value for each in returns]
