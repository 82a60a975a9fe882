"""Selection by an upper confidence bound: AlphaZero's PUCT, and the UCT of plain MCTS."""

import math

import numpy as np

from multigame.rules.jit import core_kernel
from multigame.rules.state import ONGOING
from multigame.search.settings import Settings
from multigame.search.tree import NO_NODE, ROOT, UNTRIED, WAIT, Tree, next_move, proof_rank, q_value

UCT_EXPLORATION = math.sqrt(2)


@core_kernel
def add_dirichlet_noise(tree: Tree, seed: int, settings: Settings) -> None:
    priors, gammas = tree.priors[ROOT, : tree.nodes[ROOT].untried], tree.noise
    alpha = settings.dirichlet_concentration / len(priors)
    np.random.seed(np.uint32(seed))  # numba keeps this generator per thread.
    total = 0.0
    for place in range(len(priors)):
        gammas[place] = max(np.random.gamma(alpha, 1.0), 1e-20)
        total += gammas[place]
    for place in range(len(priors)):
        priors[place] *= 1 - settings.dirichlet_share
        priors[place] += settings.dirichlet_share * gammas[place] / total
    gammas[:] = 1


@core_kernel
def select_puct(tree: Tree, index: int, settings: Settings) -> int:
    """A pending simulation counts as a loss, and an untried move is worth its parent's value."""
    node = tree.nodes[index]
    bonus = settings.c_puct * math.sqrt(node.visits + node.pending)
    best, best_score, child = UNTRIED, -math.inf, node.first_child
    if node.untried:
        best_score = q_value(node, node.to_play) + bonus * next_move(tree, index)[1]
    while child != NO_NODE:
        each = tree.nodes[child]
        count = each.visits + each.pending
        if each.proven == ONGOING:
            q = (node.to_play * each.value_sum - each.pending) / count
        else:
            q = q_value(each, node.to_play)
        score = q + bonus * each.prior / (1 + count)
        if score >= best_score and proof_rank(each, node.to_play) >= 0:
            best, best_score = child, score
        child = each.next_sibling
    return WAIT if best != UNTRIED and tree.nodes[best].visits == 0 else best


@core_kernel
def select_uct(tree: Tree, index: int) -> int:
    """Every move once, then UCB1 (Kocsis and Szepesvári, 2006)."""
    node = tree.nodes[index]
    if node.untried:
        return UNTRIED
    log_visits = math.log(node.visits)
    best, best_score, child = NO_NODE, -math.inf, node.first_child
    while child != NO_NODE:
        each = tree.nodes[child]
        score = q_value(each, node.to_play) + UCT_EXPLORATION * math.sqrt(log_visits / each.visits)
        if score >= best_score and proof_rank(each, node.to_play) >= 0:
            best, best_score = child, score
        child = each.next_sibling
    return best
