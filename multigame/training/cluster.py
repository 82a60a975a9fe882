"""Noticing that torchrun or SLURM has already started the ranks."""

import os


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
