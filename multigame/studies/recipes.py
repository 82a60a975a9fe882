"""Knowing when a folder holds the very job that a study wants, its own or another study's."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from multigame.config.files import read_json
from multigame.config.plain import differing, flatten
from multigame.errors import UserError, require
from multigame.training.folder import STUDY_FILE, RunFolder
from multigame.training.plan import Plan

RECIPE_FILE = "recipe.json"
NO_EFFECT_ON_WEIGHTS = (
    "wandb.",
    "trainer.accelerator",
    "trainer.devices",
    "trainer.threads",
    "trainer.backend",
    "trainer.checkpoint_minutes",
    "eval.games",
    "eval.simulations",
    "eval.tasks",
)

Recipe = dict[str, Any]


def recipe_of(plan: Plan, source: Recipe | None) -> Recipe:
    """Every setting that shapes a job's weights, those of its source included."""
    settings = flatten(asdict(plan.config) | {"source": source})
    recipe = {key: value for key, value in settings if not key.startswith(NO_EFFECT_ON_WEIGHTS)}
    if plan.source:
        recipe["source"] = hashlib.sha256(plan.source.read_bytes()).hexdigest()
    return recipe


def require_same(folder: Path, recipe: Recipe) -> None:
    """Refuse a folder that holds a run of anything else."""
    if not RunFolder(folder).config_file.exists():
        return
    require((folder / RECIPE_FILE).exists(), f"'{folder}' holds a run that is not this study's.")
    stored = read_json(folder / RECIPE_FILE)
    for key in differing([stored, recipe]):
        raise UserError(
            f"'{folder}' was run with {key}={stored.get(key)}, not {recipe.get(key)}. Give the "
            "changed study a folder of its own with hydra.run.dir=, and study.reuse=[OLD_FOLDER]."
        )


def finished_elsewhere(studies: Sequence[str]) -> list[tuple[Recipe, Path]]:
    found = []
    for study in (Path(each).expanduser() for each in studies):
        require((study / STUDY_FILE).exists(), f"study.reuse: '{study}' is not a study's folder.")
        for path in sorted(study.rglob(RECIPE_FILE)):
            if not path.parent.name.startswith(".") and RunFolder(path.parent).is_finished():
                found.append((read_json(path), path.parent))
    return found


def copy_run(origin: Path, folder: Path) -> None:
    """All at once, so that an interrupted copy is never taken for a run."""
    partial = folder.with_name(f".{folder.name}.partial")
    shutil.copytree(origin, partial, ignore=shutil.ignore_patterns("wandb"), dirs_exist_ok=True)
    if folder.exists():
        shutil.rmtree(folder)  # The job never started, so this holds only its recipe and log.
    partial.rename(folder)
