import numpy as np
import pytest
import torch

from multigame.model import hardware
from multigame.model.cuda import graph_sizes
from multigame.model.inference import Inference, Sample
from multigame.model.threads import Threads
from tests.helpers import GAMES, small_task, task
from tests.model.networks import inputs_of, random_network


def assert_close_to_float32(evaluator, network, game, rows=slice(None)):
    """Errors must be small beside the spread of the outputs, so that a constant cannot pass."""
    planes, scalars, _ = Sample.from_random_games(game)
    exact = [
        each.cpu().numpy() for each in network.evaluate(inputs_of(game).to(network.device), game)
    ]
    for ours, theirs in zip(evaluator(planes[rows], scalars[rows]), exact, strict=True):
        assert np.abs(ours - theirs[rows]).mean() < 0.2 * theirs.std(axis=0).mean()


def refreshed(network, game, threads=1, precision="auto"):
    inference = Inference(network, game, precision, threads)
    return inference, inference.refresh(Sample.from_random_games(game))


@pytest.mark.parametrize("name", GAMES)
@pytest.mark.parametrize("options", [{}, {"attention": True}, {"sharing": "split"}])
def test_int8_agrees_with_float32(name, options):
    game = small_task(name)
    network = random_network(game, **options)
    inference, evaluator = refreshed(network, game)
    assert inference.name == "int8"
    assert_close_to_float32(evaluator, network, game)


def test_int8_agrees_at_the_narrower_weights_of_processors_without_vnni(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"sse2": True, "avx2": True})
    assert hardware.int8_weight_levels() * 255 * 2 < 2**15
    game = task("go5")
    network = random_network(game)
    inference, evaluator = refreshed(network, game)
    assert inference.name == "int8"
    assert_close_to_float32(evaluator, network, game)


@pytest.mark.parametrize("precision", ["auto", "float32"])
def test_a_refresh_takes_up_new_weights_at_any_batch_size(precision):
    game = task("connect4")
    network = random_network(game)
    inference, _ = refreshed(network, game, precision=precision)
    network.trunk["shared"][0].residual.second.weight.neg_()
    evaluator = inference.refresh(Sample.from_random_games(game))
    evaluator.chunk_rows = 10
    for rows in (slice(3, 9), slice(None)):
        assert_close_to_float32(evaluator, network, game, rows)


def test_int8_keeps_the_bias_of_a_layer_whose_input_is_always_zero():
    game = task("connect4")
    network = random_network(game)
    residual = network.trunk["shared"][0].residual
    residual.first.bias.fill_(-1000)
    residual.second.bias.fill_(4)
    inference, evaluator = refreshed(network, game)
    assert inference.name == "int8"
    assert_close_to_float32(evaluator, network, game)


def test_precision_steps_up_when_int8_disagrees():
    game = task("connect4")
    network = random_network(game)
    # One huge, unused channel leaves int8 no resolution for the others.
    residual = network.trunk["shared"][0].residual
    residual.first.bias[0], residual.second.weight[:, 0] = 2000, 0
    network.heads["connect4"].moves.weight.mul_(5)
    inference, evaluator = refreshed(network, game)
    assert inference.name in ("bfloat16", "float32")
    assert_close_to_float32(evaluator, network, game)


@pytest.mark.parametrize("layer", [torch.nn.GELU(), torch.nn.ReLU(inplace=True)])
def test_a_network_with_no_translation_runs_in_torch(layer):
    game = task("connect4")
    network = random_network(game)
    network.trunk["shared"].append(layer)
    inference, evaluator = refreshed(network, game)
    assert inference.name in ("bfloat16", "float32")
    assert_close_to_float32(evaluator, network, game)


@pytest.mark.parametrize("most", [8, 16, 100, 4096])
def test_every_batch_has_a_cuda_graph_that_fits_it_closely(most):
    sizes = graph_sizes(most)
    assert sizes == sorted(set(sizes)) and sizes[-1] == most
    for rows in range(17, most + 1):
        assert min(size for size in sizes if size >= rows) < 1.5 * rows


@pytest.mark.gpu
@pytest.mark.parametrize("attention", [False, True])
def test_cuda_graphs_agree_with_float32_on_several_threads_and_after_a_refresh(attention):
    game = task("go9")
    network = random_network(game, attention=attention).cuda()
    inference, _ = refreshed(network, game, threads=3)
    network.trunk["shared"][0].residual.second.weight.neg_()
    evaluator = inference.refresh(Sample.from_random_games(game))
    assert inference.name == "float16"
    with Threads(3) as threads:
        batches = [slice(start, 128) for start in range(0, 120, 7)]
        list(
            threads.map(
                lambda rows: assert_close_to_float32(evaluator, network, game, rows), batches
            )
        )
