"""Everything about a run that can be worked out, and found wrong, before any work starts."""

from dataclasses import asdict, dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from multigame.config.files import group_files, read_yaml, task_files
from multigame.config.schema import DEFAULT_MINUTES, Config, ModelConfig, TransferConfig
from multigame.config.validate import validate
from multigame.errors import require
from multigame.evaluation.tasks import find_task
from multigame.model.card import ATTENTION_HEAD_SIZE, Architecture, Card, read_card
from multigame.model.locate import locate
from multigame.rules.sgf import is_square_go
from multigame.rules.task import Task


@dataclass(frozen=True)
class Plan:
    config: Config
    """With the architecture, the budget and the tasks' rules spelt out."""
    targets: list[Task]
    """The tasks that the budget is for."""
    rehearsed: list[Task]
    rated: list[Task]
    """Rated but not trained."""
    source: Path | None
    source_card: Card | None
    card: Card

    @property
    def trained(self) -> list[Task]:
        return self.targets + self.rehearsed


def make_plan(config: Config, stand_in: Path | Card | None = None) -> Plan:
    """`stand_in` replaces the source: a run's own copy, or the card of one that is yet to train."""
    validate(config)
    require(
        config.tasks,
        "Name the tasks, such as tasks=go7 or 'tasks=[connect4,go7]'. "
        f"Choose from: {', '.join(sorted(task_files()))}.",
    )
    targets = [Task.build(name, each) for name, each in config.tasks.items()]
    require(any(task.config.weight for task in targets), "Every task has a weight of 0.")
    if config.source is None:
        require(
            replace(config.transfer, name="full") == TransferConfig(),
            "The transfer settings need a source: add source=MODEL.",
        )
    source, source_card = None, stand_in if isinstance(stand_in, Card) else None
    if config.source is not None and not isinstance(stand_in, Card):
        source = locate(stand_in or config.source)
        source_card = read_card(source)

    architecture = _architecture(config.model, source_card)
    card = _inherited(source_card, config.transfer.load) if source_card else Card(architecture)
    rehearsed = _rehearsed(config, source_card)
    card = card.including(rehearsed + targets)
    for task in targets + rehearsed if config.records.folder else ():
        require(is_square_go(task), f"records.folder is for Go on a square board, not {task.name}.")
    unlimited = config.budget.positions is None and config.budget.minutes is None
    rated_names = _names(config.eval.tasks)
    config = replace(
        config,
        tasks={task.name: task.config for task in targets},
        model=ModelConfig(**asdict(architecture)),
        budget=replace(config.budget, minutes=DEFAULT_MINUTES) if unlimited else config.budget,
        eval=replace(config.eval, tasks=rated_names),
    )
    trained = {task.name for task in targets + rehearsed}
    rated = [card.adapt(find_task(name, [card])) for name in rated_names if name not in trained]
    return Plan(config, targets, rehearsed, rated, source, source_card, card)


def _inherited(source: Card, load: list[str]) -> Card:
    """The source's card, without the planes and heads that are not loaded."""

    def loaded(tensor: str) -> bool:
        return any(fnmatchcase(tensor, pattern) for pattern in load)

    heads = {name: head for name, head in source.heads.items() if loaded(f"heads.{name}.stem_bias")}
    return replace(
        source,
        planes=[name for name in source.planes if loaded(f"stem.planes.{name}")],
        heads=heads,
        tasks={name: task for name, task in source.tasks.items() if task.head in heads},
        lineage=source.lineage if load else [],
    )


def _names(value: object) -> list[str]:
    return list(dict.fromkeys(map(str, value if isinstance(value, list) else [value])))


def _architecture(model: ModelConfig, source: Card | None) -> Architecture:
    asked = {key: value for key, value in asdict(model).items() if value is not None}
    if source is not None:
        for key, value in asked.items():
            theirs = getattr(source.architecture, key)
            require(
                value == theirs,
                f"The source does not fit model.{key}={value}: it has {theirs}. Leave the model "
                "settings out, and they are taken from the source.",
            )
        return source.architecture
    size = Architecture(**read_yaml(group_files("model")["small"]) | asked)
    require(
        not size.attention or (size.channels % ATTENTION_HEAD_SIZE == 0 and size.blocks >= 2),
        f"Attention needs 2 or more blocks and channels in multiples of {ATTENTION_HEAD_SIZE}, not "
        f"model.blocks={size.blocks} and model.channels={size.channels}.",
    )
    return size


def _rehearsed(config: Config, source: Card | None) -> list[Task]:
    share = config.transfer.rehearse_share
    return [
        Task.build(name, replace(each, share=share, weight=1.0))
        for name, each in (source.tasks if source and share else {}).items()
        if name not in config.tasks
    ]
