"""Whether the tasks of a joint run pull each block of the trunk the same way."""

from itertools import combinations

import torch
from torch.nn import functional

from multigame.config.schema import OptimConfig
from multigame.model.network import VALUE, Network
from multigame.rules.task import Task
from multigame.selfplay.pool import Examples
from multigame.training.losses import task_losses
from multigame.training.progress import Metrics

KEY = "gradient_cosine"


def gradient_cosines(
    network: Network, batches: list[tuple[Task, Examples]], config: OptimConfig
) -> Metrics:
    """For each pair of tasks and each block, as `gradient_cosine/TASK/TASK/BLOCK`."""
    by_task = {}
    for task, examples in batches if len(batches) > 1 else ():
        loss = task_losses(network, task, examples, config)["loss"]
        trunk = network.get_submodule(f"trunk.{network.trunks_of(task.head)[VALUE]}")
        gradients = iter(
            torch.autograd.grad(loss, list(trunk.parameters()), materialize_grads=True)
        )
        by_task[task.name] = [
            torch.cat([next(gradients).flatten() for _ in block.parameters()])
            for block in trunk.children()
        ]
    return {
        f"{KEY}/{one}/{other}/{block}": functional.cosine_similarity(a, b, dim=0).item()
        for one, other in combinations(by_task, 2)
        for block, (a, b) in enumerate(zip(by_task[one], by_task[other], strict=True))
    }
