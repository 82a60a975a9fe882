"""Starting and resuming one run. Nothing is written until everything has been checked."""

import shlex
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, replace
from pathlib import Path

from multigame.config.compose import Job, with_overrides
from multigame.config.plain import convert
from multigame.config.schema import Config
from multigame.console import say
from multigame.errors import require
from multigame.files import write_json, write_whole
from multigame.model.card import Card, read_card
from multigame.training.cluster import brief, is_briefed, is_leader
from multigame.training.display import show_results
from multigame.training.folder import RunFolder
from multigame.training.plan import Plan, make_plan
from multigame.training.progress import Progress
from multigame.training.signals import Stopped

# What `resume` may change. The rest is part of what the checkpoint means.
RESUMABLE = ("budget", "trainer", "eval", "wandb", "search", "optim.lr", "records.folder")


def check(jobs: Sequence[Job], here: bool = True) -> list[Plan]:
    """Raise the first mistake in any job. Those that need no torch are looked for first."""
    plans = [make_plan(job.config) for job in jobs]
    folders = [job.folder.resolve() for job in jobs]
    require(len(set(folders)) == len(folders), "Two jobs of the sweep would share a folder.")
    for job, plan in zip(jobs, plans, strict=True) if is_leader() else ():
        RunFolder(job.folder).require_unused(plan.source)
    check_with_torch(plans, here)
    return plans


def check_with_torch(plans: Sequence[Plan], here: bool, resuming: bool = False) -> None:
    """`here` is False for jobs that a cluster will run, on machines that may be larger."""
    from multigame.selfplay.library import require_games
    from multigame.training.memory import require_memory
    from multigame.training.methods import make_callbacks, make_weighting
    from multigame.training.rating import solved_positions
    from multigame.training.transfer import make_start

    for plan in plans:
        if here:
            require_memory(plan)
        for make in (make_start, make_weighting, make_callbacks, solved_positions):
            make(plan)
        for task in plan.trained if plan.config.records.folder and not resuming else ():
            require_games(Path(str(plan.config.records.folder)), task)


def require_only(allowed: Sequence[str], overrides: Sequence[str]) -> None:
    for override in overrides:
        key = override.partition("=")[0].lstrip("+")
        require(
            any(f"{key}.".startswith(f"{each}.") for each in allowed),
            f"Resuming cannot change '{key}', only: {', '.join(allowed)}.",
        )


def start(job: Job) -> RunFolder:
    return follow(RunFolder(job.folder)) if is_briefed() else start_checked(job, *check([job]))


def start_checked(job: Job, plan: Plan) -> RunFolder:
    from multigame.training.scale import Machine, Scale

    folder = RunFolder(job.folder)
    config = Scale.of(plan, Machine.of(plan.config).accelerator).written_into(plan.config)
    with _held(folder):
        if is_leader():
            folder.require_unused(plan.source)  # Again, now that no one can get in between.
            write_json(folder.overrides_file, job.overrides)
            if plan.source:
                write_whole(folder.source, plan.source.read_bytes())
        _run(plan, config, folder)
    return folder


def resume(folder: RunFolder, config: Config) -> RunFolder:
    plan = make_plan(config, folder.source)
    with _held(folder):
        if _is_over(folder, plan):
            brief(None)
            say(f"{folder} has spent its budget. To extend it, give a larger one.")
        else:
            check_with_torch([plan], here=True, resuming=True)
            _run(plan, plan.config, folder)
    return folder


def follow(folder: RunFolder) -> RunFolder:
    """Be a rank of the leader's run. The weights and any checkpoint come from it as well."""
    from multigame.training.launch import launch

    if told := brief():
        source = told["source"] and convert(Card, told["source"])
        if stopped_by := launch(convert(Config, told["config"]), folder, source):
            raise Stopped(stopped_by)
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
    brief({"config": asdict(config), "source": plan.source_card and asdict(plan.source_card)})
    stopped_by = launch(config, folder, folder.source if is_leader() else plan.source_card)
    if is_leader() and stopped_by:
        say(f"Stopped. To go on: multigame resume {shlex.quote(str(folder))}")
    elif is_leader():
        show_results(plan, folder)
    if stopped_by:
        raise Stopped(stopped_by)
