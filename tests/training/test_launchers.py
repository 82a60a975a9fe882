import multiprocessing
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
import yaml

from multigame.config.compose import compose
from multigame.config.schema import Config
from multigame.model.threads import usable_cores
from multigame.training.folder import RunFolder
from multigame.training.plan import make_plan
from multigame.training.sweeps import launch_all
from multigame.training.workers import Workers
from tests.runs import QUICK, command, wandb_records
from tests.studies.small import EXPERIMENT

SWEEP = [
    "train",
    "-m",
    *QUICK,
    "tasks=tictactoe",
    "trainer.accelerator=cpu",
    "hydra.sweep.dir=sweep",
]


def succeed(*arguments):
    finished = command(*arguments)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_jobs_side_by_side_divide_the_cores_and_are_grouped_by_arm(launcher, workdir):
    succeed(*SWEEP, f"hydra/launcher={launcher}", "optim.lr=0.001,0.002")
    for job, arm in enumerate(["optim.lr=0.001", "optim.lr=0.002"]):
        run = RunFolder(workdir / f"sweep/{job}")
        assert run.is_finished() and run.config().trainer.threads == max(1, usable_cores() // 2)
        (log,) = run.path.rglob("*.wandb")
        (started,) = (each.run for each in wandb_records(log) if each.HasField("run"))
        assert (started.run_group, started.job_type) == ("sweep", arm)


@pytest.mark.slow
def test_a_joblib_job_can_have_ranks_of_its_own(workdir):
    succeed(*SWEEP, "hydra/launcher=joblib", "trainer.devices=2", "seed=0,1")
    assert all(RunFolder(workdir / f"sweep/{job}").is_finished() for job in range(2))


@pytest.mark.slow
@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_a_study_runs_under_a_launcher(launcher, workdir):
    (workdir / "experiments").mkdir()
    (workdir / "experiments/small.yaml").write_text(EXPERIMENT)
    assert "report.html" in succeed("train", "experiment=small", f"hydra/launcher={launcher}")
    assert RunFolder(workdir / "runs/small/arms/frozen/four/seed0").is_finished()


@pytest.mark.slow
def test_a_sweep_of_one_joblib_job_leaves_the_machine_free_for_the_next(workdir):
    twice = (
        "import sys; from multigame.cli.main import main\n"
        "for name, seeds in [('one', '0'), ('two', '0,1,2')]:\n"
        "    main([*sys.argv[1:], f'seed={seeds}', f'hydra.sweep.dir={name}'])"
    )
    subprocess.run(
        [sys.executable, "-c", twice, *SWEEP, "hydra/launcher=joblib"], check=True, timeout=200
    )
    assert len(list(workdir.glob("*/*/checkpoint.ckpt"))) == 4


@pytest.mark.slow
def test_a_worker_that_has_grown_is_replaced_quietly_and_no_job_is_lost(workdir, recwarn):
    def grow(job):
        vars(sys).setdefault("ballast", []).append(b"x" * 350_000_000)
        time.sleep(1.1)  # joblib looks at a worker's size at most once a second.
        return job.config.seed, os.getpid()

    launcher = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "hydra.launcher.batch_size=1"]
    jobs = compose(["tasks=go5", "trainer.accelerator=cpu", "seed=range(6)"], multirun=True).jobs
    seeds, workers = zip(*launch_all(jobs, grow, launcher, workdir), strict=True)
    assert seeds == tuple(range(6)) and len(set(workers)) > 2
    assert not [each for each in recwarn if "worker" in str(each.message)]


def test_optuna_searches_for_the_strongest_job(workdir):
    search = ["hydra/sweeper=optuna", "hydra.sweeper.n_trials=3", "hydra.sweeper.sampler.seed=0"]
    space = ["optim.lr=tag(log,interval(0.00001,0.01))", "eval.games=20", "eval.simulations=0"]
    succeed(*SWEEP, *search, *space)
    runs = [RunFolder(workdir / f"sweep/{job}") for job in range(3)]
    strengths = {run.config().optim.lr: run.metrics()[-1]["strength"] for run in runs}
    best = yaml.safe_load((workdir / "sweep/optimization_results.yaml").read_text())
    assert best["best_value"] == max(strengths.values()) > min(strengths.values())
    assert strengths[best["best_params"]["optim.lr"]] == best["best_value"]


def claim_and_hold(workers, together):
    workers.claim(Config())
    together.wait(60)
    return os.environ["CUDA_VISIBLE_DEVICES"]


def test_jobs_side_by_side_get_cards_of_their_own(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 5)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,4,5,6,7")
    overrides = ["tasks=go5", "trainer.accelerator=cuda", "trainer.devices=2", "seed=range(9)"]
    request = compose([*overrides, "hydra/launcher=joblib"], multirun=True)
    workers = Workers.of(request.hydra, request.jobs, 9)
    spawn = multiprocessing.get_context("spawn")
    assert workers.at_once == 2
    with spawn.Manager() as manager, spawn.Pool(2) as pool:
        cards = pool.starmap(claim_and_hold, [(workers, manager.Barrier(2))] * 2, chunksize=1)
    assert sorted(cards) == ["3,4", "5,6"]


def test_the_wandb_sweep_file_drives_valid_overrides():
    sweep = yaml.safe_load((Path(__file__).parents[2] / "docs/wandb-sweep.yaml").read_text())
    _, program, subcommand, *fixed, swept = sweep["command"]
    assert (program, subcommand, swept) == ("multigame", "train", "${args_no_hyphens}")
    chosen = [f"{k}={v.get('max') or v['values'][-1]}" for k, v in sweep["parameters"].items()]
    config = make_plan(compose([*fixed, *chosen]).jobs[0].config).config
    assert (config.optim.lr, config.search.simulations) == (0.03, 32)
