"""Ways to run the network for search. Any number of threads may call one at once."""

import copy
from abc import ABC, abstractmethod

import numpy as np
import onnxruntime
import torch
from onnxruntime.capi.onnxruntime_pybind11_state import (
    Fail,
    InvalidArgument,
    InvalidGraph,
    RuntimeException,
)

from multigame.model import hardware
from multigame.model.network import Network, stack_inputs
from multigame.model.onnx_graph import INPUT, Graph, UnsupportedError
from multigame.model.trace import Trace
from multigame.rules.state import Array
from multigame.rules.task import Task

# Activations per layer in one chunk of a batch. On a CPU they should stay in the L2 cache.
CPU_CHUNK_VALUES = 2**18
GPU_CHUNK_VALUES = 2**25


class Backend(ABC):
    """A `search.Evaluator`."""

    def __init__(self, network: Network, task: Task) -> None:
        self.network = network
        self.task = task
        values = CPU_CHUNK_VALUES if network.device.type == "cpu" else GPU_CHUNK_VALUES
        self.chunk_rows = max(8, values // (task.game.cells * network.card.architecture.channels))

    @abstractmethod
    def refresh(self, trace: Trace) -> None:
        """Take up the network's present weights. `trace` is its float32 run on some positions."""

    @abstractmethod
    def run(self, planes: Array, scalars: Array) -> tuple[Array, Array]:
        """Evaluate up to `chunk_rows` positions."""

    def __call__(self, planes: Array, scalars: Array) -> tuple[Array, Array]:
        size = self.chunk_rows
        if len(planes) <= size:
            return self.run(planes, scalars)
        starts = range(0, len(planes), size)
        chunks = [self.run(planes[at : at + size], scalars[at : at + size]) for at in starts]
        logits, values = zip(*chunks, strict=True)
        return np.concatenate(logits), np.concatenate(values)


class TorchBackend(Backend):
    """Plain torch on the network's device. In float32 it is the reference."""

    def __init__(self, network: Network, task: Task, dtype: torch.dtype) -> None:
        super().__init__(network, task)
        self.copy = copy.deepcopy(network).requires_grad_(False).to(dtype).eval()

    def refresh(self, trace: Trace) -> None:
        self.copy.load_state_dict(self.network.state_dict())

    def forward(self, planes: torch.Tensor, scalars: torch.Tensor) -> list[torch.Tensor]:
        outputs = self.copy.evaluate(stack_inputs(planes, scalars, self.copy.dtype), self.task)
        return [each.float() for each in outputs]

    def run(self, planes: Array, scalars: Array) -> tuple[Array, Array]:
        inputs = (torch.from_numpy(each).to(self.copy.device) for each in (planes, scalars))
        logits, values = self.forward(*inputs)
        return logits.cpu().numpy(), values.cpu().numpy()


class Int8Backend(Backend):
    """ONNX Runtime on a CPU: convolutions in int8; attention and the last layers in float32."""

    def refresh(self, trace: Trace) -> None:
        graph = Graph(trace, hardware.int8_weight_levels())
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The cores are busy with other actors.
        options.enable_mem_pattern = False  # It would keep a plan for every batch size.
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(
                graph.serialise(), options, providers=["CPUExecutionProvider"]
            )
            self._session.run(None, {INPUT: trace.source[:1].contiguous().numpy()})
        except (Fail, InvalidArgument, InvalidGraph, RuntimeException) as error:
            raise UnsupportedError(
                error
            ) from None  # A user's block can do what has no translation.

    def run(self, planes: Array, scalars: Array) -> tuple[Array, Array]:
        batch, count, *board = planes.shape
        inputs = np.empty((batch, count + scalars.shape[1], *board), np.float32)
        inputs[:, :count] = planes
        inputs[:, count:] = scalars[:, :, None, None]
        logits, values = self._session.run(None, {INPUT: inputs})
        return logits, values
