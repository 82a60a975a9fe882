"""Starting and resuming one run. Nothing is written until everything has been checked."""

import shlex
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from multigame.config.compose import Job, with_overrides
from multigame.config.schema import Config
from multigame.errors import require
from multigame.files import write_json, write_whole
from multigame.model.card import read_card
from multigame.training.cluster import is_leader
from multigame.training.console import say, show_results
from multigame.training.folder import RunFolder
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
    check_with_torch(plans)
    return plans


def check_with_torch(plans: Sequence[Plan]) -> None:
    from multigame.training.transfer import make_start

    for plan in plans:
        make_start(plan)


def require_only(allowed: Sequence[str], overrides: Sequence[str]) -> None:
    for override in overrides:
        key = override.partition("=")[0].lstrip("+")
        require(
            any(f"{key}.".startswith(f"{each}.") for each in allowed),
            f"Resuming cannot change '{key}', only: {', '.join(allowed)}.",
        )


def start(job: Job) -> RunFolder:
    (plan,), folder = check([job]), RunFolder(job.folder)
    from multigame.training.scale import Machine, Scale

    config = Scale.of(plan, Machine.of(plan.config).accelerator).written_into(plan.config)
    with _held(folder):
        if is_leader():
            folder.require_unused()  # Again, now that no other process can get in between.
            write_json(folder.overrides_file, job.overrides)
            if plan.source:
                write_whole(folder.source, plan.source.read_bytes())
        _run(plan, config, folder)
    return folder


def resume(folder: RunFolder, config: Config) -> RunFolder:
    plan = make_plan(config, folder.source)
    with _held(folder):
        if _is_over(folder, plan):
            say(f"{folder} has spent its budget. To extend it, give a larger one.")
        else:
            _run(plan, plan.config, folder)
    return folder


def start_or_resume(job: Job, overrides: Sequence[str] = ()) -> RunFolder:
    """A job that has started keeps its stored settings, but for `overrides` and its machine."""
    folder = RunFolder(job.folder)
    if not folder.config_file.exists():
        return start(job)
    stored = with_overrides(folder.config(), overrides)
    return resume(folder, replace(stored, trainer=job.config.trainer))


def _is_over(folder: RunFolder, plan: Plan) -> bool:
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
    weights_are_latest = folder.is_finished() and trained_steps == progress.train_steps
    return weights_are_latest and progress.is_over(plan.config.budget)


def _held(folder: RunFolder) -> AbstractContextManager[None]:
    return folder.locked() if is_leader() else nullcontext()


def _run(plan: Plan, config: Config, folder: RunFolder) -> None:
    from multigame.training.launch import launch

    if is_leader():
        folder.write_config(config)
    # Under torchrun, the other ranks cannot count on the leader's copy of the source.
    stopped_by = launch(config, folder, folder.source if is_leader() else plan.source)
    if is_leader() and stopped_by:
        say(f"Stopped. To go on: multigame resume {shlex.quote(str(folder))}")
    elif is_leader():
        show_results(plan, folder)
    if stopped_by:
        raise SystemExit(128 + stopped_by)
