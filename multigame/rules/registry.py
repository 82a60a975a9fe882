"""Finding games by name: `games/NAME.py`, built in or the user's, or another package's."""

import importlib
import inspect
from dataclasses import fields
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from multigame.config.plain import from_plain
from multigame.errors import UserError, require, unknown
from multigame.files import PATH_VARIABLE, built_in, find_content
from multigame.plugins import import_file
from multigame.rules.game import Game


@cache
def _installed() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group="multigame.games")}


def game_names() -> list[str]:
    return sorted({*find_content("games", ".py"), *_installed()})


def game_class(name: str) -> type[Game]:
    if path := find_content("games", ".py").get(name):
        return game_in_file(path)
    if name not in _installed():
        raise UserError(
            f"{unknown('game', name, game_names())} Your own goes in games/NAME.py, under the "
            f"working folder or one that {PATH_VARIABLE} lists."
        )
    return _only_game(importlib.import_module(_installed()[name].module))


def game_in_file(path: Path) -> type[Game]:
    ours = path.parent == built_in("games")
    return _only_game(
        importlib.import_module(f"multigame.games.{path.stem}") if ours else import_file(path)
    )


def _only_game(module: ModuleType) -> type[Game]:
    classes = [
        each
        for _, each in inspect.getmembers(module, inspect.isclass)
        if issubclass(each, Game) and each.__module__ == module.__name__
    ]
    require(len(classes) == 1, f"{module.__file__} must define one Game, not {len(classes)}.")
    return classes[0]


def make_game(name: str, rules: dict[str, Any], cls: type[Game] | None = None) -> Game:
    """The game under these rules, converted to its fields' types. Others keep their defaults."""
    cls = cls or game_class(name)
    known = [field.name for field in fields(cls)]
    for rule in rules.keys() - known:
        raise unknown(f"{name} rule", rule, known)
    return from_plain(cls, rules, "rules")
