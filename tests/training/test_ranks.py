import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import multigame
from multigame.training.folder import RunFolder
from tests.helpers import USER_FOLDER
from tests.runs import COMMAND, QUICK, changed, command, tensors, wandb_records, wandb_values

TWO_RANKS = [*QUICK, "trainer.accelerator=cpu", "trainer.devices=2"]


def test_a_thaw_under_two_ranks_changes_the_trunk_and_leaves_the_ranks_identical(source, workdir):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    overrides = [*TWO_RANKS, f"source={source}", "tasks=hex7", "transfer=probe_then_full"]
    script = Path(__file__).with_name("rank_script.py")
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    subprocess.run(
        [*torchrun, *loopback, script, *overrides], env=environment, check=True, timeout=400
    )

    run, (first, second) = RunFolder(workdir / "run"), (torch.load(f"rank{i}.pt") for i in (0, 1))
    assert {row["stage"] for row in run.metrics()} == {0, 1}
    assert not changed(source.weights, run.snapshots()[1])
    trunk = {name for name in tensors(source.weights) if name.startswith("trunk.")}
    assert trunk <= changed(source.weights, run.weights)
    for name, tensor in load_file(run.weights).items():
        assert torch.equal(first["weights"][name], tensor)
        assert torch.equal(second["weights"][name], tensor)
    assert first["pools"] == second["pools"] and first["batch"] != second["batch"]
    assert first["games"] and second["games"] and not set(first["games"]) & set(second["games"])


def test_two_jobs_on_two_ranks_give_two_run_folders_and_two_wandb_runs(workdir):
    sweep = ["-m", "tasks=[tictactoe,go5]", "seed=3,4", "eval.games=2", "hydra.sweep.dir=sweep"]
    tags = ["wandb.project=trial", "wandb.group=pair", "wandb.tags=[a,b]"]
    finished = command("train", *TWO_RANKS, *sweep, *tags)
    assert finished.returncode == 0, finished.stderr
    assert "Warning" not in finished.stderr
    assert [each.name for each in workdir.iterdir()] == ["sweep"]
    assert sorted(each.parent.name for each in workdir.rglob("config.yaml")) == ["0", "1"]
    logs = sorted(workdir.rglob("*.wandb"))
    assert len(logs) == len({each.name for each in logs}) == 2

    for seed, log in zip((3, 4), logs, strict=True):
        run, records = RunFolder(log.parents[2]), list(wandb_records(log))
        (started,) = (each.run for each in records if each.HasField("run"))
        assert (started.project, started.run_group, started.tags) == ("trial", "pair", ["a", "b"])
        config = wandb_values(started.config.update)
        assert config["seed"] == run.config().seed == seed
        assert config["tasks"]["go5"]["rules"]["komi"] == 7.5
        assert config["versions"]["torch"] == torch.__version__

        rows = [wandb_values(each.history.item) for each in records if each.HasField("history")]
        assert [{k: v for k, v in row.items() if k[0] != "_"} for row in rows] == run.metrics()
        figures = ["policy_loss", "value_loss", "game_length", "black_wins", "white_wins", "draws"]
        figures += ["policy_entropy", "simulations_per_second", "strength"]
        logged = set().union(*rows)
        assert {f"{task}/{each}" for task in ("tictactoe", "go5") for each in figures} <= logged

        (model,) = (each.artifact for each in records if each.artifact.type == "model")
        files = {each.path: Path(each.local_path) for each in model.manifest.contents}
        assert tensors(files["model.safetensors"]) == tensors(run.weights)
        assert [each.exit.exit_code for each in records if each.HasField("exit")] == [0]


@pytest.mark.slow
def test_sigterm_stops_a_sweep_on_two_ranks_and_resume_finishes_it(workdir):
    settings = [*TWO_RANKS, "tasks=go5", "budget.positions=20000"]
    sweep = [*COMMAND, "train", "-m", *settings, "seed=0,1", "hydra.sweep.dir=sweep"]
    first = RunFolder(workdir / "sweep/0")
    with subprocess.Popen(sweep, stderr=subprocess.PIPE, text=True) as process:
        while len(first.metrics()) < 2:
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
        assert "multigame resume sweep\n" in process.communicate(timeout=60)[1]
    assert process.returncode == 143 and not (workdir / "sweep/1").exists()
    assert first.checkpoint.exists() and first.metrics()[-1]["positions"] < 20000

    resumed = multigame.resume("sweep")
    assert [run.is_finished() for run in resumed] == [True, True]
    unbroken = multigame.train(settings, out="unbroken")
    assert tensors(first.weights) == tensors(unbroken.weights)


@pytest.mark.slow
def test_a_users_game_trains_on_two_ranks_and_resumes_on_one(tmp_path, monkeypatch):
    monkeypatch.chdir(USER_FOLDER)
    run = multigame.train(TWO_RANKS, "tasks=relay", "budget.positions=10000", out=tmp_path)
    multigame.resume(run, "trainer.devices=1", "budget.positions=20000")
    assert multigame.match(run, "random", "relay", games=200, simulations=0).interval[0] > 0.5
