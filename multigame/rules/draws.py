"""Random numbers as pure functions of a seed and a counter.

There is no generator to share between threads or to save in a checkpoint.
"""

import numpy as np

from multigame.rules.jit import inline_kernel, kernel
from multigame.rules.state import Array


@inline_kernel
def derive(seed: int, counter: int) -> np.uint64:
    """A new seed: output number `counter` of SplitMix64."""
    bits = np.uint64(seed) + np.uint64(counter + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline_kernel
def uniform(seed: int, counter: int) -> float:
    """Strictly between 0 and 1."""
    return ((derive(seed, counter) >> np.uint64(12)) + 0.5) / 2.0**52


@kernel
def choose(mask: Array, seed: int, counter: int) -> int:
    """One of the marked indices, each as likely as the others, or -1 if there are none."""
    marked = 0
    for index in range(len(mask)):
        marked += mask[index]
    skip = int(uniform(seed, counter) * marked)
    for index in range(len(mask)):
        skip -= mask[index]
        if skip < 0:
            return index
    return -1
