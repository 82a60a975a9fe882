"""One rank's part in a run, from its start or its checkpoint to its end or a signal."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytorch_lightning as lightning
import torch
from lightning_fabric.utilities.warnings import PossibleUserWarning
from pytorch_lightning.callbacks import LambdaCallback
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.strategies import DDPStrategy

from multigame.config.schema import Config
from multigame.console import compile_notice, say
from multigame.model.card import Card
from multigame.model.threads import single_threaded_torch
from multigame.training.cluster import is_leader
from multigame.training.display import ProgressBar, list_parts
from multigame.training.folder import RunFolder
from multigame.training.module import AlphaZero
from multigame.training.plan import Plan, make_plan
from multigame.training.recorder import Recorder
from multigame.training.scale import Machine
from multigame.training.signals import StopFlag
from multigame.training.tracking import Tracker
from multigame.training.transfer import Start, make_start, part_of


def fit(config: Config, folder: RunFolder, source: Path | Card | None, stop: StopFlag) -> int:
    """Returns the signal that stopped the run, or 0 if it finished."""
    plan = make_plan(config, source)
    machine, start = Machine.of(config), make_start(plan)
    leads = is_leader()
    if leads:
        _introduce(plan, start, machine, folder)

    module, bar, exit_code = AlphaZero(plan, start, machine, folder, stop), ProgressBar(leads), 1
    tracker = Tracker(plan, folder) if leads else None
    recorder = Recorder(module, tracker, bar)
    try:
        with _quiet_lightning(), single_threaded_torch(), compile_notice(leads):
            _trainer(config, machine, recorder).fit(module)
        recorder.save()
        stopped_by = module.rounds.stopped_by
        if tracker and module.rounds.progress.is_over(config.budget):
            tracker.log_model()
        exit_code = 128 + stopped_by if stopped_by else 0
        return stopped_by
    finally:
        bar.stop()
        if tracker:
            tracker.finish(exit_code, stop)


def _trainer(config: Config, machine: Machine, recorder: Recorder) -> lightning.Trainer:
    backend = None if config.trainer.backend == "auto" else config.trainer.backend
    parallel = machine.devices * machine.nodes > 1 or backend
    strategy: DDPStrategy | str = "auto"
    if parallel:
        kind, cards = machine.accelerator, range(machine.devices)
        strategy = DDPStrategy(
            parallel_devices=[
                torch.device(kind if kind == "cpu" else f"{kind}:{card % machine.cards}")
                for card in cards
            ],
            process_group_backend=backend,
            # A step leaves out frozen tensors, and the heads of tasks that have no data.
            find_unused_parameters=True,
        )
    module = recorder.module
    preparation = LambdaCallback(on_fit_start=lambda *_: module.prepare())
    return lightning.Trainer(
        accelerator=machine.accelerator,
        devices=machine.cards,
        num_nodes=machine.nodes,
        strategy=strategy,
        plugins=None if parallel else [LightningEnvironment()],
        max_epochs=-1,
        reload_dataloaders_every_n_epochs=1,
        callbacks=[preparation, *module.callbacks.values(), recorder],
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )


def _introduce(plan: Plan, start: Start, machine: Machine, folder: RunFolder) -> None:
    size, names = plan.card.architecture, list(start.network.state_dict())
    weights = sum(tensor.numel() for tensor in start.network.parameters())
    lines = {
        "folder": str(folder),
        "tasks": ", ".join(task.name for task in plan.targets),
        "model": f"{size.channels} channels × {size.blocks} blocks, {weights:,} weights",
        "machine": f"{machine.devices * machine.nodes} × {machine.accelerator}, "
        f"{machine.threads} actor threads each",
    }

    def parts(tensors: frozenset[str]) -> str:
        return list_parts(dict.fromkeys(part_of(name) for name in names if name in tensors))

    if plan.source_card:
        lines["source"] = f"{plan.config.source} ({plan.config.transfer.name})"
        lines["loaded"], lines["new"] = parts(start.loaded), parts(frozenset(names) - start.loaded)
        for index, stage in enumerate(start.stages):
            lines[f"frozen to {stage.end:.0%}" if index or stage.end < 1 else "frozen"] = parts(
                stage.frozen
            )
    if plan.rehearsed:
        lines["rehearsed"] = ", ".join(task.name for task in plan.rehearsed)
    width = max(map(len, lines))
    say("\n".join(f"{key:{width}}  {value}" for key, value in lines.items()))


@contextmanager
def _quiet_lightning() -> Iterator[None]:
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    for logger in loggers:
        logger.setLevel(logging.WARNING)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=PossibleUserWarning)
        warnings.filterwarnings("ignore", ".*length of .* across ranks is zero")  # Our way to end.
        warnings.filterwarnings("ignore", ".*LeafSpec")
        yield
