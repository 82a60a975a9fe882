"""`check-game` passes the shipped games, and explains faults planted in the tutorial's."""

import pytest

from multigame.cli import check
from multigame.cli.main import main
from multigame.files import built_in
from multigame.rules import conformance
from multigame.rules.conformance import Checker, Fault
from multigame.rules.registry import game_in_file
from tests.helpers import GAMES, small_task
from tests.pages import blocks, save

REVERSI = blocks("new-game.md", "python")[0]
LAST_LINE = "        return state[: self.cells]\n"


def planted(folder, old, new):
    assert REVERSI.count(old) == 1
    return save(folder / "games/reversi.py", REVERSI.replace(old, new))


@pytest.mark.parametrize("game", GAMES)
def test_every_game_keeps_the_contract(game, monkeypatch):
    monkeypatch.setattr(conformance, "POSITIONS", 300)
    checker = Checker(small_task(game).game)
    checker.run()
    assert sum(length for _, length in checker.endings) >= 300


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(built_in("games").glob("[!_]*.py")), ids=lambda p: p.stem)
def test_every_shipped_task_passes_the_command(path, workdir, capsys):
    main(["check-game", path.stem])
    said = capsys.readouterr().out
    assert "no faults" in said
    assert ("New to it: none" in said) == (path.stem not in ("hex", "breakthrough"))


FAULTS = {
    "symmetry": ("(-1, -1), (-1, 1))", "(-1, -1))", r"Symmetry\(.*\) is not a symmetry"),
    "read-only": ("scalars[0] = state[PASSES]", "state[PASSES] = 1", "`observe` must only read"),
    "stuck": ("mask[-1] = not mask.any()", "pass", "`legal` gives no move"),
    "endless": ("state[PASSES] += 1", "pass", "not ended after its max_moves, 720"),
    "outcome": ("np.sign(layer(state, 0).sum())", "7", "`outcome` must be .* not 7"),
    "score": (
        LAST_LINE,
        f"{LAST_LINE}\n    def score(self, state):\n        return 1.0\n",
        "`score`",
    ),
    "notation": (
        LAST_LINE,
        f"{LAST_LINE}\n    def action_name(self, _, a):\n        return str(a // 18)\n",
        "'0' cannot be read back",
    ),
}


@pytest.mark.parametrize(
    "fault", [pytest.param(n, marks=[pytest.mark.slow] * (i > 0)) for i, n in enumerate(FAULTS)]
)
def test_a_fault_is_explained_with_the_board_and_the_moves(fault, tmp_path):
    old, new, explanation = FAULTS[fault]
    with pytest.raises(Fault, match=explanation) as caught:
        Checker(game_in_file(planted(tmp_path, old, new))()).run()
    assert "a b c d e f\n" in str(caught.value) and "Moves so far: " in str(caught.value)


def test_a_typing_error_is_shown_with_its_line(tmp_path):
    path = planted(tmp_path, "state[PASSES] += 1", "state.append(1)")
    with pytest.raises(Fault, match=r"(?s)cannot compile `play`.*append.*reversi\.py\", line \d+"):
        Checker(game_in_file(path)()).run()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "explanation"),
    [
        ("planes[1])", "planes[2])", "`observe` reads or writes outside an array"),
        (
            "state[PASSES] += 1",
            "while state[PASSES] < 9:\n            flips(state, 0, 0, 1)",
            "does not return",
        ),
        ("class Reversi(Game):", "class Reversi(Game)", "SyntaxError"),
    ],
)
def test_the_command_outlives_a_stray_index_a_hang_and_a_typo(
    old, new, explanation, workdir, capsys, monkeypatch
):
    monkeypatch.setattr(check, "MOVE_SECONDS", 5)
    with pytest.raises(SystemExit, match="2"):
        main(["check-game", str(planted(workdir, old, new))])
    said = capsys.readouterr().err
    assert explanation in said and ("Moves so far" in said) == ("Syntax" not in explanation)
