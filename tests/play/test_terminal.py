import io
import json

from multigame.cli.main import main


def session(monkeypatch, capsys, typed, *options):
    monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in typed)))
    main(["play", "--simulations", "32", *options])
    return capsys.readouterr().out


def test_typos_ask_again_and_undo_takes_back_both_moves(workdir, monkeypatch, capsys):
    typed = ["undo", "9", "[red]", "", "1", "UNDO", "hint", " 4 ", "resign"]
    said = session(monkeypatch, capsys, typed, "--task", "connect4")
    assert said.count("not a legal move") == 3 and "no move to take back" in said
    assert said.count("% to win") == 3 and "base wins." in said
    (saved,) = (json.loads(path.read_text()) for path in workdir.glob("runs/played/*"))
    assert (saved["moves"][0], len(saved["moves"].split()), saved["result"]) == ("4", 2, "white")


def test_a_game_as_white_goes_to_its_end_and_no_saved_game_replaces_another(
    workdir, monkeypatch, capsys
):
    cells = [column + row for column in "abc" for row in "123"]
    said = session(monkeypatch, capsys, cells, "--task", "tictactoe", "--colour", "White")
    assert said.index("base plays") < said.index("Your move") and "You win" not in said
    session(monkeypatch, capsys, [], "--task", "tictactoe", "--colour", "white")
    results = [json.loads(path.read_text())["result"] for path in sorted(workdir.rglob("*.json"))]
    assert results[0] in ("black", "draw") and results[1] == "unfinished"
