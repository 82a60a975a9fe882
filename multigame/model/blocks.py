"""The trunk's layers. Each starts as the identity, which is what lets it do without BatchNorm.

Running statistics would let a frozen trunk drift, and would differ from game to game.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from multigame.errors import require
from multigame.model.card import ATTENTION_HEAD_SIZE, Architecture
from multigame.plugins import find_method

MAX_OFFSET = 8  # Cells further apart than this, along an axis, share a bias.
# On a branch's last layer. Muon's steps are as large as ever in a branch that only adds noise, and
# at full scale the trunk silences such a branch for good, by killing its hidden channels.
BRANCH_SCALE = 0.25


def initialise(layer: nn.Conv2d | nn.Linear, gain: float) -> None:
    nn.init.normal_(layer.weight, std=gain / math.sqrt(layer.weight[0].numel()))
    assert layer.bias is not None
    nn.init.zeros_(layer.bias)


def _scaled(layer: nn.Conv2d | nn.Linear) -> tuple[Tensor, Tensor]:
    """Scaled weights are constants to the int8 graph, where a scaled output would cost time."""
    assert layer.bias is not None
    return BRANCH_SCALE * layer.weight, BRANCH_SCALE * layer.bias


def board_mean(cells: Tensor) -> Tensor:
    """Of [batch, rows, columns, channels]. `mean` has a backward pass that is ten times slower."""
    return cells.sum((1, 2)) * (1 / cells.shape[1:3].numel())


class Residual(nn.Module):
    """With `pooling`, the whole board's mean biases the hidden channels (Wu, KataGo, 2019)."""

    def __init__(self, channels: int, branch_gain: float, pooling: bool) -> None:
        super().__init__()
        self.first = nn.Conv2d(channels, channels, 3, padding=1)
        self.second = nn.Conv2d(channels, channels, 3, padding=1)
        self.board = nn.Linear(channels, channels) if pooling else None
        initialise(self.first, math.sqrt(2))
        initialise(self.second, branch_gain / BRANCH_SCALE)
        if self.board:
            initialise(self.board, 1)

    def forward(self, features: Tensor) -> Tensor:
        hidden = self.first(features)
        if self.board:
            biases = self.board(board_mean(features.permute(0, 2, 3, 1)))
            hidden = hidden + biases.reshape(*biases.shape, 1, 1)
        branch = functional.conv2d(torch.relu(hidden), *_scaled(self.second), padding=1)
        return torch.relu(features + branch)


class Attention(nn.Module):
    """Self-attention over cells. Position enters only as a bias by offset, so any board fits."""

    def __init__(self, channels: int, branch_gain: float) -> None:
        super().__init__()
        self.head_count = channels // ATTENTION_HEAD_SIZE
        self.norm = nn.LayerNorm(channels)
        self.query, self.key, self.value, self.out = (
            nn.Linear(channels, channels) for _ in range(4)
        )
        offsets = 2 * MAX_OFFSET + 1
        self.offset_bias = nn.Parameter(torch.zeros(self.head_count, offsets, offsets))
        initialise(self.out, branch_gain / BRANCH_SCALE)

    def forward(self, features: Tensor) -> Tensor:
        _, channels, rows, columns = features.shape
        cells = self.norm(features.permute(0, 2, 3, 1))
        shape = (-1, rows * columns, self.head_count, ATTENTION_HEAD_SIZE)
        query, key, value = (
            layer(cells).reshape(shape).permute(0, 2, 1, 3)
            for layer in (self.query, self.key, self.value)
        )
        bias = self._bias(rows, columns)
        mixed = functional.scaled_dot_product_attention(query, key, value, bias)
        mixed = mixed.permute(0, 2, 1, 3).reshape(-1, rows, columns, channels)
        return features + functional.linear(mixed, *_scaled(self.out)).permute(0, 3, 1, 2)

    def _bias(self, rows: int, columns: int) -> Tensor:
        """[1, heads, cells, cells]"""
        cell = torch.arange(rows * columns, device=self.offset_bias.device)
        down, right = (
            (place[:, None] - place).clamp(-MAX_OFFSET, MAX_OFFSET) + MAX_OFFSET
            for place in (cell // columns, cell % columns)
        )
        return self.offset_bias[None, :, down, right]


def _users_block(name: str, channels: int, branch_gain: float) -> nn.Module:
    found = find_method("model.block", name)
    require(
        isinstance(found, type) and issubclass(found, nn.Module),
        f"model.block={name} must be a subclass of torch.nn.Module.",
    )
    block, features = found(channels, branch_gain), torch.randn(2, channels, 4, 5)
    before = [each.clone() for each in block.buffers()]
    require(
        block(features).shape == features.shape, f"model.block={name} must keep its input's shape."
    )
    require(
        all(map(torch.equal, before, block.buffers())),
        f"model.block={name} keeps running statistics, which would drift when frozen and differ "
        "from game to game. Use GroupNorm or LayerNorm in place of BatchNorm.",
    )
    return block


class Block(nn.Module):
    """The unit that `model.blocks` and `transfer.freeze_blocks` count."""

    def __init__(self, size: Architecture, index: int, branch_gain: float) -> None:
        super().__init__()
        channels, sees_far = size.channels, index % 2 == 1
        attention = size.attention and sees_far
        self.attention = Attention(channels, branch_gain) if attention else nn.Identity()
        self.residual = (
            _users_block(size.block, channels, branch_gain)
            if size.block
            else Residual(channels, branch_gain, pooling=sees_far)
        )

    def forward(self, features: Tensor) -> Tensor:
        return self.residual(self.attention(features))
