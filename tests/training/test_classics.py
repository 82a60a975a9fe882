"""What the classic recipes add: records, the gate, and rollouts in a leaf's value."""

import signal

import numpy as np
import pytest
import torch

import multigame
from multigame import UserError
from multigame.config.schema import SearchConfig
from multigame.model.card import read_card
from multigame.rules import sgf
from multigame.rules.state import ONGOING
from multigame.search.search import Search
from multigame.selfplay.library import Library
from multigame.training.gradients import Gradients
from tests.helpers import position_after, task
from tests.pages import save
from tests.runs import changed, quick_train, tensors
from tests.training.test_resume import on_call


@pytest.fixture
def records(tmp_path):
    """Games in which White always answers with the opposite point, and wins."""
    rng, games = np.random.default_rng(0), []
    for _ in range(120):
        cells = [(cell, 24 - cell) for cell in rng.permutation([0, 2, 4, 6, 8, 10])[:4]]
        points = ["abcde"[c % 5] + "abcde"[c // 5] for pair in cells for c in pair]
        games.append("".join(f";{'BW'[n % 2]}[{point}]" for n, point in enumerate(points)))
    save(tmp_path / "sgf/deep/all.SGF", "".join(f"(;SZ[5]RE[W+R]{game})" for game in games))
    save(tmp_path / "sgf/large.sgf", "(;SZ[9];B[aa])")
    save(tmp_path / "sgf/broken.sgf", "(;SZ[5];B[aa];W[aa])")
    return tmp_path / "sgf"


def test_records_give_the_move_played_and_the_result_and_no_auxiliary_target(records):
    library = Library.read(records, task("go5"), 0.2)
    assert len(library.games) + len(library.held_out) == 120 and len(library.skipped) == 2
    trained, held_out = (
        {g.stretches[0].moves.tobytes() for g in s} for s in (library.games, library.held_out)
    )
    assert held_out and trained.isdisjoint(held_out)
    drawn = library.draw(16, np.random.default_rng(0)).examples
    assert (drawn["policy"].argmax(1).reshape(-1, 2).sum(1) == 24).all()
    assert drawn["outcome"].tolist() == [[0, 0, 1], [1, 0, 0]] * 8
    assert np.isnan(drawn["score"]).all()


def test_a_record_without_a_result_teaches_only_the_policy(tmp_path):
    save(tmp_path / "a.sgf", "(;SZ[5];B[aa];W[bb])")
    drawn = Library.read(tmp_path, task("go5"), 0).draw(2, np.random.default_rng(0)).examples
    assert not drawn["outcome"].any() and drawn["policy"].argmax(1).tolist() == [0, 6]


def test_a_supervised_start_reports_accuracy_then_plays_and_is_a_source(records, tmp_path, capsys):
    settings = ["tasks=go5", f"records.folder={records}", "records.share=0.9"]
    run = quick_train(tmp_path / "run", *settings, "budget.positions=16000")
    assert "2 skipped" in capsys.readouterr().err
    assert "broken.sgf, move 2" in (run.path / "skipped_go5.txt").read_text()
    rows = run.metrics()
    accuracies = [row["go5/move_accuracy"] for row in rows if "go5/move_accuracy" in row]
    assert accuracies[-1] > 0.3  # Chance is 1 in 22.
    assert rows[0]["go5/simulations_per_second"] == 0 < rows[-1]["go5/simulations_per_second"]
    tuned = quick_train(tmp_path / "tuned", f"source={run}", "tasks=komi5")
    assert 14400 <= read_card(tuned.weights).lineage[0].record_positions < 16000


def test_a_folder_with_no_game_for_the_task_is_refused_with_causes(records, tmp_path):
    with pytest.raises(UserError, match=r"(?s)no \.sgf file with a game for go7.*5×5 board"):
        quick_train(tmp_path / "run", "tasks=go7", f"records.folder={records}")
    assert not (tmp_path / "run").exists()


def test_self_play_saves_a_sample_of_whole_games(source):
    paths = sorted(source.path.glob("records/*_go5.sgf"))
    assert paths and list(source.path.glob("records/*_connect4.json"))
    assert sgf.main_line(*sgf.game_trees(paths[-1])[0]).outcome != ONGOING


GATED = ["tasks=hex7", "selfplay.gate_rounds=2", "selfplay.gate_games=20"]


def test_weights_that_fail_the_gate_never_reach_self_play(tmp_path):
    run = quick_train(tmp_path, *GATED, "selfplay.gate=1")
    scores = [row["gate_score"] for row in run.metrics() if "gate_score" in row]
    assert scores and max(scores) < 1 and changed(run.snapshots()[0], run.weights)
    champion = torch.load(run.checkpoint, weights_only=True)["extras"]["champion"]
    champion = {name: each.contiguous().numpy().tobytes() for name, each in champion.items()}
    assert champion == tensors(run.snapshots()[0])


def test_a_gated_run_promotes_and_resumes_exactly(tmp_path, monkeypatch):
    whole = quick_train(tmp_path / "whole", *GATED, "selfplay.gate=0.5")
    assert changed(whole.weights, quick_train(tmp_path / "shut", *GATED, "selfplay.gate=1").weights)
    on_call(monkeypatch, Gradients, "__call__", 20, lambda: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit):
        quick_train(tmp_path / "stopped", *GATED, "selfplay.gate=0.5")
    assert tensors(multigame.resume(tmp_path / "stopped")[0].weights) == tensors(whole.weights)


def test_a_leafs_value_mixes_the_network_and_a_playout():
    def hopeful(planes, scalars):
        return np.zeros((len(planes), 10)), np.full(len(planes), 0.2)

    game = task("tictactoe")
    must_win = position_after(game.game, "a1 b1 a2 b2 c2 c1 b3 c3")
    search = Search(game, SearchConfig(simulations=0, rollout_share=0.25), 1).use(hopeful)
    assert search(must_win, np.zeros(1, np.uint64)).values[0] == pytest.approx(0.75 * 0.2 + 0.25)
