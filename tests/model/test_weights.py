import json
import shutil
from dataclasses import asdict, replace
from types import SimpleNamespace

import pytest
import safetensors.torch
import torch
import wandb

import multigame
from multigame import UserError
from multigame.model.card import read_card
from multigame.model.locate import locate
from multigame.model.weights import load_weights, save_weights
from multigame.rules.task import Task
from tests.helpers import task
from tests.model.networks import inputs_of, random_network


def test_a_saved_network_gives_the_same_outputs(tmp_path):
    game = task("go5")
    network = random_network(game, task("hex7"), attention=True)
    save_weights(network, network.card, tmp_path / "m")
    loaded = load_weights(tmp_path / "m").requires_grad_(False)
    assert loaded.card == network.card
    assert torch.equal(loaded(inputs_of(game), game)[0], network(inputs_of(game), game)[0])
    assert {name.split(".")[0] for name in loaded.state_dict()} == {"stem", "trunk", "heads"}


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda card: card.update(format_version=99), "format version 99"),
        (lambda card: card["architecture"].update(channels=32), "do not fit its metadata"),
        (lambda card: card["architecture"].update(blocks="${oc.decode:2}"), r"\$\{"),
        (lambda card: card.pop("format_version"), "not a multigame model"),
    ],
)
def test_a_file_with_bad_metadata_is_refused_with_the_cause(tmp_path, edit, cause):
    network = random_network(task("go5"))
    card = asdict(network.card)
    edit(card)
    tensors = {name: each.contiguous() for name, each in network.state_dict().items()}
    safetensors.torch.save_file(tensors, tmp_path / "m", {"multigame": json.dumps(card)})
    with pytest.raises(UserError, match=cause):
        multigame.load(tmp_path / "m")


def test_a_truncated_file_is_refused(source, tmp_path):
    (tmp_path / "m").write_bytes(source.weights.read_bytes()[:-100])
    with pytest.raises(UserError, match="not a whole safetensors file"):
        multigame.load(tmp_path / "m")


def test_a_model_refuses_a_game_whose_rules_have_changed(source, monkeypatch):
    monkeypatch.setattr(type(task("go5").game), "version", 2)
    with pytest.raises(UserError, match="version 1 of the rules of go"):
        multigame.match(source, "random", "go5")


def test_a_model_plays_a_new_board_with_the_head_and_planes_that_it_trained_with():
    pure = Task.build("pure", replace(task("go5").config, head="own", tactical_planes=False))
    adapted = random_network(pure).card.adapt(task("go9"))
    assert (adapted.head, adapted.game.rows) == ("own", 9)
    assert adapted.planes == ("legal", "own", "opponent")


def test_a_wandb_artifact_is_a_model(source, tmp_path, monkeypatch):
    def artifact(name, type):
        assert (name, type) == ("team/project/model-1:latest", "model")
        return SimpleNamespace(digest="1", download=lambda root: shutil.copytree(source.path, root))

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(wandb, "Api", lambda: SimpleNamespace(artifact=artifact))
    with pytest.raises(UserError, match="wandb login"):
        multigame.load("wandb:team/project/model-1:latest")
    monkeypatch.setattr(wandb, "login", lambda **_: True)
    assert multigame.load("wandb:team/project/model-1:latest").card == multigame.load(source).card


def test_base_is_the_shipped_model_unless_a_run_here_has_that_name(source, workdir):
    assert locate("base").stat().st_size < 4e6
    games = {head.game for head in read_card(locate("base")).heads.values()}
    assert games == {"connect4", "mnk", "komi", "go"}
    shutil.copytree(source.path, "base", symlinks=True)
    assert locate("base").samefile("base/model.safetensors")
