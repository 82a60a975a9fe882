"""Choosing the fastest back end that still agrees with float32."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch

from multigame.model import hardware
from multigame.model.backends import Backend, Int8Backend, TorchBackend
from multigame.model.cuda import CudaGraphBackend
from multigame.model.network import Network, stack_inputs
from multigame.model.onnx_graph import UnsupportedError
from multigame.model.trace import Trace
from multigame.rules.positions import Positions
from multigame.rules.state import Array
from multigame.rules.task import Task

SAMPLE_SIZE = 64
MAX_POLICY_DIVERGENCE = 0.01  # Mean KL over the sample, in nats.
MAX_VALUE_ERROR = 0.03  # Mean absolute difference.


class Sample(NamedTuple):
    """Positions that set int8's ranges, and on which a back end is checked."""

    planes: Array
    scalars: Array
    legal: Array

    @staticmethod
    def from_random_games(task: Task) -> "Sample":
        game, rng, indices = task.game, np.random.default_rng(0), np.arange(SAMPLE_SIZE)
        positions = Positions.start(game, SAMPLE_SIZE)
        states = np.stack([game.initial(rng) for _ in indices])
        moves = rng.integers(game.cells, size=SAMPLE_SIZE, endpoint=True)
        positions.restart(indices, states, moves.tolist(), indices.tolist())
        inputs, legal = positions.observe()
        return Sample(*task.network_inputs(inputs), legal)


class Inference:
    """Evaluators for one task, over a network whose weights change between refreshes.

    CUDA graphs take seconds to capture, so they are used only for `graph_threads` threads that will
    go on calling for a whole run.
    """

    def __init__(
        self, network: Network, task: Task, precision: str = "auto", graph_threads: int = 0
    ) -> None:
        self.network = network
        self.task = task
        self.name = "none"
        """The back end that the last refresh settled on."""
        builders: dict[str, Callable[[], Backend]] = {}
        # A graph would repeat the first choices of a user's block, whatever its Python code does.
        if network.device.type == "cuda" and graph_threads and not network.card.architecture.block:
            builders["float16"] = lambda: CudaGraphBackend(network, task, graph_threads)
        elif network.device.type == "cuda":
            builders["float16"] = lambda: TorchBackend(network, task, torch.float16)
        elif network.device.type == "cpu":
            builders["int8"] = lambda: Int8Backend(network, task)
        if hardware.has_fast_bfloat16(network.device):
            builders["bfloat16"] = lambda: TorchBackend(network, task, torch.bfloat16)
        builders["float32"] = lambda: TorchBackend(network, task, torch.float32)
        self._builders = builders if precision == "auto" else {"float32": builders["float32"]}
        self._backends: dict[str, Backend] = {}

    def refresh(self, sample: Sample) -> Backend:
        """An evaluator with the present weights. The last one must no longer be in use."""
        planes, scalars = torch.from_numpy(sample.planes), torch.from_numpy(sample.scalars)
        inputs = stack_inputs(planes, scalars).to(self.network.device)
        # Training runs on a copy, so this one can stay as it is for inference.
        trace = Trace(lambda source: self.network.eval().evaluate(source, self.task), inputs)
        logits, values = (each.cpu() for each in trace.outputs)
        for name, build in self._builders.items():
            backend = self._backends[name] = self._backends.get(name) or build()
            try:
                backend.refresh(trace)
            except UnsupportedError:
                continue
            if name == "float32" or _agrees(backend, sample, logits, values):
                break
        self.name = name
        return backend


def _agrees(backend: Backend, sample: Sample, logits: torch.Tensor, values: torch.Tensor) -> bool:
    their_logits, their_values = map(torch.from_numpy, backend(sample.planes, sample.scalars))
    illegal = torch.from_numpy(~sample.legal)
    exact, theirs = (
        each.masked_fill(illegal, -1e4).log_softmax(1) for each in (logits, their_logits)
    )
    divergence = (exact.exp() * (exact - theirs)).sum(1).mean()
    value_error = (values - their_values).abs().mean()
    return bool(divergence <= MAX_POLICY_DIVERGENCE and value_error <= MAX_VALUE_ERROR)
