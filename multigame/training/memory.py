"""Refusing a run that cannot fit in this machine's memory, before anything is allocated."""

import resource
from contextlib import suppress
from pathlib import Path

import psutil

from multigame.errors import require
from multigame.rules.history import History
from multigame.search.tree import Tree
from multigame.selfplay.targets import example_dtype
from multigame.training.plan import Plan
from multigame.training.scale import Machine, Scale, shared_out

LIBRARY_BYTES = 6e8
COPIES_OF_WEIGHTS = 6  # With the gradients, the momentum, and those of the step and of self-play.


def memory_limit() -> int:
    limits = [psutil.virtual_memory().total, resource.getrlimit(resource.RLIMIT_AS)[0]]
    with suppress(OSError, ValueError):  # Only in a container, which may say "max".
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limit for limit in limits if limit > 0)


def memory_needs(plan: Plan, machine: Machine) -> dict[str, float]:
    """A low estimate of the bytes on this machine, by the settings that ask for them."""
    scale, size = Scale.of(plan, machine.accelerator), plan.card.architecture
    trees = pools = batches = 0.0
    for task in plan.trained:
        game_bytes = sum(array.nbytes for array in History.zeros(task.game, 1))
        tree_bytes = Tree.bytes_needed(task.game, plan.config.search.simulations)
        trees += shared_out(scale.games, task) * (game_bytes + tree_bytes) / machine.nodes
        kept = 2 * scale.max_window + scale.positions_per_round  # A checkpoint copies the pool.
        pools += shared_out(kept, task) * example_dtype(task).itemsize * machine.devices
        attention = size.attention * task.game.cells / 16
        values = task.game.cells * size.channels * size.blocks * (2 + attention / 2)
        batches = max(batches, 2 * values * shared_out(scale.batch_size, task) / machine.nodes)
    weights = 4 * 18 * size.channels**2 * size.blocks
    on_cpu = machine.accelerator == "cpu"
    return {
        "trainer.devices": LIBRARY_BYTES * machine.devices,
        "selfplay.games or search.simulations": trees,
        "selfplay.max_window or selfplay.positions_per_round": pools,
        "optim.batch_size": batches * on_cpu,
        "model.channels or model.blocks": weights * COPIES_OF_WEIGHTS**on_cpu * machine.devices,
    }


def require_memory(plan: Plan) -> None:
    needs, limit = memory_needs(plan, Machine.of(plan.config)), memory_limit()
    require(
        sum(needs.values()) <= limit,
        f"This run needs at least {sum(needs.values()) / 1e9:,.1f} GB of memory, and there are "
        f"{limit / 1e9:,.1f} GB. Lower {max(needs, key=needs.__getitem__)}.",
    )
