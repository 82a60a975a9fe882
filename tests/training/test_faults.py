"""Real processes that are signalled, killed and starved. `tests/soak.py` does it at length."""

import os
import resource
import signal
import socket
import sys
import threading
from contextlib import ExitStack

import pytest
import torch

import multigame
from multigame import UserError
from multigame.selfplay.actor import Actor
from multigame.training import recorder, tracking
from multigame.training.folder import RunFolder
from multigame.training.optimiser import MuonAdamW
from tests.runs import QUICK, command, quick_train, tensors, wandb_records
from tests.training import processes
from tests.training.processes import orphans, started, wait_for_rounds
from tests.training.test_resume import on_call

ENDLESS = [*QUICK, "tasks=go5", "trainer.accelerator=cpu", "budget.positions=1e7"]


def saved_positions(folder):
    return torch.load(RunFolder(folder).checkpoint, weights_only=True)["progress"]["positions"]


@pytest.mark.slow
def test_a_signal_to_one_rank_saves_and_stops_both(workdir):
    with started("train", *ENDLESS, "trainer.devices=2", "hydra.run.dir=run") as process:
        wait_for_rounds(process, workdir / "run")
        with pytest.raises(UserError, match="Another process"):
            multigame.resume("run")
        processes.ranks(process)[1].terminate()
        assert "multigame resume run\n" in process.communicate(timeout=120)[1]
        assert process.returncode == 143 and not orphans(process)
    assert saved_positions(workdir / "run") >= RunFolder(workdir / "run").metrics()[-1]["positions"]


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["rank", "launcher"])
def test_no_rank_outlives_a_killed_process(victim, workdir):
    with started("train", *ENDLESS, "trainer.devices=2", "hydra.run.dir=run") as process:
        wait_for_rounds(process, workdir / "run")
        (processes.ranks(process)[1] if victim == "rank" else process).kill()
        said = process.communicate(timeout=120)[1]
        assert process.returncode != 0 and not orphans(process)
    assert ("Rank 1 was killed by SIGKILL" in said) == (victim == "rank")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("launcher", "how"),
    [("joblib", "ctrl-c"), ("joblib", "sigterm"), ("submitit_local", "sigterm")],
)
def test_a_signal_saves_every_running_job_of_a_sweep_and_starts_no_more(launcher, how, workdir):
    sweep = ["-m", "seed=0,1,2", f"hydra/launcher={launcher}", "hydra.sweep.dir=sweep"]
    two_cores = {"preexec_fn": lambda: os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])}
    with started("train", *ENDLESS, *sweep, **two_cores) as process:
        processes.wait_until(process, lambda: len(list(workdir.glob("sweep/*/config.yaml"))) == 2)
        running = [path.parent for path in workdir.glob("sweep/*/config.yaml")]
        wait_for_rounds(process, *running)
        processes.press_ctrl_c(process) if how == "ctrl-c" else process.terminate()
        assert "multigame resume sweep\n" in process.communicate(timeout=120)[1]
        assert process.returncode == {"ctrl-c": 130, "sigterm": 143}[how] and not orphans(process)
    assert (
        all(map(saved_positions, running)) and len(list(workdir.glob("sweep/*/config.yaml"))) == 2
    )


@pytest.mark.slow
def test_a_job_that_submitit_requeues_goes_on_as_the_same_wandb_run(workdir):
    sweep = ["-m", "hydra/launcher=submitit_local", "hydra.sweep.dir=sweep"]
    with started("train", *ENDLESS, "budget.positions=40000", *sweep) as process:
        wait_for_rounds(process, workdir / "sweep/0")
        before = RunFolder(workdir / "sweep/0").metrics()
        (job,) = (p for p in process.children(True) if "submitit.core._submit" in p.cmdline())
        job.send_signal(signal.SIGUSR2)
        said = process.communicate(timeout=300)[1]
        assert process.returncode == 0, said
    run = RunFolder(workdir / "sweep/0")
    assert run.is_finished() and run.metrics()[: len(before)] == before
    logs = sorted(run.path.rglob("*.wandb"))
    assert len(logs) == 2 and logs[0].name == logs[1].name
    exits = [r.exit.exit_code for log in logs for r in wandb_records(log) if r.HasField("exit")]
    assert exits == [143, 0]


