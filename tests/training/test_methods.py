"""The examples of docs/new-method.md."""

import signal

import pytest
import torch

import multigame
from multigame import UserError
from multigame.cli.main import main
from multigame.training.gradients import Gradients
from tests.pages import blocks, commands, save
from tests.runs import QUICK, changed, quick_train, tensors
from tests.training.test_resume import on_call

IDEAS = blocks("new-method.md", "python")[0]
(COMMAND,) = commands(blocks("new-method.md", "sh")[0])
OWN = COMMAND[1:]


@pytest.fixture
def ideas(workdir):
    return save(workdir / "methods/ideas.py", IDEAS)


def test_a_run_with_all_three_resumes_exactly_and_then_asks_for_its_code(
    ideas, workdir, monkeypatch
):
    whole = quick_train("whole", *OWN)
    assert "trunk.shared.0.residual.gate.weight" in changed(whole.snapshots()[0], whole.weights)
    extras = torch.load(whole.checkpoint, weights_only=True)["extras"]
    assert extras["weighting"]["log_variances"].all()
    last = whole.metrics()[-1]
    assert last["largest_trunk_norm"] == pytest.approx(extras["ideas.Growth"]["largest"])
    assert last["backend"] == "int8"

    on_call(monkeypatch, Gradients, "__call__", 9, lambda: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit):
        quick_train("stopped", *OWN)
    (workdir / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    for opening in (multigame.resume, multigame.load):
        with pytest.raises(UserError, match=r"ideas\.Squeeze is missing.*methods/ideas\.py"):
            opening(workdir / "stopped")
    monkeypatch.setenv("MULTIGAME_PATH", str(workdir))
    (resumed,) = multigame.resume(workdir / "stopped")
    assert tensors(resumed.weights) == tensors(workdir / whole.weights)


def test_a_weighting_decides_what_is_learnt(ideas):
    body = "return 0 * sum(losses.values()) + losses.get('komi5', 0)"
    ideas.write_text(f"{IDEAS}def only_komi(losses, shared): {body}")
    settings = ["tasks=[tictactoe,komi5]", "optim.weight_decay=0"]
    for name, heads in [("only_komi", {"komi"}), ("equal_pull", {"komi", "mnk"})]:
        run = quick_train(name, *settings, f"optim.weighting=ideas.{name}")
        moved = changed(run.snapshots()[0], run.weights)
        assert {each.split(".")[1] for each in moved if each.startswith("heads.")} == heads


def test_a_block_that_int8_cannot_translate_runs_in_torch(ideas):
    ideas.write_text(IDEAS.replace("torch.sigmoid", "torch.erf"))
    assert (
        "float"
        in quick_train("run", "tasks=tictactoe", "model.block=ideas.Squeeze").metrics()[-1][
            "backend"
        ]
    )


@pytest.mark.parametrize(
    ("override", "named"),
    [
        ("model.block=ideas.Squeez", "does not define Squeez, only: Squeeze, "),
        ("model.block=ideas.Growth", "subclass of torch.nn.Module"),
        ("model.block=ideas.Normed", "running statistics"),
        ("optim.weighting=ideas.torch", "does not define torch"),
        ("optim.weighting=os.system", "is missing"),
        ("trainer.callbacks=[ideas.Squeeze]", "Callback"),
    ],
)
def test_only_the_users_own_definitions_of_the_right_kind_are_taken(
    ideas, workdir, override, named
):
    normed = "class Normed(nn.BatchNorm2d):\n def __init__(self, c, _): super().__init__(c)"
    ideas.write_text(IDEAS + normed)
    with pytest.raises(UserError, match=named):
        quick_train("run", "tasks=tictactoe", override)
    assert not (workdir / "run").exists()


@pytest.mark.slow
def test_such_a_run_trains_on_two_ranks_transfers_and_reports(ideas):
    main([*COMMAND, *QUICK, "trainer.accelerator=cpu", "trainer.devices=2", "hydra.run.dir=run"])
    tuned = quick_train("tuned", "source=run", "tasks=hex7", "transfer=frozen")
    assert not changed("run/model.safetensors", tuned.weights)
    assert multigame.report(tuned, games=2, simulations=0).page.exists()
