"""Starting and resuming runs. Nothing is written until everything has been checked."""

import shlex
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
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
from multigame.training.progress import Progress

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
    with _held(folder):
        if is_leader():
            folder.require_unused()  # Again, now that no other process can get in between.
            if plan.source:
                with replacing(folder.source) as file:
                    file.write(plan.source.read_bytes())
        _run(plan, config, folder)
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
    plan = make_plan(with_overrides(folder.config(), overrides), folder.source)
    with _held(folder):
        if _is_finished(folder, plan):
            say(f"{folder} has spent its budget. To extend it, give a larger one.")
        else:
            _run(plan, plan.config, folder)
    return folder


def _is_finished(folder: RunFolder, plan: Plan) -> bool:
    """Raises if the folder cannot be continued without losing or misreading what it holds."""
    from multigame.training import checkpoint
    from multigame.training.scale import Machine

    Machine.of(plan.config)
    saved, trained_steps = checkpoint.read(folder), 0
    if folder.weights.exists():
        card = read_card(folder.weights)
        card.including(plan.trained)  # Refuses rules that have changed.
        trained_steps = card.lineage[-1].train_steps
    if saved is None:
        require(
            trained_steps == 0,
            f"{folder.checkpoint} is missing, and starting again would overwrite trained weights. "
            "To train them further, use `multigame finetune`.",
        )
        return False
    progress = Progress(**saved["progress"])
    all_steps_taken = trained_steps == progress.train_steps_due
    return all_steps_taken and progress.fraction_of(plan.config.budget) == 1


def _held(folder: RunFolder) -> AbstractContextManager[None]:
    return folder.locked() if is_leader() else nullcontext()


def _run(plan: Plan, config: Config, folder: RunFolder) -> None:
    from multigame.training.launch import launch

    if is_leader():
        folder.write_config(config)
    stopped_by = launch(config, folder)
    if is_leader() and stopped_by:
        say(f"Stopped. To go on: multigame resume {shlex.quote(str(folder))}")
    elif is_leader():
        show_results(plan, folder)
    if stopped_by:
        raise SystemExit(128 + stopped_by)
