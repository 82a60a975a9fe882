"""What training does to each block of the trunk. Under `split`, this is the value's trunk."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from multigame.model.inference import Sample
from multigame.model.network import VALUE, Network, stack_inputs
from multigame.model.weights import load_weights
from multigame.rules.task import Task
from multigame.training import interference
from multigame.training.progress import Metrics


def _blocks(network: Network, task: Task) -> list[torch.nn.Module]:
    trunk = network.trunks_of(network.card.adapt(task).head)[VALUE]
    return list(network.get_submodule(f"trunk.{trunk}").children())


@torch.no_grad()
def drift(start: Path, end: Path, task: Task) -> list[float]:
    """How far each block's weights have moved, as a share of their first norm."""
    before, after = (
        [torch.cat([t.flatten() for t in block.parameters()]) for block in _blocks(network, task)]
        for network in map(load_weights, (start, end))
    )
    return [((b - a).norm() / a.norm()).item() for a, b in zip(before, after, strict=True)]


@torch.no_grad()
def features(weights: Path, task: Task) -> list[Tensor]:
    """Each block's output on the same random positions, as [positions × cells, channels]."""
    network, outputs = load_weights(weights), []
    task = network.card.adapt(task)
    for block in _blocks(network, task):
        block.register_forward_hook(lambda _, __, output: outputs.append(output))
    planes, scalars, _ = Sample.from_random_games(task)
    network(stack_inputs(torch.from_numpy(planes), torch.from_numpy(scalars)), task)
    return [each.permute(0, 2, 3, 1).flatten(0, 2) for each in outputs]


def linear_cka(one: Tensor, other: Tensor) -> float:
    """Kornblith et al. (2019): 1 for features that differ only by rotation and scale."""
    x, y = (each.double() - each.double().mean(0) for each in (one, other))
    spread = (x.T @ x).norm() * (y.T @ y).norm()
    return ((x.T @ y).norm() ** 2 / spread).item() if spread else 0.0


def similarity(one: list[Tensor], other: list[Tensor]) -> list[float]:
    """CKA block by block, for as many blocks as both have."""
    return [linear_cka(*pair) for pair in zip(one, other, strict=False)]


def gradient_cosines(runs: Sequence[list[Metrics]]) -> dict[str, list[float]]:
    """By pair of tasks and block, the mean over the runs and over their training."""
    logged: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in (row for rows in runs for row in rows):
        for key, value in row.items():
            if key.startswith(f"{interference.KEY}/") and key.count("/") == 3:
                _, one, other, block = key.split("/")
                logged[f"{one} and {other}"][int(block)].append(float(value))
    return {
        pair: [float(np.mean(blocks[block])) for block in sorted(blocks)]
        for pair, blocks in logged.items()
    }
