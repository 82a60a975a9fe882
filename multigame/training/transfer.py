"""What a run takes from its source, and what it holds still in each stage."""

from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import accumulate

import torch

from multigame.config.schema import TransferConfig
from multigame.errors import require
from multigame.model.network import Network
from multigame.model.weights import load_weights
from multigame.training.plan import Plan


@dataclass(frozen=True)
class Stage:
    end: float
    """The fraction of the budget at which it ends."""
    frozen: frozenset[str]
    lr_scales: dict[str, float]
    """By tensor; 1 for those that are not named."""


@dataclass(frozen=True)
class Start:
    """A run's first network, and how it is to be trained."""

    network: Network
    loaded: frozenset[str]
    stages: list[Stage]


def part_of(tensor: str) -> str:
    """The plane, block or head that a tensor belongs to."""
    return ".".join(tensor.split(".")[: 2 if tensor.startswith("heads.") else 3])


def make_start(plan: Plan) -> Start:
    transfer = plan.config.transfer
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(plan.config.seed)
        network = Network(plan.card, transfer.branch_gain)
    tensors = network.state_dict()
    offered = {}
    if plan.source_card:
        with torch.random.fork_rng(devices=[]):
            source = load_weights(plan.source) if plan.source else Network(plan.source_card)
        offered = _offered(source, network)
    reset = {f"heads.{task.head}" for task in plan.targets} if transfer.head == "reset" else set()
    inherited = {name for name in tensors.keys() & offered.keys() if part_of(name) not in reset}
    loaded = _matching(transfer.load, offered, "load") & inherited if offered else set()
    for name in loaded:
        tensors[name].copy_(offered[name])

    if any(name.startswith("stem.") for name in loaded):
        _ease_in(tensors, loaded, new=tensors.keys() - inherited)
    return Start(network, frozenset(loaded), _stages(plan, network, inherited))


def _offered(source: Network, target: Network) -> dict[str, torch.Tensor]:
    """The source's tensors. A trunk that it lacks is offered the mean of those that it has."""
    offered = source.state_dict()
    trunks = [trunk.state_dict() for trunk in source.trunk.values()]
    for trunk in target.trunk.keys() - source.trunk.keys():
        for name in trunks[0]:
            offered[f"trunk.{trunk}.{name}"] = torch.stack([t[name] for t in trunks]).mean(0)
    return offered


def _ease_in(tensors: dict[str, torch.Tensor], loaded: set[str], new: set[str]) -> None:
    """Keep the trunk's input familiar: new planes start at zero, new heads at the mean bias."""
    biases = [tensors[name] for name in sorted(loaded) if name.endswith(".stem_bias")]
    for name in new:
        if name.startswith("stem."):
            tensors[name].zero_()
        elif name.endswith(".stem_bias") and biases:
            tensors[name].copy_(torch.stack(biases).mean(0))


def _stages(plan: Plan, network: Network, inherited: set[str]) -> list[Stage]:
    transfer, names = plan.config.transfer, list(network.state_dict())
    always = transfer.freeze + _block_patterns(transfer, plan.card.architecture.blocks)
    used = tuple(
        prefix
        for task in plan.trained
        for prefix in (
            f"heads.{task.head}.",
            *(f"trunk.{t}." for t in network.trunks_of(task.head)),
        )
    )
    shares, stages = [stage.share for stage in transfer.stages], []
    for stage, spent in zip(transfer.stages, accumulate(shares), strict=True):
        frozen = _matching(always + stage.freeze, names, "freeze") & inherited
        require(
            any(name.startswith(used) for name in set(names) - frozen),
            f"The freeze patterns {always + stage.freeze} leave nothing to train.",
        )
        scales = {
            name: scale
            for pattern, scale in stage.lr_scales.items()
            for name in _matching([pattern], names, "lr_scales")
        }
        stages.append(Stage(spent / sum(shares), frozenset(frozen), scales))
    return stages


def _block_patterns(transfer: TransferConfig, blocks: int) -> list[str]:
    count = blocks // 2 if transfer.freeze_blocks == "half" else transfer.freeze_blocks
    require(
        isinstance(count, int) and count <= blocks,
        f"transfer.freeze_blocks must be from 0 to {blocks}, the source's blocks, or 'half', "
        f"not {count}.",
    )
    return ["stem.*", *(f"trunk.*.{block}.*" for block in range(int(count)))] if count else []


def _matching(patterns: list[str], names: Iterable[str], setting: str) -> set[str]:
    matched = set()
    for pattern in patterns:
        found = {name for name in names if fnmatchcase(name, pattern)}
        parts = dict.fromkeys("stem" if n.startswith("stem.") else part_of(n) for n in names)
        require(
            found,
            f"The {setting} pattern '{pattern}' matches no tensor. Patterns that would: "
            f"{', '.join(f'{part}.*' for part in parts)}.",
        )
        matched |= found
    return matched
