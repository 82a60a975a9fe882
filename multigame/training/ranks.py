"""Talking to the other ranks about anything but gradients. It goes over Gloo on every device."""

from typing import Any, TypeVar

import torch
from torch import distributed

T = TypeVar("T")


class Ranks:
    """Every rank must make the same calls in the same order."""

    def __init__(self, parallel: bool) -> None:
        self._group = distributed.new_group(backend="gloo") if parallel else None
        self.index = distributed.get_rank() if parallel else 0
        self.count = distributed.get_world_size() if parallel else 1

    def gather(self, value: T) -> list[T]:
        """Every rank's value, in the order of the ranks."""
        values: list[Any] = [value] * self.count
        if self.count > 1:
            distributed.all_gather_object(values, value, self._group)
        return values

    def first(self, value: T) -> T:
        """Rank 0's value."""
        values = [value]
        if self.count > 1:
            distributed.broadcast_object_list(values, 0, self._group)
        return values[0]

    def largest(self, number: int) -> int:
        if self.count == 1:
            return number
        tensor = torch.tensor(number)
        distributed.all_reduce(tensor, distributed.ReduceOp.MAX, self._group)
        return int(tensor)
