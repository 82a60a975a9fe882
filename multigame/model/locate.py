"""From a model's name on a command line to its weights file."""

from pathlib import Path

import platformdirs

from multigame.errors import UserError, require
from multigame.files import built_in

WEIGHTS = "model.safetensors"
BASE = "base"
WANDB_PREFIX = "wandb:"


def locate(model: str | Path) -> Path:
    """`model` is a run folder, a weights file, `base` or `wandb:ENTITY/PROJECT/NAME:ALIAS`."""
    if str(model) == BASE and not Path(BASE, WEIGHTS).exists():  # The user's own comes first.
        return built_in("pretrained") / f"{BASE}.safetensors"
    if str(model).startswith(WANDB_PREFIX):
        model = _download(str(model).removeprefix(WANDB_PREFIX))
    path = Path(model).expanduser()
    require(
        path.exists(),
        f"There is no model at '{model}'. Name a run folder, a .safetensors file, {BASE} or "
        f"{WANDB_PREFIX}ENTITY/PROJECT/NAME:ALIAS.",
    )
    if not path.is_dir():
        return path
    if not (path / WEIGHTS).is_file():
        runs = ", ".join(str(each.parent) for each in sorted(path.glob(f"*/{WEIGHTS}")))
        raise UserError(f"'{model}' holds no {WEIGHTS}." + (runs and f" Choose from: {runs}."))
    return path / WEIGHTS


def _download(name: str) -> str:
    import wandb

    require(
        wandb.login(prompt=False, verify=False),
        f"Fetching '{name}' needs W&B online and logged in: run `wandb login`.",
    )
    try:
        artifact = wandb.Api().artifact(name, type="model")
        return artifact.download(str(platformdirs.user_cache_path("multigame") / artifact.digest))
    except (wandb.Error, ValueError) as error:
        raise UserError(f"W&B could not supply '{name}': {error}") from None
