"""What a weights file says about itself. Reading it needs no torch."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

from safetensors import SafetensorError, safe_open

from multigame.config.plain import from_plain
from multigame.config.schema import TaskConfig
from multigame.config.validate import CHOICES
from multigame.errors import UserError, require, require_format
from multigame.rules.task import Task

FORMAT_VERSION = 1
METADATA_KEY = "multigame"
ATTENTION_HEAD_SIZE = 16


@dataclass
class Architecture:
    channels: int
    blocks: int
    attention: bool = False
    """Whether every second block begins with attention."""
    sharing: str = "shared"
    block: str | None = None
    """The name of a user's residual block, in place of ours."""


@dataclass
class HeadSpec:
    game: str
    rules_version: int
    action_planes: int
    ownership: bool
    score: bool

    @staticmethod
    def of(task: Task) -> "HeadSpec":
        game = task.game
        return HeadSpec(
            task.config.game, game.version, game.action_planes, game.has_ownership, game.has_score
        )


@dataclass
class Training:
    """One run that went into the weights."""

    games: dict[str, str]
    """The game of each task."""
    positions: dict[str, int]
    """Searched in each task."""
    train_steps: int
    seconds: float
    """Not counting ratings."""
    finished: bool
    seed: int
    source: str | None
    transfer: str | None
    backend: str
    version: str
    artifact: str
    """The name that the run's last weights have in W&B."""
    record_positions: int = 0
    """How many of the positions came from game records, not from self-play."""


@dataclass
class Card:
    architecture: Architecture
    planes: list[str] = field(default_factory=list)
    heads: dict[str, HeadSpec] = field(default_factory=dict)
    tasks: dict[str, TaskConfig] = field(default_factory=dict)
    """Those it was trained on, the latest last."""
    lineage: list[Training] = field(default_factory=list)
    """The first source's run first, and the run that wrote this file last."""
    format_version: int = FORMAT_VERSION

    def including(self, tasks: list[Task]) -> "Card":
        """The card of this model once it has the planes and heads for these tasks."""
        heads = dict(self.heads)
        for task in tasks:
            _check_head(task, heads.setdefault(task.head, HeadSpec.of(task)))
        names = [name for task in tasks for name in task.input_names]
        added = {task.name: task.config for task in tasks}
        kept = {name: config for name, config in self.tasks.items() if name not in added}
        planes = list(dict.fromkeys(self.planes + names))
        return replace(self, planes=planes, heads=heads, tasks=kept | added)

    def adapt(self, task: Task) -> Task:
        """The task as this model plays it: with the head and the planes that it trained with.

        Those of the stored task that has the same name, or else the same head, or else the same
        game; the latest where there are several.
        """
        kin = {name: each for name, each in self.tasks.items() if each.game == task.config.game}
        games = ", ".join(sorted({head.game for head in self.heads.values()}))
        require(
            kin,
            f"The model cannot play '{task.name}': it has no head for {task.config.game}, only for "
            f"{games}. `multigame finetune` adds one.",
        )
        nearest = kin[max(reversed(kin), key=lambda n: (n == task.name, kin[n].head == task.head))]
        config = replace(task.config, head=nearest.head, tactical_planes=nearest.tactical_planes)
        adapted = replace(task, config=config)
        _check_head(adapted, self.heads[adapted.head])
        missing = ", ".join(name for name in adapted.input_names if name not in self.planes)
        require(not missing, f"The model cannot play '{task.name}': it lacks planes {missing}.")
        return adapted


def _check_head(task: Task, head: HeadSpec) -> None:
    needed = HeadSpec.of(task)
    require(
        head.game == needed.game,
        f"Task '{task.name}' cannot use head '{task.head}', which plays {head.game}, not "
        f"{needed.game}. Give it another: tasks.{task.name}.head=NAME.",
    )
    require(
        head.rules_version == needed.rules_version,
        f"Head '{task.head}' learnt version {head.rules_version} of the rules of {head.game}, and "
        f"this is version {needed.rules_version}.",
    )
    require(
        head == needed,
        f"Head '{task.head}' does not fit task '{task.name}': it is {head}, not {needed}.",
    )


def read_card(path: Path) -> Card:
    try:
        with safe_open(path, framework="numpy") as file:
            data = json.loads((file.metadata() or {})[METADATA_KEY])
            version = data["format_version"]
    except (SafetensorError, OSError) as error:
        raise UserError(f"{path} is not a whole safetensors file: {error}") from None
    except (KeyError, TypeError, ValueError, RecursionError):
        raise UserError(f"{path} is a safetensors file, but not a multigame model.") from None
    require_format(path, version, FORMAT_VERSION)
    card = from_plain(Card, data, path)
    size = card.architecture
    fewest_weights = size.channels**2 * (1 if size.block else 18 * size.blocks) + 25 * size.blocks
    require(
        min(size.channels, size.blocks) > 0
        and size.sharing in CHOICES["model.sharing"]
        and 4 * fewest_weights <= path.stat().st_size,
        f"The tensors of {path} do not fit its metadata: {size}.",
    )
    return card
