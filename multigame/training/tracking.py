"""Weights & Biases: online when the user is logged in, offline otherwise, and never a prompt."""

import os
import platform
import re
import shlex
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import wandb

from multigame.config.schema import Config
from multigame.training.console import say
from multigame.training.folder import RunFolder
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


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in PACKAGES}


def choose_mode() -> str:
    asked = os.environ.get("WANDB_MODE") or wandb.setup().settings.mode
    if asked in ("offline", "dryrun", "disabled"):
        return asked
    return asked if wandb.login(prompt=False, verify=False) else "offline"


class Tracker:
    """One W&B run per run folder: a resumed run continues it, on the same `positions` axis."""

    def __init__(self, config: Config, folder: RunFolder) -> None:
        self.folder = folder
        id_file = folder.path / "wandb-id.txt"
        if not id_file.exists():
            id_file.write_text(os.environ.get("WANDB_RUN_ID") or os.urandom(6).hex())
        self.id = id_file.read_text().strip()
        mode = choose_mode()
        try:
            self.run = self._start(config, mode)
        except wandb.Error as error:
            say(f"W&B cannot be reached, so this run logs offline: {error}")
            self.id += "-offline"  # The client keeps the failed attempt's id reserved.
            self.run = self._start(config, "offline")
        self.run.define_metric("positions")
        self.run.define_metric("*", step_metric="positions")

    def _start(self, config: Config, mode: Any) -> wandb.Run:
        path = self.folder.path.resolve()
        return wandb.init(
            id=self.id,
            mode=mode,
            name=f"{path.parent.name}/{path.name}",
            dir=path,
            config=asdict(config) | {"versions": versions()},
            resume="allow" if mode == "online" else None,
            reinit="create_new",
            settings=wandb.Settings(
                init_timeout=INIT_TIMEOUT_SECONDS,
                finish_timeout=FINISH_TIMEOUT_SECONDS,
                silent=True,
                console="off",
            ),
            **asdict(config.wandb),
        )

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
        artifact = wandb.Artifact(re.sub(r"[^\w.-]", "-", f"model-{self.id}"), type="model")
        artifact.add_file(str(self.folder.weights))
        artifact.add_file(str(self.folder.config_file))
        self.run.log_artifact(artifact)

    def finish(self, exit_code: int) -> None:
        self.run.finish(exit_code)
