"""A user's own weighting of the tasks' losses, and their own callbacks."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from multigame.errors import require
from multigame.plugins import find_method
from multigame.training.plan import Plan

Weighting = Callable[[dict[str, Tensor], list[Tensor]], Tensor]
"""From each task's loss, and the parameters that the tasks share, to the loss to minimise."""


def make_weighting(plan: Plan) -> Weighting | None:
    """A function, or a torch module that is built from the tasks' names."""
    name = plan.config.optim.weighting
    found = name and find_method("optim.weighting", name)
    if not isinstance(found, type):
        return found or None
    require(
        issubclass(found, nn.Module), f"optim.weighting={name} must be a function or an nn.Module."
    )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(plan.config.seed)
        return found([task.name for task in plan.trained])


def make_callbacks(plan: Plan) -> dict[str, Any]:
    callbacks = {}
    for name in plan.config.trainer.callbacks:
        from pytorch_lightning import Callback

        found = find_method("trainer.callbacks", name)
        require(
            isinstance(found, type) and issubclass(found, Callback),
            f"trainer.callbacks: {name} must be a subclass of pytorch_lightning.Callback.",
        )
        callbacks[name] = found()
    return callbacks
