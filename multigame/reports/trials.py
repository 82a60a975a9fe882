"""Reading run folders, whole or not."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from multigame.config.files import read_json
from multigame.config.schema import Config
from multigame.errors import UserError, require
from multigame.model.card import Card, Training, read_card
from multigame.rules.task import Task
from multigame.studies.manifest import ARM, Manifest, StudyJob
from multigame.training.folder import STUDY_FILE, RunFolder
from multigame.training.progress import Metrics


class Snapshot(NamedTuple):
    path: Path
    training: Training


@dataclass
class Trial:
    """One run."""

    folder: RunFolder
    config: Config
    card: Card
    snapshots: list[Snapshot]
    """In order, ending with the latest weights."""
    tasks: list[Task]
    overrides: list[str]
    metrics: list[Metrics]
    job: StudyJob | None

    @property
    def training(self) -> Training:
        return self.snapshots[-1].training

    @property
    def role(self) -> str:
        return self.job.role if self.job else ARM

    @cached_property
    def source_digest(self) -> str | None:
        """None unless it started from a source's weights."""
        if len(self.card.lineage) < 2 or not self.folder.source.exists():
            return None
        return hashlib.sha256(self.folder.source.read_bytes()).hexdigest()

    @property
    def is_from_scratch(self) -> bool:
        return len(self.card.lineage) == 1 and not self.config.transfer.freeze

    def name_of(self, task: Task) -> str:
        """What this run calls the task with these rules."""
        return next(own.name for own in self.tasks if rules_key(own) == rules_key(task))

    def spread(self, fractions: Sequence[float]) -> list[Snapshot]:
        """The snapshots nearest to these fractions of the run so far, each once."""
        totals = [sum(each.training.positions.values()) for each in self.snapshots]
        indices = range(len(totals))
        nearest = {min(indices, key=lambda i: abs(totals[i] - f * totals[-1])) for f in fractions}
        return [self.snapshots[index] for index in sorted(nearest)]


def rules_key(task: Task) -> str:
    """A game's first state holds all of its rules that matter in a match."""
    rules = f"{task.config.game} {task.game.version} ".encode() + task.game.initial().tobytes()
    return hashlib.sha256(rules).hexdigest()[:12]


def read_trials(folders: Sequence[Path], notices: list[str]) -> tuple[list[Trial], list[Manifest]]:
    """Every run in or under the folders. One that cannot be read is left out, with a notice."""
    found: dict[Path, tuple[Path, StudyJob | None]] = {}
    manifests = []
    for folder in folders:
        studies = [path.parent for path in sorted(folder.rglob(STUDY_FILE))]
        for study in studies:
            manifests.append(Manifest.read(study))
            jobs = manifests[-1].jobs
            started = [name for name in jobs if RunFolder(study / name).config_file.exists()]
            found |= {(study / name).resolve(): (study / name, jobs[name]) for name in started}
            if len(started) < len(jobs):
                notices.append(
                    f"Only {len(started)} of the {len(jobs)} jobs of {study} have started."
                )
        for path in sorted(folder.rglob("config.yaml"), key=_in_natural_order):
            parts = path.relative_to(folder).parts
            hidden = "wandb" in parts or any(part.startswith(".") for part in parts)
            if not hidden and not any(map(path.is_relative_to, studies)):
                found.setdefault(path.parent.resolve(), (path.parent, None))
    trials = []
    for path, job in found.values():
        try:
            trials.append(_read_trial(RunFolder(path), job, notices))
        except UserError as error:
            notices.append(f"{path} is left out: {error}")
    return trials, manifests


def _in_natural_order(path: Path) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(path))


def _read_trial(folder: RunFolder, job: StudyJob | None, notices: list[str]) -> Trial:
    config = folder.config()
    cards = {
        path: read_card(path) for path in (*folder.snapshots(), folder.weights) if path.exists()
    }
    require(cards and all(card.lineage for card in cards.values()), "it has saved no weights yet.")
    by_positions = {sum(card.lineage[-1].positions.values()): path for path, card in cards.items()}
    paths = [by_positions[positions] for positions in sorted(by_positions)]
    card = cards[paths[-1]]
    tasks = [card.adapt(Task.build(name, each)) for name, each in config.tasks.items()]
    metrics = []
    try:
        metrics = folder.metrics()
        logged = metrics[-1].get("train_steps") if metrics else 0
        require(
            not card.lineage[-1].finished or logged == card.lineage[-1].train_steps,
            f"{folder.metrics_file} is truncated.",
        )
    except UserError as error:
        notices.append(f"{error} Ratings come from the weights, and are not affected.")
    overrides = read_json(folder.overrides_file) if folder.overrides_file.exists() else []
    snapshots = [Snapshot(path, cards[path].lineage[-1]) for path in paths]
    return Trial(folder, config, card, snapshots, tasks, list(map(str, overrides)), metrics, job)
