"""Go and Komi, against diagrams and against the plain versions."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from multigame.rules import groups
from multigame.rules.positions import Positions
from multigame.rules.state import BLACK, DRAW, EMPTY, ONGOING, TO_PLAY, WHITE
from tests.helpers import board_of, legal_actions, moves_by_name, position_after, random_game, task
from tests.rules.plain import PlainGo, PlainKomi, owners

STONES = {"X": BLACK, "O": WHITE, ".": EMPTY}


def stones(diagram):
    return [STONES[mark] for mark in diagram.split()]


def set_up(name, diagram, to_play=BLACK, **rules):
    rows = len(diagram.strip().splitlines())
    game = task(name, rows=rows, columns=len(stones(diagram)) // rows, **rules).game
    state = game.initial()
    for cell, stone in enumerate(stones(diagram)):
        if stone != EMPTY:
            groups.place(state, cell, stone)
    state[TO_PLAY] = to_play
    position = Positions.start(game)
    position.restart(np.arange(1), state, [0], [0])
    assert board_of(position) == stones(diagram)
    return position


def play(position, moves):
    """Make legal moves, and return the outcome of the last."""
    outcome = ONGOING
    for move in moves.split():
        assert outcome == ONGOING
        outcome = position.play([moves_by_name(position)[move]])[0]
    return outcome


def score(position):
    return position.game.score(position.states[0])


def check_random_game(plain, seed):
    for turn in random_game(plain.game, seed):
        assert legal_actions(turn.before) == plain.legal()
        assert turn.outcome == plain.play(turn.action)
        assert board_of(turn.after) == list(plain.board.values())
    assert score(turn.after) == plain.score()
    assert plain.game.ownership(turn.after.states[0]).tolist() == owners(plain.board)


@settings(max_examples=120)
@given(st.integers(2, 5), st.integers(2, 5), st.integers(-6, 6), st.integers(0, 999))
def test_go_agrees_with_plain_go(rows, columns, half_komi, seed):
    game = task("go5", rows=rows, columns=columns, komi=half_komi / 2).game
    check_random_game(PlainGo(game), seed)


@settings(max_examples=120)
@given(st.integers(1, 5), st.integers(2, 5), st.integers(1, 12), st.integers(0, 999))
def test_komi_agrees_with_plain_komi(rows, columns, k, seed):
    check_random_game(PlainKomi(task("komi5", rows=rows, columns=columns, k=k).game), seed)


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "columns"), [(9, 9), (2, 19), (13, 6)])
def test_larger_boards_agree_with_the_plain_games(rows, columns):
    check_random_game(PlainGo(task("go9", rows=rows, columns=columns).game), seed=0)
    check_random_game(PlainKomi(task("komi7", rows=rows, columns=columns, k=40).game), seed=0)


KO = """
    . X O . .
    X O . O .
    . X O . .
"""
KO_RETAKEN = """
    . X O . X
    X O . O .
    . X O . O
"""


def test_a_ko_is_retaken_only_after_a_move_elsewhere():
    position = set_up("go5", KO)
    play(position, "c2")
    assert "b2" not in moves_by_name(position)
    play(position, "e1 e3 b2")
    assert board_of(position) == stones(KO_RETAKEN)


def test_komi_has_no_ko_rule_and_no_pass():
    position = set_up("komi5", KO, k=2)
    assert "pass" not in moves_by_name(position)
    assert play(position, "c2 b2 c2") == BLACK


SEND_TWO_RETURN_ONE = """
    . . . .
    O O X X
    . X . X
"""


def test_superko_forbids_a_position_even_with_the_other_player_to_move():
    position = set_up("go5", SEND_TWO_RETURN_ONE)
    play(position, "a1 c1")
    assert "b1" not in moves_by_name(position)
    play(position, "d3 pass b1")


def test_superko_remembers_a_position_six_moves_back():
    position = position_after(task("go5", rows=2, columns=2).game, "a1 b2 b1 a2 a1 b1")
    assert board_of(position) == stones("O O  . O")
    assert list(moves_by_name(position)) == ["pass"]


SNAPBACK = """
    . . . .
    X X X X
    O O O X
    . . O X
"""
SNAPPED_BACK = """
    . . . .
    X X X X
    . . . X
    X . . X
"""


def test_a_snapback_is_no_ko():
    position = set_up("go5", SNAPBACK)
    play(position, "a1 b1 a1")
    assert board_of(position) == stones(SNAPPED_BACK)


TOUCHED_TWICE = """
    O O X
    O . X
    X X .
"""


def test_a_group_touched_twice_is_captured_once():
    position = set_up("komi5", TOUCHED_TWICE, k=4)
    assert play(position, "b2") == ONGOING
    assert board_of(position) == stones(". . X  . X X  X X .")
    assert score(position) == 3


def test_suicide_is_illegal_but_a_capture_is_no_suicide():
    position = set_up("go5", TOUCHED_TWICE, to_play=WHITE)
    assert list(moves_by_name(position)) == ["pass"]
    play(position, "pass c1 b2")
    assert board_of(position) == stones("O O .  O O .  . . .")


SEKI = """
    . X . O .
    X X X O O
"""
SEKI_OWNERS = """
    X X . O O
    X X X O O
"""


@pytest.mark.parametrize(("komi", "winner"), [(-3, BLACK), (0.5, BLACK), (1, DRAW), (1.5, WHITE)])
def test_a_seki_scores_its_eyes_but_not_its_shared_liberty_and_a_whole_komi_can_draw(komi, winner):
    position = set_up("go5", SEKI, komi=komi)
    assert play(position, "pass pass") == winner
    assert position.game.ownership(position.states[0]).tolist() == stones(SEKI_OWNERS)
    assert score(position) == 5 - 4 - komi
    assert not position.game.cut_short(position.states[0])


def test_only_two_passes_in_a_row_end_the_game():
    position = position_after(task("go5").game, "pass c3 pass c2 pass")
    assert play(position, "pass") == WHITE


@pytest.mark.parametrize(("moves", "capped"), [("a1 e5 a2", True), ("a1 pass pass", False)])
def test_the_move_cap_scores_a_game_as_it_stands(moves, capped):
    position = Positions.start(task("go5", komi=0.5, move_cap=3).game)
    assert play(position, moves) == BLACK
    assert score(position) == (0.5 if capped else 24.5)
    assert position.game.cut_short(position.states[0]) == capped


def test_self_play_draws_every_komi_in_the_range_and_matches_keep_the_fixed_one():
    game, rng = task("go5", komi=7.5, komi_range=[-1, 1.5]).game, np.random.default_rng(0)
    drawn = {-game.score(game.initial(rng)) for _ in range(100)}
    assert drawn == {-1, -0.5, 0, 0.5, 1, 1.5}
    assert game.score(game.initial()) == -7.5


def test_komi_ends_when_a_player_has_no_move_and_then_captures_decide():
    assert play(set_up("komi5", ". . .", k=9), "b1") == DRAW
    assert play(set_up("komi5", "O . .", k=9), "b1") == BLACK
