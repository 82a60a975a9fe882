"""`train` and `finetune`: Hydra applications whose jobs are all checked before the first starts."""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path

import hydra
from hydra._internal.utils import get_args_parser
from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import env_override
from omegaconf import DictConfig

from multigame import api
from multigame.config.compose import PRIMARY, Job, Request, compose, register, typed
from multigame.config.overrides import arm_settings, as_label, for_hydra
from multigame.config.plain import differing
from multigame.console import say
from multigame.errors import require
from multigame.files import built_in
from multigame.training import runs, sweeps
from multigame.training.cluster import launched_ranks
from multigame.training.workers import Workers, launching, run_job

HELP = """\
multigame train [OVERRIDES] [-m] [--dry-run]
multigame finetune source=MODEL tasks=TASK [transfer=PRESET] [OVERRIDES] [-m]

Examples:
  multigame train 'tasks=[connect4,go7]' budget.minutes=5
  multigame train -m tasks=go7 model=tiny,small seed=0,1,2
  multigame finetune source=base tasks=hex7 transfer=frozen
  multigame train experiment=go_to_komi hydra/launcher=joblib --dry-run

`multigame list` shows the tasks, experiments, sizes and presets, and --hydra-help Hydra's flags.
Override any of these settings as KEY=VALUE:
"""


def train(command: str, arguments: list[str]) -> None:
    parser = get_args_parser()
    parser.prog = f"multigame {command}"
    parser.add_argument("--dry-run", action="store_true", help="list the jobs and their rough cost")
    options = parser.parse_intermixed_args(arguments)
    overrides: list[str] = options.overrides
    flags = [each for each in arguments if each not in overrides]
    if options.help:  # Hydra's own takes a second and a half to list its groups.
        print(HELP)
        _run_hydra(lambda _: None, overrides, ["--cfg", "job"])
        return
    if options.hydra_help or options.cfg or options.info:
        _run_hydra(lambda _: None, overrides, flags)
        return
    require(
        not (options.config_name or options.config_path or options.config_dir),
        "Put your config in experiments/NAME.yaml, and use it with experiment=NAME.",
    )
    request = compose(overrides, options.multirun)
    require(
        command == "train" or all(job.config.source for job in request.jobs),
        "finetune needs source=MODEL: base, a run folder, a weights file or a W&B artifact.",
    )
    require(
        not launched_ranks() or not (request.study or request.sweep_folder),
        "A sweep or study starts its own ranks: use trainer.devices=N.",
    )
    if request.study:
        request.study.dry_run |= options.dry_run
        api.run_study(request, overrides)
    elif options.dry_run:
        from multigame.studies.cost import show_cost

        plans = runs.check(request.jobs, request.runs_here)
        show_cost(
            [(" ".join(j.overrides), p, "") for j, p in zip(request.jobs, plans, strict=True)]
        )
    elif request.sweep_folder:
        _sweep(request, request.sweep_folder, overrides, flags)
    else:
        _one_run(request.jobs[0], overrides, flags)


def _one_run(job: Job, overrides: list[str], flags: list[str]) -> None:
    if launched_ranks():  # Hydra would make a folder for each rank.
        runs.start(job)
        return
    (plan,), in_folder = runs.check([job]), [*overrides, f"hydra.run.dir={job.folder}"]
    _run_hydra(lambda _: runs.start_checked(job, plan), in_folder, flags)


def _sweep(request: Request, folder: Path, overrides: list[str], flags: list[str]) -> None:
    jobs, settings = request.jobs, request.hydra
    runs.check(jobs, request.runs_here)
    at_once = settings.sweeper.get("n_jobs", 1) if request.searches else len(jobs)
    workers = Workers.of(settings, jobs, at_once)
    overrides = [*overrides, f"hydra.sweep.dir={folder}"]
    if workers and "n_jobs" in settings.launcher:
        overrides.append(f"hydra.launcher.n_jobs={workers.at_once}")
    if request.searches:
        require(jobs[0].config.eval.games, "A search needs ratings: eval.games cannot be 0.")
        if "direction" in settings.sweeper:
            overrides.append("hydra.sweeper.direction=maximize")
    swept = differing([arm_settings(job.overrides) for job in jobs])

    def in_group(job: Job) -> Job:
        arm = as_label({k: v for k, v in arm_settings(job.overrides).items() if k in swept})
        return job._replace(config=sweeps.grouped(job.config, folder, arm))

    def task(composed: DictConfig) -> float | None:
        """A job returns its strength, for a sweeper that searches."""
        own = HydraConfig.get()
        say(f"\nJob {own.job.num}: {' '.join(own.overrides.task)}")
        job = Job(typed(composed), folder / str(own.sweep.subdir), list(own.overrides.task))
        run = run_job(workers, runs.start_or_resume, in_group(job))
        rows = run.metrics() if run else []
        return next((float(row["strength"]) for row in reversed(rows) if "strength" in row), None)

    sweeps.record(folder, [] if request.searches else list(map(in_group, jobs)))
    with sweeps.resume_hint(folder), launching(workers):
        _run_hydra(task, overrides, flags)
    if (best := folder / "optimization_results.yaml").exists():
        print(f"\nThe search's best job:\n{best.read_text()}")
    print(f"To compare the jobs: multigame report {shlex.quote(str(folder))}")


def _run_hydra(
    task: Callable[[DictConfig], object], overrides: list[str], flags: list[str]
) -> None:
    register(overrides)
    # Folders, games and tasks are all found from the working folder.
    arguments = ["multigame", *map(for_hydra, overrides), "hydra.job.chdir=false", *flags]
    original, sys.argv = sys.argv, arguments
    try:
        # Hydra would otherwise print a traceback for a user's mistake, instead of passing it on.
        with env_override({"HYDRA_FULL_ERROR": "1"}):
            hydra.main(str(built_in("conf")), PRIMARY, version_base="1.3")(task)()
    finally:
        sys.argv = original
