"""Jobs that a launcher runs side by side: they divide one machine, and they stop together."""

import os
import signal
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TypeVar

import filelock
import psutil
from omegaconf import DictConfig

from multigame.config.compose import Job
from multigame.config.schema import Config
from multigame.training.signals import Stopped, handlers_restored, on_stop_signals

SAME_MACHINE = ("joblib", "submitit_local")
SECONDS_BETWEEN_TRIES = 0.1

T = TypeVar("T")


@dataclass(frozen=True)
class Workers:
    """Each gets a copy of this, and holds one slot for as long as its process lives."""

    slots: tuple[str | None, ...]
    """The cards of each, as in CUDA_VISIBLE_DEVICES, or None on a CPU."""
    at_once: int
    threads: int
    lock_folder: str
    launcher_process: int

    @staticmethod
    def of(hydra: DictConfig, jobs: Sequence[Job], most_at_once: int) -> "Workers | None":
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
            cards = visible_cards()
            each = min(machine.devices, len(cards))
            slots = [
                ",".join(cards[at : at + each]) for at in range(0, len(cards) - each + 1, each)
            ]
        asked = hydra.launcher.get("n_jobs", -1)
        at_once = min(len(slots), most_at_once, asked if asked > 0 else most_at_once)
        threads = default_threads(machine.accelerator, at_once * machine.devices)
        return Workers(tuple(slots), at_once, threads, _lock_folder().name, os.getpid())

    def claim(self, config: Config) -> Config:
        """In a worker, before it touches CUDA: wait for a slot, and keep the job within it."""
        if os.getpid() == self.launcher_process:
            return config  # With one worker, joblib runs its jobs right here, one at a time.
        slot, _ = _hold_slot(self.lock_folder, len(self.slots), self.launcher_process)
        if (cards := self.slots[slot]) is not None:
            os.environ["CUDA_VISIBLE_DEVICES"] = cards
        os.environ["TTY_INTERACTIVE"] = "0"  # Several live progress bars would garble each other.
        trainer = replace(config.trainer, threads=config.trainer.threads or self.threads)
        return replace(config, trainer=trainer)

    def run(self, work: Callable[[Job], T], job: Job) -> T | None:
        """In a worker. A stopped job returns None: if it raised, joblib would kill the others."""
        on_stop_signals(lambda number: _tell_all(self.lock_folder, number))
        done = threading.Event()

        def pass_on() -> None:
            # Again and again, because a run begins to listen only some way into `work`.
            while not done.wait(SECONDS_BETWEEN_TRIES):
                if number := _stop_signal(self.lock_folder, self.launcher_process):
                    os.kill(os.getpid(), number)

        watcher = threading.Thread(target=pass_on, daemon=True)
        watcher.start()
        try:
            if not _stop_signal(self.lock_folder, self.launcher_process):
                return work(job._replace(config=self.claim(job.config)))
        except Stopped as stop:
            _tell_all(self.lock_folder, stop.signal)
        finally:
            done.set()
            watcher.join()
        return None


def run_job(workers: Workers | None, work: Callable[[Job], T], job: Job) -> T | None:
    return workers.run(work, job) if workers else work(job)


@contextmanager
def launching(workers: Workers | None) -> Iterator[None]:
    """In the launcher: a signal to it, or to any job, stops them all and raises Stopped."""
    if workers is None:
        yield
        return
    from joblib.externals.loky import get_reusable_executor

    Path(workers.lock_folder, "stop").unlink(missing_ok=True)
    with handlers_restored(), warnings.catch_warnings():
        # Between jobs, joblib replaces a worker that has grown by 300 MB, and compiling a game can
        # take most of that. A worker that dies in a job still raises.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        on_stop_signals(lambda number: _tell_all(workers.lock_folder, number))
        try:
            yield
        finally:
            get_reusable_executor().shutdown()  # joblib's idle workers would keep their memory.
            if number := _stop_signal(workers.lock_folder, os.getpid()):
                raise Stopped(number)


def visible_cards() -> list[str]:
    import torch

    count, listed = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return listed.split(",")[:count] if listed else [str(card) for card in range(count)]


@cache
def _lock_folder() -> "tempfile.TemporaryDirectory[str]":
    """One for all of this process's launches."""
    return tempfile.TemporaryDirectory(prefix="multigame-slots-")


def _tell_all(folder: str, number: int) -> None:
    with suppress(FileExistsError, FileNotFoundError), Path(folder, "stop").open("x") as file:
        file.write(str(int(number)))


def _stop_signal(folder: str, launcher_process: int) -> int:
    """0 while the jobs may go on. They may not once the launcher has been killed."""
    with suppress(FileNotFoundError, ValueError):
        return int(Path(folder, "stop").read_text())
    with suppress(psutil.NoSuchProcess):
        if psutil.Process(launcher_process).status() != psutil.STATUS_ZOMBIE:
            return 0
    return signal.SIGTERM


@cache
def _hold_slot(folder: str, slots: int, launcher_process: int) -> tuple[int, filelock.BaseFileLock]:
    slot = 0
    while not (number := _stop_signal(folder, launcher_process)):
        lock = filelock.FileLock(Path(folder, f"{slot}-of-{slots}"))
        try:
            lock.acquire(blocking=False)
            return slot, lock
        except filelock.Timeout:
            slot = (slot + 1) % slots
            time.sleep(SECONDS_BETWEEN_TRIES)
    raise Stopped(number)
