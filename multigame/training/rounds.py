"""The data side of a run: play a round, pool it on every rank, and draw batches from the pool."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numpy as np

from multigame.model.inference import SAMPLE_SIZE, Inference, Sample
from multigame.model.network import Network
from multigame.rules.task import Task
from multigame.search.search import Evaluator
from multigame.selfplay.actor import Played, Unfinished, name_key
from multigame.selfplay.crew import Crew
from multigame.selfplay.library import Library
from multigame.selfplay.pool import Examples, Pool
from multigame.training.gate import Gate
from multigame.training.metrics import selfplay_metrics
from multigame.training.plan import Plan
from multigame.training.progress import Metrics, Progress
from multigame.training.ranks import Ranks
from multigame.training.scale import Machine, Scale, shared_out
from multigame.training.signals import Interrupted, StopFlag

MAX_REUSE_FACTOR = 2  # While few games have finished, their reuse is capped at this × the setting.
BATCH_STREAM, SAMPLE_STREAM, RECORD_STREAM = 1, 2, 3

T = TypeVar("T")


def _by_task(from_ranks: Iterable[list[tuple[str, T]]]) -> dict[str, list[T]]:
    grouped = defaultdict(list)
    for pairs in from_ranks:
        for name, value in pairs:
            grouped[name].append(value)
    return grouped


class Rounds:
    def __init__(
        self, plan: Plan, network: Network, machine: Machine, ranks: Ranks, stop: StopFlag
    ) -> None:
        self.plan, self.config, self.ranks, self.stop = plan, plan.config, ranks, stop
        self.progress = Progress()
        self.stopped_by = 0
        """The signal that all ranks have agreed to stop for."""
        scale = self.scale = Scale.of(plan, machine.accelerator)
        self.slots = {task.name: shared_out(scale.games, task) for task in plan.trained}
        self.network = network
        self.gate = None if self.config.selfplay.gate is None else Gate(network, self.config, stop)
        self.crew = Crew(
            self.gate.champion if self.gate else network,
            plan.trained,
            self.config,
            self.slots,
            machine.threads,
            ranks.index,
            ranks.count,
        )
        self.pools = {
            task.name: Pool(
                task,
                shared_out(scale.min_window, task),
                shared_out(scale.max_window, task),
                self.config.selfplay.window_growth,
            )
            for task in plan.trained
        }
        self.libraries: dict[str, Library] = {}
        self._at_round_start: list[tuple[str, Unfinished]] | None = None
        self._clock = time.monotonic()

    @property
    def fraction(self) -> float:
        """Of the budget that is spent."""
        return self.progress.fraction_of(self.config.budget)

    @property
    def from_records(self) -> bool:
        """Whether the next round reads games in place of playing them."""
        return bool(self.config.records.folder) and self.fraction < self.config.records.share

    def open_records(self) -> None:
        if self.from_records and self.ranks.index == 0:
            folder, held_out = Path(str(self.config.records.folder)), self.config.records.held_out
            for task in self.plan.trained:
                self.libraries[task.name] = Library.read(folder, task, held_out)

    def start_clock(self) -> None:
        self._clock = time.monotonic()

    def tick(self) -> float:
        """Add the time since the last tick to the run's, by rank 0's clock, and return it."""
        before, self._clock = self._clock, time.monotonic()
        seconds = self.ranks.first(self._clock - before)
        self.progress.seconds += seconds
        return seconds

    def must_stop(self) -> bool:
        self.stopped_by = self.ranks.largest(self.stop.signal)
        return self.stopped_by != 0

    def next_steps(self) -> range:
        """Play until training steps are due. There are none once the run is over or stopped."""
        progress = self.progress
        while progress.train_steps == progress.train_steps_due and not self.must_stop():
            if self.fraction == 1:
                break
            self._play()
        return (
            range(0) if self.stopped_by else range(progress.train_steps, progress.train_steps_due)
        )

    def _play(self) -> None:
        progress, budget, fraction = self.progress, self.config.budget, self.fraction
        moves = self.scale.moves_per_round
        if budget.positions is not None:
            per_move = sum(self.slots[task.name] for task in self.plan.targets)
            moves = min(moves, math.ceil((budget.positions - progress.positions) / per_move))
        deadline = self._clock + 60 * (budget.minutes or math.inf) - progress.seconds

        self._at_round_start = self.crew.unfinished()
        from_records, gating = self.from_records, self._hold_gate()
        with suppress(Interrupted):
            own = self._read(moves) if from_records else self._search(moves, deadline)
        if self.must_stop():
            return  # The partial round is dropped, so that a resumed run equals an unbroken one.
        self._at_round_start = None

        played = {name: Played.merge(p) for name, p in _by_task(self.ranks.gather(own)).items()}
        seconds = self.tick()
        progress.round_fraction = fraction
        progress.round_metrics = {"selfplay_seconds": seconds} | gating
        progress.backend = "+".join(sorted({each.name for each in self.crew.inference.values()}))
        progress.record_positions += from_records * sum(each.positions for each in played.values())
        for name, each in played.items():
            self.pools[name].add(each.examples)
            progress.task_positions[name] = progress.task_positions.get(name, 0) + each.positions
            progress.round_metrics |= selfplay_metrics(name, each, seconds)
        progress.positions = sum(progress.task_positions[task.name] for task in self.plan.targets)
        if any(pool.total for pool in self.pools.values()):
            progress.train_steps_due = max(progress.train_steps + 1, self._steps_earned())

    def _search(self, moves: int, deadline: float) -> list[tuple[str, Played]]:
        samples = {task.name: self.sample(task) for task in self.plan.trained}
        return self.crew.play(samples, moves, lambda: time.monotonic() > deadline, self.stop.guard)

    def _read(self, moves: int) -> list[tuple[str, Played]]:
        """Only rank 0 has the records."""
        key = self.progress.rounds, RECORD_STREAM
        return [
            (name, library.draw(moves * self.slots[name], self._rng(library.task, *key)))
            for name, library in self.libraries.items()
        ]

    def _hold_gate(self) -> Metrics:
        """Let the new weights into self-play, if a match is due and they win it."""
        progress, settings, score = self.progress, self.config.selfplay, None
        if self.gate is None or settings.gate is None:
            return {}
        if progress.record_positions == sum(progress.task_positions.values()):
            self.gate.promote()  # Self-play has yet to begin.
        elif progress.rounds and progress.rounds % settings.gate_rounds == 0:
            samples = [(task, self.sample(task)) for task in self.plan.targets]
            with suppress(Interrupted):
                if self.ranks.index == 0:
                    score = self.gate.challenge(samples, progress.rounds, self.crew.threads)
            if (score := self.ranks.first(score)) is not None and score >= settings.gate:
                self.gate.promote()
        return {} if score is None else {"gate_score": score}

    def evaluator(self, task: Task) -> Evaluator:
        """With the latest weights, which under a gate are not those of self-play."""
        in_use = None if self.gate else self.crew.inference.get(task.name)
        inference = in_use or Inference(self.network, task, self.config.selfplay.precision)
        return self.stop.guard(inference.refresh(self.sample(task)))

    def _steps_earned(self) -> int:
        """By positions searched, so that runs with equal budgets take equal numbers of steps."""
        pooled = sum(self.pools[task.name].total for task in self.plan.targets)
        samples = self.config.optim.reuse * min(self.progress.positions, MAX_REUSE_FACTOR * pooled)
        return int(samples / sum(shared_out(self.scale.batch_size, t) for t in self.plan.targets))

    def _rng(self, task: Task, *key: int) -> np.random.Generator:
        return np.random.default_rng([self.config.seed, name_key(task.name), *key])

    def sample(self, task: Task) -> Sample:
        """Recent positions of a task, or random ones while it has too few."""
        pool = self.pools.get(task.name)
        if pool is None or pool.total < SAMPLE_SIZE:
            return Sample.from_random_games(task)
        examples = pool.draw(SAMPLE_SIZE, self._rng(task, self.progress.rounds, SAMPLE_STREAM))
        return Sample(examples.planes, examples.scalars, examples.legal)

    def batches(self, step: int) -> list[tuple[Task, Examples]]:
        """This rank's part of a step: a batch from every task that has data."""
        batches = []
        for task in self.plan.trained:
            if self.pools[task.name].total:
                size = math.ceil(shared_out(self.scale.batch_size, task) / self.ranks.count)
                rng = self._rng(task, step, BATCH_STREAM, self.ranks.index)
                batches.append((task, self.pools[task.name].draw(size, rng)))
        return batches

    def unfinished(self) -> dict[str, Unfinished]:
        """The games in flight on all ranks, as of the last whole round."""
        own = self.crew.unfinished() if self._at_round_start is None else self._at_round_start
        return {
            name: Unfinished(*map(np.concatenate, zip(*parts, strict=True)))
            for name, parts in _by_task(self.ranks.gather(own)).items()
        }
