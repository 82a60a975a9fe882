import json
import shutil
import signal
from contextlib import chdir
from pathlib import Path

import pytest

import multigame
from multigame import UserError
from multigame.selfplay.crew import Crew
from multigame.training import runs
from multigame.training.folder import RunFolder
from tests.runs import changed, tensors, wandb_records
from tests.studies.small import small_study
from tests.training.test_resume import on_call

FULL = "+study.arms.full={source:noughts}"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("study")):
        return small_study().resolve()


@pytest.fixture
def copy(finished, workdir):
    return Path(shutil.copytree(finished, "runs/small", symlinks=True))


@pytest.fixture
def started(monkeypatch):
    """The jobs that are started or resumed."""
    names, original = [], runs.start_or_resume
    monkeypatch.setattr(
        runs, "start_or_resume", lambda job: names.append(job.folder) or original(job)
    )
    return names


def summary_of(study):
    return json.loads((study / "report/summary.json").read_text())


def weights_of(study):
    return {p.relative_to(study): tensors(p) for p in study.rglob("model.safetensors")}


def test_a_study_runs_its_jobs_and_ends_with_a_report(finished):
    assert len(weights_of(finished)) == 6
    source, tuned = (finished / each / "seed0" for each in ("sources/noughts", "arms/frozen/four"))
    assert not [
        n
        for n in changed(source / "model.safetensors", tuned / "model.safetensors")
        if "trunk" in n
    ]

    summary = summary_of(finished)
    (target,) = summary["targets"]
    scratch, frozen = (arm["seeds"][0] for arm in target["arms"])
    assert scratch["train_steps"] == frozen["train_steps"]
    assert scratch["curve"][-1]["positions"] == frozen["curve"][-1]["positions"]
    assert frozen["pretraining"]["positions"] >= 800 and scratch["pretraining"]["positions"] == 0
    assert frozen["blocks"]["drift"] == [0, 0]
    assert frozen["forgetting"]["tictactoe"][0] == 0.5
    assert [level["multiple"] for level in target["levels"]] == [1, 2]
    assert target["panel"]["independent"]
    assert "no clear difference" in summary["finding"] and "3 seeds" in summary["finding"]
    assert any("already trained on the target game" in notice for notice in summary["notices"])


def test_wandb_groups_jobs_by_study_and_arm_links_sources_and_gets_the_figures(finished):
    def records(folder):
        (log,) = (finished / folder).rglob("*.wandb")
        return list(wandb_records(log))

    source, tuned, report = map(records, ("sources/noughts", "arms/frozen", "report"))
    groups = [(r.run.run_group, r.run.job_type) for r in tuned + report if r.HasField("run")]
    assert groups == [("small", "frozen"), ("small", "report")]
    (logged,) = (each.artifact for each in source if each.artifact.type == "model")
    (used,) = (each.artifact for each in tuned if each.artifact.use_after_commit)
    assert (used.name, used.digest) == (logged.name, logged.digest)
    assert list((finished / "report").glob("wandb/*/files/media/images/target1-curves*.png"))


def test_run_again_it_repeats_no_job_and_no_game(copy, started):
    small_study()
    multigame.resume(copy)
    assert not started and multigame.report(copy).games_played == 0


def test_adding_an_arm_runs_only_that_arm_and_moves_no_other_number(finished, copy, started):
    (copy / "ratings/games.jsonl").unlink()
    small_study(FULL)
    assert started == [copy / "arms/full/four/seed0"]
    before, after = (summary_of(each)["targets"][0] for each in (finished, copy))
    assert [arm["name"] for arm in after["arms"]] == ["scratch", "frozen", "full"]
    assert after["arms"][:2] == before["arms"] and after["panel_elos"] == before["panel_elos"]


def test_a_changed_study_does_not_mix_with_the_old_one(copy):
    stored = (copy / "study.json").read_bytes()
    with pytest.raises(UserError, match=r"optim\.lr=[\d.]+, not 0\.01"):
        small_study("optim.lr=0.01")
    with pytest.raises(UserError, match=r"cannot change 'budget\.positions'"):
        multigame.resume(copy, "budget.positions=9")
    assert (copy / "study.json").read_bytes() == stored


def test_a_study_reuses_only_the_jobs_of_another_that_are_the_same(finished, workdir, started):
    other = small_study(f"study.reuse=['{finished}']", "study.source_budget=3")
    assert started == [other / "sources/noughts/seed0", other / "arms/frozen/four/seed0"]
    started.clear()
    third = small_study(f"study.reuse=['{finished}']", FULL, "hydra.run.dir=third")
    assert started == [third / "arms/full/four/seed0"]


def test_a_stopped_study_can_be_reported_on_and_resumes_to_the_same_end(
    finished, workdir, monkeypatch
):
    on_call(monkeypatch, Crew, "play", 42, lambda: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit, match="143"):
        small_study()
    study = Path(shutil.move("runs/small", "moved"))
    assert not RunFolder(study / "arms/scratch/four/seed0").is_finished()
    notices = " ".join(multigame.report(study).summary.notices)
    assert "Only 5 of the 6 jobs" in notices and "still in progress" in notices
    multigame.resume(study)
    assert weights_of(study) == weights_of(finished)


def test_a_failed_job_is_reported_and_stops_only_those_that_need_it(workdir):
    broken = (
        "+study.sources.broken={tasks:[tictactoe],overrides:['optim.lr=1e35','optim.reuse=30']}"
    )
    with pytest.raises(
        UserError, match=r"(?s)sources/broken/seed0: .*not finite.*Its source did not"
    ):
        small_study(broken, "+study.arms.doomed={source:broken}")
    (target,) = summary_of(Path("runs/small"))["targets"]
    assert [arm["name"] for arm in target["arms"]] == ["scratch", "frozen"]
    assert "Traceback" in Path("runs/small/sources/broken/seed0/log.txt").read_text()


def test_the_report_says_when_all_seeds_share_one_source(finished, workdir):
    model = f"study.sources.noughts.model='{finished}/sources/noughts/seed0'"
    study = small_study(
        model, "study.seeds=2", f"study.reuse=['{finished}']", "study.reference_budgets=[]"
    )
    assert not (study / "sources").exists()
    assert any(
        "frozen: all seeds share one source" in each for each in summary_of(study)["notices"]
    )


def test_a_chain_gives_a_table_of_stages_and_tasks(workdir):
    chain = ["study.targets=[]", "study.chain=[four,komi5]", "study.arms.frozen.source=null"]
    summary = summary_of(small_study(*chain, "study.reference_budgets=[]", "study.panel_budget=2"))
    ((first_on_first, first_on_second), (second_on_first, second_on_second)) = summary["chains"][0][
        "scores"
    ]
    four, komi = summary["targets"]
    assert first_on_second is None
    assert first_on_first == second_on_first == four["arms"][0]["measures"]["final"]["mean"]
    assert second_on_second == komi["arms"][1]["measures"]["final"]["mean"]
