"""The gradient of one training step, worked out in pieces on a reduced-precision copy.

On a CPU each thread takes whole pieces of the batch. torch's own threads would share every small
operation and spin at its end, which makes a step 20 to 50 times slower as soon as any other
program wants a core.
"""

import copy
import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from multigame.config.schema import OptimConfig
from multigame.errors import require
from multigame.model import hardware
from multigame.model.network import Network
from multigame.rules.task import Task
from multigame.selfplay.pool import Examples
from multigame.training.losses import task_losses
from multigame.training.methods import Weighting

# Of cells × channels² × blocks. Below this, a piece's time goes on Python, which holds the GIL.
MIN_PIECE_WORK = 6e6

Found = tuple[Tensor | None, ...]
"""A gradient for each trained tensor, or none at all."""


class Piece(NamedTuple):
    task: Task
    examples: Examples
    part: float
    """Of its task's batch."""


class _WithGradients(torch.autograd.Function):
    """A loss whose gradients are already known, so that Lightning and DDP treat it as any other."""

    @staticmethod
    def forward(context: Any, loss: Tensor, gradients: list[Tensor], *tensors: Tensor) -> Tensor:
        context.gradients = gradients
        return loss.clone()

    @staticmethod
    def backward(context: Any, *_: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *context.gradients


class Gradients:
    """`spread` maps a function over pieces, on `threads` threads."""

    def __init__(
        self,
        network: Network,
        config: OptimConfig,
        spread: Callable[..., Iterable[Any]],
        threads: int,
        weighting: Weighting | None = None,
    ) -> None:
        self.weighting = weighting
        self.network, self.config, self.spread, self.threads = network, config, spread, threads
        half = hardware.has_fast_bfloat16(network.device)
        self.copy = copy.deepcopy(network).to(torch.bfloat16 if half else torch.float32).train()
        self._twins: list[Tensor] = list(self.copy.parameters())
        self._originals: list[Tensor] = list(network.parameters())
        self.freeze(frozenset())

    def freeze(self, names: frozenset[str]) -> None:
        """Only the copy is frozen: DDP would forget a tensor that it first saw frozen."""
        for name, tensor in self.copy.named_parameters():
            tensor.requires_grad_(name not in names)
        self._trained = {
            twin: own
            for twin, own in zip(self._twins, self._originals, strict=True)
            if twin.requires_grad
        }
        if isinstance(self.weighting, torch.nn.Module):
            self._trained |= {
                each: each for each in self.weighting.parameters() if each.requires_grad
            }

    def __call__(
        self, batches: list[tuple[Task, Examples]]
    ) -> tuple[Tensor, dict[tuple[str, str], Tensor]]:
        """The weighted loss, to call `backward` on, and its terms by task and name."""
        with torch.no_grad():
            torch._foreach_copy_(self._twins, self._originals)
        pieces = [piece for batch in batches for piece in self._split(*batch, len(batches))]
        weights = {task.name: task.loss_weight for task, _ in batches}
        total_weight = sum(weights.values()) or 1

        def work(piece: Piece) -> tuple[dict[str, Tensor], Found]:
            losses = task_losses(self.copy, piece.task, piece.examples, self.config)
            if self.weighting:
                return losses, ()
            share = piece.part * piece.task.loss_weight / total_weight
            return losses, self._differentiate(share * losses["loss"])

        terms: dict[tuple[str, str], Tensor] = {}
        parts = []
        for piece, (losses, found) in zip(pieces, self.spread(work, pieces), strict=True):
            parts.append(found)
            for name, loss in losses.items():
                key = piece.task.name, name
                terms[key] = terms.get(key, 0) + piece.part * loss
        weighted = {name: weight * terms[name, "loss"] for name, weight in weights.items()}
        if self.weighting:
            loss = self.weighting(weighted, self._shared())
            require(
                isinstance(loss, Tensor) and loss.dim() == 0 and loss.requires_grad,
                f"optim.weighting={self.config.weighting} must return one loss from those given.",
            )
            parts = [self._differentiate(loss)]
        else:
            loss = torch.stack(list(weighted.values())).sum() / total_weight
        sums = self._add_up(parts)
        loss = _WithGradients.apply(loss.detach(), list(sums.values()), *sums)
        return loss, {key: term.detach() for key, term in terms.items()}

    def _differentiate(self, loss: Tensor) -> Found:
        if not loss.requires_grad:
            return ()
        return torch.autograd.grad(loss, list(self._trained), allow_unused=True)

    def _add_up(self, parts: list[Found]) -> dict[Tensor, Tensor]:
        sums: dict[Tensor, Tensor] = {}
        for found in parts:
            for tensor, part in zip(self._trained.values(), found, strict=False):
                if part is not None:
                    sums[tensor] = sums[tensor].add_(part) if tensor in sums else part.float()
        return sums

    def _shared(self) -> list[Tensor]:
        return [each for each in self.copy.trunk.parameters() if each.requires_grad]

    def _split(self, task: Task, examples: Examples, tasks: int) -> list[Piece]:
        """As few pieces as give every thread the same number, unless they would be too small."""
        size, rows = self.network.card.architecture, len(examples.planes)
        work = rows * task.game.cells * size.channels**2 * size.blocks
        even = self.threads // math.gcd(self.threads, tasks)
        count = max(1, min(even, rows, int(work / MIN_PIECE_WORK)))
        parts = (Examples(*(array[index::count] for array in examples)) for index in range(count))
        return [Piece(task, part, len(part.planes) / rows) for part in parts]
