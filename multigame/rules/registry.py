"""Finding games by name: `games/NAME.py`, built in or in the working folder."""

import importlib
import importlib.util
import inspect
import sys
import zlib
from dataclasses import fields
from pathlib import Path
from types import ModuleType
from typing import Any

from multigame.config.plain import from_plain
from multigame.errors import require, unknown
from multigame.files import built_in, find_content
from multigame.rules.game import Game


def game_names() -> list[str]:
    return sorted(find_content("games", ".py"))


def game_class(name: str) -> type[Game]:
    files = find_content("games", ".py")
    if name not in files:
        raise unknown("game", name, files)
    module = _import(files[name])
    classes = [
        each
        for _, each in inspect.getmembers(module, inspect.isclass)
        if issubclass(each, Game) and each.__module__ == module.__name__
    ]
    require(len(classes) == 1, f"{files[name]} must define one Game, not {len(classes)}.")
    return classes[0]


def make_game(name: str, rules: dict[str, Any]) -> Game:
    """The game under these rules, converted to its fields' types. Others keep their defaults."""
    cls = game_class(name)
    known = [field.name for field in fields(cls)]
    for rule in rules.keys() - known:
        raise unknown(f"{name} rule", rule, known)
    return from_plain(cls, rules, "rules")


def _import(path: Path) -> ModuleType:
    if path.parent == built_in("games"):
        return importlib.import_module(f"multigame.games.{path.stem}")
    # The folder becomes a package, so that a game can say `from ._helper import ...`. numba's
    # cache finds a function's module by name, so the name must be the same every time.
    package = f"multigame_user_games_{zlib.crc32(bytes(path.parent)):08x}"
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
