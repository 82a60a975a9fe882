"""Faults at length, with real processes: `python -m tests.soak [--kills N] [--ranks N]`.

It kills one run again and again, every third time in mid-write, and compares its end with an
unbroken run's. Then it times how long signals take to stop runs of several kinds.
"""

import argparse
import os
import random
import signal
import tempfile
import time
from functools import partial
from pathlib import Path

import torch

from multigame.training.folder import RunFolder
from tests.runs import tensors
from tests.training import processes
from tests.training.processes import orphans, started, wait_until

SETTINGS = ["tasks=[connect4,go5]", "model=tiny", "trainer.accelerator=cpu", "eval.games=2"]
SIGNALLED = {
    "one rank": ["tasks=connect4"],
    "a long search": ["tasks=go19", "model=medium", "search.simulations=800"],
    "long training": ["tasks=go9", "model=medium", "optim.reuse=1000", "search.simulations=2"],
    "two ranks": ["tasks=connect4", "trainer.devices=2"],
    "a joblib sweep": ["-m", "tasks=connect4", "seed=0,1,2", "hydra/launcher=joblib"],
}


def without_times(run):
    keys = ("round", "positions", "train_steps", "connect4/games", "go5/policy_entropy")
    return [[row[key] for key in keys] for row in run.metrics()]


def kill_repeatedly(folder, kills, ranks, rng):
    settings = [*SETTINGS, f"trainer.devices={ranks}", "trainer.checkpoint_minutes=0.005"]
    settings.append(f"budget.positions={12_000 * kills}")
    unbroken, run, in_mid_write = RunFolder(folder / "unbroken"), RunFolder(folder / "killed"), 0
    for kill in range(kills):
        line = (
            ["resume", run]
            if run.config_file.exists()
            else ["train", *settings, f"hydra.run.dir={run}"]
        )
        began = time.time()

        def touched(pattern, began=began):
            try:
                return any(path.stat().st_mtime > began for path in run.path.glob(pattern))
            except FileNotFoundError:
                return False

        with started(*line) as process:
            wait_until(process, partial(touched, "metrics.jsonl" if kill % 10 else "config.yaml"))
            time.sleep(rng.uniform(0, 1))
            processes.family(process)
            while kill % 3 == 1 and not touched(".*.partial"):
                assert process.poll() is None
            process.kill()
            assert process.wait() == -signal.SIGKILL and not orphans(process)
        in_mid_write += touched(".*.partial")
        if run.checkpoint.exists():
            saved = torch.load(run.checkpoint, weights_only=True)["progress"]
            logged = run.metrics()[-1]
            print(f"kill {kill + 1}: round {logged['round']}, saved {saved['rounds']}", flush=True)
    for line in (["resume", run], ["train", *settings, f"hydra.run.dir={unbroken}"]):
        with started(*line) as process:
            said = process.communicate()[1]
            assert process.returncode == 0, said
    assert tensors(run.weights) == tensors(unbroken.weights)
    assert without_times(run) == without_times(unbroken)
    print(
        f"{kills} kills, {in_mid_write} in mid-write: the weights and rows are an unbroken run's."
    )


def time_signals(folder, rng):
    for number, (name, settings) in enumerate(SIGNALLED.items()):
        for stop in (signal.SIGTERM, signal.SIGINT):
            place = folder / f"{number}-{stop.name}"
            places = [f"hydra.run.dir={place}", f"hydra.sweep.dir={place}"]
            with started("train", *settings, *places, "trainer.accelerator=cpu") as process:
                wait_until(process, lambda place=place: any(place.rglob("model.safetensors")))
                time.sleep(rng.uniform(2, 6))
                processes.family(process)
                sent = time.monotonic()
                process.terminate() if stop == signal.SIGTERM else processes.press_ctrl_c(process)
                said = process.communicate()[1]
                assert not orphans(process) and "multigame resume" in said, said
                seconds = time.monotonic() - sent
            assert process.returncode == 128 + stop and any(place.rglob("checkpoint.ckpt"))
            print(f"{name}, {stop.name}: saved and gone in {seconds:.1f} s", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--ranks", type=int, default=1)
    parser.add_argument("--no-signals", action="store_true")
    options, rng = parser.parse_args(), random.Random(0)
    os.environ |= {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false"}
    with tempfile.TemporaryDirectory() as folder:
        if options.kills:
            kill_repeatedly(Path(folder), options.kills, options.ranks, rng)
        if not options.no_signals:
            time_signals(Path(folder), rng)


if __name__ == "__main__":
    main()
