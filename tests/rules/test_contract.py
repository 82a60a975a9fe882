"""What every game promises, and how batches of games behave."""

from textwrap import dedent

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from multigame.errors import UserError
from multigame.files import built_in
from multigame.rules import draws
from multigame.rules.positions import Positions
from multigame.rules.registry import game_names
from multigame.rules.state import BLACK, DRAW, ONGOING, WHITE
from tests.helpers import (
    GAMES,
    after,
    board_of,
    legal_actions,
    moves_by_name,
    position_after,
    random_game,
    small_task,
    task,
)

seeds = st.integers(0, 2**64 - 1)


def test_these_tests_cover_every_game():
    assert set(game_names()) <= set(GAMES)


@pytest.mark.parametrize("name", sorted(path.stem for path in built_in("tasks").glob("*.yaml")))
def test_every_built_in_task_plays_to_an_end(name):
    *_, last = random_game(task(name).game, seed=0)
    assert last.outcome in (BLACK, WHITE, DRAW)


SYMMETRIES = {"breakthrough": (2, 2), "connect4": (2, 2), "hex": (2, 2)}  # Others have (8, 4).


@pytest.mark.parametrize("columns", [4, 5])
@pytest.mark.parametrize("game", GAMES)
def test_symmetries_commute_with_play_planes_and_legal_moves(game, columns):
    small = small_task(game, rows=4, columns=columns)
    cell_orders, action_orders = small.symmetries
    assert len(np.unique(cell_orders, axis=0)) == SYMMETRIES.get(game, (8, 4))[columns != 4]
    for seed in range(5):
        turned = Positions.start(small.game, len(cell_orders))
        for turn in random_game(small.game, seed):
            inputs, legal = turn.before.observe()
            turned_inputs, turned_legal = turned.observe()
            assert (turned_legal == legal[0, action_orders]).all()
            assert (turned_inputs.planes == inputs.planes[0][:, cell_orders].swapaxes(0, 1)).all()
            assert (turned_inputs.scalars == inputs.scalars).all()
            outcomes = turned.play((action_orders == turn.action).argmax(axis=1))
            assert (outcomes == turn.outcome).all()
            assert (turned.states[:, : small.game.cells] == turn.after.states[0, cell_orders]).all()


@pytest.mark.parametrize("game", GAMES)
@settings(max_examples=20)
@given(rows=st.integers(3, 6), columns=st.integers(4, 11), seed=seeds)
def test_a_live_game_has_moves_and_each_has_its_own_name(game, rows, columns, seed):
    for turn in random_game(small_task(game, rows=rows, columns=columns).game, seed):
        assert sorted(moves_by_name(turn.before).values()) == legal_actions(turn.before) != []


@pytest.mark.parametrize("game", GAMES)
def test_only_play_changes_a_state(game):
    rules = small_task(game).game
    for turn in random_game(rules, seed=0):
        state = turn.before.states[0].copy()
        turn.before.observe()
        rules.kernels.outcome(turn.before.states[0])
        assert (turn.before.states[0] == state).all()


@pytest.mark.parametrize(
    ("game", "moves", "diagram"),
    [
        (
            "connect4",
            "2 2 5",
            """
            4 . . . . .
            3 . . . . .
            2 . O . . .
            1 . X . . X
              1 2 3 4 5""",
        ),
        (
            "hex",
            "a1 d3",
            """
            4 . . . .
             3 . . . O
              2 . . . .
               1 X . . .
                  a b c d""",
        ),
        (
            "breakthrough",
            "a1-b2 d5-d4",
            """
            5 O O O .
            4 . . . O
            3 . . . .
            2 . X . .
            1 . X X X
              a b c d""",
        ),
    ],
)
def test_moves_land_where_their_names_say(game, moves, diagram):
    position = position_after(small_task(game).game, moves)
    assert dedent(position.game.display(position.states[0])) == dedent(diagram).strip("\n")


def test_columns_are_lettered_without_i():
    moves = moves_by_name(Positions.start(task("go19").game))
    assert [moves[name] for name in ("a19", "h19", "j19", "t1", "pass")] == [0, 7, 8, 360, 361]


def test_in_relay_a_corner_earns_a_second_move_and_a_blocked_player_must_pass():
    game = task("relay").game
    assert position_after(game, "a1").to_play[0] == BLACK
    assert list(moves_by_name(position_after(game, "a2 b2 b1 a1"))) == ["pass"]


@pytest.mark.parametrize("game", GAMES)
@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(0, 99), seeds), min_size=1, max_size=4))
def test_a_random_opening_is_a_legal_live_game_with_no_trace_of_the_last(game, openings):
    rules, (lengths, opening_seeds) = small_task(game).game, zip(*openings, strict=True)
    games, positions = np.arange(len(openings)), Positions.start(rules, len(openings))
    positions.restart(games, rules.initial(), [9] * len(games), games)
    positions.restart(games, rules.initial(), lengths, opening_seeds)
    for index, length in enumerate(lengths):
        replay = Positions.start(rules)
        for action in positions.moves(index):
            legal = legal_actions(replay)
            assert action in (legal[:-1] if legal[1:] and legal[-1] == rules.actions - 1 else legal)
            assert replay.play([action])[0] == ONGOING
        assert (replay.states[0] == positions.states[index]).all()
        assert (replay.history.sieve[0] == positions.history.sieve[index]).all()
        assert len(positions.moves(index)) <= length
        if len(positions.moves(index)) < length:
            assert any(after(replay, action)[1] != ONGOING for action in legal_actions(replay))


def test_openings_follow_their_seeds_and_leave_other_games_alone():
    game = task("go5").game
    positions = Positions.start(game, 4)
    positions.restart(np.array([0, 1, 3]), game.initial(), [6] * 3, [7, 8, 7])
    assert positions.moves(0) == positions.moves(3) != positions.moves(1)
    assert positions.moves(2) == ()


def test_a_game_taken_from_a_batch_is_a_copy_and_can_be_put_back_with_its_history():
    game = task("go5", rows=2, columns=2).game
    batch = Positions.start(game, 2)
    batch[[1]] = position_after(game, "a1 b2 b1 a2 a1 b1")
    batch[[0]].play([0])
    assert board_of(batch) == [0, 0, 0, 0]
    assert batch.legal().sum(axis=1).tolist() == [5, 1]


def test_a_game_that_outlasts_its_max_moves_is_reported(monkeypatch):
    game = task("tictactoe").game
    monkeypatch.setattr(type(game), "max_moves", 3)
    with pytest.raises(UserError, match="max_moves, 3"):
        position_after(game, "a1 b2 c3")


def test_seeds_are_derived_by_splitmix64():
    outputs = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]
    assert [draws.derive(0, counter) for counter in range(3)] == outputs


def test_each_marked_index_is_as_likely_to_be_chosen():
    mask = np.array([0, 1, 1, 0, 1, 1], bool)
    chosen = np.bincount([draws.choose(mask, 1, counter) for counter in range(8000)])
    assert chosen == pytest.approx(2000 * mask, rel=0.08)
    assert draws.choose(np.zeros(3, bool), 1, 0) == -1
