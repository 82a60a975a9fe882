import pytest

import multigame
from multigame.config.compose import compose
from multigame.config.files import experiment_files, read_yaml
from multigame.model.network import Network
from multigame.studies.design import design
from multigame.training.plan import make_plan
from tests.pages import save


def jobs_of(name, *overrides):
    request = compose([f"experiment={name}", *overrides])
    return design(request.study, request.jobs[0]).jobs


def test_each_seed_has_a_source_of_its_own_and_the_panel_has_separate_seeds():
    jobs = jobs_of("go_to_komi", "study.seeds=3", "seed=10")
    for seed in (10, 11, 12):
        source = jobs[jobs[f"arms/full/komi7/seed{seed}"].source_job].config
        assert (list(source.tasks), source.seed) == (["go7"], seed)
    panel = [job.config for job in jobs.values() if job.role == "panel"]
    assert len({each.seed for each in panel} - {10, 11, 12}) == 2
    assert max(jobs.values(), key=lambda job: job.config.budget.positions).role == "panel"


def test_budgets_are_equal_where_they_are_compared():
    def budgets(name, role):
        jobs = jobs_of(name, "budget.positions=1000").values()
        return {job.arm: job.config.budget.positions for job in jobs if job.role == role}

    assert budgets("new_game", "source") == {"joint": 4000, "go": 4000}
    assert budgets("joint_vs_single", "arm") == {"single": 1000, "joint": 4000, "averaged": 4000}
    assert budgets("go_to_komi", "reference") == {"scratch 2×": 2000, "scratch 4×": 4000}
    assert set(budgets("go_to_komi", "arm").values()) == {1000}


def test_a_chain_starts_each_stage_from_the_same_arms_last():
    jobs = jobs_of("continual")
    assert jobs["arms/rehearse/komi7/seed1"].source_job == "arms/rehearse/go7/seed1"
    assert jobs["arms/rehearse/go7/seed1"].source_job == "arms/scratch/connect4/seed1"


def test_the_control_for_attention_has_as_many_weights():
    jobs = jobs_of("attention", "study.seeds=1")
    cards = (
        make_plan(jobs[f"arms/{arm}/komi7/seed0"].config).card
        for arm in ("attention", "convolution")
    )
    attention, convolution = (sum(t.numel() for t in Network(c).parameters()) for c in cards)
    assert convolution == pytest.approx(attention, rel=0.01)


@pytest.mark.parametrize(
    "name", [name for name, path in experiment_files().items() if "study" in read_yaml(path)]
)
def test_a_dry_run_checks_every_job_and_writes_nothing(name, workdir, capsys):
    multigame.train(f"experiment={name}", "study.seeds=1", "study.dry_run=true")
    output = capsys.readouterr().out
    assert all(job in output for job in jobs_of(name, "study.seeds=1")) and "core-minutes" in output
    assert not list(workdir.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("name", experiment_files())
def test_every_experiment_runs_at_a_tiny_budget(name, workdir, monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "disabled")
    tiny = ["model=tiny", "budget.positions=400", "search.simulations=2", "eval.games=0"]
    save(workdir / "sgf/a.sgf", "(;SZ[9]RE[B+R];B[aa];W[bb];B[cc])")
    study = compose([f"experiment={name}"]).study
    if study:
        tiny += ["study.seeds=1", "study.panel_budget=2", "study.source_budget=2"]
        tiny += ["study.rating.games=2", "study.rating.simulations=0", "study.reference_budgets=[]"]
    run = multigame.train(f"experiment={name}", "selfplay.positions_per_round=200", tiny)
    summary = multigame.report(run).summary
    reported = {arm.name for target in summary.targets for arm in target.arms if arm.finished}
    assert reported == ({study.baseline, *study.arms} if study else {"default"})
    assert not [notice for notice in summary.notices if "left out" in notice]
