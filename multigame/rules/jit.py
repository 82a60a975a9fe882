"""numba decorators with a disk cache that cannot go stale.

numba checks only the file that defines a function, so it misses edits to a helper in another
file. Here the cache folder is named after the contents of every file that a kernel can call:
those beside it and those of this package.
"""

import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs

from multigame.files import is_writable
from multigame.plugins import source_digest


def _cache_folder(source_folder: Path) -> str:
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("multigame")
    checked = "-checked" if numba.config.BOUNDSCHECK else ""
    return str(
        Path(root, source_digest(Path(__file__).parent) + checked, source_digest(source_folder))
    )


def _compile_lazily(function: Callable[..., Any], **options: Any) -> Any:
    folder = _cache_folder(Path(inspect.getfile(function)).parent)
    # numba reads this setting once, when it wraps a function.
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
    try:
        # If that folder is not to be had, numba would pick one that can go stale, or raise.
        keep = is_writable(Path(folder))
        return numba.njit(cache=keep, nogil=True, error_model="numpy", **options)(function)
    finally:
        numba.config.CACHE_DIR = previous


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a game's function with numba, on first use, and keep it on disk."""
    return _compile_lazily(function, _nrt=True)


def inline_kernel(function: Callable[..., Any]) -> Any:
    """A `kernel` for a helper of a few lines, copied into its callers."""
    return _compile_lazily(function, _nrt=True, inline="always")


def core_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that never allocates or returns an array, and so needs no reference counts.

    Counting costs an atomic operation per array per call, more than most of these kernels' work.
    So does passing a tuple of arrays on the stack, which is why they are copied into their callers.
    """
    return _compile_lazily(function, _nrt=False, forceinline=True)
