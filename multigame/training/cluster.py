"""Ranks that torchrun or SLURM has already started."""

import json
import os
from functools import cache
from itertools import count
from typing import Any


def launched_ranks() -> tuple[int, int, int] | None:
    """Under torchrun or srun: this process's rank, the ranks on its machine, and all ranks."""
    env = os.environ
    if "TORCHELASTIC_RUN_ID" in env:
        return int(env["RANK"]), int(env["LOCAL_WORLD_SIZE"]), int(env["WORLD_SIZE"])
    if int(env.get("SLURM_STEP_NUM_TASKS", "1")) > 1:
        ranks = int(env["SLURM_STEP_NUM_TASKS"])
        return int(env["SLURM_PROCID"]), ranks // int(env["SLURM_NNODES"]), ranks
    return None


def is_leader() -> bool:
    """Whether this process writes the run folder and talks to the user."""
    ranks = launched_ranks()
    return ranks is None or ranks[0] == 0


def is_briefed() -> bool:
    """Whether this rank takes its run from the leader, whose files it may not have."""
    return "TORCHELASTIC_RUN_ID" in os.environ and not is_leader()


@cache
def _store() -> Any:
    from torch import distributed

    return next(distributed.rendezvous("env://"))[0]


_briefings = count()


def brief(message: Any = None) -> Any:
    """Under torchrun, the leader's plain data on every rank."""
    if "TORCHELASTIC_RUN_ID" not in os.environ:
        return message
    key = f"multigame/{os.environ.get('TORCHELASTIC_RESTART_COUNT')}/{next(_briefings)}"
    if is_leader():
        _store().set(key, json.dumps(message))
    return json.loads(_store().get(key))
