"""What happens between rounds: ratings, metrics, snapshots and checkpoints."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import pytorch_lightning as lightning

from multigame.model.card import Training
from multigame.model.weights import save_weights
from multigame.training import checkpoint
from multigame.training.display import ProgressBar, show_library
from multigame.training.interference import gradient_cosines
from multigame.training.module import AlphaZero
from multigame.training.progress import Metrics
from multigame.training.rating import Rating
from multigame.training.signals import Interrupted
from multigame.training.tracking import Tracker

ROWS_PER_THINNING = 2000  # After each so many rounds, a row covers one round more.
SUMMED = ("selfplay_seconds", "train_seconds", "/games")


class Recorder(lightning.Callback):
    """Every rank has one. Only rank 0 has a tracker, and only it writes."""

    def __init__(self, module: AlphaZero, tracker: Tracker | None, bar: ProgressBar) -> None:
        self.module, self.tracker, self.bar = module, tracker, bar
        self.plan, self.config, self.folder = module.plan, module.plan.config, module.folder
        self._checkpoint_seconds = 0.0

    def on_fit_start(self, trainer: lightning.Trainer, _: lightning.LightningModule) -> None:
        rounds = self.module.rounds
        self.rating, progress = Rating(rounds), rounds.progress
        self._checkpoint_seconds = progress.seconds
        for library in rounds.libraries.values():
            show_library(library, self.folder)
        if self.tracker:
            self.folder.rewind(progress.rounds, progress.positions)
            if progress.positions == 0:
                self._save_snapshot()
                self._save_weights(self.folder.weights)
        self.bar.start(rounds.fraction)
        rounds.start_clock()

    def on_train_epoch_end(self, trainer: lightning.Trainer, _: lightning.LightningModule) -> None:
        rounds = self.module.rounds
        progress, losses = rounds.progress, self.module.losses.drain(rounds.ranks, self.module)
        if not losses or progress.train_steps < progress.train_steps_due:
            return  # The run was stopped, or had nothing left to train on.
        row: Metrics = {"round": progress.rounds, "train_seconds": rounds.tick()}
        row |= progress.round_metrics | losses
        row |= {key: float(value) for key, value in trainer.callback_metrics.items()}
        occasional = self._occasional_figures()
        self._log(row | occasional, due=bool(occasional) or rounds.fraction == 1)
        unsaved_minutes = (progress.seconds - self._checkpoint_seconds) / 60
        if unsaved_minutes >= self.config.trainer.checkpoint_minutes:
            self.save()

    def _occasional_figures(self) -> Metrics:
        """Those of a snapshot, if one is due. A signal cuts them short."""
        rounds, row = self.module.rounds, Metrics()
        progress, last = rounds.progress, rounds.fraction == 1
        snapshots = int(rounds.fraction * self.config.eval.snapshots)
        due, progress.snapshots = snapshots != progress.snapshots or last, snapshots
        if rounds.libraries and (due or not rounds.from_records):
            with suppress(Interrupted):
                row |= self.rating.accuracies()
            if not rounds.from_records:
                rounds.libraries.clear()
        if due and self.tracker:
            self._save_snapshot()
            batches = rounds.batches(progress.train_steps)
            row |= gradient_cosines(self.module.network, batches, self.config.optim)
        if due and self.config.eval.games and (last or self.rating.is_affordable()):
            with suppress(Interrupted):
                row |= self.rating.strengths() if self.tracker else {}
            progress.rating_seconds.append(rounds.tick())
        return row

    def save(self) -> None:
        checkpoint.save(self.module)
        if self.tracker:  # After the checkpoint, so that the weights are never ahead of it.
            self._save_weights(self.folder.weights)
        self._checkpoint_seconds = self.module.rounds.progress.seconds

    def _log(self, row: Metrics, due: bool) -> None:
        """Rows thin out, so that the log grows only with the logarithm of a run's length."""
        progress = self.module.rounds.progress
        counts = ("positions", "seconds", "train_steps", "stage", "backend")
        row = {key: getattr(progress, key) for key in counts} | row
        row |= {f"{name}/positions": count for name, count in progress.task_positions.items()}
        self.bar.update(self.module.rounds.fraction, row)
        sums = Counter(progress.unlogged)
        sums.update({"rounds": 1} | {key: row[key] for key in row if key.endswith(SUMMED)})
        progress.unlogged = dict(sums)
        if due or "gate_score" in row or sums["rounds"] > progress.rounds // ROWS_PER_THINNING:
            row, progress.unlogged = row | progress.unlogged, {}
            if self.tracker:
                self.folder.append_metrics(row)
                self.tracker.log(row)

    def _save_snapshot(self) -> None:
        """The weights, and a game of each task's self-play."""
        rounds = self.module.rounds
        self._save_weights(self.folder.snapshot(rounds.progress.positions))
        for name, actor in {each.task.name: each for each in rounds.crew.actors}.items():
            if record := actor.latest_game():
                record.save(actor.task, self.folder.record(rounds.progress.positions, name))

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
            record_positions=progress.record_positions,
        )
        save_weights(self.module.network, replace(card, lineage=[*card.lineage, this_run]), path)
