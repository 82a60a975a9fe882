import shlex
import sys

import psutil
import pytest

import multigame
from multigame import UserError
from multigame.rules import sgf
from tests.gnugo import GNUGO, needs_gnugo

FAKE = """
import os, sys, time
games = 0
for line in sys.stdin:
    games += line.startswith("clear_board")
    answer = "= "
    if line.startswith("genmove"):
        answer = "= resign" if games <= 2 else eval(sys.argv[1])
    print(answer, end="\\r\\n\\r\\n", flush=True)
"""


def fake(third_game):
    """An engine that resigns two games, and then answers `genmove` with this expression."""
    return "gtp:" + shlex.join([sys.executable, "-c", FAKE, third_game])


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ("time.sleep(99)", "did not answer 'genmove .' within 2 s"),
        ("sys.exit('out of memory')", "ended during 'genmove .'. out of memory"),
        ("'= Z99'", "played 'z99', which is illegal"),
        ("'= A1'", "played 'a1', which is illegal"),
        ("'? no'", "refused 'genmove .': no"),
    ],
)
def test_a_failing_engine_is_an_error_that_keeps_the_finished_games(
    fault, named, workdir, monkeypatch
):
    monkeypatch.setattr("multigame.model.threads.default_threads", lambda _: 1)
    before = set(psutil.Process().children())
    with pytest.raises(UserError, match=f"(?s){named}.*are in 'runs/.*': 2 wins, 0 draws and 0 l"):
        multigame.match("random", fake(fault), "go5", games=6, timeout=2)
    results = [path.read_text().partition("RE[")[2][:3] for path in sorted(workdir.rglob("*.sgf"))]
    assert results == ["B+R", "W+R"]
    assert set(psutil.Process().children()) <= before


def test_a_missing_engine_or_another_game_is_refused():
    with pytest.raises(UserError, match="'no-such-engine' is not a program"):
        multigame.match("random", "gtp:no-such-engine --mode gtp", "go5")
    with pytest.raises(UserError, match="needs Go on a square board"):
        multigame.match("random", fake("0"), "komi5")


@needs_gnugo
def test_gnu_go_captures_dead_stones_before_the_score_and_so_beats_random_moves(tmp_path):
    result = multigame.match("random", f"gtp:{GNUGO}", "go7", games=4, save=tmp_path)
    assert result.losses == 4
    for number, path in enumerate(sorted(tmp_path.iterdir())):
        board = sgf.main_line(*sgf.game_trees(path)[0]).replay().states[-1, :49]
        assert (board == (1, -1)[number % 2]).sum() < (board == (-1, 1)[number % 2]).sum()
    with pytest.raises(UserError, match="already holds games"):
        multigame.match("random", "random", "go7", save=tmp_path)
