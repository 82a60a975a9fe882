"""The Lightning module. An epoch is a round, and a batch is the number of a training step."""

from typing import Any

import pytorch_lightning as lightning
import torch

from multigame.training import checkpoint
from multigame.training.folder import RunFolder
from multigame.training.gradients import Gradients
from multigame.training.methods import make_callbacks, make_weighting
from multigame.training.metrics import LossLog
from multigame.training.optimiser import MuonAdamW, learning_rate
from multigame.training.plan import Plan
from multigame.training.ranks import Ranks
from multigame.training.rounds import Rounds
from multigame.training.scale import Machine
from multigame.training.signals import StopFlag
from multigame.training.transfer import Start


class AlphaZero(lightning.LightningModule):
    rounds: Rounds
    gradients: Gradients
    optimiser: MuonAdamW

    def __init__(
        self, plan: Plan, start: Start, machine: Machine, folder: RunFolder, stop: StopFlag
    ) -> None:
        super().__init__()
        self.plan, self.machine, self.folder, self.stop = plan, machine, folder, stop
        self.network, self.stages = start.network, start.stages
        self.losses = LossLog()
        self.weighting, self.callbacks = make_weighting(plan), make_callbacks(plan)

    def extras(self) -> dict[str, Any]:
        """What else has a `state_dict` for the checkpoint."""
        champion = self.rounds.gate and self.rounds.gate.champion
        candidates = {"weighting": self.weighting, "champion": champion, **self.callbacks}
        return {name: each for name, each in candidates.items() if hasattr(each, "state_dict")}

    def log(self, *arguments: Any, **options: Any) -> None:
        """For callbacks. Lightning would look for a size in the batch, which is only a number."""
        options.setdefault("batch_size", 1)
        super().log(*arguments, **options)

    def configure_optimizers(self) -> MuonAdamW:
        others = [t for name, t in self.named_parameters() if name.startswith("weighting.")]
        self.optimiser = MuonAdamW(self.network, self.plan.config.optim, self.stages, others)
        return self.optimiser

    def prepare(self) -> None:
        """Start the actors and take up any checkpoint, once Lightning has placed the network."""
        self.stop.listen()
        ranks = Ranks(self.trainer.world_size > 1)
        self.rounds = Rounds(self.plan, self.network, self.machine, ranks, self.stop)
        saved = ranks.first(checkpoint.read(self.folder) if ranks.index == 0 else None)
        if saved is not None:
            checkpoint.restore(saved, self)
        optim, spread = self.plan.config.optim, self.rounds.crew.spread
        self.optimiser.spread = spread
        threads = self.machine.step_threads
        self.gradients = Gradients(self.network, optim, spread, threads, self.weighting)
        self.rounds.open_records()

    def train_dataloader(self) -> range:
        self.stop.listen()  # Lightning's own handler would exit with status 0, and no checkpoint.
        return self.rounds.next_steps()

    def on_train_epoch_start(self) -> None:
        progress = self.rounds.progress
        reached = sum(progress.round_fraction >= stage.end for stage in self.stages[:-1])
        progress.stage = max(progress.stage, reached)  # An extended budget does not go back.
        self.gradients.freeze(self.stages[progress.stage].frozen)

    def on_train_batch_start(self, step: int, index: int) -> int | None:
        if self.rounds.must_stop():
            return -1  # Lightning's word for ending the epoch.
        progress = self.rounds.progress
        rate = learning_rate(self.plan.config.optim, step, progress.round_fraction)
        self.optimiser.set_learning_rate(rate, progress.stage)
        progress.round_metrics["lr"] = rate
        return None

    def training_step(self, step: int, index: int) -> torch.Tensor:
        loss, terms = self.gradients(self.rounds.batches(step))
        self.losses.add(terms)
        return loss

    def on_train_batch_end(self, outputs: Any, step: int, index: int) -> None:
        progress = self.rounds.progress
        progress.train_steps = step + 1
        if progress.train_steps < progress.train_steps_due:
            return
        progress.rounds += 1
        if self.network.card.architecture.sharing == "averaged" and (
            progress.rounds % self.plan.config.optim.average_rounds == 0
        ):
            self._average_trunks()

    @torch.no_grad()
    def _average_trunks(self) -> None:
        heads = dict.fromkeys(task.head for task in self.plan.trained)
        trunks = [self.network.trunk[head].named_parameters(f"trunk.{head}") for head in heads]
        for copies in zip(*trunks, strict=True):
            mean = torch.stack([tensor for _, tensor in copies]).mean(0)
            for name, tensor in copies:
                if name not in self.stages[self.rounds.progress.stage].frozen:
                    tensor.copy_(mean)
