import pytest
import torch

import multigame
from multigame.config.files import group_files
from tests.helpers import task
from tests.model.networks import inputs_of
from tests.runs import QUICK, changed, quick_train, tensors

TRUNK_MATRIX = "trunk.shared.0.residual.first.weight"


@pytest.fixture(scope="module")
def tuned(source, tmp_path_factory):
    """The source fine-tuned on Hex, by preset."""
    return {
        preset: multigame.finetune(
            source, QUICK, tasks="hex7", transfer=preset, out=tmp_path_factory.mktemp(preset)
        )
        for preset in group_files("transfer")
    }


def moved_in(run):
    return changed(run.snapshots()[0], run.weights)


def test_frozen_leaves_the_trunk_and_the_other_games_bit_identical(source, tuned):
    assert not changed(source.weights, tuned["frozen"].weights)
    before, after = (multigame.load(run).network.cpu() for run in (source, tuned["frozen"]))
    for game in (task("connect4"), task("go5")):
        outputs = (each.evaluate(inputs_of(game), game) for each in (before, after))
        assert all(torch.equal(*pair) for pair in zip(*outputs, strict=True))


def test_frozen_trains_the_new_head_and_the_new_planes_which_start_at_zero(tuned):
    run = tuned["frozen"]
    new_planes = {f"stem.planes.{name}" for name in ("goal", "opponent_goal", "colour")}
    assert {name for name in moved_in(run) if not name.startswith("heads.hex.")} == new_planes
    assert {"heads.hex.stem_bias", "heads.hex.moves.weight"} <= moved_in(run)
    assert not any(any(tensors(run.snapshots()[0])[name]) for name in new_planes)


def test_under_frozen_random_every_block_changes_its_input(source, tuned):
    run = tuned["frozen_random"]
    assert moved_in(run) == moved_in(tuned["frozen"])
    assert TRUNK_MATRIX in changed(source.weights, run.weights)
    features = torch.rand(4, 16, 7, 7)
    for block in multigame.load(run).network.cpu().trunk["shared"]:
        assert (block(features) - features).abs().mean() > 0.05


def test_scratch_is_plain_training_with_the_sources_architecture(tuned, tmp_path):
    plain = multigame.train(QUICK, tasks="hex7", out=tmp_path)
    assert tensors(plain.weights) == tensors(tuned["scratch"].weights)
    assert len(multigame.load(tuned["scratch"]).card.lineage) == 1


def test_partial_freezes_the_stem_and_the_lower_blocks(source, tuned):
    moved = changed(source.weights, tuned["partial"].weights)
    assert moved == {name for name in tensors(source.weights) if name.startswith("trunk.shared.1.")}


def test_full_starts_from_the_source_and_leaves_only_other_games_own_tensors(source, tuned):
    run = tuned["full"]
    assert not changed(source.weights, run.snapshots()[0])
    assert {TRUNK_MATRIX, "stem.planes.own", "stem.planes.wins_now"} <= moved_in(run)
    assert not any(name.startswith(("heads.go.", "stem.planes.komi")) for name in moved_in(run))
    first, second = multigame.load(run).card.lineage
    assert (first.games, second.games) == ({"connect4": "connect4", "go5": "go"}, {"hex7": "hex"})
    assert (second.transfer, second.positions) == ("full", {"hex7": 2000})


def test_probe_then_full_thaws_in_mid_run(source, tuned):
    run = tuned["probe_then_full"]
    probing = max(row["positions"] for row in run.metrics() if row["stage"] == 0)
    assert 0.2 <= probing / 2000 < 0.35
    for snapshot in run.snapshots():
        assert bool(changed(source.weights, snapshot)) == (int(snapshot.stem) > probing)


def test_rehearsal_comes_on_top_of_the_targets_budget(source, tuned):
    rehearsed, full = (tuned[preset].metrics()[-1] for preset in ("rehearse", "full"))
    for key in ("positions", "hex7/positions", "train_steps"):
        assert rehearsed[key] == full[key]
    assert 0 < rehearsed["go5/positions"] < rehearsed["hex7/positions"] / 4
    assert "heads.go.moves.weight" in changed(source.weights, tuned["rehearse"].weights)


@pytest.mark.parametrize("head", ["keep", "reset"])
def test_a_known_games_head_is_kept_or_reset(source, tmp_path, head):
    run = multigame.finetune(source, QUICK, f"transfer.head={head}", tasks="go7", out=tmp_path)
    fresh = {name.rsplit(".", 2)[0] for name in changed(source.weights, run.snapshots()[0])}
    assert ("heads.go" in fresh) == (head == "reset") and fresh <= {"heads", "heads.go"}


def test_a_model_does_not_claim_games_whose_heads_were_not_loaded(source, tmp_path):
    run = multigame.finetune(source, QUICK, "transfer.load=[stem.*]", tasks="hex7", out=tmp_path)
    assert list(multigame.load(run).card.heads) == ["hex"]
    assert TRUNK_MATRIX in changed(source.weights, run.snapshots()[0])
    assert "stem.planes.own" not in changed(source.weights, run.snapshots()[0])


def test_a_learning_rate_scale_of_zero_holds_a_tensor_still(source, tmp_path):
    stages = "transfer.stages=[{lr_scales:{trunk.*:0}}]"
    moved = moved_in(multigame.finetune(source, QUICK, stages, tasks="hex7", out=tmp_path))
    assert "stem.planes.own" in moved and not any(name.startswith("trunk.") for name in moved)


def test_a_new_game_under_averaged_sharing_starts_from_the_sources_trunks(tmp_path):
    source = quick_train(tmp_path / "a", "tasks=[tictactoe,komi5]", "model.sharing=averaged")
    run = multigame.finetune(source, QUICK, tasks="hex7", transfer="frozen", out=tmp_path / "b")
    weights, name = tensors(run.weights), "trunk.{}.0.residual.first.weight"
    assert weights[name.format("hex")] == tensors(source.weights)[name.format("mnk")]


def test_tasks_can_be_rated_without_being_trained(source, tmp_path):
    overrides = ["eval.tasks=connect4", "eval.games=2", "eval.simulations=0"]
    last = multigame.finetune(source, QUICK, overrides, tasks="tictactoe", out=tmp_path).metrics()[
        -1
    ]
    assert 0 <= last["connect4/strength"] <= 1 and "connect4/loss" not in last
