"""The values that each setting may take."""

import math
import re
from dataclasses import asdict

from multigame.config.plain import flatten
from multigame.config.schema import Config
from multigame.errors import require, unknown

MAX_SIMULATIONS = 100_000
MAX_GAMES = 10_000  # In a match.
ABOVE_ZERO = math.ulp(0)
NAME = re.compile(r"\w[\w-]*")

CHOICES = {
    "model.sharing": ("shared", "averaged", "split"),
    "search.algorithm": ("gumbel", "puct"),
    "selfplay.precision": ("auto", "float32"),
    "trainer.accelerator": ("auto", "cpu", "cuda", "gpu", "mps"),
    "trainer.backend": ("auto", "gloo", "nccl"),
    "transfer.head": ("keep", "reset"),
}

# Any number that is not matched here must be above zero.
RANGES = {
    r"seed": (0, 2**63 - 1),
    r"search\.simulations|eval\.simulations": (0, MAX_SIMULATIONS),
    r"eval\.games": (0, MAX_GAMES),
    r"selfplay\.gate_games": (1, MAX_GAMES),
    r"trainer\.(devices|threads)": (1, 1024),
    r"search\.(root_moves|pending_leaves)": (1, 4096),
    r"selfplay\.gate|records\.\w+|search\.rollout_share": (0, 1),
    r"search\.dirichlet_share|selfplay\.(td_lambda|decided|window_growth)|optim\.decay_share": (
        0,
        1,
    ),
    r"search\.(c_\w+|temperature_moves)|selfplay\.opening_moves": (0, math.inf),
    r"optim\.(lr|weight_decay|warmup_steps|\w+_weight)|eval\.snapshots": (0, math.inf),
    r"transfer\.(branch_gain|freeze_blocks|rehearse_share|.*lr_scales\..*)": (0, math.inf),
    r"tasks\.[^.]+\.weight|trainer\.checkpoint_minutes": (0, math.inf),
    r"tasks\.[^.]+\.rules\..*|eval\.tasks.*": (-math.inf, math.inf),
}


def validate(config: Config) -> None:
    for key, value in flatten(asdict(config)):
        if key in CHOICES and value is not None and value not in CHOICES[key]:
            raise unknown(key, value, CHOICES[key])
        if isinstance(value, int | float) and not isinstance(value, bool):
            _check_range(key, value)
    for name, task in config.tasks.items():
        require_name(name)
        require_name(task.head or name)
    require(config.transfer.stages, "transfer.stages needs at least one stage.")


def require_simulations(count: int) -> None:
    require(
        0 <= count <= MAX_SIMULATIONS,
        f"simulations must be from 0 to {MAX_SIMULATIONS}, not {count}.",
    )


def require_name(text: str) -> None:
    """Names go into tensor names, metric keys and paths."""
    require(NAME.fullmatch(text), f"The name '{text}' may hold only letters, digits, _ and -.")


def _check_range(key: str, value: float) -> None:
    matches = (limits for pattern, limits in RANGES.items() if re.fullmatch(pattern, key))
    low, high = next(matches, (ABOVE_ZERO, math.inf))
    wanted = "above 0" if low == ABOVE_ZERO else f"at least {low}"
    wanted = wanted if high == math.inf else f"from {low} to {high}"
    require(math.isfinite(value), f"{key} must be a finite number, not {value}.")
    require(low <= value <= high, f"{key} must be {wanted}, not {value}.")
