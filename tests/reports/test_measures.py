from dataclasses import astuple

import pytest
import torch

from multigame.model.weights import save_weights
from multigame.reports import inside
from multigame.reports.measures import Cost, Level, Point, area, speed_up
from tests.helpers import task
from tests.model.networks import random_network

NO_PRETRAINING = Cost(0, 0)


def curve(*scores):
    """At 0, 100, 200 and 400 positions, and a tenth as many seconds."""
    return [Point(x, x / 10, score, 0) for x, score in zip((0, 100, 200, 400), scores, strict=True)]


def test_area_is_the_mean_score_over_positions():
    # (100 × 0.3 + 100 × 0.5 + 200 × 0.7) / 400
    assert area(curve(0.2, 0.4, 0.6, 0.8)) == pytest.approx(0.55)


def test_speed_up_with_and_without_pretraining():
    # 0.5 is reached at 150 positions and 15 s. The baseline took 600 and 90.
    found = speed_up(curve(0.2, 0.4, 0.6, 0.8), Level(2, 0.5, Cost(600, 90)), Cost(1050, 45))
    assert astuple(found) == pytest.approx((4, 6, 0.5, 1.5, False))


def test_a_level_that_is_never_reached_has_no_speed_up():
    assert speed_up(curve(0.2, 0.4, 0.6, 0.8), Level(4, 0.9, Cost(1, 1)), NO_PRETRAINING) is None


def test_one_lucky_rating_does_not_reach_a_level():
    # 0.7 and 0.3 even out to 0.5, so 0.6 is reached a quarter of the way on to 0.9.
    found = speed_up(curve(0.1, 0.7, 0.3, 0.9), Level(1, 0.6, Cost(500, 50)), NO_PRETRAINING)
    assert found.positions == pytest.approx(500 / 250)


def test_a_run_that_begins_above_a_level_gets_a_finite_lower_bound():
    found = speed_up(curve(0.7, 0.8, 0.9, 0.9), Level(1, 0.6, Cost(400, 40)), NO_PRETRAINING)
    assert (found.positions, found.at_least) == (4, True)


def test_cka_ignores_rotation_scale_and_offset_and_sees_unrelated_features():
    torch.manual_seed(0)
    features, rotation = torch.randn(2000, 8), torch.linalg.qr(torch.randn(8, 8))[0]
    assert inside.linear_cka(features, 3 * features @ rotation + 5) == pytest.approx(1)
    assert inside.linear_cka(features, torch.randn(2000, 8)) < 0.02
    # With one feature each it is the squared correlation, here (1/2)².
    one, other = torch.tensor([[1.0], [2], [3]]), torch.tensor([[1.0], [3], [2]])
    assert inside.linear_cka(one, other) == pytest.approx(0.25)


def test_drift_and_similarity_find_the_block_that_changed(tmp_path):
    game, start, end = task("go5"), tmp_path / "start", tmp_path / "end"
    network = random_network(game)
    save_weights(network, network.card, start)
    for tensor in network.trunk["shared"][1].parameters():
        tensor.mul_(3)
    save_weights(network, network.card, end)
    assert inside.drift(start, end, game) == pytest.approx([0, 2])
    first, second = inside.similarity(inside.features(start, game), inside.features(end, game))
    assert first == pytest.approx(1) and second < 0.95
