import pytest
import torch

from multigame.config.files import group_files, read_yaml
from multigame.model.card import Architecture, Card
from multigame.model.network import Network
from tests.helpers import task
from tests.model.networks import inputs_of, random_network


@pytest.mark.parametrize("attention", [False, True])
def test_a_network_made_for_one_board_plays_any_other(attention):
    network = random_network(task("go5"), attention=attention)
    wide = task("go9", rows=4, columns=13)
    outputs = network(inputs_of(wide), wide, auxiliary=True)
    assert [each.shape[1:] for each in outputs] == [(53,), (3,), (52,), ()]


def test_games_share_the_kernels_of_planes_with_the_same_name():
    network = random_network(task("go5"), task("komi5"), task("tictactoe"))
    games = {name: task(name) for name in ("go5", "komi5", "tictactoe")}
    before = {name: network(inputs_of(each), each)[0] for name, each in games.items()}
    network.stem.planes["liberties_1"].add_(1)
    moved = {n for n, t in games.items() if not torch.equal(network(inputs_of(t), t)[0], before[n])}
    assert moved == {"go5", "komi5"}


def test_a_logit_belongs_to_the_cell_and_plane_of_its_action():
    game = task("breakthrough6", rows=12, columns=9)
    network, inputs = random_network(game, blocks=1), inputs_of(game)[:1]
    nudged = inputs.clone()
    nudged[0, :, 1, 7] += 5
    moved = (network(nudged, game)[0] != network(inputs, game)[0])[0, :-1].reshape(3, 12, 9)
    # Three 3×3 convolutions reach three cells.
    assert moved[:, 1, 7].all() and not moved[:, 5:].any() and not moved[:, :, :4].any()


def test_attention_lets_far_cells_meet():
    game = task("gomoku9", rows=15, columns=15)
    for attention in (False, True):
        network, inputs = random_network(game, attention=attention), inputs_of(game)[:1]
        network.trunk["shared"][1].residual.board.weight.zero_()  # Their other way to meet.
        nudged = inputs.clone()
        nudged[0, :, 0, 0] += 5
        far = game.game.cells - 1
        assert (network(nudged, game)[0][0, far] != network(inputs, game)[0][0, far]) == attention


@pytest.mark.parametrize("size", group_files("model"))
def test_a_new_trunk_of_every_size_is_the_identity_and_keeps_no_statistics(size):
    architecture = Architecture(**read_yaml(group_files("model")[size]), attention=True)
    network = Network(Card(architecture).including([task("go5")]))
    features = torch.rand(2, architecture.channels, 5, 5)
    assert torch.equal(network.trunk["shared"](features), features)
    assert not list(network.buffers())


def test_split_trunks_feed_one_output_each():
    game = task("connect4")
    network, inputs = random_network(game, sharing="split"), inputs_of(game)
    policy, outcome, *_ = network(inputs, game)
    network.trunk["value"][0].residual.second.bias.add_(1)
    assert torch.equal(network(inputs, game)[0], policy)
    assert not torch.equal(network(inputs, game)[1], outcome)
