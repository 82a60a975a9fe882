"""Finding games, refusing bad rules, and picking up edits to a user's game."""

import os
import subprocess
import sys

import pytest

from multigame.config.schema import TaskConfig
from multigame.errors import UserError
from multigame.rules.registry import game_class, game_names, make_game
from multigame.rules.task import Task
from tests.helpers import USER_FOLDER
from tests.pages import save


@pytest.mark.parametrize(
    ("game", "rules", "named"),
    [
        ("chess", {}, "'chess'.*connect4"),
        ("go", {"size": 9}, "'size'.*columns"),
        ("go", {"rows": 1}, "not 1 and 9"),
        ("go", {"columns": 20}, "not 9 and 20"),
        ("go", {"rows": "nine"}, "rows.*nine"),
        ("go", {"rows": 2.5}, r"rows.*2\.5"),
        ("go", {"komi": 6.25}, r"komi.*6\.25"),
        ("go", {"komi": 20_000}, "komi.*20000"),
        ("go", {"komi": float("nan")}, "komi.*nan"),
        ("go", {"komi_range": [9, 5]}, r"komi_range.*9\.0, 5\.0"),
        ("go", {"komi_range": [5]}, r"komi_range.*5\.0"),
        ("go", {"komi_range": [0.1, 5]}, r"komi.*0\.1"),
        ("go", {"move_cap": 0}, "move_cap.*not 0"),
        ("go", {"move_cap": 40_000}, "move_cap.*40000"),
        ("mnk", {"rows": 0}, "not 0 and 3"),
        ("mnk", {"columns": 26}, "not 3 and 26"),
        ("mnk", {"k": 4}, "3×3 board, not 4"),
        ("mnk", {"k": 1}, "k .*not 1"),
        ("connect4", {"rows": -6}, "not -6 and 7"),
        ("connect4", {"k": 8}, "6×7 board, not 8"),
        ("komi", {"k": 0}, "k .*not 0"),
        ("komi", {"k": 40_000}, "k .*40000"),
        ("komi", {"rows": 1, "columns": 1}, "1×1"),
        ("hex", {"rows": 0}, "not 0 and 7"),
        ("breakthrough", {"rows": 2}, "not 2 and 6"),
        ("breakthrough", {"columns": 1}, "not 6 and 1"),
    ],
)
def test_bad_rules_are_refused_by_task_and_value(game, rules, named):
    with pytest.raises(UserError, match=f"Task 'mine'.*{named}"):
        Task.build("mine", TaskConfig(game, rules))


def test_a_built_task_spells_out_its_rules_and_head():
    built = Task.build("mine", TaskConfig("connect4", {"k": "5"}))
    assert built.config == TaskConfig("connect4", {"rows": 6, "columns": 7, "k": 5}, "connect4")


def test_a_users_game_is_found_only_from_their_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    built_in = game_names()
    assert "relay" not in built_in
    monkeypatch.chdir(USER_FOLDER)
    assert {"relay", *built_in} <= set(game_names())
    assert game_class("relay") is game_class("relay")


@pytest.fixture
def user_games(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "games").mkdir()
    return tmp_path / "games"


def test_a_users_game_replaces_a_built_in_one_of_its_name(user_games):
    (user_games / "hex.py").write_text((USER_FOLDER / "games" / "relay.py").read_text())
    assert type(make_game("hex", {})).__name__ == "Relay"


def test_a_file_without_a_game_is_refused_by_name(user_games):
    (user_games / "blank.py").write_text("from multigame.rules.game import Game")
    with pytest.raises(UserError, match=r"blank\.py must define one Game, not 0"):
        game_class("blank")


def test_a_file_that_failed_to_load_is_read_again(user_games):
    (user_games / "mended.py").write_text("1 / 0")
    with pytest.raises(ZeroDivisionError):
        game_class("mended")
    (user_games / "mended.py").write_text((USER_FOLDER / "games" / "relay.py").read_text())
    assert game_class("mended").__name__ == "Relay"


HELPER = """
from multigame.rules.jit import kernel

@kernel
def bonus():
    return 10
"""
GAME = """
from dataclasses import dataclass

from multigame.rules.game import Game
from multigame.rules.jit import kernel
from multigame.rules.kernels import Kernels
from multigame.rules.state import mark_empty

from ._helper import bonus

@kernel
def play(state, action):
    state[action] = bonus() + 1

@kernel
def outcome(state):
    return 0

@kernel
def observe(state, planes, scalars):
    pass

@dataclass
class Counter(Game):
    rows: int = 1
    columns: int = 1
    kernels = Kernels(play, mark_empty, outcome, observe)

    def initial(self, rng=None):
        return self.empty_state()
"""
FIRST_MOVE = """
from multigame.rules.positions import Positions
from multigame.rules.registry import make_game

position = Positions.start(make_game("counter", {}))
position.play([0])
print(position.states[0, 0], bool(position.game.kernels.play.stats.cache_hits))
"""


def test_edits_to_a_game_or_its_helper_take_effect_despite_the_disk_cache(user_games, tmp_path):
    def stone_and_cache_hit():
        # Like the installed command, -P keeps the working folder off the import path.
        command = [sys.executable, "-P", "-c", FIRST_MOVE]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output(command, env=environment, text=True).strip()

    (user_games / "_helper.py").write_text(HELPER)
    (user_games / "counter.py").write_text(GAME)
    assert stone_and_cache_hit() == "11 False"
    assert stone_and_cache_hit() == "11 True"
    (user_games / "_helper.py").write_text(HELPER.replace("10", "200"))
    assert stone_and_cache_hit() == "201 False"
    (user_games / "counter.py").write_text(GAME.replace("+ 1", "+ 30"))
    assert stone_and_cache_hit() == "230 False"


def test_an_edit_takes_effect_within_one_process(user_games):
    for rows in (1, 25):
        (user_games / "_helper.py").write_text(HELPER)
        (user_games / "counter.py").write_text(GAME.replace("rows: int = 1", f"rows: int = {rows}"))
        assert make_game("counter", {}).rows == rows


def test_a_package_supplies_games_and_methods_by_entry_point(tmp_path):
    save(tmp_path / "theirs.py", (USER_FOLDER / "games" / "relay.py").read_text())
    save(tmp_path / "theirs-1.dist-info/METADATA", "Name: theirs\nVersion: 1\n")
    entries = "[multigame.games]\nbaton = theirs\n[multigame.methods]\nreach = theirs:in_reach\n"
    save(tmp_path / "theirs-1.dist-info/entry_points.txt", entries)
    program = (
        "from multigame.plugins import find_method; from multigame.rules.registry import make_game;"
        "print(make_game('baton', {}), find_method('', 'reach').__name__)"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    said = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert said == "Relay(rows=4, columns=4) in_reach\n"
