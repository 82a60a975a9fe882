import itertools
import shutil
import signal

import pytest
import torch

import multigame
from multigame import UserError
from multigame.selfplay.crew import Crew
from multigame.training.folder import RunFolder
from multigame.training.gradients import Gradients
from tests.runs import changed, quick_train, tensors

SETTINGS = ["tasks=[go5,tictactoe]", "tasks.go5.rules.komi_range=[0,10]", "optim.batch_size=32"]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return quick_train(tmp_path_factory.mktemp("unbroken"), *SETTINGS)


def on_call(monkeypatch, owner, method, number, action):
    calls, original = itertools.count(1), getattr(owner, method)

    def wrapper(*arguments):
        if next(calls) == number:
            action()
        return original(*arguments)

    monkeypatch.setattr(owner, method, wrapper)


def counts(run):
    keys = ("round", "positions", "train_steps", "go5/games", "go5/policy_entropy")
    return [[row[key] for key in keys] for row in run.metrics()]


def test_the_same_seed_gives_the_same_weights_and_another_does_not(unbroken, tmp_path):
    assert tensors(quick_train(tmp_path / "a", *SETTINGS).weights) == tensors(unbroken.weights)
    other = quick_train(tmp_path / "b", *SETTINGS, "seed=1")
    same = tensors(unbroken.weights).keys() - changed(other.weights, unbroken.weights)
    assert same == {"heads.mnk.pass_move.bias"}  # It starts at zero, and m,n,k has no pass.


@pytest.mark.parametrize(
    ("owner", "method", "call", "stop"),
    [
        (Crew, "play", 1, signal.SIGINT),
        (Crew, "play", 7, signal.SIGTERM),
        (Gradients, "__call__", 30, signal.SIGTERM),
        (Gradients, "__call__", 32, signal.SIGINT),
    ],
)
def test_a_run_stopped_and_resumed_equals_an_unbroken_one(
    unbroken, tmp_path, monkeypatch, owner, method, call, stop
):
    on_call(monkeypatch, owner, method, call, lambda: signal.raise_signal(stop))
    with pytest.raises(SystemExit, match=str(128 + stop)):
        quick_train(tmp_path / "stopped", *SETTINGS)
    assert changed(tmp_path / "stopped/model.safetensors", unbroken.weights)

    (run,) = multigame.resume(shutil.move(tmp_path / "stopped", tmp_path / "moved"))
    assert tensors(run.weights) == tensors(unbroken.weights)
    assert counts(run) == counts(unbroken)


@pytest.mark.parametrize("checkpoint_minutes", [0, 60])
def test_a_crash_loses_nothing_but_time(unbroken, tmp_path, monkeypatch, checkpoint_minutes):
    on_call(monkeypatch, Crew, "play", 9, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        quick_train(tmp_path, *SETTINGS, f"trainer.checkpoint_minutes={checkpoint_minutes}")
    with (tmp_path / "metrics.jsonl").open("a") as file:
        file.write('{"positions": 12')
    (run,) = multigame.resume(tmp_path)
    assert tensors(run.weights) == tensors(unbroken.weights)
    assert counts(run) == counts(unbroken)
    assert [each.name for each in run.snapshots()] == [each.name for each in unbroken.snapshots()]


def test_a_fine_tune_resumes_through_a_thaw_without_its_source(source, tmp_path, monkeypatch):
    copy = shutil.copy(source.weights, tmp_path / "source.safetensors")
    settings = ["tasks=hex7", f"source={copy}", "transfer=probe_then_full"]
    whole = quick_train(tmp_path / "whole", *settings)
    on_call(monkeypatch, Crew, "play", 4, lambda: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit):
        quick_train(tmp_path / "stopped", *settings)
    copy.unlink()
    assert tensors(multigame.resume(tmp_path / "stopped")[0].weights) == tensors(whole.weights)


def test_a_finished_run_stays_as_it_is_unless_its_budget_grows(unbroken, tmp_path):
    run = RunFolder(shutil.copytree(unbroken.path, tmp_path / "copy", symlinks=True))
    multigame.resume(run)
    assert tensors(run.weights) == tensors(unbroken.weights)
    assert run.metrics() == unbroken.metrics()

    multigame.resume(run, "trainer.threads=3", budget={"positions": 3000})
    assert run.metrics()[-1]["positions"] == run.config().budget.positions == 3000
    assert torch.load(run.checkpoint, weights_only=True)["progress"]["positions"] == 3000


def test_nothing_overwrites_a_run(unbroken, tmp_path):
    run = RunFolder(shutil.copytree(unbroken.path, tmp_path / "copy", symlinks=True))
    with pytest.raises(UserError, match="already holds"):
        quick_train(run, "tasks=hex7")
    with pytest.raises(UserError, match=r"cannot change 'model\.blocks'"):
        multigame.resume(run, "model.blocks=9")
    with run.locked(), pytest.raises(UserError, match="Another process"):
        multigame.resume(run)
    run.checkpoint.write_bytes(run.checkpoint.read_bytes()[:5000])
    with pytest.raises(UserError, match="truncated"):
        multigame.resume(run, "budget.positions=9000")
    run.checkpoint.unlink()
    with pytest.raises(UserError, match=r"checkpoint\.ckpt"):
        multigame.resume(run)
    assert tensors(run.weights) == tensors(unbroken.weights)
    assert (run.config(), run.metrics()) == (unbroken.config(), unbroken.metrics())
