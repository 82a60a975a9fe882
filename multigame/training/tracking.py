"""Weights & Biases: online when the user is logged in, offline otherwise, and never a prompt."""

import os
import platform
import queue
import re
import shlex
import threading
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil
import wandb

from multigame.config.schema import WandbConfig
from multigame.console import say
from multigame.files import read_text, write_whole
from multigame.model.locate import WEIGHTS
from multigame.training.folder import RunFolder
from multigame.training.plan import Plan
from multigame.training.progress import Metrics
from multigame.training.signals import StopFlag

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
STOPPING_SECONDS = 5
LONGEST_JOB_TYPE = 64


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in PACKAGES}


def choose_mode() -> str:
    asked = os.environ.get("WANDB_MODE") or wandb.setup().settings.mode
    if asked in ("offline", "dryrun", "disabled"):
        return asked
    return asked if wandb.login(prompt=False, verify=False) else "offline"


def run_id_in(id_file: Path) -> str:
    """It is made on first use, and kept so that a resumed run is the same run in W&B."""
    if not id_file.exists():
        from_agent = os.environ.get("WANDB_SWEEP_ID") and os.environ.get("WANDB_RUN_ID")
        write_whole(id_file, from_agent or os.urandom(6).hex())
    return read_text(id_file).strip()


def start_run(settings: WandbConfig, id_file: Path, config: dict[str, Any]) -> wandb.Run:
    """The W&B run whose id is in this file, or a new one. Its own files go beside that."""
    folder = id_file.parent.resolve()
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
                disable_git=True,  # A remote's address can hold a token.
            ),
            **asdict(settings),
        )

    run_id = run_id_in(id_file)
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
    """A training run in W&B, plotted against `positions` so that a resumed one lines up.

    All its calls are made on a thread of its own, so that W&B can neither stall a run nor stop it.
    """

    def __init__(self, plan: Plan, folder: RunFolder) -> None:
        self.plan, self.folder, self._id_file = plan, folder, folder.path / "wandb-id.txt"
        self.artifact_name = f"model-{run_id_in(self._id_file)}"
        self._calls: queue.SimpleQueue[Callable[[wandb.Run], object] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="wandb", daemon=True)
        self._thread.start()

    def _serve(self) -> None:
        try:
            run = self._start()
            while call := self._calls.get():
                call(run)
        except Exception as error:
            say(f"W&B has failed, so from here on only metrics.jsonl is kept: {error!r}")

    def _start(self) -> wandb.Run:
        plan = self.plan
        run = start_run(plan.config.wandb, self._id_file, asdict(plan.config))
        if run.disabled:
            return run
        upload = f"offline; to upload: wandb sync {shlex.quote(run.settings.sync_dir)}"
        say(f"W&B: {upload if run.offline else run.url}")
        run.define_metric("positions")
        run.define_metric("*", step_metric="positions")
        if plan.source and plan.card.lineage:
            # The same name and bytes make this the source's own artifact. It is what `use_artifact`
            # does, except that that refuses an offline run and waits for the network.
            source = _model_artifact(plan.card.lineage[-1].artifact, plan.source)
            run._log_artifact(source, is_user_created=True, use_after_commit=True)
        return run

    def log(self, row: Metrics) -> None:
        self._calls.put(lambda run: run.log(row))

    def log_model(self) -> None:
        name, weights = self.artifact_name, self.folder.weights
        self._calls.put(lambda run: run.log_artifact(_model_artifact(name, weights)))

    def finish(self, exit_code: int, stop: StopFlag) -> None:
        """Uploads get a minute after a run that went well, and otherwise a few seconds."""
        self._calls.put(lambda run: run.finish(exit_code))
        self._calls.put(None)
        deadline = time.monotonic() + INIT_TIMEOUT_SECONDS + FINISH_TIMEOUT_SECONDS
        while self._thread.is_alive() and time.monotonic() < deadline:
            if exit_code or stop.signal:
                deadline = min(deadline, time.monotonic() + STOPPING_SECONDS)
            self._thread.join(0.1)
        if self._thread.is_alive():
            say(f"W&B did not finish in time. `wandb sync` uploads what is in {self.folder}/wandb.")
            _end_service()


def _end_service() -> None:
    """Python would wait for W&B's helper process before exiting."""
    for child in psutil.Process().children():
        if child.name() == "wandb-core":
            child.kill()
