import io
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import multigame
from multigame.play import go_engine
from multigame.play.clock import Clock
from multigame.play.go_engine import GoEngine
from multigame.play.gtp import Commands, serve
from tests.gnugo import GNUGO, gnugo, needs_gnugo
from tests.helpers import task
from tests.runs import COMMAND, command

KO = "b b3,w c3,b a2,w d2,b b1,w c1,w b2,b c2"


@pytest.fixture(scope="module")
def commands():
    return Commands(GoEngine(multigame.load("base"), task("go7"), 16))


@pytest.fixture
def ask(commands):
    def ask(*lines):
        return [commands.respond(line.encode()).strip() for line in lines][-1]

    ask("time_settings 0 1 0", "komi 7.5", "boardsize 7")
    return ask


def play(ask, moves):
    assert {ask(f"play {move}") for move in moves.split(",")} == {"="}


def test_only_protocol_reaches_standard_output_however_the_commands_are_typed():
    typed = "\ufeff1 protocol_version\r\n\r\n# hello\r\n\t22  NAME # x\r\nPlay B d4\r\n"
    typed += "list_stones BLACK\nfly\nquit\nname\n"
    finished = command("gtp", input=typed)
    assert finished.stdout == "=1 2\n\n=22 multigame\n\n= \n\n= D4\n\n? unknown command\n\n= \n\n"
    assert finished.returncode == 0


def test_an_overlong_line_is_refused_whole(commands):
    sink = io.BytesIO()
    serve(commands.engine, io.BytesIO(b"7 name " + b"x" * 100_000 + b"\nname"), sink)
    assert sink.getvalue() == b"?7 line longer than 8192 bytes\n\n= multigame\n\n"


def test_ko_holds_out_of_turn_and_through_undo(ask):
    play(ask, KO)
    assert ask("play w b2") == "? illegal move"
    assert ask("undo", "list_stones white") == "= C3 B2 D2 C1"
    play(ask, "b c2,b pass,w pass,w g7,w b2")
    assert ask(*["undo"] * 13) == "? cannot undo"


WORDS = [
    "b",
    "w",
    "a1",
    "b2",
    "c3",
    "pass",
    "i3",
    "z9",
    "0",
    "2",
    "3",
    "7",
    "25",
    "-1",
    "7.5",
    "1e999",
    "nan",
    "dead",
    "é",
    "\x00",
    "²",
]


@settings(max_examples=150)
@given(data=st.data())
def test_any_command_is_answered_and_one_that_fails_changes_nothing(commands, data):
    def snapshot():
        engine = commands.engine
        return engine.table.state.tobytes(), engine.table.actions, engine.komi, repr(engine.clocks)

    names = st.sampled_from([*commands.known, "play b", "play w"])
    line = st.builds(
        lambda a, b: " ".join([a, *b]), names, st.lists(st.sampled_from(WORDS), max_size=3)
    )
    commands.respond(b"boardsize 3")
    for text in data.draw(st.lists(line.map(str.encode) | st.binary(max_size=9), max_size=8)):
        before, response = snapshot(), commands.respond(text)
        assert not response or (response[0] in "=?" and response.index("\n\n") == len(response) - 2)
        assert response.startswith("=") or snapshot() == before


@needs_gnugo
@pytest.mark.parametrize(("size", "stones"), [(7, 4), (9, 3), (9, 9), (13, 7), (19, 6)])
def test_fixed_handicaps_are_gnu_gos(ask, size, stones):
    with gnugo() as theirs:
        theirs.ask(f"boardsize {size}")
        expected = set(theirs.ask(f"fixed_handicap {stones}").split())
    assert set(ask(f"boardsize {size}", f"fixed_handicap {stones}").split()[1:]) == expected
    assert ask("fixed_handicap 2") == "? board not empty"


def test_free_handicaps(ask):
    assert ask("set_free_handicap a1 a1") == ask("set_free_handicap a1 pass") == "? bad vertex list"
    assert ask("set_free_handicap a1 c3", "list_stones b") == "= C3 A1"
    assert ask("undo") == "? cannot undo"
    assert len(set(ask("clear_board", "place_free_handicap 48").split()[1:])) == 48


def test_loadsgf_stops_before_a_move_and_can_be_undone(ask, tmp_path):
    path = tmp_path / "my gamé.sgf"
    path.write_text("(;SZ[5]KM[0.5]AB[cc];W[aa];B[ab];W[ee];B[ba])")
    assert ask(f"loadsgf {path} 3") == "= white"
    assert ask("list_stones white") == "= A5"
    assert ask(f"loadsgf {path}", "list_stones white") == "= E1"
    assert ask("undo", "list_stones white") == "= A5 E1"
    path.write_text("(;SZ[9];B[aa];W[aa])")
    assert "move 2" in ask(f"loadsgf {path}")
    assert ask("list_stones white") == "= A5 E1"


def test_reg_genmove_leaves_the_board_and_genmove_plays_the_same_move(ask):
    move = ask("reg_genmove w")
    assert ask("list_stones w") == "="
    assert ask("genmove w") == move == ask("list_stones w")


def test_the_score_takes_off_the_dead_stones_that_are_listed(ask):
    play(ask, ",".join(f"b d{row},w e{row}" for row in range(1, 8)) + ",w a1,b g7,b b2,w f6")
    assert set(ask("final_status_list dead").split()[1:]) == {"A1", "G7"}
    assert len(ask("final_status_list alive").split()[1:]) == 16
    assert ask("final_score") == "= W+0.5"  # 28 to 21
    assert ask("komi 7", "final_score") == "= 0"
    assert ask("play w pass", "kgs-genmove_cleanup b") != "= pass"


def test_a_lost_game_ends_when_the_winner_passes(ask):
    play(ask, ",".join(f"b c{row},w d{row}" for row in range(1, 8)) + ",w f4,b a4,w pass")
    assert ask("genmove b") == "= pass"


@pytest.mark.parametrize("limits", ["10 0 0", "0 3 5", "2 1 1"])
def test_the_engine_keeps_to_a_clock_that_its_searches_run_down(ask, commands, limits, monkeypatch):
    now, search, engine = [0.0], GoEngine._search, commands.engine

    def slow_search(self, position, simulations):
        now[0] += 0.002 + simulations / 1000
        return search(self, position, 0)

    monkeypatch.setattr(go_engine.time, "monotonic", lambda: now[0])
    monkeypatch.setattr(GoEngine, "_search", slow_search)
    monkeypatch.setattr(engine, "simulations", 100_000)
    ask(f"time_settings {limits}")
    main, period, stones = map(int, limits.split())
    for move in range(1, 41):
        ask("genmove b", "undo")
        assert now[0] < main + (period * -(-move // stones) if stones else 0)
    assert now[0] > 1


def test_byo_yomi_follows_main_time_and_starts_afresh_after_its_stones():
    clock = Clock(5, 10, 2)
    clock.reset()
    clock.spend(6)
    assert (clock.left, clock.stones) == (9, 1)
    clock.spend(1)
    assert (clock.left, clock.stones) == (10, 2)


@needs_gnugo
@pytest.mark.slow
def test_the_command_plays_whole_games_against_gnu_go():
    ours = shlex.join([*COMMAND, "gtp", "--simulations", "64"])
    assert multigame.match(f"gtp:{ours}", f"gtp:{GNUGO}", "go7", games=4).games == 4
