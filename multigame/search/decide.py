"""Reading finished trees: the move to play, the policy target and the root's value."""

from typing import NamedTuple

import numpy as np

from multigame.rules import draws
from multigame.rules.history import History
from multigame.rules.jit import core_kernel
from multigame.rules.state import ONGOING, Array
from multigame.search import gumbel
from multigame.search.settings import GUMBEL, Settings
from multigame.search.simulate import move_seed
from multigame.search.tree import (
    NO_NODE,
    ROOT,
    UNTRIED,
    Tree,
    best_proof_rank,
    next_move,
    proof_rank,
    q_value,
    tree_at,
)


class Decisions(NamedTuple):
    """What a search found in each game. Values are to the mover."""

    actions: Array  # int64 [games]
    policies: Array  # float64 [games, actions]; an illegal move gets exactly zero
    values: Array  # float64 [games]: the mean of `q_values` under the policy
    q_values: Array  # float64 [games, actions]; untried moves get an estimate
    visit_counts: Array  # int32 [games, actions]
    proven: Array  # bool [games]: whether the value is exact

    @staticmethod
    def zeros(games: int, actions: int) -> "Decisions":
        return Decisions(
            np.zeros(games, np.int64),
            np.zeros((games, actions)),
            np.zeros(games),
            np.zeros((games, actions)),
            np.zeros((games, actions), np.int32),
            np.zeros(games, bool),
        )


@core_kernel
def _read_root(tree: Tree, priors: Array, q_values: Array, visit_counts: Array) -> None:
    """Fill in the root's moves. One that proofs rule out gets a prior of zero."""
    root, rank = tree.nodes[ROOT], best_proof_rank(tree, ROOT)
    q_values[:] = gumbel.mixed_value(tree, ROOT)
    for place in range(root.untried if rank == 0 else 0):
        priors[tree.moves[ROOT, place]] = tree.priors[ROOT, place]
    child = root.first_child
    while child != NO_NODE:
        node = tree.nodes[child]
        q_values[node.action] = q_value(node, root.to_play)
        visit_counts[node.action] = node.visits
        if proof_rank(node, root.to_play) == rank:
            priors[node.action] = node.prior
        child = node.next_sibling


@core_kernel
def _weigh_by_visits(policy: Array, visit_counts: Array) -> None:
    """Replace priors with visit counts, unless no move that has a prior was visited."""
    visited = False
    for action in range(len(policy)):
        visited |= policy[action] > 0 and visit_counts[action] > 0
    for action in range(len(policy)):
        if visited and policy[action] > 0:
            policy[action] = visit_counts[action]


@core_kernel
def _pick(policy: Array, q_values: Array, sample: bool, seed: int) -> int:
    """A move drawn from the policy, or its most likely move with ties going to the better q."""
    best, best_score = 0, (0.0, 0.0)
    for action in range(len(policy)):
        noise = -1 / np.log(draws.uniform(seed, action)) if sample else 1.0
        score = (policy[action] * noise, q_values[action])
        if policy[action] > 0 and score > best_score:
            best, best_score = action, score
    return best


@core_kernel
def decide(trees: Tree, history: History, seeds: Array, settings: Settings, out: Decisions) -> None:
    for game in range(len(seeds)):
        tree, policy, q_values = tree_at(trees, game), out.policies[game], out.q_values[game]
        _read_root(tree, policy, q_values, out.visit_counts[game])
        if settings.rule == GUMBEL:
            gumbel.improve_policy(tree, q_values, policy, settings)
            best = gumbel.best_root_move(tree, settings.simulations, settings)
            action = next_move(tree, ROOT)[0] if best == UNTRIED else tree.nodes[best].action
        else:
            _weigh_by_visits(policy, out.visit_counts[game])
            sample = settings.explore and history.lengths[game] < settings.temperature_moves
            action = _pick(policy, q_values, sample, move_seed(history, seeds, game))
        out.actions[game], out.proven[game] = action, tree.nodes[ROOT].proven != ONGOING
        total = policy.sum()
        for action in range(len(policy)):
            policy[action] /= total
            out.values[game] += policy[action] * q_values[action]
