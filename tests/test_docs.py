import io
import re

import pytest

from multigame.cli.main import main
from tests.pages import ROOT, blocks, commands, save

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.slow
def test_the_python_example_runs(workdir, capsys):
    exec(blocks("python.md", "python")[0], {})
    assert "MatchResult(games=20" in capsys.readouterr().out


@pytest.mark.slow
def test_the_tutorial_game_is_checked_trained_rated_and_played(workdir, capsys, monkeypatch):
    save(workdir / "games/reversi.py", blocks("new-game.md", "python")[0])
    save(workdir / "tasks/reversi6.yaml", blocks("new-game.md", "yaml")[0])
    monkeypatch.setattr("sys.stdin", io.StringIO("b4\nquit\n"))
    shorter = {
        "finetune": ["budget.positions=10000"],
        "match": ["--games=10"],
        "report": ["--games=4"],
    }
    for arguments in commands(blocks("new-game.md", "sh")[0]):
        main(arguments + shorter.get(arguments[0], []))
    said = capsys.readouterr().out
    for expected in (
        "base knows: legal, own, opponent, passed",
        "score ",
        "report.html",
        "Saved as",
    ):
        assert expected in said
