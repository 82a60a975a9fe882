"""Muon for the trunk's matrices and AdamW for the rest, as one optimiser.

`torch.optim.Muon` refuses convolution kernels, and two optimisers would double Lightning's steps.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from multigame.config.schema import OptimConfig
from multigame.model import hardware
from multigame.model.network import Network
from multigame.training.transfer import Stage

MOMENTUM = 0.95
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # From Jordan et al., "Muon" (2024).
NEWTON_SCHULZ_STEPS = 5
ADAM_UPDATE_RMS = 0.2  # Muon's updates get this size too, so one learning rate serves both.


def orthogonalise(matrices: Tensor) -> Tensor:
    """Bring the singular values of each wide matrix in a stack close to 1."""
    a, b, c = NEWTON_SCHULZ
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    x = x.bfloat16() if hardware.has_fast_bfloat16(x.device) else x
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.float()


def learning_rate(config: OptimConfig, step: int, fraction: float) -> float:
    """Warm up by steps, hold, then fall to zero by the fraction of the budget that is spent."""
    warm_up = min(1.0, (step + 1) / (config.warmup_steps + 1))
    decay = min(1.0, (1 - fraction) / config.decay_share) if config.decay_share else 1.0
    return config.lr * warm_up * decay


class MuonAdamW(torch.optim.AdamW):
    """A tensor without a gradient is left exactly as it is: no decay and no momentum."""

    spread: Callable[..., Iterable[Any]] = map
    """Maps a function over the groups' updates, which are independent."""

    def __init__(
        self,
        network: Network,
        config: OptimConfig,
        stages: list[Stage],
        others: Sequence[Tensor] = (),
    ) -> None:
        """`others` are trained beside the network, without decay."""
        self._tensors, self._max_grad_norm = list(network.parameters()), config.max_grad_norm
        groups: dict[tuple, list[Tensor]] = defaultdict(list)
        for name, tensor in network.named_parameters():
            is_matrix = name.endswith(".weight") and tensor.dim() >= 2
            muon_shape = tuple(tensor.shape) if is_matrix and name.startswith("trunk.") else None
            scales = tuple(stage.lr_scales.get(name, 1.0) for stage in stages)
            groups[muon_shape, is_matrix * config.weight_decay, scales].append(tensor)
        if others:
            groups[None, 0.0, (1.0,) * len(stages)].extend(others)
        super().__init__(
            [
                {"params": tensors, "muon": bool(shape), "weight_decay": decay, "lr_scales": scales}
                for (shape, decay, scales), tensors in groups.items()
            ],
            betas=(0.9, 0.99),
            fused=True,
        )

    def set_learning_rate(self, rate: float, stage: int) -> None:
        for group in self.param_groups:
            group["lr"] = rate * group["lr_scales"][stage]

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        # Here, because Lightning will not clip for a fused optimiser.
        torch.nn.utils.clip_grad_norm_(self._tensors, self._max_grad_norm, foreach=True)
        jobs: list[Callable[[], object]] = []
        for group in self.param_groups:
            tensors = [each for each in group["params"] if each.grad is not None]
            if group["muon"] and tensors:
                gradients = [each.grad for each in tensors]
                jobs.append(partial(self._muon_step, tensors, gradients, group))
                for each in tensors:
                    each.grad = None  # So that AdamW passes it by.
        jobs.insert(1, super().step)
        list(self.spread(lambda job: job(), jobs))
        return loss

    @torch.no_grad()
    def _muon_step(
        self, tensors: list[Tensor], gradients: list[Tensor], group: dict[str, Any]
    ) -> None:
        """Update tensors of one shape."""
        for tensor in tensors:
            if not self.state[tensor]:  # AdamW's loader expects a step count in every state.
                self.state[tensor].update(step=torch.tensor(0.0), momentum=torch.zeros_like(tensor))
        momenta, rate = [self.state[each]["momentum"] for each in tensors], group["lr"]
        torch._foreach_lerp_(momenta, gradients, 1 - MOMENTUM)
        torch._foreach_lerp_(gradients, momenta, MOMENTUM)  # Nesterov
        # Inputs last, as kernels are in memory. The order of a matrix's columns does not matter.
        stack = torch.stack([each.movedim(1, -1) for each in gradients])
        updates = orthogonalise(stack.flatten(2)).view(stack.shape).movedim(-1, 2)
        size = rate * ADAM_UPDATE_RMS * math.sqrt(stack[0, 0].numel())
        torch._foreach_mul_(tensors, 1 - rate * group["weight_decay"])
        torch._foreach_sub_(tensors, updates.unbind(), alpha=size)
