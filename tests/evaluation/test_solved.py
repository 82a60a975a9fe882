import json

import numpy as np
import pytest

import multigame
from multigame import UserError
from multigame.cli.main import main
from multigame.evaluation.players import Player
from multigame.evaluation.solved import Solved, default_file, read_solved, score
from multigame.model.threads import Threads
from multigame.rules.positions import Positions
from tests.helpers import task
from tests.pages import save
from tests.runs import quick_train

CLEAN = "set,moves,best\nwin,a1 b1 a2 b2,a3\nwin,,a1 b2\nsave,c1 a1 c2,c3\n"
EXPECTED = [
    Solved("win", (6, 7, 3, 4), {0}),
    Solved("win", (), {6, 4}),
    Solved("save", (8, 6, 5), {2}),
]


def read(folder, data):
    (path := folder / "é p.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_solved(path, task("tictactoe").game)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("win,,a1", "\uff57in.,,a\uff11"),
        CLEAN.replace(",", " , ").replace("a1", "A1").replace("set", "Set"),
        "My positions,,\n,,\n" + CLEAN.replace("\n", ",,\n\n") + ",,\n",
        CLEAN.replace("a1 b2", '"a1, b2"').replace("win,,", "WIN,,").replace("c1 ", "c1\xa0"),
        "note,best,set,moves\nx,a3,win,a1 b1 a2 b2\n,a1 b2,win\n,c3,save,c1 a1 c2",
    ],
)
def test_a_file_from_a_spreadsheet_reads_as_the_clean_one(text, tmp_path):
    assert read(tmp_path, text) == EXPECTED


@pytest.mark.parametrize(
    ("data", "named"),
    [
        (CLEAN + "\nwin,a1 a1,b2", "line 6: .*illegal move 'a1'"),
        (CLEAN + "win,a1,z9", "line 5: .*'z9'"),
        (CLEAN + "win,a1 b1 a2 b2 a3,c1", "line 5: The game is over after 'a3'"),
        (CLEAN + "win,a1,", "line 5: 'best' is empty"),
        (CLEAN + ",a1,b2", "line 5: 'set' is empty"),
        (CLEAN + "win,a1,b2,c3", "line 5: there are more cells"),
        ((CLEAN + "café,a1,b2").encode("cp1252"), "line 5: .*UTF-8"),
        ("moves,best\na1,b2", "no header row"),
        ("set,moves,best\n", "no positions"),
    ],
)
def test_a_bad_row_is_named_by_its_line(data, named, tmp_path):
    with pytest.raises(UserError, match=named):
        read(tmp_path, data)


def test_the_headline_is_the_mean_over_sets_and_not_over_positions():
    class FirstLegalMove(Player):
        games_at_once = 2

        def mover(self, games):
            return lambda positions, seeds: positions.legal().argmax(1)

    with Threads(2) as threads:
        result = score(FirstLegalMove(), task("tictactoe").game, EXPECTED, threads)
    assert (result.sets, result.mistake_rate) == ({"win": 0.5, "save": 1}, 0.75)


def test_the_command_scores_any_player(workdir, capsys):
    save(workdir / "positions/tictactoe.csv", CLEAN.replace("win,,a1 b2\n", ""))
    main(["score", "rollout:300", "--task", "tictactoe", "--json"])
    result = json.loads(capsys.readouterr().out)
    assert (result["mistake_rate"], result["sets"]) == (0, {"win": 0, "save": 0})
    with pytest.raises(UserError, match="no solved positions for hex7"):
        multigame.score("random", "hex7")


def test_a_run_tracks_its_mistakes_unless_the_rules_differ(tmp_path):
    run = quick_train(tmp_path, "tasks=connect4", "eval.games=2")
    assert 0 < run.metrics()[-1]["connect4/mistake_rate"] < 1
    assert default_file(task("connect4", k=5)) is None


def test_the_shipped_suite_shares_no_position_with_the_outside_one(outside_data):
    def boards(path):
        lines = [each.moves for each in read_solved(path, game.game)]
        grids = Positions.after(game.game, lines).states[:, :42].reshape(-1, 6, 7)
        return {each.tobytes() for each in np.concatenate([grids, grids[:, :, ::-1]])}

    game = task("connect4")
    ours, theirs = boards(default_file(game)), boards(outside_data / "connect4-pons.csv")
    assert len(ours) > 11_000 and ours.isdisjoint(theirs)
