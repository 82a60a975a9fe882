"""The batched search agrees with a plain one, and the plain one with mctx."""

import gzip
import json
import math
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from multigame.config.schema import SearchConfig
from multigame.rules.positions import Positions
from multigame.search.search import Search
from tests.helpers import GAMES, legal_actions, small_task
from tests.search.networks import PseudoNetwork, decide, openings, seeds
from tests.search.reference import GameNode, Node, dense, gumbel_search, puct_search


class RecordedNode(Node):
    """The recorded tree stands in for the game and the network."""

    def __init__(self, record, to_play, order):
        self.record, self.order = record, order
        order.append(record["evaluation_index"])
        logits = {each["action"]: math.log(each["prior"]) for each in record["child_stats"]}
        super().__init__(to_play, logits, to_play * record["raw_value_view"])

    def child(self, action):
        return RecordedNode(self.record["child_stats"][action], -self.to_play, self.order)


def test_the_plain_gumbel_search_rebuilds_the_tree_of_mctx(outside_data):
    recording = json.loads(
        gzip.decompress((outside_data / "mctx-gumbel-tree.json.gz").read_bytes())
    )
    theirs, order = recording["algorithm_config"], []
    config = SearchConfig(
        simulations=200,
        root_moves=theirs["max_num_considered_actions"],
        c_visit=theirs["qtransform_kwargs"]["maxvisit_init"],
        c_scale=theirs["qtransform_kwargs"]["value_scale"],
    )
    root = RecordedNode(recording["tree"], 1, order)
    gumbel_search(root, config, gumbels=defaultdict(float))
    assert order == list(range(201))
    for node in root.walk():
        assert len(node.values) == node.record["visit"]
        assert node.to_play * node.value == pytest.approx(node.record["value_view"], abs=1e-5)


def compare(task, config, positions, explore=False):
    """Check every game's decision and every input to the network. Returns the plain trees."""
    network, plain_network, actions = PseudoNetwork(task), PseudoNetwork(task), task.game.actions
    search = Search(task, config, len(positions), explore=explore).use(network)
    found, roots = search(positions, seeds(len(positions))), []
    for game in range(len(positions)):
        root = GameNode(task, plain_network, positions[[game]])
        if config.algorithm == "puct":
            action, policy = puct_search(root, config)
        else:
            gumbels = np.log(search.work.trees.noise[game]) if explore else np.zeros(actions)
            action, policy = gumbel_search(root, config, gumbels)
        q = root.completed_q()
        assert found.visit_counts[game].tolist() == list(map(root.visits, range(actions)))
        assert found.actions[game] == action
        assert found.policies[game] == pytest.approx(dense(policy, actions), abs=1e-5)
        assert found.q_values[game, list(q)] == pytest.approx(list(q.values()), abs=1e-5)
        assert found.values[game] == pytest.approx(sum(policy[a] * q[a] for a in policy), abs=1e-5)
        roots.append(root)
    assert set(network.rows) == set(plain_network.rows)
    return roots


@pytest.mark.parametrize("explore", [False, True])
@pytest.mark.parametrize("game", GAMES)
def test_gumbel_search_agrees_with_the_plain_one(game, explore):
    task = small_task(game)
    roots = compare(task, SearchConfig(simulations=60), openings(task.game, 24), explore)
    assert {root.proven is None for root in roots} == {False, True}


@pytest.mark.parametrize("game", GAMES)
def test_puct_with_one_leaf_at_a_time_agrees_with_the_plain_one(game):
    task = small_task(game)
    compare(task, SearchConfig("puct", simulations=60, pending_leaves=1), openings(task.game, 24))


@settings(max_examples=80)
@given(
    game=st.sampled_from(GAMES),
    simulations=st.integers(0, 70),
    root_moves=st.integers(1, 20),
    c_visit=st.sampled_from([0, 50]),
    c_scale=st.sampled_from([0.02, 0.1, 1]),
    explore=st.booleans(),
    seed=st.integers(0, 999),
)
def test_gumbel_search_agrees_with_the_plain_one_under_any_settings(
    game, simulations, root_moves, c_visit, c_scale, explore, seed
):
    task = small_task(game)
    config = SearchConfig("gumbel", simulations, root_moves, c_visit, c_scale)
    compare(task, config, openings(task.game, 3, seed), explore)


@pytest.mark.parametrize("columns", [2, 3])
def test_superko_holds_against_both_the_game_so_far_and_the_path_in_the_tree(columns):
    task = small_task("go", rows=2, columns=columns)
    by_game = by_path = 0
    for root in compare(task, SearchConfig(simulations=150), openings(task.game, 12)):
        for node in list(root.walk())[1:]:
            if node.logits:
                forgetful = node.position[[0]]
                forgetful.history.keys[:] = root.position.history.keys
                without_path = legal_actions(forgetful)
                forgetful.history.sieve[:] = False
                by_path += without_path != list(node.logits)
                by_game += without_path != legal_actions(forgetful)
    assert by_game and by_path


def test_rollout_search_gives_its_next_simulation_to_the_highest_upper_bound():
    task = small_task("hex", rows=5, columns=5)
    positions = Positions.start(task.game, 20)
    before, later = (decide(task, "rollouts", positions, simulations=n) for n in (200, 201))
    visits, q = before.visit_counts[:, :-1], before.q_values[:, :-1]
    bounds = q + np.sqrt(2 * np.log(1 + 200) / visits)
    assert bounds[later.visit_counts[:, :-1] > visits] == pytest.approx(bounds.max(axis=1))
