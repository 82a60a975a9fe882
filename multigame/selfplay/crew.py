"""All the actors of one rank: one for each task on each thread."""

import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from multigame.config.schema import Config
from multigame.model.inference import Inference, Sample
from multigame.model.network import Network
from multigame.model.threads import Threads
from multigame.rules.state import Array
from multigame.rules.task import Task
from multigame.search.search import Evaluator
from multigame.selfplay.actor import Actor, Played, Unfinished


def _compile_kernels(task: Task, config: Config) -> None:
    """Play one throwaway move, so that a first run's compiling is not charged to its budget."""

    def blank(planes: Array, scalars: Array) -> tuple[Array, Array]:
        return np.zeros((len(planes), task.game.actions)), np.zeros(len(planes))

    Actor(task, config, np.arange(1), 1).play(blank, 1, lambda: False)


class Crew:
    """`slots` holds each task's games in flight over all ranks; they are dealt out evenly."""

    def __init__(
        self,
        network: Network,
        tasks: list[Task],
        config: Config,
        slots: dict[str, int],
        threads: int,
        rank: int = 0,
        ranks: int = 1,
    ) -> None:
        self.threads = Threads(threads)
        self.spread: Callable[..., Iterator[Any]] = (
            self.threads.map if network.device.type == "cpu" else map
        )
        """For work in torch, which only a CPU does faster on several threads."""
        self.inference = {
            task.name: Inference(network, task, config.selfplay.precision, threads)
            for task in tasks
        }
        self.actors = []
        for task in tasks:
            _compile_kernels(task, config)
            own = np.arange(rank, slots[task.name], ranks)
            for thread in range(min(threads, len(own))):
                self.actors.append(Actor(task, config, own[thread::threads], slots[task.name]))

    def play(
        self,
        samples: dict[str, Sample],
        moves: int,
        stop: Callable[[], bool],
        guard: Callable[[Evaluator], Evaluator] = lambda evaluator: evaluator,
    ) -> list[tuple[str, Played]]:
        """Refresh the evaluators from the network, then make `moves` moves in every game.

        `guard` wraps each evaluator. If one actor raises, the others end after their present move.
        """
        refreshed = self.spread(lambda name: self.inference[name].refresh(samples[name]), samples)
        evaluators = dict(zip(samples, map(guard, refreshed), strict=True))
        failed = threading.Event()

        def act(actor: Actor) -> tuple[str, Played]:
            name = actor.task.name
            try:
                return name, actor.play(evaluators[name], moves, lambda: failed.is_set() or stop())
            except BaseException:
                failed.set()
                raise

        return list(self.threads.map(act, self.actors))

    def unfinished(self) -> list[tuple[str, Unfinished]]:
        return [(actor.task.name, actor.unfinished()) for actor in self.actors]

    def restore(self, saved: dict[str, Unfinished]) -> None:
        for actor in self.actors:
            actor.restore(saved[actor.task.name])
