"""Weights & Biases: online when the user is logged in, offline otherwise, and never a prompt."""

import os
import platform
import re
import shlex
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import wandb

from multigame.config.schema import WandbConfig
from multigame.model.locate import WEIGHTS
from multigame.training.console import say
from multigame.training.folder import RunFolder
from multigame.training.plan import Plan
from multigame.training.progress import Metrics

PACKAGES = (
    "multigame",
    "torch",
    "pytorch-lightning",
    "numba",
    "numpy",
    "onnxruntime",
    "hydra-core",
)
INIT_TIMEOUT_SECONDS = 20
FINISH_TIMEOUT_SECONDS = 60  # What is not uploaded by then stays in the folder, for `wandb sync`.
LONGEST_JOB_TYPE = 64


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in PACKAGES}


def choose_mode() -> str:
    asked = os.environ.get("WANDB_MODE") or wandb.setup().settings.mode
    if asked in ("offline", "dryrun", "disabled"):
        return asked
    return asked if wandb.login(prompt=False, verify=False) else "offline"


def start_run(settings: WandbConfig, id_file: Path, config: dict[str, Any]) -> wandb.Run:
    """The W&B run whose id is in this file, or a new one. Its own files go beside that."""
    folder = id_file.parent.resolve()
    if not id_file.exists():
        from_agent = os.environ.get("WANDB_SWEEP_ID") and os.environ.get("WANDB_RUN_ID")
        id_file.write_text(from_agent or os.urandom(6).hex())
    settings = replace(settings, job_type=(settings.job_type or "")[:LONGEST_JOB_TYPE] or None)

    def start(run_id: str, mode: Any) -> wandb.Run:
        return wandb.init(
            id=run_id,
            mode=mode,
            name=f"{folder.parent.name}/{folder.name}",
            dir=folder,
            config=config | {"versions": versions()},
            resume="allow" if mode == "online" else None,
            reinit="create_new",
            settings=wandb.Settings(
                init_timeout=INIT_TIMEOUT_SECONDS,
                finish_timeout=FINISH_TIMEOUT_SECONDS,
                silent=True,
                console="off",
            ),
            **asdict(settings),
        )

    run_id = id_file.read_text().strip()
    try:
        return start(run_id, choose_mode())
    except wandb.Error as error:
        say(f"W&B cannot be reached, so this run logs offline: {error}")
        return start(f"{run_id}-offline", "offline")  # The failed attempt still holds its id.


def _model_artifact(name: str, weights: Path) -> wandb.Artifact:
    artifact = wandb.Artifact(re.sub(r"[^A-Za-z0-9_.-]", "-", name), type="model")
    artifact.add_file(str(weights), WEIGHTS)
    return artifact


class Tracker:
    """A training run in W&B, plotted against `positions` so that a resumed one lines up."""

    def __init__(self, plan: Plan, folder: RunFolder) -> None:
        self.folder = folder
        self.run = start_run(plan.config.wandb, folder.path / "wandb-id.txt", asdict(plan.config))
        self.artifact_name = f"model-{self.run.id}"
        self.run.define_metric("positions")
        self.run.define_metric("*", step_metric="positions")
        if plan.source and plan.card.lineage and not self.run.disabled:
            # The same name and bytes make this the source's own artifact. It is what `use_artifact`
            # does, except that that refuses an offline run and waits for the network.
            source = _model_artifact(plan.card.lineage[-1].artifact, plan.source)
            self.run._log_artifact(source, is_user_created=True, use_after_commit=True)

    @property
    def where(self) -> str:
        if self.run.disabled:
            return "disabled"
        if self.run.offline:
            return f"offline; to upload: wandb sync {shlex.quote(self.run.settings.sync_dir)}"
        return str(self.run.url)

    def log(self, row: Metrics) -> None:
        self.run.log(row)

    def log_model(self) -> None:
        self.run.log_artifact(_model_artifact(self.artifact_name, self.folder.weights))

    def finish(self, exit_code: int) -> None:
        self.run.finish(exit_code)
