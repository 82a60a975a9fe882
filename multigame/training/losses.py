"""The loss of one task's batch."""

import torch
from torch import Tensor
from torch.nn import functional

from multigame.config.schema import OptimConfig
from multigame.model.network import Network, score_unit, stack_inputs
from multigame.rules.task import Task
from multigame.selfplay.pool import Examples

ILLEGAL_LOGIT = -1e4  # A finite floor: -inf times a target of zero would be NaN.


def task_losses(
    network: Network, task: Task, examples: Examples, config: OptimConfig
) -> dict[str, Tensor]:
    """Each part as a mean over the batch, and under `loss` their weighted sum."""
    planes, scalars, legal, policy, outcome, ownership, score = (
        torch.from_numpy(array).to(network.device, non_blocking=True) for array in examples
    )
    outputs = network(stack_inputs(planes, scalars, network.dtype), task, auxiliary=True)
    logits = outputs.policy_logits.float().masked_fill(~legal, ILLEGAL_LOGIT)
    losses = {
        "policy_loss": functional.cross_entropy(logits, policy.float()),
        "value_loss": functional.cross_entropy(outputs.outcome_logits.float(), outcome.float()),
    }
    total = losses["policy_loss"] + losses["value_loss"]
    known = ~score.isnan()
    if outputs.ownership_logits is not None:
        losses["ownership_loss"] = functional.binary_cross_entropy_with_logits(
            outputs.ownership_logits.float(), (ownership + 1) / 2, known[:, None].float()
        )
        total = total + config.ownership_weight * losses["ownership_loss"]
    if outputs.score is not None:
        lead = score.float().nan_to_num() / score_unit(task)
        losses["score_loss"] = functional.huber_loss(outputs.score.float() * known, lead)
        total = total + config.score_weight * losses["score_loss"]
    return {"loss": total, **losses}
