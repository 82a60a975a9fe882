import gc
from dataclasses import replace

import pytest
import torch

import multigame
from multigame.config.schema import OptimConfig
from multigame.evaluation.tasks import find_task
from multigame.model import hardware
from multigame.rules.positions import Positions
from multigame.rules.state import BLACK, ONGOING, WHITE
from multigame.selfplay.pool import Pool
from multigame.training.gradients import Gradients
from multigame.training.interference import gradient_cosines
from multigame.training.losses import task_losses
from multigame.training.optimiser import learning_rate, orthogonalise
from tests.helpers import after, legal_actions, small_task
from tests.model.networks import random_network
from tests.runs import changed, quick_train, tensors
from tests.selfplay.test_selfplay import play, pooled


def lost_lines(player, colour):
    """Games that the player loses, over every line that an opponent can choose."""
    move, seeds = player.mover(1), torch.zeros(1, dtype=torch.uint64).numpy()

    def count(position):
        own_turn = position.to_play[0] == colour
        actions = move(position, seeds) if own_turn else legal_actions(position)
        children = (after(position, action) for action in actions)
        return sum(count(each) if end == ONGOING else end == -colour for each, end in children)

    return count(Positions.start(player.task.game))


def test_a_short_tictactoe_run_loses_no_line_and_its_bare_policy_improves(tmp_path):
    run = multigame.train(tasks="tictactoe", budget={"positions": 40_000}, out=tmp_path)
    task = find_task("tictactoe")
    untrained, trained = multigame.load(run.snapshots()[0]), multigame.load(run)

    def losses(model, simulations):
        return sum(lost_lines(model.player(task, simulations), each) for each in (BLACK, WHITE))

    assert losses(trained, 16) == 0 < losses(untrained, 16)
    assert losses(trained, 0) < losses(untrained, 0) / 10


@pytest.mark.parametrize("threads", [1, 4])
def test_gradients_in_pieces_equal_those_of_the_weighted_loss(threads, monkeypatch):
    monkeypatch.setattr(hardware, "has_fast_bfloat16", lambda device: False)
    monkeypatch.setattr("multigame.training.gradients.MIN_PIECE_WORK", 1)
    go, mnk, config = small_task("go"), small_task("mnk"), OptimConfig()
    go.config.weight = 3
    batches = [(each, pooled(each, play(each)[1].examples)) for each in (go, mnk)]
    network = random_network(go, mnk, small_task("hex")).requires_grad_()
    losses = [task_losses(network, *batch, config)["loss"] for batch in batches]
    expected = 0.75 * losses[0] + 0.25 * losses[1]
    wanted = torch.autograd.grad(expected, list(network.parameters()), allow_unused=True)

    loss, _ = Gradients(network, config, map, threads)(batches)
    loss.backward()
    torch.testing.assert_close(loss, expected)
    for tensor, gradient in zip(network.parameters(), wanted, strict=True):
        torch.testing.assert_close(tensor.grad, gradient, atol=1e-4, rtol=1e-3)


def test_gradient_cosines_are_one_for_the_same_batch_and_less_for_another_game():
    go, mnk = small_task("go"), small_task("mnk")
    twin = replace(go, name="twin")
    batches = [(each, pooled(each, play(each)[1].examples)) for each in (go, mnk)]
    network = random_network(go, mnk).requires_grad_()
    found = gradient_cosines(network, [*batches, (twin, batches[0][1])], OptimConfig())
    for block in range(2):
        assert found[f"gradient_cosine/go5/twin/{block}"] == pytest.approx(1)
        assert abs(found[f"gradient_cosine/go5/tictactoe/{block}"]) < 0.9


def test_muon_flattens_the_singular_values():
    torch.manual_seed(0)
    matrices = torch.randn(3, 16, 144) * torch.logspace(0, -1, 16)[:, None]
    assert ((torch.linalg.svdvals(orthogonalise(matrices)) - 1).abs() < 0.35).all()


def test_the_learning_rate_warms_up_holds_and_decays():
    config = OptimConfig(lr=1, warmup_steps=9, decay_share=0.4)
    rates = [learning_rate(config, *at) for at in [(0, 0), (9, 0.1), (500, 0.6), (900, 0.9)]]
    assert rates == pytest.approx([0.1, 1, 1, 0.25])


def test_shares_divide_the_budget_and_reuse_sets_the_steps(tmp_path):
    overrides = ["tasks=[tictactoe,komi5]", "tasks.komi5.share=0.5", "selfplay.games=10"]
    last = quick_train(tmp_path, *overrides, "budget.positions=3000", "optim.reuse=4").metrics()[-1]
    assert (last["tictactoe/positions"], last["komi5/positions"]) == (2000, 1000)
    assert last["train_steps"] == 4 * 3000 // (128 + 64)


def test_a_budget_in_minutes_ends_the_run(tmp_path):
    run = quick_train(tmp_path, "tasks=tictactoe", "budget.positions=null", "budget.minutes=0.03")
    *earlier, last = (row["seconds"] for row in run.metrics())
    assert max(earlier, default=0) < 1.8 <= last


def test_averaged_trunks_end_a_round_equal(tmp_path):
    run = quick_train(tmp_path, "tasks=[tictactoe,komi5]", "model.sharing=averaged")
    weights, name = tensors(run.weights), "trunk.{}.1.residual.second.weight"
    assert weights[name.format("mnk")] == weights[name.format("komi")]
    assert name.format("mnk") in changed(run.snapshots()[0], run.weights)


@pytest.mark.parametrize(
    "overrides",
    [
        ["tasks=breakthrough6", "model.attention=true", "model.sharing=split"],
        ["tasks=go5", "search.algorithm=puct", "tasks.go5.tactical_planes=false"],
    ],
)
def test_the_other_options_train_too(tmp_path, overrides):
    run = quick_train(tmp_path, *overrides, "budget.positions=4000")
    key = overrides[0].removeprefix("tasks=") + "/loss"
    assert run.metrics()[-1][key] < run.metrics()[0][key]
    moved = changed(run.snapshots()[0], run.weights)
    assert all(name in moved for name in tensors(run.weights) if name.startswith("trunk."))


def test_a_loss_that_is_not_finite_stops_the_run_and_names_the_task(tmp_path):
    with pytest.raises(multigame.UserError, match=r"tictactoe/.* is not finite"):
        quick_train(tmp_path, "tasks=tictactoe", "optim.lr=1e30", "optim.reuse=20")
    assert all(each.isfinite().all() for each in multigame.load(tmp_path).network.parameters())


@pytest.mark.gpu
@pytest.mark.parametrize(
    "ranks", [[], ["trainer.backend=nccl"], ["trainer.backend=gloo", "trainer.devices=2"]], ids=str
)
def test_a_run_on_a_gpu_learns(ranks, tmp_path):
    run = multigame.train("tasks=connect4", "budget.positions=400000", ranks, out=tmp_path)
    assert run.metrics()[-1]["backend"] == "float16"
    assert multigame.match(run, "rollout:200", "connect4").score > 0.7


def test_a_finished_run_leaves_no_pool_in_memory(tmp_path):
    def pools():
        return sum(type(each) is Pool for each in gc.get_objects())

    gc.collect()
    before = pools()
    quick_train(tmp_path, "tasks=tictactoe")
    assert pools() == before
