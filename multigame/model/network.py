"""Stem → trunk → a head per game. All of it is convolutional or pooled, so any board fits."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from multigame.errors import require
from multigame.model.blocks import Block, board_mean, initialise
from multigame.model.card import Card, HeadSpec
from multigame.rules.task import Task

POLICY, VALUE = 0, 1
OUTPUT_GAIN = 0.03  # A new head is almost indifferent, so the first searches follow no whim of its.


class Outputs(NamedTuple):
    """All from the mover's view. The last two are None unless asked for and defined."""

    policy_logits: Tensor  # [batch, actions], illegal moves included
    outcome_logits: Tensor  # [batch, 3]: win, draw, loss
    ownership_logits: Tensor | None = None  # [batch, cells]
    score: Tensor | None = None  # [batch], in units of `score_unit`


def score_unit(task: Task) -> float:
    return task.game.cells / 4


def stack_inputs(planes: Tensor, scalars: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """The network's input: the planes, then each scalar spread over a plane of its own."""
    spread = scalars[:, :, None, None].expand(-1, -1, *planes.shape[2:])
    stacked = torch.cat([planes.to(dtype), spread.to(dtype)], dim=1)
    return stacked.contiguous(memory_format=torch.channels_last)


class Stem(nn.Module):
    """A 3×3 convolution with one kernel per named plane."""

    def __init__(self, planes: list[str], channels: int) -> None:
        super().__init__()
        self.planes = nn.ParameterDict(
            [(name, nn.Parameter(0.25 * torch.randn(channels, 3, 3))) for name in planes]
        )

    def forward(self, inputs: Tensor, names: tuple[str, ...], bias: Tensor) -> Tensor:
        weight = torch.stack([self.planes[name] for name in names], dim=1)
        return torch.relu(functional.conv2d(inputs, weight, bias, padding=1))


class Head(nn.Module):
    def __init__(self, spec: HeadSpec, channels: int) -> None:
        super().__init__()
        self.stem_bias = nn.Parameter(torch.zeros(channels))  # Tells the trunk what it is playing.
        self.per_cell = nn.Linear(channels, channels)
        self.pooled = nn.Linear(2 * channels, 2 * channels)
        self.moves = nn.Linear(channels, spec.action_planes)
        self.pass_move = nn.Linear(2 * channels, 1)
        self.outcome = nn.Linear(2 * channels, 3)
        self.ownership = nn.Linear(channels, 1) if spec.ownership else None
        self.score = nn.Linear(2 * channels, 1) if spec.score else None
        for output in (self.moves, self.pass_move, self.outcome, self.ownership, self.score):
            if output:
                initialise(output, OUTPUT_GAIN)

    def read(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Features of each cell, [batch, rows, columns, channels], and of the whole board."""
        cells = torch.relu(self.per_cell(features.permute(0, 2, 3, 1)))
        # Pooling's backward pass is ten times faster than that of `amax`.
        peaks = functional.adaptive_max_pool2d(cells.permute(0, 3, 1, 2), 1).flatten(1)
        return cells, torch.relu(self.pooled(torch.cat([board_mean(cells), peaks], 1)))

    def forward(self, for_policy: Tensor, for_value: Tensor, auxiliary: bool) -> Outputs:
        cells, board = self.read(for_policy)
        moves = self.moves(cells).permute(0, 3, 1, 2).flatten(1)
        policy_logits = torch.cat([moves, self.pass_move(board)], 1)
        if for_value is not for_policy:
            cells, board = self.read(for_value)
        return Outputs(
            policy_logits,
            self.outcome(board),
            self.ownership(cells).flatten(1) if auxiliary and self.ownership else None,
            self.score(board)[..., 0] if auxiliary and self.score else None,
        )


class Network(nn.Module):
    """Tensors are named `stem.planes.PLANE`, `trunk.TRUNK.BLOCK.*` and `heads.HEAD.*`.

    With a `branch_gain` of zero, a new trunk is the identity.
    """

    def __init__(self, card: Card, branch_gain: float = 0.0) -> None:
        super().__init__()
        for name in (*card.heads, *card.planes):
            taken = hasattr(nn.ModuleDict(), name) or hasattr(nn.ParameterDict(), name)
            require(not taken, f"torch reserves the name '{name}': a head or plane needs another.")
        self.card = card
        size = card.architecture
        self.stem = Stem(card.planes, size.channels)
        self.trunk = nn.ModuleDict()
        for name in dict.fromkeys(name for head in card.heads for name in self.trunks_of(head)):
            blocks = (Block(size, index, branch_gain) for index in range(size.blocks))
            self.trunk[name] = nn.Sequential(*blocks)
        self.heads = nn.ModuleDict({n: Head(spec, size.channels) for n, spec in card.heads.items()})
        for parameter in self.parameters():
            if parameter.dim() == 4:
                parameter.data = parameter.data.contiguous(memory_format=torch.channels_last)

    def trunks_of(self, head: str) -> tuple[str, str]:
        """The trunks that a head's policy and value read."""
        by_sharing = {
            "shared": ("shared", "shared"),
            "averaged": (head, head),
            "split": ("policy", "value"),
        }
        return by_sharing[self.card.architecture.sharing]

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def dtype(self) -> torch.dtype:
        return next(self.parameters()).dtype

    def forward(self, inputs: Tensor, task: Task, auxiliary: bool = False) -> Outputs:
        """`inputs` is from `stack_inputs`."""
        head = self.heads[task.head]
        features = self.stem(inputs, task.input_names, head.stem_bias)
        names = self.trunks_of(task.head)
        by_trunk = {name: self.trunk[name](features) for name in dict.fromkeys(names)}
        return head(by_trunk[names[POLICY]], by_trunk[names[VALUE]], auxiliary)

    def evaluate(self, inputs: Tensor, task: Task) -> tuple[Tensor, Tensor]:
        """What search needs: policy logits, and the chance of a win less that of a loss."""
        outputs = self(inputs, task)
        chances = outputs.outcome_logits.softmax(1)
        return outputs.policy_logits, chances.select(1, 0) - chances.select(1, 2)
