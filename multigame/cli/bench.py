"""`bench`."""

import json
from argparse import Namespace
from dataclasses import asdict

from rich import box
from rich.table import Table

from multigame.config.compose import compose
from multigame.console import compile_notice, plain_console
from multigame.errors import require
from multigame.training.plan import make_plan

DEFAULT_TASKS = "[connect4,go9]"
ROWS = {
    "back end": "{backend}",
    "simulations / s": "{simulations_per_second:,.0f}",
    "evaluations / s": "{evaluations_per_second:,.0f}",
    "  with the network alone": "{network_evaluations_per_second:,.0f}",
    "self-play positions / s": "{positions_per_second:,.0f}",
    "training samples / s": "{samples_per_second:,.0f}",
    "self-play's share of a run": "{selfplay_share:.0%}",
    "positions / s in a run": "{run_positions_per_second:,.0f}",
    "memory, MB": "{memory_mb:,.0f}",
}


def bench(options: Namespace) -> None:
    require(0 < options.seconds <= 600, f"--seconds must be up to 600, not {options.seconds}.")
    overrides = [*options.overrides, *(f"tasks={name}" for name in [options.task] if name)]
    request = compose(overrides)
    require(not request.study and not request.sweep_folder, "bench times one run's settings.")
    if not request.jobs[0].config.tasks:
        request = compose([*overrides, f"tasks={DEFAULT_TASKS}"])
    plan = make_plan(request.jobs[0].config)
    from multigame.training import bench as timing
    from multigame.training.memory import require_memory

    require_memory(plan)
    with compile_notice():
        speeds = {name: asdict(each) for name, each in timing.bench(plan, options.seconds).items()}
    if options.json:
        print(json.dumps(speeds))
        return
    size = plan.card.architecture
    title = f"{size.channels} channels × {size.blocks} blocks"
    table = Table("", title=title, box=box.SIMPLE_HEAD)
    for name in speeds:
        table.add_column(name, justify="right")
    for label, form in ROWS.items():
        cells = (
            form.format(**each, memory_mb=each["memory_bytes"] / 1e6) for each in speeds.values()
        )
        table.add_row(label, *cells)
    plain_console().print(table)
