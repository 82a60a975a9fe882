"""Every setting, with its default. A `None` under `selfplay` or `optim` comes from the profile."""

from dataclasses import dataclass, field
from typing import Any

from omegaconf import MISSING


@dataclass
class TaskConfig:
    game: str = MISSING
    rules: dict[str, Any] = field(default_factory=dict)
    head: str | None = None
    """By default the game's name, so that tasks of one game share a head."""
    tactical_planes: bool = True
    weight: float = 1.0
    """Multiplies the task's loss."""
    share: float = 1.0
    """Multiplies the task's games in flight, batch and loss, and so its part of the budget."""


@dataclass
class ModelConfig:
    """What is left as None comes from the source, or without one from `conf/model/small.yaml`."""

    channels: int | None = None
    blocks: int | None = None
    attention: bool | None = None
    sharing: str | None = None
    block: str | None = None
    """A residual block of the user's: `FILE.CLASS`, in `methods/FILE.py`."""


@dataclass
class SearchConfig:
    algorithm: str = "gumbel"
    simulations: int = 16
    root_moves: int = 8
    """Gumbel: moves sampled at the root. The paper's m is 16, for 200 simulations."""
    c_visit: float = 50.0
    c_scale: float = 0.5
    """Gumbel: σ(q) = (c_visit + most visits) × c_scale × q, with q in [-1, 1]."""
    c_puct: float = 1.5
    dirichlet_concentration: float = 10.0
    """PUCT: α is this over the number of legal moves. AlphaZero's 0.03 in Go is about 10 / 361."""
    dirichlet_share: float = 0.25
    temperature_moves: int = 30
    """PUCT: self-play samples by visits for this many moves, then plays the most visited."""
    pending_leaves: int = 4
    """PUCT: leaves of one tree that are evaluated together, kept apart by virtual loss."""
    rollout_share: float = 0.0
    """Of a leaf's value, the part that comes from a random playout. AlphaGo's λ is 0.5."""


@dataclass
class SelfPlayConfig:
    """Counts are for a task with a share of 1, over all ranks and threads."""

    games: int | None = None
    """Games in flight."""
    positions_per_round: int | None = None
    min_window: int | None = None
    max_window: int | None = None
    window_growth: float = 0.25
    """Batches come from the latest min_window + window_growth × all positions so far."""
    opening_moves: int = 12
    """Games start with up to this many random moves, and no more than half the cells."""
    decided: float = 0.9
    """Past this search value, short of a proof, the bare policy finishes most games. At 1, none."""
    td_lambda: float = 0.95
    """Value targets mix later search values with this decay; 1 is the game's result alone."""
    precision: str = "auto"
    """`auto` is the fastest back end that agrees with float32; `float32` is plain torch."""
    gate: float | None = None
    """New weights reach self-play only with this score against the old. AlphaGo Zero's is 0.55."""
    gate_games: int = 100
    gate_rounds: int = 10
    """From one such match to the next."""


@dataclass
class RecordsConfig:
    """A supervised start, from Go games in SGF."""

    folder: str | None = None
    share: float = 1.0
    """The first part of the budget, in which the records stand in for self-play."""
    held_out: float = 0.1
    """The share of games that are only used to measure `move_accuracy`."""


@dataclass
class OptimConfig:
    lr: float = 7e-3
    batch_size: int | None = None
    """Samples per step of a task with a share of 1, over all ranks."""
    reuse: float = 2.0
    """Samples trained on per position searched."""
    weight_decay: float = 0.15
    """High, because nothing else bounds the activations of a trunk without normalisation."""
    warmup_steps: int = 20
    decay_share: float = 0.7
    """The learning rate falls linearly over this last part of the budget."""
    max_grad_norm: float = 5.0
    ownership_weight: float = 3.0
    score_weight: float = 0.25
    weighting: str | None = None
    """The user's way to combine the tasks' losses: `FILE.NAME`, in `methods/FILE.py`."""
    average_rounds: int = 1
    """With `model.sharing=averaged`, the rounds from one averaging of the trunks to the next."""


@dataclass
class StageConfig:
    share: float = 1.0
    """Its part of the budget, relative to the other stages."""
    freeze: list[str] = field(default_factory=list)
    lr_scales: dict[str, float] = field(default_factory=dict)
    """By pattern. Where several match a tensor, the last holds."""


@dataclass
class TransferConfig:
    """Patterns are shell-style, over tensor names. `conf/transfer` has the presets."""

    name: str = "full"
    load: list[str] = field(default_factory=lambda: ["*"])
    """The tensors to copy from the source."""
    head: str = "keep"
    """`reset` starts the targets' heads afresh even if the source has them."""
    branch_gain: float = 0.0
    """The scale of residual branches that are not loaded. At 0 such a block is the identity."""
    freeze: list[str] = field(default_factory=list)
    """Frozen in every stage. A tensor that the source lacks is never frozen."""
    freeze_blocks: int | str = 0
    """Freeze the stem and this many blocks from the bottom, or `half` of them, in every stage."""
    stages: list[StageConfig] = field(default_factory=lambda: [StageConfig()])
    rehearse_share: float = 0.0
    """The share of each of the source's tasks, played on top of the budget."""


@dataclass
class BudgetConfig:
    """The run ends at whichever comes first. With neither, it gets DEFAULT_MINUTES."""

    positions: int | None = None
    minutes: float | None = None


@dataclass
class EvalConfig:
    tasks: Any = field(default_factory=list)
    """A name or a list of names: tasks to rate without training on them."""
    games: int = 16
    """Against each opponent of the ladder; 0 turns rating off."""
    simulations: int = 16
    snapshots: int = 10
    """Copies of the weights to keep, evenly spaced over the budget."""


@dataclass
class TrainerConfig:
    accelerator: str = "auto"
    devices: int = 1
    """Ranks on this machine: one per GPU, or processes on a CPU."""
    threads: int | None = None
    """Actor threads per rank. By default its part of the cores, and at most 4 for a GPU."""
    backend: str = "auto"
    """For gradients: `nccl`, or `gloo`, under which ranks can share a card."""
    checkpoint_minutes: float = 2.0
    callbacks: list[str] = field(default_factory=list)
    """The user's Lightning callbacks: each `FILE.CLASS`, in `methods/FILE.py`."""


@dataclass
class WandbConfig:
    project: str = "multigame"
    entity: str | None = None
    group: str | None = None
    """In a sweep or study, by default its folder's name."""
    job_type: str | None = None
    """In a sweep or study, by default the arm."""
    tags: list[str] = field(default_factory=list)


@dataclass
class Config:
    tasks: dict[str, TaskConfig] = field(default_factory=dict)
    source: str | None = None
    seed: int = 0
    model: ModelConfig = field(default_factory=ModelConfig)
    transfer: TransferConfig = field(default_factory=TransferConfig)
    budget: BudgetConfig = field(default_factory=BudgetConfig)
    search: SearchConfig = field(default_factory=SearchConfig)
    selfplay: SelfPlayConfig = field(default_factory=SelfPlayConfig)
    records: RecordsConfig = field(default_factory=RecordsConfig)
    optim: OptimConfig = field(default_factory=OptimConfig)
    eval: EvalConfig = field(default_factory=EvalConfig)
    trainer: TrainerConfig = field(default_factory=TrainerConfig)
    wandb: WandbConfig = field(default_factory=WandbConfig)


DEFAULT_MINUTES = 5.0
MATCH_GAMES = 100
MATCH_SIMULATIONS = 64
ENGINE_TIMEOUT = 60.0  # Seconds, for each command to a GTP engine.
PLAY_SIMULATIONS = 800
