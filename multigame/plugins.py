"""Users' own code. Settings and stored files only name it; where it may come from is fixed here."""

import hashlib
import importlib.util
import re
import sys
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from multigame.errors import UserError, require
from multigame.files import PATH_VARIABLE, user_folders

METHODS = "methods"


@cache
def source_digest(folder: Path) -> str:
    """Of the Python files in a folder."""
    digest = hashlib.sha256(bytes(folder))
    for path in sorted(folder.glob("[!.]*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def import_file(path: Path) -> ModuleType:
    """Its folder becomes a package, so that it can say `from ._helper import ...`.

    numba's cache finds a function's module by name, so the name is the same in every process, until
    an edit in the folder makes it a new package.
    """
    source_digest.cache_clear()
    package = f"multigame_user_{source_digest(path.parent)}"
    sys.modules.setdefault(package, ModuleType(package)).__path__ = [str(path.parent)]
    name = f"{package}.{path.stem}"
    if name in sys.modules:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def find_method(setting: str, name: str) -> Any:
    """`FILE.NAME`, defined in a user's `methods/FILE.py`, or an entry point of that whole name."""
    parts = re.fullmatch(r"(\w+)\.(\w+)", name)
    paths = [folder / f"{parts[1]}.py" for folder in user_folders(METHODS)] if parts else []
    if parts and (found := [path for path in paths if path.is_file()]):
        module = import_file(found[-1])
        own = {
            key: value
            for key, value in vars(module).items()
            if callable(value) and getattr(value, "__module__", None) == module.__name__
        }
        require(
            parts[2] in own,
            f"{setting}={name}: {found[-1]} does not define {parts[2]}, only: {', '.join(own)}.",
        )
        return own[parts[2]]
    for entry in entry_points(group=f"multigame.{METHODS}", name=name):
        return entry.load()
    file = f"{parts[1]}.py" if parts else "FILE.py, and name it FILE.NAME,"
    raise UserError(
        f"The code for {setting}={name} is missing. Put it in {METHODS}/{file} under the working "
        f"folder or one that {PATH_VARIABLE} lists, or install the package that provides it."
    )
