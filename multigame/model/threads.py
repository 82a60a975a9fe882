"""Threads that search. Kernels and back ends release the GIL, so they run side by side."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import torch

MAX_GPU_THREADS = 4


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def default_threads(accelerator: str, ranks: int = 1) -> int:
    """For each of `ranks` processes that share this machine."""
    cores = max(1, usable_cores() // ranks)
    return cores if accelerator == "cpu" else min(cores, MAX_GPU_THREADS)


class Threads(ThreadPoolExecutor):
    """Each thread keeps torch to itself, instead of starting a team on every core."""

    def __init__(self, count: int) -> None:
        torch.get_num_threads()  # Fixes this thread's own count before the workers set theirs.
        super().__init__(count, "search", initializer=torch.set_num_threads, initargs=(1,))
        self.count = count


@contextmanager
def single_threaded_torch() -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
