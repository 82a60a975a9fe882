"""Running a study: a few flat sweeps in a row, each skipping what is finished."""

import time
import traceback
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path

from multigame.config.compose import Job, Request, with_overrides
from multigame.config.overrides import is_for_hydra
from multigame.console import say
from multigame.errors import UserError
from multigame.files import write_json
from multigame.studies import recipes
from multigame.studies.design import design
from multigame.studies.manifest import Manifest
from multigame.training import runs, sweeps
from multigame.training.folder import STUDY_FILE, RunFolder
from multigame.training.plan import Plan, make_plan
from multigame.training.workers import Workers

LOG_FILE = "log.txt"
RESUMABLE = ("trainer", "wandb")

Failures = dict[str, str]
"""The cause, by job."""


def start(request: Request, overrides: Sequence[str]) -> Failures | None:
    """Run what is not yet done in the study's folder. A dry run returns None."""
    study, (base,) = request.study, request.jobs
    assert study is not None
    folder, manifest = base.folder, design(study, base)
    plans, wanted = _plan_all(manifest, folder)
    if not (folder / STUDY_FILE).exists():
        RunFolder(folder).require_unused()
    elsewhere = recipes.finished_elsewhere(study.reuse)
    copies = {
        name: origin
        for name, recipe in wanted.items()
        for theirs, origin in elsewhere
        if theirs == recipe and not RunFolder(folder / name).config_file.exists()
    }
    first_seed = [plan for plan in plans.values() if plan.config.seed == base.config.seed]
    runs.check_with_torch(first_seed, request.runs_here)

    if study.dry_run:
        from multigame.studies.cost import show_cost

        excuses = dict.fromkeys(copies, "reused")
        excuses |= {name: "finished" for name in plans if RunFolder(folder / name).is_finished()}
        show_cost([(name, plan, excuses.get(name, "")) for name, plan in plans.items()])
        return None
    Workers.of(request.hydra, [base], 1)  # Refuses devices that this machine lacks.
    with RunFolder(folder).locked():
        manifest.write(folder)
        for name, origin in copies.items():
            recipes.copy_run(origin, folder / name)
        return _run_waves(manifest, folder, wanted, overrides)


def resume(folder: Path, overrides: Sequence[str]) -> Failures:
    changes = [each for each in overrides if not is_for_hydra(each)]
    runs.require_only(RESUMABLE, changes)
    manifest = Manifest.read(folder)
    for job in manifest.jobs.values():
        job.config = with_overrides(job.config, changes) if changes else job.config
    _, wanted = _plan_all(manifest, folder)
    with RunFolder(folder).locked():
        return _run_waves(manifest, folder, wanted, list(filter(is_for_hydra, overrides)))


def _job(manifest: Manifest, folder: Path, name: str) -> Job:
    job = manifest.jobs[name]
    source = job.source_job and str(sweeps.inside(folder, job.source_job))
    config = sweeps.grouped(
        replace(job.config, source=source or job.config.source), folder, job.arm
    )
    return Job(config, sweeps.inside(folder, name), manifest.overrides)


def _plan_all(
    manifest: Manifest, folder: Path
) -> tuple[dict[str, Plan], dict[str, recipes.Recipe]]:
    """Check every job, those whose sources are yet to train included."""
    plans: dict[str, Plan] = {}
    wanted: dict[str, recipes.Recipe] = {}
    for name, stored in manifest.jobs.items():
        job, source = _job(manifest, folder, name), stored.source_job
        try:
            plans[name] = make_plan(job.config, plans[source].card if source else None)
        except UserError as error:
            raise UserError(f"{name}: {error}") from None
        wanted[name] = recipes.recipe_of(plans[name], wanted[source] if source else None)
        recipes.require_same(job.folder, wanted[name])
    return plans, wanted


def _run_waves(
    manifest: Manifest, folder: Path, wanted: dict[str, recipes.Recipe], overrides: Sequence[str]
) -> Failures:
    """Each wave is every job whose source, if it has one, is finished."""
    waiting = [name for name in manifest.jobs if not RunFolder(folder / name).is_finished()]
    say(f"{folder}: {len(waiting)} of {len(manifest.jobs)} jobs to run. Each has its {LOG_FILE}.")
    failures: Failures = {}
    while waiting:
        unfinished = {*waiting, *failures}
        wave = [name for name in waiting if manifest.jobs[name].source_job not in unfinished]
        if not wave:
            return failures | dict.fromkeys(waiting, "Its source did not finish.")
        # The longest go first, so that a launcher's workers finish together.
        wave.sort(key=lambda name: -(manifest.jobs[name].config.budget.positions or 0))
        for name in wave:
            write_json(folder / name / recipes.RECIPE_FILE, wanted[name])
        jobs = [_job(manifest, folder, name) for name in wave]
        numbers = {job.folder: f"{number}/{len(wave)}" for number, job in enumerate(jobs, 1)}
        with sweeps.resume_hint(folder):
            causes = sweeps.launch_all(jobs, partial(_attempt, numbers=numbers), overrides, folder)
        failures |= {name: cause for name, cause in zip(wave, causes, strict=True) if cause}
        waiting = [name for name in waiting if name not in wave]
    return failures


def _attempt(job: Job, numbers: dict[Path, str]) -> str | None:
    """Run a job with its output in its log. Returns the cause if it fails."""
    cause, started = None, time.monotonic()
    log = (job.folder / LOG_FILE).open("a", buffering=1, encoding="utf-8")
    with log, redirect_stdout(log), redirect_stderr(log):
        try:
            runs.start_or_resume(job)
        except Exception as error:  # Whatever it is, the other jobs go on, and it is reported.
            traceback.print_exc()
            cause = str(error) if isinstance(error, UserError) else repr(error)
    ending = f"FAILED: {cause}" if cause else f"{time.monotonic() - started:.0f} s"
    say(f"{numbers[job.folder]:>7}  {job.folder}  {ending}")
    return cause
