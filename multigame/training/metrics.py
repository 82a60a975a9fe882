"""The figures of a round. A task's are keyed `TASK/FIGURE`."""

from collections import defaultdict

import numpy as np
import torch

from multigame.errors import UserError, require
from multigame.rules.state import BLACK, DRAW, WHITE
from multigame.selfplay.actor import Played
from multigame.training.progress import Metrics
from multigame.training.ranks import Ranks


def for_task(name: str, figures: dict[str, float]) -> Metrics:
    return {f"{name}/{key}": value for key, value in figures.items()}


def selfplay_metrics(name: str, played: Played, seconds: float) -> Metrics:
    """Rates are over the round's self-play time, which all tasks share."""
    endings = played.endings
    figures = {
        "games": len(endings),
        "policy_entropy": played.entropy_sum / played.positions,
        "positions_per_second": played.positions / seconds,
        "simulations_per_second": played.simulations / seconds,
        "evaluations_per_second": played.evaluations / seconds,
    }
    if len(endings):
        figures |= {
            "game_length": float(endings["length"].mean()),
            "black_wins": float(np.mean(endings["outcome"] == BLACK)),
            "white_wins": float(np.mean(endings["outcome"] == WHITE)),
            "draws": float(np.mean(endings["outcome"] == DRAW)),
            "cut_short": float(endings["cut_short"].mean()),
        }
    return for_task(name, figures)


class LossLog:
    """Collects every step's losses without waiting for the device, to be read once a round."""

    def __init__(self) -> None:
        self._steps: dict[str, list[torch.Tensor]] = defaultdict(list)

    def add(self, terms: dict[tuple[str, str], torch.Tensor]) -> None:
        for (task, name), loss in terms.items():
            self._steps[f"{task}/{name}"].append(loss)

    def drain(self, ranks: Ranks, network: torch.nn.Module) -> Metrics:
        """Means over steps and ranks. Raises if any loss, or any weight now, is not finite."""
        own = {key: torch.stack(losses).cpu().numpy() for key, losses in self._steps.items()}
        self._steps.clear()
        everyone = ranks.gather(own)
        by_step = {key: np.mean([each[key] for each in everyone], axis=0) for key in own}
        # One bad loss spoils the trunk for all tasks, so the first has the most bad steps.
        bad = {key: np.count_nonzero(~np.isfinite(losses)) for key, losses in by_step.items()}
        advice = "The run folder keeps the last good weights. Try a lower optim.lr."
        if any(bad.values()):
            raise UserError(f"{max(bad, key=bad.__getitem__)} is not finite. {advice}")
        tasks = ", ".join(dict.fromkeys(key.partition("/")[0] for key in own))
        norm = torch.nn.utils.get_total_norm(network.parameters(), foreach=True)
        require(norm.isfinite(), f"After a step on {tasks}, the weights are not finite. {advice}")
        return {key: float(losses.mean()) for key, losses in by_step.items()}
