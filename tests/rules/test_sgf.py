import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multigame import UserError
from multigame.rules import sgf
from multigame.rules.notation import cell_name
from multigame.rules.records import Record
from multigame.rules.state import BLACK, DRAW, ONGOING, WHITE
from multigame.rules.table import Table, find_move
from tests.gnugo import gnugo, needs_gnugo
from tests.helpers import GAMES, random_game, small_task, task


def first_line(path):
    return sgf.main_line(*sgf.game_trees(path)[0])


def stones(line, player):
    state = line.replay().states[-1]
    return {cell_name(state, c).upper() for c in np.flatnonzero(state[: line.size**2] == player)}


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "a.sgf").write_bytes(text if isinstance(text, bytes) else text.encode())
        line = first_line(tmp_path / "a.sgf")
        line.replay()
        return line

    return read


def test_real_records_end_where_gnu_go_says(outside_data):
    expected = json.loads((outside_data / "sgf/expected.json").read_text())
    assert len(expected) == len(list(outside_data.glob("sgf/*.sgf"))) > 0
    for name, theirs in expected.items():
        line = first_line(outside_data / "sgf" / name)
        assert line.size == theirs["size"], name
        assert stones(line, BLACK) == set(theirs["black"].split()), name
        assert stones(line, WHITE) == set(theirs["white"].split()), name


@pytest.mark.parametrize(
    "text",
    [
        "(;SZ[5];B[aa];W[cb];B[];W[ee])",
        "\ufeffA title\r\n( ;SZ [ 5 ]\r\n;B[aa]\r\n(;W[cb](;B[tt];W[ee])(;B[dd]))(;W[bb]))\r\n",
        "(;SiZe[5:5];Black[AA];White[cb];White[ee])",
        "(;SZ[5]AB[aa:ba]AW[cb];AE[ba];W[ee])",
        "(;SZ[5]CA[Shift_JIS]PB[表];B[aa];W[cb];W[ee])".encode("shift_jis"),
        "(;SZ[5]CA[UTF-8]PB[é];B[aa];W[cb];W[ee])".encode("latin-1"),
    ],
)
def test_a_record_gives_the_same_position_however_it_is_written(read, text):
    line = read(text)
    assert (stones(line, BLACK), stones(line, WHITE)) == ({"A5"}, {"C4", "E1"})


@pytest.mark.parametrize(
    ("written", "komi"),
    [("6.5", 6.5), ("6,50", 6.5), ("325", 6.5), ("750", 7.5), ("3.75", 7.5), ("", 0)],
)
def test_komi_is_read_as_servers_write_it(read, written, komi):
    assert read(f"(;KM[{written}])").komi == komi


def test_results_and_repeated_positions_are_taken_as_recorded(read):
    results = [
        read(f"(;RE[{text}])").outcome for text in ("B+R", "w+0.5", "Draw", "?", "Both lost")
    ]
    assert results == [BLACK, WHITE, DRAW, ONGOING, ONGOING]
    assert read("(;SZ[4]AB[ba][ab][bc]AW[ca][db][cc][bb];B[cb];W[bb];B[cb])").length == 3


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("(;SZ[5];B[aa];W[aa])", r"a\.sgf, move 2: A5 is on a stone"),
        ("(;SZ[5];B[ab];W[ee];B[ba];W[aa])", r"a\.sgf, move 4: A5 is suicide"),
        ("(;SZ[5];B[aa];W[jj])", r"a\.sgf, move 2: \[jj\] is not on the 5×5"),
        ("(;SZ[5]AB[aa]AW[ab][ba])", r"a\.sgf, before move 1: .*no liberty"),
        ("(;SZ[5];B[aa", r"a\.sgf is not whole SGF"),
        ("(;SZ[5];B[aa];w[cb])", "move 2: .*capital"),
        ("(;SZ[25])", r"SZ\[25\]"),
        ("(;GM[11])", "not a game of Go"),
        ("(;KM[six])", r"KM\[six\]"),
        ("(;CA[klingon])", "klingon"),
        ("(;SZ[5];B[aa])".encode("utf-16"), "UTF-16"),
        pytest.param("(;C[]" * 50_000 + ")" * 50_000, "more than 10,000 nodes", id="nested"),
    ],
)
def test_what_cannot_be_read_is_named_by_file_and_move(read, text, named):
    with pytest.raises(UserError, match=named):
        read(text)


PIECES = (
    "( ) ; ; B[aa] W[ab] B[ba] W[] AB[aa:bb] AW[:] AE[tt] SZ[2] SZ[3] KM[-] PL[W] CA[hex] [ ] \\"
)


@given(st.lists(st.sampled_from(PIECES.split()), max_size=12))
def test_any_jumble_is_read_or_refused(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "jumble.sgf"
    path.write_text(f"(;{''.join(pieces)})")
    try:
        line = first_line(path)
        assert len(line.replay().states) == line.length + 1
    except UserError as error:
        assert "jumble.sgf" in str(error)


def saved_game(game, seed, folder):
    *_, last = random_game(game.game, seed)
    record = Record(game.game.initial(), last.after.moves(0), last.outcome, "a]\\ é", "b")
    return record.save(game, folder / "game.1"), last


@needs_gnugo
@pytest.mark.parametrize("seed", range(3))
def test_a_saved_game_of_go_loads_to_the_same_position_here_and_in_gnu_go(seed, tmp_path):
    game = task("go7", komi=-2.5)
    path, last = saved_game(game, seed, tmp_path)
    line = first_line(path)
    assert (line.komi, line.outcome) == (-2.5, last.outcome)
    assert (line.replay().states[-1, :49] == last.after.states[0, :49]).all()
    with gnugo() as engine:
        engine.ask(f"loadsgf {path}")
        assert set(engine.ask("list_stones black").split()) == stones(line, BLACK)
        assert set(engine.ask("list_stones white").split()) == stones(line, WHITE)


@pytest.mark.parametrize("name", GAMES)
def test_a_saved_list_of_moves_replays_to_the_same_end(name, tmp_path):
    game = small_task(name, **({"columns": 4} if name == "go" else {}))
    path, last = saved_game(game, 0, tmp_path)
    saved, table = json.loads(path.read_text()), Table(game.game)
    for move in saved["moves"].split():
        table.play(find_move(move.upper(), table.legal_moves()))
    assert (table.state == last.after.states[0]).all()
    assert saved["result"] == ["draw", "black", "white"][last.outcome]


@given(st.text(max_size=6))
def test_any_text_is_a_legal_move_or_is_refused(text):
    moves = {"a1": 6, "pass": 9}
    try:
        assert find_move(text, moves) == moves[text.strip().casefold()]
    except UserError as error:
        assert "a1, pass" in str(error)
