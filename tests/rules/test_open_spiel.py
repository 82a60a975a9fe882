"""Random games, move by move beside OpenSpiel's."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest

from multigame.rules.positions import Positions
from multigame.rules.state import BLACK, EMPTY, ONGOING, WHITE
from tests.helpers import board_of, legal_actions, task

pyspiel = pytest.importorskip("pyspiel")


class Dialect(NamedTuple):
    """How OpenSpiel puts a game."""

    task: str
    spec: str
    stones: str  # Black, White, empty
    action: Callable  # ours, from (our position, their state, their action)
    upside_down: bool = False


def same_action(position, state, action):
    return action


def landing_cell(position, state, column):
    cells = range(column, position.game.cells, position.game.columns)
    return max(cell for cell in cells if board_of(position)[cell] == EMPTY)


def go_action(position, state, action):
    game = position.game
    row, column = divmod(action, game.columns)
    return action if action == game.cells else (game.rows - 1 - row) * game.columns + column


def step_action(position, state, action):
    column, row, to_column = state.action_to_string(action)[:3]
    cell = (int(row) - 1) * position.game.columns + ord(column) - ord("a")
    return (ord(to_column) - ord(column) + 1) * position.game.cells + cell


CONNECT4 = Dialect(
    "connect4", "connect_four(rows={rows},columns={columns},x_in_row={k})", "xo.", landing_cell
)
MNK = Dialect("tictactoe", "mnk(m={columns},n={rows},k={k})", "xo.", same_action)
HEX = Dialect("hex7", "hex(num_rows={rows},num_cols={columns})", "xo.", same_action)
GO = Dialect(
    "go9", "go(board_size={rows},komi={komi},max_game_length={move_cap})", "XO+", go_action
)
BREAKTHROUGH = Dialect(
    "breakthrough6", "breakthrough(rows={rows},columns={columns})", "bw.", step_action, True
)


def their_board(dialect, state, game):
    lines = str(state).splitlines()
    lines = lines[2:] if dialect is GO else lines
    lines = lines[: game.rows][:: -1 if dialect.upside_down else 1]
    stones = dict(zip(dialect.stones, (BLACK, WHITE, EMPTY), strict=True))
    return [stones[mark] for mark in "".join(lines) if mark in stones]


@pytest.mark.parametrize(
    ("dialect", "rules"),
    [
        (CONNECT4, {}),
        (CONNECT4, {"rows": 4, "columns": 4}),
        (CONNECT4, {"rows": 7, "columns": 4, "k": 3}),
        (CONNECT4, {"rows": 5, "columns": 9, "k": 5}),
        (MNK, {}),
        (MNK, {"rows": 9, "columns": 9, "k": 5}),
        (MNK, {"rows": 3, "columns": 7, "k": 4}),
        (MNK, {"rows": 6, "columns": 4, "k": 3}),
        (HEX, {}),
        (HEX, {"rows": 3, "columns": 6}),
        (HEX, {"rows": 5, "columns": 2}),
        (GO, {"rows": 3, "columns": 3, "komi": 0, "move_cap": 30}),
        (GO, {"rows": 5, "columns": 5, "komi": 2, "move_cap": 70}),
        (GO, {"move_cap": 182}),
        (BREAKTHROUGH, {}),
        (BREAKTHROUGH, {"rows": 8, "columns": 5}),
        (BREAKTHROUGH, {"rows": 5, "columns": 7}),
        (BREAKTHROUGH, {"rows": 4, "columns": 2}),
    ],
    ids=lambda value: value.task if isinstance(value, Dialect) else str(value),
)
def test_random_games_agree_with_open_spiel(dialect, rules):
    ours, rng = task(dialect.task, **rules), np.random.default_rng(0)
    theirs = pyspiel.load_game(dialect.spec.format(**ours.config.rules))
    for _ in range(20):
        position, state = Positions.start(ours.game), theirs.new_initial_state()
        boards, outcome = [board_of(position)], ONGOING
        while outcome == ONGOING:
            assert state.current_player() == (0 if position.to_play[0] == BLACK else 1)
            moves = {dialect.action(position, state, each): each for each in state.legal_actions()}
            if dialect is GO:
                # OpenSpiel lets a move repeat a position, and ends the game there.
                moves = {
                    action: each
                    for action, each in moves.items()
                    if action == ours.game.cells
                    or their_board(GO, state.child(each), ours.game) not in boards
                }
            assert legal_actions(position) == sorted(moves)
            action = rng.choice(sorted(moves))
            outcome = position.play([action])[0]
            state.apply_action(moves[action])
            boards.append(their_board(dialect, state, ours.game))
            assert board_of(position) == boards[-1]
        assert state.is_terminal()
        assert outcome == state.returns()[0]
