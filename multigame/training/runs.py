"""Starting and resuming runs. Nothing is written until everything has been checked."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from multigame.config.compose import Job, with_overrides
from multigame.config.files import read_yaml
from multigame.config.plain import from_plain
from multigame.config.schema import Config
from multigame.errors import require
from multigame.files import replacing
from multigame.model.card import read_card
from multigame.training.cluster import is_leader
from multigame.training.console import say, show_results
from multigame.training.folder import SWEEP_FILE, RunFolder, write_yaml
from multigame.training.plan import Plan, make_plan

# What `resume` may change. The rest is part of what the checkpoint means.
RESUMABLE = ("budget", "trainer", "eval", "wandb", "search", "optim.lr")


def check(jobs: Sequence[Job]) -> list[Plan]:
    """Raise the first mistake in any job. Those that need no torch are looked for first."""
    plans = [make_plan(job.config) for job in jobs]
    folders = [job.folder.resolve() for job in jobs]
    require(len(set(folders)) == len(folders), "Two jobs of the sweep would share a folder.")
    for job in jobs if is_leader() else ():
        RunFolder(job.folder).require_unused()
    from multigame.training.scale import Machine
    from multigame.training.transfer import make_start

    for plan in plans:
        Machine.of(plan.config)
        make_start(plan)
    return plans


def start(job: Job) -> RunFolder:
    (plan,), folder = check([job]), RunFolder(job.folder)
    from multigame.training.scale import Machine, Scale

    config = Scale.of(plan, Machine.of(plan.config).accelerator).written_into(plan.config)
    _run(plan, config, folder, new=True)
    return folder


def resume(path: Path, overrides: Sequence[str] = ()) -> list[RunFolder]:
    """Continue a run, or each job of a sweep in turn, those that never started included."""
    for override in overrides:
        key = override.partition("=")[0].lstrip("+")
        require(
            any(f"{key}.".startswith(f"{allowed}.") for allowed in RESUMABLE),
            f"A resumed run cannot change '{key}', only: {', '.join(RESUMABLE)}.",
        )
    if RunFolder(path).config_file.exists():
        return [_resume_run(RunFolder(path), overrides)]
    require(
        (path / SWEEP_FILE).exists(),
        f"'{path}' is not a run or a sweep: it holds no config.yaml or {SWEEP_FILE}.",
    )
    folders = []
    for name, stored in read_yaml(path / SWEEP_FILE).items():
        folder = RunFolder(path / str(name))
        require(
            folder.path.resolve().is_relative_to(path.resolve()), f"'{folder}' is outside '{path}'."
        )
        if folder.config_file.exists():
            folders.append(_resume_run(folder, overrides))
        else:
            config = with_overrides(from_plain(Config, stored, path / SWEEP_FILE), overrides)
            folders.append(start(Job(config, folder.path)))
    return folders


def record_sweep(path: Path, jobs: Sequence[Job]) -> None:
    """Keep every job's config, so that `resume` can start those that never did."""
    RunFolder(path).require_unused()
    path.mkdir(parents=True, exist_ok=True)
    write_yaml(path / SWEEP_FILE, {str(j.folder.relative_to(path)): asdict(j.config) for j in jobs})


def _resume_run(folder: RunFolder, overrides: Sequence[str]) -> RunFolder:
    config = with_overrides(folder.config(), overrides)
    plan = make_plan(config, folder.source if folder.source.exists() else None)
    if folder.weights.exists():
        read_card(folder.weights).including(plan.trained)  # Refuses rules that have changed.
    _run(plan, plan.config, folder, new=False)
    return folder


def _run(plan: Plan, config: Config, folder: RunFolder, new: bool) -> None:
    from multigame.training.launch import launch
    from multigame.training.scale import Machine

    Machine.of(config)
    if not is_leader():
        stopped_by = launch(config, folder)
    else:
        with folder.locked():
            if new:
                folder.require_unused()
                if plan.source:
                    with replacing(folder.source) as file:
                        file.write(plan.source.read_bytes())
            folder.write_config(config)
            stopped_by = launch(config, folder)
        if stopped_by:
            say(f"Stopped and saved. To go on: multigame resume {shlex.quote(str(folder))}")
        else:
            show_results(plan, folder)
    if stopped_by:
        raise SystemExit(128 + stopped_by)
