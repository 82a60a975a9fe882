"""What users have stored keeps opening, and other people's files can do no harm.

`tests/stored/vN` was written by the first release with format version N. Never write it again.
"""

import json
import os
import resource
import shutil
from pathlib import Path

import pytest
import safetensors.torch
import torch

import multigame
from multigame import UserError
from multigame.cli.main import main
from multigame.model.card import METADATA_KEY
from multigame.rules.registry import game_class
from multigame.training.folder import RunFolder
from tests.pages import save
from tests.runs import QUICK, changed, command

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def run(tmp_path):
    return RunFolder(shutil.copytree(STORED / "v1/run", tmp_path / "moved é"))


@pytest.mark.parametrize("version", sorted(STORED.glob("v*")), ids=lambda path: path.name)
def test_a_stored_run_plays_as_it_did_and_goes_on(version, tmp_path):
    run = RunFolder(shutil.copytree(version / "run", tmp_path / "run"))
    for task, expected in json.loads((version / "analyses.json").read_text()).items():
        found = multigame.load(run).analyse(task, expected["moves"])
        assert found.value == pytest.approx(expected["value"], abs=1e-4)
        assert found.policy == pytest.approx(expected["policy"], abs=1e-4)
    rows = run.metrics()
    multigame.resume(run, budget={"positions": 2 * rows[-1]["positions"]})
    assert run.metrics()[: len(rows)] == rows != run.metrics()
    assert changed(run.weights, version / "run/model.safetensors")


def with_card(run, change):
    with safetensors.safe_open(run.weights, "pt") as file:
        card = json.loads(file.metadata()[METADATA_KEY])
    change(card)
    tensors = safetensors.torch.load(run.weights.read_bytes())
    safetensors.torch.save_file(tensors, run.weights, {METADATA_KEY: json.dumps(card)})


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[data.index(torch.load(path)["tasks"]["tiny"]["pool"].numpy().tobytes())] ^= 1
    path.write_bytes(data)


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


DAMAGE = {
    "newer folder": (lambda r: edit(r.config_file, "version: 1", "version: 2"), "format version 2"),
    "foreign folder": (lambda r: r.config_file.write_text("lr: 1"), "not written by multigame"),
    "target": (lambda r: edit(r.config_file, "seed:", "_target_: os.mkdir\nseed:"), "'_target_'"),
    "tag": (
        lambda r: edit(r.config_file, "seed: 0", "seed: !!python/object/apply:os.mkdir [sprung]"),
        "not valid YAML",
    ),
    "callback": (
        lambda r: edit(r.config_file, "callbacks: []", "callbacks: [os.abort]"),
        "missing",
    ),
    "other rules": (lambda r: edit(r.config_file, "rows: 3", "rows: 4"), "not of the run"),
    "newer checkpoint": (
        lambda r: torch.save(torch.load(r.checkpoint) | {"format_version": 2}, r.checkpoint),
        "format version 2",
    ),
    "pickle": (lambda r: torch.save({"a": Trap()}, r.checkpoint), "not a multigame checkpoint"),
    "foreign checkpoint": (lambda r: torch.save([1], r.checkpoint), "not a multigame checkpoint"),
    "bit rot": (lambda r: flip_a_bit(r.checkpoint), "checksum"),
    "truncated weights": (lambda r: os.truncate(r.weights, 3000), "not a whole safetensors"),
    "newer weights": (lambda r: with_card(r, lambda c: c.update(format_version=2)), "version 2"),
    "huge card": (
        lambda r: with_card(r, lambda c: c["architecture"].update(channels=10**6)),
        "do not fit its metadata",
    ),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_foreign_or_newer_file_is_refused_with_its_cause(kind, run, workdir):
    damage, cause = DAMAGE[kind]
    damage(run)
    before = [path.read_bytes() for path in (run.weights, run.checkpoint, run.metrics_file)]
    with pytest.raises(UserError, match=cause):
        multigame.resume(run, "budget.positions=9000")
    assert before == [path.read_bytes() for path in (run.weights, run.checkpoint, run.metrics_file)]
    assert not (workdir / "sprung").exists()


def test_a_model_whose_game_has_changed_is_refused(run, monkeypatch):
    monkeypatch.setattr(game_class("go"), "version", 2)
    for opening in (multigame.resume, lambda run: multigame.match(run, "random", "tiny")):
        with pytest.raises(UserError, match="version 1 of the rules of go, and this is version 2"):
            opening(run)


def test_no_key_reaches_a_run_folder_or_its_report(workdir, monkeypatch):
    monkeypatch.setenv("WANDB_API_KEY", key := "0123456789" * 4)
    main(["train", *QUICK, "tasks=tictactoe", "hydra.run.dir=run"])
    multigame.report("run", games=2, simulations=0)
    assert not [p for p in workdir.rglob("*") if p.is_file() and key.encode() in p.read_bytes()]


ALIASES = "a0: &a0 [[], []]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40)
)
PAST_LIMITS = {
    "train tasks=go19 search.simulations=100000": "Lower selfplay.games or search.simulations",
    "train tasks=go9 model.channels=100000": "Lower model.channels",
    "train tasks=go9 selfplay.max_window=1e9": "Lower selfplay.max_window",
    "bench --task go9 optim.batch_size=1e9": "Lower optim.batch_size",
    "train tasks=go9 search.simulations=100001": "from 0 to 100000",
    "train tasks=go9 tasks.go9.rules.rows=1000000": "from 2 to 19",
    "train tasks=aliases": "too many values",
    "train tasks=deep": "not valid YAML",
    "score random --task go9 --positions /dev/zero": "over 32 MB",
}


@pytest.mark.slow
@pytest.mark.parametrize("line", PAST_LIMITS)
def test_past_a_limit_the_refusal_needs_little_memory_and_time(line, workdir):
    def capped():
        resource.setrlimit(resource.RLIMIT_AS, (8 * 10**9,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    save(workdir / "tasks/aliases.yaml", ALIASES)
    save(workdir / "tasks/deep.yaml", "[" * 2000)
    finished = command(*line.split(), preexec_fn=capped)
    assert finished.returncode == 2 and PAST_LIMITS[line] in finished.stderr, finished.stderr
    assert not (workdir / "runs").exists()
