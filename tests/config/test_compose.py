from pathlib import Path

import pytest

from multigame.config.compose import compose, with_overrides
from multigame.config.files import group_files, task_files
from multigame.config.overrides import as_overrides
from multigame.training.folder import RunFolder
from multigame.training.plan import make_plan


def plan(*overrides):
    (job,) = compose(overrides).jobs
    return make_plan(job.config)


def write(path, text, encoding="utf-8"):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_bytes(text.encode(encoding))


def test_every_shipped_task_and_size_makes_a_plan():
    assert len(plan(f"tasks=[{','.join(task_files())}]").targets) == len(task_files()) >= 12
    sizes = [plan("tasks=go5", f"model={name}").card.architecture for name in group_files("model")]
    assert len({each.channels for each in sizes}) == 4


def test_overrides_reach_the_rules_even_those_that_a_task_file_leaves_out():
    (go,) = plan("tasks=go7", "tasks.go7.rules.komi=9", "tasks.go7.rules.komi_range=[5,9]").targets
    assert (go.game.rows, go.game.komi, go.game.komi_range) == (7, 9, [5, 9])


def test_a_count_can_be_written_with_an_exponent():
    jobs = compose(["tasks=go5", "budget.positions=1e5,2.5e6"], multirun=True).jobs
    assert [job.config.budget.positions for job in jobs] == [100_000, 2_500_000]


def test_a_stored_config_resolves_nothing(workdir, monkeypatch):
    monkeypatch.setenv("SECRET", "hunter2")
    settings = r"wandb: {group: '${oc.env:SECRET}', tags: ['\${oc.env:SECRET}']}"
    write("config.yaml", f"format_version: 1\n{settings}")
    wandb = with_overrides(RunFolder(workdir).config(), ["seed=1"]).wandb
    assert (wandb.group, wandb.tags) == ("${oc.env:SECRET}", [r"\${oc.env:SECRET}"])


def test_a_task_needs_no_file():
    (small,) = plan("+tasks.small={game:mnk,rules:{rows:6,columns:5,k:4}}").targets
    assert (small.name, small.head, small.game.columns) == ("small", "mnk", 5)


def test_the_command_line_wins_over_an_experiment_and_a_setting_over_a_size(workdir):
    write("experiments/mine.yaml", "defaults: [override /tasks: [go5]]\nseed: 5\noptim: {lr: 1e-4}")
    config = plan("experiment=mine", "seed=6", "model.blocks=3", "model=medium").config
    assert (list(config.tasks), config.seed, config.optim.lr) == (["go5"], 6, 1e-4)
    assert (config.model.channels, config.model.blocks) == (64, 3)
    assert list(plan("experiment=mine", "tasks=hex7").config.tasks) == ["hex7"]


def test_a_size_or_preset_on_the_command_line_wins_over_an_experiments_own_values(workdir):
    sections = "model: {channels: 48, attention: true}\ntransfer: {freeze_blocks: 1, head: reset}"
    write("experiments/mine.yaml", sections)
    (job,) = compose(["experiment=mine"]).jobs
    assert (job.config.model.channels, job.config.transfer.freeze_blocks) == (48, 1)
    jobs = compose(["experiment=mine", "model=tiny,large", "transfer=full"], multirun=True).jobs
    assert [job.config.model.channels for job in jobs] == [16, 128]
    for config in (job.config for job in jobs):
        assert config.transfer.freeze_blocks == 0
        assert config.model.attention and config.transfer.head == "reset"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_users_task_file_is_found_however_it_was_saved(workdir, encoding):
    write("tasks/mine.yml", "# Größe\r\ngame: go\r\n\r\nrules: {rows: '4', komi: 2}\r\n", encoding)
    write("tasks/broken.yaml", "game: [")
    (mine,) = plan("tasks=mine").targets
    assert (mine.game.rows, mine.game.columns, mine.game.komi) == (4, 9, 2)


@pytest.mark.parametrize("path", ["my runs/é (1)", "a=b/[c]", "it's", "1e3", "a,b"])
def test_a_path_needs_no_quotes_beyond_the_shells(workdir, path):
    Path(path).mkdir(parents=True)
    (job,) = compose([f"hydra.run.dir={path}", f"source={path}"]).jobs
    assert str(job.folder) == job.config.source == path


def test_a_sweep_is_the_product_of_its_choices():
    overrides = ["tasks=go5,hex7", "seed=range(2)", "hydra.sweep.dir=out"]
    jobs, folder, *_ = compose(overrides, multirun=True)
    assert [(*job.config.tasks, job.config.seed, str(job.folder)) for job in jobs] == [
        ("go5", 0, "out/0"),
        ("go5", 1, "out/1"),
        ("hex7", 0, "out/2"),
        ("hex7", 1, "out/3"),
    ]
    assert folder == Path("out")


def test_keywords_mean_the_same_as_overrides():
    keywords = {
        "tasks": {"small": {"game": "mnk", "rules": {"rows": 4}}},
        "model": {"attention": True},
        "wandb": {"tags": ["a b"], "group": None},
    }
    written = ["+tasks.small={game:mnk,rules:{rows:4}}", "model.attention=true", "wandb.tags=[a b]"]
    assert plan(*as_overrides([], keywords)).config == plan(*written).config
