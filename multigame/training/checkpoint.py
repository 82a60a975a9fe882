"""All that a run needs to go on. It holds only tensors and plain data, and no rank's own view."""

import pickle
from dataclasses import asdict
from typing import Any

import numpy as np
import torch

from multigame.errors import UserError, require
from multigame.files import replacing
from multigame.model.network import Network
from multigame.rules.state import Array
from multigame.selfplay.actor import Unfinished, game_dtype
from multigame.selfplay.records import record_dtype, step_dtype
from multigame.training.folder import RunFolder
from multigame.training.progress import Progress
from multigame.training.rounds import Rounds

FORMAT_VERSION = 1

Checkpoint = dict[str, Any]


def _as_bytes(records: Array) -> torch.Tensor:
    return torch.from_numpy(records.view(np.uint8))


def save(
    folder: RunFolder, network: Network, optimiser: torch.optim.Optimizer, rounds: Rounds
) -> None:
    """All ranks call it, and rank 0 writes."""
    unfinished = rounds.unfinished()
    if rounds.ranks.index != 0:
        return
    tasks = {
        name: {
            "pool": _as_bytes(pool.latest()),
            "pool_total": pool.total,
            "games": _as_bytes(unfinished[name].games),
            "steps": _as_bytes(unfinished[name].steps),
        }
        for name, pool in rounds.pools.items()
    }
    saved = {
        "format_version": FORMAT_VERSION,
        "state_dict": network.state_dict(),
        "optimiser": optimiser.state_dict()["state"],
        "progress": asdict(rounds.progress),
        "tasks": tasks,
    }
    with replacing(folder.checkpoint) as file:
        torch.save(saved, file)


def read(folder: RunFolder) -> Checkpoint | None:
    path = folder.checkpoint
    if not path.exists():
        return None
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
        version = saved["format_version"]
    except (pickle.UnpicklingError, RuntimeError, OSError, EOFError, KeyError, TypeError):
        raise UserError(f"{path} is truncated, or is not a multigame checkpoint.") from None
    require(
        version <= FORMAT_VERSION,
        f"{path} has format version {version}, and this multigame reads up to {FORMAT_VERSION}.",
    )
    return saved


def restore(
    saved: Checkpoint, network: Network, optimiser: torch.optim.Optimizer, rounds: Rounds
) -> None:
    network.load_state_dict(saved["state_dict"])
    optimiser.load_state_dict(optimiser.state_dict() | {"state": saved["optimiser"]})
    rounds.progress = Progress(**saved["progress"])
    unfinished = {}
    for name, pool in rounds.pools.items():
        stored, task = saved["tasks"][name], pool.task
        pool.restore(stored["pool"].numpy().view(record_dtype(task)), stored["pool_total"])
        unfinished[name] = Unfinished(
            stored["games"].numpy().view(game_dtype(task)),
            stored["steps"].numpy().view(step_dtype(task)),
        )
    rounds.crew.restore(unfinished)
