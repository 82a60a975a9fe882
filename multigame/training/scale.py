"""How big a run is on this hardware: ranks, threads, games in flight, rounds and batches."""

import math
from dataclasses import dataclass, replace

import torch

from multigame.config.schema import Config
from multigame.errors import require
from multigame.model import hardware
from multigame.model.threads import default_threads
from multigame.rules.task import Task
from multigame.training.cluster import launched_ranks
from multigame.training.plan import Plan

MIN_ROUNDS = 16
FEW_STEPS = 1500
MIN_GAMES_PER_SLOT = 4
REFERENCE_CELLS = 81  # On larger boards games last longer, so fewer are in flight.


@dataclass(frozen=True)
class Scale:
    """See `SelfPlayConfig` and `OptimConfig`."""

    games: int
    positions_per_round: int
    min_window: int
    max_window: int
    batch_size: int

    @staticmethod
    def of(plan: Plan, accelerator: str) -> "Scale":
        """The config's values where it has them. A small budget shrinks the profile's."""
        config, profile = plan.config, CPU_PROFILE if accelerator == "cpu" else GPU_PROFILE
        cells = max(task.game.cells for task in plan.targets)
        games = min(profile.games, profile.games * REFERENCE_CELLS // cells)
        per_round, batch_size = profile.positions_per_round, profile.batch_size
        if config.budget.positions is not None:
            positions = int(config.budget.positions / sum(t.config.share for t in plan.targets))
            games = max(1, min(games, positions // (MIN_GAMES_PER_SLOT * cells)))
            per_round = max(1, min(per_round, positions // MIN_ROUNDS))
            if positions * config.optim.reuse < FEW_STEPS * batch_size:
                batch_size //= 2
        return Scale(
            config.selfplay.games or games,
            config.selfplay.positions_per_round or per_round,
            config.selfplay.min_window or profile.min_window,
            config.selfplay.max_window or profile.max_window,
            config.optim.batch_size or batch_size,
        )

    @property
    def moves_per_round(self) -> int:
        return math.ceil(self.positions_per_round / self.games)

    def written_into(self, config: Config) -> Config:
        selfplay = replace(
            config.selfplay,
            games=self.games,
            positions_per_round=self.positions_per_round,
            min_window=self.min_window,
            max_window=self.max_window,
        )
        optim = replace(config.optim, batch_size=self.batch_size)
        return replace(config, selfplay=selfplay, optim=optim)


CPU_PROFILE = Scale(64, 2_048, 8_000, 250_000, 256)
GPU_PROFILE = Scale(4_096, 65_536, 250_000, 4_000_000, 1_024)


def shared_out(count: int, task: Task) -> int:
    """A count for a share of 1, scaled to this task's share."""
    return max(1, round(count * task.config.share))


@dataclass(frozen=True)
class Machine:
    accelerator: str
    devices: int
    nodes: int
    threads: int
    cards: int = 1
    """Those that the ranks on this machine use: fewer than the ranks only under Gloo."""

    @property
    def step_threads(self) -> int:
        return self.threads if self.accelerator == "cpu" else 1

    @staticmethod
    def of(config: Config) -> "Machine":
        trainer = config.trainer
        aliases = {"auto": hardware.default_accelerator(), "gpu": "cuda"}
        accelerator = aliases.get(trainer.accelerator, trainer.accelerator)
        _, devices, ranks = launched_ranks() or (0, trainer.devices, trainer.devices)
        require(
            trainer.backend != "nccl" or accelerator == "cuda", "trainer.backend=nccl needs CUDA."
        )
        found = 1
        if accelerator != "cpu":
            found = torch.cuda.device_count() if accelerator == "cuda" else torch.mps.device_count()
            require(
                (1 if trainer.backend == "gloo" else devices) <= found,
                f"trainer.accelerator={accelerator} with trainer.devices={devices} needs that many "
                f"GPUs, and this machine has {found}. trainer.accelerator=cpu runs without one.",
            )
        threads = trainer.threads or default_threads(accelerator, devices)
        return Machine(accelerator, devices, ranks // devices, threads, min(devices, found))
