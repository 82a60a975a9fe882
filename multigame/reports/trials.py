"""Reading run folders, and sorting them into arms on targets."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from multigame.config.files import read_json
from multigame.config.overrides import NOT_PART_OF_AN_ARM, arm_settings, as_label
from multigame.config.plain import differing, flatten
from multigame.config.schema import Config
from multigame.errors import UserError, require, unknown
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

    def name_of(self, target: "Target") -> str:
        """What this run calls the target."""
        return next(task.name for task in self.tasks if rules_key(task) == target.key)

    def spread(self, fractions: Sequence[float]) -> list[Snapshot]:
        """The snapshots nearest to these fractions of the run so far, each once."""
        totals = [sum(each.training.positions.values()) for each in self.snapshots]
        indices = range(len(totals))
        nearest = {min(indices, key=lambda i: abs(totals[i] - f * totals[-1])) for f in fractions}
        return [self.snapshots[index] for index in sorted(nearest)]


@dataclass
class Arm:
    name: str
    trials: list[Trial]
    settings: dict[str, str] = field(default_factory=dict)
    baseline: str | None = None


@dataclass
class Target:
    """Runs are compared only on the same rules, whatever their tasks are called."""

    name: str
    task: Task
    trials: list[Trial] = field(default_factory=list)

    @property
    def key(self) -> str:
        return rules_key(self.task)


def rules_key(task: Task) -> str:
    """A game's first state holds all of its rules that matter in a match."""
    rules = f"{task.config.game} {task.game.version} ".encode() + task.game.initial().tobytes()
    return hashlib.sha256(rules).hexdigest()[:12]


def read_trials(folders: Sequence[Path], notices: list[str]) -> tuple[list[Trial], list[Manifest]]:
    """Every run in or under the folders. One that cannot be read is left out, with a notice."""
    found: dict[Path, tuple[Path, StudyJob | None]] = {}
    manifests = []
    for folder in folders:
        if (folder / STUDY_FILE).exists():
            manifests.append(Manifest.read(folder))
            jobs = manifests[-1].jobs
            started = [name for name in jobs if RunFolder(folder / name).config_file.exists()]
            found |= {(folder / name).resolve(): (folder / name, jobs[name]) for name in started}
            if len(started) < len(jobs):
                notices.append(
                    f"Only {len(started)} of the {len(jobs)} jobs of {folder} have started."
                )
        else:
            for path in sorted(folder.rglob("config.yaml"), key=_in_natural_order):
                if not any(p == "wandb" or p[0] == "." for p in path.relative_to(folder).parts):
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


def targets_of(trials: Sequence[Trial]) -> list[Target]:
    """Those that some arm has trained on, each with its runs of every role."""
    targets: dict[str, Target] = {}
    for trial in trials:
        for task in trial.tasks if trial.role == ARM else ():
            targets.setdefault(rules_key(task), Target(task.name, task))
    for trial in trials:
        for key in dict.fromkeys(map(rules_key, trial.tasks)):
            if key in targets:
                targets[key].trials.append(trial)
    for target in targets.values():
        namesakes = [
            each.task.config for each in targets.values() if each.task.name == target.task.name
        ]
        rules = [{"game": each.game, **each.rules} for each in namesakes]
        if keys := differing(rules):
            own = rules[namesakes.index(target.task.config)]
            target.name += f" ({as_label({key: own[key] for key in keys if key in own})})"
    return list(targets.values())


def arms_of(target: Target) -> list[Arm]:
    """A study names its arms. Other runs are told apart by the overrides in which they differ."""
    trials = [trial for trial in target.trials if trial.role == ARM]
    written = [arm_settings(trial.overrides) for trial in trials if trial.job is None]
    keys = differing(written)
    groups: dict[str, Arm] = {}
    for trial in trials:
        own = {
            k: v for k, v in arm_settings(trial.overrides).items() if k in keys and not trial.job
        }
        name = trial.job.arm if trial.job else as_label(own) or ("default" if keys else "")
        groups.setdefault(
            name, Arm(name, [], own, trial.job.baseline if trial.job else None)
        ).trials.append(trial)
    return [part for arm in groups.values() for part in _split_unlike(arm)]


def _split_unlike(arm: Arm) -> list[Arm]:
    """Runs count as seeds of one arm only if their stored settings agree."""
    settings = [
        {
            key: value
            for key, value in flatten(asdict(trial.job.config if trial.job else trial.config))
            if not NOT_PART_OF_AN_ARM.match(key) and not (trial.job and key == "source")
        }
        for trial in arm.trials
    ]
    keys = differing(settings)
    parts: dict[str, Arm] = {}
    for trial, own in zip(arm.trials, settings, strict=True):
        name = f"{arm.name} {as_label({key: own.get(key) for key in keys})}".strip() or "default"
        parts.setdefault(name, Arm(name, [], arm.settings, arm.baseline)).trials.append(trial)
    return list(parts.values())


def choose_baseline(arms: list[Arm], asked: str | None) -> Arm | None:
    """The arm with this name or these settings. Unasked, the first that loads no source."""
    if asked is None:
        return next((arm for arm in arms if arm.trials[0].source_digest is None), arms[0])
    named = [arm for arm in arms if arm.name == asked]
    matching = named or [arm for arm in arms if set(asked.split()) <= set(arm.name.split())]
    if len(matching) > 1:
        raise unknown("or ambiguous baseline", asked, (f"'{arm.name}'" for arm in matching))
    return matching[0] if matching else None
