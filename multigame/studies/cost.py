"""A dry run: the jobs, and roughly what they cost."""

from collections.abc import Sequence

from rich import box
from rich.table import Table

from multigame.console import plain_console
from multigame.model.threads import usable_cores
from multigame.training.plan import Plan

# Core-seconds, as a fixed part and a part per unit of cells × channels² × blocks. They are fitted
# to an AMD EPYC with VNNI and bfloat16.
SIMULATION_COST = (5e-6, 7e-11)
SAMPLE_COST = (3e-5, 6e-10)


def core_seconds(plan: Plan) -> float:
    config, size = plan.config, plan.card.architecture
    if config.budget.positions is None:
        return 60 * (config.budget.minutes or 0) * usable_cores()
    per_share = config.budget.positions / sum(task.config.share for task in plan.targets)
    total = 0.0
    for task in plan.trained:
        work = task.game.cells * size.channels**2 * size.blocks * (2 if size.attention else 1)
        search, train = (fixed + slope * work for fixed, slope in (SIMULATION_COST, SAMPLE_COST))
        per_position = (config.search.simulations + 1) * search + config.optim.reuse * train
        total += per_share * task.config.share * per_position
    return total


def show_cost(jobs: Sequence[tuple[str, Plan, str]]) -> None:
    """Each job is a name, its plan, and why it need not run, if it need not."""
    table = Table(box=box.SIMPLE_HEAD)
    table.add_column("job", overflow="fold")
    for heading in ("positions", "core-minutes"):
        table.add_column(heading, justify="right")
    for name, plan, excuse in jobs:
        positions = plan.config.budget.positions
        cost = excuse or f"{core_seconds(plan) / 60:.1f}"
        table.add_row(name, f"{positions:,}" if positions else "", cost)
    due = [plan for _, plan, excuse in jobs if not excuse]
    minutes, cores = sum(map(core_seconds, due)) / 60, usable_cores()
    console = plain_console()
    console.print(table)
    console.print(
        f"{len(due)} of {len(jobs)} jobs to run: roughly {minutes:,.1f} core-minutes on a recent "
        f"x86 processor, or {minutes / cores:,.1f} minutes on {cores} cores, before the report."
    )
