"""Tasks and positions for the tests of every layer."""

from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from multigame.config.schema import TaskConfig
from multigame.files import find_content
from multigame.rules.positions import Positions
from multigame.rules.state import ONGOING
from multigame.rules.task import Task

USER_FOLDER = Path(__file__).parent / "user_folder"

SMALL_TASKS = {
    "breakthrough": ("breakthrough6", {"rows": 5, "columns": 4}),
    "connect4": ("connect4", {"rows": 4, "columns": 5}),
    "go": ("go5", {"rows": 3, "columns": 3, "komi": 0.5}),
    "hex": ("hex7", {"rows": 4, "columns": 4}),
    "komi": ("komi5", {"rows": 4, "columns": 4, "k": 2}),
    "mnk": ("tictactoe", {"rows": 4, "columns": 4}),
    "relay": ("relay", {}),
}
GAMES = list(SMALL_TASKS)


def task(name, **rules):
    """A built-in task or one from USER_FOLDER, with some of its rules changed."""
    with chdir(USER_FOLDER):
        config = TaskConfig(**yaml.safe_load(find_content("tasks", ".yaml")[name].read_text()))
        config.rules |= rules
        return Task.build(name, config)


def small_task(game, **rules):
    """One of GAMES, on a board where it is soon over and either colour can win."""
    name, small = SMALL_TASKS[game]
    return task(name, **small | rules)


def legal_actions(position):
    return np.flatnonzero(position.legal()[0]).tolist()


def after(position, action):
    """A copy of one game with a move made, and its outcome."""
    child = position[[0]]
    return child, int(child.play([action])[0])


class Turn(NamedTuple):
    before: Positions
    action: int
    after: Positions
    outcome: int


def random_game(game, seed):
    """Every turn of one game of random moves."""
    rng, position, outcome = np.random.default_rng(seed), Positions.start(game), ONGOING
    while outcome == ONGOING:
        action = int(rng.choice(legal_actions(position)))
        child, outcome = after(position, action)
        yield Turn(position, action, child, outcome)
        position = child


def position_after(game, moves):
    """One live game, after moves written as people write them: "b2 a1 pass"."""
    position = Positions.start(game)
    for move in moves.split():
        assert position.play([moves_by_name(position)[move]])[0] == ONGOING
    return position


def moves_by_name(position):
    state = position.states[0]
    return {position.game.action_name(state, action): action for action in legal_actions(position)}


def board_of(position):
    return position.states[0, : position.game.cells].tolist()
