import numpy as np
import pytest

from multigame.search.turning import with_symmetries
from tests.helpers import GAMES, small_task, task
from tests.search.networks import openings


def inputs_of(game):
    inputs, legal = openings(game.game, 200).observe()
    return *game.network_inputs(inputs), legal


@pytest.mark.parametrize("name", GAMES)
def test_logits_come_back_on_the_cells_that_they_were_for(name):
    def marks_legal_cells(planes, scalars):
        cells = np.tile(planes[:, 0].reshape(len(planes), -1), game.game.action_planes)
        return np.pad(cells, [(0, 0), (0, 1)]), np.zeros(len(planes))

    game = small_task(name)
    planes, scalars, _ = inputs_of(game)
    turned = with_symmetries(marks_legal_cells, game)(planes, scalars)[0]
    assert (turned == marks_legal_cells(planes, scalars)[0]).all()


def test_every_symmetry_is_used_and_a_position_keeps_its_own_in_any_batch():
    def numbers_the_actions(planes, scalars):
        return np.tile(np.arange(50), (len(planes), 1)), np.zeros(len(planes))

    game = task("go7")
    planes, scalars, _ = inputs_of(game)
    evaluator = with_symmetries(numbers_the_actions, game)
    orders = evaluator(planes, scalars)[0]
    assert len(np.unique(orders, axis=0)) == 8
    assert (evaluator(planes[::-3], scalars[::-3])[0] == orders[::-3]).all()
