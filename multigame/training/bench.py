"""Timing the parts of a run on this machine, one task at a time."""

import resource
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import torch

from multigame.model.threads import single_threaded_torch
from multigame.selfplay.actor import Played
from multigame.selfplay.targets import example_dtype
from multigame.training.gradients import Gradients
from multigame.training.optimiser import MuonAdamW
from multigame.training.plan import Plan
from multigame.training.ranks import Ranks
from multigame.training.rounds import Rounds
from multigame.training.scale import Machine, shared_out
from multigame.training.signals import StopFlag
from multigame.training.transfer import make_start

T = TypeVar("T")


@dataclass(frozen=True)
class Speeds:
    """Of one rank. Self-play includes refreshing the back end every round, as a run's does."""

    backend: str
    simulations_per_second: float
    evaluations_per_second: float
    positions_per_second: float
    network_evaluations_per_second: float
    """With no search between the batches: the limit for self-play."""
    samples_per_second: float
    selfplay_share: float
    """Of a run's time. The training step takes the rest."""
    run_positions_per_second: float
    memory_bytes: int
    """This process at its peak, plus a full pool and the copy of it that a checkpoint makes."""


def _repeat(action: Callable[[], T], seconds: float) -> tuple[list[T], float]:
    """After one call to warm up: the results of calls for about this long, and how long it was."""
    action()
    results: list[T] = []
    started = time.perf_counter()
    while not results or time.perf_counter() - started < seconds:
        results.append(action())
    return results, time.perf_counter() - started


def bench(plan: Plan, seconds: float) -> dict[str, Speeds]:
    machine = Machine.of(plan.config)
    with single_threaded_torch():
        return {
            task.name: _bench_task(replace(plan, targets=[task], rehearsed=[]), machine, seconds)
            for task in plan.targets
        }


def _bench_task(plan: Plan, machine: Machine, seconds: float) -> Speeds:
    (task,), start, config = plan.targets, make_start(plan), plan.config
    network = start.network.to(machine.accelerator)
    rounds = Rounds(plan, network, machine, Ranks(parallel=False), StopFlag())
    crew, scale, sample = rounds.crew, rounds.scale, rounds.sample(task)

    def play() -> list[tuple[str, Played]]:
        moves, deadline = scale.moves_per_round, time.monotonic() + seconds
        return crew.play({task.name: sample}, moves, lambda: time.monotonic() > deadline)

    played_rounds, play_seconds = _repeat(play, seconds)
    played = Played.merge([each for parts in played_rounds for _, each in parts])

    backend = crew.inference[task.name].refresh(sample)
    rows = np.arange(backend.chunk_rows) % len(sample.planes)
    planes, scalars = sample.planes[rows], sample.scalars[rows]

    def evaluations_per_second(_: int) -> float:
        calls, spent = _repeat(lambda: backend(planes, scalars)[1].size, seconds / 2)
        return sum(calls) / spent

    alone = sum(crew.threads.map(evaluations_per_second, range(machine.threads)))

    # Long games have not ended yet, and the step takes as long whatever its targets are.
    pool = rounds.pools[task.name]
    pool.add(np.concatenate([played.examples, *(actor.steps["example"] for actor in crew.actors)]))
    gradients = Gradients(network, config.optim, crew.spread, machine.step_threads)
    gradients.freeze(start.stages[0].frozen)
    optimiser = MuonAdamW(network, config.optim, start.stages)
    optimiser.spread = crew.spread

    def step() -> None:
        optimiser.zero_grad()
        gradients(rounds.batches(0))[0].backward()
        optimiser.step()
        if machine.accelerator != "cpu":
            torch.accelerator.synchronize()

    steps, step_seconds = _repeat(step, seconds)
    samples = len(steps) * shared_out(scale.batch_size, task) / step_seconds
    play_cost, train_cost = play_seconds / played.positions, config.optim.reuse / samples
    pool_bytes = shared_out(scale.max_window, task) * example_dtype(task).itemsize
    return Speeds(
        backend=crew.inference[task.name].name,
        simulations_per_second=played.simulations / play_seconds,
        evaluations_per_second=played.evaluations / play_seconds,
        positions_per_second=1 / play_cost,
        network_evaluations_per_second=alone,
        samples_per_second=samples,
        selfplay_share=play_cost / (play_cost + train_cost),
        run_positions_per_second=1 / (play_cost + train_cost),
        memory_bytes=_peak_bytes() + 2 * pool_bytes,
    )


def _peak_bytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else 1024 * peak
