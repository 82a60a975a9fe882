"""All that a run needs to go on. It holds only tensors and plain data, and no rank's own view."""

import io
import pickle
import textwrap
import zipfile
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from multigame.errors import UserError, require, require_format
from multigame.files import replacing
from multigame.rules.state import Array
from multigame.selfplay.actor import Unfinished, game_dtype
from multigame.selfplay.targets import example_dtype, step_dtype
from multigame.training.folder import RunFolder
from multigame.training.progress import Progress

if TYPE_CHECKING:
    from multigame.training.module import AlphaZero

FORMAT_VERSION = 1
UNREADABLE = (
    pickle.UnpicklingError,
    zipfile.BadZipFile,
    RuntimeError,
    OSError,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
)

Checkpoint = dict[str, Any]


def _as_bytes(records: Array) -> torch.Tensor:
    return torch.from_numpy(records.view(np.uint8))


def save(module: "AlphaZero") -> None:
    """All ranks call it, and rank 0 writes."""
    rounds = module.rounds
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
        "state_dict": module.network.state_dict(),
        "optimiser": module.optimiser.state_dict()["state"],
        "progress": asdict(rounds.progress),
        "tasks": tasks,
        "extras": {name: each.state_dict() for name, each in module.extras().items()},
    }
    _require_plain(saved["extras"])
    module.folder.sync_metrics()
    with replacing(module.folder.checkpoint) as file:
        torch.save(saved, file)


def _require_plain(extras: dict[str, Any]) -> None:
    """Better to stop now than to write a checkpoint that cannot be loaded."""
    for name, state in extras.items():
        try:
            torch.save(state, buffer := io.BytesIO())
            torch.load(io.BytesIO(buffer.getvalue()), weights_only=True)
        except (pickle.PickleError, AttributeError, TypeError):
            raise UserError(
                f"The state_dict of {name} may hold only tensors and plain data."
            ) from None


def read(folder: RunFolder) -> Checkpoint | None:
    path = folder.checkpoint
    if not path.exists():
        return None
    try:
        with zipfile.ZipFile(path) as archive:  # torch does not look at the checksums.
            require(archive.testzip() is None, f"{path} is damaged: a checksum does not match.")
        saved = dict(torch.load(path, map_location="cpu", weights_only=True))
        require_format(path, saved["format_version"], FORMAT_VERSION)
        Progress(**saved["progress"])
    except UNREADABLE:
        raise UserError(f"{path} is truncated, or is not a multigame checkpoint.") from None
    return saved


def restore(saved: Checkpoint, module: "AlphaZero") -> None:
    rounds, optimiser = module.rounds, module.optimiser
    try:
        module.network.load_state_dict(saved["state_dict"])
        optimiser.load_state_dict(optimiser.state_dict() | {"state": saved["optimiser"]})
        rounds.progress = Progress(**saved["progress"])
        unfinished = {}
        for name, pool in rounds.pools.items():
            stored, task = saved["tasks"][name], pool.task
            pool.restore(stored["pool"].numpy().view(example_dtype(task)), stored["pool_total"])
            unfinished[name] = Unfinished(
                stored["games"].numpy().view(game_dtype(task)),
                stored["steps"].numpy().view(step_dtype(task)),
            )
        rounds.crew.restore(unfinished)
    except (RuntimeError, LookupError, ValueError) as error:
        raise UserError(
            f"{module.folder.checkpoint} is not of the run that config.yaml describes: "
            f"{textwrap.shorten(str(error), 200)}"
        ) from None
    for name, each in module.extras().items():
        if name in saved["extras"]:  # A callback can be added on resuming.
            each.load_state_dict(saved["extras"][name])
