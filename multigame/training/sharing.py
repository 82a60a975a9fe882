"""Dividing one machine's cores and cards among jobs that a launcher runs side by side."""

import os
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import filelock
from omegaconf import DictConfig

from multigame.config.compose import Job
from multigame.config.schema import Config

SAME_MACHINE = ("joblib", "submitit_local")
SECONDS_BETWEEN_TRIES = 0.05


@dataclass(frozen=True)
class Sharing:
    """It travels to the workers. Each holds one slot for as long as its process lives."""

    slots: tuple[str | None, ...]
    """The cards of each, as in CUDA_VISIBLE_DEVICES, or None on a CPU."""
    at_once: int
    threads: int
    lock_folder: str
    launcher_process: int

    @staticmethod
    def of(hydra: DictConfig, jobs: Sequence[Job], most_at_once: int) -> "Sharing | None":
        """None if jobs run one at a time, or on a cluster that gives each its own resources."""
        from multigame.model.threads import default_threads, usable_cores
        from multigame.training.scale import Machine

        launcher = hydra.runtime.choices["hydra/launcher"]
        if launcher == "submitit_slurm":
            return None
        machine = Machine.of(max((job.config for job in jobs), key=lambda c: c.trainer.devices))
        if launcher not in SAME_MACHINE:
            return None
        slots: list[str | None] = [None] * max(1, usable_cores() // machine.devices)
        if machine.accelerator == "cuda":
            cards, each = visible_cards(), machine.devices
            slots = [
                ",".join(cards[at : at + each]) for at in range(0, len(cards) - each + 1, each)
            ]
        asked = hydra.launcher.get("n_jobs", -1)
        at_once = min(len(slots), most_at_once, asked if asked > 0 else most_at_once)
        threads = default_threads(machine.accelerator, at_once * machine.devices)
        return Sharing(tuple(slots), at_once, threads, _lock_folder().name, os.getpid())

    def claim(self, config: Config) -> Config:
        """In a worker, before it touches CUDA: wait for a slot, and keep the job within it."""
        if os.getpid() == self.launcher_process:
            return config  # With one worker, joblib runs its jobs right here, one at a time.
        slot, _ = _hold_slot(self.lock_folder, len(self.slots))
        if (cards := self.slots[slot]) is not None:
            os.environ["CUDA_VISIBLE_DEVICES"] = cards
        os.environ["TTY_INTERACTIVE"] = "0"  # Several live progress bars would garble each other.
        trainer = replace(config.trainer, threads=config.trainer.threads or self.threads)
        return replace(config, trainer=trainer)


def visible_cards() -> list[str]:
    import torch

    count, listed = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return listed.split(",")[:count] if listed else [str(card) for card in range(count)]


@cache
def _lock_folder() -> "tempfile.TemporaryDirectory[str]":
    """One for all of this process's launches, because joblib keeps its workers between them."""
    return tempfile.TemporaryDirectory(prefix="multigame-slots-")


@cache
def _hold_slot(folder: str, slots: int) -> tuple[int, filelock.BaseFileLock]:
    slot = 0
    while True:
        lock = filelock.FileLock(Path(folder, f"{slot}-of-{slots}"))
        try:
            lock.acquire(blocking=False)
            return slot, lock
        except filelock.Timeout:
            slot = (slot + 1) % slots
            time.sleep(SECONDS_BETWEEN_TRIES)
