"""Under NUMBA_BOUNDSCHECK=1 the other tests also check every index. These show that they do."""

import numba
import pytest

from multigame.rules.positions import Positions
from tests.helpers import task
from tests.search.networks import searcher, seeds

pytestmark = pytest.mark.skipif(not numba.config.BOUNDSCHECK, reason="NUMBA_BOUNDSCHECK is not set")


def test_a_bad_index_in_a_games_kernel_raises_through_the_core():
    positions = Positions.start(task("relay").game)
    with pytest.raises(IndexError):
        positions.play([len(positions.states[0])])


def test_a_bad_index_in_the_search_raises():
    small = task("tictactoe")
    search = searcher(small, "rollouts", 1, simulations=4)
    search.settings = search.settings._replace(simulations=5)
    with pytest.raises(IndexError):
        search(Positions.start(small.game), seeds(1))
