"""Half precision on a GPU, replayed from CUDA graphs."""

import queue
from bisect import bisect_left
from collections.abc import Callable

import torch
from torch import Tensor

from multigame.model.backends import TorchBackend
from multigame.model.network import Network
from multigame.model.trace import Trace
from multigame.rules.state import Array
from multigame.rules.task import Task

MAX_GRAPH_ROWS = 4096


def graph_sizes(most: int) -> list[int]:
    """A graph has one batch size. With these, padding wastes under a third of a batch."""
    sizes = (size << shift for shift in range(most.bit_length()) for size in (16, 24))
    return [*(size for size in sizes if size < most), most]


class Lane:
    """A stream with its own buffers and graphs, for one thread at a time."""

    def __init__(
        self, forward: Callable[..., list[Tensor]], task: Task, rows: int, device: torch.device
    ) -> None:
        game = task.game
        self.stream = torch.cuda.Stream(device)
        self.sizes = graph_sizes(rows)
        shapes = {
            torch.bool: (rows, len(task.planes), game.rows, game.columns),
            torch.float32: (rows, len(game.scalars)),
        }
        self.host_inputs = [torch.zeros(s, dtype=d, pin_memory=True) for d, s in shapes.items()]
        self.host_outputs = [torch.zeros(s, pin_memory=True) for s in ((rows, game.actions), rows)]
        self.inputs = [each.to(device) for each in self.host_inputs]
        self.outputs = [each.to(device) for each in self.host_outputs]
        torch.cuda.synchronize(device)
        memory = torch.cuda.graph_pool_handle()  # Only one of a lane's graphs runs at a time.
        self.graphs = {size: torch.cuda.CUDAGraph() for size in reversed(self.sizes)}
        for size, graph in self.graphs.items():
            with torch.cuda.stream(self.stream):
                self._forward(forward, size)  # cuDNN cannot choose its kernels during a capture.
            with torch.cuda.graph(graph, memory, self.stream, capture_error_mode="thread_local"):
                self._forward(forward, size)

    def _forward(self, forward: Callable[..., list[Tensor]], size: int) -> None:
        results = forward(*(each[:size] for each in self.inputs))
        for output, result in zip(self.outputs, results, strict=True):
            output[:size].copy_(result)

    def run(self, planes: Array, scalars: Array) -> tuple[Array, Array]:
        rows = len(planes)
        with torch.cuda.stream(self.stream):
            for array, host, buffer in zip(
                (planes, scalars), self.host_inputs, self.inputs, strict=True
            ):
                host.numpy()[:rows] = array
                buffer[:rows].copy_(host[:rows], non_blocking=True)
            self.graphs[self.sizes[bisect_left(self.sizes, rows)]].replay()
            for host, buffer in zip(self.host_outputs, self.outputs, strict=True):
                host[:rows].copy_(buffer[:rows], non_blocking=True)
        self.stream.synchronize()
        logits, values = (host.numpy()[:rows].copy() for host in self.host_outputs)
        return logits, values


class CudaGraphBackend(TorchBackend):
    """A lane for each thread, so that one's batch runs while the others are in their trees."""

    def __init__(self, network: Network, task: Task, threads: int) -> None:
        super().__init__(network, task, torch.float16)
        self.chunk_rows = min(self.chunk_rows, MAX_GRAPH_ROWS)
        self._free_lanes: queue.SimpleQueue[Lane] = queue.SimpleQueue()
        with torch.cuda.device(network.device):
            for _ in range(threads):
                self._free_lanes.put(Lane(self.forward, task, self.chunk_rows, network.device))

    def refresh(self, trace: Trace) -> None:
        super().refresh(trace)  # This copies in place, so the graphs see the new weights.
        torch.cuda.synchronize(self.network.device)

    def run(self, planes: Array, scalars: Array) -> tuple[Array, Array]:
        lane = self._free_lanes.get()
        try:
            return lane.run(planes, scalars)
        finally:
            self._free_lanes.put(lane)
