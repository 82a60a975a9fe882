"""What happens between rounds: ratings, metrics, snapshots and checkpoints."""

from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import pytorch_lightning as lightning

from multigame.evaluation.ladder import climb
from multigame.evaluation.players import NetworkPlayer
from multigame.model.card import Training
from multigame.model.inference import Inference
from multigame.model.weights import save_weights
from multigame.training import checkpoint
from multigame.training.console import ProgressBar
from multigame.training.interference import gradient_cosines
from multigame.training.metrics import for_task
from multigame.training.module import AlphaZero
from multigame.training.progress import Metrics
from multigame.training.tracking import Tracker

MAX_RATING_SHARE = 0.09  # Of the run's time. The last round is rated regardless.
LADDER_POSITIONS_PER_GAME = 300  # A ladder game takes about as long as this much self-play.


class Recorder(lightning.Callback):
    """Every rank has one. Only rank 0 has a tracker, and only it writes."""

    def __init__(self, module: AlphaZero, tracker: Tracker | None, bar: ProgressBar) -> None:
        self.module, self.tracker, self.bar = module, tracker, bar
        self.plan, self.config, self.folder = module.plan, module.plan.config, module.folder
        self._checkpoint_seconds = 0.0

    def on_fit_start(self, trainer: lightning.Trainer, _: lightning.LightningModule) -> None:
        self.module.prepare()
        progress = self.module.rounds.progress
        self._checkpoint_seconds = progress.seconds
        if self.tracker:
            self.folder.rewind(progress.rounds, progress.positions)
            if progress.positions == 0:
                self._save_snapshot()
                self._save_weights(self.folder.weights)
        self.bar.start(self.module.rounds.fraction)

    def on_train_epoch_end(self, trainer: lightning.Trainer, _: lightning.LightningModule) -> None:
        rounds = self.module.rounds
        progress, losses = rounds.progress, self.module.losses.drain(rounds.ranks)
        if not losses or progress.train_steps < progress.train_steps_due:
            return  # The run was stopped, or had nothing left to train on.
        row: Metrics = {"round": progress.rounds, "train_seconds": rounds.tick()}
        row |= progress.round_metrics | losses
        snapshots = int(rounds.fraction * self.config.eval.snapshots)
        last = rounds.fraction == 1
        if snapshots != progress.snapshots or last:
            progress.snapshots = snapshots
            if self.tracker:
                self._save_snapshot()
                batches = rounds.batches(progress.train_steps)
                row |= gradient_cosines(self.module.network, batches, self.config.optim)
            if self.config.eval.games and (last or self._can_afford_rating()):
                row |= self._rate() if self.tracker else {}
                progress.rating_seconds.append(rounds.tick())
        self._log(row)
        unsaved_minutes = (progress.seconds - self._checkpoint_seconds) / 60
        if unsaved_minutes >= self.config.trainer.checkpoint_minutes:
            self.save()

    def save(self) -> None:
        module = self.module
        checkpoint.save(self.folder, module.network, module.optimiser, module.rounds)
        if self.tracker:  # After the checkpoint, so that the weights are never ahead of it.
            self._save_weights(self.folder.weights)
        self._checkpoint_seconds = module.rounds.progress.seconds

    def _log(self, row: Metrics) -> None:
        progress = self.module.rounds.progress
        counts = ("positions", "seconds", "train_steps", "stage", "backend")
        row = {key: getattr(progress, key) for key in counts} | row
        row |= {f"{name}/positions": count for name, count in progress.task_positions.items()}
        self.bar.update(self.module.rounds.fraction, row)
        if self.tracker:
            self.folder.append_metrics(row)
            self.tracker.log(row)

    def _can_afford_rating(self) -> bool:
        """Whether this rating and the last one together stay within their share of the run."""
        rounds = self.module.rounds
        progress, past = rounds.progress, rounds.progress.rating_seconds
        games = self.config.eval.games * len(self.plan.trained + self.plan.rated)
        guess = games * LADDER_POSITIONS_PER_GAME * progress.seconds / progress.positions
        expected = past[-1] if past else guess
        so_far = sum(past) + expected <= MAX_RATING_SHARE * progress.seconds
        in_all = sum(past) + 2 * expected <= MAX_RATING_SHARE * progress.seconds / rounds.fraction
        return so_far and in_all

    def _rate(self) -> Metrics:
        rounds, row = self.module.rounds, Metrics()
        for task in self.plan.trained + self.plan.rated:
            inference = rounds.crew.inference.get(task.name) or Inference(
                self.module.network, task, self.config.selfplay.precision
            )
            evaluator = inference.refresh(rounds.sample(task))
            player = NetworkPlayer(task, evaluator, self.config.eval.simulations)
            scores = climb(player, task, self.config.eval.games, rounds.crew.threads)
            row |= for_task(task.name, scores)
        strengths = [float(row[f"{task.name}/strength"]) for task in self.plan.targets]
        return row | {"strength": sum(strengths) / len(strengths)}

    def _save_snapshot(self) -> None:
        self._save_weights(self.folder.snapshot(self.module.rounds.progress.positions))

    def _save_weights(self, path: Path) -> None:
        progress, card, config = self.module.rounds.progress, self.plan.card, self.config
        assert self.tracker is not None
        this_run = Training(
            games={task.name: task.config.game for task in self.plan.trained},
            positions=dict(progress.task_positions),
            train_steps=progress.train_steps,
            seconds=progress.seconds - sum(progress.rating_seconds),
            finished=progress.is_over(config.budget),
            seed=config.seed,
            source=config.source and Path(config.source).name,
            transfer=config.source and config.transfer.name,
            backend=progress.backend,
            version=version("multigame"),
            artifact=self.tracker.artifact_name,
        )
        save_weights(self.module.network, replace(card, lineage=[*card.lineage, this_run]), path)
