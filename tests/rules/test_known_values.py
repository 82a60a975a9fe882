"""Published counts of positions, and published results under best play."""

from collections import Counter

import numpy as np
import pytest

from multigame.rules.positions import Positions
from multigame.rules.state import BLACK, DRAW, ONGOING, TAIL_SIZE, TO_PLAY, WHITE
from tests.helpers import after, legal_actions, position_after, task


def expand(positions):
    """Every position one move on, and the outcomes."""
    parents, actions = np.nonzero(positions.legal())
    children = positions[parents]
    return children, children.play(actions)


def board_keys(positions):
    cells = positions.game.cells
    return np.ascontiguousarray(positions.states[:, :cells], np.int8).view(f"V{cells}").ravel()


def distinct_positions(game, moves):
    positions, counts = Positions.start(game), [1]
    for _ in range(moves):
        children, outcomes = expand(positions)
        _, firsts = np.unique(board_keys(children), return_index=True)
        counts.append(len(firsts))
        positions = children[firsts[outcomes[firsts] == ONGOING]]
    return counts


def test_tic_tac_toe_has_255168_games():
    positions, results = Positions.start(task("tictactoe").game), Counter()
    while len(positions):
        children, outcomes = expand(positions)
        results.update(outcomes[outcomes != ONGOING].tolist())
        positions = children[outcomes == ONGOING]
    assert results == {BLACK: 131_184, WHITE: 77_904, DRAW: 46_080}


def test_tic_tac_toe_has_5478_positions():
    assert sum(distinct_positions(task("tictactoe").game, 9)) == 5478


def test_connect4_has_the_known_positions_after_each_of_eight_moves():
    counts = distinct_positions(task("connect4").game, 8)
    assert counts == [1, 7, 49, 238, 1120, 4263, 16422, 54859, 184275]


@pytest.mark.parametrize(("size", "count"), [(2, 57), (3, 12_675)])
def test_go_reaches_every_legal_position_and_no_other(size, count):
    game = task("go5", rows=size, columns=size).game
    positions = Positions.start(game)
    seen = set(board_keys(positions).tolist())
    while len(positions):
        positions = positions[np.arange(len(positions)).repeat(2)]
        positions.states[:, TO_PLAY] = np.resize([BLACK, WHITE], len(positions))
        children, _ = expand(positions)
        new = {key: at for at, key in enumerate(board_keys(children).tolist()) if key not in seen}
        seen.update(new)
        positions = children[np.array(list(new.values()), int)]
    assert len(seen) == count


def state_key(game, state):
    return state[: game.cells].tobytes() + state[-TAIL_SIZE:].tobytes()


def can_force_a_win(game, player):
    known = {}

    def wins(state):
        outcome = game.kernels.outcome(state)
        if outcome != ONGOING:
            return outcome == player
        key = state_key(game, state)
        if key not in known:
            known[key] = (any if state[TO_PLAY] == player else all)(map(wins, children(state)))
        return known[key]

    def children(state):
        legal = np.zeros(game.actions, bool)
        game.kernels.legal(state, legal)
        for action in legal.nonzero()[0].tolist():
            child = state.copy()
            game.kernels.play(child, action)
            yield child

    return wins(game.initial())


@pytest.mark.parametrize(
    ("name", "rules", "result"),
    [
        ("tictactoe", {}, DRAW),
        ("tictactoe", {"rows": 4}, BLACK),
        ("tictactoe", {"rows": 4, "columns": 4}, BLACK),
        ("connect4", {"rows": 4, "columns": 4}, DRAW),
        ("tictactoe", {"rows": 4, "columns": 4, "k": 4}, DRAW),
        ("connect4", {"rows": 4, "columns": 5}, DRAW),
    ],
    ids=str,
)
def test_best_play_has_the_known_result(name, rules, result):
    game = task(name, **rules).game
    assert can_force_a_win(game, BLACK) == (result == BLACK)
    assert not can_force_a_win(game, WHITE)


def test_black_takes_all_nine_points_of_a_3x3_go_board():
    """This needs superko, without which White can play on for ever."""
    game, known = task("go5", rows=3, columns=3, komi=8.5, move_cap=15).game, {}

    def black_wins(position, outcome):
        state = position.states[0]
        if outcome != ONGOING:
            return outcome == BLACK and not game.cut_short(state)
        actions = legal_actions(position)
        key = (state_key(game, state), *actions)
        if key not in known:
            results = (black_wins(*after(position, action)) for action in actions)
            known[key] = any(results) if state[TO_PLAY] == BLACK else all(results)
        return known[key]

    assert black_wins(position_after(game, "b2"), ONGOING)
