"""What the network sees, worked out again from the board alone."""

from itertools import product

import numpy as np
import pytest

from multigame.config.schema import TaskConfig
from multigame.rules.state import BLACK, EMPTY
from multigame.rules.task import Task
from tests.helpers import GAMES, board_of, position_after, random_game, small_task, task
from tests.rules.plain import liberties


def inputs_by_name(task, position):
    planes, scalars = task.network_inputs(position.observe()[0])
    marked = (set(map(tuple, np.argwhere(plane).tolist())) for plane in planes[0])
    named = dict(zip(task.planes, marked, strict=True))
    return named | dict(zip(task.game.scalars, scalars[0].tolist(), strict=True))


def views(task, games=8):
    """Each position of some random games: its board by (row, column), its mover and its inputs."""
    points = list(product(range(task.game.rows), range(task.game.columns)))
    for seed in range(games):
        for turn in random_game(task.game, seed):
            board = dict(zip(points, board_of(turn.before), strict=True))
            yield board, int(turn.before.to_play[0]), inputs_by_name(task, turn.before)


def where(board, stone):
    return {point for point in board if board[point] == stone}


@pytest.mark.parametrize("game", GAMES)
def test_stones_are_seen_from_the_side_of_the_mover(game):
    for board, mover, seen in views(small_task(game, rows=3, columns=5)):
        assert (seen["own"], seen["opponent"]) == (where(board, mover), where(board, -mover))


@pytest.mark.parametrize("game", GAMES)
def test_the_legal_plane_marks_the_cells_that_a_move_acts_on(game):
    small = small_task(game, rows=3, columns=5)
    for turn in random_game(small.game, seed=0):
        actions = np.flatnonzero(turn.before.legal()[0, :-1])
        cells = {divmod(action % 15, 5) for action in actions}
        assert inputs_by_name(small, turn.before)["legal"] == cells


@pytest.mark.parametrize(("name", "rules"), [("go5", {"rows": 4}), ("komi5", {"k": 20})])
def test_liberty_planes_agree_with_a_flood_fill(name, rules):
    for board, _, seen in views(task(name, **rules)):
        counts = {point: liberties(board, point) for point in board if board[point] != EMPTY}
        for count in (1, 2, 3):
            assert seen[f"liberties_{count}"] == where(counts, count)


def has_line(game, board, player):
    return any(
        all(board.get((row + i * down, column + i * right)) == player for i in range(game.k))
        for row, column in where(board, player)
        for down, right in ((0, 1), (1, 0), (1, 1), (1, -1))
    )


def hex_edges(game, board, player):
    axis, size = (0, game.rows) if player == BLACK else (1, game.columns)
    return [{point for point in board if point[axis] == end} for end in (0, size - 1)]


def has_chain(game, board, player):
    start, end = hex_edges(game, board, player)
    stones, chain, grown = where(board, player), set(), start
    while new := (grown & stones) - chain:
        chain |= new
        steps = [(down, right) for down, right in product((-1, 0, 1), repeat=2) if down != right]
        grown = {(row + down, column + right) for row, column in new for down, right in steps}
    return bool(chain & end)


@pytest.mark.parametrize(
    ("name", "rules", "has_won"),
    [
        ("tictactoe", {"rows": 4, "columns": 6, "k": 4}, has_line),
        ("tictactoe", {"rows": 5, "columns": 2, "k": 2}, has_line),
        ("connect4", {"rows": 5, "columns": 6}, has_line),
        ("hex7", {"rows": 4, "columns": 5}, has_chain),
        ("hex7", {"rows": 3, "columns": 1}, has_chain),
    ],
)
def test_win_planes_mark_the_empty_cells_where_a_stone_would_win(name, rules, has_won):
    """In Connect4 that includes cells that no stone can land on yet."""
    chosen, marked = task(name, **rules), 0
    for board, mover, seen in views(chosen):
        for plane, player in (("wins_now", mover), ("opponent_wins_now", -mover)):
            empty = where(board, EMPTY)
            wins = {each for each in empty if has_won(chosen.game, board | {each: player}, player)}
            assert seen[plane] == wins
            marked += len(wins)
    assert marked


def test_hex_goals_are_the_two_edges_that_each_player_must_join():
    chosen = task("hex7", rows=4, columns=5)
    for board, mover, seen in views(chosen, games=1):
        assert seen["goal"] == set.union(*hex_edges(chosen.game, board, mover))
        assert seen["opponent_goal"] == set.union(*hex_edges(chosen.game, board, -mover))
        assert seen["colour"] == mover


def test_breakthrough_goals_are_the_far_rows():
    top, bottom = {(0, 0), (0, 1)}, {(4, 0), (4, 1)}
    for _, mover, seen in views(task("breakthrough6", rows=5, columns=2), games=1):
        goals = (top, bottom) if mover == BLACK else (bottom, top)
        assert (seen["goal"], seen["opponent_goal"], seen["colour"]) == (*goals, mover)


@pytest.mark.parametrize(
    ("name", "moves", "scalars"),
    [
        ("go5", "", {"komi": -0.75, "passed": 0}),
        ("go5", "pass", {"komi": 0.75, "passed": 1}),
        ("go5", "pass a1", {"komi": -0.75, "passed": 0}),
        ("komi5", "a2 a1 b1", {"captures_needed": 1 / 3, "opponent_captures_needed": 1 / 2}),
        ("komi5", "a2 a1 b1 e5", {"captures_needed": 1 / 2, "opponent_captures_needed": 1 / 3}),
        ("tictactoe", "", {"k": -0.5}),
        ("gomoku7", "a1", {"k": 0.5}),
    ],
)
def test_rules_that_change_play_are_inputs_from_the_side_of_the_mover(name, moves, scalars):
    seen = inputs_by_name(task(name), position_after(task(name).game, moves))
    assert {name: seen[name] for name in scalars} == pytest.approx(scalars)


def test_a_task_can_switch_the_tactical_planes_off():
    full, pure = (Task.build("t", TaskConfig("hex", tactical_planes=on)) for on in (True, False))
    position = position_after(full.game, "a1 b2 c3")
    expected = inputs_by_name(full, position)
    del expected["wins_now"], expected["opponent_wins_now"]
    assert inputs_by_name(pure, position) == expected


def test_falls_to_own_marks_the_odd_rows_for_the_first_player_and_the_even_for_the_second():
    game = task("connect4")
    for moves, rows_from_the_bottom in [("4 4", [1, 3, 5]), ("4 4 2", [2, 4, 6])]:
        inputs, _ = position_after(game.game, moves).observe()
        plane = game.network_inputs(inputs)[0][0, game.planes.index("falls_to_own")]
        assert (plane == np.isin(6 - np.arange(6), rows_from_the_bottom)[:, None]).all()