@pytest.mark.slow
def test_two_torchrun_agents_with_no_folder_in_common_train_and_resume_one_model(source, workdir):
    def on_both(*arguments):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        torchrun = [sys.executable, "-m", "torch.distributed.run", "--nnodes=2"]
        torchrun += ["--master-addr=127.0.0.1", f"--master-port={port}", "--local-addr=127.0.0.1"]
        with ExitStack() as stack:
            agents = []
            for node in "01":
                line = [*torchrun, f"--node-rank={node}", "-m", "multigame"]
                options = {"cwd": workdir / node, "env": os.environ | processes.LOOPBACK}
                agents.append(stack.enter_context(started(*arguments, command=line, **options)))
            for agent in agents:
                said = agent.communicate(timeout=300)[1]
                assert agent.returncode == 0, said

    for node in "01":
        (workdir / node).mkdir()
    (workdir / "0/start.safetensors").write_bytes(source.weights.read_bytes())
    settings = [*QUICK, "trainer.accelerator=cpu", "tasks=hex7", "transfer=partial"]
    settings.append("trainer.threads=1")
    on_both("finetune", "source=start.safetensors", *settings, "hydra.run.dir=run")
    on_one_machine = multigame.finetune(source, settings, "trainer.devices=2", out="here")
    assert tensors(workdir / "0/run/model.safetensors") == tensors(on_one_machine.weights)

    multigame.resume("0/run", "budget.positions=3000")
    on_both("resume", "run", "budget.positions=4000")
    assert 4000 <= saved_positions(workdir / "0/run") < 4100 and not list((workdir / "1").iterdir())


@pytest.mark.slow
def test_ranks_with_no_game_of_a_task_do_not_hang(tmp_path):
    scale = ["selfplay.games=1", "selfplay.positions_per_round=8", "budget.positions=100"]
    run = quick_train(tmp_path, "tasks=[tictactoe,go19]", "trainer.devices=2", *scale)
    assert run.is_finished() and "go19/loss" not in run.metrics()[-1]


def test_an_actor_that_dies_ends_the_run_with_its_cause(tmp_path, monkeypatch):
    on_call(monkeypatch, Actor, "_move", 30, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        quick_train(tmp_path, *ENDLESS)


def test_a_signal_does_not_wait_for_a_long_search(tmp_path, monkeypatch):
    on_call(monkeypatch, Actor, "_move", 2, lambda: os.kill(os.getpid(), signal.SIGTERM))
    searched = []
    monkeypatch.setattr(
        Actor, "_finish", lambda *a, real=Actor._finish: searched.append(1) or real(*a)
    )
    with pytest.raises(SystemExit, match="143"):
        quick_train(tmp_path, "tasks=go9", "search.simulations=5000", "selfplay.games=2")
    assert saved_positions(tmp_path) == 0 and len(searched) == 1  # The one that compiles kernels.


def test_weights_that_the_last_step_of_a_round_spoils_are_never_saved(tmp_path, monkeypatch):
    def step_and_spoil(self, closure, step=MuonAdamW.step):
        step(self, closure)
        self._tensors[0].data.fill_(torch.inf)

    monkeypatch.setattr(MuonAdamW, "step", step_and_spoil)
    with pytest.raises(UserError, match="on tictactoe, the weights are not finite"):
        quick_train(tmp_path, "tasks=tictactoe", "trainer.checkpoint_minutes=0", "optim.reuse=0.01")
    assert all(each.isfinite().all() for each in multigame.load(tmp_path).network.parameters())


def test_a_full_disk_leaves_the_last_checkpoint_whole(tmp_path):
    run = quick_train(tmp_path, "tasks=go5")
    before = run.checkpoint.read_bytes()

    def no_larger_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before), len(before)))

    finished = command("resume", run, "budget.positions=6000", preexec_fn=no_larger_files)
    assert finished.returncode == 2 and "Traceback" not in finished.stderr
    assert "Cannot write" in finished.stderr and "checkpoint.ckpt" in finished.stderr
    assert run.checkpoint.read_bytes() == before and not list(tmp_path.glob(".*partial"))
    assert multigame.resume(run)[0].is_finished()


@pytest.mark.parametrize("fault", ["raises", "hangs"])
def test_wandb_cannot_stop_or_stall_a_run(fault, tmp_path, monkeypatch, capsys):
    def log(*_):
        threading.Event().wait() if fault == "hangs" else 1 / 0

    monkeypatch.setenv("WANDB_MODE", "disabled")
    monkeypatch.setattr(
        tracking, "start_run", lambda *_: type("Run", (), {"disabled": 1, "log": log})()
    )
    monkeypatch.setattr(tracking, "INIT_TIMEOUT_SECONDS", 0)
    monkeypatch.setattr(tracking, "FINISH_TIMEOUT_SECONDS", 0.5)
    monkeypatch.setattr(tracking, "_end_service", lambda: None)
    assert quick_train(tmp_path, "tasks=tictactoe").is_finished()
    assert {"raises": "W&B has failed", "hangs": "did not finish"}[fault] in capsys.readouterr().err


def test_rows_thin_out_and_still_account_for_every_round_and_game(tmp_path, monkeypatch):
    settings = ["tasks=tictactoe", "selfplay.games=8", "selfplay.positions_per_round=32"]
    every = quick_train(tmp_path / "every", *settings).metrics()
    monkeypatch.setattr(recorder, "ROWS_PER_THINNING", 10)
    thinned = quick_train(tmp_path / "thinned", *settings).metrics()
    assert len(thinned) < len(every) / 2 and thinned[-1]["round"] == every[-1]["round"]
    for key in ("rounds", "tictactoe/games"):
        assert sum(row[key] for row in thinned) == sum(row[key] for row in every)
