"""Recording the torch calls that lead from a network's input to its outputs."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode


class Call(NamedTuple):
    name: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    result: Any

    def tensors(self) -> Iterator[Tensor]:
        """Its arguments that are tensors, those in lists included."""
        for argument in (*self.args, *self.kwargs.values()):
            items = argument if isinstance(argument, list | tuple) else [argument]
            yield from (item for item in items if isinstance(item, Tensor))


class Trace(TorchFunctionMode):
    """Runs `function(source)`, and keeps the calls that depend on `source`.

    All else, such as the weights, is a constant to it.
    """

    def __init__(self, function: Callable[[Tensor], Sequence[Tensor]], source: Tensor) -> None:
        super().__init__()
        self.source = source
        self.calls: list[Call] = []
        self._dependents = {id(source)}
        with torch.no_grad(), self:
            self.outputs = function(source)

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        call = Call(func.__name__, args, kwargs or {}, func(*args, **(kwargs or {})))
        asks_for_shape = call.name in ("__get__", "size", "dim") and not isinstance(
            call.result, Tensor
        )
        if not asks_for_shape and any(id(each) in self._dependents for each in call.tensors()):
            self.calls.append(call)
            self._dependents.add(id(call.result))
        return call.result
