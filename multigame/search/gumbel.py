"""Gumbel search: Danihelka et al., "Policy improvement by planning with Gumbel" (2022).

Each root move that survives sequential halving can have one leaf pending. The subtrees are
disjoint and a move is compared only once its leaf is back, so the result is exactly that of
searching one leaf at a time.
"""

import math

from multigame.rules import draws
from multigame.rules.jit import core_kernel
from multigame.rules.state import Array
from multigame.search.settings import Settings
from multigame.search.tree import (
    NO_NODE,
    ROOT,
    UNTRIED,
    WAIT,
    Tree,
    best_proof_rank,
    next_move,
    proof_rank,
    q_value,
    simulations_started,
)


@core_kernel
def draw_noise(tree: Tree, seed: int) -> None:
    # exp(g) for a Gumbel g is the reciprocal of an exponential.
    for action in tree.moves[ROOT, : tree.nodes[ROOT].untried]:
        tree.noise[action] = -1 / math.log(draws.uniform(seed, action))


@core_kernel
def visits_due(moves: int, simulations: int, started: int) -> int:
    """Sequential halving: how many visits the root move that is searched next should have had."""
    if moves == 1:
        return started
    phases, visits = math.frexp(moves - 1.0)[1], 0  # ⌈log₂ moves⌉
    while True:
        sweeps = max(1, simulations // (phases * moves))
        if started < sweeps * moves:
            return visits + started // moves
        started -= sweeps * moves
        visits += sweeps
        moves = max(2, moves // 2)


@core_kernel
def sigma_slope(tree: Tree, index: int, settings: Settings) -> float:
    """σ(q) / q, from equation 8."""
    most_visits, child = 0, tree.nodes[index].first_child
    while child != NO_NODE:
        most_visits = max(most_visits, tree.nodes[child].visits + tree.nodes[child].pending)
        child = tree.nodes[child].next_sibling
    return (settings.c_visit + most_visits) * settings.c_scale


@core_kernel
def mixed_value(tree: Tree, index: int) -> float:
    """The q that stands in for untried moves, to the mover: appendix D."""
    node = tree.nodes[index]
    prior_sum, weighted_q, child = 0.0, 0.0, node.first_child
    while child != NO_NODE:
        prior_sum += tree.nodes[child].prior
        weighted_q += tree.nodes[child].prior * q_value(tree.nodes[child], node.to_play)
        child = tree.nodes[child].next_sibling
    searched = (node.visits - 1) * weighted_q / prior_sum if prior_sum > 0 else 0.0
    return (node.to_play * node.raw_value + searched) / node.visits


@core_kernel
def best_root_move(tree: Tree, due: int, settings: Settings) -> int:
    """The highest g + logit + σ(q) among the moves with `due` visits.

    Where proofs have ruled all of those out, the moves with the nearest count below stand in,
    or failing that the nearest above.
    """
    root = tree.nodes[ROOT]
    rank, slope = best_proof_rank(tree, ROOT), sigma_slope(tree, ROOT, settings)
    best, best_score = UNTRIED, -math.inf
    best_fit = 0 if rank == 0 and root.untried else -(2**31)
    child = root.first_child
    while child != NO_NODE:
        node = tree.nodes[child]
        count = node.visits + node.pending
        fit = count if count <= due else -count
        if fit >= best_fit and proof_rank(node, root.to_play) == rank:
            if node.pending:
                score = math.inf
            else:
                score = math.log(node.prior * tree.noise[node.action])
                score += slope * q_value(node, root.to_play)
            if fit > best_fit or score >= best_score:
                best, best_fit, best_score = child, fit, score
        child = node.next_sibling
    return WAIT if best_score == math.inf else best


@core_kernel
def select_root(tree: Tree, settings: Settings) -> int:
    moves = min(settings.root_moves, tree.nodes[ROOT].legal_count)
    due = visits_due(moves, settings.simulations, simulations_started(tree))
    return UNTRIED if due == 0 else best_root_move(tree, due, settings)


@core_kernel
def select_inner(tree: Tree, index: int, settings: Settings) -> int:
    """The move whose share of visits lags most behind the improved policy: equation 14."""
    node = tree.nodes[index]
    slope = sigma_slope(tree, index, settings)
    # Measured from the best q, so that exp cannot overflow or leave every weight at zero.
    untried_q = mixed_value(tree, index) if node.untried else -math.inf
    top_q, child = untried_q, node.first_child
    while child != NO_NODE:
        top_q = max(top_q, q_value(tree.nodes[child], node.to_play))
        child = tree.nodes[child].next_sibling
    untried_boost = math.exp(slope * (untried_q - top_q)) if node.untried else 0.0
    total, child = node.untried_mass * untried_boost, node.first_child
    while child != NO_NODE:
        each = tree.nodes[child]
        each.weight = each.prior * math.exp(slope * (q_value(each, node.to_play) - top_q))
        total += each.weight
        child = each.next_sibling

    best, best_score, child = UNTRIED, -math.inf, node.first_child
    if node.untried:
        best_score = next_move(tree, index)[1] * untried_boost / total
    while child != NO_NODE:
        each = tree.nodes[child]
        score = each.weight / total - each.visits / node.visits
        if score >= best_score and proof_rank(each, node.to_play) >= 0:
            best, best_score = child, score
        child = each.next_sibling
    return best


@core_kernel
def improve_policy(tree: Tree, q_values: Array, policy: Array, settings: Settings) -> None:
    """Turn the priors in `policy` into softmax(logits + σ(q)), up to a factor: equation 11."""
    slope, top_q = sigma_slope(tree, ROOT, settings), -1.0
    for action in range(len(policy)):
        if policy[action]:
            top_q = max(top_q, q_values[action])
    for action in range(len(policy)):
        if policy[action]:
            policy[action] *= math.exp(slope * (q_values[action] - top_q))
