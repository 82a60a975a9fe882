"""Multi-task transfer learning in AlphaZero. The functions here live in `multigame.api`."""

import importlib
from typing import TYPE_CHECKING, Any

from multigame.errors import UserError

if TYPE_CHECKING:
    from multigame.api import finetune, load, match, report, resume, score, train

__all__ = ["UserError", "finetune", "load", "match", "report", "resume", "score", "train"]


def __getattr__(name: str) -> Any:
    # On first use, so that `multigame --help` does not wait for numba and Hydra.
    if name in __all__:
        return getattr(importlib.import_module("multigame.api"), name)
    raise AttributeError(f"module 'multigame' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
